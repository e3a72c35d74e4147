"""Methods side by side over many seeds, on the code of `arcade-rl compare`."""

import shlex
from functools import partial
from typing import Any

import numpy as np
from pygame import FRect

from arcade_rl import options
from arcade_rl.app.screen import Screen, Shell
from arcade_rl.app.train import choices
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.layout import across, down, take
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import chart
from arcade_rl.app.work.jobs import Latest
from arcade_rl.app.work.open_run import opening_choices
from arcade_rl.errors import UsageError, describe
from arcade_rl.judging.judge import Measure
from arcade_rl.lab import ranking
from arcade_rl.lab.compare import Comparison
from arcade_rl.lab.keeping import Keeper, comparisons_folder
from arcade_rl.lab.ranking import Standing
from arcade_rl.lab.statistics import Curve
from arcade_rl.registry import GAMES
from arcade_rl.settings.presets import flag

VARIED = {"Algorithm": "algorithm", "Features": "features", "α": "alpha", "λ": "lam", "ε": "epsilon"}
NUMBERS = {"alpha": "0.1 0.2 0.5", "lam": "0 0.5 0.9", "epsilon": "0 0.1 0.3"}
NAMES = {"algorithm": "sarsa q-learning expected-sarsa", "features": "tiles rbf fourier lines threats table"}
MOST = 6
ROW, NOTE = 25, 16

Results = tuple[list[Curve], list[Standing]]


class Compare(Screen):
    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self.game, self.varied, self.seeds = next(iter(GAMES)), "λ", "10"
        self.episodes = {game: "5000" if GAMES.load(game).players > 1 else "3000" for game in GAMES}
        self.values = NUMBERS | NAMES
        self._keeper: Keeper | None = None
        self.comparison: Comparison | None = None
        self.running = self._stopped = False
        self._menus: Latest[dict[str, dict[str, str]]] = Latest(self.jobs)
        self._results: Latest[Results] = Latest(self.jobs, rest=10)

    def close(self) -> None:
        self._stopped = True
        if self.comparison:
            self.comparison.cancel()

    @property
    def key(self) -> str:
        return VARIED[self.varied]

    def _menu(self) -> dict[str, str]:
        return (self._menus.exactly(_menus, self.game) or {}).get(self.key, {})

    def _picked(self) -> list[str]:
        if self.key in NAMES:
            return [name for name in self._menu() if name in self.values[self.key].split()]
        return self.values[self.key].replace(", ", " ").split()

    def _toggle(self, name: str) -> None:
        self.values[self.key] = " ".join(set(self.values[self.key].split()) ^ {name})

    @property
    def _preset(self) -> dict[str, str]:
        """Numbers vary around the preset that the game opens on; algorithms and features have tuned settings."""
        return {
            key: value for key, value in opening_choices(self.game).items() if key != "game" and self.key in NUMBERS
        }

    def _request(self) -> dict[str, Any]:
        if not 0 < len(self._picked()) <= MOST:
            raise UsageError(f"Choose from 1 to {MOST} things to compare.")
        return {**self._preset, self.key: self._picked(), "episodes": self.episodes[self.game], "seeds": self.seeds}

    def start(self) -> None:
        def run(comparison: Comparison) -> None:
            self.comparison, self._keeper = comparison, Keeper(comparison, comparisons_folder() / "comparison")
            if self._stopped:
                comparison.cancel()
            # Waiting for this on closing lets it stop its worker processes.
            self.jobs.start(partial(_run, comparison, self._keeper), finish, finish, writes=True)

        def finish(outcome: object) -> None:
            self.running = False
            if isinstance(outcome, Exception):
                self.app.say(f"{describe(outcome)} {self._whereabouts()}", "bad")

        self.jobs.start(partial(Comparison, self.game, **self._request()), run, finish)
        self.running, self._stopped, self._keeper = True, False, None

    def _whereabouts(self) -> str:
        return f"The finished runs are saved in {self._keeper.folder}" if self._keeper and self._keeper.folder else ""

    def _copy_command(self) -> None:
        words = ["arcade-rl", "compare", self.game]
        for key, values in self._request().items():
            for value in values if isinstance(values, list) else [values]:
                words += [flag(key), options.spell(value)]
        self.app.copy(shlex.join(words))

    def panels(self, rect: FRect) -> list[Panel]:
        (side, main), comparison = across(rect, 300, ...), self.comparison
        plot, table = down(main, ..., 142 + (ROW + NOTE) * (len(comparison.experiment.variants) if comparison else 3))
        return [
            Panel("Choices", side, lambda ui, rect: self._draw_form(ui, ui.card(rect, "Compare")), 440, keys=True),
            Panel("Curves", plot, self._draw_plot),
            Panel("Ranking", table, self._draw_ranking, table.h),
        ]

    def _found(self) -> Results | None:
        comparison = self.comparison
        results = self._results.get(_results, comparison, comparison.done) if comparison else None
        return results if comparison and comparison.done and results and results[1] else None

    def _draw_ranking(self, ui: Ui, rect: FRect) -> None:
        room = ui.card(rect, "Ranking", "by the greedy result of the latest weights")
        if self.comparison and (results := self._found()):
            _draw_table(ui, room, results[1], self.comparison.measure)

    def _draw_plot(self, ui: Ui, rect: FRect) -> None:
        comparison = self.comparison
        note = f"{comparison.done} of {comparison.total} runs; bands are 95% intervals" if comparison else ""
        plot = ui.card(rect, "Learning curves", note)
        if comparison and (results := self._found()):
            _draw_curves(ui, plot, comparison, results[0])
        elif self.running:
            ui.waiting(plot, "Training…", "The curves appear when the first run has finished.")
        else:
            ui.paragraph(
                "Choose what to vary, then run. Every variant trains on the same seeds.", plot, 15, centre=True
            )

    def _draw_form(self, ui: Ui, rect: FRect) -> None:
        room, run, extras = down(rect, ..., 36, 30, gap=8)
        ui.tabs(take(room, 30, 10), "Game", list(GAMES), self.game, partial(setattr, self, "game"), "g")
        for name, value, change, tip in (
            ("Episodes", self.episodes[self.game], partial(self.episodes.__setitem__, self.game), "In each run"),
            ("Seeds", self.seeds, partial(setattr, self, "seeds"), "How many runs of each variant"),
        ):
            caption, control = across(take(room, 28), 100, ...)
            ui.text(name, caption.midleft, 13, theme.MUTED)
            ui.field(control, name, value, change, tip)
        ui.text("What to vary", take(room, 26, 2).midleft, 13, theme.MUTED)
        ui.tabs(take(room, 30, 10), "What to vary", list(VARIED), self.varied, partial(setattr, self, "varied"), "v")
        if self.key in NAMES:
            menu, picked = list(self._menu().items()), self._picked()
            for index, row in ui.rows(room, "Variants", len(menu), 33):
                name, summary = menu[index]
                ui.button(row.inflate(0, -4), name, partial(self._toggle, name), tip=summary, on=name in picked)
        else:
            ui.field(take(room, 30), "Values", self.values[self.key], partial(self.values.__setitem__, self.key))
            others = f"the {self._preset['preset']} preset's" if self._preset else "the defaults"
            ui.paragraph(f"Values with spaces between them. The other settings are {others}.", room, 12.5)
        word, action = ("Stop", self.close) if self.running else ("Run", self.start)
        ui.button(run, word, action, "space", primary=True, name="Run or stop")
        copy, save = across(extras, ..., ..., gap=6)
        ui.button(copy, "Copy command", self._copy_command, "ctrl+c")
        show = partial(self.app.say, self._whereabouts()) if self._whereabouts() else None
        ui.button(save, "Where saved", show, "ctrl+s", "The plot and its numbers are saved as the runs finish")


