"""Figures of agents learning to act. Each spells out its settings, so that tuned defaults cannot change it."""

from typing import Any

import numpy as np

from arcade_rl.errors import DivergedError
from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.lab.compare import Comparison
from arcade_rl.lab.plots import Drawing, band, footnote, page, shared_settings
from arcade_rl.lab.statistics import mean_and_margin
from arcade_rl.lab.workers import IN_PROCESS, each, train_until
from arcade_rl.registry import ALGORITHMS, FEATURES
from arcade_rl.settings.model import Settings
from arcade_rl.training.start import start


def textbook_car(alpha: float, episodes: int, seed: int, algorithm: str = "sarsa", **others: Any) -> Settings:
    algorithm, features = ALGORITHMS.complete(algorithm), FEATURES.complete("tiles:tilings=8,tiles=8")
    return Settings(
        game="mountain-car",
        algorithm=algorithm,
        features=features,
        alpha=str(alpha),
        episodes=episodes,
        seed=seed,
        **others,
    )


def episode_lengths(settings: Settings) -> np.ndarray:
    """All NaN if the run diverges."""
    run = start(settings)
    try:
        train_until(run, settings.episodes)
    except DivergedError:
        return np.full(settings.episodes, np.nan)
    return -run.history.means()


def cost_to_go() -> Drawing:
    run = start(textbook_car(0.3, 9000, 0))
    note = f"Height: the cost to go, −max Q(s, ·). One run. {shared_settings([run.settings])}."
    figure, panels = page(
        "Mountain car: the learned cost to go", note, (10, 6.4), 2, 3, subplot_kw={"projection": "3d"}
    )
    position, velocity = np.meshgrid(*np.linspace(MountainCar.low, MountainCar.high, 40).T)
    pieces = []
    for axes, episodes in zip(panels, (0, 12, 104, 300, 1000, 9000), strict=True):
        if episodes:
            train_until(run, episodes)
        else:
            run.advance(428)
        stage = f"Episode {episodes:,}" if episodes else f"Step {run.steps}"
        values = run.player().values(np.column_stack([position.ravel(), velocity.ravel()]))
        cost = 0 - values.max(axis=1).reshape(position.shape)
        axes.plot_surface(position, velocity, cost, cmap="viridis", linewidth=0, antialiased=False)
        axes.set(xticks=(-1, -0.5, 0), yticks=(-0.05, 0, 0.05))
        axes.set_title(stage, y=0.98, fontsize=11)
        axes.set_xlabel("Position", labelpad=-3)
        axes.set_ylabel("Velocity", labelpad=-1)
        axes.tick_params(labelsize=8, pad=-1)
        axes.view_init(35, -55)
        axes.set_box_aspect((4, 4, 2.6), zoom=0.92)
        pieces.append({"stage": stage, "position": position, "velocity": velocity, "cost": cost})
    return figure, pieces


def step_sizes(runs: int = 100) -> Drawing:
    alphas, episodes = (0.1, 0.2, 0.5), np.arange(1, 501)
    planned = [textbook_car(alpha, len(episodes), seed) for alpha in alphas for seed in range(runs)]
    lengths = np.reshape(each(episode_lengths, planned), (len(alphas), runs, -1))
    note = f"Means over {runs} runs, with 95% bands. {shared_settings(planned)}."
    figure, (axes,) = page("Mountain car: step sizes", note, (8, 5))
    pieces = []
    for number, alpha in enumerate(alphas):
        mean, margin = mean_and_margin(lengths[number])
        label = f"α = {alpha}/8: {mean[-50:].mean():.0f} steps in episodes 451-500"
        band(axes, number, label, episodes, mean, mean - margin, mean + margin, linewidth=1)
        pieces.append({"alpha": alpha, "episode": episodes, "steps": mean, "margin": margin})
    axes.set(xlabel="Episode", ylabel="Steps per episode", yscale="log", ylim=(100, 1000))
    axes.set_yticks(ticks := (100, 200, 400, 1000), map(str, ticks))
    axes.minorticks_off()
    axes.legend(frameon=False)
    return figure, pieces


def traces(runs: int = 50) -> Drawing:
    lams, alphas = (0.0, 0.68, 0.84, 0.92, 0.95, 0.98, 0.99), np.arange(2, 20, 2) / 10
    planned = [
        textbook_car(alpha, 50, seed, "sarsa:traces=replacing", lam=lam, max_steps=5000)
        for lam in lams
        for alpha in alphas.tolist()
        for seed in range(runs)
    ]
    steps = np.mean(each(episode_lengths, planned), axis=1).reshape(len(lams), len(alphas), runs)
    note = f"Means over {runs} runs, with 95% bands; no point where a run diverged. {shared_settings(planned)}."
    figure, (axes,) = page("Mountain car: SARSA(λ) with replacing traces", note, (8, 5))
    pieces = []
    for number, lam in enumerate(lams):
        diverged = np.isnan(steps[number]).sum(axis=1)
        mean, margin = np.where(diverged, np.nan, mean_and_margin(steps[number].T))
        band(axes, number, f"λ = {lam:g}", alphas, mean, mean - margin, mean + margin, marker=".")
        pieces.append({"lambda": lam, "alpha": alphas, "steps": mean, "margin": margin, "diverged": diverged})
    axes.set(xlabel="α × number of tilings", ylabel="Steps per episode, over the first 50", ylim=(150, 320))
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure, pieces


def generalisation(runs: int = 5) -> Drawing:
    families = {"table": "table:symmetry=true", "lines": "lines:scaled=false", "threats": "threats"}
    comparison = Comparison(
        "tic-tac-toe", board="3x3", in_a_row=3, features=list(families.values()), episodes=30_000, seeds=runs,
        algorithm=ALGORITHMS.complete("q-learning"), alpha="harmonic:start=0.3,episodes=10000", epsilon=0.6,
        lam=0, gamma=0.95, exploring_starts=0, max_steps=0,
    ).run(IN_PROCESS)  # fmt: skip
    note = footnote(comparison.experiment, "bands") + " The table shares a weight among symmetric boards."
    figure, (axes,) = page("Tic-tac-toe: what features are worth", note, (8, 5))
    pieces = []
    for number, (name, curve) in enumerate(zip(families, comparison.curves(), strict=True)):
        band(axes, number, name, curve.episodes, curve.mean, curve.low, curve.high)
        pieces.append(
            {"features": name, "games": curve.episodes, "wrong": curve.mean, "margin": curve.high - curve.mean}
        )
    axes.set_yscale("symlog", linthresh=10, linscale=0.5)
    axes.set_yticks(ticks := (0, 10, 100, 1000), map(str, ticks))
    axes.set(xlabel="Games of self-play", ylabel="Wrong positions, of 4,520", xscale="log", ylim=(-1, 4520))
    axes.legend(frameon=False)
    return figure, pieces
