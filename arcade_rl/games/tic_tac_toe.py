"""Tic-tac-toe on any board: X and O take turns, and the first with K or more in a row wins.

The state is the cells, row by row: 1 for X, −1 for O, 0 for empty. X moves first. An action is a cell.
The player who wins earns 1; every other move earns 0.
"""

import functools
import re
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled, kernel, shared
from arcade_rl.errors import UsageError
from arcade_rl.games.notation import read_boards
from arcade_rl.games.task import Task

X, EMPTY, O = 1, 0, -1  # noqa: E741
MARKS = {X: "X", EMPTY: ".", O: "O"}
MIN_SIDE = 3
MAX_SIDE = 20
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
MAX_OPENING = 8


@compiled
class Board(NamedTuple):
    state: Array
    moves: Array
    rows: int
    columns: int
    in_a_row: int
    opening_span: int
    """A random opening keeps within a square this wide, which may lie anywhere. With 0 it takes the whole board."""

    def reset(self, rng: Generator, anywhere: bool) -> None:
        for cell in range(len(self.state)):
            self.state[cell] = EMPTY
        self.moves[0] = 0
        if anywhere:
            rows, columns, corner = self.rows, self.columns, 0
            if self.opening_span:
                rows, columns = min(rows, self.opening_span), min(columns, self.opening_span)
                corner = int(rng.random() * (self.rows - rows + 1)) * self.columns
                corner += int(rng.random() * (self.columns - columns + 1))
            for _ in range(1 + int(rng.random() * min(MAX_OPENING, len(self.state) - 2))):
                spot = int(rng.random() * (rows * columns))
                cell = corner + spot // columns * self.columns + spot % columns
                if self.legal(cell) and not self.wins(cell, self.mover()):
                    self.play(cell, rng)

    def load(self, state: np.ndarray) -> None:
        moves = 0
        for cell in range(len(self.state)):
            self.state[cell] = state[cell]
            moves += self.state[cell] != EMPTY
        self.moves[0] = moves

    def mover(self) -> int:
        return O if self.moves[0] % 2 else X

    def legal(self, action: int) -> bool:
        return self.state[action] == EMPTY

    def play(self, action: int, rng: Generator) -> tuple[float, float]:
        mark = self.mover()
        self.state[action] = mark
        self.moves[0] += 1
        if self.wins(action, mark):
            return 1.0, 0.0
        return 0.0, 0.0 if self.moves[0] == len(self.state) else -1.0

    @shared
    def wins(self, cell: int, mark: int) -> bool:
        """Whether `mark` in this cell makes K in a row."""
        for down, across in DIRECTIONS:
            if 1 + self.streak(cell, mark, down, across) + self.streak(cell, mark, -down, -across) >= self.in_a_row:
                return True
        return False

    def streak(self, cell: int, mark: int, down: int, across: int) -> int:
        row, column, length = cell // self.columns + down, cell % self.columns + across, 0
        while 0 <= row < self.rows and 0 <= column < self.columns and self.state[row * self.columns + column] == mark:
            row, column, length = row + down, column + across, length + 1
        return length


@kernel
def _find_wins(board: Board, states: np.ndarray, winning: np.ndarray, first: int, last: int) -> None:
    for row in range(first, last):
        board.load(states[row])
        for cell in range(len(board.state)):
            winning[row, cell] = not board.legal(cell) and board.wins(cell, board.state[cell])


