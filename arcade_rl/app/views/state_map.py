"""A state space: a policy or values over it, with paths and active features on top."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame
from pygame import FRect, Surface

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas
from arcade_rl.app.ui.theme import Colour
from arcade_rl.app.views import chart
from arcade_rl.app.views.chart import Axes, Scale
from arcade_rl.games.task import BoxTask

NO_PREFERENCE = -1
MOST_OUTLINES, MOST_STEPS = 9, 400


class Plane(NamedTuple):
    """The first two dimensions of a task's states. Any others stay as they are at the start."""

    x: Scale
    y: Scale
    start: tuple[float, ...]
    actions: tuple[str, ...]

    def state(self, x: float, y: float) -> tuple[float, ...]:
        inside = float(np.clip(x, self.x.low, self.x.high)), float(np.clip(y, self.y.low, self.y.high))
        return (*inside, *self.start[2:])[: len(self.start)]

    def points(self, states: np.ndarray) -> np.ndarray:
        """Where states lie on it. Those of one dimension lie along its middle."""
        return np.column_stack([states, np.full(len(states), 0.5)])[:, :2]

    def grid(self, side: int) -> np.ndarray:
        xs, ys = np.meshgrid(*(np.linspace(scale.low, scale.high, side) for scale in (self.x, self.y)), indexing="ij")
        return np.column_stack([xs.ravel(), ys.ravel(), np.tile(self.start[2:], (side**2, 1))])[:, : len(self.start)]

    def describe(self, x: float, y: float) -> str:
        return ", ".join(f"{scale.label} {at:.3g}" for scale, at in ((self.x, x), (self.y, y)) if scale.label)

    @property
    def colours(self) -> list[Colour]:
        """One for each action, and last that of no preference."""
        return [*(theme.ACTIONS[action % len(theme.ACTIONS)] for action in range(len(self.actions))), theme.BLANK]


@functools.lru_cache(8)
def plane_of(task: BoxTask) -> Plane:
    scales = [*map(Scale, task.dimensions, task.low, task.high, strict=True), Scale("", 0, 1)]
    return Plane(scales[0], scales[1], tuple(task.typical_start().tolist()), task.actions)


class Picture(NamedTuple):
    plane: Plane
    image: Surface
    values: np.ndarray
    """[x, y, action]"""
    errors: np.ndarray | None = None
    scale: Scale | None = None


class Footprint(NamedTuple):
    """The active features, in the unit square. One of these is filled in."""

    tiles: Sequence[tuple[float, float, float, float]] = ()
    """Left, bottom, right and top."""
    kernels: Sequence[tuple[float, float, float]] = ()
    """Each centre, and its activation as a share of the largest."""
    glow: Surface | None = None
    """For other families, φ(s)·φ(x): how far an update here reaches."""


class Overlay(NamedTuple):
    """What the learner has besides its values. Points are states on the plane."""

    traces: Surface | None = None
    stored: Surface | None = None
    replayed: np.ndarray | None = None
    cuts: Sequence[tuple[float, float, float, float]] = ()
    """Each a line's two ends, in the unit square."""


def axes(rect: FRect, plane: Plane) -> Axes:
    return Axes(rect, plane.x, plane.y)


def stretch(colours: np.ndarray, size: tuple[int, int]) -> Surface:
    small = Surface(colours.shape[:2], depth=32)
    pygame.surfarray.blit_array(small, colours[:, ::-1].astype(np.uint8))
    return pygame.transform.smoothscale(small, size)


def policy_picture(
    plane: Plane, values: np.ndarray, size: tuple[int, int], choices: np.ndarray | None = None
) -> Picture:
    if choices is None:
        choices = np.where(np.ptp(values, axis=-1) == 0, NO_PREFERENCE, values.argmax(axis=-1))
    return Picture(plane, stretch(np.array(plane.colours, np.uint8)[choices.repeat(2, 0).repeat(2, 1)], size), values)


def error_picture(plane: Plane, values: np.ndarray, errors: np.ndarray, size: tuple[int, int], label: str) -> Picture:
    reach = float(f"{np.percentile(np.abs(errors), 98):.1g}") or 1.0
    scale = Scale(label, -reach, reach)
    return Picture(plane, stretch(chart.shades(scale.share(errors), chart.SIGNED), size), values, errors, scale)


def glow(strength: np.ndarray, size: tuple[int, int], colour: Colour) -> Surface:
    """A veil that is thickest where the strength is greatest."""
    small = Surface(strength.shape, pygame.SRCALPHA)
    small.fill(colour)
    pygame.surfarray.pixels_alpha(small)[:] = 225 * (strength / (np.abs(strength).max() or 1)).clip(0, 1)[:, ::-1]
    return pygame.transform.smoothscale(small, size)


