"""A greedy policy over some values: an agent's, or a solver's under its own name."""

import contextlib
import functools
import math
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import compiled, kernel
from arcade_rl.compiling.kernels import Variant, current_policy
from arcade_rl.compiling.parts import Packed, copied
from arcade_rl.errors import UsageError
from arcade_rl.features.family import Features
from arcade_rl.games.episodes import Actor, Episodes, Log
from arcade_rl.games.task import Game, Task, copy_into
from arcade_rl.learners.parts.contracts import Values
from arcade_rl.learners.parts.linear import Linear, new_linear
from arcade_rl.learners.parts.policy import first_best


@kernel
def _values(game: Game, q: Values, states: np.ndarray, values: np.ndarray, first: int, last: int) -> None:
    for row in range(first, last):
        game.load(states[row])
        q.evaluate(game)
        copy_into(values[row], q.values)


@kernel
def _select(game: Game, q: Linear, state: np.ndarray, action: int, first: int, last: int) -> None:
    q.visit(game, state)
    q.select(action)


@compiled
class Greedy(NamedTuple):
    q: Values

    def act(self, game: Game, episode: int, age: int, rng: Generator) -> int:
        self.q.evaluate(game)
        return first_best(self.q.values)


class Player:
    """States here are arrays, already checked by `Task.read`. Any thread may call these methods."""

    def __init__(self, task: Task, q: Values, features: Features | None = None) -> None:
        """With `features`, `q` is linear."""
        self.task, self.q, self.features = task, q, features
        self.squashed = False
        """Whether it learned the tanh of its values."""
        self._state = (game := task.new_game()).state
        self._parts, self._scratch = (Packed(game), Packed(q)), threading.Lock()

    @functools.cached_property
    def _episodes(self) -> Episodes:
        return Episodes(self.task)

    @property
    def linear(self) -> tuple[Linear, Features]:
        if self.features is None or not isinstance(self.q, Linear):
            raise UsageError("This agent's values are not a sum over features, so they have no explanation.")
        return self.q, self.features

    @functools.cached_property
    def weights(self) -> np.ndarray:
        q, features = self.linear
        return features.layout.vector(q.theta.settled())

    @contextlib.contextmanager
    def scratch(self) -> Iterator[tuple[Packed, Packed]]:
        """Its own game and values, for a kernel from elsewhere."""
        with self._scratch:
            yield self._parts

    def outcomes(self, values: np.ndarray) -> np.ndarray:
        """Values as the returns that they predict."""
        return np.tanh(values) if self.squashed else values

    def values(self, states: np.ndarray) -> np.ndarray:
        """One value for each action, NaN where illegal; for a matrix of states, one row each."""
        rows = np.ascontiguousarray(states, self._state.dtype).reshape(-1, len(self._state))
        values = np.empty((len(rows), len(self.task.actions)))
        with self._scratch:
            _values(len(rows), *self._parts, rows, values)
        return values if states.ndim > 1 else values[0]

    def act(self, state: np.ndarray) -> int:
        """The first action with the highest value."""
        return first_best(self.values(state).tolist())

    def phi(self, state: np.ndarray, action: int) -> tuple[np.ndarray, np.ndarray]:
        """The indices and values of the active features of a legal action."""
        q, features = self.linear
        with self._scratch:
            _select(1, *self._parts, np.array(state, self._state.dtype), int(action))
            return features.layout.active(q.phi)

    def weight_name(self, index: int) -> str:
        features, actions = self.linear[1], self.task.actions
        return features.name(index) + (f", for {actions[index % len(actions)]}" if features.per_action else "")

    def explain(self, state: np.ndarray, action: int) -> dict[str, float]:
        """What each active feature adds to this action's value."""
        indices, phi = self.phi(state, action)
        names = map(self.linear[1].name, indices.tolist())
        return dict(zip(names, (phi * self.weights[indices]).tolist(), strict=True))

    def episodes(self, starts: int | np.ndarray, rng: Generator | None = None, limit: int = 0,
                 actor: Actor | None = None, step_budget: float = math.inf) -> Log:  # fmt: skip
        """Greedy episodes, from the game's usual start or from these states. An `actor` may use this player's `q`."""
        rng = rng or np.random.default_rng(0)
        with self._scratch:
            return self._episodes.play(actor or Greedy(self.q), starts, rng, limit, step_budget=step_budget)

    def trajectory(self, start: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
        """The states from `start` to the end or the limit, and the actions between them."""
        with self._scratch:
            log = self._episodes.play(Greedy(self.q), np.array([start]), np.random.default_rng(0), limit, record=limit)
            return np.vstack([log.states, self._episodes.game.state]), log.actions

    @functools.cached_property
    def variants(self) -> list[Variant]:
        """The kernels that playing, judging and explaining need, the most useful first."""
        variants = [_values.variant(*self._parts, self._state[None], np.zeros((1, 1)))]
        if self.task.players == 1:
            variants.append(self._episodes.variant(Greedy(self.q)))
        return variants + ([_select.variant(*self._parts, self._state, 0)] if self.features else [])

    @property
    def is_quick(self) -> bool:
        """False while its machine code is on its way, when many values would take long."""
        return current_policy().has_ready(self.variants[: -1 if self.features else None])


def linear_player(task: Task, features: Features, weights: np.ndarray) -> Player:
    """It has scratch space of its own, so whatever else uses these features is left undisturbed."""
    q = new_linear(features, weights, len(task.actions))
    return Player(task, q._replace(coder=copied(q.coder)), features)
