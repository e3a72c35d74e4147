"""Axes, legends and line charts."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pygame
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas, Point
from arcade_rl.app.ui.theme import Colour
from arcade_rl.judging.judge import Measure

LEGEND = 20
CROSS_SPACING = 12
SIGNED = "signed"
"""A palette that fades into the background at zero."""


def number(value: float) -> str:
    """Short enough for an axis."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e12:
            return f"{value / size:.3g}{suffix}"
    return f"{value + 0.0:.4g}".replace("-", "−")


@theme.cached(8)
def _palette(name: str) -> np.ndarray:
    signed = LinearSegmentedColormap.from_list(name, np.array([theme.BLUE, theme.WELL, theme.ORANGE]) / 255)
    return (signed if name == SIGNED else matplotlib.colormaps[name])(np.arange(256), bytes=True)[:, :3]


def shades(shares: np.ndarray, palette: str = "viridis") -> np.ndarray:
    return _palette(palette)[(np.nan_to_num(shares).clip(0, 1) * 255).astype(int)]


class Scale(NamedTuple):
    label: str
    low: float
    high: float
    log: bool = False
    """Logarithmic in 1 + the value, so that it can show 0."""
    step_limit: float | None = None
    """On an axis of steps to a goal, the value that means that the episodes were stopped before reaching it."""

    def share(self, values: Any) -> Any:
        low, high = self.low, self.high
        if self.log:
            values, low, high = np.log1p(np.maximum(values, 0)), np.log1p(low), np.log1p(high)
        return (values - low) / ((high - low) or 1)

    def value(self, share: float) -> float:
        if self.log:
            return (1 + self.low) * ((1 + self.high) / (1 + self.low)) ** share - 1
        return self.low + share * (self.high - self.low)


@functools.lru_cache(64)
def ticks(scale: Scale, most: int = 5) -> list[float]:
    if not scale.log:
        found = np.round(MaxNLocator(most, steps=[1, 2, 4, 5, 10]).tick_values(scale.low, scale.high), 9)
        return [tick for tick in found.tolist() if scale.low <= tick <= scale.high]
    for leading, stride in (((1, 2, 5), 1), ((1, 3), 1), ((1,), 1), ((1,), 2)):
        every = [0, *(first * 10.0**power for power in range(0, 13, stride) for first in leading)]
        marks = [tick for tick in every if scale.low <= tick <= scale.high]
        if len(marks) <= most + 2:
            break
    return marks


class Axes:
    """The plotting area within a rectangle that also holds the legend, ticks and labels."""

    def __init__(self, rect: FRect, x: Scale, y: Scale, legend: float = LEGEND) -> None:
        self.rect, self.x, self.y = rect, x, y
        self.area = FRect(rect.x + 56, rect.y + legend + 4, rect.w - 64, rect.h - legend - 38)

    def place(self, xs: Any, ys: Any) -> np.ndarray:
        area = self.area
        shares = np.column_stack([self.x.share(np.asarray(xs)), self.y.share(np.asarray(ys))])
        return area.bottomleft + np.nan_to_num(shares).clip(-1, 2) * (area.w, -area.h)

    def read(self, point: Point) -> tuple[float, float]:
        area = self.area
        return self.x.value((point[0] - area.x) / area.w), self.y.value((area.bottom - point[1]) / area.h)

    def draw(self, canvas: Canvas, grid: bool = True) -> None:
        area = self.area
        for tick in ticks(self.x):
            x = area.x + area.w * self.x.share(tick)
            canvas.box(FRect(x, area.bottom, 1, 4), theme.FAINT, 0)
            canvas.text(number(tick), (x, area.bottom + 11), 11.5, theme.MUTED, "center")
        for tick in ticks(self.y):
            y = area.bottom - area.h * self.y.share(tick)
            canvas.box(FRect(area.x - 4, y, 4 + area.w * grid, 1), theme.GRID if grid else theme.FAINT, 0)
            canvas.text(number(tick), (area.x - 7, y), 11.5, theme.MUTED, "midright")
        canvas.box(FRect(area.x, area.bottom, area.w, 1), theme.FAINT, 0)
        canvas.text(self.x.label, (area.centerx, area.bottom + 28), 12, theme.MUTED, "center")
        canvas.text(
            self.y.label, (self.rect.x + 6, area.centery), 12, theme.MUTED, "center", width=self.rect.h, upright=True
        )


def legend(canvas: Canvas, rect: FRect, entries: Sequence[tuple[str, Colour]], dashes: int = 0) -> float:
    """The last few entries may be dashed lines. Returns the height that it took."""
    x, y = rect.x, rect.y + 7
    for place, (label, colour) in enumerate(entries):
        if x > rect.x and x + 15 + canvas.measure(label, 12) > rect.right:
            x, y = rect.x, y + 17
        canvas.box(FRect(x, y - 5, 10, 10) if place < len(entries) - dashes else FRect(x, y, 10, 2), colour, 3)
        x = canvas.text(label, (x + 15, y), 12, theme.MUTED, width=rect.w - 15).right + 13
    return y + 13 - rect.y


@theme.cached(8)
def _ramp(palette: str, size: tuple[int, int]) -> pygame.Surface:
    return pygame.transform.smoothscale(pygame.surfarray.make_surface(_palette(palette)[:, None]), size)


