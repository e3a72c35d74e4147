"""One episode as a GIF, drawn without a window."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pygame import FRect, Surface

from arcade_rl import agent
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas
from arcade_rl.app.views import board, hill
from arcade_rl.app.views.marks import caption
from arcade_rl.app.work import map_studies
from arcade_rl.app.work.clips import Clip, pixels_of
from arcade_rl.errors import UsageError
from arcade_rl.games.tic_tac_toe import TicTacToe
from arcade_rl.playing.levels import choose
from arcade_rl.playing.record import Record
from arcade_rl.storage.slot import Slot
from arcade_rl.training.player import Player


def record_episode(source: Path, target: Path, force: bool = False) -> Path:
    if target.suffix.lower() != ".gif":
        raise UsageError(f"A recording is a GIF, so its name must end in .gif, not {target.name!r}.")
    slot, player = Slot(target, force), agent.load(source).player
    task: Any = player.task
    if task.scenery == "board":
        frames, seconds = _self_play(player, task), 0.6 if task.is_classic else 0.25
    elif task.scenery == "hill":
        frames, seconds = _drive(player), 1 / map_studies.REAL_TIME
    elif not task.external:
        raise UsageError(f"{task.name} has no scenery to record. Watch it in the window instead.")
    else:
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # Gymnasium starts pygame's display even to draw in memory.
        frames, seconds = task.frames(player), 1 / task.fps
    clip = Clip()
    for number, frame in enumerate(frames):
        clip.add(frame, number * seconds)
    return slot.write(clip.gif())


def _drive(player: Player) -> Iterator[np.ndarray]:
    canvas, drive = Canvas(Surface((640, 360), depth=32)), map_studies.drive(player)
    for step in range(drive.steps + 1):
        path, action = drive.at(step)
        hill.draw(canvas, FRect(0, 0, 640, 360), [hill.Car(path[-1, 0], action)])
        canvas.text(f"step {step}", (16, 22), 16, bold=True)
        yield pixels_of(canvas.surface)


def _self_play(player: Player, task: TicTacToe) -> Iterator[np.ndarray]:
    canvas, game, rng = Canvas(Surface((480, 520), depth=32)), Record(task), np.random.default_rng(0)
    while True:
        canvas.surface.fill(theme.CARD)
        board.draw(canvas, board.Grid(FRect(16, 56, 448, 448), task), game.cells, board.Marks(last=game.last))
        canvas.text(caption(game), (240, 30), 18, anchor="center", bold=True)
        yield pixels_of(canvas.surface)
        if game.result is not None:
            return
        game = game.after(choose(player, game, rng)[0])
