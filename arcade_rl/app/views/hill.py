"""The valley, the flag and the cars."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame
from pygame import FRect, Surface, Vector2

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas, smooth
from arcade_rl.app.ui.layout import centred
from arcade_rl.app.ui.theme import Colour
from arcade_rl.games.mountain_car import GOAL, LEFT_WALL

LEFT, RIGHT = LEFT_WALL - 0.16, GOAL + 0.2
# The car's outline, in car lengths from the middle of its axles.
BODY = [(-0.5, 0.03), (-0.52, -0.1), (-0.48, -0.2), (-0.34, -0.22), (-0.24, -0.39), (-0.19, -0.41), (0.08, -0.41),
        (0.13, -0.39), (0.26, -0.23), (0.46, -0.18), (0.52, -0.1), (0.51, 0.03)]  # fmt: skip
WINDOWS = ([(-0.28, -0.23), (-0.2, -0.36), (-0.07, -0.36), (-0.07, -0.23)],
           [(-0.03, -0.23), (-0.03, -0.36), (0.09, -0.36), (0.19, -0.23)])  # fmt: skip
ARROW = [(-0.3, -0.59), (0.1, -0.59), (0.1, -0.52), (0.32, -0.62),
         (0.1, -0.72), (0.1, -0.65), (-0.3, -0.65)]  # fmt: skip
AXLE, WHEEL = 0.29, 0.115
LABEL = 17
# The sky's top and bottom, two far ridges, and the ground's top and bottom.
SCENES = {
    theme.DARK: ((17, 24, 48), (64, 74, 124), (31, 40, 76), (23, 33, 60), (26, 88, 82), (16, 44, 50)),
    theme.LIGHT: ((206, 228, 250), (250, 252, 255), (214, 224, 240), (198, 212, 232), (150, 208, 160), (204, 232, 200)),
}


class Car(NamedTuple):
    position: float
    action: int = 1
    colour: Colour = (240, 165, 30)
    label: str = ""
    ghost: bool = False


def ground(rect: FRect, position: float) -> Vector2:
    across = (position - LEFT) / (RIGHT - LEFT)
    return Vector2(rect.x + across * rect.w, rect.y + rect.h * (0.575 - 0.285 * math.sin(3 * position)))


def _paint_landscape(width: int, height: int) -> Surface:
    zenith, horizon, far, near, grass, soil = SCENES[theme.NAME]
    sky = Surface((1, 2), depth=32)
    sky.fill(horizon)
    sky.set_at((0, 0), zenith)
    image = pygame.transform.smoothscale(sky, (width, height))
    canvas, across, floor = Canvas(image), np.linspace(0, 1, 120), [(width, height), (0, height)]
    for x, y, glow in np.random.default_rng(3).random((46 * (theme.NAME == theme.DARK), 3)):
        star = theme.mix((40, 48, 84), theme.TEXT, round(0.2 + 0.5 * glow, 1))
        canvas.disc((x * width, y * height * 0.45), max(height / 330, 0.8), star)
    for level, phase, colour in ((0.52, 0.7, far), (0.66, 3.1, near)):
        ridge = level + 0.07 * np.sin(9 * across + phase) + 0.025 * np.sin(23 * across + 2 * phase)
        canvas.polygon([*zip(across * width, ridge * height, strict=True), *floor], colour)
    road = np.array([ground(FRect(0, 0, width, height), position) for position in np.linspace(LEFT, RIGHT, 120)])
    for depth in np.linspace(0, 1, 12):
        layer = theme.mix(grass, soil, depth)
        edge = np.minimum(road + np.array([0, 0.4 * height * depth]), (width, height))
        canvas.polygon([*edge, *floor], layer)
    canvas.line(road + np.array([0, height / 200]), theme.GOOD, height / 100)
    return image


@theme.cached(4)
def _landscape(width: int, height: int) -> Surface:
    zoom = 2 if width < 900 else 1
    image = pygame.transform.smoothscale(_paint_landscape(width * zoom, height * zoom), (width, height))
    frame = Surface((width, height), pygame.SRCALPHA)
    frame.fill(theme.CARD)
    pygame.draw.rect(frame, (0, 0, 0, 0), frame.get_rect(), border_radius=8)
    image.blit(frame)
    return image


@functools.lru_cache(24)
def _body(length: int, colour: Colour, push: int, arrow: Colour) -> Surface:
    """Twice its final size, so that it stays sharp when turned."""
    side = round(3 * length)

    def paint(on: Surface, zoom: float) -> None:
        unit, middle = 2 * length * zoom, Vector2(on.get_rect().center)
        for shape, fill in ((BODY, colour), *((window, (28, 40, 66)) for window in WINDOWS)):
            pygame.draw.polygon(on, fill, [middle + Vector2(point) * unit for point in shape])
        if push:
            pygame.draw.polygon(on, arrow, [middle + Vector2(x * push, y) * unit for x, y in ARROW])
        sill = (middle + Vector2(-0.5, -0.03) * unit, (1.01 * unit, 0.06 * unit))
        pygame.draw.rect(on, theme.mix(colour, theme.BLACK, 0.35), sill)
        pygame.draw.circle(on, (255, 248, 214), middle + Vector2(0.46, -0.12) * unit, 0.035 * unit)
        for axle in (-AXLE, AXLE):
            for radius, fill in ((WHEEL, (10, 12, 18)), (0.55 * WHEEL, (206, 214, 228)), (0.2 * WHEEL, theme.FAINT)):
                pygame.draw.circle(on, fill, middle + Vector2(axle, 0) * unit, radius * unit)

    return smooth((side, side), paint, colour)


def _hub(rect: FRect, position: float, radius: float) -> Vector2:
    """The centre of a wheel that touches the road here."""
    along = (ground(rect, position + 1e-3) - ground(rect, position - 1e-3)).normalize()
    return ground(rect, position) + along.rotate(-90) * radius


def _draw_car(canvas: Canvas, rect: FRect, car: Car) -> Vector2:
    """Returns where its label would go."""
    length, reach = min(rect.w / 9.5, rect.h / 4.2, 78), 0.05
    for _ in range(3):
        back, front = (_hub(rect, car.position + side * reach, WHEEL * length) for side in (-1, 1))
        reach *= 2 * AXLE * length / back.distance_to(front)
    middle, along = (back + front) / 2, (front - back).normalize()
    body = _body(round(length * canvas.scale), car.colour, car.action - 1, car.colour if car.ghost else theme.TEXT)
    image = pygame.transform.rotozoom(body, along.angle_to((1, 0)), 0.5)
    image.set_alpha(150 if car.ghost else 255)
    canvas.image(image, middle)
    return middle + along.rotate(-90) * length * 0.85 - (0, 10)


def label_boxes(rect: FRect, wanted: Sequence[tuple[float, Vector2]]) -> list[FRect]:
    """Each label of this width goes as near to its spot as it can without touching another, the flag or an edge."""
    room, boxes = FRect(rect.x + 4, rect.y + 4, ground(rect, GOAL).x - rect.x - 10, rect.h), list[FRect]()
    for width, spot in wanted:
        box = centred(FRect(spot, (0, 0)), width, LABEL).clamp(room)
        rises = [*range(len(wanted) + 2), -1]
        tries = (box.move(shift, -rise * (LABEL + 2)) for shift in range(0, -480, -8) for rise in rises)
        boxes.append(next((each for each in tries if room.contains(each) and each.collidelist(boxes) < 0), box))
    return boxes


def draw(canvas: Canvas, rect: FRect, cars: Sequence[Car], axis: bool = True) -> None:
    area = canvas.pixels(rect)
    canvas.surface.blit(_landscape(area.w, area.h), area)
    with canvas.inside(rect):
        foot, height = ground(rect, GOAL), min(rect.h * 0.2, 70)
        for row, column in np.ndindex(3, 4):
            square = FRect(foot.x + column * height / 7, foot.y - height + row * height / 7, height / 7, height / 7)
            canvas.box(square, theme.PAGE if (row + column) % 2 else theme.TEXT, 0)
        canvas.box(FRect(foot.x - 1, foot.y - height - 2, 2, height + 2), theme.TEXT, 0)
        wall = ground(rect, LEFT + 0.055)
        for stripe in range(5):
            block = FRect(wall.x - 4, wall.y - (stripe + 1) * height / 9 + 4, height / 8, height / 9)
            canvas.box(block, theme.TEXT if stripe % 2 else theme.BAD, 0)
        if axis:
            for position in (-1.2, -0.8, -0.4, 0, GOAL):
                canvas.text(
                    f"{position:g}".replace("-", "−"),
                    (ground(rect, position).x, rect.bottom - 11),
                    11,
                    theme.MUTED,
                    "center",
                )
            canvas.text("position", (ground(rect, 0.25).x, rect.bottom - 11), 11, theme.MUTED, "center")
        spots = [_draw_car(canvas, rect, car) for car in cars]
        labelled = [(car, spot) for car, spot in zip(cars, spots, strict=True) if car.label]
        boxes = label_boxes(rect, [(canvas.measure(car.label, 13, True) + 10, spot) for car, spot in labelled])
        for (car, _), box in zip(labelled, boxes, strict=True):
            canvas.box(box, theme.CARD, 8)
            canvas.text(car.label, box.center, 13, car.colour, "center", bold=True)
