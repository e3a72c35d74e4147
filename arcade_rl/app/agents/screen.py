"""The saved agents: their scores, and what can be done with each."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pygame import FRect

from arcade_rl.app.agents import details
from arcade_rl.app.screen import Screen, Shell
from arcade_rl.app.screens import playing, watching
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, down, take
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.work.jobs import InTurn
from arcade_rl.errors import UsageError
from arcade_rl.options import brief
from arcade_rl.paths import QUOTES, names_folder, typed_path
from arcade_rl.registry import GAMES
from arcade_rl.storage import collection, saver, trash
from arcade_rl.storage.collection import Listed

HEADINGS = ("Name", "Game", "Method", "Episodes", "Result")
WIDTHS = (..., 120, 176, 70, 200)
REFRESH_SECONDS = 3
TABS = AGENTS, DRAFTS, TRASH = ("Agents", "Drafts", "Trash")
EMPTY = {
    DRAFTS: "Runs that stop before their planned end are listed here.",
    TRASH: "Nothing has been removed or replaced.",
}


class Shelves(NamedTuple):
    listings: dict[str, list[Listed]]
    """By tab. The trash is read only while it is on show."""
    trash: list[trash.Item]


def _shelves(tab: str) -> Shelves:
    listing = collection.listing()
    trashed = collection.restorable() if tab == TRASH else []
    listings = {
        AGENTS: [listed for listed in listing if not listed.is_draft],
        DRAFTS: [listed for listed in listing if listed.is_draft],
        TRASH: [listed for _, listed in trashed],
    }
    return Shelves(listings, [item for item, _ in trashed] or trash.items())


class Agents(Screen):
    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self.tab, self.shelves = AGENTS, Shelves({tab: [] for tab in TABS}, [])
        self.selected: Path | None = None
        self._reveal: int | None = None
        self._due, self._turns, self._showing = 0.0, InTurn(self.jobs), False

    @property
    def listing(self) -> list[Listed]:
        return self.shelves.listings[self.tab]

    def leave(self) -> None:
        self._showing = False

    def enter(self, select: Path | None = None) -> None:
        self._showing = True
        self._refresh(select)

    def update(self, seconds: float) -> None:
        if time.monotonic() > self._due:
            self._refresh()

    def _refresh(self, select: Path | None = None) -> None:
        """Agents that other processes save appear by themselves."""

        def show(shelves: Shelves) -> None:
            count = len(shelves.trash) + sum(map(len, shelves.listings.values()))
            self.shelves, self._due = shelves, time.monotonic() + max(REFRESH_SECONDS, count / 100)
            holding = (tab for tab, listing in shelves.listings.items() if any(each.path == select for each in listing))
            self.tab = next(holding, self.tab)
            paths = [listed.path for listed in self.listing]
            if select in paths:
                self._select(paths.index(select))
            elif self.selected not in paths:
                self._select(0)

        self._due = float("inf")
        self._turns.add(lambda: partial(_shelves, self.tab), show)

    def _show(self, label: str) -> None:
        self.tab = label.split()[0]
        self._refresh()

    def _select(self, index: int, _: object = None) -> None:
        if self.listing:
            self._reveal = min(max(index, 0), len(self.listing) - 1)
            self.selected = self.listing[self._reveal].path

    def _ask(self, question: str, text: str, work: Callable[[str], Path], then: Callable[[Path], object]) -> None:
        """Ask for a name or a path, and work on it in a job. If it is refused, it comes back to be corrected."""

        def refused(typed: str, error: Exception) -> None:
            self.app.complain(error)
            if self._showing and not self.app.ui.overlays:
                self._ask(question, typed, work, then)

        def commit(typed: str) -> None:
            self.jobs.start(partial(work, typed), then, partial(refused, typed), writes=True)

        self.app.ui.edit(None, text, commit, question)

    def _report(self, words: str, select: Path | None = None) -> None:
        self.app.say(words)
        self._refresh(select)

    def _tell_runs(self, old: Path, path: Path | None) -> None:
        """Part of the job, so that no later save goes to the old name."""
        for run in list(self.app.runs.values()):
            if run.session:
                run.session.follow(old, path)

    def _moved(self, listed: Listed, path: Path | None) -> None:
        self.app.follow(listed.name, path.stem if path else None)
        self._report(f"Renamed to {path.stem}." if path else f"Removed {listed.name}. Undo brings it back.", path)

    def _rename(self, listed: Listed) -> None:
        def rename(name: str) -> Path:
            if (target := collection.path_for(name)).exists() and not target.samefile(listed.path):
                raise UsageError(f"An agent named {target.stem!r} already exists. Choose another name.")
            path = collection.rename(str(listed.path), name)
            self._tell_runs(listed.path, path)
            return path

        self._ask("A new name", listed.name, rename, partial(self._moved, listed))

    def _remove(self, listed: Listed) -> None:
        def remove() -> None:
            collection.remove(str(listed.path))
            self._tell_runs(listed.path, None)

        self.jobs.start(remove, partial(self._moved, listed), writes=True)

    def _restore(self, item: trash.Item) -> None:
        def restore() -> trash.Restored:
            path, displaced = restored = trash.restore(item)
            self._tell_runs(path, displaced or path)
            return restored

        def done(restored: trash.Restored) -> None:
            newer = f" The agent that had its name is now {restored.displaced.stem}." if restored.displaced else ""
            self._report(f"Restored {collection.reference(restored.path)}.{newer}", restored.path)

        self.jobs.start(restore, done, writes=True)

    def _export(self, listed: Listed) -> None:
        def export(text: str) -> Path:
            target = typed_path(text)
            target = target / listed.path.name if names_folder(text.strip(QUOTES)) else target
            if target.exists():
                raise UsageError(f"{target} already exists. Choose another name.")
            return saver.copy(listed.path, target)

        def done(path: Path) -> None:
            self._report(f"Exported to {path.absolute()}", path)

        self._ask("Export to this file or folder", f"~/{listed.path.name}", export, done)

    def _import(self) -> None:
        def done(path: Path) -> None:
            self._report(f"Imported as {path.stem}.", path)

        self._ask("The agent file to import", "", lambda text: saver.import_file(typed_path(text)), done)

    def panels(self, rect: FRect) -> list[Panel]:
        table, side = across(rect, ..., 350)
        return [Panel("List", table, self._draw_list, keys=True), Panel("Details", side, self._draw_details, keys=True)]

    @property
    def _index(self) -> int:
        return next((index for index, listed in enumerate(self.listing) if listed.path == self.selected), 0)

    def _draw_list(self, ui: Ui, table: FRect) -> None:
        room = ui.card(table)
        tabs, undo, _, importing = across(take(room, 28), 300, 70, ..., 90)
        counts = {tab: len(listing) for tab, listing in self.shelves.listings.items()} | {
            TRASH: len(self.shelves.trash)
        }
        labels = [f"{tab} ({counts[tab]:,})" for tab in TABS]
        ui.tabs(tabs, "Agents, drafts or trash", labels, labels[TABS.index(self.tab)], self._show, "t")
        last = next(iter(self.shelves.trash), None)
        tip = f"Bring back {last.origin.stem}, which was {last.reason}" if last else ""
        ui.button(undo, "Undo", last and partial(self._restore, last), "ctrl+z", tip)
        ui.button(importing, "Import…", self._import, "i")
        ui.text("Drop an agent file on the window, or", importing.move(-8, 0).midleft, 12.5, theme.MUTED, "midright")
        self._draw_row(ui, take(room, 26, 0), HEADINGS, theme.FAINT, theme.FAINT)
        index = self._index
        for place, row in ui.rows(
            room, "List", len(self.listing), 37, self._reveal, lambda x, y: self._select(index + y + 10 * x)
        ):
            listed = self.listing[place]
            if ui.add(Control(f"Agent {listed.name}", row, press=partial(self._select, place))) or place == index:
                ui.box(row.inflate(0, -2), theme.HOVER if place == index else theme.CONTROL)
            self._draw_row(ui, row, _cells(listed), theme.TEXT, theme.MUTED if listed.metadata else theme.BAD)
        self._reveal = None
        ui.paragraph(EMPTY.get(self.tab, "") * (not self.listing), room, 14, centre=True)

    def _draw_details(self, ui: Ui, rect: FRect) -> None:
        listed = self.listing[self._index] if self.listing else None
        facts, uses, changes = down(ui.card(rect, listed.name if listed else ""), ..., 36, 32)
        if listed:
            details.draw(ui, facts, listed)
            self._draw_actions(ui, uses, changes, listed)

    @staticmethod
    def _draw_row(ui: Ui, row: FRect, cells: tuple[str, ...], first: theme.Colour, rest: theme.Colour) -> None:
        for column, (text, cell) in enumerate(zip(cells, across(row.inflate(-20, 0), *WIDTHS), strict=True)):
            ui.text(text, cell.midleft, 13, rest if column else first, width=cell.w)

    def _draw_actions(self, ui: Ui, uses: FRect, changes: FRect, listed: Listed) -> None:
        if self.tab == TRASH:
            item = next((item for item in self.shelves.trash if item.file == listed.path), None)
            return ui.button(changes, "Restore", item and partial(self._restore, item), "r", primary=True)
        facts, go, path = listed.metadata, self.app.open, listed.path
        if facts:
            game = facts.settings.game
            task = GAMES.load(game) if game in GAMES else None
            request = task and playing(task)
            play, watch, resume = across(uses, ..., ..., ...)
            word = request["screen"].capitalize() if request else "Play"
            ui.button(play, word, partial(go, agent=path, **request) if request else None, "p", primary=True)
            ui.button(watch, "Watch", partial(go, watching(task) if task else "gym", agent=path), "w")
            tip = "Open it, paused, to train it further" if task else "Gymnasium tasks train on the command line"
            ui.button(resume, "Resume", partial(go, game, agent=path) if task else None, "r", tip)
        rename, export, remove = across(changes, ..., ..., ...)
        own = _is_file(listed) and not listed.is_starter
        question = f"{listed.name} will go to the trash, from where Undo brings it back."
        removing = partial(ui.confirm, "Remove this agent?", question, "Remove", partial(self._remove, listed))
        ui.button(rename, "Rename…", partial(self._rename, listed) if own else None, "f2")
        ui.button(export, "Export…", partial(self._export, listed) if facts else None, "e")
        ui.button(remove, "Remove…", removing if own else None, "delete")


def _is_file(listed: Listed) -> bool:
    """A folder of agents that cannot be read is listed too."""
    return listed.path.suffix in (".npz", ".kept")


def _cells(listed: Listed) -> tuple[str, ...]:
    if listed.metadata is None:
        return listed.name, "damaged" * _is_file(listed), "", "", "cannot be read"
    settings = listed.metadata.settings
    method = ", ".join(
        filter(None, (brief(spec).partition(":")[0] for spec in (settings.algorithm, settings.features)))
    )
    game = f"{settings.game} {settings.board}".strip()
    return listed.name, game, method, f"{listed.metadata.episodes:,}", listed.metadata.headline
