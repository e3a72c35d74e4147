"""What every game offers: a `Task` describes it, and a `Game` is one copy of it in play."""

import contextlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import compiled, inlined
from arcade_rl.errors import UsageError

MOST_COPIES = 64
LONGEST_EPISODE = 50_000
"""An episode of a task with no declared time limit is considered endless after this many steps."""


class Game(Protocol):
    @property
    def state(self) -> np.ndarray: ...

    def reset(self, rng: Generator, anywhere: bool) -> None:
        """Go to a usual start or, for an exploring start, to any state."""

    def load(self, state: np.ndarray) -> None: ...

    def mover(self) -> int:
        """1 if the first player is to move, −1 if the second."""

    def legal(self, action: int) -> bool: ...

    def play(self, action: int, rng: Generator) -> tuple[float, float]:
        """Take the action. Returns the reward and the sign of the discount:
        1 to go on, 0 at a true ending, and −1 when the turn passes to the opponent."""


@inlined
def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    for k in range(len(source)):
        target[k] = source[k]


class _OnePlayer:
    def load(self: Any, state: np.ndarray) -> None:
        copy_into(self.state, state)

    def mover(self) -> int:
        return 1

    def legal(self, action: int) -> bool:
        return True


def one_player[T](cls: type[T]) -> type[T]:
    """Like `compiled`, for a game that need only define `reset` and `play`: every action is always legal."""
    for name in ("load", "mover", "legal"):
        if not hasattr(cls, name):
            setattr(cls, name, getattr(_OnePlayer, name))
    return compiled(cls)


class Task(ABC):
    """The commands and the app ask these attributes what a game can do. None of them asks which game it is."""

    name: str
    actions: tuple[str, ...]
    first_action: int = 0
    """The number by which callers know the action with index 0."""
    players: ClassVar[int] = 1
    board: str = ""
    """Its rows and columns, if it is played on a board."""
    time_limit: int = 200
    """The most steps in a greedy trial."""
    declares_time_limit: bool = True
    """False if `time_limit` is only a fallback for episodes that never end."""
    longest_episode: int = 0
    """The most steps that its rules allow, or 0 if they set no limit."""
    value_limit: float = 1e7
    """An error larger than this can only mean divergence."""
    external: bool = False
    """Whether it runs outside our code, where it cannot be put into a given state."""
    judge: str = "returns:ReturnJudge"
    """Its judge, as `module:class` within `judging`. This one gives the mean return."""
    solved_at: float | None = None
    """The mean return that counts as solved, if one does."""
    scenery: ClassVar[str] = ""
    """How the app draws it: "hill" or "board". Without one, it is shown as a path through its states."""

    @classmethod
    def configured(cls, board: str | None = None, in_a_row: int | None = None, projection: Any = None) -> Self:
        """The task as a run's settings describe it. None is for what is not settled yet."""
        return cls()

    @abstractmethod
    def new_game(self) -> Any:
        """A `Game`."""

    @abstractmethod
    def read(self, states: Any) -> np.ndarray:
        """A user's state as a checked vector, or several as the rows of a matrix."""

    @abstractmethod
    def describe(self, state: np.ndarray, action: int) -> dict[str, str]:
        """A state and an action in words, by label."""

    def kinds(self) -> tuple[str, ...]:
        """The headings in `presets.toml` that it takes its defaults from, the widest first."""
        return (self.name,)

    def check(self, states: np.ndarray) -> None:
        """Refuse rows of a saved array that compiled code could not work on."""

    def signature(self) -> str:
        """For a task that is someone else's code: what would make an agent useless if it changed."""
        return ""

    def confine_openings(self, span: int) -> None:
        raise UsageError(f"{self.name} has no board, so opening_span does not apply.")

    def on_truncation(self, game: Game, stop: Callable[[], object]) -> None:
        """Have `stop` called during any step at which an external task cuts its own episode short."""

    def open_game(self, game: Game, for_training: bool = False) -> contextlib.AbstractContextManager[object]:
        """Return the context in which `game` is played. On exit the game is closed, unless it is `for_training`."""
        return contextlib.nullcontext()

    def close_game(self, game: Game) -> None:
        """Release the resources of an external `game`. Its next episode acquires them again."""

    def extend_time_limit(self, max_steps: int) -> None:
        """Raise `time_limit` to `max_steps`, unless the task declares its own."""
        if not self.declares_time_limit:
            self.time_limit = max(self.time_limit, max_steps)

    def get_default_max_steps(self) -> int:
        return self.time_limit

    def has_sparse_rewards(self) -> bool:
        """Return whether random play is known to earn almost no reward."""
        return False

    def get_optimistic_value(self, gamma: float) -> float:
        """Return an upper estimate of any return that is discounted by `gamma`."""
        return 1.0


