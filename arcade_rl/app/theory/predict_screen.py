"""Predict: methods that learn a given policy's values, side by side on the same episodes."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from pygame import FRect

from arcade_rl import options
from arcade_rl.app.screen import Shell
from arcade_rl.app.theory import predict_charts
from arcade_rl.app.theory.screen import CONTROLS, Theory
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.layout import across, down, take
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.work.reel import Reel
from arcade_rl.lab.prediction_study import BAIRD, WALK, Moment, Setup, moments
from arcade_rl.options import Options, about

TASKS = {"Random walk": WALK, "Baird": BAIRD}
FAMILIES = {
    "table": "table",
    "5 groups": "aggregation:cells=5",
    "10 groups": "aggregation:cells=10",
    "50 groups": "aggregation:cells=50",
    "tiles": "tiles:tilings=8,tiles=5",
    "8 kernels": "normalised-rbf:centres=8",
    "6 cosines": "fourier:order=5",
    "a straight line": "polynomial:degree=1",
}
ALPHAS = (0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4)
LAMBDAS, STEPS = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 1), (1, 2, 4, 8, 16, 32, 64)
MOMENTS_A_SECOND = 14


class Timing(Options, frozen=True):
    pause_at: Annotated[int, about("The episodes, or Baird's steps, after which it is shown", ge=0, le=10_000)] = 0
    play: Annotated[bool, about("Whether the way there is played")] = False


class Predict(Theory):
    kind, panel_names = Setup, ("Methods", "Values", "Loss", "Weights", "Star")
    setup: Setup

    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self.reel = Reel[Moment](self.jobs, moments)
        self.place, self.playing, self._pause_at = 0.0, False, math.inf

    @classmethod
    def read_view(cls, name: str, keys: dict[str, Any]) -> dict[str, Any]:
        timing = {key: keys[key] for key in options.options_of(Timing) if key in keys}
        request = super().read_view(name, {key: value for key, value in keys.items() if key not in timing})
        return request | {"timing": options.build(Timing, timing, "key")}

    def view(self) -> dict[str, Any]:
        return super().view() | {"pause_at": int(self.setup.moments[int(self.place)])}

    def enter(self, setup: Setup | None = None, timing: Timing | None = None) -> None:
        super().enter(setup)
        if timing:
            self._pause_at = int(abs(self.setup.moments - timing.pause_at).argmin())
            self.place, self.playing = (0, True) if timing.play else (self._pause_at, False)

    def close(self) -> None:
        self.reel.close()

    @property
    def busy(self) -> bool:
        return self.playing or not self.settled

    @property
    def settled(self) -> bool:
        return not self.playing and self.reel.has(self.setup, int(self.place))

    @property
    def so_far(self) -> list[Moment]:
        return self.reel.items[: int(self.place) + 1]

    def set(self, key: str, value: object) -> None:
        super().set(key, value)
        if key == "task":
            self.place, self.playing = 0, False

    def update(self, seconds: float) -> None:
        self.reel.follow(self.setup, int(self.place))
        if self.playing and self.reel.made_for == self.setup:
            end = min(len(self.setup.moments) - 1, self._pause_at)
            self.place = min(self.place + seconds * MOMENTS_A_SECOND, end, max(len(self.reel.items) - 1, self.place))
            self.playing = self.place < end

    def go_to(self, place: int) -> None:
        self.place, self.playing = min(max(place, 0), len(self.setup.moments) - 1), False

    def _toggle(self) -> None:
        self.place *= self.place < len(self.setup.moments) - 1
        self.playing, self._pause_at = not self.playing, math.inf

    def panels(self, rect: FRect) -> list[Panel]:
        controls, main = across(rect, CONTROLS, ...)
        top, bottom, transport = down(main, ..., ..., 46)
        left, right = across(bottom, ..., ...)
        views = predict_charts.WALK if (self.reel.made_for or self.setup).task == WALK else predict_charts.BAIRD
        places = zip(views.items(), (top, left, right), strict=True)
        return [
            Panel("Controls", controls, self._draw_controls, 262, dock="left"),
            Panel("Transport", transport, self._draw_transport, dock="bottom"),
            *(Panel(name, place, partial(self._shown, draw)) for (name, draw), place in places),
        ]

    def _shown(self, draw: Callable[..., object], ui: Ui, rect: FRect) -> None:
        draw(ui, rect, self.reel.made_for, self.so_far) if self.reel.items else ui.waiting(ui.card(rect))

    def _draw_controls(self, ui: Ui, rect: FRect) -> None:
        room, setup = self.controls(ui, rect), self.setup
        row, gap = (26, 4) if rect.h < 420 else (32, 10)
        shown = next(label for label, task in TASKS.items() if task == setup.task)
        ui.tabs(take(room, row, gap), "Task", list(TASKS), shown, lambda label: self.set("task", TASKS[label]), "g")
        if setup.task == BAIRD:
            ui.text("The deadly triad", take(room, 28, 2).midleft, 15, bold=True)
            for number, key in enumerate(("approximation", "bootstrapping", "off_policy"), 1):
                self.switch(ui, take(room, 34, gap + 2), key.replace("_", " ").capitalize(), key, str(number))
            ui.paragraph("With all three, TD can diverge. Click one to take it away.", room, 13)
            return
        name = next(
            (label for label, spec in FAMILIES.items() if spec == setup.features), setup.features.partition(":")[0]
        )
        ui.select(
            take(room, row, gap),
            "Features",
            name,
            dict.fromkeys(FAMILIES, ""),
            lambda label: self.set("features", FAMILIES[label]),
            "f",
        )
        falling, again = across(take(room, row, gap), ..., 46, gap=4)
        self.switch(ui, falling, "Falling step sizes", "falling", "s")
        ui.button(
            again,
            "New",
            partial(self.set, "seed", (setup.seed + 1) % 10**9),
            "e",
            "Other episodes",
            name="New episodes",
        )
        dials = (
            ("α of Monte Carlo", "monte_carlo_alpha", ALPHAS),
            ("α of TD", "alpha", ALPHAS),
            ("λ of TD(λ)", "lam", LAMBDAS),
            ("n of n-step TD", "n", STEPS),
        )
        height = min(room.h / len(dials), 52)
        for label, key, stops in dials:
            self.dial(ui, take(room, height, 0), label, key, stops)

    def _draw_transport(self, ui: Ui, rect: FRect) -> None:
        ui.box(rect, theme.CARD, 12)
        go, words, slider = across(rect.inflate(-16, 30 - rect.h), 76, 116, ...)
        ui.button(go, "Pause" if self.playing else "Play", self._toggle, "space", primary=True, name="Play or pause")
        done, place = self.so_far[-1].done if self.reel.items else 0, int(self.place)
        ui.text(f"{done:,} {'episode' if self.setup.task == WALK else 'step'}{'s' * (done != 1)}", words.midleft, 14)
        ui.slider(slider, "Timeline", place, len(self.setup.moments), self.go_to)
        ui.shortcut(",", "Back along the timeline", partial(self.go_to, place - 1))
        ui.shortcut(".", "On along the timeline", partial(self.go_to, place + 1))
        ui.shortcut("r", "Back to the start", partial(self.go_to, 0))
