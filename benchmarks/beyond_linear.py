"""The targets of the batch methods and Gymnasium tasks, on defaults: `python benchmarks/beyond_linear.py [WORD...]`.

Each runs `arcade-rl train` on five fresh seeds, and passes if four meet both the figure and the time. The time is the
whole command's, with start-up, judging and saving. With words, only the lines that hold all of them are run.
"""

import json
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SEEDS, NEEDED = 5, 4
NO_LIMIT = float("inf")
# The arguments, the figure, its target and the seconds allowed.
TARGETS = [
    *(
        (f"mountain-car --algorithm fitted-q:regressor={name}", "score", 110, 30)
        for name in ("ridge", "trees", "neighbours", "kernel")
    ),
    ("mountain-car --algorithm dqn", "score", 105, 25),
    ("tic-tac-toe --algorithm dqn", "% lost", 1, NO_LIMIT),
    ("tic-tac-toe --algorithm fitted-q:regressor=trees", "% lost", 1, NO_LIMIT),
    ("mountain-car --algorithm lspi", "score", 110, 30),
    ("gym:FrozenLake-v1", "mean_return", 0.7, 30),
    *((f"gym:FrozenLake-v1 --algorithm {name}", "mean_return", 0.7, 30) for name in ("lspi", "dqn")),
    ("gym:Taxi-v4", "mean_return", 7.53, 30),
    ("gym:CliffWalking-v1", "mean_return", -17, 30),
    ("gym:Blackjack-v1", "mean_return", -0.06, 30),
    ("gym:MountainCar-v0", "mean_return", -110, 30),
    ("gym:CartPole-v1", "mean_return", 475, 60),
    ("gym:Acrobot-v1", "mean_return", -100, 60),
    ("gym:Acrobot-v1 --projection kernel-pca:dims=4", "mean_return", -150, NO_LIMIT),
    ("gym:Acrobot-v1 --projection pca:dims=4", "mean_return", -150, NO_LIMIT),
    ("gym:Acrobot-v1 --features hashed-tiles", "mean_return", -150, NO_LIMIT),
]


def train(arguments: str, seed: int) -> tuple[dict, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "arcade_rl", "train", *arguments.split(), "--seed", str(seed), "--json"]
        started = time.perf_counter()
        done = subprocess.run([*command, "--out", Path(folder, "agent.npz")], capture_output=True, text=True)
    result = json.loads(done.stdout or "{}")
    if "loss_x" in result:
        result["% lost"] = 100 * max(result["loss_x"], result["loss_o"])
    return result, time.perf_counter() - started


def main(words: list[str]) -> bool:
    first, passed = secrets.randbelow(10**6), True
    print(f"Seeds {first} to {first + SEEDS - 1}")
    for arguments, figure, target, limit in TARGETS:
        if all(word in arguments for word in words):
            runs = [train(arguments, first + offset) for offset in range(SEEDS)]
            figures, seconds = [result.get(figure, float("nan")) for result, _ in runs], [time for _, time in runs]
            sign = -1 if figure == "mean_return" else 1
            met = sum(
                sign * value <= sign * target and took <= limit for value, took in zip(figures, seconds, strict=True)
            )
            shown = ", ".join(f"{value:.4g}" for value in figures)
            print(
                f"{arguments}: {figure} {shown}; {min(seconds):.0f}-{max(seconds):.0f} s; {met} of {SEEDS}", flush=True
            )
            passed &= met >= NEEDED
    return passed


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
