"""What a sheet's words count on a board: sets of cells, open lines and patterns, after a move.

The counts for the board before the move are made once. Each candidate move then corrects them where it lands.
"""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled, shared
from arcade_rl.features.board.tally import Tally, new_tally
from arcade_rl.features.sheets.program import Program
from arcade_rl.features.sparse import Phi
from arcade_rl.games.tic_tac_toe import MAX_SIDE, Board, O, TicTacToe

TACTICS = [f"{side}_{what}" for side in ("my", "their") for what in ("threats", "attacks", "forks")]
SETS = ["empty", "mine", "theirs", "centre", "corners", "edges", *TACTICS]
"""A cell's *kind* has one bit for each of these that it belongs to."""
EMPTY, MINE, THEIRS, CENTRE, CORNERS, EDGES, MY_THREATS = (1 << bit for bit in range(7))
SIGNS = {".": EMPTY, "X": MINE, "O": THEIRS, "?": EMPTY | MINE | THEIRS}
LONGEST_PATTERN = MAX_SIDE


class Count(NamedTuple):
    table: bytes


class OpenLines(NamedTuple):
    theirs: bool
    marks: int


class Pattern(NamedTuple):
    text: str


Measure = Count | OpenLines | Pattern


def members(name: str) -> np.ndarray:
    """For each kind of cell, whether it belongs to this set."""
    return np.arange(1 << len(SETS)) >> SETS.index(name) & 1 > 0


@compiled
class Patterns(NamedTuple):
    places: Array
    """[pattern]: where its count goes, its length, and its first and last run."""
    signs: Array
    """[pattern, place]: the kinds of cell that may stand there."""
    runs: Array
    """[run]: its first cell, and the step to the next."""
    through: Array
    """[length, cell]: how many runs of that length pass through the cell, and then which."""

    def matches(self, pattern: int, run: int, kinds: np.ndarray) -> bool:
        length, forwards, backwards = self.places[pattern, 1], True, True
        for place in range(length):
            kind = kinds[self.runs[run, 0] + place * self.runs[run, 1]]
            forwards &= kind & self.signs[pattern, place] != 0
            backwards &= kind & self.signs[pattern, length - 1 - place] != 0
        return forwards or backwards

    def everywhere(self, pattern: int, kinds: np.ndarray) -> int:
        total = 0
        for run in range(self.places[pattern, 2], self.places[pattern, 3]):
            total += self.matches(pattern, run, kinds)
        return total

    def at(self, pattern: int, cell: int, kinds: np.ndarray) -> int:
        length, total = self.places[pattern, 1], 0
        for k in range(self.through[length, cell, 0]):
            total += self.matches(pattern, self.through[length, cell, 1 + k], kinds)
        return total


