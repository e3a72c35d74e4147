"""Named numbers, as bars either side of zero or as a plain table."""

from collections.abc import Iterable, Sequence

from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas
from arcade_rl.app.ui.layout import across, take
from arcade_rl.app.ui.widgets import Ui


def signed(value: float, digits: int = 3) -> str:
    return (f"{value + 0.0:+.{digits}f}" if abs(value) < 1e5 else f"{value:+.2e}").replace("-", "−")


def draw(ui: Ui, rect: FRect, name: str, bars: Sequence[tuple[str, float]], height: float = 20) -> None:
    """A long list scrolls."""
    reach = max([abs(value) for _, value in bars] + [1e-9])
    longest = max((len(label) for label, _ in bars), default=0)
    for row, line in ui.rows(rect, name, len(bars), height):
        text, value = bars[row]
        label, track, figure = across(line, min(rect.w * 0.72, max(6.6 * longest, rect.w * 0.4)), ..., 46, gap=6)
        ui.text(text, label.midleft, 12.5, width=label.w)
        length = abs(value) / reach * track.w / 2
        bar = FRect(track.centerx - length * (value < 0), track.centery - 6, length, 12)
        ui.box(FRect(track.centerx, track.y, 1, height), theme.FAINT, 0)
        ui.box(bar, theme.GOOD if value > 0 else theme.BAD, 2)
        ui.text(signed(value), figure.midright, 12.5, theme.MUTED, "midright")
        if line.collidepoint(*ui.mouse):
            ui.readout = f"{text}\n{signed(value, 5)}"


def facts(canvas: Canvas, rect: FRect, rows: Iterable[tuple[str, str]], height: float = 21, size: float = 13) -> None:
    """Cuts its rows off the top of `rect`, for as long as they fit."""
    for name, value in rows:
        if rect.h < height:
            return
        line = take(rect, height, 0)
        room = line.w - min(canvas.measure(name, size), line.w * 0.4) - 8
        figure = canvas.text(value, line.midright, size, anchor="midright", width=room)
        canvas.text(name, line.midleft, size, theme.MUTED, width=line.w - figure.w - 6)
        if line.collidepoint(canvas.mouse) and canvas.measure(name + value, size) > line.w - 8:
            canvas.readout = f"{name}\n{value}"


def tiles(canvas: Canvas, rect: FRect, figures: Sequence[tuple[str, str]]) -> None:
    """A row of large figures, each over its name."""
    for (name, value), tile in zip(figures, across(rect, *[...] * len(figures), gap=6), strict=True):
        canvas.box(tile, theme.WELL, 8)
        canvas.text(value, (tile.centerx, tile.centery - 8), 19, anchor="center", bold=True, width=tile.w - 6)
        canvas.text(name, (tile.centerx, tile.centery + 14), 12, theme.MUTED, "center", width=tile.w - 6)
