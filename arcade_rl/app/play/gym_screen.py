"""Watching an agent on a Gymnasium task, in the task's own rendering."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pygame
from pygame import FRect, Surface

from arcade_rl.agent import Agent, load
from arcade_rl.app.screen import Screen, Shell
from arcade_rl.app.ui.layout import across, down
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.work.jobs import Latest


class Gym(Screen):
    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self.agent: Agent | None = None
        self.frames: Iterator[np.ndarray] = iter(())
        self.step, self.playing, self._due = 0, False, 0.0
        self.picture: Surface | None = None
        self._next: Latest[Surface | None] = Latest(self.jobs)
        self._size, self._rate = (600, 400), 30

    @property
    def busy(self) -> bool:
        return self.playing

    def enter(self, agent: Path) -> None:
        self.agent = self.picture = None
        self.jobs.start(partial(load, agent), self._begin)

    def _begin(self, agent: Agent) -> None:
        task: Any = agent.run.task
        self._rate = task.fps
        self.frames = task.frames(agent.player, close=False)
        self.agent, self.step, self.playing = agent, 0, True

    def _render(self, frames: Iterator[np.ndarray], step: int) -> Surface | None:
        if (frame := next(frames, None)) is None:
            return None
        image = pygame.surfarray.make_surface(frame.swapaxes(0, 1))
        return pygame.transform.smoothscale(image, image.get_rect().fit((0, 0), self._size).size)

    def update(self, seconds: float) -> None:
        if self.agent is None or not self.playing:
            return
        self._due += seconds * self._rate
        picture = self._next.exactly(self._render, self.frames, self.step)
        if picture and self._due >= 1:
            self.picture, self.step, self._due = picture, self.step + 1, min(self._due - 1, 1)
        elif picture is None and not self._next.working:
            self.playing = False

    def draw(self, ui: Ui, rect: FRect) -> None:
        if self.agent is None:
            return ui.waiting(rect) if self.jobs.pending else None
        room, buttons = down(ui.card(rect, self.agent.settings.game, f"greedy episode, step {self.step:,}"), ..., 36)
        self._size = ui.pixels(room).size
        if self.picture:
            with ui.inside(room):
                ui.image(self.picture, room.center)
        _, go, again, _ = across(buttons, ..., 130, 130, ...)
        toggle = partial(setattr, self, "playing", not self.playing)
        ui.button(go, "Pause" if self.playing else "Play", toggle, "space", primary=True, name="Play or pause")
        ui.button(again, "New episode", partial(self._begin, self.agent), "r")
