"""Between compiled code and a Gymnasium environment, which is held to Gymnasium's contract at every call."""

import math
import operator
import random
import weakref
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import gymnasium
import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array
from arcade_rl.compiling.callbacks import call_python
from arcade_rl.errors import ArcadeError
from arcade_rl.games.global_generators import GlobalGenerators, seed_global_generators
from arcade_rl.games.observations import MASK, Misfit, Observations, get_space_generators
from arcade_rl.games.task import BoxTask, one_player

RESET, STEP = 0, 1
SPACE_NAMES = "observation_space", "action_space"
PCG64_STATE = np.random.PCG64(0).state
CLIP_MARGIN = 0.1
MAX_CLIPPED_COUNT = 100
MAX_CLIPPED_FRACTION = 0.02
"""Training stops once more observations than both of these exceed a bound by `CLIP_MARGIN` of the range."""


@one_player
class Remote(NamedTuple):
    """A state that is loaded is only looked at: the environment does not move."""

    state: Array
    """The observation and then, if the task has masks, 1 for each legal action."""
    seen: int
    """The length of the observation."""
    message: Array
    """It takes a seed or an action to the environment, and brings back the reward and the discount's sign."""
    handle: int

    def reset(self, rng: Generator, anywhere: bool) -> None:
        self.message[0] = int(rng.random() * 2**32)
        call_python(self.handle, RESET, self.state, self.message)

    def legal(self, action: int) -> bool:
        return len(self.state) == self.seen or self.state[self.seen + action] != 0

    def play(self, action: int, rng: Generator) -> tuple[float, float]:
        self.message[0] = action
        call_python(self.handle, STEP, self.state, self.message)
        return self.message[0], self.message[1]


def mask_in(observation: Any, info: Any) -> Any:
    holders = (each for each in (observation, info) if isinstance(each, Mapping) and each.get(MASK) is not None)
    return next(holders, {MASK: None})[MASK]


class Described(Protocol):
    """What a link needs to know of its task."""

    name: str
    observations: Observations
    first_action: int
    has_masks: bool
    asks_for_masks: bool

    def make(self, **arguments: Any) -> Any: ...

    def blank_state(self) -> np.ndarray: ...

    def write_mask(self, mask: Any, state: np.ndarray, may_be_empty: bool = False) -> None: ...

    def failure(self, error: BaseException) -> ArcadeError: ...


class BoundsMonitor:
    """Stops training on observations that the features would clip, because random play never showed them."""

    def __init__(self, task: BoxTask) -> None:
        self._task = task
        self._low, self._high = (bounds.tolist() for bounds in task.get_widened_bounds(CLIP_MARGIN))
        self._observation_count = 0
        self._clipped_count = 0

    def check_state(self, state: np.ndarray) -> None:
        values = state.tolist()[: len(self._low)]
        self._observation_count += 1
        if all(map(operator.le, self._low, values, strict=True)) and all(
            map(operator.le, values, self._high, strict=True)
        ):
            return
        index = next(d for d, value in enumerate(values) if not self._low[d] <= value <= self._high[d])
        task = self._task
        if task.projection or task.find_out_of_bounds()[index]:  # The scaling does not clip this dimension.
            self._low[index] = -math.inf
            self._high[index] = math.inf
            return
        self._clipped_count += 1
        if self._clipped_count > max(MAX_CLIPPED_COUNT, MAX_CLIPPED_FRACTION * self._observation_count):
            raise Misfit(
                f"has {task.dimensions[index]} = {values[index]:g}, outside its declared bounds, {task.low[index]:g} "
                f"to {task.high[index]:g}. Widen them in observation_space, or make them infinite"
            )


class Link:
    """The Python end of a `Remote`. It makes its environment when asked to play, and closes it when collected."""

    def __init__(self, task: Described) -> None:
        self.task = task
        self.env: Any = None
        self.truncated: Callable[[], object] = lambda: None
        self.bounds_monitor: BoundsMonitor | None = None
        self._generators = GlobalGenerators()

    def make_environment(self, **arguments: Any) -> None:
        """The seed is fixed, so that a map or a reward that the constructor draws is the same in every copy."""
        with self._generators:
            seed_global_generators(0)
            self.env = env = self.task.make(**arguments)
        self.finalizer = weakref.finalize(self, env.close)
        spaces = (getattr(each, name, None) for each in (env, env.unwrapped) for name in SPACE_NAMES)
        distinct_spaces = {id(space): space for space in spaces if isinstance(space, gymnasium.Space)}.values()
        self._space_generators = [generator for space in distinct_spaces for generator in get_space_generators(space)]

    def close_environment(self) -> None:
        if self.env is not None:
            self.env = None
            with self._generators:
                self.finalizer()

    def __call__(self, request: int, state: np.ndarray, message: np.ndarray) -> None:
        task, stops = self.task, False
        try:
            if request == RESET:
                observation, info = self.reset(int(message[0]))
            else:
                observation, message[0], ended, truncated, info = self._step(task.first_action + int(message[0]))
                message[1], stops = not ended, ended or truncated
                if truncated:
                    self.truncated()
            task.observations.write(observation, state)
            if self.bounds_monitor and not stops:
                self.bounds_monitor.check_state(state)
            if task.has_masks:
                task.write_mask(self.mask(observation, info), state, may_be_empty=stops)
        except (Exception, SystemExit) as error:
            state[:] = task.blank_state()
            if isinstance(error, Misfit):
                raise self._breach(f"the observation from its {('reset', 'step')[request]} {error}") from None
            raise task.failure(error) from error

    def mask(self, observation: Any, info: Any) -> Any:
        mask = mask_in(observation, info)
        return self.env.get_wrapper_attr("action_masks")() if mask is None and self.task.asks_for_masks else mask

    def reset(self, seed: int) -> tuple[Any, Any]:
        if self.env is None:
            self.make_environment()
        with self._generators:
            seed_global_generators(seed)
            for generator in self._space_generators:  # `Space.seed` takes ten times as long.
                generator.state = {**PCG64_STATE, "state": {"state": random.getrandbits(128), "inc": 1}}
            answer = self.env.reset(seed=seed)
        if not (isinstance(answer, tuple | list) and len(answer) == 2 and isinstance(answer[1], Mapping)):
            raise self._breach(f"reset must return (observation, info), info being a dict, not {repr(answer)[:60]}")
        return answer[0], answer[1]

    def _step(self, action: int) -> tuple[Any, float, bool, bool, Any]:
        with self._generators:
            answer = self.env.step(action)
        if not (isinstance(answer, tuple | list) and len(answer) == 5 and isinstance(answer[4], dict)):
            raise self._breach(
                f"step must return (observation, reward, terminated, truncated, info), not {repr(answer)[:80]}"
            )
        observation, reward, ended, truncated, info = answer
        try:
            reward = float(reward if isinstance(reward, int | float) else np.asarray(reward).item() + 0)
        except TypeError, ValueError:
            reward = math.nan
        if not math.isfinite(reward):
            raise self._breach(f"its reward {repr(answer[1])[:40]} is a NaN, or otherwise not a finite number")
        return observation, reward, self._flag("terminated", ended), self._flag("truncated", truncated), info

    def _flag(self, name: str, flag: Any) -> bool:
        if not isinstance(flag, bool) and not (np.size(flag) == 1 and np.asarray(flag).item() in (0, 1)):
            raise self._breach(f"step must give True or False for {name}, not {repr(flag)[:40]}")
        return bool(flag)

    def _breach(self, how: str) -> ArcadeError:
        return ArcadeError(f"{self.task.name} breaks Gymnasium's contract: {how}.")
