"""Training a game whose state is a few numbers: its scenery, the policy map, the learning curve and the cost-to-go."""

from functools import partial
from typing import Any

import numpy as np
from pygame import FRect, Surface

from arcade_rl.app.screen import Shell
from arcade_rl.app.train.screen import Training
from arcade_rl.app.train.staging import Staging
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Point
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, down
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import chart, hill, state_map, surface
from arcade_rl.app.work import map_studies
from arcade_rl.app.work.jobs import Latest
from arcade_rl.app.work.map_studies import ERROR, LAG, OPTIMAL, POLICY, Drive
from arcade_rl.training.background import FOLLOWED_PACE
from arcade_rl.training.player import Player

TAIL = 90
"""The steps of a training episode that the map shows."""
REST = 20
"""Steps' worth of waiting at the end of a greedy run."""


class MapTraining(Training):
    unit, real_time, opening_pace = "episodes", map_studies.REAL_TIME, 300
    panel_names = "Scene", "States", "Curve", "Cost-to-go", "Sidebar"

    def __init__(self, app: Shell, name: str) -> None:
        super().__init__(app, name)
        self.mode, self.camera, self.show_features = POLICY, surface.Camera(), True
        self.launched: tuple[float, ...] | None = None
        self._launches, self._launch_steps = 0, 0
        self._drive: Latest[Drive] = Latest(self.jobs)
        self._picture: Latest[state_map.Picture] = Latest(self.jobs, rest=8, turn=self.turn)
        self._mesh: Latest[surface.Mesh] = Latest(self.jobs, rest=1, turn=self.turn)
        self._lag: Latest[state_map.Picture] = Latest(self.jobs, rest=8, turn=self.turn)
        self._stored: Latest[Surface] = Latest(self.jobs, rest=8, turn=self.turn)
        self._modes, self.show_workings = [POLICY], True
        self._driver: Player | None = None

    @property
    def plane(self) -> state_map.Plane:
        return map_studies.plane(self.shown.player)

    @property
    def mover(self) -> str:
        return "the car" if self.session.task.scenery == "hill" else "the agent"

    def attached(self) -> None:
        self.launched = self._driver = None

    @property
    def busy(self) -> bool:
        drive = self._drive.value
        return super().busy or (drive is not None and drive.elapsed < drive.steps + REST + 5)

    def _greedy_run(self) -> Drive | None:
        """What is shown in place of training, when that is too fast to follow, over, not yet resumed or in the past."""
        worker, drive = self.session.worker, self._drive.value
        over = drive is None or drive.elapsed > drive.steps + REST
        if self.launched and over and not self.jobs.pending and worker.progress.steps != self._launch_steps:
            self.launched = None
        too_fast = worker.running and worker.pace > FOLLOWED_PACE
        at_rest = worker.finished or (worker.progress.steps > 0 and worker.update is None and not worker.running)
        if not (self.launched or self.scrubbed or at_rest or too_fast):
            self._driver = None
            return None
        if self._driver is None or (not self.launched and (over or not too_fast or self.scrubbed)):
            self._driver = self.shown.player
        inputs = self._driver, self._shown_mode == OPTIMAL, self.launched or self.plane.start, self._launches
        return self._drive.get(_drive, *inputs)

    def launch(self, x: float, y: float) -> None:
        self.launched = self.plane.state(x, y)
        self._launches, self._launch_steps = self._launches + 1, self.session.worker.progress.steps
        self._driver = None

    def stage(self, staging: Staging) -> None:
        self.mode = staging.map.capitalize()
        self.show_features = staging.show in ("features", "all")
        self.show_workings = staging.show in ("traces", "data", "all")

    def view(self) -> dict[str, Any]:
        workings = "traces" if self.run.session and self.session.worker.inspectable else "data"
        show = (("nothing", workings), ("features", "all"))[self.show_features][self.show_workings]
        return super().view() | {"map": self.mode.lower(), "show": show}

    def charts(self, rect: FRect) -> list[Panel]:
        (scene, states), (curve, costs) = (across(row, ..., ...) for row in down(rect, ..., ...))
        progress, workings = self.session.worker.progress, self.session.worker.workings
        self._modes = [
            POLICY,
            *[OPTIMAL, ERROR] * self.session.judge.knows_optimum,
            *[LAG] * bool(workings and workings.target),
        ]
        if drive := self._greedy_run():
            elapsed = np.inf if self.app.ui.still else drive.elapsed
            path, action = drive.at(elapsed)
            who = "optimal run" if self.mode == OPTIMAL else "greedy run"
            ending = f"{drive.steps} steps" if drive.arrived else f"not there after {drive.steps} steps"
            note = f"{who}: {ending}" if elapsed >= drive.steps else f"{who}, step {int(elapsed)}"
        else:
            path, action = progress.trail, progress.action if progress.steps else 1
            note = f"training: episode {progress.episodes + 1:,}, step {progress.age:,}"
        return [
            Panel("Scene", scene, partial(self._draw_scene, path, action, note)),
            Panel("States", states, partial(self._draw_map, path)),
            Panel("Curve", curve, self._draw_curve),
            Panel("Cost-to-go", costs, self._draw_surface),
        ]

    @property
    def _shown_mode(self) -> str:
        return self.mode if self.mode in self._modes else POLICY

    def _draw_scene(self, path: np.ndarray, action: int, note: str, ui: Ui, rect: FRect) -> None:
        room = ui.card(rect, self.name.replace("-", " ").capitalize(), note)
        if self.session.task.scenery == "hill":
            hill.draw(ui, room, [hill.Car(path[-1, 0], action, theme.ORANGE)])
        else:
            frame = state_map.axes(room, self.plane)
            frame.draw(ui)
            state_map.draw_path(ui, frame, self.plane.points(path), theme.ORANGE)

    def _draw_switches(self, ui: Ui, rect: FRect) -> None:
        worker, linear = self.session.worker, self.shown.player.features is not None
        _, modes, features, workings = across(rect, ..., 55 * len(self._modes), 68 * linear, 58, gap=4)
        if len(self._modes) > 1:
            tip = "The learned policy, the optimal one, the error in the cost-to-go, or a target network's lag"
            ui.tabs(
                modes, "What the map shows", self._modes, self._shown_mode, partial(setattr, self, "mode"), "m", tip
            )
        if linear:
            flip, tip = (
                partial(setattr, self, "show_features", not self.show_features),
                f"Those active where {self.mover} is",
            )
            ui.button(features, "Features", flip, "f", tip, on=self.show_features, name="Show the active features")
        flip = partial(setattr, self, "show_workings", not self.show_workings)
        if worker.inspectable:
            able, tip = (
                self.session.settings.lam > 0,
                "Where the next error will be felt, while the steps are slow. It needs λ > 0",
            )
            ui.button(workings, "Traces", flip if able else None, "t", tip, on=self.show_workings and able)
        else:
            tip = "Stored transitions; a tree's first cuts; in red, the last replayed batch"
            ui.button(workings, "Data", flip, "t", tip, on=self.show_workings)

    def _draw_map(self, path: np.ndarray, ui: Ui, rect: FRect) -> None:
        room, player, workings = ui.card(rect, "States"), self.shown.player, self.session.worker.workings
        self._draw_switches(ui, FRect(room.x, rect.y + 10, room.w, 26))
        axes = state_map.axes(room, plane := self.plane)
        size, (x, y) = ui.pixels(axes.area).size, plane.points(np.array([self.launched or plane.start]))[0]

        def launch_at(point: Point) -> None:
            self.launch(*axes.read(point))

        def nudge(right: int, down: int) -> None:
            self.launch(plane.x.value(plane.x.share(x) + right / 16), plane.y.value(plane.y.share(y) - down / 16))

        ui.add(
            Control(f"Launch {self.mover}", axes.area, partial(self.launch, x, y), "l", press=launch_at, arrow=nudge)
        )
        side, mode = map_studies.side_for(player), self._shown_mode
        if mode == LAG and workings:
            picture = self._lag.get(map_studies.lag_picture, workings.latest, workings.target, side, size)
            ui.text(f"{workings.lag:,} minibatches behind", (room.right, room.bottom - 6), 12, theme.MUTED, "midright")
        else:
            picture = self._picture.get(map_studies.picture, player, side, mode, self.session.settings.gamma, size)
        footprint = None
        if self.show_features and player.features and mode != OPTIMAL:
            update = None if self._driver else self.session.worker.update
            state = tuple((update.state if update else path[-1]).tolist())
            footprint = map_studies.shapes(player, state) or map_studies.reach(player, state, size)
        if picture:
            overlay = self._overlay(size, ui.scale)
            state_map.draw(
                ui, room, picture, [(path if self._driver else path[-TAIL:], theme.TEXT)], footprint, overlay
            )
            if ui.readout and axes.area.collidepoint(*ui.mouse):
                ui.readout += f"\nClick to launch {self.mover} from here."

    def _overlay(self, size: tuple[int, int], scale: float) -> state_map.Overlay | None:
        worker, points = self.session.worker, self.plane.points
        if not self.show_workings or self.scrubbed:
            return None
        if (workings := worker.workings) is None:
            z = None if self._driver else worker.progress.traces
            return state_map.Overlay(map_studies.traces(self.shown.player, z, size))
        stored = self._stored.get(partial(map_studies.transitions, workings.stored), workings.latest, size, scale)
        replayed = None if workings.replayed is None else points(workings.replayed)
        return state_map.Overlay(None, stored, replayed, map_studies.cuts(workings.latest))

    def _draw_curve(self, ui: Ui, rect: FRect) -> None:
        episodes, returns = self.session.worker.returns
        session = self.session
        series = []
        if (measured := session.judge.on_measure(returns)) is not None:
            step_limit = session.settings.max_steps or np.inf
            series.append(chart.Series("usual starts", theme.MUTED, episodes, measured, 1, step_limit=step_limit))
        note = ": no goal in {:.0f} steps" if self.score == session.judge.measure.step_limit else " {:.1f}"
        self.draw_curve(ui, rect, [*series, *self._scoring.get_best_series(session)], "greedy", note)

    def _draw_surface(self, ui: Ui, rect: FRect) -> None:
        title = "Optimal cost-to-go" if self.mode == OPTIMAL else "Cost-to-go  −max Q(s, a)"
        room = ui.card(rect, title, "drag to turn")

        def turn(right: float, down: float) -> None:
            self.camera = self.camera.moved(right / 8, down / 10)

        ui.add(
            Control("Turn the surface", room, drag=lambda _, by: turn(by[0] / 12, by[1] / 12), arrow=turn, main=True)
        )
        # Following the map reuses its values, and leaves this job free to answer a drag at once.
        follows = ui.panels["States"] and self._shown_mode != LAG
        mapped = self._picture.made_for[:2] if follows else (self.shown.player, map_studies.side_for(self.shown.player))
        gamma = self.session.settings.gamma
        inputs = *mapped, self._shown_mode, gamma, self.camera, ui.pixels(room).size
        if mapped and (mesh := self._mesh.get(map_studies.mesh, *inputs)):
            surface.draw(ui, room, mesh, self.plane, f"{map_studies.unit(gamma)} to go")


def _drive(player: Player, optimal: bool, start: tuple[float, ...], launch: int) -> Drive:
    return map_studies.drive(map_studies.optimum(player) if optimal else player, start)
