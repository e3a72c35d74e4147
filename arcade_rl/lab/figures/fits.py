"""Figures of least-squares fits to one function."""

import numpy as np

from arcade_rl.lab.fitting import fit
from arcade_rl.lab.plots import COLOURS, GREY, Drawing, page, style

X = np.linspace(0, 1, 401)
FORMULA = "sin 2πx + exp(−((x − 0.7)/0.1)²)"
FAMILIES = (
    "aggregation:cells=8",
    "tiles:tilings=4,tiles=4",
    "hashed-tiles:tilings=4,tiles=4",
    "wavelets:levels=3",
    "rbf:centres=8,width=0.8",
    "normalised-rbf:centres=8,width=0.8",
    "fourier:order=7,scaled=false",
    "polynomial:degree=7,kind=legendre",
)
SHOWN = 8
SAMPLES, NOISE, L2, MOST_FEATURES = 40, 0.3, 0.01, 30


def _target(x: np.ndarray) -> np.ndarray:
    return np.sin(2 * np.pi * x) + np.exp(-(((x - 0.7) / 0.1) ** 2))


def bases() -> Drawing:
    note = f"Above: each family's features, one to a line (8 of the tiles). Below: its least-squares fit to {FORMULA}."
    figure, panels = page("Feature families", note, (12, 8.4), 4, 4, sharex=True)
    pieces = [{"features": "target", "series": "target", "x": X, "y": _target(X)}]
    for number, spec in enumerate(FAMILIES):
        above, below = panels.reshape(2, 2, 4)[number // 4, :, number % 4]
        fitted, (name, _, choices) = fit(spec, _target, X), spec.partition(":")
        columns = fitted.features(X).toarray().T
        used = np.flatnonzero(columns.any(axis=1))
        # Tiles in order of place rather than of tiling, to show how they overlap.
        shown = (
            sorted(used, key=lambda index: X @ columns[index] / columns[index].sum())[::2] if "tiles" in name else used
        )
        height = 0.85 / np.ptp(columns)
        for row, index in enumerate(shown[:SHOWN]):
            above.fill_between(X, -row, height * columns[index] - row, color=COLOURS[row], alpha=0.25, linewidth=0)
            above.plot(X, height * columns[index] - row, linewidth=1, **style(row))
            pieces.append({"features": spec, "series": f"feature {index}", "x": X, "y": columns[index]})
        above.set_title(f"{name}\n{choices}", fontsize=10)
        above.set_axis_off()
        below.plot(X, _target(X), color=GREY, linestyle="--", linewidth=1)
        below.plot(X, fitted(X), color=COLOURS[0])
        below.text(
            0.02, 0.04, f"{len(used)} features\nRMS error {fitted.error**0.5:.3f}", transform=below.transAxes, size=9
        )
        below.set(ylim=(-1.2, 1.2), yticks=(-1, 0, 1))
        pieces.append({"features": spec, "series": "fit", "x": X, "y": fitted(X)})
    return figure, pieces


def overfitting(runs: int = 50) -> Drawing:
    note = (
        f"Cosines fitted to {SAMPLES} random samples of {FORMULA}, with noise of σ = {NOISE}. Errors are against the "
        f"true function, as medians over {runs} data sets. Estimation error is the total less the approximation error."
    )
    figure, (errors, example) = page("More features: a lower floor, but more to estimate", note, (11, 4.8), 1, 2)
    rng, counts = np.random.default_rng(0), np.arange(1, MOST_FEATURES + 1)
    points = rng.random((runs, SAMPLES))
    noisy = _target(points) + rng.normal(0, NOISE, points.shape)

    def fitted(count: int, l2: float, run: int) -> np.ndarray:
        return fit(f"fourier:order={count - 1},scaled=true", noisy[run], points[run], low=0, high=1, l2=l2)(X)

    floor = np.array([fit(f"fourier:order={count - 1}", _target, X).error for count in counts])
    errors.plot(counts, floor, color="black", label="Approximation error (the floor)")
    example.plot(X, _target(X), color=GREY, linestyle="--", label="True function")
    example.plot(points[0], noisy[0], ".", color="black", label="Samples")
    pieces = []
    for colour, l2, name in ((COLOURS[1], 0.0, "no regularisation"), (COLOURS[0], L2, f"L2 = {L2}")):
        squares = [
            [np.mean((fitted(count, l2, run) - _target(X)) ** 2) for run in range(runs)] for count in map(int, counts)
        ]
        total = np.median(squares, axis=1)
        errors.plot(counts, total, color=colour, label=f"Total, {name}")
        errors.plot(counts, total - floor, color=colour, linestyle=":", label=f"Estimation, {name}")
        example.plot(X, fitted(24, l2, 0), color=colour, label=f"24 features, {name}")
        pieces.append(
            {"l2": l2, "features": counts, "approximation": floor, "estimation": total - floor, "total": total}
        )
    errors.set(xlabel="Features", ylabel="Mean squared error", yscale="log", ylim=(1e-4, 1e3))
    example.set(xlabel="x", ylim=(-2, 3))
    for axes in (errors, example):
        axes.legend(frameon=False, fontsize=9, loc="upper left")
    return figure, pieces
