from pathlib import Path

import numpy as np
import pygame
import pytest

import arcade_rl
from arcade_rl.app.ui import sounds
from arcade_rl.app.views import hill
from arcade_rl.app.work import board_studies
from arcade_rl.games.notation import read_moves
from arcade_rl.games.tic_tac_toe import O, TicTacToe, X, to_text
from arcade_rl.judging.matches import opponent
from arcade_rl.playing import levels, search
from arcade_rl.playing.record import Record, read_record


@pytest.fixture
def app(window):
    app = window("play", agent="starter-tic-tac-toe")
    app.choose("Level", "Full strength")
    return app


def play_out(app):
    while app.screen.game.result is None:
        app.press(str(app.screen.game.cells.tolist().index(0) + 1))


def test_a_game_by_mouse_and_keys_with_hint_undo_and_score(app):
    app.click("Board", 0.1, 0.1)
    assert to_text(app.screen.game.cells) == "X...O...."  # The only reply that does not lose.
    app.press("up", "up", "enter")
    assert to_text(app.screen.game.cells) == "XXO.O...."
    app.press("h")
    assert app.screen.hint == 6
    app.press("4")
    assert app.screen.game.result == O and app.screen.commentary.tab == "Review"
    app.press("u")
    assert to_text(app.screen.game.cells) == "XXO.O...."
    app.press("4")
    assert app.screen.table.score("Full strength") == {"lost": 1} and not app.screen.table.score("Easy")


def test_playing_o_and_the_score_and_side_persist(app, window):
    app.click("Play O")
    assert np.count_nonzero(app.screen.game.cells) == 1 and app.control("Undo").activate is None
    play_out(app)
    score = app.screen.table.score("Full strength")
    app.close()
    again = window("play")
    assert (
        again.screen.table.side == O and again.screen.table.score("Full strength") == score and sum(score.values()) == 1
    )


def test_clicks_land_after_a_resize(app):
    for size in ((1024, 640), (2560, 1100)):
        app.resize(*size)
        assert app.ui.surface.get_size() == size
        app.click("Board", 0.9, 0.9)
        assert app.screen.game.moves[0] == 8
        app.press("n")


def test_clicks_land_on_a_screen_with_two_pixels_to_the_point(app):
    x, y = app.spot("Board", 0.9, 0.5)
    app.ui.density = 2
    app.ui.handle(pygame.Event(pygame.MOUSEBUTTONDOWN, pos=(x / 2, y / 2), button=1))
    assert app.screen.game.moves == (5,)


def test_setting_up_a_position_and_asking(app):
    app.press("e", "1", "2", "e")
    assert "X moves first" in app.app.notice
    app.press("5", "5", "e")
    assert app.screen.table.side == O and app.screen.commentary._explained.cell == 2


def test_the_bars_sum_to_the_value_and_forks_are_marked():
    agent, task = arcade_rl.load("starter-tic-tac-toe"), TicTacToe()
    found = board_studies.reasons(agent.player, Record(task, (0, 4)), 8)
    assert sum(value for _, value in found.parts) == pytest.approx(agent.values("X...O....")[8])
    assert {(2, "fork", X), (6, "fork", X)} <= set(found.spots)


def test_the_review_marks_each_sides_mistakes():
    # O answers a corner with an edge, which loses; X then misses the win.
    remarks = board_studies.review(None, Record(TicTacToe(), (0, 1, 2)))
    assert [remark.mistake for remark in remarks] == ["", "turns a draw into a loss", "turns a win into a draw"]
    assert remarks[1].better == [4]


def test_it_varies_among_equal_moves_and_only_easy_levels_slip():
    task, rng = TicTacToe(), np.random.default_rng(0)
    player = opponent("perfect", task)

    def replies(first, level):
        return {levels.choose(player, Record(task, (first,)), rng, level)[0] for _ in range(60)}

    assert replies(4, "Full strength") == {0, 2, 6, 8}
    assert replies(0, "Full strength") == {4} < replies(0, "Easy")


