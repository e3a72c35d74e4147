"""Blackboard: one update at tic-tac-toe, worked a line at a time in round numbers."""

import functools
from functools import partial

import numpy as np
from pygame import FRect

from arcade_rl.app.screen import Shell
from arcade_rl.app.theory import working
from arcade_rl.app.theory.screen import CONTROLS, Theory
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Point
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, take
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import board
from arcade_rl.errors import UsageError
from arcade_rl.games.notation import read_boards
from arcade_rl.games.tic_tac_toe import O, X, mover, to_text
from arcade_rl.lab.blackboard import NAMES, TASK, Setup, Worked, work_out

TOOLS = POSITION, MOVE, REPLY = "Position", "Move", "Reply"
RULES = {"Monte Carlo": "monte-carlo", "SARSA": "sarsa", "Q-learning": "q-learning"}
LINES = 5
COUNTS = (
    "A line is open for a side while the other has no mark in it. Singles, pairs and triples are open lines with "
    "one, two and three marks. They are counted after the move, from the side of whoever made it."
)


@functools.lru_cache(8)
def _worked(setup: Setup) -> Worked | str:
    """Or why it cannot be."""
    try:
        return work_out(setup)
    except UsageError as error:
        return str(error)


class Blackboard(Theory):
    kind, panel_names = Setup, ("Update",)
    setup: Setup

    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self.tool = MOVE

    def enter(self, setup: Setup | None = None) -> None:
        if setup:
            self.setup = setup.but(position=to_text(read_boards(TASK, setup.position)))

    def view(self) -> dict[str, object]:
        self.setup.check()
        return super().view()

    @property
    def cells(self) -> np.ndarray:
        return np.array(["O.X".index(mark) - 1 for mark in self.setup.position], np.int8)

    @property
    def worked(self) -> Worked | str:
        return (
            _worked(self.setup)
            if self.cells.sum() in (0, 1)
            else "X moves first, so it needs as many marks as O, or one more."
        )

    def touch(self, cell: int | None) -> None:
        cells, worked = self.cells, self.worked
        if cell is not None and self.tool == POSITION:
            cells[cell] = {0: X, X: O, O: 0}[cells[cell]]
            self.setup = self.setup.but(position=to_text(cells), move="", reply="")
        elif cell is not None and not cells[cell] and isinstance(worked, Worked):
            name, move = TASK.cell_name(cell), TASK.cell_name(worked.moves[0])
            self.setup = (
                self.setup.but(move=name, reply="")
                if self.tool == MOVE
                else self.setup.but(move=move, reply=name * (name != move))
            )

    def _set_weight(self, index: int, text: str) -> None:
        words = [f"{weight:g}" for weight in self.setup.theta]
        try:
            theta = self.setup.but(
                weights=" ".join([*words[:index], text.replace(",", "."), *words[index + 1 :]])
            ).theta
        except UsageError:
            raise UsageError(f"A weight is a number within ±1000, not {text[:40]!r}.") from None
        self.setup = self.setup.with_weights(theta)

    def _nudge_weight(self, index: int, by: int) -> None:
        self.setup = self.setup.with_weights(self.setup.theta - by * 0.1 * (np.arange(len(NAMES)) == index))

    def _apply(self, worked: Worked) -> None:
        self.setup = self.setup.with_weights(worked.after).but(move=TASK.cell_name(worked.moves[0]))

    def panels(self, rect: FRect) -> list[Panel]:
        left, right = across(rect, CONTROLS if self.app.ui.cramped else 340, ...)
        return [
            Panel("Position", left, self._draw_position, 280, dock="left"),
            Panel("Update", right, self._draw_update, 300),
        ]

    def _draw_position(self, ui: Ui, rect: FRect) -> None:
        room, worked, cells = self.controls(ui, rect), self.worked, self.cells
        ui.tabs(
            take(room, 28, 4),
            "What a click sets",
            TOOLS,
            self.tool,
            partial(setattr, self, "tool"),
            "t",
            "What a click on the board sets",
        )
        grid = board.Grid(take(room, min(room.w, room.h - 70), 6), TASK, labelled=True)

        def click(point: Point) -> None:
            self.touch(grid.at(point))

        ui.add(Control("Board", grid.area, press=click))
        for cell in range(TASK.cells):
            ui.shortcut(str(cell + 1), "Set a cell, row by row", partial(self.touch, cell))
        marks = board.Marks()
        if isinstance(worked, Worked):
            cells[worked.moves[0]] = side = mover(cells)
            later = [(cell, -side * (-1) ** turn) for turn, cell in enumerate(worked.moves[1:])] * (
                self.setup.lines >= 3
            )
            marks = board.Marks(last=worked.moves[0], rings=[(worked.moves[0], theme.YELLOW)], ghosts=later)
        board.draw(ui, grid, cells, marks)
        for (label, key), place in zip((("α", "alpha"), ("γ", "gamma")), across(take(room, 28), ..., ...), strict=True):
            caption, field = across(place, 14, ..., gap=4)
            ui.text(label, caption.midleft, 14)
            ui.field(field, self.tip(key), f"{getattr(self.setup, key):g}", self.setter(key), self.tip(key))
        lines, (more, again) = self.setup.lines, across(take(room, 30), ..., ..., gap=6)
        word, action = (
            ("Next line", partial(self.set, "lines", lines + 1))
            if lines < LINES
            else ("Again", partial(self.set, "lines", 0))
        )
        ui.button(more, word, action, "space", primary=True, name="Next line")
        keep = partial(self._apply, worked) if lines == LINES and isinstance(worked, Worked) else None
        ui.button(again, "Keep θ", keep, "k", "Go on from the new weights")
        if room.h > 90:
            ui.paragraph(COUNTS, room.move(0, 8), 13.5)

    def _draw_update(self, ui: Ui, rect: FRect) -> None:
        room, worked, setup = self.controls(ui, rect), self.worked, self.setup
        size = min(max(room.h / 21.5, 12.5), room.w / 44, 20)
        row = 1.75 * size
        rule = next(label for label, name in RULES.items() if name == setup.algorithm)
        ui.tabs(
            take(room, max(row, 24), 2),
            "Rule",
            list(RULES),
            rule,
            lambda label: self.set("algorithm", RULES[label]),
            "m",
        )
        columns = working.draw_headings(ui, take(room, row, 0), size)
        ui.text("θ", (room.x + 4, (line := take(room, row, 2)).centery), size, bold=True)
        for index, (name, weight) in enumerate(zip(NAMES, setup.theta, strict=True)):
            field = FRect(columns[index] - 2.4 * size, line.y, 4.8 * size, line.h)
            edit = partial(ui.edit, field, f"{weight:g}", partial(self._set_weight, index))
            nudge = partial(self._nudge_weight, index)
            tip = "Click to type a weight, or turn the wheel"
            hovered = ui.add(
                Control(
                    f"Weight of {name}",
                    field,
                    edit,
                    tip=tip,
                    wheel=nudge,
                    arrow=partial(lambda nudge, x, y: nudge(y - x), nudge),
                )
            )
            ui.framed(field, theme.WELL, theme.ACCENT if hovered else theme.GRID, 6)
            ui.text(working.plain(weight), field.center, size, anchor="center", bold=True)
        if isinstance(worked, Worked):
            working.draw(ui, room, columns, size, setup, worked)
        else:
            ui.paragraph(worked, room, 15, theme.ORANGE, centre=True)
