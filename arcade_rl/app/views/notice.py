"""A few words over the bottom of the screen."""

from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas

WIDTH, MOST_LINES = 680, 8


def draw(canvas: Canvas, over: FRect, text: str, tone: str) -> None:
    colour = {"good": theme.GOOD, "warning": theme.ORANGE, "bad": theme.BAD}[tone]
    lines = canvas.wrap(text, WIDTH, 14)[:MOST_LINES] or [""]
    rect = FRect(0, 0, min(max(map(canvas.measure, lines)), WIDTH) + 48, 20 * len(lines) + 20)
    rect.midbottom = (over.centerx, over.bottom - 76)
    canvas.box(rect.inflate(3, 3), colour, 11)
    canvas.box(rect, theme.mix(theme.CARD, colour, 0.12), 10)
    for row, line in enumerate(lines):
        canvas.text(line, (rect.centerx, rect.y + 20 + 20 * row), anchor="center", width=WIDTH + 2)
