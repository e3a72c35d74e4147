"""Fitted Q-iteration. Ernst, Geurts & Wehenkel, 2005; Szepesvári, 3.3.2.

Each round, for every stored transition:   y = r + γ maxₐ Q(s′, a);   then Q ← a regression of y on (s, a).

With an averager, whose every value is a weighted mean of targets, errors cannot grow. Ridge can overshoot.
"""

from collections.abc import Mapping
from typing import Annotated, Literal

from arcade_rl.features.family import Family
from arcade_rl.games.task import Task
from arcade_rl.learners.fitted_q.forest import ExtraTrees
from arcade_rl.learners.fitted_q.neighbours import Neighbours
from arcade_rl.learners.fitted_q.ridge import Ridge
from arcade_rl.learners.parts.batch_method import BatchMethod, Learner
from arcade_rl.options import about, plain


class FittedQ(BatchMethod, frozen=True):
    unused = ("lam", "alpha")

    regressor: Annotated[Literal["ridge", "trees", "neighbours", "kernel"], about("What fits the targets")] = "ridge"
    penalty: Annotated[float, about("ridge: the L2 penalty, relative to ‖φ‖²", gt=0, le=1e6)] = 0.1
    trees: Annotated[int, about("trees: how many", ge=1, le=500)] = 8
    leaf: Annotated[int, about("trees: a node with more inputs than this is split", ge=1, le=10**6)] = 2
    sweeps: Annotated[int, about("trees: iterations in a round, all on the same cuts", ge=1, le=1000)] = 1
    neighbours: Annotated[int, about("neighbours, kernel: how many are averaged", ge=1, le=1000)] = 3
    width: Annotated[float, about("kernel: σ, as a share of each dimension's range", ge=1e-4, le=100)] = 0.01

    @classmethod
    def kinds(cls, name: str, options: Mapping[str, str]) -> tuple[str, ...]:
        return (name, plain(options.get("regressor", "ridge")))

    def ignored(self) -> tuple[str, ...]:
        return self.unused if self.regressor == "ridge" else (*self.unused, "features")

    def idle_options(self) -> dict[str, str]:
        users = {"penalty": ["ridge"], "neighbours": ["neighbours", "kernel"], "width": ["kernel"]}
        users |= {key: ["trees"] for key in ("trees", "leaf", "sweeps")}
        return {key: f"regressor={' or '.join(names)}" for key, names in users.items() if self.regressor not in names}

    def horizon(self, rounds: int, gamma: float) -> float:
        return min(rounds * self.sweeps, super().horizon(rounds, gamma))

    def learner(self, task: Task, family: Family | None) -> Learner:
        if family is not None:
            return Ridge(task, self.buffer, family, self.penalty)
        if self.regressor == "trees":
            return ExtraTrees(task, self.buffer, self.trees, self.leaf, self.sweeps)
        return Neighbours(task, self.buffer, self.neighbours, self.width if self.regressor == "kernel" else None)
