"""Self-play: the board, the named weights, the learning curve and what the agent still gets wrong."""

from functools import partial

import numpy as np
from pygame import FRect

from arcade_rl.app.play.roster import LIVE, Contender
from arcade_rl.app.screen import Shell
from arcade_rl.app.train.screen import Training
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, down, take
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import bars, board, chart
from arcade_rl.app.work import board_studies
from arcade_rl.app.work.board_studies import Mistake
from arcade_rl.app.work.jobs import Latest
from arcade_rl.games.tic_tac_toe import MARKS, TicTacToe, mover
from arcade_rl.judging.matches import YARDSTICK
from arcade_rl.judging.solvers import minimax

EXAMPLES = 8
ROW = 19
SMOOTHING = 20


class BoardTraining(Training):
    unit, real_time, opening_pace = "games", 2, 30
    panel_names = "Self-play", "Weights", "Curve", "Mistakes", "Results", "Sidebar"

    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self._weights: Latest[list[tuple[str, float]]] = Latest(self.jobs, rest=8)
        self._mistakes: Latest[tuple[int, list[Mistake]]] = Latest(self.jobs, rest=40)

    @property
    def task(self) -> TicTacToe:
        assert isinstance(self.session.task, TicTacToe)
        return self.session.task

    def charts(self, rect: FRect) -> list[Panel]:
        top, bottom = down(rect, ..., ...)
        (playing, weights), (curve, last) = across(top, top.h + 10, ...), across(bottom, ..., ...)
        return [
            Panel("Self-play", playing, self._draw_board),
            Panel("Weights", weights, self._draw_weights),
            Panel("Curve", curve, self._draw_curve),
            Panel("Mistakes", last, self._draw_mistakes)
            if self.task.is_classic
            else Panel("Results", last, self._draw_results),
        ]

    def _draw_curve(self, ui: Ui, rect: FRect) -> None:
        label, note = ("wrong positions", ": {:,.0f}") if self.task.is_classic else (f"against {YARDSTICK}", ": {:.0%}")
        self.draw_curve(ui, rect, self._scoring.get_best_series(self.session), label, note)

    def _draw_board(self, ui: Ui, rect: FRect) -> None:
        room, progress = ui.card(rect, "Self-play"), self.session.worker.progress
        play = partial(self.app.open, "play", agent=LIVE)
        ui.button(FRect(room.right - 96, rect.y + 10, 96, 26), "Play it now", play, "g", "Play the agent as it is")
        cells = progress.trail[-1]
        marks = board.Marks(last=progress.action if cells[progress.action] else None)
        board.draw(ui, board.Grid(room, self.task, labelled=True), cells, marks)

    def _draw_weights(self, ui: Ui, rect: FRect) -> None:
        player = self.shown.player
        if player.features is None:
            room = ui.card(rect, "The learner")
            ui.paragraph(
                "This agent's values are not a weighted sum of features, so it has no named weights.", take(room, 44)
            )
            status = list(self.session.worker.progress.status.items())
            for half, row in enumerate(down(room, ..., ..., gap=6)):
                bars.tiles(ui, row, status[half::2])
            return
        room = ui.card(rect, "Weights θ", f"the largest of {player.features.size:,}")
        largest = self._weights.get(board_studies.largest_weights, player, int(room.h / ROW))
        bars.draw(ui, room, "Weights", largest or [], ROW)

    def _draw_mistakes(self, ui: Ui, rect: FRect) -> None:
        player = self.shown.player
        found = self._mistakes.get(board_studies.mistakes, player, EXAMPLES) if player.is_quick else None
        if found is None:
            return ui.waiting(ui.card(rect, "What it gets wrong"), "Judging every position…")
        count, examples = found
        room = ui.card(rect, "What it gets wrong", f"{count:,} of {len(minimax.solve().boards):,} positions")
        if not count:
            ui.text("Nothing", (room.centerx, room.centery - 24), 28, theme.GOOD, "center", bold=True)
            ui.text(
                "In every position, its move keeps the best result.",
                room.move(0, 14).center,
                13.5,
                theme.MUTED,
                "center",
            )
            return
        chart.legend(
            ui, take(room, chart.LEGEND, 2), [("its move", theme.BAD), ("a right move (outlined)", theme.GOOD)]
        )
        agent: Contender | str = LIVE
        if self.scrubbed:
            agent = Contender(
                f"snapshot: after {self.scrubbed.episodes:,} games", self.scrubbed.player, "Still learning"
            )
        rows = [room] if room.w > 3 * room.h else down(room, ..., ...)
        places = [cell for row in rows for cell in across(row, *[...] * (EXAMPLES // 2), gap=18)]
        for number, (mistake, place) in enumerate(zip(examples, places, strict=False), 1):
            picture, caption = down(place, ..., 14, gap=2)
            grid, side = board.Grid(picture, self.task), mover(mistake.cells)
            marks = board.Marks(rings=[(cell, theme.GOOD) for cell in mistake.right], blunder=(mistake.played, side))
            board.draw(ui, grid, mistake.cells, marks)
            ui.text(f"{MARKS[side]} to move", caption.center, 11.5, theme.MUTED, "center")
            ask = partial(self.app.open, "play", agent=agent, position=tuple(mistake.cells.tolist()))
            ui.add(Control(f"Wrong position {number}", grid.area, ask, tip="Open this position and ask why"))

    def _draw_results(self, ui: Ui, rect: FRect) -> None:
        share = self.session.settings.exploring_starts
        room = ui.card(rect, "Results of self-play", f"{share:.0%} from random openings" if share else "")
        games, results = self.session.worker.returns
        x = chart.Scale("games (log scale)", 0, max(games.max(initial=0), 10), log=True)
        sums = np.convolve(results, np.ones(SMOOTHING))[: len(results)] if len(results) else results
        means = sums / np.minimum(np.arange(len(results)) + 1, SMOOTHING)
        series = chart.Series("X's recent mean result", theme.BLUE, games, means)
        chart.lines(ui, room, x, chart.Scale("1: X wins, −1: O wins", -1, 1), [series])
