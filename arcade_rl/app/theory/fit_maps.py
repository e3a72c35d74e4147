"""A fit in two dimensions."""

import numpy as np
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas
from arcade_rl.app.ui.layout import across
from arcade_rl.app.views import chart, state_map
from arcade_rl.lab.fit_study import LIMIT, SIDES, Outcome

SIDE = SIDES[2]
X, Y = chart.Scale("x", 0, 1), chart.Scale("y", 0, 1)
FACTOR = 46


def _map(canvas: Canvas, rect: FRect, label: str, values: np.ndarray, reach: float, bar: bool = True) -> chart.Axes:
    axes, scale = chart.Axes(rect, X, Y), chart.Scale(label, -reach, reach)
    colours = chart.shades(scale.share(values.reshape(SIDE, SIDE)), chart.SIGNED)
    canvas.image(state_map.stretch(colours, canvas.pixels(axes.area).size), axes.area.topleft, "topleft")
    axes.draw(canvas, grid=False)
    if bar:
        chart.colour_bar(canvas, rect.topleft, scale, chart.SIGNED)
    else:
        canvas.text(label, (rect.x, rect.y + 7), 12, theme.MUTED)
    return axes


def draw_fit(canvas: Canvas, rect: FRect, outcome: Outcome) -> chart.Axes:
    left, right = across(rect, ..., ..., gap=8)
    axes = _map(canvas, left, "function, samples", outcome.best.target, LIMIT, bar=False)
    canvas.dots(axes.place(*outcome.points.T), 1.4, theme.TEXT)
    _map(canvas, right, "the fit", outcome.fitted, LIMIT)
    return axes


def draw_step(canvas: Canvas, rect: FRect, outcome: Outcome) -> chart.Axes:
    axes = _map(canvas, rect, "how far each value moves", outcome.spread(), 1)
    canvas.disc(axes.place(outcome.setup.x, outcome.setup.y)[0], 7, theme.TEXT, rim=2.5)
    return axes


def draw_product(canvas: Canvas, rect: FRect, outcome: Outcome) -> chart.Axes:
    """The feature that adds most to the value at the chosen point. Any row and column of a product are its factors."""
    phi, local = outcome.phi_at_point(), outcome.setup.features in ("rbf", "normalised-rbf", "tiles", "aggregation")
    index = int(abs(phi if local else phi * outcome.weights).argmax())
    feature = outcome.best.phi[:, [index]].toarray().reshape(SIDE, SIDE)
    i, j = np.unravel_index(abs(feature).argmax(), feature.shape)
    peak = feature[i, j] or 1.0
    room = FRect(rect.x, rect.y + FACTOR - 14, rect.w - FACTOR, rect.h - FACTOR + 14)
    axes = _map(canvas, room, "", feature, abs(peak), bar=False)
    area, along = axes.area, np.linspace(0, 1, SIDE)
    for upright, factor in enumerate((feature[:, j] / abs(peak), feature[i] / peak)):
        height = 5 + (FACTOR - 8) * (factor - min(factor.min(), 0)) / (np.ptp([*factor, 0]) or 1)
        points = (
            (area.right + height, area.bottom - along * area.h)
            if upright
            else (area.x + along * area.w, area.y - height)
        )
        canvas.line(np.column_stack(points), theme.PINK if upright else theme.GOOD, 3)
    entries = [
        ("factor of x", theme.GOOD),
        ("factor of y", theme.PINK),
        (f"their product; weight {outcome.weights[index]:.2g}", theme.ORANGE),
    ]
    chart.legend(canvas, rect.move(0, -4), entries)
    return axes
