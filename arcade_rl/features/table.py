"""One weight for each position: the tabular algorithms, as a special case of the linear ones."""

from typing import Annotated, NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled
from arcade_rl.features.aggregation import Aggregation
from arcade_rl.features.family import BoardFamily, Features, check_size
from arcade_rl.features.indicators import Indicators, tables
from arcade_rl.features.sparse import Phi
from arcade_rl.games.task import BoxTask, Task
from arcade_rl.games.tic_tac_toe import Board, TicTacToe
from arcade_rl.options import about


@compiled
class Positions(NamedTuple):
    """A board is a number in base 3: 0 for empty, 1 for X, 2 for O. Its images share the smallest number."""

    places: Array
    """[image, cell]: the power of 3 for a cell, in each turned or mirrored image of the board."""
    codes: Array
    digit: Array

    def look(self, board: Board) -> None:
        self.digit[0] = board.mover() % 3
        for image in range(len(self.codes)):
            code = 0
            for cell in range(len(board.state)):
                code += board.state[cell] % 3 * self.places[image, cell]
            self.codes[image] = code

    def encode(self, cell: int, phi: Phi) -> None:
        smallest = 3 * self.places[0, self.places.shape[1] - 1] - 1
        for image in range(len(self.codes)):
            smallest = min(smallest, self.codes[image] + self.digit[0] * self.places[image, cell])
        phi.clear()
        phi.push(smallest, 1.0)


def symmetries(rows: int, columns: int) -> list[np.ndarray]:
    """The cells in the order of each image of the board, the board itself first."""
    grid = np.arange(rows * columns).reshape(rows, columns)
    images = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    return [image.ravel() for image in images + [image.T for image in images if rows == columns]]


class Table(BoardFamily, frozen=True):
    any_board = False

    symmetry: Annotated[bool, about("Turned and mirrored boards share a weight")] = True

    def suits(self, task: Task) -> bool:
        return super().suits(task) or (isinstance(task, BoxTask) and task.states > 0) or Indicators().suits(task)

    def features(self, task: TicTacToe | BoxTask, actions: int | None = None) -> Features:
        if isinstance(task, BoxTask) and task.categories:
            return tables(task, [tuple(range(len(task.categories.counts)))], actions)
        if isinstance(task, BoxTask):
            return Aggregation(cells=task.states).features(task, actions)
        return super().features(task)

    def basis(self, task: TicTacToe) -> Features:
        size = check_size(3**task.cells)
        images = symmetries(task.rows, task.columns)[: None if self.symmetry else 1]
        coder = Positions(3 ** np.array(images, np.int64), np.zeros(len(images), np.int64), np.zeros(1, np.int64))

        def name(index: int) -> str:
            return "position " + "".join(".XO"[index // 3**cell % 3] for cell in range(task.cells))

        return Features(coder, size, 1, 1.0, name, binary=True)
