"""The panels of the Predict screen. Each gets the setup, and the moments up to the one on show."""

import numpy as np
from pygame import FRect, Vector2

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas
from arcade_rl.app.ui.layout import across, take
from arcade_rl.app.views import chart
from arcade_rl.lab import prediction_study
from arcade_rl.lab.prediction_study import Moment, Setup

STATES, SHOWN = chart.Scale("state", 0, 1000), slice(None, None, 2)
VALUES = chart.Scale("value", -1, 1)


def _over_states(label: str, colour: theme.Colour, values: np.ndarray, width: float = 2) -> chart.Series:
    return chart.Series(label, colour, np.arange(1, len(values) + 1)[SHOWN], values[SHOWN], width, head=False)


def _draw_methods(canvas: Canvas, rect: FRect, setup: Setup, moments: list[Moment]) -> None:
    now, room = (moments[-1], canvas.card(rect, "On the same episodes", "RMS errors; the thin line is the truth"))
    _, *places = across(room, 30, *[...] * len(now.learned), gap=8)
    for (name, learned), colour, place in zip(now.learned.items(), theme.SERIES, places, strict=False):
        canvas.text(name, take(place, 16, 2).center, 13.5, colour, "center", bold=True)
        canvas.text(
            "diverged" if learned.diverged else f"{learned.error:.3f}", take(place, 16, 4).center, 13.5, anchor="center"
        )
        axes = chart.Axes(place, STATES, VALUES)
        axes.area = FRect(place.topleft, (place.w, place.h - 16))
        canvas.box(axes.area, theme.WELL, 4)
        with canvas.inside(axes.area):
            for curve in (
                _over_states("", theme.TEXT, now.true_values, 1.2),
                _over_states("", colour, learned.values, 3),
            ):
                canvas.line(axes.place(curve.xs, curve.ys), curve.colour, curve.width)
        canvas.text("state 1 to 1,000", (place.centerx, place.bottom - 5), 12, theme.MUTED, "center")
    for level in (-1, 0, 1):
        canvas.text(
            chart.number(level),
            (room.x + 28, axes.area.centery - level * (axes.area.h / 2 - 8)),
            12,
            theme.MUTED,
            "midright",
        )


def _draw_values(canvas: Canvas, rect: FRect, setup: Setup, moments: list[Moment]) -> None:
    now = moments[-1]
    visits = _over_states(
        "share of visits d(s)", theme.FAINT, (now.shares / np.percentile(now.shares, 99) - 1).clip(-1, 0.4), 1
    )
    series = [
        visits._replace(band=(np.full(len(visits.ys), -1), visits.ys)),
        _over_states("true values", theme.TEXT, now.true_values),
        _over_states("best possible fit", theme.BAD, now.best_values, 3),
    ]
    chart.lines(canvas, canvas.card(rect, "What there is to learn", f"floor {now.floor:.3f}"), STATES, VALUES, series)


def _draw_loss(canvas: Canvas, rect: FRect, setup: Setup, moments: list[Moment]) -> None:
    done, walking = np.array([moment.done for moment in moments]), setup.task == prediction_study.WALK
    series = [
        chart.Series(name, colour, done, np.array([moment.learned[name].error for moment in moments]), 2.5)
        for name, colour in zip(moments[0].learned, theme.SERIES, strict=False)
    ]
    x = chart.Scale("episodes (log scale)" if walking else "steps", 0, float(setup.moments[-1]), log=walking)
    highest = 10 ** np.ceil(np.log10(max(*(curve.ys.max() for curve in series), 20)))
    y = chart.Scale("RMS error", 0, 0.5) if walking else chart.Scale("RMS error (log scale)", 0, highest, log=True)
    floor = [chart.Guide("floor", theme.BAD, moments[0].floor)] * walking
    chart.lines(canvas, canvas.card(rect, "The loss", "the root of Σ d(s)·error²"), x, y, series, floor)


def _draw_weights(canvas: Canvas, rect: FRect, setup: Setup, moments: list[Moment]) -> None:
    room = canvas.card(rect, "The weights", "on the same steps; each has its own axis")
    done, names = np.array([moment.done for moment in moments]), list(moments[0].learned)
    for name, colour, place in zip(names, theme.SERIES, across(room, *[...] * len(names), gap=4), strict=False):
        weights = np.array([moment.learned[name].weights for moment in moments]).clip(-1e9, 1e9)
        series = [chart.Series("", colour, done, curve, 1.8, head=False) for curve in weights.T]
        y = chart.Scale("", min(float(weights.min()), -5), max(float(weights.max()), 15))
        canvas.text(
            f"{name}: largest {chart.number(round(abs(weights[-1]).max(), 1))}",
            (place.centerx + 12, place.y + 6),
            13.5,
            colour,
            "center",
            bold=True,
        )
        chart.lines(canvas, place, chart.Scale("steps", 0, float(setup.moments[-1])), y, series)


def _draw_star(canvas: Canvas, rect: FRect, setup: Setup, moments: list[Moment]) -> None:
    name, learned = next(iter(moments[-1].learned.items()))
    room = canvas.card(rect, "Baird's star", f"values by {name}; all should be 0")
    behaviour = "But the behaviour jumps to any of the seven." if setup.off_policy else "The behaviour does the same."
    words = f"The policy always goes to the lower state, and no step is rewarded. {behaviour}"
    take(room, canvas.paragraph(words, room, 13))
    radius = min(room.w / 15, room.h / 6.4, 44)
    hub = Vector2(room.centerx, room.bottom - radius)
    for state, value in enumerate(learned.values):
        at = hub if state == 6 else Vector2(room.x + room.w * (state + 0.5) / 6, room.y + radius + 20)
        if state < 6:
            way = (hub - at).normalize() * radius
            canvas.arrow(at + way, hub - way * 1.08, theme.MUTED)
        canvas.disc(at, radius, theme.mix(theme.WELL, theme.BAD, round(min(np.log1p(abs(value)) / 20, 0.4), 2)))
        canvas.disc(at, radius, theme.MUTED, rim=2)
        canvas.text(
            chart.number(float(f"{value:.3g}") if abs(value) > 10 else round(value, 1)),
            at,
            14,
            anchor="center",
            bold=True,
        )
        shared = "θ7 + 2·θ8" if state == 6 else f"2·θ{state + 1} + θ8"
        spot, anchor = (
            (at + Vector2(radius + 8, 0), "midleft") if state == 6 else (at - Vector2(0, radius + 11), "center")
        )
        canvas.text(shared if setup.approximation else f"θ{state + 1}", spot, 12.5, theme.MUTED, anchor)


WALK = {"Methods": _draw_methods, "Values": _draw_values, "Loss": _draw_loss}
BAIRD = {"Weights": _draw_weights, "Star": _draw_star, "Loss": _draw_loss}
