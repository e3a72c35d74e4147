"""Watching a car agent beside the optimal car, and racing both."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pygame import FRect

from arcade_rl import options
from arcade_rl.app.play import race_review
from arcade_rl.app.play.roster import LIVE, Contender, Roster, name_of
from arcade_rl.app.screen import Screen, Shell
from arcade_rl.app.ui import sounds, theme
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, down, take
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import bars, hill, state_map
from arcade_rl.app.work import map_studies
from arcade_rl.app.work.jobs import Latest
from arcade_rl.app.work.map_studies import REAL_TIME, Drive
from arcade_rl.errors import UsageError
from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.options import Options, about
from arcade_rl.storage import agent_file, collection

ROLES = WATCH, DRIVE = ("Watch", "Drive it yourself")
RACERS = "you", "agent", "optimal", "your best"
"""In the order of the theme's colours."""
LONGEST_RACE, MOST_GHOSTS = 2000, 50


def _colour(racer: str) -> theme.Colour:
    return theme.SERIES[RACERS.index(racer)]


def _format_start(state: tuple[float, ...]) -> str:
    return " ".join(map(repr, map(float, state)))


class View(Options, frozen=True):
    agent: Annotated[str, about("A starter, a saved agent or a file")] = "starter-mountain-car"
    driving: Annotated[bool, about("Whether the user drives too")] = False


