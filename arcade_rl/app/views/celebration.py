"""The end of a game: a banner, and for a win some confetti."""

import numpy as np
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas
from arcade_rl.app.ui.layout import centred

WAIT, SECONDS = 0.6, 3.4
"""It begins once the winning line is drawn, and then clears the board for the review."""
PIECES = np.random.default_rng(0).random((120, 4))


def draw(canvas: Canvas, over: FRect, age: float, headline: str, detail: str, won: bool) -> None:
    if not WAIT < age < SECONDS or canvas.still:
        return
    age -= WAIT
    with canvas.inside(over):
        for number, (aim, force, spin, size) in enumerate(PIECES if won else ()):
            x = over.centerx + (aim - 0.5) * over.w * 1.3 * (1 - np.exp(-2 * age))
            y = over.centery + over.h * (0.3 * age**2 - (0.2 + 0.9 * force) * (1 - np.exp(-2.5 * age)) * 0.7)
            piece = FRect(x, y, 5 + 6 * size, 2 + 8 * abs(np.sin(9 * spin * age + 6 * aim)))
            canvas.box(piece, theme.SERIES[number % len(theme.SERIES)], 0)
    width = max(canvas.measure(headline, 34, True), canvas.measure(detail, 14)) + 48
    banner = centred(over, width, 92 if detail else 68).move(0, over.h * 0.3 + 30 * max(1 - 5 * age, 0) ** 2)
    canvas.framed(banner, theme.CARD, theme.GOOD if won else theme.FAINT, 14)
    canvas.text(headline, (banner.centerx, banner.y + 33), 34, theme.GOOD if won else theme.TEXT, "center", bold=True)
    canvas.text(detail, (banner.centerx, banner.y + 69), 14, theme.MUTED, "center")
