"""The bar across the top: what people come to do, the screens of that area, and the list of keys."""

from functools import partial

from pygame import FRect

from arcade_rl.app.presenter import Presenter
from arcade_rl.app.screen import Window
from arcade_rl.app.screens import AREAS
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import emblem, keys


class Bar:
    def __init__(self, app: Window, presenter: Presenter) -> None:
        self.app, self.presenter = app, presenter
        self._last: dict[str, str] = {}
        """The screen on which each area was left."""

    def bind_keys(self, ui: Ui) -> None:
        for name, entry in self.app.entries.items():
            if entry.key:
                ui.shortcut(entry.key, f"Go to {entry.title}", partial(self.app.open, name))
        ui.shortcut("?", "List the keys", self._show_keys)

    def draw(self, ui: Ui, rect: FRect) -> None:
        app = self.app
        self._last[app.entries[app.screen_name].area] = app.screen_name
        room, view, listing = across(FRect(rect.x, rect.centery - 15, rect.w, 30), ..., 76, 70, gap=6)
        (self._draw_menus if ui.cramped else self._draw_tabs)(ui, room)
        self.presenter.draw_menu(ui, view)
        ui.button(listing, "Keys  ?", self._show_keys, name="Show the keys")

    def _screens(self, area: str) -> dict[str, str]:
        return {entry.title: name for name, entry in self.app.entries.items() if entry.area == area}

    def _draw_tabs(self, ui: Ui, room: FRect) -> None:
        app, here = self.app, self.app.entries[self.app.screen_name]
        ui.image(emblem.emblem(round(28 * ui.scale)), (room.x + 16, room.centery))
        left = ui.text("Arcade RL", (room.x + 38, room.centery), 18, bold=True).right + 20
        ui.add(Control("Home", FRect(room.topleft, (left - room.x - 12, room.h)), partial(app.open, "home")))
        for area in AREAS:
            rect, names = FRect(left, room.y, ui.measure(area) + 26, room.h), list(self._screens(area).values())
            hovered = ui.add(Control(f"Area {area}", rect, partial(app.open, self._last.get(area, names[0]))))
            if area == here.area or hovered:
                ui.box(rect, theme.HOVER if area == here.area else theme.CARD, 15)
            ui.text(area, rect.center, 14, theme.TEXT if area == here.area else theme.MUTED, "center")
            if any(map(app.is_training, names)):
                ui.disc((rect.right - 7, rect.centery), 3, theme.GOOD)
            left = rect.right + 2
        if here.area and len(screens := self._screens(here.area)) > 1:
            width = min(sum(ui.measure(title, 12.5) + 26 for title in screens), room.right - left - 30)
            rect = FRect(left + 20, room.y, width, room.h)
            ui.tabs(rect, f"Screens of {here.area}", list(screens), here.title, lambda title: app.open(screens[title]))

    def _draw_menus(self, ui: Ui, room: FRect) -> None:
        app = self.app
        menu, panels = across(room, 132, ..., gap=6)
        listed = {entry.title: name for name, entry in app.entries.items() if entry.title}
        areas = {title: app.entries[name].area for title, name in listed.items()}
        ui.select(menu, "Screen", app.entries[app.screen_name].title, areas, lambda title: app.open(listed[title]))
        if len(ui.panels) > 1:
            shown = next(name for name, rect in ui.panels.items() if rect)
            ui.tabs(panels, "Panel", list(ui.panels), shown, self.presenter.enlarge)

    def _show_keys(self) -> None:
        bound = [(control.shortcut, control.name) for control in self.app.ui.controls if control.shortcut]

        def draw(ui: Ui) -> None:
            keys.draw(ui, ui.dialog("Keys", 1000, 660), bound)
            ui.shortcut("?", "Close the keys", ui.dismiss)

        self.app.ui.show(draw)
