"""Colours, in a dark theme and a light one. Read them as `theme.TEXT` when drawing, because `use` changes them.

Those that carry data come from Okabe and Ito's set, which colour-blind readers can tell apart.
"""

import functools
from collections.abc import Callable
from typing import Any

Colour = tuple[int, int, int]
BLACK, WHITE = (0, 0, 0), (255, 255, 255)
DARK, LIGHT = "dark", "light"

NAME: str = DARK
PAGE, CARD, WELL = (13, 17, 24), (24, 30, 42), (17, 22, 32)
CONTROL, HOVER, GRID = (39, 48, 66), (54, 66, 90), (44, 53, 71)
TEXT, MUTED, FAINT = (234, 239, 248), (172, 183, 203), (128, 140, 164)
ACCENT, GOOD, BAD = (126, 164, 255), (46, 200, 160), (255, 122, 98)
BLUE, ORANGE, YELLOW, PINK = (86, 180, 233), (240, 165, 30), (240, 228, 66), (214, 134, 180)
SERIES: tuple[Colour, ...] = (BLUE, ORANGE, GOOD, PINK, BAD, YELLOW)
ACTIONS = ((24, 110, 172), (88, 96, 114), (204, 132, 16), (0, 138, 102), (170, 96, 138), (180, 76, 0))
BLANK = (33, 41, 57)
"""An empty cell, or a state in which no action is preferred."""

# fmt: off
_LIGHT: dict[str, Any] = {
    "PAGE": (234, 237, 243), "CARD": WHITE, "WELL": (240, 243, 247),
    "CONTROL": (218, 225, 236), "HOVER": (198, 208, 225), "GRID": (190, 197, 209),
    "TEXT": (8, 10, 16), "MUTED": (44, 52, 68), "FAINT": (66, 74, 90),
    "ACCENT": (16, 58, 170), "GOOD": (0, 112, 80), "BAD": (178, 24, 16),
    "BLUE": (0, 90, 168), "ORANGE": (196, 84, 0), "YELLOW": (122, 92, 0), "PINK": (160, 44, 124),
    "ACTIONS": ((96, 170, 232), (206, 210, 218), (250, 182, 72), (84, 200, 164), (222, 152, 196), (240, 132, 88)),
    "BLANK": (228, 233, 240),
}
# fmt: on
_LIGHT["SERIES"] = tuple(_LIGHT[name] for name in ("BLUE", "ORANGE", "GOOD", "PINK", "BAD", "YELLOW"))
_THEMES = {DARK: {name: globals()[name] for name in _LIGHT}, LIGHT: _LIGHT}
_caches: list[Any] = []


def use(name: str) -> None:
    globals().update(_THEMES[name], NAME=name)
    for cache in _caches:
        cache.cache_clear()


def cached[F: Callable[..., Any]](size: int) -> Callable[[F], F]:
    """Like `lru_cache`, for a picture that has the theme's colours in it."""

    def decorate(function: F) -> F:
        _caches.append(functools.lru_cache(size)(function))
        return _caches[-1]

    return decorate


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


def contrast(first: Colour, second: Colour) -> float:
    """As the Web Content Accessibility Guidelines define it, from 1 to 21."""
    darker, lighter = sorted(map(_luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Colour) -> float:
    red, green, blue = (c / 3294.6 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in colour)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@functools.lru_cache(2048)
def legible(ink: Colour, backdrop: Colour, least: float) -> Colour | None:
    """The ink, made just dark or light enough for this contrast; None if not even black or white would do."""
    extreme = max(BLACK, WHITE, key=lambda each: contrast(each, backdrop))
    shades = (mix(ink, extreme, tenths / 10) for tenths in range(11))
    return next((shade for shade in shades if contrast(shade, backdrop) >= least), None)
