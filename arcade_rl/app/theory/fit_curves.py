"""A fit in one dimension."""

import numpy as np
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas
from arcade_rl.app.ui.layout import across
from arcade_rl.app.views import chart
from arcade_rl.lab.fit_study import SIDES, Outcome

XS = np.linspace(0, 1, SIDES[1])
X, Y = chart.Scale("x", 0, 1), chart.Scale("", -1.6, 1.6)
MOST_DRAWN = 60


def _curve(label: str, colour: theme.Colour, ys: np.ndarray, width: float = 2) -> chart.Series:
    return chart.Series(label, colour, XS, ys, width, head=False)


def draw_fit(canvas: Canvas, rect: FRect, outcome: Outcome) -> chart.Axes:
    terms, faint = outcome.best.phi.toarray().T * outcome.weights[:, None], theme.mix(theme.CARD, theme.PINK, 0.75)
    series = []
    for number, term in enumerate(terms[:: len(terms) // MOST_DRAWN + 1]):
        # Only where a feature is active, with the point on either side that brings it down to 0.
        active = np.flatnonzero(abs(term) > 0.004)
        span = slice(max(active[0] - 1, 0), active[-1] + 2) if len(active) else slice(0)
        series.append(chart.Series("weight × feature" * (not number), faint, XS[span], term[span], 1, head=False))
    series += [
        _curve("function", theme.TEXT, outcome.best.target),
        _curve("their sum", theme.BLUE, outcome.fitted, 3.5),
    ]
    axes = chart.lines(canvas, rect, X, Y, [*series, chart.Series("samples", theme.ORANGE, XS[:0], XS[:0])])
    with canvas.inside(axes.area):
        canvas.dots(
            axes.place(outcome.points[:, 0], outcome.heights), 3 if len(outcome.points) <= 100 else 1.8, theme.ORANGE
        )
    return axes


def draw_step(canvas: Canvas, rect: FRect, outcome: Outcome) -> chart.Axes:
    change = _curve("how far each value moves", theme.GOOD, spread := outcome.spread(), 3.5)
    y = chart.Scale("", -0.5, max(float(np.ceil(spread.max() * 2 + 0.1)) / 2, 1.5))
    axes = chart.lines(canvas, rect, X, y, [change._replace(band=(0 * spread, spread))])
    foot, tip = axes.place([outcome.setup.x] * 2, [0, 1])
    canvas.arrow(foot, tip, theme.ORANGE, 3)
    return axes


def draw_averager(canvas: Canvas, rect: FRect, target: np.ndarray, plain: tuple, normalised: tuple) -> None:
    reach = float(np.ceil(max(abs(plain[2]).max(), plain[3].max(), 1.6)))
    for (centres, heights, fitted, total), name, room in zip(
        (plain, normalised), ("plain", "normalised"), across(rect, ..., ..., gap=0), strict=True
    ):
        series = [
            _curve("", theme.TEXT, target),
            _curve(name, theme.BLUE, fitted, 3.5),
            _curve("Σ features", theme.PINK, total),
        ]
        axes = chart.lines(canvas, room, X, chart.Scale("", -reach, reach), series)
        canvas.dots(axes.place(centres[:, 0], heights), 3.5, theme.ORANGE)
