"""A board of any size, with whatever is marked on it."""

import functools
import math

import numpy as np
import pygame
from pygame import FRect, Surface, Vector2

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas, smooth
from arcade_rl.app.ui.layout import centred
from arcade_rl.app.ui.theme import Colour
from arcade_rl.app.views import stones
from arcade_rl.app.views.bars import signed
from arcade_rl.app.views.marks import Grid, Marks, has_stones, ink
from arcade_rl.games.tic_tac_toe import MARKS, O, TicTacToe, X
from arcade_rl.playing.levels import TIE

LANDING, SWEEP = 0.18, 0.45
"""Seconds for a mark to land, and for the line through a win to be drawn."""


@functools.lru_cache(32)
def _mark(mark: int, size: int, colour: Colour) -> Surface:
    def paint(on: Surface, zoom: float) -> None:
        side = size * zoom
        stroke, middle = side * (0.055 if size > 60 else 0.07), Vector2(side / 2, side / 2)
        if mark == O:
            pygame.draw.circle(on, colour, middle, side * 0.27 + stroke, round(2 * stroke))
            return
        for arm in (Vector2(0.23, 0.23) * side, Vector2(0.23, -0.23) * side):
            wing = arm.rotate(90).normalize() * stroke
            corners = [middle + arm + wing, middle + arm - wing, middle - arm - wing, middle - arm + wing]
            pygame.draw.polygon(on, colour, corners)
            for end in (middle + arm, middle - arm):
                pygame.draw.circle(on, colour, end, stroke)

    return smooth((size, size), paint, colour)


@theme.cached(12)
def _empty_board(task: TicTacToe, side: float, scale: float) -> Surface:
    grid = Grid(FRect(0, 0, side * task.columns, side * task.rows), task)
    canvas = Canvas(Surface((round(grid.area.w * scale), round(grid.area.h * scale))), scale)
    canvas.surface.fill(theme.CARD)
    for index in range(task.cells):
        canvas.box(grid.cell(index), theme.BLANK, side * 0.09)
    return canvas.surface


def draw(canvas: Canvas, grid: Grid, cells: np.ndarray, marks: Marks = Marks()) -> None:  # noqa: B008
    task, side, on_wood = grid.task, grid.side, has_stones(grid.task)
    backdrop = (stones.empty_board if on_wood else _empty_board)(task, side, canvas.scale)
    canvas.image(backdrop, grid.area.topleft, "topleft")
    if grid.labelled:
        _draw_labels(canvas, grid)
    worth = [] if marks.values is None else marks.values.tolist()
    values = {index: value for index, value in enumerate(worth) if math.isfinite(value)}
    if on_wood and marks.values is not None and values:
        stones.draw_heat(canvas, grid, marks.values)
    elif not on_wood:
        for index, value in values.items():
            tint = theme.mix(theme.BLANK, theme.GOOD if value > 0 else theme.BAD, round(8 * min(abs(value), 1)) / 28)
            canvas.box(grid.cell(index), tint, side * 0.09)
        if marks.last is not None:
            canvas.box(grid.cell(marks.last), theme.HOVER, side * 0.09)
    for first, last, colour in marks.lines:
        _stroke(canvas, grid, first, last, theme.mix(theme.BLANK, colour, 1 if on_wood else 0.6), max(side * 0.025, 3))
    _draw_marks(canvas, grid, cells, marks)
    for line in _winning_lines(task, cells.astype(np.int8).tobytes()):
        swept = min(max((marks.age - LANDING) / SWEEP, 0), 1)
        _stroke(canvas, grid, line[0], line[-1], stones.LAST if on_wood else theme.TEXT, max(side * 0.05, 5), swept)
    if marks.values is not None and values and on_wood:
        for rank, cell in enumerate(stones.best_few(marks.values), 1):
            stones.draw_number(canvas, grid, cell, str(rank), (0, 44, 120), theme.WHITE)
    elif values:
        _draw_values(canvas, grid, values, tagged={index for index, _, _ in marks.tags})
    if (hovered := grid.at(canvas.mouse)) in values and side <= 80:
        canvas.readout = f"{task.cell_name(hovered)}: {signed(values[hovered], 4)}"
    for index, colour in marks.rings:
        ring = theme.legible(colour, stones.WOOD, 3) if on_wood else colour
        canvas.outline(grid.cell(index), ring or colour, side * (0.5 if on_wood else 0.09), 3)
    _draw_tags(canvas, grid, marks, lifted=bool(values) and side <= 80 and not on_wood)


