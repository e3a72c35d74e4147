import numpy as np
import pytest

import arcade_rl
from arcade_rl.features.board.tally import new_tally
from arcade_rl.features.table import symmetries
from arcade_rl.games.tic_tac_toe import TicTacToe, to_text
from arcade_rl.judging.solvers import minimax


def rescan(task, cells, mark):
    """Open lines by size, threats and fork cells, straight from their definitions."""

    def threats(board):
        lines = [line for line in task.lines if (board[line] == mark).sum() == task.in_a_row - 1]
        return {cell for line in lines for cell in line if not board[cell]}

    sizes = [(cells[line] == mark).sum() for line in task.lines if -mark not in cells[line]]
    forks = 0
    for cell in np.flatnonzero(cells == 0):
        after = cells.copy()
        after[cell] = mark
        near = [line for line in task.lines if cell in line and (after[line] == mark).sum() == task.in_a_row - 1]
        forks += len({gap for line in near for gap in line if not after[gap]}) > 1
    return np.bincount(sizes, minlength=task.in_a_row + 1).tolist(), len(threats(cells)), forks


@pytest.mark.parametrize(("board", "k"), [("3x3", 3), ("4x6", 3), ("5x5", 4), ("7x7", 5)])
def test_counts_kept_move_by_move_equal_a_rescan(board, k):
    task, rng = TicTacToe(board, k), np.random.default_rng(0)
    tally, game = new_tally(task, crossings=task.in_a_row > 3), task.new_game()
    for _ in range(25):
        game.load(rng.choice([-1, 0, 0, 1], task.cells))
        tally.follow(game)
        fresh = new_tally(task, crossings=task.in_a_row > 3)
        fresh.follow(game)
        assert tally.crossings.kinds[:, 1:].tolist() == fresh.crossings.kinds[:, 1:].tolist()
        for player, mark in enumerate((1, -1)):
            counts = tally.lines[player].tolist(), tally.threats[player], tally.forks[player]
            assert counts == rescan(task, game.state, mark)


def test_a_cell_that_makes_two_open_threes_is_a_crossing():
    task = TicTacToe("9x9", 5)
    game, tally = task.new_game(), new_tally(task, crossings=task.in_a_row > 3)
    game.state.reshape(9, 9)[[4, 4, 2, 3], [2, 3, 4, 4]] = 1
    tally.follow(game)
    assert tally.crossings.attacks[0, 4 * 9 + 4] == 2 and tally.crossings.kinds[0, 1] >= 1


@pytest.mark.parametrize("features", ["lines", "threats", "table"])
def test_features_are_the_same_under_every_symmetry(features):
    agent = arcade_rl.train("tic-tac-toe", features=features, algorithm="expected-sarsa:init=random", episodes=0)
    boards = minimax.solve().boards
    for image in symmetries(3, 3):
        np.testing.assert_array_equal(agent.player.values(boards[:, image]), agent.player.values(boards)[:, image])


def test_a_table_without_symmetry_has_a_weight_for_each_position():
    agent = arcade_rl.train("tic-tac-toe", features="table:symmetry=false", episodes=0)
    assert agent.explain("XX..O....")[2] == {"position XXO.O....": 0}


@pytest.mark.parametrize(
    ("board", "cell", "situation"),
    [
        ("XX./OO./...", 2, "I have won"),
        ("XX./OO./...", 8, "they can win next"),
        ("X.O/.O./..X", 6, "I hold two threats"),
        ("X../.O./..X", 2, "their forced reply forks"),
        ("X../.O./..X", 1, "we trade threats"),
        ("XO./.../...", 3, "I can fork after their forced reply"),
        (".../.../...", 4, "quiet move as X"),
    ],
)
def test_situations(board, cell, situation):
    assert situation in arcade_rl.train("tic-tac-toe", episodes=0).explain(board)[cell]


def test_threats_are_few_and_named():
    features = arcade_rl.train("tic-tac-toe", episodes=0).run.features
    assert len({features.name(index) for index in range(features.size)}) == features.size <= 150


@pytest.mark.parametrize(
    ("group", "word"), [("forks", "fork"), ("lines", "line"), ("tempo", "reply"), ("threats", "win")]
)
def test_a_group_can_be_switched_off(group, word):
    def words(features):
        agent = arcade_rl.train("tic-tac-toe", features=features, episodes=0)
        explained = (agent.explain(to_text(board)) for board in minimax.solve().boards[::40])
        return any(word in name for moves in explained for move in moves.values() for name in move)

    assert words("threats") and not words(f"threats:{group}=false")
