"""Any Gymnasium task with discrete actions, as a game that compiled code can play.

The state is the observation as a row of numbers. The environment itself stays in Python and cannot be put into a
given state, so there are no exploring starts, and an unfinished episode cannot be saved.
"""

import contextlib
import difflib
import functools
import logging
import math
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, cast

import gymnasium
import numpy as np

from arcade_rl.compiling.callbacks import callback_of, new_handle
from arcade_rl.errors import ArcadeError, UsageError, convert_exit, users_line
from arcade_rl.games import environments  # noqa: F401 (registers our own games)
from arcade_rl.games.episodes import Episodes, new_random_actor
from arcade_rl.games.global_generators import restore_caller_state
from arcade_rl.games.gym_categories import MAX_TABLE_STATES, find_categories
from arcade_rl.games.gym_link import BoundsMonitor, Link, Remote, mask_in
from arcade_rl.games.gym_survey import Survey, run_survey
from arcade_rl.games.observations import Misfit, Observations
from arcade_rl.games.task import BoxTask, Categories
from arcade_rl.options import GYM

MAX_DIMENSIONS, MAX_ACTIONS = 1024, 256
TIME_LIMIT = 1000
"""For a task that has none of its own."""
GLANCE = 200
"""The steps of random play that show whether observations are one-hot, and whether episodes are brief."""
BRIEF_EPISODE_STEPS = 4
LARGE_TABLE_STATES = 1000
"""A table with more states than this needs more episodes."""

_surveys: dict[str, tuple[Any, Survey]] = {}
"""For each task name, the `EnvSpec` that was surveyed, and its survey."""


def task_class(name: str) -> type[GymTask]:
    """A class for one of Gymnasium's tasks, as each of our own games has."""
    return type("GymTask", (GymTask,), {"name": registered(name)})


def registered(name: str) -> str:
    """`gym:ID` as Gymnasium spells it. Gymnasium would import the module in `module:ID`, so it is never asked."""
    names = [GYM + key for key in gymnasium.registry]
    alike = [known for known in names if known.lower() == name.lower()]
    if not alike:
        stems = {known.lower().removeprefix(GYM).rpartition("-v")[0]: known for known in names}
        stem = name.lower().removeprefix(GYM).partition("-v")[0]
        guess = "".join(f" Did you mean {stems[near]!r}?" for near in difflib.get_close_matches(stem, stems, 1, 0.8))
        raise UsageError(
            f"The Gymnasium task {name[:80]!r} is not registered.{guess} If it is someone's own, name the file that "
            "registers it with --plugin, or call gymnasium.register for it first."
        )
    return name if name in alike else alike[0]


def _get_link(game: Any) -> Link:
    return cast(Link, callback_of(game.handle))


@contextlib.contextmanager
def _open_link(link: Link, close: bool = True) -> Iterator[None]:
    """On exit, give the global generators back to the caller, and close the environment if `close` is set."""
    try:
        yield
    finally:
        try:
            if close:
                link.close_environment()
        finally:
            restore_caller_state()


