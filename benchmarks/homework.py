"""The speed of sheets, and of judging a class: `python benchmarks/homework.py`. The compile cache is warmed first."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import arcade_rl
from arcade_rl.app.workshop.study import studies

SHEETS = Path(__file__).resolve().parents[1] / "assets" / "sheets"
HAND_INS = 200
CAR = (
    "1",
    "x",
    "v",
    "abs(v)",
    "v * v",
    "x * x",
    "x * v",
    "sin(3 * x)",
    "cos(3 * x)",
    "sign(v)",
    "tanh(50 * v)",
    "bump(x, 0, 1)",
)
MORE = "pattern('X.X')", "their_lines(1)", "count(my_attacks & edges)"


def lines(formulas):
    return "".join(f'f{number} = "{formula}"\n' for number, formula in enumerate(formulas))


def main(folder):
    texts = {
        "tic-tac-toe": (SHEETS / "unbeatable.toml").read_text("utf-8") + lines(MORE),
        "mountain-car": 'game = "mountain-car"\n[features]\n' + lines(CAR),
    }
    for game, text in texts.items():
        (sheet := folder / f"{game}.toml").write_text(text, "utf-8")
        for _ in range(2):
            started = time.perf_counter()
            agent = arcade_rl.train(game, features=sheet, seed=0)
            rate = agent.steps / (time.perf_counter() - started)
            started = time.perf_counter()
            next(study for study in studies(game, text, "sheet") if study.result)
            first = time.perf_counter() - started
        for seed in range(HAND_INS):
            arcade_rl.train(game, features=sheet, seed=seed, episodes=300).save(folder / game / f"{seed}.npz")
        for _ in range(2):
            started = time.perf_counter()
            subprocess.run([sys.executable, "-m", "arcade_rl", "eval", folder / game], check=True, capture_output=True)
        print(
            f"{game}, 12 features: {rate:,.0f} steps a second; first result in the Workshop {first:.2f} s; "
            f"{HAND_INS} hand-ins {time.perf_counter() - started:.1f} s"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ARCADE_RL_HOME"]:
        main(Path(os.environ["ARCADE_RL_HOME"]))
