"""Learning the values of a given policy, and judging them against the true ones."""

import functools
import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from arcade_rl import options
from arcade_rl.agent import Agent, load
from arcade_rl.errors import DivergedError, UsageError
from arcade_rl.features.family import BoxFamily
from arcade_rl.games import baird
from arcade_rl.lab import truth
from arcade_rl.lab.statistics import checkpoints
from arcade_rl.lab.workers import train_until
from arcade_rl.learners.n_step_td import NStepTd
from arcade_rl.learners.td import Td
from arcade_rl.options import Options, about, options_of
from arcade_rl.progress import shown
from arcade_rl.registry import PREDICTION_TASKS
from arcade_rl.settings import presets
from arcade_rl.settings.config import check_keys
from arcade_rl.settings.model import PredictionSettings, Settings, is_schedule
from arcade_rl.threads import one_blas_thread
from arcade_rl.training.prediction_run import BairdFeatures, FixedChances, Following, PredictionRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POINTS = 100
GROWTH_FACTOR = 10
STEPS_PER_SLICE = 20_000
Policy = Agent | str | os.PathLike[str] | float | None


class _Extras(Options, frozen=True):
    policy: Annotated[float, about("The random walk's chance of going right", ge=0, le=1)] = 0.5
    steps: Annotated[int, about("Stop after this many steps instead of a number of episodes", ge=0, le=10**12)] = 0


def resolve(chosen: dict[str, Any]) -> Settings:
    if "game" not in chosen:
        raise UsageError(f"Name a task: {', '.join(PREDICTION_TASKS)}.")
    task = options.plain(chosen["game"])
    if unusable := sorted({"preset", "projection"} & chosen.keys()):
        raise UsageError(f"{unusable[0]} is for training agents, not for prediction.")
    settings = presets.resolve(chosen, PredictionSettings)
    if is_schedule(settings.epsilon):
        raise UsageError("In prediction epsilon must be a number, because it fixes the distribution of visits.")
    if task == "baird" and (options.split(settings.features)[0] != "table" or settings.method().init != "zero"):
        raise UsageError(
            "Baird's counterexample has features and initial weights of its own. Only a table can stand in."
        )
    if task == "baird" and (settings.gamma == 1 or not settings.max_steps):
        raise UsageError("Baird's counterexample never ends, so gamma must be below 1 and max_steps above 0.")
    if task == "mountain-car" and settings.gamma < 1 and not settings.max_steps:
        raise UsageError("With gamma below 1 the agent need not finish, so max_steps must be above 0.")
    if float(settings.epsilon) and getattr(settings.method(), "replay", 0):
        raise UsageError("Replay has no importance ratios, so it cannot be used off policy.")
    return settings


