"""What a method is: options that build an update rule."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

import numpy as np

from arcade_rl.errors import UsageError
from arcade_rl.features.family import Features
from arcade_rl.games.task import Task
from arcade_rl.learners.parts.contracts import Rule
from arcade_rl.learners.parts.decay import Decayed
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.replay import new_replayed
from arcade_rl.options import Options, about


class Method(Options, frozen=True):
    target_equation: ClassVar[str] = ""
    update_equation: ClassVar[str] = ""
    """These two are the equations as the step inspector shows them."""
    unused: ClassVar[tuple[str, ...]] = ()
    """Settings that mean nothing to this method."""

    @classmethod
    def kinds(cls, name: str, options: Mapping[str, str]) -> tuple[str, ...]:
        """The words in `presets.toml` that it takes its defaults from, the widest first."""
        return (name,)

    def ignored(self) -> tuple[str, ...]:
        """`unused`, and the settings that its options leave without meaning."""
        return self.unused

    def idle_options(self) -> dict[str, str]:
        """Its own options that the others leave without effect, and what would give them one."""
        return {}

    def require(self) -> None:
        """Raise if a library that training needs is not installed."""


class LinearMethod(Method, frozen=True, kw_only=True):
    """A method that updates linear weights as it plays."""

    in_lanes: ClassVar[bool] = True
    """Whether its rule can take smooth features eight at a time."""
    init: Annotated[Literal["zero", "optimistic", "random"], about("How the weights start")] = "zero"
    weight_decay: Annotated[float, about("L2 decay η: each step multiplies θ by 1 − αη", ge=0, le=1)] = 0.0
    trial_every: Annotated[int, about("Episodes between trials for a best snapshot; 0 for none", ge=0, le=10**9)] = 0

    @classmethod
    def kinds(cls, name: str, options: Mapping[str, str]) -> tuple[str, ...]:
        return ("online", name)

    def rule(self, kit: Kit) -> Rule[Linear]:
        raise NotImplementedError

    def lag(self) -> float:
        """How many further steps an update waits for, unless the episode stops first."""
        return 0

    def equations(self) -> list[str]:
        return [f"target = {self.target_equation}", "δ = target − Q(s, a)", self.update_equation]

    def whole_rule(self, kit: Kit) -> Rule[Linear]:
        """`rule`, with whatever the options add to it."""
        rule = self._extended(self.rule(kit), kit)
        return Decayed(rule, self.weight_decay) if self.weight_decay else rule

    def _extended(self, rule: Rule[Linear], kit: Kit) -> Rule[Linear]:
        return rule

    def initial_weights(self, features: Features, task: Task, gamma: float, seed: int) -> np.ndarray:
        """Optimistic weights make every value about as high as any return that `task` can give at this `gamma`."""
        if self.init == "random":
            return np.random.default_rng([seed, 1]).normal(0, 0.1 / np.sqrt(features.norm), features.size)
        if self.init == "optimistic":
            return features.ones() * task.get_optimistic_value(gamma)
        return np.zeros(features.size)


class TraceMethod(LinearMethod, frozen=True, kw_only=True):
    """A temporal-difference method, with traces and optional replay."""

    update_equation = "θ ← θ + α·δ·z"
    trace_equation: ClassVar[str] = "γλ·z + φ"

    traces: Annotated[Literal["accumulating", "replacing"], about("What a revisit does to a trace")] = "accumulating"
    cutoff: Annotated[float, about("Drop a trace below this share of a typical feature", ge=0, le=1)] = 0.01
    replay: Annotated[int, about("Past transitions to learn from again after each step", ge=0, le=1024)] = 0
    buffer: Annotated[int, about("Transitions kept for replay", ge=1, le=10**6)] = 20_000
    adagrad: Annotated[float, about("AdaGrad's η, for a step size for each weight; 0 for none", ge=0, le=1e6)] = 0.0
    squash: Annotated[bool, about("Learn tanh θ·φ, which lies between a loss and a win")] = False

    @property
    def replacing(self) -> bool:
        return self.traces == "replacing"

    def equations(self) -> list[str]:
        *error, update = super().equations()
        error = ["Q = tanh θ·φ"] * self.squash + error
        update += ", each step shrunk by AdaGrad" * bool(self.adagrad)
        return [*error, f"trace z ← {'γλ·z, but 1 where φ is 1' if self.replacing else self.trace_equation}", update]

    def _extended(self, rule: Rule[Linear], kit: Kit) -> Rule[Linear]:
        if self.replacing and not kit.features.binary:
            raise UsageError("Replacing traces need binary features, such as tiles, aggregation or a table.")
        if self.adagrad:
            kit.use_adagrad(self.adagrad)
        if self.squash:
            kit.use_squash()
        return new_replayed(rule, kit.transitions(self.buffer), self.replay) if self.replay else rule


class GradientMethod(TraceMethod, frozen=True, kw_only=True):
    """A gradient-TD method. It has a second vector of weights, w, which learns to expect the error δ."""

    beta: Annotated[float, about("The step size of w, as a multiple of α", ge=0, le=1000)] = 0.1