def _draw_labels(canvas: Canvas, grid: Grid) -> None:
    task, every = grid.task, 1 + (grid.side < 15)
    for column in range(0, task.columns, every):
        canvas.text(chr(ord("a") + column), (grid.cell(column).centerx, grid.area.y - 10), 12, theme.MUTED, "center")
    for row in range(0, task.rows, every):
        canvas.text(str(row + 1), (grid.area.x - 11, grid.cell(row * task.columns).centery), 12, theme.MUTED, "center")


def _draw_marks(canvas: Canvas, grid: Grid, cells: np.ndarray, marks: Marks) -> None:
    on_wood, size = has_stones(grid.task), max(round(grid.side * canvas.scale), 2)

    def put(cell: int, mark: int, opacity: float = 1, zoom: float = 1, colour: Colour | None = None) -> None:
        image = stones.stone(mark, size) if on_wood else _mark(mark, size, colour or ink(mark))
        if opacity < 1:
            image = pygame.transform.smoothscale_by(image, zoom)
            image.set_alpha(round(255 * opacity))
        canvas.image(image, grid.cell(cell).center)

    landed = min(marks.age / LANDING, 1)
    for cell in np.flatnonzero(cells).tolist():
        put(cell, int(cells[cell]), *((0.3 + 0.7 * landed, 1 + 0.6 * (1 - landed) ** 2) if cell == marks.last else ()))
    if on_wood and marks.last is not None:
        canvas.disc(grid.cell(marks.last).center, grid.side * 0.16, stones.LAST)
    for cell, mark in filter(None, (marks.ghost, *marks.ghosts, *marks.expected)):
        put(cell, mark, 0.45)
    for number, (cell, mark) in enumerate(marks.expected):
        fill, letters = (theme.BLACK, theme.WHITE)[:: 1 if mark == X else -1]
        stones.draw_number(canvas, grid, cell, "abcdefghijkl"[number], fill, letters)
    if marks.blunder:
        canvas.box(grid.cell(marks.blunder[0]), theme.BAD, grid.side * 0.09)
        put(*marks.blunder, colour=theme.CARD)


def _draw_tags(canvas: Canvas, grid: Grid, marks: Marks, lifted: bool) -> None:
    side = grid.side
    for index, word, mark in marks.tags:
        cell, size = grid.cell(index), min(max(round(side * 0.33), 10), 13)
        text = f"{MARKS[mark]} {word}s here" if side > 130 and len(word) > 1 else word
        pill = centred(cell, canvas.measure(text, size, True) + 9, max(size, canvas.smallest) + 6)
        pill.y = cell.y if lifted else pill.y
        canvas.box(pill, ink(mark), 6)
        canvas.text(text, pill.center, size, theme.CARD, "center", bold=True)


@functools.lru_cache(32)
def _winning_lines(task: TicTacToe, cells: bytes) -> list[list[int]]:
    marks = np.frombuffer(cells, np.int8).copy()
    return task.lines[task.winning_cells(marks)[task.lines].all(axis=1)].tolist()


def _stroke(canvas: Canvas, grid: Grid, first: int, last: int, colour: Colour, width: float, share: float = 1) -> None:
    start = Vector2(grid.cell(first).center)
    ends = tuple(start), tuple(start.lerp(grid.cell(last).center, share))
    if share:
        canvas.line(ends, colour, width)
        for end in ends:
            canvas.disc(end, width / 2 + 0.5, colour)


def _draw_values(canvas: Canvas, grid: Grid, values: dict[int, float], tagged: set[int]) -> None:
    best, side = max(values.values()), grid.side
    few = sum(value >= best - TIE for value in values.values()) <= 12
    size = min(max(side * 0.24, 10.5), 18)
    for index, value in values.items():
        cell, top = grid.cell(index), few and value >= best - TIE
        text = f"{round(value, 2) + 0:+.2f}" if side > 48 else f"{round(value, 2) + 0:.2f}".replace("0.", ".")[:4]
        spot = centred(cell, 3.4 * size, 1.5 * size).move(0, cell.h * (0.38 if side > 80 else 0.24 * (index in tagged)))
        if side > 80:
            canvas.box(spot, theme.TEXT if top else theme.WELL, size)
        elif top:
            canvas.outline(cell, theme.TEXT, 3, 1)
        letters = theme.CARD if top and side > 80 else theme.TEXT if top or side > 80 else theme.MUTED
        canvas.text(text.replace("-", "−"), spot.center, size, letters, "center", bold=top)
