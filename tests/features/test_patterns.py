import numpy as np
import pytest

import arcade_rl
from arcade_rl.compiling.parts import Packed
from arcade_rl.features.board import shapes
from arcade_rl.features.board.links import new_links
from arcade_rl.features.board.sights import new_sights
from arcade_rl.features.table import symmetries
from arcade_rl.games.episodes import wander
from arcade_rl.games.tic_tac_toe import TicTacToe


def shape_of(text, k=5):
    """`*` is the new mark. The text ends where the board or an opposing mark does."""
    left, right = text.split("*")
    sights = (int("1" + side[-(k - 1) :].replace("X", "1").replace(".", "0"), 2) for side in (left, right[::-1]))
    return shapes.SHAPES[shapes.shape_between(*sights, k)]


@pytest.mark.parametrize(
    ("text", "lacks", "grade"),
    [
        ("XX*XX", 0, ""),
        (".XX*X.", 1, "open"),
        ("X.X*X.X", 1, "open"),
        ("XX*X.", 1, "blocked"),
        (".XX*.X.", 1, "blocked"),
        ("..X*X..", 2, "wide"),
        (".X*X..", 2, "open"),
        (".X.*X.", 2, "open"),
        (".X*X.", 2, "blocked"),
        (".X.*.X.", 2, "blocked"),
        ("...X*...", 3, "free"),
        (".X..*.", 3, "open"),
        ("X*X.", 0, "dead"),
        ("....*....", 4, "open"),
        ("*....", 4, "blocked"),
    ],
)
def test_shapes_have_the_names_that_players_give_them(text, lacks, grade):
    assert shape_of(text) == shape_of(text[::-1]) == (lacks, grade)


def test_names_are_readable_and_all_differ():
    names = arcade_rl.load("starter-gomoku").feature_names
    assert (
        len(set(names)) == len(names)
        and "quiet: the last to move can make an open three crossing a blocked two" in names
    )


def with_random_weights(board, in_a_row):
    return arcade_rl.train(
        "tic-tac-toe",
        board=board,
        in_a_row=in_a_row,
        features="patterns",
        algorithm="sarsa:init=random",
        episodes=0,
        seed=0,
    )


@pytest.mark.parametrize(("board", "in_a_row"), [("3x3", 3), ("5x6", 4), ("8x8", 5), ("3x12", 9)])
def test_values_are_the_sum_of_the_features_whatever_came_before_and_however_the_board_is_turned(board, in_a_row):
    agent, task = with_random_weights(board, in_a_row), TicTacToe(board, in_a_row)
    states = wander(task, rng := np.random.default_rng(0), 400)
    for cells in states[rng.choice(400, 8)]:
        values = agent.values(cells)
        np.testing.assert_array_equal(values, with_random_weights(board, in_a_row).values(cells))
        for cell in rng.choice(np.flatnonzero(cells == 0), 3).tolist():
            assert agent.weights @ agent.phi(cells, cell) == pytest.approx(values[cell])
        for image in symmetries(task.rows, task.columns)[1::2]:
            np.testing.assert_allclose(agent.values(cells[image]), values[image], atol=1e-9)


def test_a_cell_wins_exactly_where_the_rules_say_and_imagining_a_move_is_making_it():
    task, rng = TicTacToe("8x9", 5), np.random.default_rng(0)
    links, board = Packed(new_links(new_sights(task))).view, task.new_game()
    sights, linked = links.sights, 0
    for cells in wander(task, rng, 900)[::6]:
        board.load(cells)
        me, free = sights.follow(board), np.flatnonzero(cells == 0).tolist()
        for player, mark in enumerate((1, -1)):
            winning = [cell for cell in free if sights.pattern(player, sights.places[cell]) == shapes.WINNING]
            assert winning == [cell for cell in free if board.wins(cell, mark)]
            assert sights.threats[player] >> shapes.COUNT_BITS * (shapes.WIN - shapes.FIRST_THREAT) == len(winning)
        could_win = any(board.wins(cell, 1 - 2 * me) for cell in free)
        links.look()
        sights.forget_changes()
        sights.imagine(sights.places[cell := rng.choice(free)], me)
        threats, kinds = ([sights.threats[p] + sights.gained[p] for p in (0, 1)], [links.kinds(p) for p in (0, 1)])
        board.play(cell, rng)
        sights.follow(board)
        links.look()
        # Only the mover's links are certain: the imagined mark is not seen to lie between two of the opponent's cells.
        # Nor are they followed through a cell that would win, since the game is then settled.
        assert threats == list(sights.threats) and (kinds[me] == links.known[me] or could_win)
        linked += bool(kinds[me])
    assert linked > 10


@pytest.mark.long
def test_untrained_it_plays_badly_and_self_play_teaches_it():
    chosen = {"preset": "five-in-a-row", "features": "patterns", "seed": 0}
    untrained, trained = (arcade_rl.train("tic-tac-toe", episodes=episodes, **chosen) for episodes in (0, 10000))
    assert not untrained.weights.any() and untrained.match("win-or-block", 40)["points"] < 0.3
    assert (
        trained.match("win-or-block", 40)["points"] > 0.95
        and trained.on_board("15x15").match("line-counter", 100)["points"] > 0.5
    )
