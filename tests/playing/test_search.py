"""The search, the ladder, and how the starters fight."""

import contextlib
import itertools
import threading
from pathlib import Path

import numpy as np
import pytest

import arcade_rl
from arcade_rl.judging.duels import duel, read_openings
from arcade_rl.judging.solvers import minimax
from arcade_rl.playing import levels, search
from arcade_rl.playing.record import Record, read_record

OPENINGS = Path(__file__).with_name("openings.txt")
OLD_STARTER = Path(__file__).with_name("starter-gomoku-of-0.1.0.npz")


@pytest.fixture(scope="module")
def gomoku():
    return arcade_rl.load("starter-gomoku")


def test_search_sees_what_poor_values_miss():
    agent, solution = arcade_rl.train("tic-tac-toe", episodes=0), minimax.solve()
    search.prepare(agent.player, wait=True)
    for row in range(0, len(solution.boards), 37):
        found, results = search.search(agent.player, solution.boards[row], 60), solution.results[row]
        assert found.settled and results[found.line[0]] == np.nanmax(results) == round(found.value)


def test_with_no_time_it_plays_the_agents_own_move_and_bad_input_is_refused(gomoku):
    assert gomoku.search("h8 g8 i8 h9 j8 i9 k8", seconds=0) == 116
    for seconds in (-1, float("nan"), "soon"):
        with pytest.raises(arcade_rl.UsageError, match="seconds must be"):
            gomoku.search("h8", seconds)
    with pytest.raises(arcade_rl.UsageError, match="no board"):
        arcade_rl.load("starter-mountain-car").search([-0.5, 0])


@pytest.mark.long
def test_it_stops_at_its_deadline_or_when_told_and_expects_a_legal_line(gomoku, monkeypatch):
    search.prepare(gomoku.player, wait=True)
    clock = itertools.count()
    with monkeypatch.context() as patch:
        patch.setattr(search.time, "perf_counter", lambda: next(clock) / 1000)
        gomoku.search("h8 g9", 0.1)
    assert 90 < next(clock) <= 101
    threading.Timer(0.2, (stop := threading.Event()).set).start()
    game = read_record(gomoku.run.task, "h8 g9")
    found = search.search(gomoku.player, game.cells, 3600, stop)
    assert (
        10 < found.positions < search.MOST_NODES / 20 and len(set(found.line) - set(game.moves)) == len(found.line) > 1
    )


@pytest.mark.long
def test_it_sees_a_forced_win_to_its_end(gomoku):
    search.prepare(gomoku.player, wait=True)
    game = read_record(gomoku.run.task, "c3 b3 d3 a15 e3 c15 f4 e15 f5 o1")  # f3 makes a four and an open three.
    found = search.search(gomoku.player, game.cells, 5)
    assert found.settled and game._replace(moves=(*game.moves, *found.line)).result == 1


def test_a_lost_game_of_3x3_is_still_fought():
    agent, solution = arcade_rl.load("starter-tic-tac-toe"), minimax.solve()
    lines, tested = agent.run.task.lines, 0
    for cells, wins, values in zip(solution.boards, solution.wins, agent.values(solution.boards), strict=True):
        theirs = 2 * cells.sum() - 1
        blocks = {cell for line in lines if cells[line].sum() == 2 * theirs for cell in line if not cells[cell]}
        if blocks and not wins.any():
            tested += len(blocks) > 1
            assert set(np.flatnonzero(levels.top_moves(values))) <= blocks
    assert tested > 100 and agent.act("XXOOX....") in (7, 8)


def test_an_open_four_is_blocked_at_one_end(gomoku):
    assert gomoku.run.task.cell_name(gomoku.act("h8 a1 i8 a3 j8 c1 k8")) in ("g8", "l8")


@pytest.mark.long
def test_the_starter_beats_the_last_one_which_plays_as_it_did(gomoku):
    old = arcade_rl.load(OLD_STARTER)
    assert old.act("h8 a1 i8 a3 j8 c1 k8") == 1 and old.settings.features.startswith("threats")
    assert gomoku.match(old, openings=OPENINGS)["points"] >= 0.75


@pytest.mark.long
@pytest.mark.parametrize(("name", "games"), [("starter-tic-tac-toe", 400), ("starter-gomoku", 200)])
def test_each_rung_beats_the_one_below(name, games):
    player, rng = arcade_rl.load(name).player, np.random.default_rng(0)

    def seat(level):
        return lambda: contextlib.nullcontext(lambda game: levels.choose(player, game, rng, level)[0])

    openings = [Record(player.task)] if player.task.is_classic else read_openings(OPENINGS, player.task)
    rungs = [level for level in levels.ladder(player.task) if level != levels.SEARCH]
    for lower, higher in itertools.pairwise(rungs):
        result = duel(seat(higher), seat(lower), lower, openings, games)
        assert result.wins > result.losses + 2 * (result.wins + result.losses) ** 0.5, higher


def test_a_weak_level_stays_in_the_fight(gomoku):
    game, rng = read_record(gomoku.run.task, "c3 d4 c4"), np.random.default_rng(0)
    moves = {levels.choose(gomoku.player, game, rng, "Beginner")[0] for _ in range(40)}
    assert len(moves) > 3 and all(cell // 15 <= 5 and cell % 15 <= 5 for cell in moves)


@pytest.mark.long
@pytest.mark.parametrize(
    "moves",
    [
        "c11 c6 e10 g9 g7 f8 f11 e11 f10 f9 c10 d10 c8",
        "j4 g5 f6 g6 g7 e5 h7 h5 i5 h6 i7 f7 i4 i6 j7 k7 j6 j5 l4 e8 d9 d5 f5",
        "e10 g10 c14 d10 e11 f9 f11 e9 c11 b11 d9 g12 c13 c12 d12 b14 e13 f14 d13",
    ],
)
def test_the_search_fights_on_in_a_lost_game(gomoku, moves):
    search.prepare(gomoku.player, wait=True)
    game = read_record(gomoku.run.task, moves)
    found = search.search(gomoku.player, game.cells, 0.3)
    steps = abs(np.array(divmod(np.array(game.moves), 15)).T - divmod(found.line[0], 15)).max(axis=1)
    assert found.value < -0.9 and steps.min() <= 2
