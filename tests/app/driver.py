"""Works the window as a user would: by events, aimed at controls that are found by name."""

import time
from unittest import mock

import pygame

from arcade_rl.app.window import App

PATIENCE = 60


class Driver:
    def __init__(self, screen="home", **request):
        self.app = App(screen, **request)
        pygame.event.clear()
        self.ui, self.closed = self.app.ui, False
        self.until(lambda: self.app.screen)
        self.settle()

    @property
    def screen(self):
        return self.app.screen

    @property
    def stage(self):
        """In a lesson, the step's screen."""
        return self.screen.on_show

    @property
    def worker(self):
        return self.stage.session.worker

    def frame(self, seconds=1 / 60):
        self.app.frame(seconds)
        assert not self.app.notice.startswith("Unexpected"), self.app.notice

    def until(self, condition, seconds=1 / 60):
        deadline = time.monotonic() + PATIENCE
        self.frame(seconds)
        while not condition():
            assert time.monotonic() < deadline, f"It never happened. The last notice was {self.app.notice!r}."
            time.sleep(0.02)
            self.frame(seconds)
        self.frame(seconds)

    def settle(self):
        """Wait for the jobs, unless a run keeps starting new ones."""

        def sessions():
            return [run.session for run in self.app.runs.values() if run.session]

        def moving():
            playing = getattr(self.screen, "playing", False) and self.screen.busy
            return playing or any(session.worker.running for session in sessions())

        self.until(lambda: self.screen and not any(run.turns.busy for run in self.app.runs.values()))
        for session in sessions():
            session.worker.call(lambda: None).result()
        self.until(lambda: not self.app.jobs.pending or moving())

    def await_step(self):
        """Until a lesson's step has reached its state, and its pictures are made."""
        for _ in range(2):
            self.until(lambda: self.screen.stage and self.stage.settled and not self.screen.stage.jobs.pending, 1)

    def post(self, kind, **details):
        pygame.event.post(pygame.Event(kind, **details))
        self.frame()

    def texts(self):
        """Everything that the next frame writes."""
        with mock.patch.object(self.ui, "text", wraps=self.ui.text) as text:
            self.frame()
        return [call.args[0] for call in text.call_args_list]

    def control(self, name):
        found = [control for control in self.ui.controls if control.name == name]
        assert found, f"No {name!r} among {[control.name for control in self.ui.controls]}"
        return found[-1]

    def spot(self, name, across=0.5, down=0.5):
        rect = self.control(name).rect
        return round((rect.x + across * rect.w) * self.ui.scale), round((rect.y + down * rect.h) * self.ui.scale)

    def point(self, name, *where):
        self.post(pygame.MOUSEMOTION, pos=self.spot(name, *where), rel=(0, 0), buttons=(0, 0, 0))

    def drag(self, name, start, end):
        self.post(pygame.MOUSEBUTTONDOWN, pos=self.spot(name, *start), button=1)
        self.point(name, *end)
        self.post(pygame.MOUSEBUTTONUP, pos=self.spot(name, *end), button=1)
        self.settle()

    def click(self, name, *where):
        position = self.spot(name, *where)
        self.post(pygame.MOUSEBUTTONDOWN, pos=position, button=1)
        self.post(pygame.MOUSEBUTTONUP, pos=position, button=1)
        self.settle()

    def hold(self, name, kind=pygame.KEYDOWN):
        key, mod = name.removeprefix("ctrl+"), pygame.KMOD_LCTRL * name.startswith("ctrl+")
        code = pygame.key.key_code({"enter": "return"}.get(key, key))
        text = " " if key == "space" else key * (len(key) == 1)
        pygame.event.post(pygame.Event(kind, key=code, mod=mod, unicode=text))
        if kind == pygame.KEYDOWN and text and not mod:
            self.post(pygame.TEXTINPUT, text=text)  # As a real keyboard does.
        self.frame()

    def press(self, *names):
        for name in names:
            self.hold(name)
            self.hold(name, pygame.KEYUP)
            self.settle()

    def type(self, text):
        self.post(pygame.TEXTINPUT, text=text)
        self.press("enter")

    def fill(self, name, text):
        self.click(name)
        self.type(text)

    def choose(self, menu, item):
        self.until(lambda: self.control(menu).activate)
        self.click(menu)
        overlay = self.ui.overlays[-1]
        while overlay.names[overlay.cursor] != item:
            assert item in overlay.names
            self.hold("down")
        self.hold("down", pygame.KEYUP)
        self.press("enter")

    def train_to_the_end(self):
        self.click("Speed", 0.99)
        if not self.worker.running and not self.worker.finished:
            self.press("space")
        self.until(lambda: self.worker.error or (self.worker.finished and not self.worker.running))
        self.until(lambda: self.worker.error or self.screen.score is self.worker.snapshot.score is not None)
        self.settle()

    def resize(self, *size):
        self.app.window.size = size
        self.frame()
        self.settle()

    def close(self):
        closed, self.closed = self.closed, True
        return [] if closed else self.app.close()