class Prediction:
    """The learned V of one policy. Errors are mean squares, weighted by the behaviour's share of time in each state."""

    def __init__(self, task: str | None, policy: Policy = None, steps: int | None = None, **given: Any) -> None:
        """Checks the settings and finds the true values; `learn` does the rest."""
        chosen = presets.choices(given.pop("config", None), game=task, policy=policy, steps=steps, **given)
        check_keys(chosen, "task", "policy", "steps")
        if "task" in chosen:
            chosen.setdefault("game", chosen.pop("task"))
        policy, steps = chosen.pop("policy", None), chosen.pop("steps", None)
        self.settings = settings = resolve(chosen)
        if steps is not None and "episodes" in chosen:
            raise UsageError("Give episodes or steps, not both.")
        if steps is not None:
            self.unit, self.total = "steps", options_of(_Extras)["steps"].read(steps)
        elif settings.game == "baird":
            self.unit, self.total = "steps", settings.episodes * settings.max_steps
        else:
            self.unit, self.total = "episodes", settings.episodes
        epsilon = float(settings.epsilon)
        if settings.game == "mountain-car":
            player = _driver(policy).run.player(frozen=True)
            self.run = PredictionRun(settings, Following(player.q))
            self.truth, self.on_policy = truth.sampled(self.run, player), not epsilon
        else:
            chances = _chances(settings.game, policy)
            self.run = PredictionRun(settings, FixedChances(np.array(chances)), tabular="features" in chosen)
            how = epsilon, settings.gamma, settings.exploring_starts, settings.max_steps
            self.truth, self.on_policy = truth.exact(settings.game, chances, *how), not epsilon or len({*chances}) == 1
        self.curve = np.array([[0, self.error]])
        """Rows of (episodes or steps so far, value error)."""

    def learn(self, progress: Callable[[int], None] = lambda done: None) -> Prediction:
        """Run to the end, or until the values diverge."""
        run, rows = self.run, self.curve.tolist()
        try:
            for mark in checkpoints(self.total, POINTS, geometric=False).tolist():
                if self.unit == "episodes":
                    train_until(run, mark)
                while self.unit == "steps" and run.steps < mark:
                    run.advance(min(mark - run.steps, STEPS_PER_SLICE))
                rows.append([mark, self.error])
                progress(mark)
        except DivergedError:
            rows.append([getattr(run, self.unit), self.error])
        self.curve = np.array(rows)
        return self

    @property
    def weights(self) -> np.ndarray:
        return self.run.weights

    @property
    def diverged(self) -> bool:
        return self.run.diverged

    @property
    def is_diverging(self) -> bool:
        """Whether the weights have overflowed, the error has grown tenfold, or the expected update is unstable."""
        return self.diverged or bool(self.error > GROWTH_FACTOR * self.curve[0, 1] > 0) or self.is_unstable

    @functools.cached_property
    def is_unstable(self) -> bool:
        """Whether semi-gradient TD diverges in expectation on Baird's features, however few updates it has made.

        The expected update is θ ← θ + α(b − Aθ), with A = ΦᵀD(I − M)Φ. For n-step TD, M = (γP)ⁿ; for TD(λ),
        I − M = (I − γλP)⁻¹(I − γP). It diverges if an eigenvalue of A has a negative real part.
        """
        method = self.run.method
        settings = self.settings
        if not (isinstance(self.run.family, BairdFeatures) and isinstance(method, Td | NStepTd) and self.truth.bellman):
            return False
        discounted = self.truth.bellman[1]
        identity = np.eye(len(discounted))
        if isinstance(method, NStepTd):
            residual = identity - np.linalg.matrix_power(discounted, min(method.n, settings.max_steps))
        else:
            residual = np.linalg.solve(identity - settings.lam * discounted, identity - discounted)
        a = (baird.FEATURES.T * self.truth.shares) @ residual @ baird.FEATURES
        return bool(np.linalg.eigvals(a).real.min() + method.weight_decay < -1e-9)

    def values(self, states: Any = None) -> np.ndarray:
        """V of a state or of each row; by default of `truth.states`, by which it is judged."""
        array = self.truth.states if states is None else self.run.task.read(states)
        return self.run.player().values(array)[..., 0]

    @property
    def error(self) -> float:
        """Σ d(s)(V^π(s) − V(s))²"""
        return self.error_of(self.values())

    def error_of(self, values: np.ndarray) -> float:
        with np.errstate(all="ignore"):
            return float((self.truth.shares * (self.truth.values - values) ** 2).sum())

    @functools.cached_property
    def best_values(self) -> np.ndarray:
        """At `truth.states`, under the weights with the least error."""
        from arcade_rl.lab.fitting import design_matrix, fit, least_squares

        run, (states, shares, values, _) = self.run, self.truth
        if isinstance(run.family, BoxFamily):
            return fit(run.family, values, states, low=run.task.low, high=run.task.high, weights=shares)(states)
        # A user's own features see the state in its own units.
        design = design_matrix(replace(run.features, coder=run.features.coder.single.basis), states)
        return design @ least_squares(design, values, shares, 0.0)

    @property
    def floor(self) -> float:
        """The least error that any weights could give these features."""
        return self.error_of(self.best_values)

    @property
    def bellman_error(self) -> float | None:
        """Σ d(s)(r + γPV − V)(s)², where the model is known."""
        if self.truth.bellman is None:
            return None
        (rewards, discounted), values = self.truth.bellman, self.values()
        with np.errstate(all="ignore"), one_blas_thread():
            return float(self.truth.shares @ (rewards + discounted @ values - values) ** 2)

    def summary(self) -> dict[str, Any]:
        """The figures that `arcade-rl predict --json` prints."""
        errors = {"value_error": self.error, "floor": self.floor, "bellman_error": self.bellman_error}
        numbers = {**errors, "largest_weight": float(abs(self.weights).max())}
        numbers |= {f"rms_{key}": value and value**0.5 for key, value in errors.items()}
        return {
            "episodes": self.run.episodes,
            "steps": self.run.steps,
            "on_policy": self.on_policy,
            "diverged": self.diverged,
            "diverging": self.is_diverging,
            **{key: value if value is not None and np.isfinite(value) else None for key, value in numbers.items()},
            "settings": self.settings.as_dict(),
        }

    def figure(self) -> Figure:
        """The value error as learning went on, over its floor."""
        from arcade_rl.lab.plots import error_curve, shared_settings

        omitted = ["episodes"] * (self.unit == "steps") + ["features"] * isinstance(self.run.family, BairdFeatures)
        note = f"{shared_settings([self.settings], omitted)}; seed {self.settings.seed}."
        return error_curve(
            self.settings.game + ": diverging" * self.is_diverging, note, self.unit, self.curve, self.floor
        )

    def _repr_png_(self) -> bytes:
        return self.figure()._repr_png_()  # type: ignore[attr-defined]

    def __repr__(self) -> str:
        diverging = ", diverging" * self.is_diverging
        return f"<Prediction for {self.settings.game}, with RMS value error {self.error**0.5:.4g}{diverging}>"


def _driver(policy: Policy) -> Agent:
    if not isinstance(policy, Agent | str | os.PathLike | None):
        raise UsageError(f"The car's policy is an agent, or the name or path of one, not {repr(policy)[:60]}.")
    agent = policy if isinstance(policy, Agent) else load("starter-mountain-car" if policy is None else policy)
    if agent.settings.game != "mountain-car":
        raise UsageError(f"That agent learned {agent.settings.game}, not mountain-car.")
    return agent


def _chances(task: str, policy: Policy) -> tuple[float, ...]:
    if task == "baird":
        if policy is not None:
            raise UsageError("Baird's counterexample has a policy of its own.")
        return (0.0,) * 6 + (1.0,)
    right = options_of(_Extras)["policy"].read(0.5 if policy is None else policy)
    return 1 - right, right


def predict(task: str | None = None, *, policy: Policy = None, steps: int | None = None, **settings: Any) -> Prediction:
    """Learn the values of a policy. The keywords are `arcade-rl predict`'s flags, with `lam` for `--lambda`."""
    prediction = Prediction(task, policy, steps, **settings)
    with shown(prediction.unit, prediction.total) as show:
        return prediction.learn(show)
