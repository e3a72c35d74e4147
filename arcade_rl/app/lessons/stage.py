"""Where a step is shown. Its screens, runs and preferences are its own, so the user's stay as they were."""

from typing import Any

from arcade_rl.app.lessons.lesson import Step
from arcade_rl.app.preferences import Preferences
from arcade_rl.app.screen import Screen, Shell, Tone
from arcade_rl.app.screens import screens
from arcade_rl.app.work.jobs import Jobs
from arcade_rl.app.work.open_run import OpenRun
from arcade_rl.errors import describe


class Stage:
    remembers = False

    def __init__(self, app: Shell, step: Step) -> None:
        self.app, self.ui, self.jobs = app, app.ui, Jobs(self.complain)
        self.preferences, self.problem, self.shown = Preferences(), "", False
        self.runs: dict[str, OpenRun] = {}
        self.screens: dict[str, Screen] = {}
        self.open(step.words.screen, **step.request)
        self.screen.enlarged = step.words.panel

    def open(self, screen: str, **request: Any) -> None:
        self.screen: Screen = self.screens.get(screen) or screens()[screen].load()(self, screen)
        self.screens[screen] = self.screen
        self.screen.enter(**request)

    def say(self, text: str, tone: Tone = "good") -> None:
        self.app.say(text, tone)

    def complain(self, error: Exception) -> None:
        """Until the step has anything to show, the message takes its place."""
        if self.shown:
            self.app.complain(error)
        else:
            self.problem = describe(error)

    def copy(self, command: str) -> None:
        self.app.copy(command)

    def follow(self, old: str, new: str | None) -> None:
        pass

    @property
    def busy(self) -> bool:
        return bool(self.jobs.pending or self.screen.busy)

    def update(self, seconds: float) -> None:
        self.preferences.sounds = self.app.preferences.sounds
        self.jobs.deliver()
        for run in self.runs.values():
            run.tend()
        self.screen.update(seconds)

    def close(self) -> None:
        for screen in self.screens.values():
            screen.close()
        for run in self.runs.values():
            run.discard()
        self.app.jobs.start(self.jobs.wait, writes=True)
        # Each screen refers back to this stage, and a frozen reference cycle is never collected.
        self.screens.clear()
        self.runs.clear()
        del self.screen
