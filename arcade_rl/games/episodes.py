"""Playing whole episodes without learning from them: for judging, for trials and for samples of states."""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled, inlined, kernel
from arcade_rl.compiling.kernels import Variant
from arcade_rl.compiling.parts import Packed
from arcade_rl.games.task import BoxTask, Game, Task, copy_into


class Actor(Protocol):
    def act(self, game: Game, episode: int, age: int, rng: Generator) -> int:
        """A legal action. `age` counts the steps that this episode has taken."""


@compiled
class Log(NamedTuple):
    returns: Array
    """For each finished episode, the first player's return."""
    lengths: Array
    states: np.ndarray
    actions: Array
    """The steps, if there is room for any. Play stops once they are full."""
    recorded: Array
    left: Array
    """The steps that this episode may still take."""
    limit: int
    exploring_starts: float
    step_budget: Array
    """No further episode starts once its one entry, which counts the steps down, is 0 or less."""


@inlined
def starts_anywhere(episode: int, share: float) -> bool:
    """Exploring starts are spread evenly, so an episode's number tells which kind it was."""
    return math.floor((episode + 1) * share) > math.floor(episode * share)


@kernel
def _play(game: Game, actor: Actor, log: Log, starts: np.ndarray, rng: Generator, first: int, last: int) -> bool:
    for episode in range(first, last):
        if len(starts):
            game.load(starts[episode])
        else:
            game.reset(rng, starts_anywhere(episode, log.exploring_starts))
        age, total, log.left[0] = 0, 0.0, log.limit
        while log.left[0] > 0:
            action, side = actor.act(game, episode, age, rng), game.mover()
            if len(log.actions):
                if log.recorded[0] == len(log.actions):
                    return True
                copy_into(log.states[log.recorded[0]], game.state)
                log.actions[log.recorded[0]] = action
                log.recorded[0] += 1
            reward, sign = game.play(action, rng)
            age, total = age + 1, total + side * reward
            log.left[0] = log.left[0] - 1 if sign else 0
        log.returns[episode], log.lengths[episode] = total, age
        log.step_budget[0] -= age
        if log.step_budget[0] <= 0:
            return True
    return False


class Episodes:
    """One copy of a game, on which to play. The last episode's final state stays in `game.state`."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self.game = task.new_game()
        self._left = left = np.zeros(1, np.int64)
        task.on_truncation(self.game, lambda: left.fill(0))

    def play(self, actor: Actor | Packed, starts: int | np.ndarray, rng: Generator, limit: int = 0, record: int = 0,
             exploring_starts: float = 0.0, step_budget: float = math.inf) -> Log:  # fmt: skip
        """`starts` is a number of episodes, or a state for each. `record` is the most steps to write down.

        No episode starts after `step_budget` steps, and the log holds only the episodes that were finished.
        """
        count, states = (starts, ()) if isinstance(starts, int) else (len(starts), starts)
        log = self._log(count, limit or self._task.time_limit, record, exploring_starts)
        log.step_budget[0] = step_budget
        with self._task.open_game(self.game):
            _play(count, self.game, actor, log, self._rows(states), rng, may_stop=record > 0 or step_budget < math.inf)
        episode_count = np.count_nonzero(log.lengths)
        log = log._replace(returns=log.returns[:episode_count], lengths=log.lengths[:episode_count])
        return log._replace(states=log.states[: log.recorded[0]], actions=log.actions[: log.recorded[0]])

    def variant(self, actor: Actor | Packed) -> Variant:
        return _play.variant(self.game, actor, self._log(0, 0, 0, 0.0), self._rows(()), np.random.default_rng(0))

    def _rows(self, states: np.ndarray | tuple[()]) -> np.ndarray:
        return np.array(states, self.game.state.dtype, order="C").reshape(-1, len(self.game.state))

    def _log(self, count: int, limit: int, record: int, exploring_starts: float) -> Log:
        steps = np.tile(self.game.state, (record, 1)), np.zeros(record, np.int64), np.zeros(1, np.int64)
        results = np.zeros(count), np.zeros(count, np.int64)
        return Log(*results, *steps, self._left, limit, float(exploring_starts), np.full(1, math.inf))


@compiled
class Wandering(NamedTuple):
    """Random play in which each action is held a while, which reaches further than dithering."""

    held: Array
    legal: Array

    def act(self, game: Game, episode: int, age: int, rng: Generator) -> int:
        if age == 0 or rng.random() < 0.25 or not game.legal(self.held[0]):
            count = 0
            for action in range(len(self.legal)):
                self.legal[count] = action
                count += game.legal(action)
            self.held[0] = self.legal[int(rng.random() * count)]
        return self.held[0]


def new_random_actor(task: Task) -> Wandering:
    return Wandering(np.zeros(1, np.int64), np.zeros(len(task.actions), np.int64))


def wander(task: Task, rng: Generator, steps: int) -> np.ndarray:
    """The states met in random play from exploring starts, without any mask of legal actions."""
    states = Episodes(task).play(new_random_actor(task), steps, rng, record=steps, exploring_starts=1).states
    return np.ascontiguousarray(states[:, : len(task.dimensions)]) if isinstance(task, BoxTask) else states


@kernel
def _step_each(game: Game, states: np.ndarray, actions: np.ndarray, outcomes: np.ndarray, rng: Generator,
               first: int, last: int) -> None:  # fmt: skip
    for row in range(first, last):
        game.load(states[row])
        outcomes[row, 0], outcomes[row, 1] = game.play(int(actions[row]), rng)
        copy_into(states[row], game.state)


def step_each(task: Task, states: np.ndarray, actions: np.ndarray, rng: Generator) -> tuple[np.ndarray, ...]:
    """One step from each state: the next states, the rewards and the signs of the discounts."""
    after, outcomes = np.array(states, order="C"), np.zeros((len(states), 2))
    _step_each(len(states), task.new_game(), after, np.array(actions, np.int64), outcomes, rng)
    return after, outcomes[:, 0], outcomes[:, 1]
