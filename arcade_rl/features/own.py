"""Features that a user writes as an ordinary Python function. A save holds their name, never their code."""

import functools
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, NamedTuple

import msgspec
import numpy as np

from arcade_rl.compiling import Array, compiled
from arcade_rl.compiling.callbacks import call_python, new_handle
from arcade_rl.errors import ChangedError, UsageError, convert_exit
from arcade_rl.features.family import Family, Features, check_size, of_afterstates, per_action
from arcade_rl.features.parts.gains import compute_gains, describe_outlier, measure_boundary
from arcade_rl.features.parts.layout import ScaledLayout
from arcade_rl.features.parts.scaling import unscaled
from arcade_rl.features.sparse import Phi
from arcade_rl.games.episodes import wander
from arcade_rl.games.task import Game, Task, copy_into
from arcade_rl.kept import Arrays, Saved, checked
from arcade_rl.options import about
from arcade_rl.registry import FEATURES, GAMES, Entry, game_name

SAMPLE = 200
"""States from random play, on which the typical ‖φ‖² is measured."""
MOST_PROBES = 1000


@compiled
class Called(NamedTuple):
    handle: int
    answer: Array
    gains: Array
    peaks: Array
    """Each feature's largest absolute value, at the probes or since they were last set."""
    probes: np.ndarray
    probed: Array
    """The first `probed[0]` probes are the sample, and then each state in which a feature was first active."""

    def encode(self, x: np.ndarray, phi: Phi) -> None:
        call_python(self.handle, 0, x, self.answer)
        phi.clear()
        novel = False
        for index in range(len(self.answer)):
            if self.answer[index] != 0:
                phi.push(index, self.answer[index] * self.gains[index])
                novel = novel or not self.peaks[index]
                self.peaks[index] = max(self.peaks[index], abs(self.answer[index]))
        if novel and self.probed[0] < len(self.probes):
            copy_into(self.probes[self.probed[0]], x)
            self.probed[0] += 1

    def probe(self, states: np.ndarray) -> np.ndarray:
        """Make these the probes. Returns φ of each."""
        answers = np.zeros((len(states), len(self.answer)))
        for state, answer in zip(states, answers, strict=True):
            call_python(self.handle, 0, state, answer)
        self.probes[: len(states)] = states
        self.probed[0] = len(states)
        self.peaks[:] = abs(answers).max(axis=0, initial=0)
        return answers


class Fingerprint(NamedTuple):
    """What the function gives at the probes. A save holds it, so that a change to the function is noticed."""

    called: Called
    label: str

    def arrays(self) -> Arrays:
        probes = self.called.probes[: self.called.probed[0]].copy()
        try:
            return {"own_probes": probes, "own_answers": self._answers(probes)}
        except Exception:  # The weights of a run that the function stopped are still worth saving.
            return {}

    def restore(self, saved: Saved) -> None:
        if "own_probes" in saved:
            now = self._answers(checked("own_probes", saved["own_probes"], self.called.probes, any_size=True))
            then = checked("own_answers", saved["own_answers"], now)
            # Another machine may round differently.
            if (abs(now - then) > 1e-6 * then[:, 1:]).any():
                raise ChangedError(
                    f"The function of the features {self.label!r} has changed since this agent was trained: it gives "
                    "other numbers. Register the function as it was, or train a new agent."
                )

    def _answers(self, probes: np.ndarray) -> np.ndarray:
        """Two numbers for each probe: a sum in which each feature counts differently, and their total size."""
        phi = self.called.probe(probes)
        return np.column_stack([(phi * (2 + np.sin(np.arange(phi.shape[1])))).sum(axis=1), abs(phi).sum(axis=1)])


@compiled
class AfterMove(NamedTuple):
    called: Called
    cells: Array

    def look(self, board: Game) -> None:
        for cell in range(len(self.cells)):
            self.cells[cell] = board.state[cell] * board.mover()

    def encode(self, cell: int, phi: Phi) -> None:
        self.cells[cell] = 1
        self.called.encode(self.cells, phi)
        self.cells[cell] = 0


