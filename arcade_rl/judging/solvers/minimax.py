"""Every 3x3 position, solved by minimax."""

import functools
from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, compiled
from arcade_rl.games.episodes import step_each
from arcade_rl.games.tic_tac_toe import Board, TicTacToe

POWERS = 3 ** np.arange(9)


class Solution(NamedTuple):
    """Row i of each array is about `boards[i]`. Boards are in order of moves played, the empty one first."""

    boards: np.ndarray
    """The 4,520 positions with a move to make."""
    rows: np.ndarray
    """The row of each board's number in base 3; −1 if it has none."""
    following: np.ndarray
    """[row, cell]: the row after that move; −1 if the game ends."""
    wins: np.ndarray
    """[row, cell]: whether that move wins at once."""
    results: np.ndarray
    """[row, cell]: 1, 0 or −1 for the mover under perfect play from then on; NaN if the cell is taken."""
    layers: list[slice]
    """The rows with 0, 1, ..., 8 moves played."""


def code(boards: np.ndarray) -> np.ndarray:
    return boards % 3 @ POWERS


@functools.cache
def solve() -> Solution:
    task, rng = TicTacToe(), np.random.default_rng(0)
    found, layers, codes, wins = [np.zeros((1, 9), np.int8)], [slice(0, 1)], [], []
    for played in range(9):
        legal = found[played] == 0
        rows, cells = np.nonzero(legal)
        after, rewards = np.zeros((*legal.shape, 9), np.int8), np.zeros(legal.shape)
        after[legal], rewards[legal], _ = step_each(task, found[played][rows], cells, rng)
        wins.append(rewards > 0)
        codes.append(code(after))
        if played < 8:
            going_on = legal & ~wins[-1]
            found.append(after[going_on][np.unique(codes[-1][going_on], return_index=True)[1]])
            layers.append(slice(layers[-1].stop, layers[-1].stop + len(found[-1])))

    boards, won = np.concatenate(found), np.concatenate(wins)
    rows = np.full(3**9, -1)
    rows[code(boards)] = np.arange(len(boards))
    following = np.where(boards == 0, rows[np.concatenate(codes)], -1)
    results = np.full(boards.shape, np.nan)
    best = np.zeros(len(boards) + 1)  # The extra 0, at row −1, is a full board.
    for layer in reversed(layers):
        results[layer] = np.where(boards[layer] != 0, np.nan, np.where(won[layer], 1, 0 - best[following[layer]]))
        best[layer] = np.nanmax(results[layer], axis=1)
    return Solution(boards, rows, following, won, results, layers)


@compiled
class PerfectValues(NamedTuple):
    rows: Array
    results: Array
    values: Array

    def evaluate(self, board: Board) -> None:
        number = 0
        for cell in range(8, -1, -1):
            number = 3 * number + board.state[cell] % 3
        for cell in range(9):
            self.values[cell] = self.results[self.rows[number], cell]


def perfect_values() -> PerfectValues:
    return PerfectValues(solve().rows, solve().results, np.zeros(9))
