"""For 3x3: a feature marked on a position, clicking out a pattern, and why a design fails."""

from collections.abc import Callable
from functools import partial

import numpy as np
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Point
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, down, take
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import board, chart
from arcade_rl.app.work.jobs import Jobs, Latest
from arcade_rl.app.workshop.study import Study
from arcade_rl.features.sheets.family import Formulas
from arcade_rl.games.notation import write_moves
from arcade_rl.games.tic_tac_toe import O, TicTacToe, X, mover
from arcade_rl.judging.perfect_play import Mistakes
from arcade_rl.playing.record import Record

TASK = TicTacToe()
SIGNS = "XO.? "
SHOWN_PAIRS = 3


class BoardPanels:
    challenge = "unbeatable"

    def __init__(self, jobs: Jobs, add: Callable[[str, str], object]) -> None:
        self.add, self.signs, self.first_pair = add, list("XX."), 0
        self.position: tuple[int, ...] = (X, X, 0, 0, O, 0, 0, 0, 0)
        self._found: Latest[tuple[list[float], list[list[int]]]] = Latest(jobs)

    def _turn_cell(self, cell: int | None) -> None:
        if cell is not None:
            self.position = (*self.position[:cell], {0: X, X: O, O: 0}[self.position[cell]], *self.position[cell + 1 :])

    def _turn_sign(self, place: int) -> None:
        signs = SIGNS if place == len(self.signs) - 1 else SIGNS.strip()
        self.signs[place] = signs[(signs.index(self.signs[place]) + 1) % len(signs)]

    def draw_feature(self, ui: Ui, room: FRect, study: Study | None, name: str) -> None:
        picture, side = across(room, min(room.h, room.w / 2), ..., gap=16)
        grid, cells = board.Grid(picture, TASK), np.array(self.position, np.int8)

        def click(point: Point) -> None:
            self._turn_cell(grid.at(point))

        ui.add(Control("Position", grid.area, press=click))
        for cell in range(TASK.cells):
            ui.shortcut(str(cell + 1), "Change a cell, row by row", partial(self._turn_cell, cell))
        found = None
        if study and study.formulas and name in study.formulas.names and X in self.position:
            found = self._found.exactly(_on_board, study.formulas, self.position, name)
        values, runs = found or ([], [])
        rings = [(run[0], theme.YELLOW) for run in runs if len(run) == 1]
        board.draw(
            ui,
            grid,
            cells,
            board.Marks(rings=rings, lines=[(run[0], run[-1], theme.YELLOW) for run in runs if run[1:]]),
        )

        value = ", ".join(map(chart.number, values[:4])) or "…" if X in self.position else "put an X on the board"
        ui.text(f"Here it is {value}" if name else "", take(side, 30).midleft, 19, bold=True, width=side.w)
        note = "X has just moved. What the formula counts is marked in yellow. Click a cell to change the position."
        ui.paragraph(note, take(side, 76), 13)
        _, caption, pattern = down(side, ..., 40, 40, gap=4)
        ui.paragraph("Click out a pattern: X mine, O theirs, a dot empty, ? anything.", caption, 12.5)
        *signs, button = across(pattern, 40, 40, 40, ..., gap=5)
        for place, (sign, rect) in enumerate(zip(self.signs, signs, strict=True)):
            ui.button(rect, sign, partial(self._turn_sign, place), name=f"Pattern cell {place + 1}")
        text = "".join(self.signs).strip()
        ui.button(button, "Add pattern", partial(self.add, f"runs of {text}", f"pattern('{text}')"))

    def draw_failure(self, ui: Ui, room: FRect, study: Study) -> None:
        assert isinstance(study.result, Mistakes)
        game, pairs = across(room, 176, ..., gap=18)
        caption, picture, moves = down(game, 20, ..., 36, gap=4)
        if line := study.result.beaten_by:
            ui.text(f"It loses this game as {'XO'[len(line) % 2]}", caption.midleft, 13.5, bold=True)
            board.draw(ui, board.Grid(picture, TASK, labelled=True), Record(TASK, tuple(line)).cells)
            ui.paragraph(write_moves(TASK, line), moves, 12.5)
        else:
            ui.paragraph("No game beats it.", game, 16, theme.GOOD, centre=True)
        if study.confusions is None:
            return
        count, found = study.confusions
        if not count:
            ui.paragraph(
                "In every position, these features tell each losing move from each sound one.", pairs, 14, centre=True
            )
            return
        words, more = across(take(pairs, 56), ..., 60)
        ui.paragraph(
            f"In {count:,} positions a losing move has the same φ as a sound one. No weights can tell them apart.",
            words,
            13,
            theme.TEXT,
        )
        ui.button(
            more.inflate(0, -28), "More", partial(setattr, self, "first_pair", self.first_pair + SHOWN_PAIRS), "m"
        )
        chart.legend(
            ui, take(pairs, chart.LEGEND, 2), [("it loses", theme.BAD), ("it does not (outlined)", theme.GOOD)]
        )
        for number, place in enumerate(across(pairs, *[...] * SHOWN_PAIRS, gap=14)[: len(found)]):
            cells, losing, sound = found[(self.first_pair + number) % len(found)]
            board.draw(
                ui,
                board.Grid(place, TASK),
                cells,
                board.Marks(blunder=(losing, mover(cells)), rings=[(sound, theme.GOOD)]),
            )


def _on_board(formulas: Formulas, position: tuple[int, ...], name: str) -> tuple[list[float], list[list[int]]]:
    return formulas.on_board(np.array(position, np.int8), formulas.names.index(name))
