"""Checking a user's own rule against a built-in one, step by step on the same transitions."""

import contextlib
from typing import Any, NamedTuple

import msgspec
import numpy as np

from arcade_rl import options
from arcade_rl.errors import DivergedError, UsageError
from arcade_rl.learners.parts.method import LinearMethod, TraceMethod
from arcade_rl.learners.parts.own_rule import OwnMethod
from arcade_rl.registry import ALGORITHMS
from arcade_rl.settings import presets
from arcade_rl.training.online_run import OnlineRun

STEPS, TOLERANCE = 500, 1e-9
COMMON = {"alpha": 0.1, "gamma": 0.9, "epsilon": 0.3, "lam": 0, "exploring_starts": 0.7, "seed": 0}
GAMES: dict[str, dict[str, Any]] = {
    "mountain-car": {"features": "tiles:tilings=4,tiles=6", "max_steps": 60},
    "tic-tac-toe": {"features": "threats"},
}
"""Between them they have endings, time limits, random actions and turns that pass."""


class Difference(NamedTuple):
    """The first step after which two rules' weights differ."""

    game: str
    step: int
    """Counting from 1."""
    feature: str
    """Of the weight that differs most."""
    before: float
    yours: float
    expected: float
    reward: float
    discount: float
    alpha: float
    value: float
    expected_target: float
    last: bool

    def __str__(self) -> str:
        where = "a true ending" if not self.discount else "the time limit" if self.last else "not the episode's last"
        return (
            f"Step {self.step} of {self.game} ({where}): the weight of {self.feature!r} was {self.before:.9g}. "
            f"Your rule made it {self.yours:.9g}, and the built-in rule {self.expected:.9g}. The step had reward "
            f"{self.reward:g}, discount {self.discount:g}, alpha {self.alpha:.6g} and Q(s, a) = {self.value:.9g}; "
            f"the built-in rule's target was {self.expected_target:.9g}."
        )


def check_algorithm(name: str, like: str, game: str | None = None, **settings: Any) -> Difference | None:
    """None if the rule registered as `name` agrees with the algorithm `like`, else the first step that differs.

    By default it tries both games with λ = 0. Any of `train`'s settings may be given, such as `lam=0.9`.
    """
    if not isinstance(ALGORITHMS.parse(name), OwnMethod):
        raise UsageError(f"{name} is built in. Name a rule that was registered with register_algorithm.")
    if not isinstance(method := ALGORITHMS.parse(like), LinearMethod):
        raise UsageError(f"{like} learns from batches, so it has no single steps to compare with.")
    # The textbook's rule, with none of our shortcuts or tuning.
    plainest = {"traces": "accumulating", "cutoff": "0"} if isinstance(method, TraceMethod) else {}
    (builtin, given), start = options.split(like), {"init": "random"}
    for each in [options.plain(game)] if game else GAMES:
        chosen = {"game": each, **({} if each.startswith(options.GYM) else COMMON), **GAMES.get(each, {}), **settings}
        yours = presets.resolve(chosen | {"algorithm": options.join(options.plain(name), start)})
        expected = msgspec.structs.replace(yours, algorithm=options.join(builtin, plainest | given | start))
        if difference := _first_difference(OnlineRun(yours), OnlineRun(expected)):
            return difference
    return None


def _first_difference(yours: OnlineRun, expected: OnlineRun) -> Difference | None:
    """Both have one seed. Before each step your run gets the other's weights, so rounding cannot lead them apart."""
    for step in range(1, STEPS + 1):
        yours.set_weights(before := expected.weights.copy())
        expected.advance(1)
        with contextlib.suppress(DivergedError):
            yours.advance(1)
        gaps = np.nan_to_num(abs(yours.weights - expected.weights), nan=np.inf)
        if gaps[index := int(gaps.argmax())] > TOLERANCE * abs(before).max(initial=1):
            clock, weights = expected.clock, (float(each[index]) for each in (before, yours.weights, expected.weights))
            numbers = (clock[name].item() for name in ("reward", "discount", "alpha", "estimate", "target"))
            facts: list[Any] = [*weights, *numbers, not clock["age"]]
            return Difference(expected.task.name, step, expected.player().weight_name(index), *facts)
    return None
