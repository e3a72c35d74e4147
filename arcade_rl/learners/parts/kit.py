"""The parts that a rule keeps from step to step. Whatever a method takes from here is saved and resumed exactly."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from arcade_rl.errors import UsageError
from arcade_rl.features.family import Features
from arcade_rl.features.parts.layout import Layout
from arcade_rl.games.task import Task
from arcade_rl.kept import Arrays, Kept, KeptArrays, Saved, checked
from arcade_rl.learners.parts.linear import new_linear
from arcade_rl.learners.parts.shaped_weights import AdaGrad, Squashed
from arcade_rl.learners.parts.traces import Eligibility, KeptTraces, NoTraces, Traces, new_traces
from arcade_rl.learners.parts.transitions import Transitions, new_transitions
from arcade_rl.learners.parts.weights import Weights


class KeptWeights(NamedTuple):
    name: str
    weights: Weights
    layout: Layout

    def arrays(self) -> Arrays:
        return {self.name: self.layout.vector(self.weights.entries)}

    def restore(self, saved: Saved) -> None:
        self.weights.entries[...] = self.layout.stored(checked(self.name, saved[self.name], self.arrays()[self.name]))


class Kit:
    def __init__(self, task: Task, features: Features, weights: np.ndarray, lam: float, max_steps: int) -> None:
        self.task, self.features, self.lam, self.max_steps = task, features, lam, max_steps
        self.q = new_linear(features, weights, len(task.actions))
        self._theta = Weights(self.q.theta.settled())
        self.kept: list[Kept] = [*features.kept, KeptWeights("weights", self._theta, features.layout)]
        self._traces: Traces | None = None
        self.recent: Transitions | None = None
        self.checks: list[Callable[[], None]] = []
        """Each raises if the rule cannot go on learning."""
        self.solution: Callable[[], np.ndarray] | None = None
        """A rule that only gathers sums sets this. It gives the weights, when they are wanted."""

    def traces(self, cutoff: float, replacing: bool) -> Traces:
        """`cutoff` is a share of a typical feature. From here on, θ is updated lazily."""
        self._traces = traces = self._kept_traces(cutoff, replacing)
        self.q = self.q._replace(theta=traces.theta)
        return traces

    def eligibility(self, cutoff: float, replacing: bool) -> Eligibility:
        """Traces or, if λ is 0, something faster that stands in for them."""
        if self.lam:
            return self.traces(cutoff, replacing)
        self._kept_traces(cutoff, replacing)  # A save has the same arrays whatever its λ.
        return NoTraces(self.q.phi, np.ones(1))

    def _kept_traces(self, cutoff: float, replacing: bool) -> Traces:
        features = self.features
        cutoff *= float(np.sqrt(features.norm / features.width))
        traces = new_traces(features.layout, self._theta, len(self.task.actions), cutoff, replacing)
        self.kept.append(KeptTraces(traces, features.layout))
        return traces

    def weights(self, name: str) -> Weights:
        """A second vector of weights, starting at 0."""
        weights = Weights(self.features.layout.stored(np.zeros(self.features.size)))
        self.kept.append(KeptWeights(name, weights, self.features.layout))
        return weights

    def use_adagrad(self, eta: float) -> None:
        """Each weight takes steps of its own size, so they can no longer be put off."""
        if self.features.lanes or self.features.slots:
            raise UsageError("adagrad is for features that are sparse and fixed in number, such as tiles or patterns.")
        self.q = self.q._replace(theta=AdaGrad(self._theta.entries, self.weights("squared_steps").entries, eta))

    def use_squash(self) -> None:
        if self.task.players < 2:
            raise UsageError("squash is for games whose result lies between −1 and 1, such as tic-tac-toe.")
        self.q = self.q._replace(theta=Squashed(self.q.theta))

    def number(self, name: str) -> np.ndarray:
        """An array that holds one number, starting at 0."""
        self.kept.append(KeptArrays({name: (array := np.zeros(1))}))
        return array

    def transitions(self, capacity: int) -> Transitions:
        """Room for the latest transitions of the whole run."""
        transitions = new_transitions(self.task, capacity)
        self.kept.append(transitions.kept(self.task))
        return transitions

    def episode(self, capacity: int) -> Transitions:
        """Room for the latest transitions of this episode. The rule clears it on the last step."""
        self.recent = self.transitions(capacity)
        return self.recent

    def trace_vector(self) -> np.ndarray | None:
        """z, if the rule keeps traces."""
        z = self._traces
        return self.features.layout.vector(z.u * z.scale[0]) if z and self.lam else None

    def abandon_episode(self) -> None:
        """Forget an episode that cannot be finished."""
        if self._traces:
            self._traces.decay(0.0)
        if self.recent:
            self.recent.clear()