def transitions(plane: Plane, stored: np.ndarray, size: tuple[int, int], scale: float) -> Surface:
    """A dot where each began, and for some a line to where they ended. `stored` is [transition, from or to, axis]."""
    canvas = Canvas(Surface(size, pygame.SRCALPHA), scale)
    canvas.surface.fill((*theme.TEXT, 0))
    frame = axes(FRect((0, 0), size), plane)
    frame.area = frame.rect  # The picture has no margins for ticks and labels.
    steps = frame.place(*plane.points(stored.reshape(-1, stored.shape[2])).T).reshape(-1, 2, 2)
    for start, end in steps[:: len(steps) // MOST_STEPS + 1].tolist():
        pygame.draw.aaline(canvas.surface, theme.TEXT, start, end)
    canvas.dots(steps[:, 0] / scale, 1.2, theme.TEXT)
    return canvas.surface


def draw(canvas: Canvas, rect: FRect, picture: Picture, paths: Sequence[tuple[np.ndarray, Colour]],
         footprint: Footprint | None = None, overlay: Overlay | None = None) -> None:  # fmt: skip
    plane = picture.plane
    frame = axes(rect, plane)
    area = frame.area
    if picture.scale:
        chart.colour_bar(canvas, rect.topleft, picture.scale, chart.SIGNED)
    else:
        chart.legend(canvas, rect, list(zip((*plane.actions, "no preference"), plane.colours, strict=True)))
    with canvas.inside(area):
        canvas.image(picture.image, area.topleft, "topleft")
        if overlay:
            _draw_overlay(canvas, frame, overlay)
        if footprint:
            _draw_footprint(canvas, area, footprint)
        for path, colour in paths:
            draw_path(canvas, frame, plane.points(path), colour)
    frame.draw(canvas, grid=False)
    if area.collidepoint(canvas.mouse):
        x, y = frame.read(canvas.mouse)
        last = len(picture.values) - 1
        cell = round(plane.x.share(x) * last), round(plane.y.share(y) * last)
        values = zip(plane.actions, picture.values[cell], strict=True)
        notes = [plane.describe(x, y)]
        notes.append("Q: " + ", ".join(f"{action} {value:.1f}" for action, value in values))
        notes += [] if picture.errors is None else [f"error {picture.errors[cell]:+.1f}"]
        canvas.readout = "\n".join(notes)


def draw_path(canvas: Canvas, frame: Axes, path: np.ndarray, colour: Colour) -> None:
    points = frame.place(path[:, 0], path[:, 1])
    canvas.line(points, colour, 2.2)
    canvas.disc(points[-1], 6, theme.PAGE)
    canvas.disc(points[-1], 4.5, colour)


def _draw_footprint(canvas: Canvas, area: FRect, footprint: Footprint) -> None:
    tiles = [
        FRect(area.x + left * area.w, area.bottom - top * area.h, (right - left) * area.w, (top - bottom) * area.h)
        for left, bottom, right, top in footprint.tiles
    ]
    for tile in tiles:
        canvas.veil(tile, theme.TEXT, 0.8 / max(len(tiles), 2))
    for tile in tiles[:: len(tiles) // MOST_OUTLINES + 1]:
        canvas.outline(tile, theme.TEXT, 0, 1)
    if tiles:
        canvas.outline(tiles[0].inflate(3, 3), theme.CARD, 0, 5)
        canvas.outline(tiles[0], theme.TEXT, 0, 2.5)
        _draw_tiling(canvas, area, tiles[0])
    for x, y, share in footprint.kernels:
        canvas.disc((area.x + x * area.w, area.bottom - y * area.h), 2 + 10 * share**0.5, theme.TEXT, rim=2)
    if footprint.glow:
        canvas.image(footprint.glow, area.topleft, "topleft")


def _draw_tiling(canvas: Canvas, area: FRect, tile: FRect) -> None:
    """The whole grid of which this is one tile."""
    if min(tile.size) > 6:
        for x in np.arange(area.x + (tile.x - area.x) % tile.w, area.right, tile.w):
            canvas.veil(FRect(x, area.y, 1, area.h), theme.TEXT, 0.4)
        for y in np.arange(area.y + (tile.y - area.y) % tile.h, area.bottom, tile.h):
            canvas.veil(FRect(area.x, y, area.w, 1), theme.TEXT, 0.4)


def _draw_overlay(canvas: Canvas, frame: Axes, overlay: Overlay) -> None:
    area = frame.area
    if overlay.traces:
        canvas.veil(area, theme.CARD, 0.55)
        canvas.image(overlay.traces, area.topleft, "topleft")
    for left, bottom, right, top in overlay.cuts:
        line = FRect(
            area.x + left * area.w, area.bottom - top * area.h, (right - left) * area.w, (top - bottom) * area.h
        )
        canvas.box(line.inflate(1.5, 1.5), theme.TEXT, 0)
    if overlay.stored:
        canvas.image(overlay.stored, area.topleft, "topleft")
    if overlay.replayed is not None:
        canvas.dots(points := frame.place(*overlay.replayed[:MOST_STEPS].T), 5, theme.CARD)
        canvas.dots(points, 3.5, theme.BAD)
