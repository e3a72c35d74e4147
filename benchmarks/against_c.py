"""A step of SARSA on the car beside C written for that one job: `python benchmarks/against_c.py PROGRAM`.

PROGRAM takes `tiles|fourier LAMBDA EPISODES [ORDER]`, and prints its nanoseconds a step first. The two take turns, and
each figure is the best of its turns. Ours is the whole of `arcade_rl.train`, on a warm compile cache.
"""

import subprocess
import sys
import time

import arcade_rl

TURNS = 7
ORDERS = {5: 6000, 7: 5000, 16: 1500, 31: 500}
ROWS = [
    ("tiles", 0, 50_000, 0),
    ("tiles", 0.9, 20_000, 0),
    *(("fourier", 0.9, n, order) for order, n in ORDERS.items()),
]


def ours(family, lam, episodes, order):
    settings = {"max_steps": 200} | ({"features": f"fourier:order={order}", "alpha": 0.05} if order else {})
    started = time.perf_counter()
    agent = arcade_rl.train("mountain-car", preset="textbook", lam=lam, episodes=episodes, seed=0, **settings)
    return 1e9 * (time.perf_counter() - started) / agent.steps


def theirs(program, *row):
    return float(subprocess.check_output([program, *map(str, row)]).split()[0])


def main(program):
    print("| Features | λ | Ours, ns | C, ns | Share of C's speed |\n" + "|---" * 5 + "|")
    for row in ROWS:
        us, them = map(min, zip(*((ours(*row), theirs(program, *row)) for _ in range(TURNS)), strict=True))
        name = f"Fourier, order {row[3]}" if row[3] else "8 tilings of 8x8"
        print(f"| {name} | {row[1]} | {us:,.0f} | {them:,.0f} | {them / us:.2f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1]) if sys.argv[1:] else sys.exit(__doc__)
