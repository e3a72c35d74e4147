"""What is said about a game in play: its moves, the reasons behind one, and the review."""

from functools import partial

import numpy as np
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, down, take
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import bars, board, chart
from arcade_rl.app.views.marks import ink, side_name
from arcade_rl.app.work import board_studies
from arcade_rl.app.work.board_studies import Reasons, Remark
from arcade_rl.app.work.jobs import Jobs, Latest
from arcade_rl.games.notation import write_moves
from arcade_rl.games.tic_tac_toe import O, X
from arcade_rl.playing.record import Record
from arcade_rl.training.player import Player

TABS = MOVES, WHY, REVIEW = ("Moves", "Why", "Review")
ROW = 22


class Commentary:
    def __init__(self, jobs: Jobs) -> None:
        self.tab = MOVES
        self.looking_at: int | None = None
        """The earlier move that the board shows."""
        self.suggests = False
        """Whether Why explains the best move, when none is pointed at, and not the last."""
        self.shows_line = True
        self._explained: Reasons | None = None
        self._values: Latest[tuple[Record, np.ndarray]] = Latest(jobs)
        self._reasons: Latest[Reasons] = Latest(jobs, rest=1)
        self._review: Latest[tuple[Record, list[Remark]]] = Latest(jobs, rest=5)

    def _worth(self, player: Player, game: Record) -> np.ndarray | None:
        if game.result is not None:
            return None
        found = self._values.get(_values, player, game)
        return found[1] if found and found[0] == game else None

    def _remarks(self, player: Player, game: Record) -> list[Remark]:
        found = self._review.get(_review, player, game) if self.tab == REVIEW and game.result is not None else None
        return found[1] if found and found[0] == game else []

    def marks(
        self, player: Player, game: Record, candidate: int | None, values: bool
    ) -> tuple[np.ndarray, board.Marks]:
        """What the board shows. `candidate` is a move that the user is considering."""
        remarks, played = self._remarks(player, game), self.looking_at
        now = game if played is None else game.until(played)
        candidate = candidate if played is None else game.moves[played]
        worth = self._worth(player, now) if values or self.tab == WHY else None
        marks = board.Marks(worth if values else None, now.last, None if candidate is None else (candidate, now.mover))
        if played is None and remarks:
            slips = [cell for cell, remark in zip(game.moves, remarks, strict=True) if remark.mistake]
            marks = marks._replace(rings=[(cell, theme.BAD) for cell in slips])
        elif played is not None and remarks and remarks[played].mistake:
            marks = marks._replace(blunder=marks.ghost, rings=[(cell, theme.GOOD) for cell in remarks[played].better])
        return now.cells, self._with_reasons(player, now, marks, worth) if self.tab == WHY else marks

    def _with_reasons(self, player: Player, game: Record, marks: board.Marks, worth: np.ndarray | None) -> board.Marks:
        """The reasons are for the move being considered, else the last move, else the best."""
        if not marks.ghost and (game.last is None or self.suggests) and worth is not None:
            marks = marks._replace(ghost=(int(np.nanargmax(worth)), game.mover))
        subject = (game, marks.ghost[0]) if marks.ghost else (game.until(len(game.moves) - 1), game.last)
        if subject[1] is None:
            return marks
        found = self._explained = self._reasons.get(board_studies.reasons, player, *subject)
        if found is None or (found.game, found.cell) != subject:
            return marks
        lines = [(first, last, ink(mark)) for first, last, mark in found.lines]
        reply = [] if found.reply is None else [(found.reply, -found.game.mover)]
        return marks._replace(lines=lines, tags=found.spots, ghosts=reply)

    def draw(self, ui: Ui, room: FRect, player: Player, game: Record, side: int, expected: list[int]) -> None:
        """`side` is the user's, or 0 if two people play."""
        if self.tab == WHY:
            return self._draw_reasons(ui, room)
        remarks = self._remarks(player, game)
        if self.tab == REVIEW and game.result is None:
            ui.paragraph("When the game is over, each side's mistakes are marked here.", take(room, 26), 13.5)
        elif self.tab == REVIEW:
            first = game.until(0).mover
            counts = (
                f"{_who(game, mark, side)} {sum(bool(each.mistake) for each in remarks[int(first != mark) :: 2])}"
                for mark in (side or X, -(side or X))
            )
            heading = f"Mistakes: {', '.join(counts)}" if remarks else "Reviewing the game…"
            ui.text(heading, take(room, 22, 0).midleft, 15, bold=True)
            own = "Perfect play is unknown here, so this uses the agent's own values."
            ui.paragraph("Judged against perfect play." if game.task.is_classic else own, take(room, 22))
        elif expected:
            words, button = across(take(room, 28), ..., 104)
            ui.text(f"Its search expects {write_moves(game.task, expected[:8])}", words.midleft, 13, width=words.w)
            flip = partial(setattr, self, "shows_line", not self.shows_line)
            ui.button(button, "On the board", flip, "x", "Letter these moves on the board", on=self.shows_line)
        elif not game.moves:
            ui.paragraph("Click a cell to play, or use the arrow keys and Enter.", room, 13.5)
        self._draw_moves(ui, room, game, side, remarks)

    def _look(self, game: Record, by: int) -> None:
        played = (len(game.moves) if self.looking_at is None else self.looking_at) + by
        self.looking_at = max(played, 0) if max(played, 0) < len(game.moves) else None

    def _draw_moves(self, ui: Ui, room: FRect, game: Record, side: int, remarks: list[Remark]) -> None:
        ui.shortcut(",", "Look one move back", partial(self._look, game, -1))
        ui.shortcut(".", "Look one move on", partial(self._look, game, 1))
        first = game.until(0).mover
        newest = len(game.moves) - 1 if game.result is None and game.moves else None
        reveal = newest if self.looking_at is None else self.looking_at
        for played, row in ui.rows(room, "Moves so far", len(game.moves), 28, reveal):
            mark, chosen = first * (-1) ** played, played == self.looking_at
            look = partial(lambda played, _: setattr(self, "looking_at", played), None if chosen else played)
            if ui.add(Control(f"Move {played + 1}", row, press=look)) or chosen:
                ui.box(row, theme.HOVER if chosen else theme.CONTROL, 6)
            ui.text(f"{played + 1}", (row.x + 30, row.centery), 13, theme.FAINT, "midright")
            ui.text(game.task.cell_name(game.moves[played]), (row.x + 44, row.centery), 14, ink(mark), bold=True)
            ui.text(_who(game, mark, side), (row.x + 84, row.centery), 13, theme.MUTED)
            if remarks and remarks[played].mistake:
                better = game.task.cell_name(remarks[played].better[0])
                ui.text(
                    f"{remarks[played].mistake}; {better} was better",
                    (row.x + 152, row.centery),
                    13,
                    theme.BAD,
                    width=row.w - 152,
                )

    def _draw_reasons(self, ui: Ui, room: FRect) -> None:
        if (found := self._explained) is None:
            return
        task, mover = found.game.task, found.game.mover
        worth = f"{side_name(task, mover)} on {task.cell_name(found.cell)} is worth {bars.signed(found.outcome)}"
        ui.text(worth, take(room, 22, 0).midleft, 15, bold=True)
        note = take(room, 20, 4)
        if found.reply is None:
            ui.paragraph("Point at an empty cell to ask about it. “I” is the mover.", note, 12.5)
        else:
            reply = f"{side_name(task, -mover)}'s forced reply on {task.cell_name(found.reply)}"
            ui.paragraph(f"The bars count after {reply}.", note, 12.5, theme.YELLOW)
        room, total, key = down(room, ..., 22, chart.LEGEND - 4, gap=2)
        chart.legend(ui, key, [(f"{side_name(task, mark)}'s lines and cells", ink(mark)) for mark in (X, O)])
        if found.parts is None:
            ui.paragraph("This agent's values are not a sum over features, so they have no bars.", room, 13.5)
            return
        bars.draw(ui, room, "Reasons", found.parts, ROW)
        ui.box(take(total, 1, 0), theme.GRID, 0)
        label = "sum of weight × feature" + ", whose tanh is the worth" * (found.outcome != found.value)
        bars.facts(ui, total, [(label, bars.signed(sum(value for _, value in found.parts)))], 20)


def _who(game: Record, mark: int, side: int) -> str:
    return side_name(game.task, mark) if not side else "you" if mark == side else "the agent"


def _values(player: Player, game: Record) -> tuple[Record, np.ndarray]:
    return game, player.outcomes(player.values(game.cells))


def _review(player: Player, game: Record) -> tuple[Record, list[Remark]]:
    return game, board_studies.review(player, game)
