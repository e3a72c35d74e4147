"""A screen's panels: all side by side, or one of them enlarged to fill the window."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Point
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, down
from arcade_rl.app.ui.widgets import Ui

USUAL = 1176, 688
"""The least room in which all of a screen's panels fit."""
SCROLL = 30


class Panel(NamedTuple):
    name: str
    rect: FRect
    """Where it lies among the others."""
    draw: Callable[[Ui, FRect], object]
    height: float = 0
    """With less room than this, it scrolls."""
    dock: Literal["", "left", "right", "bottom"] = ""
    """Controls stay on this side of whichever panel is enlarged."""
    keys: bool = False
    """Whether it has keys that must work while it is out of sight."""


def roomy(rect: FRect) -> FRect:
    return FRect(rect.topleft, (max(rect.w, USUAL[0]), max(rect.h, USUAL[1])))


def draw(ui: Ui, stage: FRect, panels: Sequence[Panel], enlarged: str) -> None:
    names = [panel.name for panel in panels if not panel.dock]
    enlarged = enlarged if enlarged in names else names[0] * ui.cramped
    places = {panel.name: panel.rect for panel in panels}
    if enlarged:
        places = dict.fromkeys(places, FRect())
        for panel in panels:
            if panel.dock == "bottom":
                stage, places[panel.name] = down(stage, ..., panel.rect.h - 8 * ui.cramped, gap=6)
            elif panel.dock == "left":
                places[panel.name], stage = across(stage, panel.rect.w, ..., gap=6)
            elif panel.dock == "right":
                stage, places[panel.name] = across(stage, ..., min(panel.rect.w, stage.w * 0.52), gap=6)
        places[enlarged] = stage
    ui.panels = {name: places[name] for name in names}
    for panel in panels:
        if (place := places[panel.name]).h >= max(panel.height, 1):
            panel.draw(ui, place)
        elif place:
            _draw_scrolled(ui, panel, place)
        elif panel.keys:
            _draw_through(ui, panel, panel.rect, FRect(-9, -9, 0, 0))


def _draw_through(ui: Ui, panel: Panel, rect: FRect, opening: FRect) -> None:
    """Only what lies in the opening is seen, or can be pointed at."""
    first, mouse = len(ui.controls), ui.mouse
    ui.mouse = mouse if opening.collidepoint(*mouse) else (-1, -1)
    with ui.inside(opening):
        panel.draw(ui, rect)
    ui.mouse = mouse
    for control in ui.controls[first:]:
        control.rect = control.rect.clip(opening)


def _draw_scrolled(ui: Ui, panel: Panel, place: FRect) -> None:
    name, hidden = f"Scroll {panel.name}", panel.height - place.h
    offset = ui.scrolled[name] = round(min(max(ui.scrolled.get(name, 0), 0), hidden))

    def scroll(by: int) -> None:
        ui.scrolled[name] += SCROLL * by

    def slide(point: Point, _: object = None) -> None:
        ui.scrolled[name] = round((point[1] - place.y) / place.h * panel.height - place.h / 2)

    ui.add(Control(name, place, wheel=scroll, arrow=lambda right, down: scroll(down)))
    _draw_through(ui, panel, FRect(place.x, place.y - offset, place.w, panel.height), place)
    ui.add(Control(f"{name} bar", FRect(place.right - 12, place.y, 14, place.h), press=slide, drag=slide))
    share = place.h / panel.height
    ui.box(FRect(place.right - 7, place.y + offset * share, 5, place.h * share), theme.FAINT, 2)
