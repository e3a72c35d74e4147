"""Several windows share preferences.json, and damage to it loses only the damaged entries."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from arcade_rl.app import preferences
from arcade_rl.app.preferences import Preferences, Unfinished
from arcade_rl.storage import trash
from arcade_rl.storage.json_recovery import recover_struct
from arcade_rl.storage.slot import Slot

BOARD = "3x3, 3 in a row"
BEGINNER = f"{BOARD}, Beginner"
EASY = f"{BOARD}, Easy"
GAME_KEY = "rival 3x3"


def create_game(moves):
    return Unfinished("rival", "3x3", moves, "O", "Easy")


def create_preferences():
    return Preferences(
        size=(1280, 800),
        choices={"mountain-car": {"preset": "quick", "episodes": "2500"}},
        levels={BOARD: "Easy"},
        scores={BEGINNER: {"won": 12, "lost": 34}, EASY: {"drawn": 56}},
        games={GAME_KEY: create_game("a1 b2")},
        theme="light",
    )


@pytest.fixture
def path(home):
    create_preferences().save()
    return home / "preferences.json"


def add_win(window_preferences):
    counts = window_preferences.scores.setdefault(BEGINNER, {})
    counts["won"] = counts.get("won", 0) + 1
    window_preferences.save()


def list_leaves(value, keys=()):
    if not isinstance(value, dict):
        return {(keys, str(value))}
    return {leaf for key, item in value.items() for leaf in list_leaves(item, (*keys, key))}


def test_closing_an_idle_window_keeps_the_progress_of_another(window):
    idle_window = window()
    playing_window = window("play")
    table = playing_window.screen.table
    table.new_game("X")
    table.go_to(table.game.after(0).after(3).after(1).after(4).after(2))
    table.new_game("both")
    table.play(4)
    playing_window.close()
    idle_window.close()
    stored = preferences.load()
    assert (stored.scores[BEGINNER], stored.levels[BOARD]) == ({"won": 1}, "Easy")
    assert [game.moves for game in stored.games.values()] == ["b2"]


def test_wins_in_two_windows_add_up(path):
    first = preferences.load()
    second = preferences.load()
    for window_preferences in (first, second, first):
        add_win(window_preferences)
    second.save()
    assert preferences.load().scores[BEGINNER] == {"won": 15, "lost": 34}


def test_concurrent_saves_of_one_window_count_a_win_once(path):
    current = preferences.load()
    current.scores[BEGINNER]["won"] += 1
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Preferences.save, [current] * 4))
    assert preferences.load().scores[BEGINNER]["won"] == 13


def test_different_settings_from_two_windows_are_both_preserved(path):
    first = preferences.load()
    second = preferences.load()
    first.zoom = 2
    first.speeds["mountain-car"] = 1
    second.theme = "dark"
    del second.choices["mountain-car"]
    second.save()
    first.save()
    stored = preferences.load()
    assert (stored.zoom, stored.speeds, stored.theme, stored.choices) == (2, {"mountain-car": 1}, "dark", {})


@pytest.mark.parametrize(("later_level", "expected"), [("Medium", "Hard"), ("Beginner", "Beginner")])
def test_only_an_explicit_step_down_lowers_another_windows_level(path, later_level, expected):
    for window_preferences, level in [(preferences.load(), "Hard"), (preferences.load(), later_level)]:
        window_preferences.levels[BOARD] = level
        window_preferences.save()
    assert preferences.load().levels[BOARD] == expected


def test_shorter_ghost_of_two_windows_is_preserved():
    for window_preferences, pushes in [(preferences.load(), "22"), (preferences.load(), "0022")]:
        window_preferences.ghosts["start"] = pushes
        window_preferences.save()
    assert preferences.load().ghosts == {"start": "22"}


def test_two_games_against_one_agent_are_resumed_newest_first(path):
    first = preferences.load()
    second = preferences.load()
    for window_preferences, moves in [(first, "a1 b2 c3"), (second, "a1 b2 a3"), (first, "a1 b2 c3 a2")]:
        window_preferences.games[GAME_KEY] = create_game(moves)
        window_preferences.save()
    resumed_moves = []
    while game := (current := preferences.load()).resume_game(GAME_KEY):
        resumed_moves.append(game.moves)
        del current.games[GAME_KEY]
        current.save()
    assert resumed_moves == ["a1 b2 c3 a2", "a1 b2 a3"]


def test_idle_window_does_not_bring_back_a_finished_game(path):
    idle = preferences.load()
    playing = preferences.load()
    playing.games.clear()
    playing.save()
    idle.save()
    assert preferences.load().games == {}


@pytest.mark.parametrize(
    ("valid_text", "damaged_text", "lost_keys"),
    [
        (b'"zoom": 0', b'"zoom": 4', ()),
        (b'"zoom": 0', b'"zoom": oops', ()),
        (b'"zoom": 0', b'"zo0m": 0', ()),
        (b'"won": 12,', b'"won": 12', ()),
        (b'"won": 12', b'"won": -1', ("scores", BEGINNER, "won")),
        (b'"won": 12', b'"won": 1\0\0', ("scores", BEGINNER, "won")),
        (b'"quick"', b'"qu\xffck"', ("choices", "mountain-car", "preset")),
        (b'"side": "O"', b'"side": "Z"', ("games",)),
    ],
)
def test_invalid_entry_loses_only_that_entry(path, valid_text, damaged_text, lost_keys):
    original = path.read_bytes()
    damaged = original.replace(valid_text, damaged_text)
    path.write_bytes(damaged)
    messages = []
    preferences.load(messages.append)
    expected = {leaf for leaf in list_leaves(json.loads(original)) if leaf[0][: len(lost_keys) or None] != lost_keys}
    assert list_leaves(json.loads(path.read_bytes())) == expected
    assert [item.file.read_bytes() for item in trash.items()] == [damaged]
    assert len(messages) == 1


@pytest.mark.parametrize("padding", [b"", bytes(100)], ids=["truncated", "zeroed"])
def test_truncation_at_any_offset_keeps_the_complete_entries_and_invents_none(path, padding):
    original = path.read_bytes()
    for length in range(len(original)):
        recovered = recover_struct((original[:length] + padding).decode(), Preferences)
        expected = {
            (keys, count)
            for keys, count in list_leaves(create_preferences().scores)
            if f'"{keys[1]}": {count}'.encode() in original[:length][:-1]
        }
        assert list_leaves(recovered.scores) == expected
        assert list_leaves(recovered.choices) <= list_leaves(create_preferences().choices)


def test_count_after_zeroed_bytes_is_not_credited_to_the_previous_level(path):
    original = path.read_bytes()
    start = original.index(b'"lost"')
    end = original.index(b'"drawn"')
    path.write_bytes(original[:start] + bytes(end - start) + original[end:])
    recovered = preferences.load()
    assert (recovered.scores, recovered.theme) == ({BEGINNER: {"won": 12}}, "light")


def test_unreadable_file_is_not_overwritten(path, monkeypatch):
    original = path.read_bytes()
    open_path = Path.open

    def open_unless_preferences(file, *arguments):
        if file == path:
            raise PermissionError(13, "Permission denied")
        return open_path(file, *arguments)

    messages = []
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_unless_preferences)
        current = preferences.load(messages.append)
        add_win(current)
        add_win(current)
    assert (path.read_bytes(), len(messages)) == (original, 1)
    current.save()
    assert preferences.load().scores[BEGINNER]["won"] == 14


def test_agent_name_with_an_undecodable_byte_does_not_prevent_saving():
    current = Preferences(agents={"tic-tac-toe": "caf\udce9"})
    add_win(current)
    assert preferences.load() == current


def test_restart_does_not_remove_another_windows_agent(window):
    app = window("mountain-car")
    agent_path = Slot(app.screen.session.path).write(b"saved by another window")
    app.press("r")
    assert agent_path.read_bytes() == b"saved by another window"
