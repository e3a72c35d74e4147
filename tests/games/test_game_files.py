"""SGF, .psq and Gomocup opening files."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arcade_rl
from arcade_rl import UsageError
from arcade_rl.games.notation import read_boards
from arcade_rl.games.tic_tac_toe import TicTacToe
from arcade_rl.judging.duels import read_openings

TASK = TicTacToe("15x15", 5)
MOVES = "h8 g8 i8 h9 j8 i9 k8"
SGF_NODES = ";B[hh];W[gh];B[ih];W[hi];B[jh];W[ii];B[kh]"
SGF = f"(;GM[4]SZ[15]{SGF_NODES})"
PSQ = "Piskvorky 15x15, 11:11, 0\n8,8,0\n7,8,0\n9,8,31\n8,9,1200\n10,8,0\n9,9,15\n11,8,998\n"
OFFSETS = "0,0, -1,0, 1,0, 0,1, 2,0, 1,1, 3,0"
GAMES = {
    "sgf": SGF,
    "sgf without size or type": f"({SGF_NODES})",
    "sgf with BOM and CRLF": "\ufeff" + SGF.replace(";", "\r\n;"),
    "sgf in a message": f"Here is a1 game:\n```\n{SGF}\n```",
    "sgf comments": SGF.replace("W[gh]", "W[gh]C[not (;B[aa\\]) \\\\]LB[aa:1]WL[3]C[" + "五" * 30_000 + "]"),
    "sgf variations": "(;GM[4]SZ[15];B[hh];W[gh](;B[ih];W[hi](;B[jh];W[ii];B[kh])(;B[aa]))(;B[bb];W[cc]))",
    "sgf set-up stones": "(;GM[4]SZ[15]AB[hh:jh][aa]AW[gh][hi];AE[aa];W[ii];B[kh])",
    "sgf set-up only": "(;GM[4]SZ[15]AB[hh:kh]AW[gh][hi:ii])",
    "sgf passes": f"(;GM[4]SZ[15]{SGF_NODES};W[];B[tt])",
    "sgf that White began": SGF.translate(str.maketrans("BW", "WB")),
    "psq": PSQ,
    "psq trailer": PSQ + "5ROW.zip\npbrain-piškvorky.exe\n-1\n1,Freestyle15\n",
    "psq with BOM and CRLF": "\ufeff" + (PSQ + "\n-1\n").replace("\n", "\r\n"),
    "psq with CR": PSQ.replace("\n", "\r"),
    "offsets": OFFSETS,
    "offsets with a typographic minus": OFFSETS.replace("-", "−") + "\r\n",
}


def write_file(text, name="games.txt", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return Path(name)


def read_opening_texts(text, task=TASK):
    return [opening.text for opening in read_openings(write_file(text), task)]


@pytest.mark.parametrize("text", GAMES.values(), ids=GAMES)
def test_a_game_as_text_or_file_is_the_position_of_its_moves(text):
    expected = read_boards(TASK, MOVES)
    np.testing.assert_array_equal(read_boards(TASK, text), expected)
    np.testing.assert_array_equal(read_boards(TASK, write_file(text)), expected)
    assert read_opening_texts(text) == [MOVES]


def test_act_and_search_take_a_game_or_its_path():
    agent = arcade_rl.load("starter-gomoku")
    write_file(PSQ + "piškvorky.exe\n", "my game.PSQ", "cp1250")
    write_file(SGF.replace("SZ", "PB[José]SZ"), "game.sgf", "latin-1")
    assert [agent.act(SGF), agent.act("my game.PSQ"), agent.search(Path("game.sgf"), 0)] == [116] * 3


def test_act_takes_a_row_of_the_uci_data():
    assert arcade_rl.load("starter-tic-tac-toe").act("x,x,b,b,o,b,b,b,b") == 2


@pytest.mark.parametrize("text", [SGF + "\n(;B[aa])", PSQ + "-1\nPiskvorky 15x15, 0:0, 1\n1,1,0", OFFSETS + "\n-7,-7"])
def test_several_games_are_several_boards_or_openings(text):
    np.testing.assert_array_equal(read_boards(TASK, text), read_boards(TASK, [MOVES, "a1"]))
    assert read_opening_texts(text) == [MOVES, "a1"]


@pytest.mark.parametrize(
    ("board", "text", "expected"),
    [
        ("15x15", "-2,0, -1,-1, -1,0", "f8 g7 g8"),
        ("15x15", '"-2";"0";"-1";"-1";;  # from a spreadsheet', "f8 g7"),
        ("15x15", "```text\nh8g8\n```", "h8 g8"),
        ("15x15", "0\t0\t1\t2", "h8 i10"),
        ("20x20", "9,9", "t20"),
        ("20x20", "-10,-10,0,0", "a1 k11"),
        ("9x12", "0,0, 5,4", "g5 l9"),
        ("9x12", "(;SZ[12:9];B[li])", "l9"),
        ("9x12", "Piskvorky 12x9, 0:0, 0\n12,9,0", "l9"),
        ("20x20", "(;SZ[20];B[tt])", "t20"),
        ("20x20", "(;B[tt])", "t20"),
        ("15x15", "(;SZ[15]AB[aa]AW[bb]PL[W])", "b2 a1"),
        ("15x15", "(;SZ[15];B[aa];W[bb];B[])", "b2 a1"),
    ],
)
def test_coordinates_and_turns_follow_each_format(board, text, expected):
    assert read_opening_texts(text, TicTacToe(board, 5)) == [expected]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SGF.replace("15", "20"), "on a 20x20 board, but the agent is on 15x15. Use --board 20x20"),
        (SGF.replace("15", "big"), r"SZ\[big\]"),
        (SGF.replace("GM[4]", "GM[1]"), r"GM\[1\], which is another game"),
        (SGF[:-4], "unexpected end of SGF data"),
        (SGF + "(;B[hh];W[hh])", r"Game 2: The SGF move W\[hh\] is on an occupied point"),
        ("(;B[hh];W[];B[ii])", "2 black and 0 white stones with White to move"),
        ("(;B[h8])", "two lower-case letters"),
        (f"({SGF_NODES};W[aa];B[lh])", "already over"),
        (f"({SGF_NODES};W[aa];B[lh];W[bb])", "over before b2"),
        (PSQ.replace("7,8,0", "7;8"), "Line 3 of the .psq game is '7;8'"),
        (PSQ.replace("7,8,0", "noise"), "Line 3 of the .psq game is 'noise'"),
        (PSQ + "0,1,0", "Column 0, row 1 is off"),
        ("0,0\n8,-3, 6,-4", "line 2: The offset 8,-3 from the centre is off the 15x15 board"),
        ("0,0, 1", "line 1: Expected comma-separated x,y offsets"),
        ("7,7 6,6", "line 1: Expected comma-separated x,y offsets"),
        ("(;C[" + "a" * 10**6 + "])", "at most 1,000,000"),
        ("# nothing", "holds no openings"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_an_invalid_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(UsageError, match=cause):
        read_opening_texts(text)


def test_a_utf16_file_is_refused_with_its_cause():
    with pytest.raises(UsageError, match="not UTF-8"):
        read_boards(TASK, write_file(SGF, encoding="utf-16"))


@given(st.sampled_from([SGF, PSQ, OFFSETS]), st.integers(0, 80), st.text("();[]:,-09aBWé\n\\", max_size=4))
def test_a_corrupted_game_is_a_board_or_a_one_line_error(text, index, noise):
    try:
        assert read_boards(TASK, text[:index] + noise + text[index + 2 :]).shape[-1] == TASK.cells
    except UsageError as error:
        assert "\n" not in str(error)
