"""Least-squares TD(λ), for the values V of a given policy. Sutton & Barto, 9.8.

z ← ρ(z + φ);   A ← A + z(φ − γφ′)ᵀ;   b ← b + rz;   z ← γλz;   and when the values are wanted, θ = (A + εI)⁻¹b

It goes straight to the weights at which TD(λ) would come to rest on the steps so far, so it has no step size.
"""

import functools
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Step
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.method import LinearMethod
from arcade_rl.learners.parts.solving import check_unknowns, solve
from arcade_rl.learners.parts.traces import Traces
from arcade_rl.options import about


@compiled
class LstdRule(NamedTuple):
    z: Traces
    a: Array
    b: Array

    def learn(self, game: Game, v: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        z, phi, next_phi = self.z, v.phi, v.phi_of(0)

        z.add(phi)
        z.multiply(step.rho)
        for k in range(z.length[0]):
            row, trace = z.listed[k], z.scale[0] * z.u[z.listed[k]]
            for j in range(phi.length[0]):
                self.a[row, phi.indices[j]] += trace * phi.values[j]
            for j in range(next_phi.length[0]):
                self.a[row, next_phi.indices[j]] -= trace * step.discount * next_phi.values[j]
            self.b[row] += trace * step.reward
        z.decay(step.discount * step.lam)
        return 0.0, 0.0


class Lstd(LinearMethod, frozen=True):
    unused, in_lanes = ("alpha",), False
    penalty: Annotated[float, about("ε, which keeps A invertible, relative to ‖φ‖²", gt=0, le=1e6)] = 0.001

    def idle_options(self) -> dict[str, str]:
        return dict.fromkeys(("init", "weight_decay"), "a method that takes steps, such as td")

    def rule(self, kit: Kit) -> LstdRule:
        size = check_unknowns("lstd", kit.features)
        rule = LstdRule(kit.traces(0.001, False), np.zeros((size, size)), np.zeros(size))
        kit.solution = functools.partial(solve, rule.a, rule.b, self.penalty * kit.features.norm)
        return rule
