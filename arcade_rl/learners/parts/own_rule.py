"""Update rules that a user writes as a plain class with NumPy vectors. They run through the same loop as ours."""

import ast
import inspect
import logging
import textwrap
import zlib
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple

import msgspec
import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled
from arcade_rl.compiling.callbacks import call_python, new_handle
from arcade_rl.errors import IN_PLACE_ADVICE, ChangedError, UsageError, convert_exit
from arcade_rl.features.parts.layout import Layout
from arcade_rl.features.sparse import Phi
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Step
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.method import LinearMethod
from arcade_rl.learners.parts.own_state import DenseStep, KeptAttributes
from arcade_rl.options import about, options_of
from arcade_rl.registry import ALGORITHMS, Entry


@compiled
class CalledRule(NamedTuple):
    handle: int
    numbers: Array

    def learn(self, game: Game, q: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        value, numbers = q.theta.dot(q.phi), self.numbers
        if step.discount != 0:
            q.phi_of(step.next_action)
        else:
            q.other_phi.clear()
        numbers[0], numbers[1], numbers[2], numbers[3] = step.reward, step.discount, step.alpha, step.epsilon
        call_python(self.handle, int(step.last), numbers, step.next_values)
        # What the rule aimed at is its own affair. SARSA's target serves to notice divergence.
        return value, step.reward + step.discount * step.next_values[step.next_action]


class DenseView:
    """A run's weights and features as whole vectors, in the plain order."""

    def __init__(self, kit: Kit) -> None:
        features, self.kit = kit.features, kit
        self.layout = features.lanes or Layout(features.size, features.width)

    def theta(self) -> np.ndarray:
        return self.layout.vector(self.kit.q.theta.settled())

    def dense(self, phi: Phi) -> np.ndarray:
        (indices, values), vector = self.layout.active(phi), np.zeros(self.layout.size)
        vector[indices] = values
        return vector

    def step(self, last: int, numbers: np.ndarray, next_values: np.ndarray) -> DenseStep:
        (reward, discount, alpha, epsilon), q = numbers.tolist(), self.kit.q
        vectors = self.dense(q.phi), self.dense(q.other_phi), next_values[~np.isnan(next_values)]
        return DenseStep(*vectors, reward, discount, alpha, self.kit.lam, bool(last), epsilon)


class ChangeMonitor:
    """Logs one warning if an episode with a non-zero reward ends before the rule has changed θ."""

    def __init__(self, label: str) -> None:
        self.is_active = True
        self._label = label
        self._has_seen_reward = False

    def record(self, step: DenseStep, has_changed: bool) -> None:
        self._has_seen_reward |= bool(step.reward and step.phi.any())
        if has_changed:
            self.is_active = False
        elif step.last and self._has_seen_reward:
            self.is_active = False
            message = "θ has not changed in a whole episode. The rule %r %s"
            logging.getLogger("arcade_rl").warning(message, self._label, IN_PLACE_ADVICE)


class OwnMethod(LinearMethod, frozen=True):
    """Without its code, as when a save is opened elsewhere, it can play but not learn."""

    label: ClassVar[str] = ""
    code: ClassVar[Any] = None

    signature: Annotated[int, about("A checksum of the rule's code, for saves", ge=0, le=2**32)] = 0

    @classmethod
    def kinds(cls, name: str, options: Mapping[str, str]) -> tuple[str, ...]:
        return ("online", "own-rule")

    def equations(self) -> list[str]:
        return [f"Your rule {self.label!r} made this update."]

    def require(self) -> None:
        if self.code is None:
            raise UsageError(
                f"The rule {self.label!r} is someone's own, and a save holds no code. To train with it, name its file "
                "with --plugin, or call arcade_rl.register_algorithm first."
            )
        if not self._is_as_registered():
            raise ChangedError(
                f"The code of the rule {self.label!r} has changed since this agent was trained, so it cannot go on as "
                "it would have. Use the code as it was, or train a new agent."
            )

    def _is_as_registered(self) -> bool:
        return self.code is not None and self.signature == options_of(self.__class__)["signature"].default

    def rule(self, kit: Kit) -> CalledRule:
        if kit.features.slots:
            raise UsageError(f"The rule {self.label!r} needs a fixed number of weights. Use tiles, not hashed-tiles.")
        view, stored, numbers = DenseView(kit), kit.q.theta.settled(), np.zeros(4)
        try:
            learner = self.code(kit.features.size) if self._is_as_registered() else None
        except SystemExit as error:
            raise convert_exit(error) from error
        kit.kept.append(attributes := KeptAttributes(learner, self.label, stored))
        kit.checks += [self.require, attributes.require]
        monitor = ChangeMonitor(self.label)

        def update(last: int, numbers: np.ndarray, next_values: np.ndarray) -> None:
            theta = view.theta()
            step = view.step(last, numbers, next_values)
            before = theta.copy() if monitor.is_active else None
            try:
                answer = attributes.learner.update(theta, step)
            except SystemExit as error:
                raise convert_exit(error) from error
            if isinstance(answer, np.ndarray) and answer is not theta and answer.shape == theta.shape:
                raise UsageError(f"The rule {self.label!r} {IN_PLACE_ADVICE}")
            if before is not None:
                monitor.record(step, has_changed=not np.array_equal(before, theta))
            if theta is not stored:
                stored[...] = view.layout.stored(theta)

        return CalledRule(new_handle(update, owner=numbers), numbers)


def own_method(label: str, code: Any = None) -> type[OwnMethod]:
    signature = "signature", OwnMethod.__annotations__["signature"], _checksum(code) if code else 0
    facts = {"label": label, "code": code}
    return msgspec.defstruct("Own", [signature], bases=(OwnMethod,), namespace=facts, frozen=True)  # type: ignore[return-value]


def _checksum(code: type) -> int:
    """Of its methods, without their comments and layout."""
    texts = []
    for _, method in inspect.getmembers(code, inspect.isfunction):
        try:
            texts.append(ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(method)))))
        except OSError, SyntaxError:  # It was typed at a prompt.
            numbers = [each for each in method.__code__.co_consts if isinstance(each, int | float)]
            texts.append(repr((method.__code__.co_code, method.__code__.co_names, numbers)))
    return zlib.crc32(repr(texts).encode())


def register_algorithm(name: str, rule: type) -> None:
    """Let `algorithm=name` mean this class. Each run makes one instance, as `rule(size)`, and after every step calls
    its `update(theta, step)`, which changes `theta` in place. Registering a name again replaces it.
    """
    label = ALGORITHMS.own_name(name)
    if not (inspect.isclass(rule) and callable(getattr(rule, "update", None))):
        raise UsageError(f"A rule is a class with a method update(self, theta, step), not {repr(rule)[:60]}.")
    try:
        inspect.signature(rule).bind(1)
    except TypeError, ValueError:
        raise UsageError(f"The rule {label!r} needs a method __init__(self, size).") from None
    ALGORITHMS[label] = Entry("Your own rule", own_method(label, rule))
