"""What the screens show about a policy over a plane of states. Most of it is slow enough to be a job."""

import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pygame import Surface

from arcade_rl.app.ui import theme
from arcade_rl.app.views import state_map, surface
from arcade_rl.app.views.state_map import Footprint, Plane
from arcade_rl.compiling.parts import parts_of
from arcade_rl.features.parts.scaling import UnitBox
from arcade_rl.features.rbf import Gaussians
from arcade_rl.features.sparse import new_phi
from arcade_rl.features.tiles import Tilings
from arcade_rl.judging.judge import judge_of
from arcade_rl.learners.fitted_q.forest import Forest
from arcade_rl.training.player import Player, linear_player

FINE, COARSE, MESH_SIDE = 129, 17, 33
GLOW_WORK, MOST_WEIGHTS = 100_000, 200_000
"""A glow is worked out in every frame, from at most this many features' values and this many weights."""
DEEPEST_CUT = 7
MOST_SHAPES = 100
REAL_TIME = 30
"""Steps a second, as Gymnasium draws them."""
TIE = 0.5
"""Optimal values are interpolated, so those within this many steps count as equal."""
POLICY, OPTIMAL, ERROR, LAG = "Policy", "Optimal", "Error", "Lag"


def plane(player: Player) -> Plane:
    task: Any = player.task
    return state_map.plane_of(task)


def optimum(player: Player) -> Player:
    best = judge_of(player.task).optimal()
    assert best is not None
    return best


def side_for(player: Player) -> int:
    """The points across a map. It is coarse until the player's machine code has come."""
    return FINE if player.is_quick else COARSE


@functools.lru_cache(4)
def _values(player: Player, side: int) -> np.ndarray:
    return np.nan_to_num(player.values(plane(player).grid(side))).clip(-1e9, 1e9).reshape(side, side, -1)


def _optimal_values(player: Player, gamma: float, side: int) -> np.ndarray:
    """They count steps, which are discounted as the agent's are so that the two can be compared."""
    steps = -_values(optimum(player), side)
    return -steps if gamma == 1 else (gamma**steps - 1) / (1 - gamma)


@functools.lru_cache(2)
def _optimal_actions(best: Player, side: int) -> np.ndarray:
    """Steps are whole, so actions tie in thin bands that would draw as stripes. The best one nearby settles a tie."""
    values, near = _values(best, side), side // 32
    losses = values.max(axis=-1, keepdims=True) - values
    padded = np.pad(losses.clip(0, 1), ((near, near), (near, near), (0, 0)), "edge")
    nearby = sliding_window_view(padded, (2 * near + 1,) * 2, (0, 1)).sum(axis=(-2, -1))
    actions = np.where(losses <= TIE, nearby, np.inf).argmin(axis=-1)
    return np.where(nearby.any(axis=-1), actions, state_map.NO_PREFERENCE)


def unit(gamma: float) -> str:
    return "cost" if gamma == 1 else "discounted cost"


def picture(player: Player, side: int, mode: str, gamma: float, size: tuple[int, int]) -> state_map.Picture:
    if mode == OPTIMAL:
        values, actions = _optimal_values(player, gamma, side), _optimal_actions(optimum(player), side)
        return state_map.policy_picture(plane(player), values, size, actions)
    values = _values(player, side)
    if mode == POLICY:
        return state_map.policy_picture(plane(player), values, size)
    errors = _optimal_values(player, gamma, side).max(axis=-1) - values.max(axis=-1)
    return state_map.error_picture(plane(player), values, errors, size, f"learned − optimal {unit(gamma)}")


def lag_picture(latest: Player, target: Player, side: int, size: tuple[int, int]) -> state_map.Picture:
    values = _values(latest, side)
    ahead = values.max(axis=-1) - _values(target, side).max(axis=-1)
    return state_map.error_picture(plane(latest), values, ahead, size, "network − target network")


def transitions(stored: np.ndarray, player: Player, size: tuple[int, int], scale: float) -> Surface:
    return state_map.transitions(plane(player), stored, size, scale)


def mesh(player: Player, side: int, mode: str, gamma: float, camera: surface.Camera,
         size: tuple[int, int]) -> surface.Mesh:  # fmt: skip
    values = _optimal_values(player, gamma, side) if mode == OPTIMAL else _values(player, side)
    stride = side // MESH_SIDE + 1
    return surface.build(-values[::stride, ::stride].max(axis=-1), camera, size)


def _laid_on_the_map(player: Player, kind: type) -> list:
    """The agent's parts of this kind, unless a projection has turned its features away from the map's axes."""
    found = list(parts_of(player.q))
    return [part for part in found if isinstance(part, kind)] * any(isinstance(part, UnitBox) for part in found)


