"""The ladder of levels: choosing a move from an agent's values, more or less attentively.

A weak level errs as people do. It looks only at the cells around the marks, most keenly around the latest moves, and
overlooks some of them. Of those that it notices, it plays the one that the agent values most.
"""

import threading

import numpy as np
from numpy.random import Generator

from arcade_rl.games.tic_tac_toe import TicTacToe
from arcade_rl.playing.record import Record
from arcade_rl.playing.search import search
from arcade_rl.training.player import Player

TIE = 1e-9
SEARCH_SECONDS = 1.0
NEAR = 2
FULL_STRENGTH, SEARCH = "Full strength", "Search"
LEVELS = {
    "Beginner": (0.3, "It notices one good move in three"),
    "Easy": (0.55, "It overlooks about half of what matters"),
    "Medium": (0.78, "It overlooks one good move in four"),
    "Hard": (0.93, "It overlooks something now and then"),
    FULL_STRENGTH: (1.0, "Always its top-valued move, looking one move ahead"),
    SEARCH: (1.0, "A one-second search, many moves deep, over its learned values"),
}
"""The chance of noticing a cell near the latest moves."""


def ladder(task: TicTacToe) -> list[str]:
    """Each level beats the one before. On 3x3 there is nothing left for search to find."""
    return list(LEVELS)[: -1 if task.is_classic else None]


def top_moves(values: np.ndarray) -> np.ndarray:
    return values >= np.nanmax(values, axis=-1, keepdims=True) - TIE


def any_top_move(values: np.ndarray, rng: Generator) -> np.ndarray:
    """For each row, one of the top-valued moves at random."""
    return (top_moves(values) * (1 + rng.random(values.shape))).argmax(axis=-1)


def choose(player: Player, game: Record, rng: Generator, level: str = FULL_STRENGTH,
           stop: threading.Event | None = None) -> list[int]:  # fmt: skip
    """The move and, after a search, the moves that it expects to follow."""
    if level == SEARCH:
        return search(player, game.cells, SEARCH_SECONDS, stop).line
    values, attention = player.values(game.cells), LEVELS[level][0]
    if attention < 1:
        marks = np.flatnonzero(game.cells).tolist() or [
            game.task.rows // 2 * game.task.columns + game.task.columns // 2
        ]
        latest = _steps_from(game.task, list(game.moves[-2:]) or marks)
        chance = np.where(latest <= NEAR, attention, attention**2 * (_steps_from(game.task, marks) <= NEAR))
        # The luckiest cell is always noticed. Where every move loses, it still plays beside the latest ones.
        luck = np.where(np.isnan(values), np.inf, rng.random(len(values)) / (chance + 1e-9))
        values = np.where(luck <= max(luck.min(), 1), values - 1e-6 * latest * (not game.task.is_classic), np.nan)
    return [int(any_top_move(values, rng))]


def _steps_from(task: TicTacToe, cells: list[int]) -> np.ndarray:
    """For each cell, a king's steps to the nearest of these."""
    places = np.array(np.divmod(np.arange(task.cells), task.columns))
    return abs(places[:, :, None] - places[:, None, cells]).max(axis=0).min(axis=1)
