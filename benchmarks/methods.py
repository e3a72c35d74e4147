"""The table of docs/methods.md: each online method and feature family on its defaults. Give a first seed to vary."""

import statistics
import sys
import time

import arcade_rl
from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.lab.preparation import prepare
from arcade_rl.learners.parts.method import LinearMethod
from arcade_rl.registry import ALGORITHMS, FEATURES

ONLINE = [name for name in ALGORITHMS if issubclass(ALGORITHMS.load(name), LinearMethod)]
OTHER_FAMILIES = [name for name in list(FEATURES)[1:] if FEATURES.parse(name).suits(MountainCar())]
ROWS = [
    *(("mountain-car", name, "tiles") for name in ONLINE),
    *(("mountain-car", "sarsa", name) for name in OTHER_FAMILIES),
    *(("mountain-car", "monte-carlo", name) for name in OTHER_FAMILIES),
    *(("tic-tac-toe", name, "threats") for name in ONLINE),
    ("tic-tac-toe", "q-learning", "table"),
    ("tic-tac-toe", "expected-sarsa", "lines"),
]

if __name__ == "__main__":
    first = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    print("| Game | Algorithm | Features | Median result | Worst | Episodes | Seconds |\n" + "|---" * 7 + "|")
    for game, algorithm, features in ROWS:
        chosen = {"game": game, "algorithm": algorithm, "features": features}
        prepare(chosen)
        started = time.perf_counter()
        agents = [arcade_rl.train(**chosen, seed=seed) for seed in range(first, first + 5)]
        seconds, found = (time.perf_counter() - started) / 5, [agent.evaluate() for agent in agents]
        if game == "mountain-car":
            scores = [result["score"] for result in found]
            outcome = f"score {statistics.median(scores):.1f} | {max(scores):.1f}"
        else:
            wrong, unbeatable = ([result[key] for result in found] for key in ("wrong", "unbeatable"))
            outcome = f"{statistics.median(wrong)} wrong | {max(wrong)}; {sum(unbeatable)} of 5 unbeatable"
        print(f"| {game} | `{algorithm}` | `{features}` | {outcome} | {agents[0].episodes:,} | {seconds:.1f} |")
