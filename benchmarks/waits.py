"""How long a user waits with an empty compile cache: `python benchmarks/waits.py [commands] [screens] [choices]`.

Each figure comes from a process and a cache of its own. The window needs a display, or SDL_VIDEODRIVER=dummy.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

from arcade_rl.registry import ALGORITHMS, GAMES
from arcade_rl.settings.model import families_for

ACT = "import arcade_rl; agent = arcade_rl.load({!r}); agent.act({})"
TRAIN = "-m", "arcade_rl", "train", "--seed", "0"
COMMANDS = {
    "first act of the car": ("-c", ACT.format("starter-mountain-car", "[-0.5, 0]")),
    "first act on 3x3": ("-c", ACT.format("starter-tic-tac-toe", "'.' * 9")),
    "first act on 15x15": ("-c", ACT.format("starter-gomoku", "'XO'.center(225, '.')")),
    "300 car steps in Python": ("-c", "import arcade_rl; arcade_rl.train('mountain-car', episodes=1, max_steps=300)"),
    "300 car steps by command": (*TRAIN, "mountain-car", "--episodes", "1", "--max-steps", "300"),
    "40 games by command": (*TRAIN, "tic-tac-toe", "--episodes", "40"),
    "default car by command": (*TRAIN, "mountain-car"),
    "default 3x3 by command": (*TRAIN, "tic-tac-toe"),
}
SCREENS = [
    ("mountain-car", {"start": True}),
    ("tic-tac-toe", {"start": True}),
    ("race", {}),
    ("play", {"agent": "starter-gomoku"}),
    ("match", {"agent": "starter-gomoku"}),
    ("compare", {}),
    ("agents", {}),
]


def timed(*words):
    started = time.perf_counter()
    subprocess.run([sys.executable, *words], check=True, capture_output=True)
    return time.perf_counter() - started


def cold(measure, *arguments):
    with tempfile.TemporaryDirectory() as os.environ["ARCADE_RL_CACHE"]:
        return measure(*arguments)


def commands():
    for name, words in COMMANDS.items():
        first = cold(timed, *words)
        warm = cold(lambda words=words: [timed(*words) for _ in range(3)][-1])
        print(f"{name:28} cold {first:5.2f} s, warm {warm:5.2f} s, ratio {first / warm:.1f}", flush=True)


def visit(screen, request, choice):
    """In a child: the seconds from a click on the home screen, or in a menu, until something moves or answers."""
    from window import Timed

    from arcade_rl.app.train.choices import with_part

    def moving():
        shown = app.screen
        if shown is None or screen == "compare":
            return shown
        if screen in GAMES:
            session = shown.run.session
            return session not in (None, earlier) and session.worker.progress.steps > 1
        if screen == "play" and shown.table and not shown.game.moves:
            shown.touch(112)
        if screen in ("play", "match"):
            return (screen == "match" or shown.table) and len(shown.game.moves) >= (2 if screen == "play" else 1)
        return getattr(shown, "clock", 0) or getattr(shown, "listing", None)

    app, earlier = Timed(), None
    app.settle()
    started = time.perf_counter()
    app.open(screen, **request)
    app.loop(moving)
    if choice:
        started, earlier = time.perf_counter(), app.screen.session
        app.screen.run.change(lambda session: with_part(*choice, session))
        app.loop(moving)
    print(json.dumps([time.perf_counter() - started, max(app.times)]), flush=True)
    app.close()


def show_visit(name, *arguments):
    command = [sys.executable, __file__, "--visit", json.dumps(arguments)]
    seconds, longest = json.loads(cold(subprocess.check_output, command))
    print(f"{name:36} {seconds:.2f} s, longest frame {longest:.0f} ms", flush=True)


def screens():
    for screen, request in SCREENS:
        show_visit(screen, screen, request, None)


def choices():
    for game in GAMES:
        families = families_for(GAMES.load(game).configured())
        for choice in [*(("algorithm", name) for name in ALGORITHMS), *(("features", name) for name in families)]:
            show_visit(f"{game} {choice[1]}", game, {"start": True}, choice)


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as os.environ["ARCADE_RL_HOME"]:
        if sys.argv[1:2] == ["--visit"]:
            visit(*json.loads(sys.argv[2]))
        else:
            for section in (commands, screens, choices):
                if section.__name__ in (sys.argv[1:] or section.__name__):
                    section()
