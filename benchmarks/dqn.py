"""Our DQN beside Stable-Baselines3's on mountain car: `python benchmarks/dqn.py PEER_PYTHON [SEED...]`.

PEER_PYTHON is an interpreter that has stable-baselines3. The two take turns, each in a process of its own and on one
thread. The clock is CPU time from the start of the process, with the scoring taken out. "Solved" is the first
score of 110 or less; both are scored 120 times in a run. Ours needs a warm compile cache, so it gets one first.

The set-ups differ. The peer has RL Zoo's settings, a 256x256 network, valley starts and its last weights. Ours has its
defaults: 64x64, double and duelling, 90% exploring starts, and the best snapshot by its own trials.
"""

import json
import os
import statistics
import subprocess
import sys
import time

SOLVED, CHECKS = 110, 120
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
}


class Log:
    def __init__(self) -> None:
        self.scoring, self.points = 0.0, []

    def note(self, score, steps: int) -> None:
        started = time.process_time()
        self.points.append((started - self.scoring, steps, score()))
        self.scoring += time.process_time() - started


def ours(seed: int, log: Log) -> None:
    from arcade_rl.judging.car import car_score
    from arcade_rl.settings import presets
    from arcade_rl.training.start import start

    run = start(presets.resolve({"game": "mountain-car", "algorithm": "dqn", "seed": seed}))
    for check in range(1, CHECKS + 1):
        run.advance(10**12, run.settings.episodes * check // CHECKS)
        log.note(lambda: car_score(run.player()), run.steps)


def peer(seed: int, log: Log) -> None:
    import gymnasium
    import numpy as np
    from stable_baselines3 import DQN

    cars = gymnasium.make_vec("MountainCar-v0", 201, vectorization_mode="sync")

    def score() -> float:
        cars.reset(seed=0)
        states = np.column_stack([np.linspace(-0.6, -0.4, 201), np.zeros(201)])
        for car, state in zip(cars.envs, states, strict=True):
            car.unwrapped.state = state.copy()
        steps, driving = np.zeros(201), np.ones(201, bool)
        for _ in range(200):
            states, _, ended, _, _ = cars.step(model.predict(states, deterministic=True)[0])
            steps += driving
            driving &= ~ended
        return float(steps.mean())

    def watch(*_: object) -> bool:
        if model.num_timesteps % (120_000 // CHECKS) == 0:
            log.note(score, model.num_timesteps)
        return True

    model = DQN(
        "MlpPolicy", "MountainCar-v0", learning_rate=4e-3, batch_size=128, buffer_size=10_000, learning_starts=1000,
        gamma=0.98, target_update_interval=600, train_freq=16, gradient_steps=8, exploration_fraction=0.2,
        exploration_final_eps=0.07, policy_kwargs={"net_arch": [256, 256]}, seed=seed, device="cpu",
    )  # fmt: skip
    model.learn(120_000, watch)


def measure(python: str, who: str, seed: str) -> float:
    """Prints one line, and returns the seconds to solve."""
    points = json.loads(subprocess.check_output([python, __file__, who, seed], env=os.environ | ONE_THREAD))
    seconds, steps, _ = next((point for point in points if point[2] <= SOLVED), (float("inf"), 0, 0))
    solved = f"solved in {seconds:.1f} s and {steps:,} steps" if steps else "never solved"
    best, (total, _, last) = min(point[2] for point in points), points[-1]
    print(f"{who} seed {seed}: {solved}; ended at {last:.1f} after {total:.1f} s; best seen {best:.1f}", flush=True)
    return seconds


def main(python: str, *seeds: str) -> None:
    if python in ("ours", "peer"):
        log = Log()
        (ours if python == "ours" else peer)(int(seeds[0]), log)
        return print(json.dumps(log.points))
    subprocess.run([sys.executable, __file__, "ours", "0"], check=True, stdout=subprocess.DEVNULL)
    pairs = [(measure(sys.executable, "ours", seed), measure(python, "peer", seed)) for seed in seeds or "012"]
    mine, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(f"Median time to solve: {mine:.1f} s against {theirs:.1f} s, for set-ups that differ.")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
