"""Any two players on a board, game after game."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from pygame import FRect

from arcade_rl.app.play.roster import FIXED, LIVE, Contender, Roster, name_of, size_picker
from arcade_rl.app.screen import Screen, Shell
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.layout import across, take
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import bars, board
from arcade_rl.app.views.marks import caption, ink, side_name
from arcade_rl.app.work.jobs import Latest
from arcade_rl.errors import UsageError
from arcade_rl.games.tic_tac_toe import MARKS, O, TicTacToe, X
from arcade_rl.playing.levels import choose
from arcade_rl.playing.record import Record
from arcade_rl.training.player import Player

PACES = (1, 2, 4, 10, 30)
"""Moves a second."""
LINGER = 3
"""A finished game stays for as long as this many moves."""


class Match(Screen):
    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self.roster, self.rng = Roster(app, TicTacToe.name), np.random.default_rng()
        self.sides: dict[int, Contender] = {}
        self.game, self.results = Record(TicTacToe()), Counter[int]()
        self.playing, self.speed, self._due = True, 1, 0.0
        self._next: Latest[tuple[Record, np.ndarray, int]] = Latest(self.jobs)

    @property
    def busy(self) -> bool:
        return self.playing and bool(self.sides)

    def enter(self, agent: Path | str | None = None) -> None:
        self.roster.refresh()
        if agent or not self.sides:
            self._seat(X, name_of(agent) if agent else None, alone=True)
        elif stale := [mark for mark, contender in self.sides.items() if self.roster.is_stale(contender)]:
            self._seat(stale[0], LIVE)

    def follow(self, old: str, new: str | None) -> None:
        for mark, contender in list(self.sides.items()):
            if contender.name == old:
                self.sides = self.sides | {mark: contender._replace(name=new)} if new else {}

    def _seat(self, mark: int, name: str | None, size: str | None = None, alone: bool = False) -> None:
        """A newly chosen agent brings its board. Its rival stays if it can play there."""

        def plan() -> Callable[[], tuple[dict[int, Contender], str]]:
            rival = None if alone or not self.sides else self.sides[-mark].name
            return partial(load, self.sides[mark].name if size else name, rival, self.game.task)

        def load(name: str | None, rival: str | None, current: TicTacToe) -> tuple[dict[int, Contender], str]:
            resized = TicTacToe(size, current.in_a_row) if size else current
            first = self.roster.load(name, size, resized)
            task = first.task
            assert isinstance(task, TicTacToe)
            try:
                second = self.roster.load(rival or "fixed: win-or-block", task.board, task)
                if (second.task.board, second.task.in_a_row) == (task.board, task.in_a_row):  # type: ignore[attr-defined]
                    return {mark: first, -mark: second}, ""
            except UsageError:
                pass
            return {mark: first, -mark: first}, f"{rival} cannot play {task.in_a_row} in a row on {task.board}."

        def seated(loaded: tuple[dict[int, Contender], str]) -> None:
            self.sides, problem = loaded
            self.roster.remember(name)
            if problem:
                self.app.say(problem, "warning")
            self._restart()

        self.roster.turns.add(plan, seated)

    def _restart(self) -> None:
        task = self.sides[X].task
        assert isinstance(task, TicTacToe)
        self.game, self.results, self._due = Record(task), Counter(), 0.0

    def _swap(self) -> None:
        self.sides = {-mark: contender for mark, contender in self.sides.items()}
        self._restart()

    def _think(self, player: Player, game: Record, games: int) -> tuple[Record, np.ndarray, int]:
        return game, player.outcomes(player.values(game.cells)), choose(player, game, self.rng)[0]

    def _thought(self) -> tuple[Record, np.ndarray, int] | None:
        if self.game.result is not None:
            return None
        found = self._next.get(self._think, self.sides[self.game.mover].player, self.game, self.results.total())
        return found if found and found[0] == self.game else None

    def step(self) -> None:
        if self.game.result is not None:
            self.game, self._due = Record(self.game.task), 0.0
        elif thought := self._thought():
            self.game, self._due = self.game.after(thought[2]), 0.0
            if (result := self.game.result) is not None:
                self.results[result] += 1

    def update(self, seconds: float) -> None:
        if self.busy:
            self._due += seconds * PACES[self.speed]
            if self._due >= (1 if self.game.result is None else LINGER):
                self.step()

    def draw(self, ui: Ui, rect: FRect) -> None:
        if not self.sides:
            return self.roster.draw_empty(ui, rect, partial(self._seat, X))
        super().draw(ui, rect)

    def panels(self, rect: FRect) -> list[Panel]:
        table, side = across(rect, ..., 400)
        return [Panel("Board", table, self._draw_board), Panel("Players", side, self._draw_players, 540, keys=True)]

    def _draw_board(self, ui: Ui, table: FRect) -> None:
        game, thought = self.game, self._thought()
        room = ui.card(table, caption(game), f"{game.task.board}, {game.task.in_a_row} in a row")
        showing = self.preferences.show_values
        marks = board.Marks(
            thought[1] if thought and showing and self.sides[game.mover].name not in FIXED else None, game.last
        )
        board.draw(ui, board.Grid(room, game.task, labelled=True), game.cells, marks)

    def _draw_players(self, ui: Ui, rect: FRect) -> None:
        room, game, showing = ui.card(rect, "Match"), self.game, self.preferences.show_values
        for mark in (X, O):
            label, control = across(take(room, 36, 2), 44, ...)
            ui.text(side_name(game.task, mark), label.center, 15, ink(mark), "center", bold=True)
            name, seat = f"Player {MARKS[mark]}", partial(self._seat, mark)
            ui.select(control, name, self.sides[mark].name, self.roster.choices | FIXED, seat, MARKS[mark].lower())
            ui.text(self.sides[mark].strength, (control.x, take(room, 18, 8).centery), 12, theme.MUTED, width=control.w)
        _, swap, size = across(take(room, 32, 26), 44, ..., ...)
        ui.button(swap, "Swap sides", self._swap, "s")
        movable = all(contender.any_board for contender in self.sides.values())
        size_picker(ui, size, game.task, movable, partial(self._seat, X, None))

        ui.text("Results", take(room, 18).midleft, 13, theme.MUTED)
        outcomes = [(f"{side_name(game.task, mark)} wins" if mark else "draws", mark) for mark in (X, 0, O)]
        bars.tiles(ui, take(room, 66, 26), [(name, f"{self.results[mark]:,}") for name, mark in outcomes])
        go, step, values = across(take(room, 36, 20), ..., ..., ...)
        toggle = partial(setattr, self, "playing", not self.playing)
        ui.button(go, "Pause" if self.playing else "Play", toggle, "space", primary=True, name="Play or pause")
        ui.button(step, "One move", self.step, "n")
        flip = partial(setattr, self.preferences, "show_values", not showing)
        ui.button(values, "Values", flip, "v", "What the agent to move thinks each cell is worth", on=showing)
        ui.text(f"Speed: {PACES[self.speed]} moves/s", take(room, 18, 2).midleft, 13, theme.MUTED)
        ui.slider(take(room, 24, 20), "Speed", self.speed, len(PACES), partial(setattr, self, "speed"))
        ui.paragraph(
            "Each player takes one of its top-valued moves at random, looking one move ahead.", room, 12.5, theme.FAINT
        )
