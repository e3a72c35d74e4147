"""The list of keys."""

from collections.abc import Sequence

from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.layout import across
from arcade_rl.app.ui.widgets import Ui

ALWAYS = [
    ("tab", "Next control; Shift goes back"),
    ("enter", "Use the control"),
    ("← ↑ ↓ →", "Move within the control"),
]


def draw(ui: Ui, rect: FRect, bound: Sequence[tuple[str, str]]) -> None:
    digits = {name for key, name in bound if key == "2"}
    entries = [*ALWAYS, *((key, name) for key, name in bound if name not in digits or key == "1")]
    columns = max(int(rect.w // 300), 1)
    rows = -(-len(entries) // columns)
    for row, line in ui.rows(rect, "List of keys", rows, 31):
        for (key, name), place in zip(entries[row::rows], across(line, *[...] * columns), strict=False):
            cap = FRect(place.x, place.y + 2, 84, 26)
            ui.box(cap, theme.CONTROL, 6)
            ui.text("1 to 9" if name in digits else key.title(), cap.center, 12, anchor="center")
            ui.text(name, (cap.right + 9, cap.centery), 12.5, theme.MUTED, width=place.w - 92)