def colour_bar(canvas: Canvas, at: Point, scale: Scale, palette: str = "viridis") -> None:
    low = canvas.text(f"{scale.label}   {number(scale.low)}", (at[0], at[1] + 7), 12, theme.MUTED)
    bar = FRect(low.right + 6, at[1] + 3, 90, 9)
    canvas.image(_ramp(palette, canvas.pixels(bar).size), bar.center)
    canvas.text(number(scale.high), (bar.right + 6, at[1] + 7), 12, theme.MUTED)


class Series(NamedTuple):
    label: str
    colour: Colour
    xs: np.ndarray
    ys: np.ndarray
    width: float = 2
    band: tuple[np.ndarray, np.ndarray] | None = None
    note: str = ""
    """Follows the label in the legend, but not in the read-out."""
    head: bool = True
    """Whether a dot marks its end, as on a curve that is still growing."""
    step_limit: float | None = None
    """Overrides the axis's `step_limit`, if it has one."""

    def find_timeouts(self, y: Scale) -> np.ndarray:
        """Return a mask of the points at which the goal was not reached."""
        return np.zeros(len(self.ys), bool) if y.step_limit is None else self.ys == (self.step_limit or y.step_limit)


class Guide(NamedTuple):
    label: str
    colour: Colour
    level: float


def measured(measure: Measure, series: Sequence[Series]) -> tuple[Scale, list[Guide]]:
    """The axis on which to chart a judge's measure, and its guides."""
    levels = [*(measure.span or ()), *(level for _, level in measure.guides)]
    values = np.concatenate([levels, *(item.ys for item in series)])
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    if not measure.span:
        low, high = low - (margin := (high - low) / 20 or 1), high + margin
    label = measure.label[0].lower() + measure.label[1:] + " (log scale)" * measure.log
    colours = [theme.YELLOW] * (len(measure.guides) - 1) + [theme.TEXT]
    guides = [Guide(name, colour, level) for (name, level), colour in zip(measure.guides, colours, strict=False)]
    step_limit = measure.step_limit if measure.step_limit < np.inf else None
    return Scale(label, low, high, measure.log, step_limit), guides


def _draw_curve(canvas: Canvas, points: np.ndarray, timeouts: np.ndarray, item: Series) -> None:
    """Draw `points` as a line, with crosses in its place where `timeouts` is true."""
    for segment in np.split(points, np.flatnonzero(timeouts[:-1] & timeouts[1:]) + 1):
        if len(segment) > 1:
            canvas.line(segment, item.colour, item.width)
    crosses = points[timeouts]
    for cross in crosses[np.unique(crosses[:, 0] // CROSS_SPACING, return_index=True)[1]]:
        canvas.text("×", cross.tolist(), 16, item.colour, "center", bold=True)
    if item.head and not timeouts[-1]:
        canvas.disc(points[-1], 1.5 + item.width, item.colour)


def lines(canvas: Canvas, rect: FRect, x: Scale, y: Scale, series: Sequence[Series], guides: Sequence[Guide] = (),
          marker: float | None = None) -> Axes:  # fmt: skip
    """Curves with dashed guides across them, and perhaps an upright marker. One with no label is not in the legend."""
    entries = [(item.label + item.note, item.colour) for item in series if item.label]
    entries += [(item.label, item.colour) for item in guides]
    axes = Axes(rect, x, y, legend(canvas, rect, entries, len(guides)))
    area, series = axes.area, [item for item in series if len(item.xs)]
    with canvas.inside(area):
        for item in series:
            if item.band and len(item.xs) > 1:
                edge = [axes.place(item.xs, item.band[0]), axes.place(item.xs, item.band[1])[::-1]]
                canvas.wash(np.concatenate(edge), item.colour, 0.16)
    axes.draw(canvas)
    with canvas.inside(area.inflate(8, 8)):
        for guide in guides:
            level = area.bottom - area.h * y.share(guide.level)
            for left in range(int(area.x), int(area.right) - 6, 12):
                canvas.box(FRect(left, level, 7, 1.5), guide.colour, 0)
        limit_levels = {}
        for item in series:
            points = axes.place(item.xs, item.ys)
            timeouts = item.find_timeouts(y)
            _draw_curve(canvas, points, timeouts, item)
            if timeouts.any():
                limit_levels[item.step_limit or y.step_limit] = points[timeouts.argmax(), 1]
        for step_limit, level in limit_levels.items():
            text = f"× goal not reached in {step_limit:,g} steps"
            canvas.text(text, (area.x + 6, level + 12), 11.5, theme.MUTED, width=area.w - 6)
        if marker is not None:
            canvas.box(FRect(area.x + area.w * max(x.share(marker), 0), area.y, 1.5, area.h), theme.TEXT, 0)
    if series and area.collidepoint(canvas.mouse):
        canvas.box(FRect(canvas.mouse[0], area.y, 1, area.h), theme.FAINT, 0)
        notes = []
        for item in (item for item in series if item.label):
            nearest = np.abs(item.xs - axes.read(canvas.mouse)[0]).argmin()
            canvas.disc(axes.place(item.xs[nearest], item.ys[nearest])[0], 4, item.colour)
            value = "goal not reached" if item.find_timeouts(y)[nearest] else f"{item.ys[nearest]:,.4g}"
            notes.append(f"{item.label}: {value} at {item.xs[nearest]:,.{0 if x.high > 5 else 2}f}")
        canvas.readout = "\n".join(notes)
    return axes
