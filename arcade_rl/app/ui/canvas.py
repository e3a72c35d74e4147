"""Smooth shapes and text, given in units and drawn at the surface's own resolution."""

import contextlib
import functools
import importlib.util
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pygame
import pygame.gfxdraw
from pygame import FRect, Rect, Surface

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.theme import Colour

Point = Sequence[float] | pygame.Vector2 | np.ndarray
MAX_TEXT = 4000
LONGEST_LINE = 600
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
NOT_IN_NOTO = re.compile("([←→↑↓√∞≤≥≈]+)")


@functools.cache
def font(size: int, face: str = "NotoSans-Regular") -> pygame.Font:
    """One of the fonts that come with pygame_gui, found without the cost of importing it."""
    package: Any = importlib.util.find_spec("pygame_gui")
    pygame.font.init()
    return pygame.Font(Path(package.origin).with_name("data") / f"{face}.ttf", max(size, 1))


def _printable(text: str) -> str:
    # The font's minus sign is as short as a hyphen, and is easily missed from the back of a room.
    return UNPRINTABLE.sub(" ", text[:MAX_TEXT]).replace("−", "–")


@functools.lru_cache(1024)
def _label(text: str, size: int, colour: Colour, bold: bool, width: int) -> Surface:
    face = font(size, "NotoSans-Bold" if bold else "NotoSans-Regular")
    text = _printable(text[:LONGEST_LINE])
    while width and len(text) > 1 and (needed := face.size(text)[0]) > width:
        text = text[: max(min(len(text) - 2, len(text) * width // needed), 0)] + "…"
    pieces = [
        (font(size, "FiraCode-Regular") if place % 2 else face, piece)
        for place, piece in enumerate(NOT_IN_NOTO.split(text))
    ]
    pieces = [(source, piece) for source, piece in pieces if source.size(piece)[0]]
    image = Surface((sum(source.size(piece)[0] for source, piece in pieces), face.get_height()), pygame.SRCALPHA)
    left = 0
    for source, piece in pieces:
        left += image.blit(source.render(piece, True, colour), (left, face.get_ascent() - source.get_ascent())).w
    return image


@functools.lru_cache(256)
def _wrap(text: str, size: int, width: int) -> list[str]:
    lines: list[str] = []
    for word in _printable(text).split():
        if lines and font(size).size(f"{lines[-1]} {word}")[0] <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def smooth(size: tuple[int, int], paint: Callable[[Surface, float], object], tint: Colour) -> Surface:
    """A picture painted several times too large, then shrunk. `paint` is told how many times."""
    zoom = 4 if max(size) < 200 else 2
    large = Surface((size[0] * zoom, size[1] * zoom), pygame.SRCALPHA)
    large.fill((*tint, 0))
    paint(large, zoom)
    return pygame.transform.smoothscale(large, size)


@functools.lru_cache(512)
def _disc(width: int, colour: Colour, rim: int = 0) -> Surface:
    return smooth(
        (width, width), lambda on, zoom: pygame.draw.ellipse(on, colour, on.get_rect(), int(rim * zoom)), colour
    )


@functools.lru_cache(256)
def _turned(image: Surface) -> Surface:
    return pygame.transform.rotate(image, 90)


class Canvas:
    def __init__(self, surface: Surface, scale: float = 1.0) -> None:
        self.surface, self.scale = surface, scale
        self.mouse: Point = (-1, -1)
        self.smallest, self.contrast = 0.0, 0.0
        """For a room: no text is smaller than this, or has less contrast with what lies behind it."""
        self.still = False
        """Whether this is a picture for keeping, in which animations have come to their end."""
        self.readout = ""
        """What a view has to say about the point under the mouse."""

    @property
    def bounds(self) -> FRect:
        return FRect(0, 0, self.surface.get_width() / self.scale, self.surface.get_height() / self.scale)

    def pixels(self, rect: FRect) -> Rect:
        left, top, scale = round(rect.x * self.scale), round(rect.y * self.scale), self.scale
        return Rect(left, top, max(round(rect.right * scale) - left, 1), max(round(rect.bottom * scale) - top, 1))

    def _whole(self, length: float) -> int:
        return max(round(length * self.scale), 1)

    def _type_size(self, size: float) -> int:
        return self._whole(max(size, self.smallest))

    @contextlib.contextmanager
    def inside(self, rect: FRect) -> Iterator[None]:
        outer = self.surface.get_clip()
        self.surface.set_clip(self.pixels(rect).clip(outer))
        try:
            yield
        finally:
            self.surface.set_clip(outer)

    def box(self, rect: FRect, colour: Colour, radius: float = 7) -> None:
        area = self.pixels(rect)
        corner = min(round(radius * self.scale), area.w // 2, area.h // 2)
        if corner:
            disc = _disc(2 * corner, colour)
            xs, ys = (area.x, area.right - 2 * corner), (area.y, area.bottom - 2 * corner)
            self.surface.fblits([(disc, (x, y)) for x in xs for y in ys])
            for top in (area.y, area.bottom - corner):
                pygame.draw.rect(self.surface, colour, (area.x + corner, top, area.w - 2 * corner, corner))
        pygame.draw.rect(self.surface, colour, area.inflate(0, -2 * corner))

    def framed(self, rect: FRect, fill: Colour, edge: Colour, radius: float) -> None:
        """A box with a thin edge. That is cut in whole pixels, or rounding would drop some of its sides."""
        inner = self.pixels(rect).inflate(-2 * self._whole(1), -2 * self._whole(1))
        self.box(rect, edge, radius)
        self.box(FRect([value / self.scale for value in inner]), fill, radius - 1)

    def outline(self, rect: FRect, colour: Colour, radius: float = 7, width: float = 2) -> None:
        pygame.draw.rect(self.surface, colour, self.pixels(rect), self._whole(width), round(radius * self.scale))

    def veil(self, rect: FRect, colour: Colour, opacity: float) -> None:
        area = self.pixels(rect)
        sheet = Surface(area.size, 0, self.surface)
        sheet.fill(colour)
        sheet.set_alpha(round(255 * opacity))
        self.surface.blit(sheet, area)

    def dots(self, points: np.ndarray, radius: float, colour: Colour) -> None:
        disc = _disc(width := self._whole(2 * radius), colour)
        self.surface.fblits([(disc, corner) for corner in (points * self.scale - width / 2).round().tolist()])

    def arrow(self, start: Point, end: Point, colour: Colour, width: float = 2) -> None:
        tip = pygame.Vector2(*end)
        back = (pygame.Vector2(*start) - tip).normalize() * (5 + 2.5 * width)
        self.line([tuple(start), tuple(tip + back * 0.8)], colour, width)
        self.polygon([tuple(corner) for corner in (tip, tip + back.rotate(22), tip + back.rotate(-22))], colour)

    def disc(self, centre: Point, radius: float, colour: Colour, rim: float = 0) -> None:
        self.image(_disc(self._whole(2 * radius), colour, self._whole(rim) if rim else 0), centre)

    def image(self, image: Surface, at: Point, anchor: str = "center") -> Rect:
        area = image.get_rect(**{anchor: (round(at[0] * self.scale), round(at[1] * self.scale))})
        self.surface.blit(image, area)
        return area

    def line(self, points: Any, colour: Colour, width: float = 1) -> None:
        path, thickness = np.asarray(points, float) * self.scale, width * self.scale
        if len(path) < 2:
            return
        if thickness < 1.4:
            pygame.draw.aalines(self.surface, colour, False, path.tolist())
            return
        along = np.diff(path, axis=0, append=2 * path[-1:] - path[-2:-1])
        side = along[:, ::-1] * (1, -1) / (np.hypot(*along.T)[:, None] + 1e-9) * (thickness - 1) / 2
        edges = (path + side).tolist(), (path - side).tolist()
        if len(path) == 2:
            pygame.draw.polygon(self.surface, colour, [*edges[0], *edges[1][::-1]])
        elif thickness > 2.2:
            pygame.draw.lines(self.surface, colour, False, (path + 0.5).tolist(), int(thickness - 1))
        for edge in edges:
            pygame.draw.aalines(self.surface, colour, False, edge)

    def polygon(self, points: Any, colour: Colour) -> None:
        corners = (np.asarray(points, float) * self.scale).tolist()
        pygame.draw.polygon(self.surface, colour, corners)
        pygame.draw.aalines(self.surface, colour, True, corners)

    def wash(self, points: np.ndarray, colour: Colour, opacity: float) -> None:
        corners = (points * self.scale).round().tolist()
        pygame.gfxdraw.filled_polygon(self.surface, corners, (*colour, round(255 * opacity)))

    def measure(self, text: str, size: float = 14, bold: bool = False) -> float:
        return _label(text, self._type_size(size), theme.TEXT, bold, 0).get_width() / self.scale

    def text(self, text: str, at: Point, size: float = 14, colour: Colour | None = None, anchor: str = "midleft",
             bold: bool = False, width: float = 0, upright: bool = False) -> FRect:  # fmt: skip
        """One line, cut short with an ellipsis if it is wider than `width`."""

        def label(ink: Colour) -> Surface:
            image = _label(text, self._type_size(size), ink, bold, self._whole(width) if width else 0)
            return _turned(image) if upright else image

        image = label(ink := colour or theme.TEXT)
        area = image.get_rect(**{anchor: (round(at[0] * self.scale), round(at[1] * self.scale))})
        if self.contrast and (seen := area.inflate(0, -area.h // 2).clip(self.surface.get_clip())):
            image = label(self._legible(ink, seen, area))
        self.surface.blit(image, area)
        return FRect([value / self.scale for value in area])

    def _legible(self, ink: Colour, seen: Rect, area: Rect) -> Colour:
        """Where no ink would do, the text gets a plate to stand on."""
        spots = seen.topleft, seen.center, (seen.right - 1, seen.bottom - 1)
        behind: set[Colour] = {(pixel.r, pixel.g, pixel.b) for pixel in map(self.surface.get_at, spots)}
        for backdrop in behind:
            ink = theme.legible(ink, backdrop, self.contrast) or ink
        if all(theme.legible(ink, backdrop, self.contrast) == ink for backdrop in behind):
            return ink
        pygame.draw.rect(self.surface, theme.CARD, area.inflate(area.h // 4, 0), border_radius=area.h // 6)
        return theme.legible(ink, theme.CARD, self.contrast) or theme.TEXT

    def wrap(self, text: str, width: float, size: float = 13) -> list[str]:
        return _wrap(text, self._type_size(size), self._whole(width))

    def paragraph(self, text: str, rect: FRect, size: float = 13, colour: Colour | None = None,
                  centre: bool = False) -> float:  # fmt: skip
        """As many lines as fit. Returns the height used."""
        lines, leading = self.wrap(text, rect.w, size), 1.4 * max(size, self.smallest)
        room = max(int(rect.h / leading + 0.2), 1)
        if len(lines) > room:
            lines = [*lines[: room - 1], " ".join(lines[room - 1 :])]
        left, top = (rect.centerx, rect.centery - leading * len(lines) / 2) if centre else rect.topleft
        for row, line in enumerate(lines):
            at = (left, top + leading * (row + 0.5))
            self.text(line, at, size, colour or theme.MUTED, "center" if centre else "midleft", width=rect.w)
        return leading * len(lines)

    def card(self, rect: FRect, title: str = "", note: str = "") -> FRect:
        """A panel. Returns the room under its heading."""
        self.box(rect, theme.CARD, 12)
        if not title:
            return rect.inflate(-28, -28)
        heading = self.text(title, (rect.x + 14, rect.y + 23), 15, bold=True, width=rect.w - 28)
        self.text(note, (rect.right - 14, rect.y + 24), 12.5, theme.MUTED, "midright", width=rect.w - heading.w - 40)
        return FRect(rect.x + 14, rect.y + 44, rect.w - 28, rect.h - 56)
