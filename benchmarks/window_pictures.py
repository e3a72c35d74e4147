"""Takes the pictures in docs/images/app-* from the running window.

SDL_VIDEODRIVER=dummy python benchmarks/window_pictures.py
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import pygame
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs" / "images"
sys.path.insert(0, str(ROOT / "tests"))

from app.driver import Driver  # noqa: E402

from arcade_rl.app.lessons import lesson  # noqa: E402

FRAME_SECONDS = 0.12


def picture(app: Driver) -> Image.Image:
    return Image.frombytes("RGB", app.ui.surface.get_size(), pygame.image.tobytes(app.ui.surface, "RGB"))


def film(app: Driver, frames: list[Image.Image], count: int, haste: float = 1) -> None:
    for _ in range(count):
        due = time.monotonic() + haste * FRAME_SECONDS
        app.until(lambda due=due: time.monotonic() > due - 0.02)
        frames.append(picture(app))


def main() -> None:
    app, frames = Driver("mountain-car"), []
    app.resize(1280, 800)
    app.screen.run.change(lambda _: [{"game": "mountain-car", "preset": "classroom", "seed": "1"}])
    app.settle()
    app.press("=", "space")
    film(app, frames, 48, haste=2)
    app.until(lambda: app.worker.progress.episodes >= 60)
    app.press("-", "-", "-")
    app.until(lambda: app.worker.progress.episodes > 60 and app.worker.progress.trail[-1, 1] > 0.045)
    app.press("space")
    film(app, frames, 10)
    picture(app).save(IMAGES / "app-car.png", optimize=True)

    app.press("ctrl+4", "=", "space")
    film(app, frames, 20)
    app.press("space")
    app.app.open("play", agent="starter-gomoku")
    app.settle()
    app.screen._stage("h8 i9 i7 g9 h9 h7 j8 g8")
    app.press("v", "w")
    for spot in ((0.7, 0.5), (0.57, 0.5), (0.7, 0.57)):
        app.point("Board", *spot)
        app.settle()
        film(app, frames, 7)
    picture(app).save(IMAGES / "app-board.png", optimize=True)
    app.press("ctrl+9", "down")
    app.until(lambda: app.screen.bench.study and app.screen.bench.study.done)
    app.press("down")
    app.screen.bench.path = Path("workshop", app.screen.bench.path.name)  # Not this machine's temporary folder.
    app.post(pygame.WINDOWLEAVE)
    picture(app).save(IMAGES / "app-workshop.png", optimize=True)
    app.press("ctrl+t", "f5")
    app.app.open("lessons", lesson=lesson.find("features"))
    app.until(lambda: app.screen and app.screen.stage)
    app.press("page down", "page down")
    app.until(lambda: app.stage.outcome)
    picture(app).save(IMAGES / "app-lesson.png", optimize=True)
    app.close()

    # One palette for the whole film lets each frame store only what changed.
    small = [frame.resize((880, 550), Image.Resampling.LANCZOS) for frame in frames]
    sample = Image.new("RGB", (880, 550 * len(small[::12])))
    for place, frame in enumerate(small[::12]):
        sample.paste(frame, (0, 550 * place))
    palette = sample.quantize(255, Image.Quantize.MEDIANCUT, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in small)
    first.save(IMAGES / "app-demo.gif", save_all=True, append_images=rest, duration=1000 * FRAME_SECONDS, loop=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ARCADE_RL_HOME"]:
        IMAGES.mkdir(parents=True, exist_ok=True)
        main()
