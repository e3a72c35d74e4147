"""The true values of a policy and where it spends its time. They judge a prediction, and never enter one."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import compiled
from arcade_rl.errors import UsageError
from arcade_rl.games.episodes import Episodes
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Policy
from arcade_rl.registry import PREDICTION_TASKS
from arcade_rl.threads import one_blas_thread
from arcade_rl.training.player import Player
from arcade_rl.training.prediction_run import PredictionRun

VISITS = 20_000
HORIZON = 2000
"""A car that has not finished after this many steps is taken never to finish."""
LONGEST_EPISODE = 10_000
CHUNK = 1000


class Truth(NamedTuple):
    states: np.ndarray
    shares: np.ndarray
    """The share of the behaviour policy's time that is spent in each state."""
    values: np.ndarray
    bellman: tuple[np.ndarray, np.ndarray] | None = None
    """Where the model is known, r and γP of the Bellman equation V = r + γPV."""


@functools.lru_cache(maxsize=4)
@one_blas_thread()
def exact(game: str, chances: tuple[float, ...], epsilon: float, gamma: float, anywhere: float, limit: int) -> Truth:
    """By linear algebra, for a task with numbered states."""
    from scipy.sparse import csr_array

    model, target = PREDICTION_TASKS.load(game)().model(), np.array(chances)
    count = len(model.starts)
    rewards, discounted = target @ model.rewards, gamma * np.tensordot(target, model.moves, 1)
    arrivals = csr_array(np.tensordot((1 - epsilon) * target + epsilon / len(target), model.moves, 1).T)
    here, visits = (1 - anywhere) * model.starts + anywhere / count, np.zeros(count)
    for _ in range(min(limit or LONGEST_EPISODE, LONGEST_EPISODE)):
        visits += here
        here = arrivals @ here
        if here.sum() < 1e-6:
            break
    values = np.linalg.solve(np.eye(count) - discounted, rewards)
    return Truth(np.arange(1.0, count + 1)[:, None], visits / visits.sum(), values, (rewards, discounted))


@compiled
class Behaviour(NamedTuple):
    policy: Policy
    epsilon: float
    no_values: np.ndarray

    def act(self, game: Game, episode: int, age: int, rng: Generator) -> int:
        return self.policy.choose(game, self.no_values, self.epsilon, rng)[0]


def sampled(run: PredictionRun, player: Player) -> Truth:
    """For the car: a sample of the visits, and from each the exact return of the agent, which is deterministic."""
    settings, gamma = run.settings, run.settings.gamma
    behaviour, limit = Behaviour(run.policy, run.plan.epsilon.start, np.zeros(0)), settings.max_steps or VISITS
    log = Episodes(run.task).play(behaviour, VISITS, np.random.default_rng(0), limit, VISITS, settings.exploring_starts)
    states = log.states[: log.lengths.sum() or None]  # Whole episodes only.
    steps = np.zeros(len(states))
    for first in range(0, len(states), CHUNK):
        steps[first : first + CHUNK] = player.episodes(states[first : first + CHUNK], limit=HORIZON).lengths
        if gamma == 1 and steps.max() == HORIZON:
            position, velocity = states[steps.argmax()]
            raise UsageError(
                f"This agent does not reach the goal from position {position:.2f} at velocity {velocity:.3f}, so its "
                "value there is infinite. Give a gamma below 1, or a better agent."
            )
    values = -steps if gamma == 1 else (np.where(steps < HORIZON, gamma**steps, 0) - 1) / (1 - gamma)
    return Truth(states, np.full(len(states), 1 / len(states)), values)
