"""Boards and moves as people write them. See docs/boards.md.

A cell's name is its column's letter and its row's number, from a1 at the top left. A game is its moves, X's first.
"""

import contextlib
import numbers
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from arcade_rl.errors import UsageError
from arcade_rl.games import game_files
from arcade_rl.games.game_files import ParsedGame
from arcade_rl.paths import Typed, typed_path

MAX_TEXT = 20_000
MOVE = re.compile(r"([a-z])(\d{1,2})")
MOVE_NUMBER = re.compile(r"(?<![a-z\d])\d+[.)]")
RULE = re.compile(r"[-+=_| ─┼━]+")
"""A line that is drawn between two rows."""
SIGNS = str.maketrans(dict.fromkeys("_-·*□–—", ".") | dict.fromkeys("×✕✖Х", "X") | dict.fromkeys("○◯О", "O"))
MINUS_SIGNS = str.maketrans("−–", "--")
_AS_CELLS = bytes.maketrans(b"X.O", np.array([1, 0, -1], np.int8).tobytes())


class Grid(Protocol):
    board: str
    rows: int
    columns: int
    cells: int

    def cell_name(self, cell: int) -> str: ...


def read_boards(task: Grid, given: Any) -> np.ndarray:
    """One board as its cells, or several as the rows of a matrix. If O began, the marks are swapped."""
    if isinstance(given, np.ndarray) and given.dtype.kind in "iuf":
        cells = _from_numbers(task, given)
    elif isinstance(given, str):
        cells = _from_text(task, given)
    elif isinstance(given, os.PathLike):
        cells = _replay_games(task, read_game_file(given))
    elif isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.ndim):
        cells = _from_list(task, given.tolist() if isinstance(given, np.ndarray) else list(given))
    else:
        raise UsageError(f"A board is text such as 'XX..O....', its rows, or its moves, not {repr(given)[:60]}.")
    lead = cells.sum(axis=-1, keepdims=True)
    if (abs(lead) > 1).any():
        first = cells.reshape(-1, task.cells)[abs(lead).argmax()]
        raise UsageError(
            f"This board has {(first > 0).sum()} X and {(first < 0).sum()} O, but the players take turns, "
            "so the counts differ by at most one."
        )
    return np.ascontiguousarray(np.where(lead < 0, -cells, cells), np.int8)


def read_moves(task: Grid, text: str) -> list[int]:
    """Such as "h8 g8", "h8g8" or "1. H8 G8". Whether the game went on after a win is not checked."""
    return get_cells(task, _parse_move_names(text))


def write_moves(task: Grid, moves: Sequence[int]) -> str:
    return " ".join(map(task.cell_name, moves))


def parse_games(task: Grid, text: str) -> list[ParsedGame]:
    """Return the games in typed or pasted text: a list of move names, another program's format, or a file's path."""
    return _parse_foreign_games(task, text) or [_parse_move_names(text)]


def read_game_file(path: Typed) -> list[ParsedGame]:
    """Return the games of an SGF, `.psq` or opening file. There is at least one."""
    text = game_files.read_game_text(path)
    with locating_errors(str(path)):
        games = game_files.parse_sgf_or_psq(text)
    if not games and os.fspath(path).lower().endswith(game_files.GAME_SUFFIXES):
        raise UsageError(f"{path} holds no game. SGF starts with '(;', and .psq with a line such as 'Piskvorky 20x20'.")
    if games:
        return [game._replace(location=f"{path}, {game.location}".removesuffix(", ")) for game in games]
    if not (games := _parse_opening_lines(text, f"{path}, line")):
        raise UsageError(f"{path} holds no openings. Write one to a line, as moves such as h8 g8 i9.")
    return games


def get_cells(task: Grid, game: ParsedGame) -> list[int]:
    """Return the cell of each move of `game`, which must fit the board of `task`."""
    with locating_errors(game.location):
        if game.board not in (None, task.board):
            raise UsageError(
                f"The game is on a {game.board} board, but the agent is on {task.board}. "
                f"Use --board {game.board}, or on_board({game.board!r}) in Python."
            )
        cells: list[int] = []
        for x, y in game.points:
            column = x + task.columns // 2 * game.is_centred
            row = y + task.rows // 2 * game.is_centred
            if not (0 <= column < task.columns and 0 <= row < task.rows):
                move = f"The offset {x},{y} from the centre" if game.is_centred else _name_point(x, y)
                last = task.cell_name(task.cells - 1)
                raise UsageError(f"{move} is off the {task.board} board, which runs from a1 to {last}.")
            if (cell := row * task.columns + column) in cells:
                raise UsageError(f"{task.cell_name(cell)} is played twice.")
            cells.append(cell)
        return cells


