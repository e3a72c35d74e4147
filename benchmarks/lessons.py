"""How soon each step of the course is ready, and how closely Fit follows a slider: `python benchmarks/lessons.py`.

It opens a window. A step is ready once its run has reached its pause and its pictures are made. The one argument is the
seconds spent talking about each step, 3 by default.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from app.driver import Driver

from arcade_rl.app.lessons import lesson as lessons


def seconds_until(app, condition):
    started = time.perf_counter()
    app.frame()
    while not condition():
        time.sleep(0.004)
        app.frame()
    return time.perf_counter() - started


def give(app, path, talking):
    """Yields the seconds until each step is ready. One that is meant to be watched counts once it shows."""
    screen, lesson = app.screen, lessons.read(path)
    for place, step in enumerate(lesson.steps):
        screen.go_to(place) if place else screen.begin(lesson)
        stage = screen.stage
        yield seconds_until(app, lambda s=stage, played=step.is_played: s.shown and (played or s.screen.settled))
        seconds_until(app, lambda due=time.perf_counter() + talking: time.perf_counter() > due)  # noqa: B008


def follow_sliders(app):
    app.app.open("fit")
    for dimensions in (1, 2):
        app.settle()
        app.screen.set("dimensions", dimensions)
        times = []
        for count in range(3, 13):
            app.screen.set("count", count)
            times.append(seconds_until(app, lambda: app.screen.outcome.setup == app.screen.setup))
        print(f"Fit in {dimensions}D follows in a median of {1000 * statistics.median(times):.0f} ms")


def main(talking=3.0):
    app = Driver("lessons")
    for name, path in lessons.files().items():
        print(f"{name:16}", *(f"{seconds:.2f}" for seconds in give(app, path, talking)), flush=True)
    follow_sliders(app)
    app.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ARCADE_RL_HOME"]:
        main(*map(float, sys.argv[1:]))
