"""Parsers for the formats of other gomoku programs: SGF, Piskvork's `.psq` and Gomocup's openings.

See docs/boards.md. `notation.py` converts their points to the cells of a board.
"""

import itertools
import re
from typing import NamedTuple

from arcade_rl.errors import UsageError
from arcade_rl.paths import QUOTES, Typed, expanded

MAX_FILE_LENGTH = 10**6
GAME_SUFFIXES = ".sgf", ".psq"
SGF_START = re.compile(r"\(\s*;\s*(?:[A-Za-z]+\s*\[|[;()])")
SGF_GOMOKU = "4"
SGF_COLOUR_NAMES = {"B": "Black", "W": "White"}
SGF_OPPONENTS = {"B": "W", "W": "B"}
PSQ_HEADER = re.compile(r"Piskvorky +(\d{1,9}) *x *(\d{1,9})", re.IGNORECASE)
PSQ_MOVE = re.compile(r"(-?\d{1,9})\s*,\s*(-?\d{1,9})(?:\s*,\s*-?\d+)?")
PSQ_NUMBERS = re.compile(r"\d+\s*[,;\t][\d\s,;-]*")
OFFSET_LINE = re.compile(r"-?\d+,-?\d+(?:,\s+-?\d+,-?\d+)+,?|-\d+,-?\d+|\d+,-\d+")
"""Gomocup's own punctuation, which distinguishes its offsets from other lists of numbers."""

Point = tuple[int, int]
"""x and y: the column and the row."""


class ParsedGame(NamedTuple):
    points: list[Point]
    """The moves, counted from 0 at the top left. The players alternate."""
    board: str | None = None
    """Rows x columns, if the format states them."""
    is_centred: bool = False
    """Whether `points` are offsets from the centre of the board instead."""
    location: str = ""
    """Its line or game number in a file of several games, for error messages."""


def is_game_path(text: str) -> bool:
    return "\n" not in text.strip() and text.strip().strip(QUOTES).lower().endswith(GAME_SUFFIXES)


def read_game_text(path: Typed) -> str:
    """Undecodable bytes are replaced: moves are ASCII, while names and comments may be in any code page."""
    try:
        with expanded(path).open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_FILE_LENGTH + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if "\0" in text:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def parse_sgf_or_psq(text: str) -> list[ParsedGame]:
    """Return the games in `text`, or an empty list if it is in neither format."""
    if len(text) > MAX_FILE_LENGTH:
        raise UsageError(f"A game file may be at most {MAX_FILE_LENGTH:,} characters long.")
    if SGF_START.search(text):
        games = _parse_sgf(text)
    elif PSQ_HEADER.match(text.lstrip("\ufeff \t\r\n")):
        games = _parse_psq(text)
    else:
        return []
    if len(games) == 1:
        return games
    return [game._replace(location=f"game {number}") for number, game in enumerate(games, 1)]


def parse_offsets(line: str) -> ParsedGame:
    """Parse a line of a Gomocup opening file, such as `-2,0, -1,-1, -1,0`."""
    fields = re.findall(r"[^\s,;\"]+", line)
    # `7,7 8,7` is how the protocol writes cells, which it counts from the corner.
    is_ambiguous = "-" not in line and re.search(r"\d +\d", line)
    if is_ambiguous or len(fields) % 2 or not all(re.fullmatch(r"[-+]?\d{1,9}", field) for field in fields):
        raise UsageError(
            f"Expected comma-separated x,y offsets from the centre, such as '-2,0, -1,-1', got {line.strip()[:60]!r}."
        )
    offsets = list(map(int, fields))
    return ParsedGame(list(zip(offsets[::2], offsets[1::2], strict=True)), is_centred=True)


def _parse_psq(text: str) -> list[ParsedGame]:
    """A game is a header, 1-based `x,y,milliseconds` lines, and a trailer with the engines' names and the result."""
    games: list[ParsedGame] = []
    trailer = ""
    for number, line in enumerate(map(str.strip, text.replace("\ufeff", "").splitlines()), 1):
        if header := PSQ_HEADER.match(line):
            games.append(ParsedGame([], f"{int(header[2])}x{int(header[1])}"))
            trailer = ""
        elif (move := PSQ_MOVE.fullmatch(line)) and not trailer:
            games[-1].points.append((int(move[1]) - 1, int(move[2]) - 1))
        elif line:
            trailer = trailer or f"Line {number} of the .psq game is {line[:40]!r}"
            if PSQ_NUMBERS.fullmatch(line):
                raise UsageError(f"{trailer}, but a move is x,y,milliseconds.")
    return games


