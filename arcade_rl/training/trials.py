"""The greedy episodes by which a run picks its best snapshot. On a board, the opponent moves at random."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import compiled
from arcade_rl.games.task import Game
from arcade_rl.training.player import Greedy, Player

TRIALS = 4
"""The stream of random numbers for the trials' starts."""
LOSS_WEIGHT = 10
"""On a board, a loss outweighs this many wins."""
MIN_TRIAL_EPISODES = 10
MAX_TRIAL_EPISODES = 200
TRIAL_STEPS = 5000
"""A trial of a Gymnasium task takes about this many steps, because ten short episodes would rank snapshots by luck."""


@compiled
class AgainstRandom(NamedTuple):
    """The agent moves first in even episodes, and second in odd ones."""

    agent: Greedy

    def act(self, game: Game, episode: int, age: int, rng: Generator) -> int:
        if game.mover() == 1 - 2 * (episode % 2):
            return self.agent.act(game, episode, age, rng)
        while True:
            action = int(rng.random() * len(self.agent.q.values))
            if game.legal(action):
                return action


def trial_score(player: Player, rng: Generator) -> float:
    """A figure by which to rank snapshots, from as many episodes as can be afforded."""
    task = player.task
    if task.external:
        step_budget = max(TRIAL_STEPS, MIN_TRIAL_EPISODES * task.time_limit)
        return float(player.episodes(MAX_TRIAL_EPISODES, rng, step_budget=step_budget).returns.mean())
    if task.players == 1:
        return float(player.episodes(50, rng).returns.mean())
    games = 2 * max(80_000 // len(task.actions) ** 2, 5)
    results = player.episodes(games, rng, actor=AgainstRandom(Greedy(player.q))).returns * np.resize([1, -1], games)
    return float(np.where(results < 0, LOSS_WEIGHT * results, results).mean())