class GymTask(BoxTask):
    """`task_class` gives it a name."""

    external = True
    value_limit = 1e12

    def __init__(self) -> None:
        self.spec = gymnasium.registry[self.name.removeprefix(GYM)]
        self.time_limit = self.spec.max_episode_steps or TIME_LIMIT
        self.declares_time_limit = bool(self.spec.max_episode_steps)
        self.solved_at = None if self.spec.reward_threshold is None else float(self.spec.reward_threshold)
        self._warned = False
        link = Link(self)
        with _open_link(link):
            link.make_environment()
            env = link.env
            self.render_modes, self.fps = env.metadata.get("render_modes", ()), env.metadata.get("render_fps") or 30
            self._measure(getattr(env, "observation_space", None), getattr(env, "action_space", None))
            self._inner_space = env.unwrapped.observation_space
            self.asks_for_masks = env.has_wrapper_attr("action_masks")
            # Taxi and our own board can say what is legal from an observation alone.
            self._mask_of = (
                getattr(env.unwrapped, "action_mask", None) if self._inner_space == env.observation_space else None
            )
            try:
                self.has_masks = link.mask(*link.reset(0)) is not None
            except (Exception, SystemExit) as error:
                raise self.failure(error) from error

    def _measure(self, seen: Any, choices: Any) -> None:
        try:
            self.observations = observations = Observations(seen)
        except UsageError as error:
            raise UsageError(f"{self.name} {error}") from None
        if not isinstance(choices, gymnasium.spaces.Discrete):
            raise UsageError(f"{self.name} has {type(choices).__name__} actions; only Discrete actions will do.")
        if not 0 < observations.size <= MAX_DIMENSIONS or choices.n > MAX_ACTIONS:
            raise UsageError(
                f"{self.name} has {observations.size:,} numbers in an observation and {choices.n:,} actions; "
                f"the limits are {MAX_DIMENSIONS:,} and {MAX_ACTIONS}."
            )
        leaves = observations.leaves
        # Each category lies in the middle of a cell of width 1.
        self.low = tuple(np.concatenate([leaf.low - leaf.countable / 2 for leaf in leaves]).tolist())
        self.high = tuple(np.concatenate([leaf.high + leaf.countable / 2 for leaf in leaves]).tolist())
        self.values = tuple(int(n) if leaf.countable else 0 for leaf in leaves for n in leaf.high - leaf.low + 1)
        self.dimensions, self.first_action = tuple(observations.names()), int(choices.start)
        self.actions = tuple(str(self.first_action + action) for action in range(choices.n))

    def signature(self) -> str:
        actions = f"{len(self.actions)} actions{' with masks' * self.has_masks}"
        return f"{actions}, and observations of {self.observations.describe()}"

    @functools.cached_property
    def _glance(self) -> tuple[np.ndarray, int]:
        """Some states, and how many episodes ended among them."""
        log = Episodes(self).play(new_random_actor(self), GLANCE, np.random.default_rng(0), record=GLANCE)
        return log.states[:, : len(self.dimensions)], len(log.lengths)

    @property
    def survey(self) -> Survey:
        """It is run once for each registration."""
        if self.name not in _surveys or _surveys[self.name][0] is not self.spec:
            _surveys[self.name] = self.spec, run_survey(self)
        return _surveys[self.name][1]

    def find_out_of_bounds(self) -> np.ndarray:
        return self.survey.out_of_bounds

    def get_default_max_steps(self) -> int:
        """Without a declared limit, one that leaves room for the episodes that the task ends by itself."""
        longest = 0 if self.declares_time_limit else max(self.survey.episode_lengths, default=0)
        return self.time_limit if longest <= self.time_limit else TIME_LIMIT * math.ceil(2 * longest / TIME_LIMIT)

    def has_sparse_rewards(self) -> bool:
        return self.survey.has_sparse_rewards

    def get_optimistic_value(self, gamma: float) -> float:
        """The highest rewards of the survey, earned at every step; and at least 1, for a reward that it missed."""
        horizon = 1 / (1 - gamma) if gamma < 1 else self.time_limit
        return max(self.survey.max_step_reward * horizon + self.survey.max_terminal_reward, 1.0)

    @functools.cached_property
    def categories(self) -> Categories | None:  # type: ignore[override]
        return find_categories(self.observations, self._inner_space, lambda: self._glance[0])

    def blank_state(self) -> np.ndarray:
        seen = np.where(self.values, np.array(self.low) + 0.5, 0.0)
        return np.concatenate([seen, np.ones(len(self.actions) * self.has_masks)])

    def write_mask(self, mask: Any, state: np.ndarray, may_be_empty: bool = False) -> None:
        """With no mask, or an empty one where the episode stops, every action counts as legal."""
        legal = np.ravel(True if mask is None else mask)
        if mask is not None and (legal.shape != (len(self.actions),) or legal.dtype.kind not in "biuf"):
            raise UsageError(f"An action mask of {self.name} has {len(self.actions)} entries, not {repr(mask)[:60]}.")
        if not (any_legal := legal.any()) and not may_be_empty:
            raise UsageError(f"An action mask of {self.name} allows no action, though the episode goes on.")
        state[len(self.dimensions) :] = legal != 0 if any_legal else 1

    def read(self, states: Any) -> np.ndarray:
        """An observation, what `reset` returns, or a list of either."""
        try:
            return self._read_one(states)
        except Misfit as error:
            if isinstance(states, list | tuple) or (isinstance(states, np.ndarray) and states.ndim):
                with contextlib.suppress(Misfit):
                    return np.array([*map(self._read_one, states)]).reshape(-1, len(self.blank_state()))
            raise UsageError(f"That is not an observation of {self.name}: it {error}.") from None

    def _read_one(self, given: Any) -> np.ndarray:
        state, info = self.blank_state(), None
        try:
            self.observations.write(given, state, flat=True)
        except Misfit:
            if not (isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], Mapping)):
                raise
            given, info = given
            self.observations.write(given, state)
        if (mask := mask_in(given, info)) is not None and not self.has_masks:
            raise UsageError(f"{self.name} has no action masks, so none can be given.")
        if mask is None and self.has_masks and callable(self._mask_of):
            mask = self._mask_of(
                state[: len(self.dimensions)].astype(self._inner_space.dtype).reshape(self._inner_space.shape)[()]
            )
        elif mask is None and self.has_masks and not self._warned:
            self._warned = True
            logging.getLogger("arcade_rl").warning(
                "%s has action masks. To obey them, call act(observation, info).", self.name
            )
        if self.has_masks:
            self.write_mask(mask, state)
        return state

    def with_masks(self, saved: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The arrays of a save from before masks were part of a state, with every action legal."""
        return {
            name: np.concatenate([array, np.ones((*array.shape[:-1], len(self.actions)))], axis=-1)
            if self.has_masks and name in ("state", "tape_states", "tape_next_states", "start")
            else array
            for name, array in saved.items()
        }

    def check(self, states: np.ndarray) -> None:
        super().check(states)
        if self.has_masks and not states[..., len(self.dimensions) :].any(axis=-1).all():
            raise UsageError(f"A {self.name} state must allow some action.")

    def make(self, **arguments: Any) -> Any:
        """The environment without its time limit, which whoever plays it keeps instead, unless a wrapper needs it."""
        max_episode_steps = None if self.spec.additional_wrappers else -1
        try:
            return gymnasium.make(self.spec, max_episode_steps, disable_env_checker=True, **arguments)
        except (Exception, SystemExit) as error:
            raise self.failure(error) from error

    def failure(self, error: BaseException) -> ArcadeError:
        if isinstance(error, SystemExit):
            return convert_exit(error)
        if isinstance(error, ArcadeError):
            return error
        cause, line = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}", users_line(error)
        return ArcadeError(f"{self.name} failed with {cause}" + f". In {line}" * bool(line))

    def new_game(self) -> Remote:
        message = np.zeros(2)
        return Remote(self.blank_state(), len(self.dimensions), message, new_handle(Link(self), owner=message))

    def open_game(self, game: Any, for_training: bool = False) -> contextlib.AbstractContextManager[object]:
        link = _get_link(game)
        if for_training and link.bounds_monitor is None:
            link.bounds_monitor = BoundsMonitor(self)
        return _open_link(link, close=not for_training)

    def close_game(self, game: Any) -> None:
        with self.open_game(game):
            pass

    def kinds(self) -> tuple[str, ...]:
        survey = self.survey
        is_enumerable = survey.is_integral and not survey.out_of_bounds.any() and not self.projection
        if is_enumerable and (categories := self.categories):
            room = 10**6 if len(categories.counts) == 1 or categories.one_hot else MAX_TABLE_STATES
            state_count = math.prod(categories.counts)
            tables = ["gym-table", *["gym-large-table"] * (state_count > LARGE_TABLE_STATES)]
            sizes = ["gym-countable", *tables * (state_count <= room)]
        else:
            seen = self.projection.dims if self.projection else len(self.continuous())
            sizes = [f"gym-{least}d" for least in (5, 7, 33) if seen >= least]
        traits = {
            "gym-sparse": survey.has_sparse_rewards,
            "gym-long": min(survey.episode_lengths, default=0) > TIME_LIMIT,
            "gym-brief": self._glance[1] * BRIEF_EPISODE_STEPS > GLANCE,
        }
        own_sizes = [f"{self.name}-5d"] * ("gym-5d" in sizes)
        return ("gym", *sizes, *(kind for kind, applies in traits.items() if applies), self.name, *own_sizes)

    def on_truncation(self, game: Any, stop: Callable[[], object]) -> None:
        _get_link(game).truncated = stop

    def frames(self, player: Any, seed: int | None = None, close: bool = True) -> Iterator[np.ndarray]:
        """The task's own pictures of one greedy episode, each as rows x columns x RGB. Show `fps` a second.

        Gymnasium's tasks close by quitting pygame, so a program with a pygame window passes `close=False`.
        """
        if "rgb_array" not in self.render_modes:
            raise UsageError(f"{self.name} cannot draw itself, so there is nothing to watch.")
        game, rng, cut_short = self.new_game(), np.random.default_rng(seed), threading.Event()
        self.on_truncation(game, cut_short.set)
        link = _get_link(game)
        with _open_link(link, close):
            link.make_environment(render_mode="rgb_array")
            if not close:
                link.finalizer.detach()
            game.reset(rng, False)
            yield self._picture(link.env)
            for _ in range(self.time_limit):
                _, sign = game.play(player.act(game.state), rng)
                yield self._picture(link.env)
                if not sign or cut_short.is_set():
                    return

    def _picture(self, env: Any) -> np.ndarray:
        try:
            return env.render()
        except (Exception, SystemExit) as error:
            raise self.failure(error) from error
        finally:
            restore_caller_state()  # The caller runs between frames.