def _parse_sgf(text: str) -> list[ParsedGame]:
    """Return the main line of each game tree."""
    from sgfmill import sgf_grammar

    try:
        trees = sgf_grammar.parse_sgf_collection(text.encode(errors="replace"))
    except ValueError as error:
        raise UsageError(f"The SGF is not valid: {str(error).partition(': ')[2]}.") from None
    games = []
    for number, tree in enumerate(trees, 1):
        try:
            games.append(_replay_sgf_nodes(list(sgf_grammar.main_sequence_iter(tree))))
        except UsageError as error:
            raise UsageError(f"Game {number}: {error}" if len(trees) > 1 else str(error)) from None
    return games


def _replay_sgf_nodes(nodes: list[dict[str, list[bytes]]]) -> ParsedGame:
    board = _read_sgf_board(nodes[0])
    is_tt_a_pass = board is not None and max(map(int, board.split("x"))) <= 19
    colours: dict[Point, str] = {}
    next_colour = ""
    for node in nodes:
        for name in ("AE", "AB", "AW"):
            for point in itertools.chain.from_iterable(map(_expand_sgf_points, _get_values(node, name))):
                colours.pop(point, None)
                if name != "AE":
                    colours[point] = name[1]
        for colour in filter(SGF_OPPONENTS.__contains__, node):
            for value in _get_values(node, colour):
                next_colour = SGF_OPPONENTS[colour]
                if value and not (value == "tt" and is_tt_a_pass):
                    if (point := _parse_sgf_point(value)) in colours:
                        raise UsageError(f"The SGF move {colour}[{value}] is on an occupied point.")
                    colours[point] = colour
        for value in _get_values(node, "PL"):
            next_colour = "W" if value.upper() in ("W", "2") else "B"
    return ParsedGame(_interleave_stones(colours, next_colour), board)


def _get_values(node: dict[str, list[bytes]], name: str) -> list[str]:
    return [value.decode().strip() for value in node.get(name, ())]


def _read_sgf_board(root: dict[str, list[bytes]]) -> str | None:
    """Check the game type, and return SZ as rows x columns."""
    for game_type in _get_values(root, "GM"):
        if game_type != SGF_GOMOKU:
            raise UsageError(f"The SGF has GM[{game_type[:20]}], which is another game. Gomoku is GM[{SGF_GOMOKU}].")
    for value in _get_values(root, "SZ"):
        if not (size := re.fullmatch(r"(\d{1,9})(?:\s*:\s*(\d{1,9}))?", value)):
            raise UsageError(f"The SGF has SZ[{value[:20]}], but a size is written like SZ[15] or SZ[columns:rows].")
        return f"{int(size[2] or size[1])}x{int(size[1])}"
    return None


def _parse_sgf_point(value: str) -> Point:
    if not re.fullmatch("[a-z]{2}", value):
        raise UsageError(f"An SGF point is two lower-case letters, such as [hh], got {value[:20]!r}.")
    return ord(value[0]) - ord("a"), ord(value[1]) - ord("a")


def _expand_sgf_points(value: str) -> list[Point]:
    """Return a point, or every point of a rectangle such as `aa:cb`."""
    if not value:
        return []
    first, _, last = value.partition(":")
    left, top = _parse_sgf_point(first)
    right, bottom = _parse_sgf_point(last or first)
    if right < left or bottom < top:
        raise UsageError(f"An SGF rectangle runs from its top left to its bottom right, got [{value}].")
    return list(itertools.product(range(left, right + 1), range(top, bottom + 1)))


def _interleave_stones(colours: dict[Point, str], next_colour: str) -> list[Point]:
    """Return alternating moves that lead to this position with `next_colour` to move, which may be unstated."""
    stones = {side: [point for point, colour in colours.items() if colour == side] for side in "BW"}
    next_colour = next_colour or min(stones, key=lambda colour: len(stones[colour]))
    own = stones[next_colour]
    other = stones[SGF_OPPONENTS[next_colour]]
    if len(other) - len(own) not in (0, 1):
        raise UsageError(
            f"The SGF game has {len(stones['B'])} black and {len(stones['W'])} white stones with "
            f"{SGF_COLOUR_NAMES[next_colour]} to move. That takes a pass or a handicap, which are not played here."
        )
    pairs = itertools.zip_longest(*((own, other) if len(own) == len(other) else (other, own)))
    return [point for pair in pairs for point in pair if point is not None]
