"""What both ends of the Gomocup protocol share: its lines and its coordinates. See docs/boards.md.

A cell is written x,y: its column and its row, each counted from 0.
"""

import io
import re
from collections.abc import Iterator

from arcade_rl.errors import UsageError
from arcade_rl.games.tic_tac_toe import TicTacToe

IN_A_ROW = 5
TOURNAMENT_BOARD = "20x20"
MAX_LINE_BYTES = 4096
COORDINATES = re.compile(r"(-?\d{1,9})\s*,\s*(-?\d{1,9})")


def read_lines(stream: io.BufferedIOBase) -> Iterator[str]:
    """Yield each non-empty line as soon as its CR or LF arrives, stripped and cut to MAX_LINE_BYTES.

    A text stream cannot do this: after a CR it blocks, to see whether an LF follows.
    """
    pending = b""
    is_open = True
    while is_open:
        chunk = stream.read1(MAX_LINE_BYTES)
        is_open = bool(chunk)
        *lines, pending = (line[:MAX_LINE_BYTES] for line in re.split(rb"[\r\n]", pending + (chunk or b"\n")))
        yield from filter(None, (line.decode("utf-8-sig", "replace").strip() for line in lines))


def split_command(line: str) -> tuple[str, str]:
    """Return the first word of `line` in upper case, and the rest."""
    command, argument, *_ = *line.split(maxsplit=1), "", ""
    return command.upper(), argument.strip()


def check_in_a_row(in_a_row: int) -> None:
    if in_a_row != IN_A_ROW:
        raise UsageError(f"Gomocup engines play {IN_A_ROW} in a row, but this agent plays {in_a_row} in a row.")


def cell_text(task: TicTacToe, cell: int) -> str:
    return f"{cell % task.columns},{cell // task.columns}"


def read_cell(task: TicTacToe, text: str) -> int:
    if not (found := COORDINATES.fullmatch(text.strip())):
        raise UsageError(f"{text[:40]!r} is not a cell, written as x,y")
    x, y = int(found[1]), int(found[2])
    if not (0 <= x < task.columns and 0 <= y < task.rows):
        raise UsageError(f"{x},{y} is off the {task.board} board")
    return y * task.columns + x
