"""Time everything: start-up, then each family, learner and game, at its usual size and ten times that.

Name sections to run only those: start-up, listing, sizes. Words after `sizes` pick the rows that hold them.
The app's columns need a display, or SDL_VIDEODRIVER=dummy.
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import psutil
from window import Timed

import arcade_rl
from arcade_rl.compiling.kernels import Always, following
from arcade_rl.games.tic_tac_toe import to_text
from arcade_rl.settings import presets
from arcade_rl.training.start import start

ARCADE_RL = [sys.executable, "-m", "arcade_rl"]
SECONDS = 1.0
CAR = {"game": "mountain-car", "algorithm": "sarsa", "alpha": 0.02, "lam": 0.6, "gamma": 0.98, "epsilon": 0.07}
SIZES = {
    "tiles": ("tilings=6,tiles=11", "tilings=60,tiles=11"),
    "hashed-tiles": ("tilings=6,tiles=11", "tilings=60,tiles=11"),
    "rbf": ("centres=14", "centres=45"),
    "normalised-rbf": ("centres=14", "centres=45"),
    "fourier": ("order=9", "order=31"),
    "polynomial": ("degree=9", "degree=31"),
    "wavelets": ("levels=5", "levels=7"),
    "aggregation": ("cells=50", "cells=160"),
    "product": ("axes=rbf(14)*fourier(9)", "axes=rbf(45)*fourier(31)"),
}
LEARNERS = (
    "q-learning",
    "expected-sarsa",
    "true-online-sarsa",
    "greedy-gq",
    "monte-carlo",
    "n-step-sarsa",
    "q-learning:replay=8",
)
SHEETS = Path(__file__).resolve().parents[1] / "assets" / "sheets"
BOARDS = (("3x3", 3), ("6x7", 4), ("11x11", 5), ("19x19", 6))
CASES = [
    *({**CAR, "features": f"{name}:{size}"} for name, sizes in SIZES.items() for size in sizes),
    *(
        {
            **CAR,
            "algorithm": name,
            "lam": None if name in ("monte-carlo", "n-step-sarsa") else 0.6,
            "features": f"tiles:{size}",
        }
        for name in LEARNERS
        for size in SIZES["tiles"]
    ),
    *(
        {"game": "tic-tac-toe", "features": name, "board": board, "in_a_row": k}
        for name in ("lines", "threats", "patterns")
        for board, k in BOARDS
    ),
    *({**CAR, "features": SHEETS / f"{name}.toml"} for name in ("grid", "solved")),
    *(
        {"game": "tic-tac-toe", "features": SHEETS / "unbeatable.toml", "board": board, "in_a_row": 3}
        for board in ("3x3", "9x9")
    ),
    *({"game": "tic-tac-toe", "features": "table", "board": board, "in_a_row": 3} for board in ("3x3", "3x4")),
    *(
        {"game": "mountain-car", "algorithm": f"fitted-q:regressor={name},round=1500,buffer={buffer}"}
        for name in ("ridge", "trees", "neighbours", "kernel")
        for buffer in (9000, 90_000)
    ),
    *({"game": "mountain-car", "algorithm": f"lspi:round=1500,buffer={buffer}"} for buffer in (9000, 90_000)),
    *({"game": "mountain-car", "algorithm": f"dqn:layers={layers}"} for layers in ("48x48", "160x160")),
    *({"game": "gym:CartPole-v1", "features": f"fourier:order={order}"} for order in (2, 4)),
]


def best(job, number=1, repeat=3):
    return min(timeit.repeat(job, number=number, repeat=repeat)) / number


def command(*words, repeat=5):
    return best(lambda: subprocess.run(words, check=True, capture_output=True), repeat=repeat)


def peak_memory(*words):
    process, peak = psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    return peak / 1e6


def start_up(scratch):
    ours, click = command(*ARCADE_RL, "--help", repeat=20), command(sys.executable, "-c", "import click", repeat=20)
    print(f"--help: {1000 * ours:.0f} ms, {ours / click:.1f}x `import click`")
    usual = dict(os.environ)
    for game in ("mountain-car", "tic-tac-toe"):
        os.environ["ARCADE_RL_CACHE"] = str(scratch / game)
        train = *ARCADE_RL, "train", game
        print(
            f"train {game}: first ever {command(*train, repeat=1):.1f} s, warm {command(*train, repeat=2):.1f} s, "
            f"one episode {command(*train, '--episodes', '1'):.2f} s, peak memory {peak_memory(*train):.0f} MB"
        )
    os.environ.clear()
    os.environ.update(usual)


def listing(scratch):
    path = arcade_rl.train("mountain-car", episodes=1000).save("listed")
    for number in range(999):
        path.with_stem(f"listed-{number}").write_bytes(path.read_bytes())
    print(f"agents list, 1,000 agents: {command(*ARCADE_RL, 'agents', 'list'):.2f} s")


def sizes(scratch):
    print("Nanoseconds a step in Python, the command and the app; the app's slowest 1% of frames; then one call each.")
    columns = "weights", "active", "Python", "command", "app", "frame ms", "act µs", "batch ns", "eval ms", "save ms"
    print(f"{'':66}" + "".join(f"{column:>10}" for column in (*columns, "load ms", "resume s")))
    for chosen in CASES:
        label = " ".join(
            str(getattr(chosen[key], "name", chosen[key]))
            for key in ("game", "algorithm", "features", "board")
            if key in chosen
        )
        if all(word in label for word in sys.argv[1:] if word not in SECTIONS):
            numbers = measure(chosen, scratch / "agent.npz")
            print(f"{label:66}" + "".join(f"{number:10,.{int(number < 100)}f}" for number in numbers), flush=True)


def in_python(run):
    """Nanoseconds a step, and the episodes that took."""
    started, steps, episodes = time.perf_counter(), run.steps, run.episodes
    for _ in run.slices(10**9):
        if time.perf_counter() - started > SECONDS:
            break
    return 1e9 * (time.perf_counter() - started) / (run.steps - steps), run.episodes - episodes


def in_command(path, episodes):
    """Nanoseconds a step, with the loading of compiled code and libraries; and the seconds of a resume that rests."""
    resume = *ARCADE_RL, "train", "--resume", str(path), "--json", "--episodes"
    rest, steps = command(*resume, "0", repeat=2), arcade_rl.load(path).steps
    result = json.loads(subprocess.run([*resume, str(episodes)], check=True, capture_output=True).stdout)
    return 1e9 * result["seconds"] / (result["steps"] - steps), rest


def in_app(path, game):
    """Nanoseconds a step, and the 99th percentile of the frames in milliseconds."""
    if game.startswith("gym:"):
        return np.nan, np.nan
    app = Timed()
    app.preferences.speeds[game] = 99
    app.open(game, agent=path)
    app.settle()
    worker = app.screen.session.worker
    worker.start()
    app.spend(1)
    app.loop(lambda: not app._readiness.compiling)
    before, times = worker.progress.steps, app.spend(2 * SECONDS)
    steps = worker.progress.steps - before
    app.close()
    return 2e9 * SECONDS / max(steps, 1), np.percentile(times, 99)


def measure(chosen, path):
    run = start(presets.resolve({**chosen, "seed": 5, "episodes": 10**9}))
    with following(Always()):
        run.advance(getattr(run.method, "buffer", 0) if hasattr(run.method, "round") else 5000)
    step, episodes = in_python(run)

    agent, game, rng = arcade_rl.Agent(run), run.task.new_game(), np.random.default_rng(0)
    if run.settings.board:
        states = [game.reset(rng, True) or to_text(game.state) for _ in range(500)]
    else:
        states = run.game.state * rng.random((500, len(game.state)))
    active = run.features.width * (len(game.state) if run.settings.board else 1) if run.features else np.nan
    one = states[0] if run.settings.board else states[0].tolist()
    for variant in agent.player.variants:
        variant.load()
    calls = (
        1e6 * best(lambda: agent.act(one), number=200),
        1e9 * best(lambda: agent.values(states)) / len(states),
        1e3 * best(agent.evaluate, repeat=2),
        1e3 * best(lambda: agent.save(path, force=True), repeat=1),
        1e3 * best(lambda: arcade_rl.load(path), repeat=2),
    )
    by_command, resume = in_command(path, 3 * episodes + 1)
    return agent.weights.size, active, step, by_command, *in_app(path, run.settings.game), *calls, resume


SECTIONS = {"start-up": start_up, "listing": listing, "sizes": sizes}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for section in [word for word in sys.argv[1:] if word in SECTIONS] or SECTIONS:
        with tempfile.TemporaryDirectory() as os.environ["ARCADE_RL_HOME"]:
            SECTIONS[section](Path(os.environ["ARCADE_RL_HOME"]))