@contextlib.contextmanager
def locating_errors(location: str) -> Iterator[None]:
    """Prefix the message of a UsageError with `location`, unless that is empty."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{location}: {error}".removeprefix(": ")) from None


def _name_point(x: int, y: int) -> str:
    return f"{chr(ord('a') + x)}{y + 1}" if 0 <= x < 26 and y >= -1 else f"Column {x + 1}, row {y + 1}"


def _parse_move_names(text: str) -> ParsedGame:
    words = MOVE_NUMBER.sub(" ", _tidy(text).lower())
    if stray := re.sub(r"[\s,;\"-]", "", MOVE.sub("", words)):
        raise UsageError(f"A move is a letter and a number, such as b2, so {stray[:20]!r} cannot be read.")
    return ParsedGame([(ord(letter) - ord("a"), int(number) - 1) for letter, number in MOVE.findall(words)])


def _parse_opening_lines(text: str, label: str) -> list[ParsedGame]:
    """Each line is move names or Gomocup's offsets. `#` starts a comment, and a Markdown fence is ignored."""
    games = []
    for number, line in enumerate(text.splitlines(), 1):
        with locating_errors(location := f"{label} {number}"):
            moves = _tidy(re.sub("(#|^```).*", "", line)).translate(MINUS_SIGNS)
            is_offsets = re.search(r"\d", MOVE_NUMBER.sub("", moves)) and not MOVE.search(moves.lower())
            game = game_files.parse_offsets(moves) if is_offsets else _parse_move_names(moves)
        if game.points:
            games.append(game._replace(location=location))
    return games


def _parse_foreign_games(task: Grid, text: str) -> list[ParsedGame]:
    """Return an empty list unless `text` is SGF, `.psq`, Gomocup's offsets, or the path of an SGF or `.psq` file."""
    if game_files.is_game_path(text):
        return read_game_file(typed_path(text.strip()))
    if games := game_files.parse_sgf_or_psq(text):
        return games
    lines = _tidy(text).translate(MINUS_SIGNS).strip().splitlines()
    has_number_per_cell = len(re.findall(r"\d+", text)) == task.cells
    if lines and game_files.OFFSET_LINE.fullmatch(lines[0].strip()) and not has_number_per_cell:
        return _parse_opening_lines(text, "Line")
    return []


def _replay_games(task: Grid, games: list[ParsedGame]) -> np.ndarray:
    boards = np.array([_played(task, get_cells(task, game)) for game in games])
    return boards[0] if len(games) == 1 else boards


def _played(task: Grid, moves: list[int]) -> np.ndarray:
    cells = np.zeros(task.cells, np.int8)
    cells[moves[::2]], cells[moves[1::2]] = 1, -1
    return cells


