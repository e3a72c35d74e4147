"""The one description of a run, shared by flags, TOML, Python and saves."""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import msgspec

from arcade_rl import options
from arcade_rl.errors import UsageError
from arcade_rl.options import Options, about
from arcade_rl.registry import (
    ALGORITHMS,
    FEATURES,
    GAMES,
    PREDICTION_TASKS,
    PREDICTORS,
    PROJECTIONS,
    SCHEDULES,
    Registry,
)

if TYPE_CHECKING:
    from arcade_rl.features.family import Family
    from arcade_rl.games.task import Task
    from arcade_rl.learners.parts.schedules import Curve

MAX_EPISODES = 10**12


class Settings(Options, frozen=True, kw_only=True):
    """`presets.resolve` fills these in from what the user chose."""

    defaults_section: ClassVar[str] = "tuned"

    game: Annotated[str, about("What to learn")]
    algorithm: Annotated[str, about("The update rule, as name:key=value,...")]
    features: Annotated[str, about("What the agent sees of a state, as name:key=value,... or a sheet.toml")]
    episodes: Annotated[int, about("How many episodes or games to play", ge=0, le=MAX_EPISODES)]
    seed: Annotated[int, about("The same seed gives the same agent; drawn if not given", ge=0, le=2**63 - 1)]
    alpha: Annotated[str, about("Step size α: how far each update moves. A number or a schedule")]
    lam: Annotated[float, about("Trace decay λ: how far back each error is passed", ge=0, le=1)] = 0.0
    gamma: Annotated[float, about("Discount γ: how much the future counts", ge=0, le=1)] = 1.0
    epsilon: Annotated[str, about("Exploration ε: the chance of a random action. A number or a schedule")] = "0"
    max_steps: Annotated[int, about("Time limit of an episode; 0 for none", ge=0, le=10**12)] = 0
    exploring_starts: Annotated[float, about("Share of episodes that start from a random state", ge=0, le=1)] = 0.0
    board: Annotated[str, about("Board size as rows x columns, each from 3 to 20")] = ""
    in_a_row: Annotated[int, about("How many in a row win", ge=0, le=10**6)] = 0
    opening_span: Annotated[int, about("Width of the square that holds a random opening; 0 for any", ge=0, le=20)] = 0
    projection: Annotated[str, about("Reduce the state first, as pca:dims=4 or kernel-pca:dims=4")] = ""

    @classmethod
    def registries(cls) -> tuple[Registry, Registry]:
        """Where the game and the algorithm are looked up."""
        return GAMES, ALGORITHMS

    def task(self) -> Task:
        task = configured_task(self.registries()[0], self.as_dict())
        if task.external and self.exploring_starts:
            raise UsageError(f"{self.game} cannot be put into a random state, so it has no exploring starts.")
        if self.opening_span:
            task.confine_openings(self.opening_span)
        return task

    def method(self) -> Any:
        return self.registries()[1].parse(self.algorithm)

    def family(self, task: Task) -> Family:
        if not (family := FEATURES.parse(self.features)).suits(task):
            name, suitable = options.split(self.features)[0], ", ".join(families_for(task))
            raise UsageError(f"The features {name!r} do not suit {task.name}. Use {suitable}, or a sheet's path.")
        return family

    def curves(self) -> tuple[Curve, Curve]:
        """α and ε over the episodes."""
        alpha, epsilon = read_curve("alpha", self.alpha), read_curve("epsilon", self.epsilon)
        if not (0 < alpha.start <= 1e6):
            raise UsageError(f"alpha must be above 0 and at most 1e6, not {self.alpha[:60]!r}.")
        if not (0 <= epsilon.start <= 1 and epsilon.end <= 1):
            raise UsageError(f"epsilon must be from 0 to 1, not {self.epsilon[:60]!r}.")
        return alpha, epsilon

    def as_dict(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)

    def in_use(self) -> dict[str, Any]:
        """Without those that this game or method has no place for."""
        unset = ("in_a_row", 0), ("opening_span", 0)
        return {key: value for key, value in self.as_dict().items() if value != "" and (key, value) not in unset}


class PredictionSettings(Settings, frozen=True, kw_only=True):
    defaults_section = "prediction"

    @classmethod
    def registries(cls) -> tuple[Registry, Registry]:
        return PREDICTION_TASKS, PREDICTORS


def configured_task(games: Registry, values: Mapping[str, Any]) -> Task:
    projection = PROJECTIONS.parse(values["projection"]) if values.get("projection") else None
    return games.load(values["game"]).configured(values.get("board"), values.get("in_a_row"), projection)


def families_for(task: Task) -> list[str]:
    return [name for name in FEATURES if FEATURES.parse(name).suits(task)]


def read_curve(setting: str, text: str) -> Curve:
    from arcade_rl.learners.parts.schedules import Curve

    if is_schedule(text):
        return SCHEDULES.parse(text).curve()
    try:
        return Curve(float(text), float(text))
    except ValueError:
        raise UsageError(
            f"{setting} must be a number such as 0.5, or a schedule such as "
            f"linear:start=0.1,end=0,episodes=1000, not {text[:60]!r}."
        ) from None


def is_schedule(text: str) -> bool:
    return text[:1].isalpha() and options.plain(text) not in ("nan", "inf", "infinity")


@functools.lru_cache
def schedule_in_words(text: str, brief: bool = False) -> str:
    curve = read_curve("A schedule", text)
    start, way = (
        f"{curve.start:g}",
        "falling" if curve.end < curve.start else "rising" if curve.end > curve.start else "steady",
    )
    if brief:
        return f"{start}, {way}"
    if curve.power:
        return f"{start}, halved after {curve.span * (2 ** (1 / curve.power) - 1):,.0f} episodes"
    return f"{start}, {way} to {curve.end:g} over {curve.span:,.0f} episodes"
