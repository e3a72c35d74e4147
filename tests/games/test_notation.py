import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arcade_rl
from arcade_rl import UsageError
from arcade_rl.games.notation import read_boards, write_moves
from arcade_rl.games.tic_tac_toe import TicTacToe, to_text

CLEAN = "X.X.O...O"
ROWS = [[1, 0, 1], [0, -1, 0], [0, 0, -1]]
FORMS = [
    *(ROWS, np.array(ROWS), np.array(ROWS, float), np.ravel(ROWS), np.ravel(ROWS).tolist(), list(map(np.array, ROWS))),
    *([[1, 0, 1], [0, 2, 0], [0, 0, 2]], np.array([1, 0, 1, 0, 2, 0, 0, 0, 2], np.uint8), "101020002", str(ROWS)),
    *(["X.X", ".O.", "..O"], ("x x", " o ", "  o"), ["X . X", ". O .", ". . O"], np.array(["X.X", ".O.", "..O"])),
    *(list(CLEAN), np.array(list(CLEAN)).reshape(3, 3), [["X", "", "X"], [None, "O", " "], ["-", "_", "o"]]),
    *("X_X_O___O", "x-x-o---o", "X X O   O", "X·X/·O·/··O", "X0X0O000O", "X2X4O678O", "X1X3O567O", "X,,X,,O,,,,O"),
    *("X.X\r\n.O.\r\n..O\r\n", "\ufeffX.X|.O.|..O", "X X\n O \n  O", "\n  X . X\n  . O .\n  . . O\n", "×.×.○...○"),
    *(" X |   | X \n---+---+---\n   | O |   \n---+---+---\n   |   | O ", "|X| |X|\n| |O| |\n| | |O|", "X-X\n-O-\n--O"),
    *("x,b,x,b,o,b,b,b,o", list("xbxbobbbo"), "1,0, 1,0, -1,0, 0,0, -1", "-1,-1, 0,0, 1,-1, 1,1"),
    *("a1 b2 c1 c3", "A1B2C1C3", "1. a1 b2 2. c1 c3", "a1, b2, c1, c3", ["a1", "b2", "c1", "c3"], [0, 4, 2, 8]),
]  # fmt: skip


@pytest.mark.parametrize("form", FORMS, ids=lambda form: ascii(form)[:40])
def test_a_board_as_people_write_it_is_the_clean_board(form):
    assert to_text(TicTacToe().read(form)) == CLEAN


def test_act_takes_them_and_games_that_o_began():
    agent, gomoku = arcade_rl.load("starter-tic-tac-toe"), arcade_rl.load("starter-gomoku")
    assert agent.act(ROWS) == agent.act("O.O.X....") == agent.act([[-1, 0, -1], [0, 1, 0], [0, 0, 0]]) == 1
    assert agent.act([]) == agent.act("") == agent.act("." * 9) == agent.act(" " * 9)
    assert gomoku.act("h8g8i8h9j8i9k8") == 116
    np.testing.assert_array_equal(gomoku.values("o1 o2 o3"), gomoku.values([14, 29, 44]))


@pytest.mark.parametrize(
    "many",
    [
        [CLEAN] * 3,
        [ROWS] * 3,
        np.array([ROWS] * 3),
        np.tile(np.ravel(ROWS), (3, 1)),
        ["a1 b2 c1 c3"] * 3,
        [["X.X", ".O.", "..O"]] * 3,
    ],
)
def test_three_boards_are_not_taken_for_three_rows(many):
    assert [to_text(cells) for cells in TicTacToe().read(many)] == [CLEAN] * 3


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("X.X.0...0", "0 could mean O or an empty cell"),
        ([(0, 0), (1, 1)], "could be .row, column. or .x, y."),
        ([1, 0, 1, 0, -1, 0, 0, 0], "9 cells, not 8"),
        ([[1, 2, -1], [0] * 3, [0] * 3], "either −1 or 2"),
        ([[0.5, 0, 0]] * 3, "As numbers"),
        (np.zeros((4, 4)), "not 4 by 4"),
        ("XXX.O....", "3 X and 1 O"),
        ("a1 a1", "a1 is played twice"),
        ("a1 d4", "off the 3x3 board"),
        ("X.X.Q...O", "not 'Q'"),
        ("....B....", "not 'B'"),
        ([[1, 0, 1], [0, -1], [0, 0, -1]], "cells"),
        (None, "A board is text"),
        ("." * 10**6, "at most 20,000"),
    ],
    ids=lambda each: ascii(each)[:30],
)
def test_what_is_ambiguous_or_wrong_says_why(form, cause):
    with pytest.raises(UsageError, match=cause):
        TicTacToe().read(form)


@given(st.integers(3, 20), st.integers(3, 20), st.randoms())
def test_every_form_of_a_random_game_agrees(rows, columns, rng):
    task = TicTacToe(f"{rows}x{columns}")
    moves = rng.sample(range(task.cells), rng.randint(1, min(task.cells - 1, 30)))
    cells = np.zeros(task.cells, np.int8)
    cells[moves] = np.resize([1, -1], len(moves))
    text = to_text(cells)
    lines = [text[row * columns : (row + 1) * columns] for row in range(rows)]
    written = write_moves(task, moves)
    for form in (
        text,
        lines,
        "\n".join(lines),
        text.replace(".", "-"),
        cells.reshape(rows, -1).tolist(),
        moves,
        written,
        written.split(),
        written.replace(" ", ""),
    ):
        np.testing.assert_array_equal(read_boards(task, form), cells)


@given(
    st.recursive(
        st.text("XO.0 1|/\n-a,", max_size=12) | st.integers(-2, 9) | st.none() | st.floats(),
        lambda items: st.lists(items, max_size=9),
        max_leaves=12,
    )
)
def test_anything_else_is_a_board_or_a_message(form):
    try:
        assert TicTacToe().read(form).shape[-1] == 9
    except UsageError as error:
        assert "\n" not in str(error)
