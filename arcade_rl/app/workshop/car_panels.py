"""For the car: a feature as a map, placing a bump or a box, and where the best possible fit is worst."""

from collections.abc import Callable
from functools import partial

import numpy as np
from pygame import FRect, Surface

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Point
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, take
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import chart, state_map
from arcade_rl.app.work.jobs import Jobs, Latest
from arcade_rl.app.workshop.study import SIDE, Study, shape_of
from arcade_rl.features.sheets.family import Formulas
from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.training.player import Player

PLANE = state_map.plane_of(MountainCar())
TOOLS = BUMP, BOX = ("Place a bump", "Place a box")
Map = tuple[np.ndarray, chart.Scale, str, Surface]
"""The values, their scale, its palette and the picture."""


class CarPanels:
    challenge = "solved"

    def __init__(self, jobs: Jobs, add: Callable[[str, str], object]) -> None:
        self.add, self.tool = add, BUMP
        self.corner: tuple[float, ...] | None = None
        self._feature: Latest[Map] = Latest(jobs)
        self._misfit: Latest[Map] = Latest(jobs)

    def place(self, x: float, v: float) -> None:
        if self.tool == BUMP:
            self.add("bump", f"bump(x, {x:.2f}, 0.2) * bump(v, {v:.3f}, 0.016)")
        elif self.corner is None:
            self.corner = x, v
        else:
            (left, right), (low, high) = map(sorted, zip(self.corner, (x, v), strict=True))
            self.corner = None
            self.add("box", f"{left:.2f} <= x <= {right:.2f} and {low:.3f} <= v <= {high:.3f}")

    def _choose_tool(self, tool: str) -> None:
        self.tool, self.corner = tool, None

    def draw_feature(self, ui: Ui, room: FRect, study: Study | None, name: str) -> None:
        axes, found = state_map.axes(room, PLANE), None

        def click(point: Point) -> None:
            self.place(*axes.read(point))

        ui.add(Control("State space", axes.area, press=click))
        if study and study.formulas and study.player and name in study.formulas.names:
            found = self._feature.get(_feature_map, study.formulas, study.player, name, ui.pixels(axes.area).size)
        _draw_map(ui, axes, found)
        ui.tabs(
            across(FRect(room.x, room.y - 6, room.w, 26), ..., 220)[1],
            "Bump or box",
            TOOLS,
            self.tool,
            self._choose_tool,
            "b",
        )
        if self.corner:
            ui.disc(axes.place(*self.corner)[0], 5, theme.TEXT)
        if axes.area.collidepoint(*ui.mouse):
            ui.readout += "\nClick for " + (
                "its centre." if self.tool == BUMP else "the opposite corner." if self.corner else "one corner."
            )

    def draw_failure(self, ui: Ui, room: FRect, study: Study) -> None:
        if (misfit := study.misfit) is None:
            return
        worst = np.array(np.unravel_index(abs(misfit).argmax(), misfit.shape)) / (len(misfit) - 1)
        x, v = PLANE.x.value(worst[0]), PLANE.y.value(worst[1])
        words = (
            f"The best possible fit of the optimal cost-to-go is {np.sqrt((misfit**2).mean()):.1f} steps out "
            f"(RMS), and {abs(misfit).max():.0f} at the ring. Add features where the colours are strong."
        )
        ui.paragraph(words, take(room, 38, 2), 13, theme.TEXT)
        axes = state_map.axes(room, PLANE)
        _draw_map(ui, axes, self._misfit.get(partial(_misfit_map, misfit), study.text, ui.pixels(axes.area).size))
        ui.disc(axes.place(x, v)[0], 9, theme.TEXT, rim=2)


def _draw_map(ui: Ui, axes: chart.Axes, found: Map | None) -> None:
    ui.box(axes.area, theme.WELL, 0)
    if found:
        values, scale, palette, image = found
        chart.colour_bar(ui, axes.rect.topleft, scale, palette)
        with ui.inside(axes.area):
            ui.image(image, axes.area.topleft, "topleft")
        if axes.area.collidepoint(*ui.mouse):
            x, v = axes.read(ui.mouse)
            cell = round(PLANE.x.share(x) * (len(values) - 1)), round(PLANE.y.share(v) * (len(values) - 1))
            ui.readout = PLANE.describe(x, v) + f"\n{scale.label}: {values[cell]:.4g}" * (scale.label != _SHADES)
    axes.draw(ui, grid=False)


_SHADES = "a shade for each feature"


def _map(values: np.ndarray, scale: chart.Scale, palette: str, size: tuple[int, int]) -> Map:
    return values, scale, palette, state_map.stretch(chart.shades(scale.share(values), palette), size)


def _feature_map(formulas: Formulas, player: Player, name: str, size: tuple[int, int]) -> Map:
    values = shape_of(formulas, player, formula := formulas.names.index(name)).reshape(SIDE, SIDE)
    low, high = (float(f"{end:.3g}") for end in (min(values.min(), 0), max(values.max(), 0)))
    return _map(
        values, chart.Scale(_SHADES if formulas.values[formula].size > 1 else "value", low, high), "viridis", size
    )


def _misfit_map(misfit: np.ndarray, text: str, size: tuple[int, int]) -> Map:
    reach = float(np.ceil(abs(misfit).max() / 10) * 10) or 10
    return _map(misfit, chart.Scale("fitted − optimal steps", -reach, reach), chart.SIGNED, size)