@compiled
class BoardWords(NamedTuple):
    program: Program
    tally: Tally
    player: Array
    regions: Array
    kinds: Array
    """Of each cell, without the tactical bits."""
    before: Array
    """The counts before the move, in the places that they have among the program's values."""
    counts: Array
    tables: Array
    """For each count of a set: where it goes; and for each kind of cell, whether it belongs."""
    tactical: bool
    lines: Array
    """[count]: where it goes, whether the lines are theirs, and how many marks they hold."""
    patterns: Patterns

    def look(self, board: Board) -> None:
        self.face(board, board.mover())

    @shared
    def face(self, board: Board, mine: int) -> None:
        self.tally.follow(board)
        self.player[0] = mine == O
        for cell in range(len(self.kinds)):
            mark = board.state[cell] * mine
            self.kinds[cell] = self.regions[cell] | (MINE if mark > 0 else THEIRS if mark < 0 else EMPTY)
        for k in range(len(self.counts)):
            total = 0
            for cell in range(len(self.kinds)):
                total += self.tables[k, self.kinds[cell]]
            self.before[self.counts[k]] = total
        for k in range(len(self.patterns.places)):
            self.before[self.patterns.places[k, 0]] = self.patterns.everywhere(k, self.kinds)

    @shared
    def encode(self, cell: int, phi: Phi) -> None:
        self.move(cell)
        self.program.run(self.kinds, phi)
        self.kinds[cell] ^= EMPTY | MINE
        self.tally.mark(cell, self.player[0], -1)

    def move(self, cell: int) -> None:
        """Make the move, and count."""
        values, kinds, patterns, me = self.program.values, self.kinds, self.patterns, self.player[0]
        for k in range(len(patterns.places)):
            values[patterns.places[k, 0]] = self.before[patterns.places[k, 0]] - patterns.at(k, cell, kinds)
        was = kinds[cell]
        kinds[cell] ^= EMPTY | MINE
        self.tally.mark(cell, me, 1)
        for k in range(len(patterns.places)):
            values[patterns.places[k, 0]] += patterns.at(k, cell, kinds)
        for k in range(len(self.lines)):
            values[self.lines[k, 0]] = self.tally.lines[me ^ self.lines[k, 1], self.lines[k, 2]]
        for k in range(len(self.counts)):
            values[self.counts[k]] = self.before[self.counts[k]] + self.tables[k, kinds[cell]] - self.tables[k, was]
        for other in range(len(kinds) * self.tactical):
            tactics = self.tactics(other)
            for k in range(len(self.counts) if tactics else 0):
                values[self.counts[k]] += self.tables[k, kinds[other] | tactics] - self.tables[k, kinds[other]]

    def tactics(self, cell: int) -> int:
        bits = 0
        for side in range(2):
            player = self.player[0] ^ side
            threats = self.tally.partners[player, cell]
            bits |= (int(self.tally.completes[player, cell] > 0) + 2 * (threats > 0) + 4 * (threats > 1)) << 3 * side
        return bits * MY_THREATS

    def cells_of(self, measure: Hashable, place: int) -> list[list[int]]:
        """After `move`, the cells or the runs that one of its counts found. It is only for showing."""
        tally, patterns = self.tally, self.patterns
        if isinstance(measure, Count):
            return [[cell] for cell, kind in enumerate(self.kinds) if measure.table[kind | self.tactics(cell)]]
        if isinstance(measure, OpenLines):
            player = self.player[0] ^ measure.theirs
            return tally.members[(tally.marks[:, player] == measure.marks) & (tally.marks[:, 1 - player] == 0)].tolist()
        _, length, first, last = patterns.places[pattern := patterns.places[:, 0].tolist().index(place)]
        runs = (patterns.runs[run] for run in range(first, last) if patterns.matches(pattern, run, self.kinds))
        return [(start + step * np.arange(length)).tolist() for start, step in runs]


def new_board_words(task: TicTacToe, program: Program, measured: Mapping[int, Hashable]) -> BoardWords:
    row, column = np.divmod(np.arange(task.cells), task.columns)
    borders = np.isin(row, (0, task.rows - 1)) * 1 + np.isin(column, (0, task.columns - 1))
    middle = (abs(2 * row - task.rows + 1) <= 1) & (abs(2 * column - task.columns + 1) <= 1)
    counts = {place: np.frombuffer(each.table, np.int8) for place, each in measured.items() if isinstance(each, Count)}
    tables = np.array(list(counts.values()), np.int8).reshape(-1, 1 << len(SETS))
    lines = [(place, *each) for place, each in measured.items() if isinstance(each, OpenLines)]
    return BoardWords(
        program=program,
        tally=new_tally(task),
        player=np.zeros(1, np.int64),
        regions=CENTRE * middle + CORNERS * (borders == 2) + EDGES * (borders == 1),
        kinds=np.zeros(task.cells, np.int64),
        before=np.zeros(len(program.values), np.int64),
        counts=np.array(list(counts), np.int64),
        tables=tables,
        tactical=bool((tables != tables[:, np.arange(tables.shape[1]) % MY_THREATS]).any()),
        lines=np.array(lines, np.int64).reshape(-1, 3),
        patterns=_patterns(task, {place: each.text for place, each in measured.items() if isinstance(each, Pattern)}),
    )


def _patterns(task: TicTacToe, texts: Mapping[int, str]) -> Patterns:
    longest = max(map(len, texts.values()), default=0)
    runs, spans, through = list[tuple[int, int]](), {}, np.zeros((longest + 1, task.cells, 1 + 4 * longest), np.int32)
    for length in sorted(set(map(len, texts.values()))):
        first = len(runs)
        for cells in task.runs(length).tolist():
            through[length, cells, 0] += 1
            through[length, cells, through[length, cells, 0]] = len(runs)
            runs.append((cells[0], cells[min(length - 1, 1)] - cells[0]))
        spans[length] = first, len(runs)
    places = [(place, len(text), *spans[len(text)]) for place, text in texts.items()]
    signs = [[SIGNS[sign] for sign in text.ljust(longest, "?")] for text in texts.values()]
    return Patterns(
        np.array(places, np.int64).reshape(-1, 4),
        np.array(signs, np.int64).reshape(len(texts), longest),
        np.array(runs, np.int64).reshape(-1, 2),
        through,
    )
