"""The figure of the n-step methods, on the random walk and on the car."""

import functools
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from arcade_rl.errors import DivergedError
from arcade_rl.lab.figures.control import episode_lengths, textbook_car
from arcade_rl.lab.figures.values import WALK
from arcade_rl.lab.plots import Drawing, band, page
from arcade_rl.lab.prediction import Prediction
from arcade_rl.lab.statistics import mean_and_margin
from arcade_rl.lab.workers import each

GROUPS, EARLY_WALKS, EARLY_DRIVES = 20, 10, 50


def n_step(runs: int = 40) -> Drawing:
    note = (
        f"Means over {runs} runs, with 95% bands; no point where a run diverged. Left: n-step TD on {GROUPS} groups of "
        "states, with the error taken evenly over all 1,000. Middle and right: n-step SARSA on 8 tilings of 8x8, ε = 0."
    )
    figure, (left, middle, right) = page("n-step methods", note, (13, 4.6), 1, 3)
    return figure, [*_walk(left, runs), *_curves(middle, runs), *_early_drives(right, runs)]


def _piece(panel: str, n: int, alpha: Any, episode: Any, mean: np.ndarray, margin: np.ndarray) -> dict[str, Any]:
    return {"panel": panel, "n": n, "alpha": alpha, "episode": episode, "value": mean, "margin": margin}


def _early_errors(n: int, runs: int, alpha: float) -> list[float]:
    """One run's episodes follow another's from the same generator, each starting again from weights of 0."""
    prediction = Prediction(
        "random-walk", algorithm=f"n-step-td:n={n}", features=f"aggregation:cells={GROUPS}", alpha=alpha, seed=0, **WALK
    )
    run, truth, errors = prediction.run, prediction.truth.values.reshape(GROUPS, -1), []
    for episode in range(runs * EARLY_WALKS):
        if episode % EARLY_WALKS == 0:
            run.set_weights(np.zeros(GROUPS))
        try:
            run.advance(WALK["max_steps"], episode + 1)
        except DivergedError:
            return [np.nan] * runs
        errors.append(np.sqrt(np.mean((truth - run.weights[:, None]) ** 2)))
    return np.reshape(errors, (runs, -1)).mean(axis=1).tolist()


def _walk(axes: Axes, runs: int) -> list[dict[str, Any]]:
    alphas, pieces = np.array([0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0]), []
    for number, n in enumerate((1, 2, 4, 8, 16, 64)):
        errors = [*map(functools.partial(_early_errors, n, runs), alphas.tolist())]
        mean, margin = mean_and_margin(np.transpose(errors))
        band(axes, number, f"n = {n}", alphas, mean, mean - margin, mean + margin, marker=".")
        pieces.append(_piece("random walk", n, alphas, EARLY_WALKS, mean, margin))
    axes.set(title="Random walk (9.2)", xlabel="α", ylabel=f"RMS error, over the first {EARLY_WALKS} episodes")
    axes.set_ylim(0.21, 0.6)
    axes.legend(frameon=False, ncols=3, fontsize=9, loc="lower center")
    return pieces


def _curves(axes: Axes, runs: int) -> list[dict[str, Any]]:
    episodes, pieces = np.arange(1, 501), []
    for number, (n, alpha) in zip((0, 3), ((1, 0.5), (8, 0.3)), strict=True):
        planned = [textbook_car(alpha, len(episodes), seed, f"n-step-sarsa:n={n}") for seed in range(runs)]
        mean, margin = mean_and_margin(np.array(each(episode_lengths, planned)))
        label = f"n = {n}, α = {alpha}/8: {mean[-50:].mean():.0f} in episodes 451-500"
        band(axes, number, label, episodes, mean, mean - margin, mean + margin, linewidth=1)
        pieces.append(_piece("learning curves", n, alpha, episodes, mean, margin))
    axes.set(title="Mountain car (10.3)", xlabel="Episode", ylabel="Steps per episode", yscale="log", ylim=(100, 1000))
    axes.set_yticks(ticks := (100, 200, 400, 1000), map(str, ticks))
    axes.minorticks_off()
    axes.legend(frameon=False, fontsize=9)
    return pieces


def _early_drives(axes: Axes, runs: int) -> list[dict[str, Any]]:
    alphas, pieces = np.array([0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1.1, 1.4]), []
    for number, n in enumerate((1, 2, 4, 8, 16)):
        planned = [
            textbook_car(alpha, EARLY_DRIVES, seed, f"n-step-sarsa:n={n}", max_steps=10_000)
            for alpha in alphas.tolist()
            for seed in range(runs)
        ]
        steps = np.mean(each(episode_lengths, planned), axis=1).reshape(len(alphas), runs)
        mean, margin = np.where(np.isnan(steps).any(axis=1), np.nan, mean_and_margin(steps.T))
        band(axes, number, f"n = {n}", alphas, mean, mean - margin, mean + margin, marker=".")
        pieces.append(_piece("early learning", n, alphas, EARLY_DRIVES, mean, margin))
    label = f"Steps per episode, over the first {EARLY_DRIVES}"
    axes.set(title="Mountain car (10.4)", xlabel="α × number of tilings", ylabel=label, ylim=(200, 380))
    axes.legend(frameon=False, ncols=2, fontsize=9)
    return pieces
