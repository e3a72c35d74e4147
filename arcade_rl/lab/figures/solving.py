"""The figure of the least-squares methods, which solve for their weights where others take steps."""

import functools
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from arcade_rl.judging.car import SOLVED, TIME_LIMIT, car_score
from arcade_rl.lab.figures.values import WALK
from arcade_rl.lab.plots import GREY, Drawing, band, mark_step_limit, page
from arcade_rl.lab.prediction import Prediction
from arcade_rl.lab.statistics import mean_and_margin
from arcade_rl.lab.workers import each, train_until
from arcade_rl.training.batch_run import BatchRun
from arcade_rl.training.player import Player
from arcade_rl.training.start import start_chosen

EPISODES = np.unique(np.geomspace(1, 3000, 30).astype(int))
TRANSITIONS, ITERATIONS = 20_000, 10
PENALTIES = (3.0, 0.001)


def least_squares(runs: int = 3) -> Drawing:
    note = (
        f"Left: 10 groups of 100 states; means over {4 * runs} runs, all methods on the same episodes. Right: 14x14 "
        f"normalised RBFs, γ = 0.99, one random step from each of {TRANSITIONS:,} random states; a line for each of "
        f"{runs} seeds. The penalty, a multiple of ‖φ‖² = 1/8, pulls towards the last weights."
    )
    figure, (left, right) = page("Least squares", note, (11, 4.6), 1, 2)
    return figure, [*_lstd(left, 4 * runs), *_lspi(right, runs)]


def _errors(method: dict[str, Any], seed: int) -> list[float]:
    prediction = Prediction("random-walk", features="aggregation:cells=10", seed=seed, **method, **WALK)
    errors = []
    for episodes in EPISODES.tolist():
        train_until(prediction.run, episodes)
        errors.append(prediction.error**0.5)
    return errors


def _lstd(axes: Axes, runs: int) -> list[dict[str, Any]]:
    methods = {"LSTD": {"algorithm": "lstd"}} | {f"TD, α = {a}": {"algorithm": "td", "alpha": a} for a in (0.2, 0.02)}
    pieces = []
    for number, (name, method) in enumerate(methods.items()):
        mean, margin = mean_and_margin(np.array(each(functools.partial(_errors, method), range(runs))))
        band(axes, number, name, EPISODES, mean, mean - margin, mean + margin)
        pieces.append({"series": name, "seed": "all", "x": EPISODES, "y": mean})
    axes.set(title="Random walk", xlabel="Episodes", ylabel="RMS value error", xscale="log", ylim=(0, 0.6))
    axes.legend(frameon=False)
    return pieces


def _scores(penalty: float, seed: int) -> list[float]:
    run = start_chosen(
        game="mountain-car", features="normalised-rbf:centres=14,width=0.8,reach=3", gamma=0.99, epsilon=1, seed=seed,
        algorithm=f"lspi:round={TRANSITIONS + 1},buffer={TRANSITIONS},iterations=1,penalty={penalty}",
        max_steps=1, exploring_starts=1,
    )  # fmt: skip
    assert isinstance(run, BatchRun)
    run.advance(TRANSITIONS)
    arrays, scores = run.latest, []
    for _ in range(ITERATIONS):
        arrays = run.learner.improve(arrays, run.past, 0.0, run.rng).arrays
        scores.append(car_score(Player(run.task, run.learner.model(arrays))))
    return scores


def _lspi(axes: Axes, runs: int) -> list[dict[str, Any]]:
    iterations, pieces = np.arange(1, ITERATIONS + 1), []
    for number, penalty in enumerate(PENALTIES):
        name = f"LSPI, penalty {penalty:g}"
        for seed, scores in enumerate(np.array(each(functools.partial(_scores, penalty), range(runs)))):
            band(axes, number, "_" * (seed > 0) + name, iterations, scores, scores, scores, marker=".", linewidth=1)
            pieces.append({"series": name, "seed": str(seed), "x": iterations, "y": scores})
    all_scores = np.concatenate([piece["y"] for piece in pieces])
    mark_step_limit(axes, np.resize(iterations, len(all_scores)), all_scores, TIME_LIMIT)
    axes.axhline(SOLVED, color=GREY, linestyle="--", label="Solved")
    axes.set(title="Mountain car", xlabel="Policy iterations, on the same transitions", ylabel="Score, in steps")
    axes.legend(frameon=False)
    return pieces
