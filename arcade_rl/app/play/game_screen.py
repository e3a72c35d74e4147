"""Playing a board agent or a friend, asking the agent why, setting up positions and reviewing the game."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pygame
from pygame import FRect

from arcade_rl import options
from arcade_rl.app.play import game_options
from arcade_rl.app.play.commentary import MOVES, REVIEW, TABS, WHY, Commentary
from arcade_rl.app.play.game_import import ImportedGame, import_game
from arcade_rl.app.play.roster import LIVE, Contender, Roster, name_of
from arcade_rl.app.play.table import BOTH, Table
from arcade_rl.app.preferences import Unfinished
from arcade_rl.app.screen import Screen, Shell
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Point
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, down, take
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import board, celebration
from arcade_rl.app.views.marks import caption, side_name
from arcade_rl.errors import ArcadeError, UsageError
from arcade_rl.games.game_files import ParsedGame
from arcade_rl.games.notation import parse_games, read_game_file
from arcade_rl.games.tic_tac_toe import O, TicTacToe, X
from arcade_rl.options import Options, about
from arcade_rl.paths import typed_path
from arcade_rl.playing.levels import FULL_STRENGTH, SEARCH, choose
from arcade_rl.playing.record import Record, read_record
from arcade_rl.storage import agent_file, collection

SHOWN_MOVES = 8


class View(Options, frozen=True):
    agent: Annotated[str, about("A starter, a saved agent or a file")] = "starter-tic-tac-toe"
    board: Annotated[str, about("Another board than the agent's own")] = ""
    moves: Annotated[str, about("The game so far, such as b2 a1")] = ""
    why: Annotated[bool, about("Whether the reasons for the best move are shown")] = False
    values: Annotated[bool, about("Whether each move's value is shown")] = False


class Play(Screen):
    panel_names = "Board", "Commentary", "Opponent"

    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self.roster, self.commentary = Roster(app, TicTacToe.name), Commentary(self.jobs)
        self.table: Table | None = None
        self.draft: np.ndarray | None = None
        """The position being set up."""
        self.cursor: int | None = None
        self.hint: int | None = None
        self._seen: Record | None = None

    @property
    def game(self) -> Record:
        assert self.table is not None
        return self.table.game

    @property
    def busy(self) -> bool:
        return bool(self.table and self.table.age < (0.3 if self.game.result is None else celebration.SECONDS + 0.1))

    @classmethod
    def read_view(cls, name: str, keys: dict[str, Any]) -> dict[str, Any]:
        view = options.build(View, keys, "key")
        if not (settings := agent_file.read_metadata(collection.find(view.agent)).settings).board:
            raise UsageError(f"{view.agent} learned {settings.game}, which has no board.")
        read_record(TicTacToe(view.board or settings.board, settings.in_a_row), view.moves)
        return {"view": view}

    def view(self) -> dict[str, Any]:
        if self.table is None or ":" in (agent := self.table.contender.name):
            raise UsageError("A lesson can show only a saved agent. Save this one, and choose it as the opponent.")
        shown = {"why": self.commentary.tab == WHY, "values": self.preferences.show_values}
        return {"agent": agent, "board": self.game.task.board, "moves": self.game.text, **shown}

    def enter(self, agent: Contender | Path | str | None = None, position: tuple[int, ...] = (),
              view: View | None = None, game_file: Path | None = None) -> None:  # fmt: skip
        self.roster.refresh()
        if view:
            self.commentary.tab, self.preferences.show_values = WHY if view.why else MOVES, view.values
            self._load(view.agent, view.board or None, partial(self._stage, view.moves))
        elif agent or self.table is None:
            self.close()
            self.table, then = None, partial(self._ask_about, position) if position else None
            self._load(name_of(agent) if isinstance(agent, Path) else agent, then=then)
        elif self.roster.is_stale(self.table.contender):
            self._load(LIVE)
        if game_file:
            self._open_file(game_file)

    def follow(self, old: str, new: str | None) -> None:
        if self.table and self.table.contender.name == old:
            self.table.contender = self.table.contender._replace(name=new or "")
            if not new:
                self.close()
                self.table = None

    def close(self) -> None:
        if self.table:
            self.table.stop()

    def _load(
        self, name: Contender | str | None, size: str | None = None, then: Callable[[], object] | None = None
    ) -> None:
        """With a size and no name, the present agent moves to that board."""

        def plan() -> Callable[[], Contender]:
            who = name or (self.table.contender.name if size and self.table else None)
            left = [
                game for game in self.preferences.games.values() if not (size or then) and who in (None, game.agent)
            ]
            return partial(self._fetch, who, size, left[-1] if left else None)

        def loaded(contender: Contender) -> None:
            self.roster.remember(name)
            table = self._replace_table(contender)
            then() if then else table.go_to(self.game)

        self.roster.turns.add(plan, loaded)

    def _replace_table(self, contender: Contender) -> Table:
        self.close()
        self.table, self.cursor, self.draft = Table(self.app, contender), None, None
        return self.table

    def _fetch(self, who: Contender | str | None, size: str | None, left: Unfinished | None) -> Contender:
        with contextlib.suppress(ArcadeError):
            if left:
                return self.roster.load(left.agent, left.board)
        return self.roster.load(who, size)

    def _stage(self, moves: str) -> None:
        assert self.table is not None
        self.table.set_level(FULL_STRENGTH)
        self.table.study(read_record(self.game.task, moves))
        self.commentary.suggests = True

    def _ask_about(self, position: tuple[int, ...]) -> None:
        assert self.table is not None
        self.game.task.check(cells := np.array(position))
        self.game.task.read(cells)
        self.table.study(Record(self.game.task, opening=position))
        self.draft, self.commentary.tab, self.preferences.show_values = None, WHY, True

    def _paste(self) -> None:
        try:
            text = pygame.scrap.get_text()
        except pygame.error as error:
            raise ArcadeError(f"The clipboard is not available ({error}).") from None
        self._import_game(partial(parse_games, self.game.task, text))

    def _ask_for_file(self) -> None:
        question = "Path of an SGF, .psq or opening file"
        self.app.ui.edit(None, "", lambda text: self._open_file(typed_path(text)), question)

    def _open_file(self, path: Path) -> None:
        self._import_game(partial(read_game_file, path))

    def _import_game(self, read_games: Callable[[], list[ParsedGame]]) -> None:
        def plan_import() -> Callable[[], ImportedGame]:
            if self.table is None:
                raise UsageError("Choose an agent, then open the game again.")
            contender = self.table.contender
            return lambda: import_game(self.roster, contender, read_games())

        def show_game(imported: ImportedGame) -> None:
            table = self.table
            if table is None or table.contender is not imported.contender:
                table = self._replace_table(imported.contender)
            self.draft = None
            table.study(imported.record)
            if imported.game_count > 1:
                self.app.say(f"Opened the first of {imported.game_count:,} games.")

        self.roster.turns.add(plan_import, show_game)

    def update(self, seconds: float) -> None:
        if self.table and self.game is not self._seen:
            self._seen, self.hint, self.commentary.looking_at = self.game, None, None
            if self.commentary.tab != WHY:
                self.commentary.tab = MOVES if self.game.result is None else REVIEW

    def touch(self, cell: int | None) -> None:
        if cell is None or self.table is None:
            return
        if self.draft is not None:
            self.draft[cell] = {0: X, X: O, O: 0}[self.draft[cell]]
        elif self.commentary.looking_at is not None:
            self.commentary.looking_at = None
        elif self.table.my_turn and self.game.allows(cell):
            self.commentary.suggests = False
            self.table.play(cell)

    def _ask_hint(self, table: Table) -> None:
        game = table.game

        def show(line: list[int]) -> None:
            self.hint = line[0] if self.table and game == self.game else None

        self.jobs.start(partial(choose, table.contender.player, game, table.rng), show)

    def _set_up(self, table: Table) -> None:
        table.stop()
        self.draft = self.game.cells

    def _cancel_set_up(self, table: Table) -> None:
        self.draft = None
        table.go_to(self.game)

    def _move_cursor(self, right: int, down: int) -> None:
        task = self.game.task
        if self.cursor is None:
            self.cursor = task.rows // 2 * task.columns + task.columns // 2
        else:
            row, column = divmod(self.cursor, task.columns)
            self.cursor = (row + down) % task.rows * task.columns + (column + right) % task.columns

    def draw(self, ui: Ui, rect: FRect) -> None:
        self.update(0)
        super().draw(ui, rect) if self.table else self.roster.draw_empty(ui, rect, self._load)

    def panels(self, rect: FRect) -> list[Panel]:
        assert self.table is not None
        left, right = across(rect, ..., 470)
        choices, talk = down(right, 226, ...)
        draw_options = partial(
            game_options.draw, self.table, self.roster, self._load, partial(setattr, self, "draft", None)
        )
        return [
            Panel("Board", left, partial(self._draw_table, self.table), keys=True),
            Panel("Commentary", talk, partial(self._draw_talk, self.table), keys=True),
            Panel("Opponent", choices, draw_options, 226, keys=True),
        ]

    def _draw_talk(self, table: Table, ui: Ui, rect: FRect) -> None:
        room, show = ui.card(rect), partial(setattr, self.commentary, "tab")
        if not ui.panels["Board"] and ui.panels["Commentary"]:
            beside, room = across(room, min(room.h, room.w * 0.42), ..., gap=16)
            self._draw_board(table, ui, beside)
        ui.tabs(take(room, 30, 8), "Moves, why or review", TABS, self.commentary.tab, show)
        for key, tab in zip("mwr", TABS, strict=True):
            ui.shortcut(key, f"Show {tab}", partial(self._open_tab, tab))
        if self.draft is None:
            self.commentary.draw(ui, room, table.contender.player, self.game, table.side, table.expected)
        else:
            ui.paragraph(
                "Click a cell to change it. X, or Black, moves first, so the counts say whose turn it is.", room, 14
            )

    def _open_tab(self, tab: str) -> None:
        self.commentary.tab = tab
        self.enlarged = "Commentary" if self.enlarged or self.app.ui.cramped else ""

    def _headline(self, table: Table) -> str:
        if self.draft is not None:
            return "Set up a position"
        if self.commentary.looking_at is not None:
            return f"Looking back at move {self.commentary.looking_at + 1}"
        if table.side == BOTH:
            return caption(self.game)
        if (result := self.game.result) is not None:
            return {1: "You win!", 0: "A draw", -1: "The agent wins"}[result * table.side]
        thinking = "The agent is searching…" if table.level == SEARCH else "The agent is thinking…"
        return f"Your move, as {side_name(table.task, table.side)}" if table.my_turn else thinking

    def _draw_table(self, table: Table, ui: Ui, rect: FRect) -> None:
        task, result = table.task, self.game.result
        room = ui.card(rect, self._headline(table), f"{task.board}, {task.in_a_row} in a row")
        wide = room.w > room.h + 300
        room, buttons = across(room, ..., 130) if wide else down(room, ..., 36)
        if ui.panels["Board"]:
            self._draw_board(table, ui, room)
        self._draw_buttons(table, ui, partial(down if wide else across, buttons, gap=6), wide)
        if result is not None and self.draft is None:
            detail = f"You move up to {table.level}. N starts the next game." * table.promoted
            celebration.draw(ui, room, table.age, self._headline(table), detail, result * (table.side or result) > 0)

    def _draw_board(self, table: Table, ui: Ui, room: FRect) -> None:
        task, game = table.task, table.game
        grid = board.Grid(room, task, labelled=True)

        def click(point: Point) -> None:
            self.cursor = None
            self.touch(grid.at(point))

        def enter() -> None:
            self._move_cursor(0, 0) if self.cursor is None else self.touch(self.cursor)

        ui.add(Control("Board", grid.area, enter, press=click, arrow=self._move_cursor, main=True))
        for cell in range(task.cells * task.is_classic):
            ui.shortcut(str(cell + 1), "Play a cell, row by row", partial(self.touch, cell))
        pointed, values = grid.at(ui.mouse) if self.cursor is None else self.cursor, self.preferences.show_values
        if self.draft is not None:
            cells, marks = self.draft, board.Marks()
        else:
            candidate = pointed if pointed is not None else self.hint
            candidate = candidate if table.my_turn and candidate is not None and game.allows(candidate) else None
            cells, marks = self.commentary.marks(table.contender.player, game, candidate, values)
            if self.commentary.looking_at is None:
                line = table.expected[:SHOWN_MOVES] * (self.commentary.shows_line and self.commentary.tab == MOVES)
                expected = [(cell, game.mover * (-1) ** turn) for turn, cell in enumerate(line)]
                marks = marks._replace(age=np.inf if ui.still else table.age, expected=expected)
        cues = [(self.hint if self.draft is None else None, theme.YELLOW), (self.cursor, theme.TEXT)]
        rings = [*marks.rings, *((cell, colour) for cell, colour in cues if cell is not None)]
        board.draw(ui, grid, cells, marks._replace(rings=rings))

    def _draw_buttons(self, table: Table, ui: Ui, cut: Callable[..., list[FRect]], is_column: bool) -> None:
        if (draft := self.draft) is not None:
            ask, clear, cancel = cut(..., ..., ...)
            ui.button(ask, "Ask the agent", lambda: self._ask_about(tuple(draft.tolist())), "e", primary=True)
            ui.button(clear, "Clear", partial(draft.fill, 0), "c")
            ui.button(cancel, "Cancel", partial(self._cancel_set_up, table), "escape")
            return
        new, undo, hint, values, set_up, copy, paste, open_file = cut(... if is_column else 96, *[...] * 7)
        earlier, showing = table.last_own_turn(), self.preferences.show_values
        ui.button(new, "New game", table.new_game, "n", primary=True)
        ui.button(undo, "Undo", partial(table.go_to, earlier) if earlier else None, "u", "Take back your last move")
        ui.button(
            hint, "Hint", partial(self._ask_hint, table) if table.my_turn else None, "h", "What the agent would play"
        )
        flip = partial(setattr, self.preferences, "show_values", not showing)
        ui.button(values, "Values", flip, "v", "What the agent thinks each move is worth to the mover", on=showing)
        ui.button(set_up, "Set up", partial(self._set_up, table), "e", "Set up any position, and ask about it")
        text = self.game.text
        ui.button(copy, "Copy", partial(self.app.copy, text) if text else None, "ctrl+c", "Copy the game as its moves")
        ui.button(paste, "Paste", self._paste, "ctrl+v", "Open a game from moves such as b2 a1 c3, SGF or .psq")
        ui.button(open_file, "Open", self._ask_for_file, "ctrl+o", "Open an SGF, .psq or opening file, or drop it here")
