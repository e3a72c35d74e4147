"""Eligibility traces z, at a cost that follows the active features and not the length of the trace.

All traces decay by the same factor, so z is kept as scale·u and decaying changes only `scale`. Likewise θ += c·z
changes one number of the `LazyWeights`, until `settle` pays what is owed. The result is that of the plain rule.
"""

from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import Array, Entries, compiled
from arcade_rl.compiling.lanes import summed
from arcade_rl.features.parts.layout import Layout
from arcade_rl.features.sparse import Phi
from arcade_rl.kept import Arrays, Saved, checked
from arcade_rl.learners.parts.weights import LazyWeights, Theta, Weights

SMALLEST_SCALE = 1e-3
"""Settling when the scale falls below this costs at most three digits of precision."""
FEW_WEIGHTS = 500
"""Up to this many, settling at every step is cheaper than valuing each action twice. Lanes are never worth it."""


@compiled
class Traces(NamedTuple):
    u: Entries
    scale: Array
    theta: LazyWeights
    listed: Array
    """The first `length[0]` are the entries that have a trace."""
    length: Array
    is_listed: Array
    cutoff: float
    replacing: bool
    settle_below: float

    def add(self, phi: Phi) -> None:
        """z += φ, or for replacing traces z = φ wherever φ is active."""
        self.add_scaled(phi, 1.0)

    def add_scaled(self, phi: Phi, amount: float) -> None:
        """z += amount·φ"""
        stored, owed, gain, count = (
            self.theta.stored.entries,
            self.theta.owed[0],
            amount / self.scale[0],
            self.length[0],
        )
        for k in range(phi.length[0]):
            index = phi.indices[k]
            rise = gain * phi.values[k] - (self.u[index] if self.replacing else 0.0)
            self.u[index] += rise
            stored[index] -= owed * rise  # The new part of a trace has no claim on earlier errors.
            if not self.is_listed[index]:
                self.listed[count], self.is_listed[index] = index, True
                count += 1
        self.length[0] = count

    def add_to(self, weights: Theta, amount: float) -> None:
        """weights += amount·z"""
        weights.add_traces(self, amount)

    def multiply(self, factor: float) -> None:
        """z ← factor·z, within a step."""
        self.scale[0] *= factor

    def decay(self, factor: float) -> None:
        """z ← factor·z, at the end of a step."""
        self.scale[0] *= factor
        if not self.settle_below < abs(self.scale[0]) < 1 / SMALLEST_SCALE:
            self.settle()

    def settle(self) -> None:
        stored, owed, scale, kept = self.theta.stored.entries, self.theta.owed[0], self.scale[0], 0
        for k in range(self.length[0]):
            index = self.listed[k]
            stored[index] += owed * self.u[index]
            # Self-play flips the sign of a trace at every move, so its size is what counts.
            keep = summed(abs(scale * self.u[index])) > self.cutoff
            self.u[index] *= scale * keep
            self.listed[kept], self.is_listed[index] = index, keep
            kept += keep
        self.scale[0], self.theta.owed[0], self.length[0] = 1.0, 0.0, kept

    def dot(self, phi: Phi) -> float:
        """zᵀφ"""
        return self.scale[0] * phi.dot(self.u)

    def dot_weights(self, w: Weights) -> float:
        """zᵀw"""
        total = 0.0
        for k in range(self.length[0]):
            total += self.u[self.listed[k]] * w.entries[self.listed[k]]
        return self.scale[0] * summed(total)


@compiled
class NoTraces(NamedTuple):
    """With λ = 0, z is a multiple of this step's φ, and nothing is left of it afterwards."""

    phi: Phi
    scale: Array

    def add(self, phi: Phi) -> None:
        self.scale[0] = 1.0

    def add_to(self, weights: Theta, amount: float) -> None:
        weights.add(self.phi, amount * self.scale[0])

    def multiply(self, factor: float) -> None:
        self.scale[0] *= factor

    def decay(self, factor: float) -> None:
        pass


Eligibility = Traces | NoTraces


def new_traces(layout: Layout, weights: Weights, actions: int, cutoff: float = 0.0, replacing: bool = False) -> Traces:
    u, entries = layout.stored(np.zeros(layout.size)), layout.entries
    return Traces(
        u=u,
        scale=np.ones(1),
        theta=LazyWeights(weights, u, np.zeros(1), np.zeros(actions)),
        listed=np.zeros(entries + 1, np.uint32),
        length=np.zeros(1, np.uint32),
        is_listed=np.zeros(entries, bool),
        cutoff=cutoff,
        replacing=replacing,
        settle_below=np.inf if layout.size <= FEW_WEIGHTS and u.ndim == 1 else SMALLEST_SCALE,
    )


class KeptTraces(NamedTuple):
    traces: Traces
    layout: Layout

    def arrays(self) -> Arrays:
        z, listed = self.traces, np.zeros(self.layout.size + 1, np.uint32)
        traced = self.layout.weights_in(z.listed[: z.length[0]])
        listed[: len(traced)] = traced
        return {
            "trace_u": self.layout.vector(z.u),
            "trace_scale": z.scale,
            "trace_owed": z.theta.owed,
            "trace_listed": listed,
            "trace_length": np.array([len(traced)], np.uint32),
        }

    def restore(self, saved: Saved) -> None:
        z = self.traces
        u, scale, owed, listed, (length,) = (checked(name, saved[name], like) for name, like in self.arrays().items())
        if len(np.unique(listed[:length])) != length or (listed[:length] >= len(u)).any() or not scale[0]:
            raise ValueError("its traces do not fit its weights")
        entries = self.layout.entries_of(listed[:length])
        z.u[...], z.scale[:], z.theta.owed[:] = self.layout.stored(u), scale, owed
        z.listed[: len(entries)], z.length[0], z.is_listed[entries] = entries, len(entries), True