class Race(Screen):
    panel_names = "Hill", "Results", "Policy", "Controls"

    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self.roster, self.rng = Roster(app, MountainCar.name), np.random.default_rng()
        self.contender: Contender | None = None
        self.plane, self._car = state_map.plane_of(task := MountainCar()), task.new_game()
        self.role, self.start, self.clock, self.moving = WATCH, self.plane.start, 0.0, False
        self.drives: dict[str, Drive] = {}
        self._ghost: Drive | None = None
        self._path: list[tuple[float, ...]] = []
        self._arrived = False
        self._pushes: list[int] = []
        self._new_best = False
        self._losses: Latest[race_review.Losses] = Latest(self.jobs)
        self._picture: Latest[state_map.Picture] = Latest(self.jobs, rest=20)

    @classmethod
    def read_view(cls, name: str, keys: dict[str, Any]) -> dict[str, Any]:
        view = options.build(View, keys, "key")
        if (game := agent_file.read_metadata(collection.find(view.agent)).settings.game) != MountainCar.name:
            raise UsageError(f"{view.agent} learned {game}, not {MountainCar.name}.")
        return {"agent": view.agent, "driving": view.driving}

    def view(self) -> dict[str, Any]:
        if self.contender is None or ":" in self.contender.name:
            raise UsageError("A lesson can show only a saved agent. Save this one, and choose it here.")
        return {"agent": self.contender.name, "driving": self.role == DRIVE}

    def enter(self, agent: Contender | Path | str | None = None, driving: bool = False) -> None:
        self.roster.refresh()
        self.role, self.drives = DRIVE if driving else WATCH, {}
        if agent or self.contender is None or self.contender.name == LIVE:
            self._load(name_of(agent) if isinstance(agent, Path) else agent or (self.contender and self.contender.name))
        else:
            self.line_up(self.start)

    def follow(self, old: str, new: str | None) -> None:
        if self.contender and self.contender.name == old:
            self.contender = self.contender._replace(name=new) if new else None

    def _load(self, name: Contender | str | None) -> None:
        def loaded(contender: Contender) -> None:
            self.contender = contender
            self.roster.remember(name)
            self.line_up(self.start)

        self.roster.turns.add(lambda: partial(self.roster.load, name), loaded)

    def line_up(self, start: tuple[float, ...]) -> None:
        assert self.contender is not None
        player = self.contender.player

        def plan() -> dict[str, Drive]:
            return {
                "agent": map_studies.drive(player, start),
                "optimal": map_studies.drive(map_studies.optimum(player), start),
            }

        def ready(drives: dict[str, Drive]) -> None:
            self.start, self.drives, self.clock, self.moving = start, drives, 0.0, self.role == WATCH
            self._path, self._pushes, self._arrived, self._new_best = [start], [], False, False
            self._ghost = self._replayed(self.preferences.ghosts.get(self._start_name, ""))

        self.roster.turns.add(lambda: plan, ready)

    @property
    def _start_name(self) -> str:
        return _format_start(self.start)

    def _step(self, state: tuple[float, ...], push: int) -> tuple[tuple[float, ...], bool]:
        self._car.load(np.array(state))
        arrived = not self._car.play(push, self.rng)[1]
        return tuple(self._car.state.tolist()), arrived

    def _replayed(self, pushes: str) -> Drive | None:
        path, actions = [self.start], [int(push) for push in pushes[:LONGEST_RACE] if push in "012"]
        for push in actions:
            state, arrived = self._step(path[-1], push)
            path.append(state)
            if arrived:
                return Drive(np.array(path), np.array(actions[: len(path) - 1]), True, 0)
        return None

    def _arrive(self) -> None:
        self._new_best = self._ghost is None or len(self._pushes) < self._ghost.steps
        if self._new_best:
            ghosts = self.preferences.ghosts
            ghosts[self._start_name] = "".join(map(str, self._pushes))
            random_starts = [name for name in ghosts if name != _format_start(self.plane.start)]
            for name in random_starts[:-MOST_GHOSTS]:
                del ghosts[name]
            if self.app.remembers:
                self.jobs.start(self.preferences.save, writes=True)
        if self.preferences.sounds:
            self.jobs.start(partial(sounds.play, "won" if self._new_best else "drawn"), writes=True)

    def _start_elsewhere(self) -> None:
        (car := MountainCar().new_game()).reset(self.rng, False)
        self.line_up(tuple(car.state.tolist()))

    def _set_role(self, role: str) -> None:
        self.role, self.clock, self.moving = role, 0.0, False
        self.line_up(self.start)

    @property
    def racers(self) -> dict[str, Drive]:
        you = (
            {"you": Drive(np.array(self._path), np.array(self._pushes), self._arrived, 0)} if self.role == DRIVE else {}
        )
        return self.drives | ({"your best": self._ghost} if you and self._ghost else {}) | you

    @property
    def _still_driving(self) -> bool:
        return self.role == DRIVE and not self._arrived and len(self._pushes) < LONGEST_RACE

    @property
    def over(self) -> bool:
        return not self._still_driving and self.clock >= max(drive.steps for drive in self.racers.values())

    @property
    def busy(self) -> bool:
        return self.moving

    def update(self, seconds: float) -> None:
        if not self.drives:
            return
        held = self.app.ui.held
        push = 1 + ("right" in held) - ("left" in held)
        self.moving = (self.moving or (self.role == DRIVE and push != 1)) and not self.over
        if self.moving and not self.app.ui.overlays:
            self.clock += seconds * REAL_TIME
            while self._still_driving and len(self._pushes) < self.clock:
                state, self._arrived = self._step(self._path[-1], push)
                self._path.append(state)
                self._pushes.append(push)
                if self._arrived:
                    self._arrive()

    def draw(self, ui: Ui, rect: FRect) -> None:
        if self.contender is None or not self.drives:
            return self.roster.draw_empty(ui, rect, self._load)
        super().draw(ui, rect)

    def panels(self, rect: FRect) -> list[Panel]:
        scene, below = down(rect, ..., 270)
        controls, results, states = across(below, 310, ..., 420)
        return [
            Panel("Hill", scene, self._draw_hill),
            Panel("Results", results, self._draw_results),
            Panel("Policy", states, self._draw_policy),
            Panel("Controls", controls, self._draw_controls, 250, keys=True),
        ]

    @property
    def _moments(self) -> dict[str, tuple[np.ndarray, int]]:
        return {name: drive.at(self.clock) for name, drive in self.racers.items()}

    def _draw_hill(self, ui: Ui, scene: FRect) -> None:
        racers, driving, moments = self.racers, self.role == DRIVE, self._moments
        lead = "you" if driving else "agent"
        cars = [
            hill.Car(path[-1, 0], push, _colour(name), name, name != lead) for name, (path, push) in moments.items()
        ]
        room = ui.card(scene, "Race" if driving else "The agent and the optimal car", f"step {int(self.clock)}")
        hill.draw(ui, room, sorted(cars, key=lambda car: not car.ghost))
        middle = room.x + room.w * 0.4
        ui.text(self._caption(racers), (middle, room.y + room.h * 0.14), 24, anchor="center", bold=True)
        ui.text("Your best from here" * self._new_best, (middle, room.y + room.h * 0.14 + 30), 16, theme.GOOD, "center")

    def _draw_policy(self, ui: Ui, states: FRect) -> None:
        assert self.contender is not None
        moments = self._moments
        room = ui.card(states, "The agent's policy", "click to start there")
        axes = state_map.axes(room, self.plane)
        ui.add(Control("Start from here", axes.area, press=lambda point: self.line_up(axes.read(point))))
        player, size = self.contender.player, ui.pixels(axes.area).size
        side = map_studies.side_for(player)
        if picture := self._picture.get(map_studies.picture, player, side, map_studies.POLICY, 1, size):
            paths = [(path, theme.mix(_colour(name), theme.TEXT, 0.5)) for name, (path, _) in moments.items()]
            state_map.draw(ui, room, picture, paths)

    def _caption(self, racers: dict[str, Drive]) -> str:
        if self.role == WATCH:
            return ""
        if self.clock == 0:
            return "Hold ← or → to set off"
        if not racers["you"].arrived:
            return "Out of time" if self.over else ""
        lead = racers["agent"].steps - racers["you"].steps
        if not racers["agent"].arrived or lead > 0:
            return "You beat the agent"
        return f"The agent wins by {-lead} step{'s' * (lead < -1)}" if lead else "A dead heat"

    def _draw_controls(self, ui: Ui, rect: FRect) -> None:
        assert self.contender is not None
        room = ui.card(rect, "Who drives")
        ui.select(take(room, 40, 4), "Agent", self.contender.name, self.roster.choices, self._load, "a")
        ui.text(self.contender.strength, take(room, 20, 10).midleft, 12.5, theme.MUTED, width=room.w)
        ui.tabs(take(room, 40, 14), "Watch or drive", ROLES, self.role, self._set_role, "d")
        go, again, elsewhere = across(take(room, 40), ..., ..., ...)
        restart = partial(self.line_up, self.start)
        toggle = restart if self.over else partial(setattr, self, "moving", not self.moving)
        word = "Pause" if self.moving else "Again" if self.over else "Go"
        ui.button(go, word, toggle, "space", primary=True, name="Go or pause")
        ui.button(again, "Restart", restart, "r")
        ui.button(elsewhere, "New start", self._start_elsewhere, "n")
        ui.shortcut("left", "Push left", None)
        ui.shortcut("right", "Push right", None)

    def _draw_results(self, ui: Ui, rect: FRect) -> None:
        assert self.contender is not None
        room, racers = ui.card(rect, "Steps to the goal"), self.racers
        steps = [
            (name, f"{drive.steps}" if drive.arrived and (self.clock >= drive.steps or name == "your best") else
             f"{min(int(self.clock), drive.steps)}…")
            for name, drive in racers.items()
        ]  # fmt: skip
        reviewed = self.role == DRIVE and not self._still_driving
        bars.tiles(ui, take(room, 48 if reviewed else 96, 6), steps)
        if not reviewed:
            note = "The optimal car is worked out by value iteration. It only sets the pace: no agent learns from it."
            ui.paragraph(note, room.move(0, 8), 13, theme.FAINT)
        elif not racers["agent"].arrived:
            ui.paragraph("This agent does not reach the goal, so there is nothing to compare your drive with.", room)
        else:
            drive = self.contender.first_player, tuple(self._path), tuple(self._pushes), self._arrived
            if found := self._losses.exactly(race_review.losses, *drive):
                race_review.draw(ui, room, found)
