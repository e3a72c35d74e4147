"""The car's presets with every feature family: `python benchmarks/presets.py PRESET [FIRST_SEED]`."""

import statistics
import sys

import arcade_rl
from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.judging.car import SOLVED
from arcade_rl.settings.model import families_for

SEED_COUNT = 20

if __name__ == "__main__":
    preset = sys.argv[1]
    first_seed = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    for family in families_for(MountainCar()):
        scores = [
            arcade_rl.train("mountain-car", preset=preset, features=family, seed=seed).evaluate()["score"]
            for seed in range(first_seed, first_seed + SEED_COUNT)
        ]
        solved_count = sum(score <= SOLVED for score in scores)
        summary = f"median {statistics.median(scores):.1f}, worst {max(scores):.1f}"
        print(f"{family}: {solved_count} of {SEED_COUNT} solved; {summary}", flush=True)
