"""Least-squares policy iteration. Lagoudakis & Parr, 2003.

Over the stored transitions:   A = Σ φ(φ − γφ′)ᵀ,   b = Σ rφ,   where φ′ belongs to the greedy action in s′.
Solving Aθ = b gives the greedy policy's values at once. The policy then changes, and the same transitions serve again.
A penalty pulls towards the last weights, or the policy would swing from one extreme to another.
"""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import kernel
from arcade_rl.features.family import Family
from arcade_rl.games.task import Game, Task, copy_into
from arcade_rl.kept import Arrays
from arcade_rl.learners.fitted_q.ridge import Ridge
from arcade_rl.learners.parts.batch_method import BatchMethod, Learner, Round
from arcade_rl.learners.parts.contracts import Values
from arcade_rl.learners.parts.policy import first_best
from arcade_rl.learners.parts.solving import check_unknowns, solve
from arcade_rl.learners.parts.transitions import Transitions
from arcade_rl.options import about


@kernel
def _go_on_greedily(game: Game, q: Values, past: Transitions, following: Transitions, first: int, last: int) -> None:
    """Write s′ and its greedy action. At an ending, where γ is 0, the step itself stands in."""
    for row in range(first, last):
        if past.discounts[row] != 0:
            game.load(past.next_states[row])
            q.evaluate(game)
            copy_into(following.states[row], game.state)
            following.actions[row] = first_best(q.values)


class PolicyIteration(Ridge):
    advice = "Try a larger penalty, a gamma below 1, or local features such as normalised-rbf."

    def __init__(self, task: Task, method: Lspi, family: Family) -> None:
        super().__init__(task, method.buffer, family, method.penalty)
        check_unknowns("lspi", self.features)
        self.iterations = method.iterations

    def improve(self, arrays: Arrays, past: Transitions, alpha: float, rng: Generator) -> Round:
        held, phi = past.held(), self.design(arrays, past)
        rewards, discounts = past.rewards[:held], past.discounts[:held, None]
        following = past._replace(states=past.states.copy(), actions=past.actions.copy())
        for _ in range(self.iterations):
            q = self.model(arrays)
            _go_on_greedily(held, self.game, q, past, following)
            theta, differences = q.theta.settled(), phi - self.design(arrays, following).multiply(discounts)
            a, errors = (phi.T @ differences).toarray(), rewards - differences @ theta  # b − Aθ is Σ δφ.
            theta = theta + solve(a, phi.T @ errors, self.penalty * self.features.norm)
            arrays = {"weights": self.features.layout.vector(theta)}
        return Round(arrays, float(np.mean(errors**2)), float(abs(phi @ theta).max()))


class Lspi(BatchMethod, frozen=True):
    unused = ("lam", "alpha")
    penalty: Annotated[float, about("The pull towards the last weights, relative to ‖φ‖²", gt=0, le=1e6)] = 3.0
    iterations: Annotated[int, about("Policies evaluated in a round, all on the same transitions", ge=1, le=100)] = 1

    @classmethod
    def kinds(cls, name: str, options: Mapping[str, str]) -> tuple[str, ...]:
        return ("fitted-q", name)

    def learner(self, task: Task, family: Family | None) -> Learner:
        assert family is not None
        return PolicyIteration(task, self, family)