def shapes(player: Player, state: tuple[float, ...]) -> Footprint | None:
    """The active tiles or kernels, if there are few enough to draw. This is quick enough for every frame."""
    if player.features is None or player.features.width > MOST_SHAPES or len(state) != 2:
        return None
    point = np.clip([plane(player).x.share(state[0]), plane(player).y.share(state[1])], 0, 1)
    for tilings in _laid_on_the_map(player, Tilings):
        places = np.array([tilings.locate(index)[1] for index in _encode(tilings, point)[0].tolist()])
        corners = (places - tilings.offsets.T) / tilings.tiles
        return Footprint(tiles=np.hstack([corners, corners + 1 / tilings.tiles]).tolist())
    if len(axes := _laid_on_the_map(player, Gaussians)) != 2:
        return None
    (across, wide), (up, high) = (_encode(axis, point) for axis in axes)
    centres = np.meshgrid(axes[0].centres[across], axes[1].centres[up], indexing="ij")
    shares = np.outer(wide, high) / (wide.max() * high.max() or 1)
    return Footprint(kernels=np.stack([*centres, shares], axis=-1).reshape(-1, 3).tolist())


def _encode(coder: Tilings | Gaussians, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    phi = new_phi(MOST_SHAPES)
    coder.encode(point, phi)
    return phi.active()


def _spread(player: Player, fill: Callable[[Player], np.ndarray | None]) -> np.ndarray | None:
    """The values over the map under other weights, summed over the actions. This is quick enough for every frame."""
    if (features := player.features) is None or features.size > MOST_WEIGHTS or not player.is_quick:
        return None
    # A player of its own, because a job may be busy with the other.
    weights = fill(linear_player(player.task, features, np.zeros(features.size)))
    if weights is None or len(weights) != features.size:
        return None
    side = int(np.clip((GLOW_WORK / features.width) ** 0.5, 16, 80))
    values = linear_player(player.task, features, weights).values(plane(player).grid(side))
    return np.nan_to_num(values).sum(axis=1).reshape(side, side)


def reach(player: Player, state: tuple[float, ...], size: tuple[int, int]) -> Footprint | None:
    """For any family, how far an update here reaches. With φ(s) as its weights, the value at x is φ(s)·φ(x)."""

    def phi(blank: Player) -> np.ndarray:
        indices, values = blank.phi(np.array(state), 0)
        return np.bincount(indices, values, blank.linear[1].size)

    overlap = _spread(player, phi)
    return None if overlap is None else Footprint(glow=state_map.glow(overlap, size, theme.TEXT))


def traces(player: Player, z: np.ndarray | None, size: tuple[int, int]) -> Surface | None:
    """z·φ(x): how far the next error will move the values at each state."""
    credit = None if z is None else _spread(player, lambda _: z)
    colour = (255, 240, 90) if theme.NAME == theme.DARK else (190, 0, 110)
    return None if credit is None else state_map.glow(np.sqrt(credit.clip(0)), size, colour)


@functools.lru_cache(2)
def cuts(player: Player) -> list[tuple[float, float, float, float]]:
    """The first cuts of a forest's first tree, in the unit square."""
    found = []
    for forest in _laid_on_the_map(player, Forest) * (len(plane(player).start) == 2):
        boxes = [(int(forest.roots[0]), [0.0, 0.0], [1.0, 1.0], 0)]
        for node, low, high, depth in boxes:
            axis, below, above = forest.links[node].tolist()
            if axis >= 0 and depth < DEEPEST_CUT:
                start, end = low.copy(), high.copy()
                start[axis] = end[axis] = (float(forest.thresholds[node]) + 1) / 2
                found.append((start[0], start[1], end[0], end[1]))
                boxes += [(node + below, low, end, depth + 1), (node + above, start, high, depth + 1)]
    return found


class Drive(NamedTuple):
    """One greedy episode, to be played back."""

    path: np.ndarray
    actions: np.ndarray
    arrived: bool
    began: float

    @property
    def steps(self) -> int:
        return len(self.actions)

    @property
    def elapsed(self) -> float:
        """In steps of real time."""
        return (time.monotonic() - self.began) * REAL_TIME

    def at(self, step: float) -> tuple[np.ndarray, int]:
        """The path so far, ending between two steps, and the action being applied."""
        if step >= self.steps:
            return self.path, 1
        whole = int(step)
        between = self.path[whole] + (step - whole) * (self.path[whole + 1] - self.path[whole])
        return np.vstack([self.path[: whole + 1], between]), int(self.actions[whole])


def drive(player: Player, start: tuple[float, ...] = ()) -> Drive:
    limit = 2 * player.task.time_limit
    path, actions = player.trajectory(np.array(start or plane(player).start), limit)
    return Drive(path, actions, len(actions) < limit, time.monotonic())
