"""A large board, as gomoku has it: stones on a wooden grid, and values as a heat map."""

import functools

import numpy as np
import pygame
from pygame import FRect, Surface

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas, smooth
from arcade_rl.app.views.marks import Grid
from arcade_rl.games.tic_tac_toe import TicTacToe, X

WOOD, GRAIN, HEAT, LAST = (228, 192, 128), (70, 48, 22), (0, 84, 200), (226, 36, 36)
NUMBERED = 5


@functools.lru_cache(64)
def stone(mark: int, size: int) -> Surface:
    edge, middle = ((10, 10, 14), (84, 88, 100)) if mark == X else ((196, 198, 204), theme.WHITE)

    def paint(on: Surface, zoom: float) -> None:
        side = size * zoom
        pygame.draw.circle(on, (*GRAIN, 90), (0.53 * side, 0.54 * side), 0.45 * side)
        pygame.draw.circle(on, (40, 36, 32), (side / 2, side / 2), 0.455 * side)
        for step in range(12):
            at = (0.5 - 0.012 * step) * side
            pygame.draw.circle(on, theme.mix(edge, middle, (step / 11) ** 0.7), (at, at), (0.43 - 0.033 * step) * side)

    return smooth((size, size), paint, GRAIN)


@theme.cached(6)
def empty_board(task: TicTacToe, side: float, scale: float) -> Surface:
    grid = Grid(FRect(0, 0, side * task.columns, side * task.rows), task)
    canvas = Canvas(Surface((round(grid.area.w * scale), round(grid.area.h * scale))), scale)
    canvas.surface.fill(theme.CARD)
    canvas.box(grid.area, WOOD, 6)
    inner, width = grid.area.inflate(-side, -side), max(round(side * scale / 28), 1) / scale
    for column in range(task.columns):
        canvas.box(FRect(inner.x + column * side - width / 2, inner.y, width, inner.h), GRAIN, 0)
    for row in range(task.rows):
        canvas.box(FRect(inner.x, inner.y + row * side - width / 2, inner.w, width), GRAIN, 0)
    if task.rows == task.columns >= 9 and task.rows % 2:
        near = 3 if task.rows > 11 else 2
        for share in ((0, 0), (0, 1), (1, 0), (1, 1), (0.5, 0.5)):
            at = near + np.array(share) * (task.rows - 1 - 2 * near)
            canvas.disc(inner.topleft + at * side, side / 9, GRAIN)
    return canvas.surface


def draw_heat(canvas: Canvas, grid: Grid, values: np.ndarray) -> None:
    """From nothing at the middling moves to full at the best."""
    best, usual = np.nanmax(values), np.nanmedian(values)
    heat = np.nan_to_num((values - usual) / ((best - usual) or np.inf)).clip(0, 1) ** 2
    small = Surface((grid.task.columns, grid.task.rows), pygame.SRCALPHA)
    small.fill(HEAT)
    pygame.surfarray.pixels_alpha(small)[:] = 190 * heat.reshape(grid.task.rows, -1).T
    canvas.image(pygame.transform.scale(small, canvas.pixels(grid.area).size), grid.area.topleft, "topleft")


def best_few(values: np.ndarray) -> list[int]:
    """Those that stand out from the crowd, the best first."""
    order = np.argsort(-values, kind="stable")[:NUMBERED].tolist()
    return [cell for cell in order if values[cell] > np.nanmedian(values) + 1e-9]


def draw_number(canvas: Canvas, grid: Grid, cell: int, text: str, fill: theme.Colour, ink: theme.Colour) -> None:
    size = min(max(grid.side * 0.42, 11), 17)
    canvas.disc(grid.cell(cell).center, max(size, canvas.smallest) * 0.72, fill)
    canvas.text(text, grid.cell(cell).center, size, ink, "center", bold=True)
