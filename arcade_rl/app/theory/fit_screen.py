"""Fit: how a family of features approximates a function, and what goes wrong with too few or too many."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import numpy as np
from pygame import FRect

from arcade_rl.app.screen import Shell
from arcade_rl.app.theory import fit_curves, fit_maps
from arcade_rl.app.theory.screen import CONTROLS, Theory
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Point
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, down, take
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import chart
from arcade_rl.app.work.jobs import Latest
from arcade_rl.lab import fit_study
from arcade_rl.lab.fit_study import DRAWN, FUNCTIONS, LIMIT, MOST, Outcome, Setup
from arcade_rl.registry import FEATURES

WIDTHS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.25, 1.5, 2, 3)
SAMPLES = (3, 5, 8, 12, 16, 20, 25, 30, 40, 50, 70, 100, 150, 200, 300, 500, 1000)
NOISES = tuple(np.arange(21) / 20)
PENALTIES = (0, 1e-6, 1e-5, 1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)
BRUSH = 0.1


class Fit(Theory):
    kind, panel_names = Setup, ("Fit", "Errors", "One step", "Averager", "Tensor product")
    setup: Setup

    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self.raising = True
        """Whether drawing on a map raises the function, or lowers it."""
        self._outcome: Latest[Outcome] = Latest(self.jobs)
        self._errors: Latest[np.ndarray] = Latest(self.jobs, rest=1)
        self._averaged: Latest[list] = Latest(self.jobs)

    @property
    def outcome(self) -> Outcome | None:
        return self._outcome.get(fit_study.study, self.setup)

    def set(self, key: str, value: object) -> None:
        if key == "function" and value == DRAWN:
            return self._draw_function(self.setup.heights())
        before = self.setup.dimensions
        super().set(key, value)
        if (setup := self.setup).dimensions != before:
            samples = Setup().samples if setup.dimensions == 1 else 300
            function = Setup().function if setup.function == DRAWN else setup.function
            self.setup = setup.but(count=min(setup.count, MOST[2]), function=function, drawing="", samples=samples)

    def _draw_function(self, heights: np.ndarray) -> None:
        drawing = " ".join(f"{height + 0:g}" for height in heights.clip(-LIMIT, LIMIT).round(2).ravel())
        self.setup = self.setup.but(function=DRAWN, drawing=drawing)

    def sketch(self, axes: chart.Axes, point: Point, moved: Point = (0, 0)) -> None:
        """On a curve the stroke sets the heights that it passes. On a map it raises or lowers those nearby."""
        heights, (x, y) = self.setup.heights(), axes.read(point)
        knots = np.linspace(0, 1, len(heights))
        if heights.ndim == 1:
            xs, ys = np.transpose(sorted([(x, y), axes.read((point[0] - moved[0], point[1] - moved[1]))]))
            passed = abs(knots - xs.mean()) <= (np.ptp(xs) + knots[1]) / 2
            heights[passed] = np.interp(knots[passed], xs, ys)
        else:
            nearness = np.exp(-np.add.outer((knots - x) ** 2, (knots - y) ** 2) / (2 * BRUSH**2))
            heights += (0.1 if any(moved) else 0.4) * (1 if self.raising else -1) * nearness
        self._draw_function(heights)

    def point_at(self, axes: chart.Axes, point: Point, moved: Point = (0, 0)) -> None:
        x, y = np.clip(axes.read(point), 0, 1).round(3).tolist()
        self.setup = self.setup.but(x=x, **({"y": y} if self.setup.dimensions == 2 else {}))

    def _nudge(self, right: int, down: int) -> None:
        x, y = np.clip([self.setup.x + right / 20, self.setup.y - down / 20], 0, 1).round(3).tolist()
        self.setup = self.setup.but(x=x, y=y)

    def panels(self, rect: FRect) -> list[Panel]:
        controls, main = across(rect, CONTROLS, ...)
        top, bottom = down(main, main.h * 0.54, ...)
        (fit, errors), (step, last) = across(top, ..., main.w * 0.38), across(bottom, main.w * 0.4, ...)
        flat = self.setup.dimensions == 1
        return [
            Panel("Controls", controls, self._draw_controls, 262, dock="left"),
            Panel("Fit", fit, partial(self._shown, self._draw_fit)),
            Panel("Errors", errors, partial(self._shown, self._draw_errors)),
            Panel("One step", step, partial(self._shown, self._draw_step)),
            Panel("Averager", last, self._draw_averager)
            if flat
            else Panel("Tensor product", last, partial(self._shown, self._draw_product)),
        ]

    def _shown(self, draw: Callable[[Ui, FRect, Outcome], object], ui: Ui, rect: FRect) -> None:
        draw(ui, rect, outcome) if (outcome := self.outcome) else ui.waiting(ui.card(rect))

    def _draw_controls(self, ui: Ui, rect: FRect) -> None:
        room, setup = self.controls(ui, rect), self.setup
        row, gap = (26, 4) if rect.h < 420 else (32, 10)
        sizes, function = across(take(room, row, gap), 60, ..., gap=4)
        ui.tabs(
            sizes,
            "Dimensions",
            ("1D", "2D"),
            f"{setup.dimensions}D",
            lambda label: self.set("dimensions", label[0]),
            "d",
        )
        menu = dict.fromkeys(FUNCTIONS, "") | {DRAWN: ""}
        ui.select(
            function, "Function", setup.function, menu, self.setter("function"), "g", "Or draw one on the picture"
        )
        families, again = across(take(room, row, gap + 2), ..., 46, gap=4)
        menu = {name: FEATURES[name].summary for name in get_args(fit_study.Family)}
        ui.select(families, "Family", setup.features, menu, self.setter("features"), "f")
        ui.button(
            again,
            "New",
            partial(self.set, "seed", (setup.seed + 1) % 10**9),
            "n",
            "Draw other samples",
            name="New samples",
        )
        counts = [
            count
            for count in range(1, MOST[setup.dimensions] + 1)
            if setup.features != "wavelets" or count.bit_count() == 1
        ]
        dials: list[tuple[str, str, Any]] = [
            ("Tiles across" if setup.features == "tiles" else "Features across", "count", counts)
        ]
        if setup.features == "tiles":
            dials.append(("Tilings", "tilings", range(1, 9)))
        if "rbf" in setup.features or self.enlarged == "Averager":
            dials.append(("Width", "width", WIDTHS))
        dials += [("Samples", "samples", SAMPLES), ("Noise", "noise", NOISES), ("L2 penalty", "l2", PENALTIES)]
        height = min(room.h / len(dials), 52)
        for label, key, stops in dials:
            self.dial(ui, take(room, height, 0), label, key, stops)
        if room.h > 120:
            ui.paragraph(f"{FEATURES[setup.features].summary}. Drag on the function to redraw it.", room.move(0, 8), 13)

    def _draw_fit(self, ui: Ui, rect: FRect, outcome: Outcome) -> None:
        count = len(outcome.weights)
        errors = f"error: approximation {outcome.approximation:.3g} + estimation {outcome.estimation:.3g}"
        room = ui.card(rect, f"{count:,} feature{'s' * (count > 1)}", errors)
        if outcome.setup.dimensions == 1:
            axes = fit_curves.draw_fit(ui, room, outcome)
        else:
            axes = fit_maps.draw_fit(ui, room, outcome)
            brush = FRect(axes.rect.right - 116, axes.rect.y - 6, 116, 24)
            ui.tabs(
                brush,
                "Brush",
                ("Raise", "Lower"),
                "Raise" if self.raising else "Lower",
                lambda label: setattr(self, "raising", label == "Raise"),
                "b",
            )
        if outcome.setup.dimensions == self.setup.dimensions:
            ui.add(
                Control(
                    "Draw the function",
                    axes.area,
                    press=partial(self.sketch, axes),
                    drag=partial(self.sketch, axes),
                    arrow=self._nudge,
                )
            )

    def _draw_errors(self, ui: Ui, rect: FRect, outcome: Outcome) -> None:
        room = ui.card(rect, "Errors", "mean squares")
        if (rows := self._errors.get(fit_study.errors_by_count, self.setup.but(count=1, x=0.0, y=0.0))) is None:
            return ui.waiting(room)
        (counts, floor, rest), top = rows.T, float(f"{max(np.var(outcome.best.target) * 1.2, 0.02):.1g}")
        series = [
            chart.Series("total", theme.BLUE, counts, floor + rest, 5, head=False),
            chart.Series("approximation", theme.GOOD, counts, floor, head=False),
            chart.Series("estimation", theme.ORANGE, counts, rest, head=False),
        ]
        x = chart.Scale("features across", counts[0], counts[-1])
        axes = chart.lines(ui, room, x, chart.Scale("", 0, top), series, marker=self.setup.count)

        def choose(point: Point, _: object = None) -> None:
            self.set("count", int(np.clip(round(axes.read(point)[0]), 1, MOST[self.setup.dimensions])))

        ui.add(
            Control(
                "Choose a count",
                axes.area,
                press=choose,
                drag=choose,
                arrow=lambda right, _: choose(axes.place(self.setup.count + right, 0)[0]),
            )
        )

    def _pointable(self, ui: Ui, name: str, axes: chart.Axes) -> None:
        ui.add(
            Control(
                name,
                axes.area,
                press=partial(self.point_at, axes),
                drag=partial(self.point_at, axes),
                arrow=self._nudge,
            )
        )

    def _draw_step(self, ui: Ui, rect: FRect, outcome: Outcome) -> None:
        room = ui.card(rect, "One gradient step", "click a point to raise it by 1")
        views = fit_curves if outcome.setup.dimensions == 1 else fit_maps
        self._pointable(ui, "Take the step here", views.draw_step(ui, room, outcome))

    def _draw_product(self, ui: Ui, rect: FRect, outcome: Outcome) -> None:
        room = ui.card(rect, "A tensor product", "click for the feature there")
        if outcome.setup.dimensions == 2:
            self._pointable(ui, "Show the feature here", fit_maps.draw_product(ui, room, outcome))

    def _draw_averager(self, ui: Ui, rect: FRect) -> None:
        room = ui.card(rect, "An averager", "each weight is the height at its centre")
        if found := self._averaged.get(_both, self.setup.but(x=0.0, y=0.0)):
            fit_curves.draw_averager(ui, room, *found)


def _both(setup: Setup) -> list:
    return [
        setup.target(fit_curves.XS[:, None]),
        *(fit_study.averaged(setup, normalised) for normalised in (False, True)),
    ]