@pytest.mark.long
def test_a_large_board_with_another_size_values_and_search(window, monkeypatch):
    monkeypatch.setattr(levels, "SEARCH_SECONDS", 0.5)
    app = window("play", agent="starter-gomoku")
    app.choose("Board size", "19x19")
    app.choose("Level", "Search")
    search.prepare(app.screen.table.contender.player, wait=True)  # Plain Python sees no reply in half a second.
    app.press("v", "w", "enter", "enter")
    assert app.screen.game.moves[0] == 180 and len(app.screen.game.moves) == 2
    app.press("m")
    assert app.screen.table.expected and any(text.startswith("Its search expects") for text in app.texts())
    app.choose("Board size", "other…")
    app.type("3x3")
    assert "Nobody can play 5 in a row" in app.app.notice and app.screen.game.task.board == "19x19"


def test_a_match_against_perfect_play_is_drawn(window):
    app = window("match", agent="starter-tic-tac-toe")
    app.choose("Player O", "fixed: perfect")
    app.until(lambda: app.screen.sides[O].name == "fixed: perfect")
    app.until(lambda: app.screen.results.total() >= 2, seconds=2)
    assert set(app.screen.results) == {0}


def steer(app, action):
    for key, held in ((pygame.K_LEFT, action == 0), (pygame.K_RIGHT, action == 2)):
        app.ui.handle(pygame.Event(pygame.KEYDOWN if held else pygame.KEYUP, key=key))


def drive(app, actions):
    app.screen.moving = True
    for step, action in enumerate(actions):
        steer(app, action)
        app.screen.update((1 if step else 0.5) / 30)
    steer(app, 1)
    app.settle()


def test_the_race_keeps_the_best_drive_as_a_ghost_and_says_where_steps_were_lost(window):
    app = window("race", agent="starter-mountain-car", driving=True)
    agent, player = app.screen.drives["agent"], app.screen.contender.player
    drive(app, [1] * 12)  # Twelve steps of dawdling, and then the agent's own pushes.
    rest = player.trajectory(app.screen.racers["you"].path[-1], 400)[1]
    for action in rest:
        steer(app, action)
        app.screen.update(1 / 30)
    app.settle()
    steps = app.screen.racers["you"].steps
    assert app.screen.racers["you"].arrived and steps > agent.steps
    found = app.screen._losses.value
    assert found.behind[0] == 0 and found.behind[-1] == steps - agent.steps and found.worst.start < 12
    app.close()
    again = window("race", agent="starter-mountain-car", driving=True)
    assert again.screen.racers["your best"].steps == steps
    drive(again, agent.actions)
    again.press("r")
    assert again.screen.racers["your best"].steps == agent.steps


def test_the_cars_labels_never_touch():
    rect, rng = pygame.FRect(0, 0, 900, 300), np.random.default_rng(0)
    for position in np.linspace(-1.2, 0.55, 60):
        spots = [hill.ground(rect, position + shift) - (0, 60) for shift in rng.normal(0, 0.04, 4)]
        boxes = hill.label_boxes(rect, list(zip((40, 56, 66, 76), spots, strict=True)))
        assert all(rect.contains(box) and box.collidelistall(boxes) == [n] for n, box in enumerate(boxes))


def test_a_newcomer_starts_low_and_moves_up(window):
    app = window("play", agent="starter-tic-tac-toe")
    table, perfect = app.screen.table, opponent("perfect", TicTacToe())
    table.rng = np.random.default_rng(0)
    while table.level == "Beginner":
        app.press("n" if table.game.result is not None else str(perfect.act(table.game.cells) + 1))
    assert table.level == "Easy" and table.score("Beginner")["won"] == 1 and not table.score("Easy")
    table._moved_at -= 1
    assert {"You win!", "You move up to Easy. N starts the next game."} <= set(app.texts())
    app.app.open("play", agent="starter-gomoku")
    app.settle()
    assert app.screen.table.level == "Beginner" and not app.screen.table.score("Beginner")


