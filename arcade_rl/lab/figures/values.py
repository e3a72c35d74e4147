"""Figures of a given policy's values being learned."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from arcade_rl.lab.plots import COLOURS, DASHES, GREY, Drawing, page, style
from arcade_rl.lab.prediction import Prediction
from arcade_rl.lab.workers import each
from arcade_rl.registry import FEATURES

WALK: dict[str, Any] = {"gamma": 1, "epsilon": 0, "max_steps": 10_000, "exploring_starts": 0, "lam": 0}
BASES = {"Fourier": ("fourier:scaled=false,order=", 5e-5), "polynomial": ("polynomial:kind=powers,degree=", 1e-4)}


def _walk(algorithm: str, features: str, raw_alpha: float, episodes: int, seed: int = 0) -> Prediction:
    # The book's α is not divided by ‖φ‖², as ours is.
    alpha = raw_alpha * FEATURES.parse(features).basis(("state",)).norm
    return Prediction(
        "random-walk", algorithm=algorithm, features=features, alpha=alpha, episodes=episodes, seed=seed, **WALK
    )


def random_walk(runs: int = 10) -> Drawing:
    note = (
        "Left and middle: 10 groups of 100 states, 100,000 episodes, α = 0.00002 for Monte Carlo and 0.0002 for TD(0). "
        f"Right: Monte Carlo, means over {runs} runs, α = 0.00005 for cosines and 0.0001 for plain powers. γ = 1."
    )
    figure, (left, middle, right) = page("The 1,000-state random walk", note, (12, 4.4), 1, 3)
    methods = (("monte-carlo", 2e-5, left, "Gradient Monte Carlo"), ("td", 2e-4, middle, "Semi-gradient TD(0)"))
    learned = each(
        Prediction.learn, [_walk(name, "aggregation:cells=10", alpha, 100_000) for name, alpha, *_ in methods]
    )
    states, truth = learned[0].truth.states[:, 0], learned[0].truth
    pieces = [
        {"series": "true value", "x": states, "y": truth.values},
        {"series": "share of visits", "x": states, "y": truth.shares},
    ]
    for (name, _, axes, title), prediction in zip(methods, learned, strict=True):
        axes.fill_between(
            states, -1, truth.shares * 50 - 1, color=GREY, alpha=0.25, linewidth=0, label="Share of visits"
        )
        axes.plot(states, truth.values, color=COLOURS[1], label="True value")
        axes.plot(states, prediction.values(), color=COLOURS[0], label="Learned value")
        errors = f"RMS error {prediction.error**0.5:.3f}; floor {prediction.floor**0.5:.3f}"
        axes.set(title=f"{title}\n{errors}", xlabel="State", ylabel="Value", ylim=(-1, 1))
        axes.legend(frameon=False, loc="upper left")
        pieces.append({"series": f"{name} value", "x": states, "y": prediction.values()})
    return figure, pieces + _bases(right, runs)


def _bases(axes: Axes, runs: int) -> list[dict[str, Any]]:
    pieces = []
    for colour, (name, (spec, alpha)) in zip(COLOURS, BASES.items(), strict=False):
        for dashes, order in zip(DASHES, (5, 10, 20), strict=False):
            planned = (_walk("monte-carlo", f"{spec}{order}", alpha, 5000, seed) for seed in range(runs))
            curves = np.array([prediction.curve for prediction in each(Prediction.learn, planned)])
            episodes, error = curves[0, :, 0], np.sqrt(curves[:, :, 1]).mean(axis=0)
            axes.plot(episodes, error, color=colour, linestyle=dashes, label=f"{name} {order}")
            pieces.append({"series": f"{name} {order} RMS error", "x": episodes, "y": error})
    axes.set(title="Fourier and polynomial bases\nof order 5, 10 and 20", xlabel="Episodes", ylabel="RMS value error")
    axes.set_ylim(0, 0.52)
    axes.legend(frameon=False, ncols=2)
    return pieces


def baird() -> Drawing:
    note = "γ = 0.99, λ = 0, and the weights start at (1, 1, 1, 1, 1, 1, 10, 1). One run each; α is used as given."
    figure, panels = page("Baird's counterexample", note, (12, 6.4), 2, 3, sharex="col")
    methods = (
        ("td", 0.01, 1000, "Semi-gradient TD, α = 0.01"),
        ("gtd2:beta=10", 0.005, 5000, "GTD2, α = 0.005, β = 0.05"),
        ("tdc:beta=10", 0.005, 5000, "TDC, α = 0.005, β = 0.05"),
    )
    pieces = []
    for (algorithm, alpha, last, title), top, bottom in zip(methods, panels[:3], panels[3:], strict=True):
        prediction = Prediction(
            "baird", algorithm=algorithm, alpha=alpha, gamma=0.99, epsilon=1, max_steps=last, seed=0
        )
        steps, rows = np.arange(0, last + 1, 10), []
        for step in steps.tolist():
            prediction.run.advance(step - prediction.run.steps)
            rows.append([*prediction.weights, prediction.error**0.5, (prediction.bellman_error or 0) ** 0.5])
        names = [f"θ{index}" for index in range(1, 9)] + ["RMS value error", "RMS Bellman error"]
        for number, (name, series) in enumerate(zip(names, np.transpose(rows), strict=True)):
            (top if name.startswith("θ") else bottom).plot(steps, series, label=name, linewidth=1.2, **style(number))
            pieces.append({"algorithm": algorithm.partition(":")[0], "series": name, "step": steps, "value": series})
        top.set_title(title)
        bottom.set(xlabel="Steps", yscale="log", ylim=(1e-4, 1e3))
    for axes, label, place in ((panels[0], "Weights", "upper left"), (panels[3], "Error", "lower left")):
        axes.set_ylabel(label)
        axes.legend(frameon=False, ncols=1 + (label == "Weights"), loc=place)
    return figure, pieces