class Categories(NamedTuple):
    """How a state is read as a few whole numbers, each from 0 up to its count."""

    counts: tuple[int, ...]
    firsts: tuple[float, ...]
    """The number that stands for each 0."""
    one_hot: bool = False
    """Whether the numbers are the places of the state's ones, and not its entries."""


class BoxTask(Task):
    """A task whose state is a few real numbers."""

    dimensions: tuple[str, ...]
    symbols: tuple[str, ...] = ()
    """Short names for the dimensions, in a sheet's formulas."""
    low: tuple[float, ...]
    high: tuple[float, ...]
    """Features cover the box from `low` to `high`."""
    states: int = 0
    """How many states there are, if they can be counted."""
    projection: Any = None
    """What reduces the state before the features see it."""
    values: tuple[int, ...] = ()
    """For each dimension, how many categories it names, or 0 for a real number. If this is empty, all are real."""
    categories: Categories | None = None
    """Set if the whole state can be read as categories."""

    @classmethod
    def configured(cls, board: str | None = None, in_a_row: int | None = None, projection: Any = None) -> Self:
        task = cls()
        if board or in_a_row:
            raise UsageError(f"{task.name} has no board, so board and in_a_row do not apply.")
        task.projection = projection
        return task

    def continuous(self) -> list[int]:
        """The dimensions that a family covers. The rest are categories, few enough for each to get a copy of it."""
        real = [d for d in range(len(self.dimensions)) if not (self.values and self.values[d])]
        few = math.prod(filter(None, self.values)) <= MOST_COPIES
        return real if real and few else list(range(len(self.dimensions)))

    def typical_start(self) -> np.ndarray:
        """Where the app's greedy runs begin."""
        game = self.new_game()
        with self.open_game(game):
            game.reset(np.random.default_rng(0), False)
        return game.state

    def get_widened_bounds(self, fraction: float) -> tuple[np.ndarray, np.ndarray]:
        """Return `low` and `high`, each moved outwards by `fraction` of the range, or of 1 where that is infinite."""
        ranges = np.subtract(self.high, self.low)
        margins = fraction * np.where(np.isfinite(ranges), ranges, 1)
        return self.low - margins, self.high + margins

    def find_out_of_bounds(self) -> np.ndarray:
        """Return, for each dimension, whether its states are known to lie beyond `low` or `high`."""
        return np.zeros(len(self.dimensions), bool)

    def read(self, states: Any) -> np.ndarray:
        size = len(self.dimensions)
        try:
            array = np.asarray(states, np.float64, order="C")
        except TypeError, ValueError:
            array = np.empty(0)
        if array.ndim not in (1, 2) or array.shape[-1] != size:
            wanted = ", ".join(self.dimensions[:8])
            raise UsageError(f"A {self.name} state is {size} numbers ({wanted}), not {repr(states)[:60]}.")
        self.check(array)
        return array

    def describe(self, state: np.ndarray, action: int) -> dict[str, str]:
        numbers = ", ".join(f"{number:+.4f}" for number in state).replace("-", "−")
        return {"state s": numbers, "action a": self.actions[action]}

    def kinds(self) -> tuple[str, ...]:
        return ("other", self.name)

    def check(self, states: np.ndarray) -> None:
        if not np.isfinite(states).all():
            raise UsageError(f"A {self.name} state must hold finite numbers.")
