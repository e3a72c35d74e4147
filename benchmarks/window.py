"""The window at 1280x800 with training flat out: frame times, training speed, idling and memory.

    python benchmarks/window.py [--seconds 5] [--minutes 10] [--only frames]

It opens a real window, or uses SDL's dummy driver if SDL_VIDEODRIVER=dummy is set. Nothing of yours is touched.
"""

import argparse
import os
import tempfile
import time

os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"

from arcade_rl.app.window import App

FRAME = 1000 / 60
ENDLESS = {"episodes": str(10**9), "seed": "0"}
RUNS = {
    "car": {"game": "mountain-car"},
    "fourier": {"game": "mountain-car", "features": "fourier"},
    "board": {"game": "tic-tac-toe"},
    "gomoku": {"game": "tic-tac-toe", "preset": "tournament"},
    "trees": {"game": "mountain-car", "algorithm": "fitted-q:regressor=trees"},
    "dqn": {"game": "mountain-car", "algorithm": "dqn"},
}
TURNS = 8
OTHER_SCREENS = {
    "home": {},
    "race": {"agent": "starter-mountain-car"},
    "play": {"agent": "starter-gomoku"},
    "match": {"agent": "starter-gomoku"},
    "compare": {},
    "agents": {},
    "fit": {},
    "predict": {},
    "blackboard": {},
}


class Timed(App):
    """The real loop, with each frame's wall-clock time noted."""

    def __init__(self, *screen: str) -> None:
        super().__init__(*screen)
        self.window.size, self.times = (1280, 800), []

    def frame(self, seconds: float) -> None:
        started = time.perf_counter()
        super().frame(seconds)
        self.times.append(1000 * (time.perf_counter() - started))

    def spend(self, seconds: float) -> list[float]:
        self.times, end = [], time.monotonic() + seconds
        self.loop(lambda: time.monotonic() > end)
        return sorted(self.times)

    def watch_training(self, seconds: float, chosen: dict[str, str]) -> tuple[list[float], float]:
        """The frames' times, and training's share of the speed of a headless twin over the same steps.

        The two take turns, so that a drift in the machine's speed falls on both.
        """
        from arcade_rl.settings import presets
        from arcade_rl.training.start import start

        worker, twin = self.screen.session.worker, start(presets.resolve(chosen | ENDLESS))

        def catch_up() -> tuple[float, float]:
            """Holds up the window's training until the twin is level with it."""
            began = time.perf_counter()
            twin.advance(worker.progress.steps - twin.steps)
            return began, time.perf_counter()

        times, windowed, headless = [], 0.0, 0.0
        _, resumed = worker.call(catch_up).result()
        for _ in range(TURNS):
            times += self.spend(seconds / TURNS)
            began, ended = worker.call(catch_up).result()
            windowed, headless, resumed = windowed + began - resumed, headless + ended - began, ended
        return sorted(times), headless / windowed

    def settle(self) -> None:
        """Wait until the screen has its run or its players."""
        self.loop(lambda: self.screen is not None and not any(run.turns.busy for run in self.runs.values()))
        self.loop(lambda: all(getattr(self.screen, players, True) for players in ("contender", "sides", "table")))

    def train(self, chosen: dict[str, str]) -> None:
        self.preferences.speeds[chosen["game"]] = 99
        self.open(chosen["game"])
        self.settle()
        self.screen.run.change(lambda _: [chosen | ENDLESS])
        self.settle()
        self.screen.session.worker.start()
        self.loop(lambda: not self._readiness.compiling)


def show_frames(name: str, times: list[float], note: str = "") -> None:
    within = sum(spent <= FRAME for spent in times) / len(times)
    median, worst = times[len(times) // 2], times[int(0.99 * (len(times) - 1))]
    print(f"{name:16}{len(times):7}{median:10.1f}{worst:9.1f}{within:11.1%}   {note}", flush=True)


def frames(seconds: float) -> None:
    print(f"{'screen':16}{'frames':>7}{'median ms':>10}{'99% ms':>9}{'in 16.7 ms':>11}")
    for name, chosen in RUNS.items():
        app = Timed()
        app.train(chosen)
        worker = app.screen.session.worker
        app.loop(lambda worker=worker: worker.progress.steps > 5000)
        app.spend(3)
        app.loop(lambda app=app: not app._readiness.compiling)
        times, share = app.watch_training(seconds, chosen)
        others = {}
        for screen, request in OTHER_SCREENS.items() if name == "car" else ():
            app.preferences.show_values = True
            app.open(screen, **request)
            app.settle()
            app.spend(1)
            app.keep_drawing(seconds)
            others[screen] = app.spend(seconds)
        app.close()
        show_frames(f"training {name}", times, f"{share:.0%} of headless speed")
        for screen, times in others.items():
            show_frames(screen, times)


def idle(seconds: float) -> None:
    app = Timed()
    for screen in ("home", "mountain-car", "tic-tac-toe", "play", "agents"):
        app.open(screen)
        app.settle()
        app.spend(3)
        before = time.process_time()
        app.spend(seconds)
        print(f"idle on {screen}: {(time.process_time() - before) / seconds:.1%} of a core")
    app.close()


def memory(minutes: float) -> None:
    import psutil

    app = Timed()
    app.train(RUNS["car"])
    sizes = []
    for _ in range(10):
        app.spend(6 * minutes)
        sizes.append(f"{psutil.Process().memory_info().rss / 1e6:.0f}")
    print(
        f"MB at each tenth of {minutes:g} minutes ({app.screen.session.worker.progress.episodes:,} episodes):", *sizes
    )
    app.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="on each screen")
    parser.add_argument("--minutes", type=float, default=10, help="for the memory check")
    parser.add_argument("--only", choices=("frames", "idle", "memory"), action="append")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["ARCADE_RL_HOME"]:
        checks = {
            "frames": lambda: frames(given.seconds),
            "idle": lambda: idle(given.seconds),
            "memory": lambda: memory(given.minutes),
        }
        for name in given.only or checks:
            checks[name]()
