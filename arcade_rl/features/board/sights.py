"""The pattern that each player's mark would make in each cell, kept up to date move by move.

Cells are numbered as *places* on a board with a wall all round it. Players are 0 (X) and 1 (O).
"""

from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled, shared
from arcade_rl.features.board.shapes import COUNT_BITS, FIRST_THREAT, catalogue, shape_between
from arcade_rl.games.tic_tac_toe import EMPTY, Board, O, TicTacToe

FREE, WALL = 2, 3
"""What a place holds, if not a player's mark."""
WAYS = 8
"""The four directions, and then the same backwards."""
NEAR = 2
MOST_REMEMBERED = 1 << 16


@compiled
class Sights(NamedTuple):
    k: int
    places: Array
    """The place of each cell."""
    steps: Array
    """From one place to the next, for each way."""
    cells: Array
    holds: Array
    sights: Array
    """[player, place, way]: what lies behind a place, for someone who faces that way. See `shape_between`."""
    shapes: Array
    """[player, place]: the shape in each direction, four bits each."""
    near: Array
    """The marks within two steps of each place."""
    threats: Array
    """For each player, how many free cells have each rank of threat."""
    remembered: Array
    """The shape between two sights, plus 1, once it has been worked out."""
    patterns: Array
    kinds: Array
    """`numbers` and `threats` of the catalogue."""
    changes: Array
    """[n, before or after, player]: the patterns of a free cell that changes. A taken cell has pattern 0."""
    altered: Array
    """[n]: that cell's shapes for each player afterwards, and its place."""
    changed: Array
    gained: Array
    """What the changes add to `threats`."""

    @shared
    def follow(self, board: Board) -> int:
        """Catch up with the board. Returns the player to move."""
        for cell in range(len(self.cells)):
            if self.cells[cell] != board.state[cell]:
                self.cells[cell] = mark = board.state[cell]
                self.forget_changes()
                self.put(self.places[cell], FREE if mark == EMPTY else int(mark == O))
                self.threats[0] += self.gained[0]
                self.threats[1] += self.gained[1]
        return int(board.mover() == O)

    def forget_changes(self) -> None:
        self.changed[0] = self.gained[0] = self.gained[1] = 0

    @shared
    def put(self, place: int, content: int) -> None:
        self.ripple(place, content, True)
        arrived = int(self.holds[place] == FREE) - int(content == FREE)
        self.holds[place] = content
        for way in range(WAYS):
            for distance in range(1, NEAR + 1):
                self.near[place + distance * self.steps[way]] += arrived

    def take_back(self, place: int) -> None:
        """Free a place again, but keep the list of changes."""
        listed = self.changed[0], self.gained[0], self.gained[1]
        self.put(place, FREE)
        self.changed[0], self.gained[0], self.gained[1] = listed

    @shared
    def imagine(self, place: int, content: int) -> None:
        """List the changes that `put` would make, without making them."""
        self.ripple(place, content, False)

    def ripple(self, place: int, content: int, keep: bool) -> None:
        """Pass a place's new content along each way, for as far as it changes what either player sees."""
        first = count = self.changed[0]
        for player in range(2):
            self.changes[count, 0, player] = self.pattern(player, place) * (self.holds[place] == FREE)
            self.changes[count, 1, player] = self.pattern(player, place) * (content == FREE)
        self.altered[count, 2], count = place, count + 1
        for way in range(WAYS):
            at, behind, x_sight, o_sight = place, content, self.sights[0, place, way], self.sights[1, place, way]
            for _ in range(self.k - 1):
                x_sight, o_sight = self.past(x_sight, behind, 0), self.past(o_sight, behind, 1)
                at += self.steps[way]
                behind = self.holds[at]
                if behind == WALL:
                    break
                self.see(0, at, way, x_sight, count, keep)
                self.see(1, at, way, o_sight, count, keep)
                self.altered[count, 2] = at
                count += behind == FREE
        for player in range(2):
            gained = 0
            for n in range(first, count):
                gained += self.kinds[self.changes[n, 1, player]] - self.kinds[self.changes[n, 0, player]]
            self.gained[player] += gained
        self.changed[0] = count

    def past(self, sight: int, content: int, player: int) -> int:
        """The sight from one step further on."""
        far = 1 << (self.k - 1)
        longer = sight << 1 | int(content == player)
        longer = longer & (far - 1) | far if longer >= 2 * far else longer
        return 1 if content == 1 - player else longer

    def see(self, player: int, place: int, way: int, sight: int, change: int, keep: bool) -> None:
        before, shift = self.shapes[player, place], 4 * (way & 3)
        after = before & ~(15 << shift) | self.shape(sight, self.sights[player, place, way ^ 4]) << shift
        self.changes[change, 0, player], self.changes[change, 1, player] = self.patterns[before], self.patterns[after]
        self.altered[change, player] = after
        if keep:
            self.sights[player, place, way], self.shapes[player, place] = sight, after

    def shape(self, left: int, right: int) -> int:
        key = left << self.k | right
        if key >= len(self.remembered):
            return shape_between(left, right, self.k)
        if not self.remembered[key]:
            self.remembered[key] = shape_between(left, right, self.k) + 1
        return self.remembered[key] - 1

    def pattern(self, player: int, place: int) -> int:
        return self.patterns[self.shapes[player, place]]

    def cells_for(self, player: int, rank: int) -> int:
        """How many free cells have this rank, after the changes."""
        return (self.threats[player] + self.gained[player]) >> COUNT_BITS * (rank - FIRST_THREAT) & (
            1 << COUNT_BITS
        ) - 1


def new_sights(task: TicTacToe) -> Sights:
    k, width = task.in_a_row, task.columns + 2 * NEAR
    row, column = np.divmod(np.arange(task.cells), task.columns)
    places, size = (row + NEAR) * width + column + NEAR, (task.rows + 2 * NEAR) * width
    steps = np.outer([1, -1], [1, width, width + 1, width - 1]).ravel()
    holds, room = np.full(size, WALL, np.int8), np.zeros((size, WAYS), np.int64)
    holds[places] = FREE
    for _ in range(k - 1):
        behind = places[:, None] - steps
        room[places] = (holds[behind] == FREE) * (room[behind, np.arange(WAYS)] + 1)
    empty = np.array([[shape_between(1 << left, 1 << right, k) for right in range(k)] for left in range(k)])
    shapes = empty[room[:, :4], room[:, 4:]] @ 16 ** np.arange(4)
    patterns, kinds = catalogue().numbers, catalogue().threats
    return Sights(
        k=k,
        places=places,
        steps=steps,
        cells=np.zeros(task.cells, np.int8),
        holds=holds,
        sights=np.array([1 << room] * 2, np.int32),
        shapes=np.array([shapes] * 2, np.int32),
        near=np.zeros(size, np.int8),
        threats=np.full(2, kinds[patterns[shapes[places]]].sum()),
        remembered=np.zeros(min(4**k, MOST_REMEMBERED), np.int8),
        patterns=patterns,
        kinds=kinds,
        changes=np.zeros((3 * WAYS * k, 2, 2), np.uint16),
        altered=np.zeros((3 * WAYS * k, 3), np.uint16),
        changed=np.zeros(1, np.int64),
        gained=np.zeros(2, np.int64),
    )
