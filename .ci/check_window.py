"""Opens a real window, visits every screen, plays a move and trains a little."""

import os
import sys
import tempfile
from pathlib import Path

import pygame

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from app.driver import Driver

with tempfile.TemporaryDirectory() as os.environ["ARCADE_RL_HOME"]:
    app = Driver("play")
    app.settle()
    app.press("5")
    app.until(lambda: len(app.screen.game.moves) == 2)
    for name, entry in app.app.entries.items():
        if entry.title:
            app.app.open(name)
            app.settle()
    app.press("ctrl+2", "=", "=", "=", "space")
    app.until(lambda: app.worker.progress.episodes > 2)
    driver = pygame.display.get_driver()
    app.close()
    assert list(Path(os.environ["ARCADE_RL_HOME"], "agents").glob("*.npz"))
print(f"The window works on {sys.platform}, with the video driver {driver}.")
