"""A lesson as slides: each step as it is presented, drawn without a window."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pygame

from arcade_rl.app import presenter
from arcade_rl.app.lessons.lesson import Lesson
from arcade_rl.app.lessons.screen import Lessons
from arcade_rl.app.preferences import Preferences
from arcade_rl.app.screen import Tone
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.work.jobs import Jobs
from arcade_rl.app.work.open_run import OpenRun
from arcade_rl.errors import ArcadeError, describe
from arcade_rl.storage.slot import Slot

SIZE = 1920, 1080
CALM_FRAMES = 3
"""One picture may wait for another, so a slide is finished only once nothing has been started for a few frames."""


class Projector:
    """What a lesson needs of a window."""

    remembers = False

    def __init__(self, lesson: Lesson, size: tuple[int, int] = SIZE, presenting: bool = True) -> None:
        self.ui, self.jobs = Ui(pygame.Surface(size, depth=32)), Jobs(self.complain)
        self.preferences, self.ui.still = Preferences(sounds=False), True
        self.runs: dict[str, OpenRun] = {}
        presenter.fit(self.ui, 0, presenting)
        self.screen = Lessons(self, "lessons")
        self.screen.begin(lesson._replace(steps=[step.at_its_end() for step in lesson.steps]))

    def complain(self, error: Exception) -> None:
        raise ArcadeError(f"Step {self.screen.place + 1}: {describe(error)}")

    def open(self, screen: str, **request: Any) -> None: ...

    def say(self, text: str, tone: Tone = "good") -> None: ...

    def copy(self, command: str) -> None: ...

    def follow(self, old: str, new: str | None) -> None: ...

    def slide(self, place: int) -> pygame.Surface:
        if place != self.screen.place:
            self.screen.go_to(place)
        calm, stage = 0, self.screen.stage
        assert stage is not None
        while calm < CALM_FRAMES:
            self.jobs.deliver()
            self.screen.update(0)
            if stage.screen.settled or stage.problem:
                self.draw()
            calm = calm + 1 if (stage.screen.settled or stage.problem) and not stage.jobs.pending else 0
            time.sleep(0.02 * (not calm))
        return self.ui.surface

    def draw(self) -> None:
        self.ui.surface.fill(theme.PAGE)
        self.ui.begin()
        self.screen.draw(self.ui, self.ui.bounds.inflate(-16, -16))

    def close(self) -> None:
        self.screen.close()
        self.jobs.close()


def export(lesson: Lesson, name: str, folder: Path, force: bool, progress: Callable[[int], object]) -> list[Path]:
    """In the light theme, which suits both paper and projectors."""
    digits, usual = max(len(str(len(lesson.steps))), 2), theme.NAME
    slots = [Slot(folder / f"{name}-{number:0{digits}}.png", force) for number in range(1, len(lesson.steps) + 1)]
    theme.use(theme.LIGHT)
    projector, written = Projector(lesson), []
    try:
        for place, slot in enumerate(slots):
            written.append(slot.write(presenter.png(projector.slide(place))))
            progress(place + 1)
    finally:
        projector.close()
        theme.use(usual)
    return written
