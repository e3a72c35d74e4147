"""The default agents and the quick preset, on seeds 0-19."""

import time

import numpy as np

import arcade_rl
from arcade_rl.lab.preparation import prepare

SEEDS = range(20)


def results(game, **settings):
    prepare({"game": game})
    started = time.perf_counter()
    found = [arcade_rl.train(game, seed=seed, **settings).evaluate() for seed in SEEDS]
    print(f"{game} {settings or 'defaults'}, {(time.perf_counter() - started) / len(SEEDS):.2f} s a run:", end=" ")
    return {key: [result[key] for result in found] for key in found[0]}


def quick(seed):
    agent, first = arcade_rl.train("mountain-car", preset="quick", seed=seed, episodes=0), np.inf
    for episode in range(1, 101):
        score = agent.train(1).evaluate()["score"]
        first = min(first, episode if score <= 110 else np.inf)
    return first, score, agent.train(100).evaluate()["score"]


if __name__ == "__main__":
    scores = results("mountain-car")["score"]
    print(f"score {min(scores):.2f} to {max(scores):.2f}, median {np.median(scores):.2f}")
    board = results("tic-tac-toe")
    print(f"at worst {max(board['wrong'])} wrong, wins {min(board['win_x']):.2%} as X, {min(board['win_o']):.2%} as O")
    print(f"{sum(results('tic-tac-toe', episodes=1000)['unbeatable'])} of {len(SEEDS)} unbeatable")
    firsts, finals, doubled = zip(*map(quick, SEEDS), strict=True)
    print(
        f"quick: first solved in a median of {np.median(firsts):g} episodes (worst {max(firsts):g}); "
        f"at episode 100 the median score is {np.median(finals):.1f} (worst {max(finals):.1f}), "
        f"and at 200 the worst is {max(doubled):.1f}"
    )
    agents = [arcade_rl.train("mountain-car", preset="classroom", seed=seed) for seed in SEEDS]
    planned, doubled = zip(
        *((agent.evaluate()["score"], agent.train().evaluate()["score"]) for agent in agents), strict=True
    )
    print(f"classroom: the worst score is {max(planned):.1f}, and {max(doubled):.1f} after as long again")