class TicTacToe(Task):
    name = "tic-tac-toe"
    players = 2
    value_limit = 1e3
    scenery = "board"
    opening_span = 0

    def __init__(self, board: str = "3x3", in_a_row: int = 3) -> None:
        self.rows, self.columns = read_shape(board)
        self.board, self.in_a_row = f"{self.rows}x{self.columns}", in_a_row
        if not MIN_SIDE <= in_a_row <= max(self.rows, self.columns):
            raise UsageError(
                f"Nobody can play {in_a_row} in a row on a {self.board} board: "
                f"it must be at least {MIN_SIDE} and at most the longer side."
            )
        self.cells = self.rows * self.columns
        self.actions = tuple(map(str, range(self.cells)))
        self.time_limit = self.longest_episode = self.cells
        self.is_classic = self.cells == 9
        self.judge = "perfect_play:PerfectPlayJudge" if self.is_classic else "matches:MatchJudge"

    @classmethod
    def configured(cls, board: str | None = None, in_a_row: int | None = None, projection: Any = None) -> Self:
        if projection:
            raise UsageError("A projection is for states of real numbers, not for a board.")
        return cls("3x3" if board is None else board, MIN_SIDE if in_a_row is None else in_a_row)

    def kinds(self) -> tuple[str, ...]:
        side = max(self.rows, self.columns)
        return (self.name, *(kind for kind, least in (("board-4+", 4), ("board-6+", 6)) if side >= least))

    def confine_openings(self, span: int) -> None:
        self.opening_span = span

    def cell_name(self, cell: int) -> str:
        return f"{chr(ord('a') + cell % self.columns)}{cell // self.columns + 1}"

    def describe(self, state: np.ndarray, action: int) -> dict[str, str]:
        return {"move a": f"{MARKS[mover(state)]} on {self.cell_name(action)}"}

    def new_game(self) -> Board:
        rules = self.rows, self.columns, self.in_a_row, self.opening_span
        return Board(np.zeros(self.cells, np.int8), np.zeros(1, np.int64), *rules)

    @functools.cached_property
    def lines(self) -> np.ndarray:
        """The cells of every run of K that could win, one run to a row."""
        return self.runs(self.in_a_row)

    def runs(self, length: int) -> np.ndarray:
        """The cells of every run of this length along a row, a column or a diagonal, each once."""
        row, column = np.divmod(np.arange(self.cells), self.columns)
        along = np.arange(length)
        found = []
        for down, across in DIRECTIONS if length > 1 else DIRECTIONS[:1]:
            rows, columns = row[:, None] + down * along, column[:, None] + across * along
            fits = ((rows < self.rows) & (columns >= 0) & (columns < self.columns)).all(axis=1)
            found.append((rows * self.columns + columns)[fits])
        return np.concatenate(found)

    def winning_cells(self, cells: np.ndarray) -> np.ndarray:
        """Which marks are part of a win, on this board or on each row of boards."""
        boards = np.ascontiguousarray(cells, np.int8).reshape(-1, self.cells)
        winning = np.zeros(boards.shape, bool)
        _find_wins(len(boards), self.new_game(), boards, winning)
        return winning.reshape(cells.shape)

    def is_over(self, cells: np.ndarray) -> bool:
        """Whether this game is over or, for rows of boards, any of them."""
        return bool(cells.all(axis=-1).any() or self.winning_cells(cells).any())

    def read(self, states: Any) -> np.ndarray:
        if self.is_over(boards := read_boards(self, states)):
            raise UsageError("That game is already over, so there is no move to make.")
        return boards

    def check(self, states: np.ndarray) -> None:
        if not np.isin(states, list(MARKS)).all() or not np.isin(states.sum(axis=-1), (0, 1)).all():
            raise UsageError("X moves first, so a board has as many X as O, or one more.")


def read_shape(board: str) -> tuple[int, int]:
    shape = re.fullmatch(r"\s*(\d{1,9})\s*[x×*]\s*(\d{1,9})\s*", str(board).lower())
    if not shape:
        raise UsageError(f"A board is written as rows x columns, such as 9x9, not {str(board)[:60]!r}.")
    rows, columns = int(shape[1]), int(shape[2])
    if not (MIN_SIDE <= rows <= MAX_SIDE and MIN_SIDE <= columns <= MAX_SIDE):
        raise UsageError(f"A {rows}x{columns} board is impossible: each side is from {MIN_SIDE} to {MAX_SIDE}.")
    return rows, columns


def to_text(cells: np.ndarray) -> str:
    return "".join(MARKS[mark] for mark in cells.tolist())


def mover(cells: np.ndarray) -> int:
    return O if np.count_nonzero(cells) % 2 else X