class OwnFamily(Family, frozen=True):
    formerly: ClassVar[dict[str, str]] = {"scaled": "false"}
    label: ClassVar[str]
    game: ClassVar[str]
    names: ClassVar[tuple[str, ...]]
    function: ClassVar[Any]
    handles: ClassVar[dict[tuple[int, ...], int]]

    signature: Annotated[int, about("A checksum of the features' names, for saves", ge=0, le=2**32)] = 0
    scaled: Annotated[bool, about("Give very large and very small features a step size of their own")] = True

    def suits(self, task: Task) -> bool:
        return task.name == self.game

    def features(self, task: Any, actions: int | None = None) -> Features:
        if self.signature != _signature(self.names):
            raise UsageError(f"The features {self.label!r} had other names when this agent was trained.")
        board, size = task.players == 2, len(self.names)
        if not board and task.projection:
            raise UsageError(f"The features {self.label!r} see the state as it is, so a projection does not apply.")
        states = wander(task, np.random.default_rng(0), SAMPLE).astype(float)
        if board:
            states = states[states.any(axis=1)]
            states *= 2 * states.sum(axis=1, keepdims=True) - 1
        handle, length = self._handle((task.rows, task.columns) if board else states.shape[1:]), states.shape[1]
        probes = np.zeros((min(SAMPLE + size, MOST_PROBES), length))
        called = Called(handle, np.zeros(size), np.ones(size), np.zeros(size), probes, np.zeros(1, np.int64))
        if self.scaled:
            # Random play covers too little of a box of states to show each feature's size.
            is_box = not (board or task.external)
            spread = np.random.default_rng(0).uniform(task.low, task.high, states.shape) if is_box else states
            boundary_sizes = measure_boundary(task, lambda state: abs(called.probe(state[None])[0]))
            called.gains[:] = compute_gains(called.probe(spread) ** 2, boundary_sizes)
        sample = called.probe(states)
        basis = Features(
            AfterMove(called, np.zeros(length)) if board else called,
            size,
            size,
            float(((sample * called.gains) ** 2).sum(axis=1).mean()) or 1.0,
            self.names.__getitem__,
            constant=lambda: np.linalg.lstsq(sample, np.ones(len(sample)))[0],
            kept=(Fingerprint(called, self.label),),
            describe_outlier=functools.partial(describe_outlier, self.names, called.peaks, called.gains),
        )
        features = of_afterstates(basis) if board else per_action(basis, unscaled(length), task, actions)
        gains = np.repeat(called.gains, features.size // size)
        return replace(
            features, scaled=ScaledLayout(features.size, features.width, gains) if (gains != 1).any() else None
        )

    @classmethod
    def _handle(cls, shape: tuple[int, ...]) -> int:
        def call(_: int, x: np.ndarray, answer: np.ndarray) -> None:
            try:
                given = cls.function(x.reshape(shape).copy())
            except SystemExit as error:
                raise convert_exit(error) from error
            try:
                numbers = np.asarray(given, float)
            except TypeError, ValueError:
                numbers = np.empty(0)
            if numbers.shape != answer.shape or not math.isfinite(numbers.dot(numbers)):
                raise UsageError(
                    f"The features {cls.label!r} must give {len(answer)} finite numbers, one for each name, "
                    f"not {repr(given)[:80]}."
                )
            answer[:] = numbers

        if shape not in cls.handles:
            cls.handles[shape] = new_handle(call, owner=cls)
        return cls.handles[shape]


def _signature(names: Sequence[str]) -> int:
    return zlib.crc32(repr(tuple(names)).encode())


def register_features(name: str, function: Callable[[np.ndarray], Any], *, names: Sequence[str], game: str) -> None:
    """Let `features=name` mean `function`, which gives one number for each of `names`.

    For the car or a Gymnasium task, `function` gets the state, and each action has its own weights.
    For a board it gets the rows and columns after a move: 1 for the player who made it, −1 for the other.
    Registering a name again replaces it.
    """
    label, game = FEATURES.own_name(name), game_name(game)
    if not callable(function):
        raise UsageError(f"Features are a function of the state, not {repr(function)[:60]}.")
    listed = () if isinstance(names, str) else tuple(map(str, names))
    if not listed or len(set(listed)) < check_size(len(listed)):
        raise UsageError("names must be a list with a different name for each number that the function gives.")
    GAMES.load(game)
    signature = "signature", OwnFamily.__annotations__["signature"], _signature(listed)
    facts = {"label": label, "game": game, "names": listed, "function": staticmethod(function), "handles": {}}
    family = msgspec.defstruct("Own", [signature], bases=(OwnFamily,), namespace=facts, frozen=True)
    FEATURES[label] = Entry("Your own features", family)
