"""What a judge is. Each game names its own, and nothing that one finds out reaches a run."""

import math
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import msgspec

from arcade_rl.errors import ArcadeError
from arcade_rl.judging import advice
from arcade_rl.options import GYM
from arcade_rl.settings.model import Settings

if TYPE_CHECKING:
    import numpy as np

    from arcade_rl.games.task import Task
    from arcade_rl.training.player import Player


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """Its fields are the figures of `eval --json`."""

    cause: str = ""
    """Why a poor result is poor, if `Judge.find_cause` established that. The values are in `advice.py`."""

    @property
    def merit(self) -> float:
        """Higher is better. It is rounded as `summary` is, so that what reads the same is the same."""
        raise NotImplementedError

    def summary(self) -> str:
        """The main figure, in a few words."""
        raise NotImplementedError

    def fault(self) -> str:
        """What is wrong with a poor result, in a few words; else nothing."""
        return ""

    @staticmethod
    def suggest_changes(settings: Settings, cause: str) -> str:
        """Return what to try after a poor result from an agent that did learn. `cause` is "" if unknown."""
        return advice.suggest_tuning(settings)

    @classmethod
    def get_advice(cls, settings: Settings, cause: str = "") -> str:
        return advice.describe_no_learning(settings, cause) or cls.suggest_changes(settings, cause)

    def advice(self, settings: Settings) -> str:
        """What to try if the result is poor."""
        return self.get_advice(settings, self.cause)

    def columns(self) -> dict[str, str]:
        """The cells of a table row, by heading."""
        raise NotImplementedError

    def sentences(self) -> list[str]:
        raise NotImplementedError

    def figures(self) -> dict[str, Any]:
        return {key: value for key, value in msgspec.structs.asdict(self).items() if key != "cause" or value}

    def headline(self) -> str:
        return ", ".join(filter(None, (self.summary(), self.fault())))

    def verdict(self, settings: Settings) -> str:
        """For a poor result, that it is poor and what to try; else nothing."""
        return f"Verdict: {self.fault()}. {self.advice(settings)}" if self.fault() else ""


class Measure(NamedTuple):
    """The one number by which agents are ranked, and by which learning is charted."""

    key: str
    label: str
    sign: int
    """1 if lower is better, −1 if higher is."""
    span: tuple[float, float] | None = None
    """The values that a chart should cover, if they are known beforehand."""
    log: bool = False
    guides: tuple[tuple[str, float], ...] = ()
    """Levels worth marking, by name."""
    step_limit: float = math.inf
    """For a count of steps: where episodes are stopped, so that this value means that none reached the goal."""


class Judge(ABC):
    result: ClassVar[type[Result]]
    knows_optimum: ClassVar[bool] = False
    """Whether `optimal` gives a player."""

    def __init__(self, task: Task) -> None:
        self.task = task

    @property
    @abstractmethod
    def measure(self) -> Measure: ...

    @abstractmethod
    def judge(self, player: Player) -> Result: ...

    def find_cause(self, player: Player) -> str:
        """Return why `player`'s result is poor, as a constant from `advice.py`, or "" if that is unknown."""
        from arcade_rl.training.batch_run import UntrainedPlayer

        if isinstance(player, UntrainedPlayer):
            return advice.NO_ROUND
        if player.features is None:
            return ""
        if not player.weights.any():
            return advice.UNCHANGED_WEIGHTS
        return advice.FEATURES if self.is_limited_by_features(player) else ""

    def is_limited_by_features(self, player: Player) -> bool:
        """Return True only if the result of this linear `player` would be poor with any weights."""
        return False

    def evaluate(self, player: Player) -> Result:
        """Return the result of `judge`, with its cause if it is poor."""
        result = self.judge(player)
        return msgspec.structs.replace(result, cause=self.find_cause(player)) if result.fault() else result

    def glance(self, player: Player) -> Result:
        """A result for which training need not wait long, though it may be rough."""
        return self.judge(player)

    def score(self, player: Player) -> float:
        """The measure, for a point on a learning curve."""
        return self.glance(player).figures()[self.measure.key]

    def ranking_figures(self, player: Player) -> dict[str, Any]:
        """The figures of a finished agent. The measure is among them."""
        result = self.evaluate(player)
        return result.figures() | {"verdict": result.fault()}

    def on_measure(self, returns: np.ndarray) -> np.ndarray | None:
        """Episodes' returns in the units of the measure, if they can be compared with it."""
        return None

    def optimal(self) -> Player | None:
        """The best possible play, if that is known."""
        return None


def _judge_class(name: str) -> type[Judge]:
    return pkgutil.resolve_name(f"arcade_rl.judging.{name}")


def judge_of(task: Task) -> Judge:
    return _judge_class(task.judge)(task)


def evaluate(player: Player) -> Result:
    return judge_of(player.task).evaluate(player)


def get_result_class(settings: Settings) -> type[Result]:
    """Return the type of result for the game in `settings`, without starting a Gymnasium task."""
    from arcade_rl.games.task import Task

    return _judge_class(Task.judge if settings.game.startswith(GYM) else settings.task().judge).result


def recorded_result(settings: Settings, figures: Mapping[str, Any]) -> Result | None:
    """The result that a file records, unless it makes no sense."""
    try:
        return msgspec.convert(figures, get_result_class(settings))
    except ArcadeError, msgspec.ValidationError:
        return None