def test_an_agent_of_ones_own_plays_at_full_strength(window, saved):
    saved("mine", "tic-tac-toe")
    assert window("play").screen.table.level == "Full strength"


def test_an_unfinished_game_survives_other_games_and_closing(window):
    app = window("play", agent="starter-gomoku")
    app.choose("Board size", "9x9")
    app.press("enter", "enter")
    moves = app.screen.game.moves
    app.press("escape", "5", "5", "escape", "6")
    assert len(moves) == 2 and app.screen.game.moves == moves and app.screen.game.task.board == "9x9"
    app.close()
    again = window("play")
    assert again.screen.game.moves == moves
    again.press("n", "escape", "6")
    assert not again.screen.game.moves
    again.press("escape", "5")
    assert again.screen.game.moves[0] == 4


def test_two_people_play_and_the_agent_reviews_both(app):
    app.click("Two people")
    app.press("1", "2", "5", "3", "9")
    assert app.screen.game.text == "a1 b1 b2 c1 c3" and not any(app.app.preferences.scores.values())
    assert {"X wins", "Mistakes: X 0, O 1"} <= set(app.texts())


def test_a_game_is_copied_and_pasted_as_its_moves(app, monkeypatch):
    clipboard = []
    monkeypatch.setattr(pygame.scrap, "put_text", clipboard.append)
    monkeypatch.setattr(pygame.scrap, "get_text", lambda: clipboard[-1])
    app.press("1", "ctrl+c")
    assert clipboard == ["a1 b2"]
    clipboard.append("1. B2 A1\r\n2. C3")
    app.press("ctrl+v")
    assert to_text(app.screen.game.cells) == "O...X...X" and app.screen.table.side == O
    for text, cause in (("b2 b2", "played twice"), ("d9", "off the 3x3"), ("a1 a2 b1 b2 c1 c2", "over before c2")):
        clipboard.append(text)
        app.press("ctrl+v")
        assert cause in app.app.notice and len(app.screen.game.moves) == 3


@pytest.mark.parametrize(
    ("text", "board", "expected"),
    [
        ("(;GM[4]SZ[20];B[tt];W[ab])", "20x20", "t20 a2"),
        ("Piskvorky 12x9, 11:11, 0\r\n12,9,0\r\n1,2,15\r\n-1\r\n", "9x12", "l9 a2"),
        ("-2,0, -1,-1, -1,0", "20x20", "i11 j10 j11"),
    ],
)
def test_a_pasted_gomoku_game_brings_its_board_and_an_agent_for_it(app, monkeypatch, text, board, expected):
    monkeypatch.setattr(pygame.scrap, "get_text", lambda: text)
    app.press("ctrl+v")
    assert (app.screen.table.contender.name, app.screen.game.task.board) == ("starter-gomoku", board)
    assert app.screen.game.text == expected


def test_opening_a_file_keeps_an_agent_that_can_play_its_board(window):
    arcade_rl.train("tic-tac-toe", board="9x9", features="lines", episodes=0).save("mine")
    Path("my games.sgf").write_text("(;GM[4]SZ[11];B[ff];W[gg])(;GM[4]SZ[11];B[aa])", "utf-8")
    app = window("play", agent="mine")
    app.press("ctrl+o")
    app.type('"my games.sgf"')
    assert (app.screen.table.contender.name, app.screen.game.task.board) == ("mine", "11x11")
    assert (app.screen.game.text, app.app.notice) == ("f6 g7", "Opened the first of 2 games.")


@pytest.mark.parametrize(("text", "board"), [("7,-7", "15x15"), ("8,-7", "20x20")])
def test_offsets_open_on_the_current_gomoku_board_if_they_fit(window, text, board):
    Path("openings.txt").write_text(text, "utf-8")
    game = window("play", agent="starter-gomoku", game_file=Path("openings.txt")).screen.game
    assert (game.task.board, len(game.moves)) == (board, 1)


