"""The cost-to-go as a 3-D surface."""

import math
from typing import NamedTuple

import numpy as np
import pygame
from pygame import FRect, Surface

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas, Point
from arcade_rl.app.views import chart
from arcade_rl.app.views.chart import Scale
from arcade_rl.app.views.state_map import Plane

HEIGHT = 0.62
CORNERS = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], float)


class Camera(NamedTuple):
    turn: float = -0.62
    tilt: float = 0.5

    def moved(self, right: float, down: float) -> Camera:
        return Camera((self.turn + right) % math.tau, min(max(self.tilt + down, 0.12), 1.3))

    def project(self, points: np.ndarray, width: float, height: float) -> np.ndarray:
        """From the unit cube to (right, down, distance)."""
        x, y, z = points[..., 0] - 0.5, points[..., 1] - 0.5, points[..., 2] * HEIGHT
        cos, sin = math.cos(self.turn), math.sin(self.turn)
        right, away = x * cos - y * sin, x * sin + y * cos
        up = z * math.cos(self.tilt) + away * math.sin(self.tilt)
        # From any side the cube fits between the colour bar and the floor's labels.
        floor = 0.71 * math.sin(self.tilt)
        share = (up + floor) / (2 * floor + HEIGHT * math.cos(self.tilt))
        return np.stack([width * (0.52 + right * 0.55), height * (0.95 - 0.89 * share), away], axis=-1)


class Mesh(NamedTuple):
    image: Surface
    camera: Camera
    costs: np.ndarray
    scale: Scale
    points: np.ndarray


def _facets(grid: np.ndarray) -> np.ndarray:
    """The four corners of each cell of a grid of points, in order round it."""
    return np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2).reshape(-1, 4, 3)


def _pointed_at(mesh: Mesh, rect: FRect, mouse: Point) -> np.ndarray | None:
    """Of the facets under the mouse, the one in front; and of its corners, the closest."""
    seen = _facets(mesh.camera.project(mesh.points, *rect.size) + np.array([rect.x - mouse[0], rect.y - mouse[1], 0]))
    x, y = seen[..., 0], seen[..., 1]
    last_x, last_y = np.roll(x, 1, axis=1), np.roll(y, 1, axis=1)
    # A ray to the right of the mouse crosses an odd number of the edges of a facet that it starts in.
    crossed = ((y > 0) != (last_y > 0)) & ((x * last_y - y * last_x) * (last_y - y) > 0)
    under = np.flatnonzero(crossed.sum(axis=1) % 2)
    if not len(under):
        return None
    front = under[seen[under, :, 2].sum(axis=1).argmin()]
    return _facets(mesh.points)[front, np.hypot(x[front], y[front]).argmin()]


def build(costs: np.ndarray, camera: Camera, size: tuple[int, int]) -> Mesh:
    """The slow part, which needs no font and no window. `costs` is indexed [x, y]."""
    step = 10 if np.abs(costs).max() > 10 else 1
    scale = Scale("", min(round(costs.min() / step) * step, 0), max(math.ceil(costs.max() / step) * step, step))
    heights, side = scale.share(costs), np.linspace(0, 1, len(costs))
    points = np.stack([*np.meshgrid(side, side, indexing="ij"), heights], axis=-1)
    zoom = 2 if size[0] < 900 else 1
    image = Surface((size[0] * zoom, size[1] * zoom), depth=32)
    image.fill(theme.CARD)
    pygame.draw.polygon(image, theme.WELL, camera.project(CORNERS, *image.get_size())[:, :2].tolist())
    quads = _facets(camera.project(points, *image.get_size()))
    light = 0.92 + (3 * (heights[1:, 1:] - heights[:-1, 1:])).clip(-0.25, 0.08)
    fills = (chart.shades((heights[:-1, :-1] + heights[1:, 1:]) / 2) * light[..., None]).reshape(-1, 3)
    order = np.argsort(-quads[:, :, 2].sum(axis=1))
    # Packed colours and flat lists spare the garbage collector thousands of small objects.
    corners = quads[order, :, :2].round().astype(int).reshape(-1, 8)
    inks = [(fills[order] * shade).astype(int) @ (1 << 16, 1 << 8, 1) for shade in (1, 0.7)]
    for quad, fill, edge in zip(corners, inks[0].tolist(), inks[1].tolist(), strict=True):
        a, b, c, d, e, f, g, h = quad.tolist()
        outline = (a, b), (c, d), (e, f), (g, h)
        pygame.draw.polygon(image, fill, outline)
        pygame.draw.lines(image, edge, True, outline)
    return Mesh(pygame.transform.smoothscale(image, size), camera, costs, scale, points)


def draw(canvas: Canvas, rect: FRect, mesh: Mesh, plane: Plane, unit: str) -> None:
    def place(points: np.ndarray) -> np.ndarray:
        return mesh.camera.project(points, rect.w, rect.h)[..., :2] + rect.topleft

    with canvas.inside(rect):
        canvas.image(mesh.image, rect.center)
    floor, centre = place(CORNERS), place(CORNERS.mean(axis=0))
    nearest = CORNERS[floor[:, 1].argmax()]
    for axis, scale in enumerate((plane.x, plane.y)):
        ends = np.array([nearest, nearest])
        ends[:, axis] = 0, 1
        start, end = place(ends)
        outward = ((start + end) / 2 - centre) / (np.hypot(*((start + end) / 2 - centre)) + 1e-9)
        canvas.line([start, end], theme.FAINT)
        for tick in chart.ticks(scale, 4) if np.hypot(*(end - start)) > 90 else ():
            at = start + (end - start) * scale.share(tick) + outward * (22, 13)
            canvas.text(chart.number(tick), (at[0], min(at[1], rect.bottom + 3)), 11, theme.MUTED, "center")
        at = (start + end) / 2 + outward * (62, 36)
        canvas.text(scale.label, (at[0], min(at[1], rect.bottom)), 12, theme.MUTED, "center")
    corner = CORNERS[floor[:, 0].argmin()]
    foot, top = place(np.array([corner, corner + np.eye(3)[2]]))
    canvas.line([foot, top], theme.FAINT)
    for tick in chart.ticks(mesh.scale, 4 if foot[1] - top[1] > 70 else 1):
        at = foot + (top - foot) * mesh.scale.share(tick) - (6, 0)
        canvas.text(chart.number(tick), at, 11, theme.MUTED, "midright")
    chart.colour_bar(canvas, (rect.x, rect.y - 4), mesh.scale._replace(label=unit))
    if rect.collidepoint(canvas.mouse) and (point := _pointed_at(mesh, rect, canvas.mouse)) is not None:
        canvas.disc(place(point), 4, theme.TEXT)
        canvas.readout = (
            f"{plane.describe(plane.x.value(point[0]), plane.y.value(point[1]))}\n"
            f"{mesh.scale.value(point[2]):.1f} {unit}"
        )