def _run(comparison: Comparison, keeper: Keeper) -> None:
    with keeper:
        if comparison.run(keeper=keeper).done == comparison.total:
            keeper.finish()


def _menus(game: str) -> dict[str, dict[str, str]]:
    return choices.menus(GAMES.load(game).configured())


def _results(comparison: Comparison, done: int) -> Results:
    return comparison.curves(), comparison.standings()


def _draw_curves(ui: Ui, rect: FRect, comparison: Comparison, curves: list[Curve]) -> None:
    series = []
    for curve, colour in zip(curves, theme.SERIES, strict=False):
        known = np.isfinite(curve.mean)
        low, high = (np.where(np.isfinite(edge), edge, curve.mean)[known] for edge in (curve.low, curve.high))
        series.append(chart.Series(curve.label, colour, curve.episodes[known], curve.mean[known], band=(low, high)))
    x = chart.Scale(comparison.x_label, 0, max(int(curve.episodes[-1]) for curve in curves), comparison.log_x)
    x = x._replace(label=x.label + " (log scale)" * x.log)
    y, guides = chart.measured(comparison.measure, series)
    chart.lines(ui, rect, x, y, series, guides)


def _describe_row(row: Standing) -> str:
    best_snapshot = "" if np.isnan(row.best_snapshot) else f"best snapshot {row.best_snapshot:.4g}"
    differences = (f"{key} {value}" for key, value in row.variant.also.items())
    return " · ".join(filter(None, (row.verdict, best_snapshot, *differences)))


def _draw_table(ui: Ui, rect: FRect, standings: list[Standing], measure: Measure) -> None:
    """Under each row are its verdict and the other settings in which it differs."""
    plain = [row._replace(verdict="", best_snapshot=np.nan, variant=row.variant._replace(also={})) for row in standings]
    headings, rows = ranking.table(plain, measure)
    notes = list(map(_describe_row, standings))
    for place, (cells, note) in enumerate(zip([headings, *rows], ["", *notes], strict=True)):
        line = take(rect, ROW + NOTE * bool(note), 0)
        if place % 2:
            ui.box(line, theme.WELL, 5)
        columns = across(FRect(line.x + 8, line.y, line.w - 16, ROW), 48, ..., *[70] * (len(cells) - 2))
        for column, (text, cell) in enumerate(zip(cells, columns, strict=True)):
            at, anchor = (cell.midleft, "midleft") if column < 2 else (cell.midright, "midright")
            ui.text(text, at, 13, theme.TEXT if place else theme.MUTED, anchor, width=cell.w)
        ui.text(note, (columns[1].x, line.y + ROW + 5), 12, theme.MUTED, width=line.right - columns[1].x - 8)
        if note and line.collidepoint(*ui.mouse):
            ui.readout = note.replace(" · ", "\n")
    remarks = ranking.remarks(standings)
    ui.paragraph(" ".join(remarks), rect.move(0, 4), 13, theme.YELLOW)
    if rect.collidepoint(*ui.mouse):
        ui.readout = "\n".join(line for remark in remarks for line in ui.wrap(remark, rect.w / 2))
