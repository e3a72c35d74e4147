"""The list of lessons, and giving one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pygame import FRect

from arcade_rl.app.lessons import lesson as lessons
from arcade_rl.app.lessons.lesson import Lesson, Listed
from arcade_rl.app.lessons.stage import Stage
from arcade_rl.app.screen import Screen, Shell
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, centred, down, take
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.work.jobs import InTurn
from arcade_rl.paths import typed_path

HEADER = 30


class Lessons(Screen):
    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self.listing: list[Listed] = []
        self.lesson: Lesson | None = None
        self.place, self.selected = 0, 0
        self.stage: Stage | None = None
        self._ahead: Stage | None = None
        """The next step, made ready meanwhile."""
        self._reveal: int | None = None
        self._turns = InTurn(self.jobs)

    @property
    def on_show(self) -> Screen:
        return self.stage.screen if self.stage else self

    @property
    def busy(self) -> bool:
        return any(stage and stage.busy for stage in (self.stage, self._ahead))

    def enter(self, lesson: Lesson | Path | None = None) -> None:
        """With no lesson, it is where it was left."""
        self.jobs.start(lessons.listing, partial(setattr, self, "listing"))
        if isinstance(lesson, Lesson):
            self.begin(lesson)
        elif lesson:
            self.open(lesson)

    def open(self, path: Path) -> None:
        self._turns.add(lambda: partial(lessons.read, path), self.begin)

    def begin(self, lesson: Lesson) -> None:
        self.close()
        self.lesson = lesson
        self.go_to(0)

    def go_to(self, place: int) -> None:
        """The step is always shown as its file has it, whatever was done to it before."""
        assert self.lesson is not None
        ready = self._ahead if place == self.place + 1 else None
        next_stage = ready or Stage(self.app, self.lesson.steps[place])
        for stage in filter(None, (self.stage, None if ready else self._ahead)):
            stage.close()
        self.stage, self._ahead, self.place = next_stage, None, place
        self.app.ui.focus = ""

    def close(self) -> None:
        for stage in filter(None, (self.stage, self._ahead)):
            stage.close()
        self.stage = self._ahead = None

    def _finish(self) -> None:
        paths = [listed.path for listed in self.listing]
        if self.lesson and self.lesson.path in paths:
            done = self.place == len(self.lesson.steps) - 1
            self._select(paths.index(self.lesson.path) + done)
        self.close()

    def update(self, seconds: float) -> None:
        if self.stage is None or self.lesson is None:
            return
        self.stage.update(seconds)
        following = self.lesson.steps[self.place + 1 : self.place + 2]
        if self._ahead:
            self._ahead.update(0)
        elif following and self.stage.shown and not following[0].is_played and self.stage.screen.settled:
            self._ahead = Stage(self.app, following[0])

    def draw(self, ui: Ui, rect: FRect) -> None:
        if self.stage and self.lesson:
            self._draw_step(ui, rect, self.stage, self.lesson)
        else:
            self._draw_listing(ui, centred(rect, min(rect.w, 1000), rect.h))

    def _draw_step(self, ui: Ui, rect: FRect, stage: Stage, lesson: Lesson) -> None:
        words, size, width = lesson.steps[self.place].words, 13.5 if ui.cramped else 16, rect.w - 28
        lines = [(line, theme.TEXT) for part in words.text.split("\n\n") for line in ui.wrap(part, width, size)]
        lines += [
            (line, theme.ACCENT) for line in ui.wrap(f"Predict: {words.question}" * bool(words.question), width, size)
        ]
        leading = 1.36 * size
        shown = min(len(lines), int(rect.h * 0.25 / leading))
        # Usually the same height, so that the picture does not jump from step to step.
        caption, room = down(rect, HEADER + 12 + leading * max(shown, 3), ..., gap=6)
        ui.shortcut("escape", "Back to the list of lessons", self._finish)
        if stage.problem:
            ui.paragraph(stage.problem, ui.card(room), 16, theme.ORANGE, centre=True)
        else:
            stage.screen.draw(ui, room)
            stage.shown |= bool(ui.panels)
        ui.card(caption)
        header, text = down(caption.inflate(-28, -10), HEADER - 2, ..., gap=2)
        self._draw_header(ui, header, lesson)
        for index, row in ui.rows(text, f"Words of step {self.place + 1}", len(lines), leading):
            ui.text(lines[index][0], row.midleft, size, lines[index][1])

    def _draw_header(self, ui: Ui, rect: FRect, lesson: Lesson) -> None:
        place, count, go = self.place, len(lesson.steps), self.go_to
        title, counter, listing, again, back, on = across(rect.inflate(0, -2), ..., 64, 64, 56, 56, 64, gap=4)
        heading = " · ".join(filter(None, (lesson.title, lesson.steps[place].words.title)))
        ui.text(
            heading, title.midleft, 15 if ui.cramped else 18, bold=True, width=on.x - title.x if ui.still else title.w
        )
        ui.text(f"{place + 1} of {count}", (on if ui.still else counter).center, 13, theme.MUTED, "center")
        if ui.still:
            return
        earlier = partial(go, place - 1) if place else None
        later: Callable[[], object] = partial(go, place + 1) if place + 1 < count else self._finish
        ui.button(listing, "Lessons", self._finish, name="All lessons")
        ui.button(again, "Reset", partial(go, place), "home", "Put this step back as it was", name="Reset this step")
        ui.button(back, "Back", earlier, "page up", name="The step before")
        ui.button(on, "Next" if place + 1 < count else "Finish", later, "page down", primary=True, name="The next step")
        # Some clickers send the arrow keys. A control that has the focus keeps them.
        ui.add(
            Control("Steps", arrow=lambda right, down: (later if right + down > 0 else earlier or bool)(), main=True)
        )

    def _select(self, index: int) -> None:
        self.selected = self._reveal = min(max(index, 0), max(len(self.listing) - 1, 0))

    def _ask_path(self) -> None:
        self.app.ui.edit(None, "", lambda typed: self.open(typed_path(typed)), "The lesson's .toml file")

    def _draw_listing(self, ui: Ui, rect: FRect) -> None:
        room = ui.card(rect)
        heading, opening = across(take(room, 30, 8), ..., 90)
        ui.text("A course, from the table to DQN", heading.midleft, 19, bold=True)
        ui.button(
            opening, "Open…", self._ask_path, "o", "Give a lesson from a file. You can also drop it on the window"
        )
        room, hint = down(room, ..., 16, gap=4)
        ui.text(
            "Page Down and Page Up move through a lesson. F5 presents. F7 adds any view to a lesson of your own.",
            hint.midleft,
            12.5,
            theme.MUTED,
            width=hint.w,
        )
        if not self.listing:
            return
        start = partial(self.open, self.listing[min(self.selected, len(self.listing) - 1)].path)
        for key in ("enter", "page down"):
            ui.shortcut(key, "Start this lesson", start)
        for index, row in ui.rows(
            room, "Lessons", len(self.listing), 42, self._reveal, lambda _, down: self._select(self.selected + down)
        ):
            listed = self.listing[index]
            if (
                ui.add(
                    Control(f"Lesson {listed.name}", row, press=partial(lambda path, _: self.open(path), listed.path))
                )
                or index == self.selected
            ):
                ui.box(row.inflate(0, -2), theme.HOVER if index == self.selected else theme.CONTROL)
            number, words, steps = across(row.inflate(-16, 0), 24, ..., 60)
            ui.text(str(index + 1), number.midright, 15, theme.MUTED, "midright")
            ui.text(listed.title, (words.x, words.y + 12), 14.5, bold=True, width=words.w)
            ui.text(listed.summary, (words.x, words.y + 30), 12.5, theme.MUTED, width=words.w)
            ui.text(f"{listed.steps} step{'s' * (listed.steps != 1)}", steps.midright, 12.5, theme.MUTED, "midright")
        self._reveal = None