def test_a_finished_game_opens_for_review_without_scoring(window):
    Path("won.sgf").write_text("(;GM[4]SZ[3];B[aa];W[ab];B[ba];W[bb];B[ca])", "utf-8")
    app = window("play", game_file=Path("won.sgf"))
    assert (app.screen.game.result, app.screen.commentary.tab) == (X, "Review")
    assert not any(app.app.preferences.scores.values())


@pytest.mark.parametrize(("name", "text"), [("a.SGF", "(;SZ[20];B[kk];W[tt])"), ("openings.txt", "0,0, 9,9")])
def test_a_dropped_game_file_opens_on_the_play_screen(window, name, text):
    Path(name).write_text(text, "utf-8")
    app = window("home")
    app.post(pygame.DROPFILE, file=name)
    app.settle()
    assert app.screen.game.text == "k11 t20"


def test_an_invalid_file_leaves_the_current_game(app):
    Path("bad.sgf").write_text("(;GM[4]SZ[15];B[hh];W[ss])", "utf-8")
    app.press("1", "ctrl+o")
    app.type("bad.sgf")
    assert "bad.sgf: s19 is off the 15x15 board" in app.app.notice and app.screen.game.text == "a1 b2"


def test_w_always_opens_why(app):
    for keys in (["w"], ["w"], ["r", "w"], ["m", "f5", "w"]):
        app.press(*keys)
        assert app.screen.commentary.tab == "Why" and app.ui.panels["Commentary"]


@pytest.mark.long
def test_why_marks_the_cells_that_a_pattern_counts():
    agent = arcade_rl.load("starter-gomoku")
    game = read_record(agent.run.task, "h8 a1 i8 a3")
    found = board_studies.reasons(agent.player, game, read_moves(game.task, "j8")[0])
    assert sum(value for _, value in found.parts) == pytest.approx(agent.values(game.text)[found.cell])
    (letter,) = (name[0] for name, _ in found.parts if name.endswith("I can make an open four"))
    assert {game.task.cell_name(cell) for cell, tag, _ in found.spots if tag == letter} == {"g8", "k8"}


def test_with_no_sound_card_nothing_is_missed(app, monkeypatch):
    pygame.mixer.quit()
    monkeypatch.setenv("SDL_AUDIODRIVER", "none-such")
    monkeypatch.setattr(sounds, "_has_card", sounds._has_card.__wrapped__)
    app.press("1")
    assert len(app.screen.game.moves) == 2 and not app.app.notice and not pygame.mixer.get_init()
    monkeypatch.setattr(sounds, "play", lambda name: pytest.fail("It is switched off."))
    app.press("ctrl+m", "9")
    assert len(app.screen.game.moves) == 4 and app.app.notice == "Sounds are off."


def test_a_driver_who_copies_the_agent_ties_with_it(window):
    app = window("race", agent="starter-mountain-car", driving=True)
    assert not app.screen.moving
    app.screen.moving, agent = True, app.screen.drives["agent"]
    for step, action in enumerate(agent.actions):
        steer(app, action)
        app.screen.update((1 if step else 0.5) / 30)
    np.testing.assert_allclose(app.screen.racers["you"].path, agent.path)
    assert app.screen._caption(app.screen.racers) == "A dead heat"


def test_an_arrow_key_starts_the_race(window):
    app = window("race", driving=True)
    app.hold("left")
    app.frame(0.5)
    assert set(app.screen.racers["you"].actions) == {0}


def test_a_gymnasium_agent_is_watched_in_its_own_rendering_and_not_played(window, cli):
    pytest.importorskip("gymnasium")
    arcade_rl.train("gym:CartPole-v1", episodes=1).save("pole")
    assert "watched but not played" in cli("play", "pole", code=2).stderr
    app = window("agents")
    assert app.control("Resume").activate is None
    app.press("w")
    app.until(lambda: app.screen.step and not app.screen.playing, seconds=0.1)
    assert app.screen.step > 5 and app.screen.picture.get_at((0, 0))[:3] == (255, 255, 255)
