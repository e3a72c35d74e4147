"""What a feature family is: options that build `Features` for a task."""

import functools
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.random import Generator

from arcade_rl.errors import UsageError
from arcade_rl.features.parts.coders import Afterstates, PerAction
from arcade_rl.features.parts.layout import LaneLayout, Layout, ScaledLayout
from arcade_rl.features.parts.scaling import Scaling, scaling_for
from arcade_rl.games.task import BoxTask, Task
from arcade_rl.games.tic_tac_toe import TicTacToe
from arcade_rl.kept import Kept
from arcade_rl.options import Options
from arcade_rl.registry import FEATURES

MAX_FEATURES = 5_000_000


class Slots(Protocol):
    """Features that get their weights as they are met, and so can run out of room."""

    @property
    def learning(self) -> np.ndarray:
        """New features get weights only while its one entry is true. Looking adds nothing."""

    @property
    def crowded(self) -> np.ndarray:
        """Its one entry turns true once the next step might not fit."""


@dataclass(frozen=True)
class Features:
    coder: Any
    """The part that writes φ: one of the three kinds in `parts/coders.py`."""
    size: int
    width: int
    """The most features that are active at once."""
    norm: float
    """The typical ‖φ‖², by which α is divided."""
    name: Callable[[int], str]
    binary: bool = False
    constant: Callable[[], np.ndarray] | None = None
    """Gives the weights that make every value about 1. Binary features can do without it."""
    smooth: bool = False
    """Whether many neighbouring features are active together, which lanes handle faster."""
    in_lanes: Callable[[], Features] | None = None
    """Builds the same features in lanes."""
    lanes: LaneLayout | None = None
    """Set if that is how this coder writes them."""
    scaled: ScaledLayout | None = None
    """Set if the coder multiplies some features by a gain."""
    per_action: bool = False
    """Whether each action has weights of its own."""
    kept: tuple[Kept, ...] = ()
    calibrate: Callable[[Generator], object] = lambda rng: None
    """Called once, before the first step of training."""
    slots: Slots | None = None
    describe_outlier: Callable[[], str] = lambda: ""
    """After divergence: advice that names a feature which grew too large, if one did."""

    @functools.cached_property
    def layout(self) -> Layout:
        return self.lanes or self.scaled or Layout(self.size, self.width)

    def count(self, task: Task) -> int:
        """The number of features, however many weights each has."""
        return self.size // len(task.actions) if self.per_action else self.size

    def fastest(self) -> Features:
        return self.in_lanes() if self.in_lanes else self

    def ones(self) -> np.ndarray:
        return self.constant() if self.constant else np.full(self.size, 1 / self.norm)


class Family(Options, frozen=True):
    any_board: ClassVar[bool] = False
    """Whether its weights mean the same on every board with the same number in a row."""
    formerly: ClassVar[dict[str, str]] = {}
    """What a save means by leaving out an option that was added later."""

    def suits(self, task: Task) -> bool:
        raise NotImplementedError

    def features(self, task: Any, actions: int | None = None) -> Features:
        """φ(s, a), with a `Coder`. Prediction asks for the weights of one action only."""
        raise NotImplementedError


class BoxFamily(Family, frozen=True):
    """A family for states of a few real numbers, which it sees scaled to the unit cube."""

    def basis(self, dimensions: tuple[str, ...]) -> Features:
        """φ(x), with a `PointCoder`."""
        raise NotImplementedError

    def suits(self, task: Task) -> bool:
        return isinstance(task, BoxTask)

    def features(self, task: BoxTask, actions: int | None = None) -> Features:
        scaling, dimensions = scaling_for(task)
        try:
            return per_action(self._for_each_category(task, dimensions), scaling, task, actions)
        except UsageError as error:
            if len(dimensions) > 4 and "projection" not in str(error):
                raise UsageError(f"{error} A projection, such as pca:dims=4, leaves fewer dimensions.") from None
            raise

    def _for_each_category(self, task: BoxTask, dimensions: tuple[str, ...]) -> Features:
        """Categories have no order, so where they stand beside real numbers each gets its own copy of the features."""
        real = len(dimensions if task.projection else task.continuous())
        if real == len(dimensions) or (basis := self.basis(dimensions[:real])).slots:
            return self.basis(dimensions)
        groups, counts = FEATURES.load("aggregation"), filter(None, task.values)
        axes = [groups(cells=count).axis(d, dimensions[d]) for d, count in enumerate(counts, real)]
        return pkgutil.resolve_name("arcade_rl.features.parts.tensor_product:tensor_product")([*axes, basis])


class BoardFamily(Family, frozen=True):
    """A family for boards, which it sees as afterstates: after a move, from the side of the player who made it."""

    any_board = True

    def basis(self, task: TicTacToe) -> Features:
        """φ(afterstate), with an `AfterstateCoder`."""
        raise NotImplementedError

    def suits(self, task: Task) -> bool:
        return isinstance(task, TicTacToe)

    def features(self, task: TicTacToe, actions: int | None = None) -> Features:
        return of_afterstates(self.basis(task))


def per_action(basis: Features, scaling: Scaling, task: BoxTask, actions: int | None) -> Features:
    """Give each action weights of its own. With a single action, the values are V(s)."""
    count, in_lanes = actions or len(task.actions), basis.in_lanes
    return replace(
        basis,
        coder=PerAction(scaling, basis.coder, basis.layout.new_phi(), tuple(range(count))),
        size=basis.size * count,
        name=lambda index: basis.name(index // count),
        constant=lambda: np.repeat(basis.ones(), count),
        in_lanes=in_lanes and (lambda: per_action(in_lanes(), scaling, task, actions)),
        lanes=basis.lanes and replace(basis.lanes, size=basis.size * count, actions=count),
        per_action=True,
        kept=(*basis.kept, scaling.kept()),
        calibrate=functools.partial(scaling.calibrate, task),
    )


def of_afterstates(basis: Features) -> Features:
    return replace(basis, coder=Afterstates(basis.coder, basis.layout.new_phi()))


def leading_ones(size: int, count: int = 1) -> Callable[[], np.ndarray]:
    """The `constant` of features whose first few always sum to 1."""
    return lambda: 1.0 * (np.arange(size) < count)


def check_size(size: int) -> int:
    if size > MAX_FEATURES:
        count, memory = (f"{size:,}", f"{size * 8 / 1e9:,.2f} GB") if size < 1e15 else ("over 10^15", "petabytes")
        raise UsageError(
            f"That makes {count} features, which would need {memory} for one vector of weights; "
            f"the limit is {MAX_FEATURES:,} features."
        )
    return size