def _tidy(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise UsageError(f"A board or a game may be at most {MAX_TEXT:,} characters long.")
    return unicodedata.normalize("NFKC", text).replace("\ufeff", "")


def _is_moves(text: str) -> bool:
    """X and O are not taken for columns unless some other letter is there, or the text is nothing but moves."""
    return bool(
        re.search(r"(?<![^\s\d,;.)-])[a-np-w][1-9]", text.lower()) or re.fullmatch(r"\s*([oO][1-9]\d?[\s,]*)+", text)
    )


def _from_text(task: Grid, text: str) -> np.ndarray:
    if len(text) == task.cells and not text.strip("XO."):
        return np.frombuffer(text.encode().translate(_AS_CELLS), np.int8)
    if games := _parse_foreign_games(task, text):
        return _replay_games(task, games)
    text = _tidy(text)
    if _is_moves(text) or not text:
        return _played(task, read_moves(task, text))
    if re.fullmatch(r"[\s\d,;/|\[\]()+-]*\d[\s,;/|\[\]()]*", text) and "--" not in text:
        return _from_numbers(task, np.array([int(digit) for digit in re.findall(r"-?\d", text)]), moves=False)
    lines = text.strip("\r\n").splitlines()
    if len(lines) > task.rows:
        lines = [line for line in lines if line.strip()]
    if len(lines) > task.rows:
        lines = [line for line in lines if ("|" in line.strip("|+") and "--" not in line) or not RULE.fullmatch(line)]
    return _from_rows(task, lines[0].split("/") if len(lines) == 1 and "/" in text else lines)


def _from_rows(task: Grid, rows: list[str]) -> np.ndarray:
    """Spaces only set marks apart, unless the board is then too small and they fill it exactly."""
    rows = [row.upper().translate(SIGNS) for row in rows]
    width = task.columns if len(rows) == task.rows else task.cells
    readings = ["".join(re.sub(r"[\s,;|/\[\]'\"]", "", row) for row in rows)]
    for fields in ([re.split("[|,]", row) for row in rows], [row.strip().strip("|").split("|") for row in rows]):
        if all(len(row) == width for row in fields):
            readings.append("".join(field.strip() or "." for row in fields for field in row))
    if len(rows) == task.rows or len(rows[0].replace("|", "")) == task.cells:
        readings.append("".join(row.replace("|", "").ljust(width).replace(" ", ".") for row in rows))
    return _from_signs(task, next((each for each in readings if len(each) == task.cells), readings[0]))


def _from_signs(task: Grid, signs: str) -> np.ndarray:
    if "0" in signs and "X" in signs and "O" not in signs and signs.count("0") <= signs.count("X") + 1:
        raise UsageError("0 could mean O or an empty cell here. Write O as the letter, and an empty cell as a dot.")
    if not signs.strip("XOB"):  # The UCI data sets write b for blank. Beside another empty sign it could be Black.
        signs = signs.replace("B", ".")
    # An empty cell may show its own number, counted from 0 or from 1.
    for first in (0, 1):
        if all(int(sign) == cell + first for cell, sign in enumerate(signs) if sign in "0123456789"):
            signs = re.sub("[0-9]", ".", signs)
    signs = signs.replace("0", ".")
    if stray := re.search("[^XO.]", signs):
        raise UsageError(f"A board holds only X, O and a sign for an empty cell such as '.', not {stray[0]!r}.")
    if len(signs) != task.cells:
        raise UsageError(f"A {task.board} board has {task.cells} cells, not {len(signs)}.")
    return _from_text(task, signs)


def _from_list(task: Grid, items: list[Any]) -> np.ndarray:
    items = [item.tolist() if isinstance(item, np.ndarray) else item for item in items]
    if not items:
        return np.zeros((0, task.cells), np.int8)
    if all(isinstance(item, list | tuple) for item in items):
        lengths = {len(item) for item in items}
        cells = [cell for item in items for cell in item]
        if (len(items), lengths) == (task.rows, {task.columns}) and all(map(_is_cell, cells)):
            return _from_list(task, cells)
        if lengths == {2} and all(isinstance(cell, numbers.Real) for cell in cells):
            raise UsageError("A pair of numbers could be (row, column) or (x, y). Name the moves, as in 'b2 a1'.")
    elif all(map(_is_cell, items)):
        if not any(isinstance(item, str) for item in items):
            return _from_numbers(task, np.array([item or 0 for item in items], float))
        return _from_signs(task, "".join(_sign(item) for item in items))
    elif all(isinstance(item, str) for item in items):
        if all(MOVE.fullmatch(item.strip().lower()) and _is_moves(item) for item in items):
            return _from_text(task, " ".join(items))
        is_game = (_is_moves(item) or _parse_foreign_games(task, item) for item in items)
        if len(items) == task.rows and not any(is_game) and _are_rows(task, items):
            return _from_text(task, "\n".join(item or " " for item in items))
    boards = [_from_text(task, item) if isinstance(item, str) else read_boards(task, item) for item in items]
    if any(board.ndim > 1 for board in boards):
        raise UsageError(f"A {task.board} board is {task.rows} rows of {task.columns} cells, or a list of all of them.")
    return np.array(boards)


def _are_rows(task: Grid, texts: list[str]) -> bool:
    return all(len(re.sub(r"[\s,|+]|-(?=1)", "", text)) <= task.columns for text in texts) and any(
        len(text) != task.cells for text in texts
    )


def _is_cell(item: Any) -> bool:
    return item is None or isinstance(item, numbers.Real) or (isinstance(item, str) and len(item.strip()) <= 1)


def _sign(item: Any) -> str:
    return _tidy(str(item or "")).strip().upper().translate(SIGNS) or "."


def _from_numbers(task: Grid, array: np.ndarray, moves: bool = True) -> np.ndarray:
    """1 is X and 0 is empty. O is −1 or 2. A short list of different numbers is the moves, as `act` numbers them."""
    if array.shape[-2:] == (task.rows, task.columns):
        array = array.reshape(*array.shape[:-2], task.cells)
    if moves and array.ndim == 1 and len(array) < task.cells:
        if np.isin(array, range(task.cells)).all() and len(set(array.tolist())) == len(array):
            return _played(task, array.astype(int).tolist())
        raise UsageError(
            f"A {task.board} board has {task.cells} cells, not {len(array)}. "
            f"As moves, the numbers would have to differ, and lie from 0 to {task.cells - 1}."
        )
    if array.ndim not in (1, 2) or array.shape[-1] != task.cells:
        shape = " by ".join(map(str, array.shape)) or "one number"
        raise UsageError(f"A {task.board} board has {task.cells} cells, not {shape}.")
    if not (np.isin(array, (0, 1, -1)).all() or np.isin(array, (0, 1, 2)).all()):
        raise UsageError("As numbers, a board holds 1 for X, 0 for an empty cell, and either −1 or 2 for O.")
    return np.where(array == 2, -1, array.astype(np.int8))
