"""The Workshop: edit a sheet, and see at once what an agent can learn with it."""

import time
from functools import partial
from pathlib import Path

from pygame import FRect

from arcade_rl.app.play.roster import Contender
from arcade_rl.app.screen import Screen, Shell
from arcade_rl.app.screens import playing
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, down, take
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.workshop import editing, rows
from arcade_rl.app.workshop.bench import Bench
from arcade_rl.app.workshop.board_panels import BoardPanels
from arcade_rl.app.workshop.car_panels import CarPanels
from arcade_rl.app.workshop.study import Study, chosen
from arcade_rl.errors import UsageError
from arcade_rl.features.sheets.board import SETS
from arcade_rl.features.sheets.formulas import BOARD_FUNCTIONS, FUNCTIONS
from arcade_rl.features.sheets.sheet import read_sheet
from arcade_rl.paths import typed_path
from arcade_rl.toml_files import read_text

TABS = WHY, HISTORY, WORDS = ("Why it fails", "History", "Words")


class Workshop(Screen):
    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        notify = partial(app.say, tone="warning")
        self.benches = {game: Bench(game, self.jobs, notify) for game in editing.TEMPLATES}
        self.panels_of: dict[str, BoardPanels | CarPanels] = {
            "tic-tac-toe": BoardPanels(self.jobs, self.add),
            "mountain-car": CarPanels(self.jobs, self.add),
        }
        self.game, self.tab, self._selected, self._reveal_until = next(iter(self.benches)), WHY, "", 0.0

    @property
    def bench(self) -> Bench:
        return self.benches[self.game]

    @property
    def selected(self) -> str:
        names = list(sheet.features) if (sheet := self.bench.sheet) else []
        return self._selected if self._selected in names else next(iter(names), "")

    @property
    def busy(self) -> bool:
        return not (self.bench.study and self.bench.study.done)

    def enter(self, sheet: Path | None = None) -> None:
        if sheet:
            self.open(sheet)

    def update(self, seconds: float) -> None:
        self.bench.look()

    def close(self) -> None:
        for bench in self.benches.values():
            bench.close()

    def open(self, path: Path) -> None:
        """Work on a file of the user's own, in place."""

        def switch(game: str) -> None:
            if game not in self.benches:
                raise UsageError(f"The Workshop is for {' and '.join(self.benches)}, and {path.name} is for {game}.")
            self.game = game
            self.bench.open(path)

        self.jobs.start(lambda: read_sheet(read_text(path), path.name).game, switch)

    def select(self, name: str) -> None:
        self._selected, self._reveal_until = name, time.monotonic() + 0.3

    def add(self, stem: str, formula: str, heading: str = editing.FEATURES) -> None:
        def edit(text: str) -> str:
            text, name = editing.added(text, heading, stem, formula)
            self.select(name)
            return text

        self.bench.change(edit)

    def go_to(self, text: str) -> None:
        self.bench.replace_text(text)

    def _ask_formula(self) -> None:
        def add(typed: str) -> None:
            if typed:
                self.add(typed[:60], typed)

        self.app.ui.edit(None, "", add, "The new feature's formula", autosave=True)

    def _ask_path(self) -> None:
        self.app.ui.edit(None, "", lambda typed: self.open(typed_path(typed)), "The sheet to open")

    def _play(self, study: Study) -> None:
        assert study.player and study.result
        contender = Contender(f"sheet: {study.label}", study.player, study.result.headline())
        self.app.open(agent=contender, **playing(study.player.task) or {})

    def _save(self, study: Study) -> None:
        assert study.agent
        self.jobs.start(
            study.agent.save, lambda path: self.app.say(f"Saved as {path.stem}. The file holds the sheet."), writes=True
        )

    def panels(self, rect: FRect) -> list[Panel]:
        left, right = across(rect, ..., ...)
        result, feature, below = down(right, 112, ..., ...)
        return [
            Panel("Sheet", left, lambda ui, rect: self._draw_sheet(ui, ui.card(rect)), keys=True),
            Panel("Result", result, lambda ui, rect: self._draw_result(ui, ui.card(rect)), keys=True),
            Panel("Feature", feature, self._draw_feature),
            Panel("Why", below, self._draw_why, keys=True),
        ]

    def _draw_feature(self, ui: Ui, rect: FRect) -> None:
        room = ui.card(rect, self.selected or "No feature yet")
        self.panels_of[self.game].draw_feature(ui, room, self.bench.shown, self.selected)

    def _open_why(self) -> None:
        self.tab, self.enlarged = WHY, "Why" if self.enlarged or self.app.ui.cramped else ""

    def _draw_why(self, ui: Ui, rect: FRect) -> None:
        room = ui.card(rect)
        ui.tabs(take(room, 28, 8), "Why, history or words", TABS, self.tab, partial(setattr, self, "tab"), "h")
        ui.shortcut("w", "Show why it fails", self._open_why)
        if self.tab == HISTORY:
            self._draw_history(ui, room)
        elif self.tab == WORDS:
            self._draw_words(ui, room)
        elif (study := self.bench.shown) and study.result:
            self.panels_of[self.game].draw_failure(ui, room, study)
        elif self.busy:
            ui.waiting(room, "Training…", "The first sheet for a game also compiles, which takes a few seconds.")

    def _draw_sheet(self, ui: Ui, room: FRect) -> None:
        bench = self.bench
        games, templates, opening = across(take(room, 30, 10), 220, ..., 76)
        ui.tabs(games, "Game", list(self.benches), self.game, partial(setattr, self, "game"), "g")
        menu = {editing.EMPTY: "No features yet", **editing.TEMPLATES[self.game]}
        ui.select(
            templates, "Template", "Start from…", menu, lambda name: self.go_to(editing.template(self.game, name)), "t"
        )
        ui.button(
            opening, "Open…", self._ask_path, "o", "Work on a sheet of your own. You can also drop it on the window"
        )
        problem = bench.study.problem if bench.study else ""
        listing, trouble, buttons, place = down(room, ..., 56 * bool(problem), 32, 16, gap=6)
        rows.draw(ui, listing, bench, self.selected, self.select, time.monotonic() < self._reveal_until)
        if problem:
            ui.box(trouble, theme.mix(theme.CARD, theme.BAD, 0.22))
            ui.paragraph(problem[0].upper() + problem[1:], trouble.inflate(-16, -2), 13, theme.TEXT, centre=True)
        feature, shorthand, undo, copy = across(buttons, ..., ..., 70, ...)
        editable = bench.sheet is not None
        ui.button(feature, "Add a feature…", self._ask_formula if editable else None, "a", primary=True)
        ui.button(
            shorthand, "Add a shorthand", partial(self.add, "name", "1", editing.DEFINE) if editable else None, "d"
        )
        ui.button(undo, "Undo", bench.undo if bench.can_undo else None, "ctrl+z", "Take back the last change")
        tip = "Open this file in your own editor. It reloads whenever you save"
        ui.button(copy, "Copy its path", partial(self.app.copy, str(bench.path)), "ctrl+c", tip)
        ui.text(str(bench.path), place.midleft, 11.5, theme.FAINT, width=place.w)

    def _draw_result(self, ui: Ui, room: FRect) -> None:
        bench, study = self.bench, self.bench.shown
        words, buttons = down(room, ..., 30, gap=4)
        settled = bool(study and study is bench.study and study.agent)
        if study and study.result and study.formulas:
            count = study.formulas.firsts[-1]
            headline = f"{study.result.headline()}, with {count:,} feature{'s' * (count > 1)}"
            ink = theme.FAINT if not settled else theme.ORANGE if study.result.fault() else theme.GOOD
        else:
            headline, ink = "No result" if study and study.done else "Training…", theme.FAINT
        ui.text(headline, (words.x, words.y + 9), 19, ink, bold=True, width=words.w - 70)
        working = bool(bench.study and not (bench.study.agent or bench.study.done))
        ui.text("training…" * working, (words.right, words.y + 9), 12.5, theme.MUTED, "midright")
        best = f"Your best is {bench.history.best.features:,}." if bench.history.best else "You have no best yet."
        challenge = f"Challenge: {self.panels_of[self.game].challenge} with the fewest features. {best}"
        ui.text(challenge, (words.x, words.y + 35), 13, theme.MUTED, width=words.w)
        play, watch, save = across(buttons, ..., ..., ...)
        ready = study if settled else None
        word = "Play it" if self.game == "tic-tac-toe" else "Race it"
        ui.button(play, word, partial(self._play, ready) if ready else None, "p", primary=True)
        learn = partial(self._watch, ready) if ready else None
        ui.button(watch, "Watch it learn", learn, "l", "On the training screen, with the step inspector")
        ui.button(
            save, "Save the agent", partial(self._save, ready) if ready else None, "ctrl+s", "To keep, or to hand in"
        )

    def _watch(self, study: Study) -> None:
        self.app.open(self.game, start=True, chosen=chosen(self.game, study.text, study.label))

    def _draw_history(self, ui: Ui, room: FRect) -> None:
        history = self.bench.history
        attempts = [
            *history.attempts,
            *([history.best] if history.best and history.best not in history.attempts else []),
        ]
        for index, row in ui.rows(room, "Attempts", len(attempts), 28):
            attempt = attempts[index]
            go, current = partial(self.go_to, attempt.text), attempt.text == self.bench.text
            if ui.add(Control(f"Attempt {index + 1}", row, go, tip="Go back to this sheet")) or current:
                ui.box(row, theme.HOVER if current else theme.CONTROL, 6)
            when, count, result = across(row.inflate(-16, 0), 96, 90, ...)
            ui.text(time.strftime("%d %b %H:%M", time.localtime(attempt.when)), when.midleft, 12.5, theme.FAINT)
            ui.text(f"{attempt.features:,} features" * bool(attempt.features), count.midleft, 13)
            best = history.best is not None and attempt.text == history.best.text
            ink = theme.GOOD if attempt.meets_challenge else theme.MUTED
            ui.text(attempt.result + ", your best" * best, result.midleft, 13, ink, width=result.w)

    def _draw_words(self, ui: Ui, room: FRect) -> None:
        def calls(functions: dict[str, str]) -> str:
            return ",  ".join(f"{name}({arguments})" for name, arguments in functions.items())

        if self.game == "tic-tac-toe":
            own = [f"Sets of cells, joined by & and |:  {', '.join(SETS)}.", f"Numbers:  {calls(BOARD_FUNCTIONS)}."]
            own.append(
                "A threat is an empty cell that would win. An attack would make a threat, and a fork would make two."
            )
        else:
            own = ["x is the position, from −1.2 to 0.5, and v is the velocity, within ±0.07."]
            own.append("bins and bumps are blocks of n features, and a block times a block is every pairing.")
        for text in (*own, f"+ - * / **, comparisons, and, or, not, pi,  {calls(FUNCTIONS)}."):
            take(room, ui.paragraph(text, room, 13.5, theme.TEXT), 8)
