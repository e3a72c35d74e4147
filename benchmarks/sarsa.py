"""SARSA on 8 tilings of 8x8: arcade-rl beside a Gymnasium + PyFixedReps + NumPy loop."""

import statistics
import time

import gymnasium
import numpy as np
from PyFixedReps import TileCoder, TileCoderConfig

import arcade_rl

ROUNDS = 7


def ours(lam, episodes=20_000):
    return arcade_rl.train("mountain-car", preset="textbook", lam=lam, episodes=episodes, seed=0).steps


def peer(lam, episodes=100):
    env = gymnasium.make("MountainCar-v0", max_episode_steps=-1)
    ranges = [(-1.2, 0.5), (-0.07, 0.07)]
    coder = TileCoder(TileCoderConfig(tiles=8, tilings=8, dims=2, input_ranges=ranges, scale_output=False))
    theta, steps = np.zeros((3, coder.features())), 0
    for episode in range(episodes):
        tiles, z, ended = coder.get_indices(env.reset(seed=episode)[0]), np.zeros_like(theta), False
        action = int(theta[:, tiles].sum(axis=1).argmax())
        while not ended:
            state, reward, ended, _, _ = env.step(action)
            next_tiles = coder.get_indices(state)
            values = theta[:, next_tiles].sum(axis=1)
            next_action = int(values.argmax())
            delta = reward + (0 if ended else values[next_action]) - theta[action, tiles].sum()
            if lam:
                z[action, tiles] = 1
                theta += 0.5 / 8 * delta * z
                z *= lam
            else:
                theta[action, tiles] += 0.5 / 8 * delta
            tiles, action, steps = next_tiles, next_action, steps + 1
    return steps


def rate(job, argument):
    started = time.perf_counter()
    return job(argument) / (time.perf_counter() - started)


if __name__ == "__main__":
    ours(0), ours(0.9), peer(0, 1)
    for lam in (0, 0.9):
        rounds = [(rate(ours, lam), rate(peer, lam)) for _ in range(ROUNDS)]
        us, them = map(statistics.median, zip(*rounds, strict=True))
        print(f"λ={lam}: arcade-rl {us:,.0f} steps/s; peer {them:,.0f} steps/s; ratio {us / them:.0f}x.")
