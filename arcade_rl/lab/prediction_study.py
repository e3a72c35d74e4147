"""Prediction methods side by side on the same episodes, a moment at a time, as the Predict screen shows them."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np

from arcade_rl.errors import DivergedError
from arcade_rl.lab.prediction import Prediction, resolve
from arcade_rl.options import Options, about

WALK, BAIRD = "random-walk", "baird"
EPISODES = np.concatenate([[0], np.unique(np.geomspace(1, 10_000, 110).round().astype(int))])
STEPS = np.arange(0, 3001, 25)
HALVED_AFTER = 200
TRUE_RETURNS = 50
"""Baird's task never ends, so Monte Carlo is given episodes of this many steps."""


class Setup(Options, frozen=True):
    task: Annotated[Literal["random-walk", "baird"], about("Whose values are learned")] = "random-walk"
    seed: Annotated[int, about("Which episodes are played", ge=0, le=2**63 - 1)] = 0
    features: Annotated[str, about("random-walk: a family, as name:key=value")] = "aggregation:cells=10"
    alpha: Annotated[float, about("random-walk: the step size of TD(λ) and n-step TD", gt=0, le=2)] = 0.05
    monte_carlo_alpha: Annotated[float, about("random-walk: Monte Carlo's step size", gt=0, le=2)] = 0.002
    falling: Annotated[bool, about(f"random-walk: halve the step sizes after {HALVED_AFTER} episodes, and so on")] = (
        True
    )
    lam: Annotated[float, about("random-walk: λ of TD(λ)", ge=0, le=1)] = 0.0
    n: Annotated[int, about("random-walk: n of n-step TD", ge=1, le=1000)] = 4
    approximation: Annotated[bool, about("baird: shared weights, and not a table")] = True
    bootstrapping: Annotated[bool, about("baird: targets from estimates, and not from whole returns")] = True
    off_policy: Annotated[bool, about("baird: the behaviour is not the policy whose values are learned")] = True

    @property
    def moments(self) -> np.ndarray:
        """The episodes, or for Baird's task the steps, at which the methods are looked at."""
        return EPISODES if self.task == WALK else STEPS

    def methods(self) -> dict[str, dict[str, Any]]:
        """The keywords of `predict`, for each method by name."""
        methods: dict[str, dict[str, Any]]
        if self.task == WALK:
            usual, small = (
                f"harmonic:start={alpha},episodes={HALVED_AFTER}" if self.falling else alpha
                for alpha in (self.alpha, self.monte_carlo_alpha)
            )
            shared: dict[str, Any] = {"features": self.features}
            methods = {
                "Monte Carlo": {"algorithm": "monte-carlo", "alpha": small},
                f"TD({self.lam:g})": {"algorithm": "td", "alpha": usual, "lam": self.lam},
                f"{self.n}-step TD": {"algorithm": f"n-step-td:n={self.n}", "alpha": usual},
                "LSTD": {"algorithm": "lstd"},
            }
        else:
            shared = {"epsilon": int(self.off_policy), "features": None if self.approximation else "table"}
            methods = {name: {"algorithm": name.lower()} for name in ("TD", "GTD2", "TDC")}
            if not self.bootstrapping:
                methods = {"Monte Carlo": {"algorithm": "monte-carlo", "max_steps": TRUE_RETURNS}}
        return {name: {"seed": self.seed, **shared, **own} for name, own in methods.items()}

    def check(self) -> None:
        for method in self.methods().values():
            settings = resolve({key: value for key, value in method.items() if value is not None} | {"game": self.task})
            settings.family(settings.task())

    def but(self, **changes: object) -> Setup:
        return msgspec.structs.replace(self, **changes)


class Learned(NamedTuple):
    values: np.ndarray
    weights: np.ndarray
    error: float
    """The root of the value error."""
    diverged: bool


class Moment(NamedTuple):
    done: int
    learned: dict[str, Learned]
    true_values: np.ndarray
    shares: np.ndarray
    """d(s)"""
    best_values: np.ndarray
    floor: float


def moments(setup: Setup) -> Iterator[Moment]:
    predictions = {name: Prediction(setup.task, **method) for name, method in setup.methods().items()}
    first = next(iter(predictions.values()))
    known = first.truth.values, first.truth.shares, first.best_values, first.floor**0.5
    for done in setup.moments.tolist():
        yield Moment(done, {name: _advanced(each, done) for name, each in predictions.items()}, *known)


def _advanced(prediction: Prediction, done: int) -> Learned:
    run = prediction.run
    with contextlib.suppress(DivergedError):
        run.advance(done - run.steps) if prediction.unit == "steps" else run.advance(10**9, done)
    values = np.nan_to_num(prediction.values()).clip(-1e9, 1e9)
    return Learned(values, np.nan_to_num(run.weights), prediction.error_of(values) ** 0.5, run.diverged)
