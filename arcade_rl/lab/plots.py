"""The look of the lab's plots, and the plots of comparisons and sweeps. Nothing here needs a display."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from arcade_rl import options
from arcade_rl.lab.experiment import Experiment
from arcade_rl.lab.files import as_image
from arcade_rl.lab.ranking import Standing
from arcade_rl.lab.statistics import Curve
from arcade_rl.settings.config import heading
from arcade_rl.settings.model import Settings

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
DASHES = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)))
GREY = "#555555"
LETTERS_PER_INCH = 15
MAX_TICKS = 12
Drawing = tuple[Figure, list[dict[str, Any]]]
"""A figure, and its numbers as pieces of one table."""


class Picture(Figure):
    """It shows itself in a notebook, even one that has never imported pyplot."""

    def _repr_png_(self) -> bytes:
        return as_image(self, "png")


def literal(text: str) -> str:
    """Text that matplotlib will show as it is, not read as mathematics."""
    return "".join(letter if letter.isprintable() else " " for letter in text).replace("$", r"\$")


def wrapped(text: str, width: int) -> str:
    return "\n".join(map(literal, textwrap.wrap(text, width, max_lines=8, break_on_hyphens=False)))


def style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number // len(COLOURS) % len(DASHES)]}


def page(title: str, note: str, size: tuple[float, float], rows: int = 1, columns: int = 1, **grid: Any) -> Any:
    """A figure with a title, a footnote that states its settings, and a flat list of its panels."""
    figure = Picture(size, dpi=110, layout="constrained")
    figure.suptitle(literal(title), fontweight="bold")
    figure.supxlabel(wrapped(note, int(size[0] * LETTERS_PER_INCH)), fontsize=8, color=GREY)
    panels = figure.subplots(rows, columns, squeeze=False, **grid).ravel()
    for axes in panels:
        if axes.name != "3d":
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
    return figure, panels


def band(axes: Axes, number: int, label: str, x: Any, mean: Any, low: Any, high: Any, **line: Any) -> Line2D:
    shown = np.isfinite(mean)
    line = {"marker": "o" if shown.sum() == 1 else None, **style(number), **line}
    (artist,) = axes.plot(x[shown], mean[shown], label=wrapped(label, 90), **line)
    axes.fill_between(x[shown], low[shown], high[shown], color=line["color"], alpha=0.18, linewidth=0)
    return artist


def mark_step_limit(axes: Axes, x: Any, steps: Any, step_limit: float) -> list[Line2D]:
    """Draw a cross on each point whose `steps` is `step_limit`. Return the artist for the legend, if there is any."""
    at_limit = steps == step_limit
    if not at_limit.any():
        return []
    label = f"Goal not reached in {step_limit:g} steps"
    return axes.plot(x[at_limit], steps[at_limit], "x", color="black", markersize=6, label=label, zorder=3)


def shared_settings(group: Iterable[Settings], omitted: Iterable[str] = ()) -> str:
    """The settings on which all of these agree, without the algorithm's options that are at their defaults."""
    first, *others = group
    shared = {key: value for key, value in first.as_dict().items() if all(getattr(s, key) == value for s in others)}
    if "algorithm" in shared:
        shared["algorithm"] = first.registries()[1].shorten(first.algorithm)
    if "features" in shared:
        name, values = options.split(first.features)
        shared["features"] = name if "signature" in values else options.brief(first.features)
    inapplicable = ("max_steps",) if first.board else ("board", "in_a_row", "opening_span")
    hidden = ("game", "seed", *omitted, *inapplicable, *first.method().ignored())
    return "; ".join(
        f"{heading(key)} {options.spell(value)}" for key, value in shared.items() if key not in hidden and value != ""
    )


def footnote(experiment: Experiment, spread: str) -> str:
    planned = [variant.settings for variant in experiment.variants]
    tuned = [
        heading(key)
        for key, value in planned[0].as_dict().items()
        if key not in experiment.varied and any(getattr(settings, key) != value for settings in planned)
    ]
    differing = f" Each has its own {', '.join(tuned)}: see ranking.csv." if tuned else ""
    has_best_snapshot = any(settings.method().trial_every for settings in planned)
    weights = " Greedy results are of the latest weights, not of a best snapshot." * has_best_snapshot
    return (
        f"Means over {len(experiment.seeds)} seeds, with 95% {spread}.{weights} {shared_settings(planned)}.{differing}"
    )


def learning_curves(
    experiment: Experiment, curves: Sequence[Curve], x_label: str, y_label: str, log_x: bool, step_limit: float
) -> Figure:
    title, done = experiment.variants[0].settings.game, sum(len(curve.runs) for curve in curves)
    if done < experiment.runs:
        title += f": only {done:,} of {experiment.runs:,} runs finished"
    figure, (axes,) = page(title, footnote(experiment, "bands"), (8, 4.8 + 0.2 * len(curves)))
    handles = [
        band(axes, number, curve.label, curve.episodes, curve.mean, curve.low, curve.high)
        for number, curve in enumerate(curves)
    ]
    episodes = np.concatenate([curve.episodes for curve in curves])
    handles += mark_step_limit(axes, episodes, np.concatenate([curve.mean for curve in curves]), step_limit)
    seen = np.concatenate([curve.runs[np.isfinite(curve.runs)] for curve in curves])
    scale = "log" if log_x and len(seen) else "linear"
    axes.set(xlabel=x_label, ylabel=y_label, xscale=scale)
    # With few seeds a band can reach values that no run could have.
    if len(seen) and (room := 0.04 * np.ptp(seen)):
        axes.set_ylim(max(seen.min() - room, axes.get_ylim()[0]), min(seen.max() + room, axes.get_ylim()[1]))
    columns = 2 if max(len(curve.label) for curve in curves) < 45 else 1
    # Without explicit handles, a label that starts with an underscore is left out.
    axes.legend(handles=handles, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False, fontsize=9)
    return figure


def sensitivity(experiment: Experiment, standings: Sequence[Standing]) -> Figure:
    """For each setting, the result against its value, with the other settings held at the winner's."""
    varied, winner = experiment.varied, standings[0].variant
    columns = min(len(varied), 3)
    rows = -(-len(varied) // columns)
    best = "one of those that tie" if standings[0].tied else "the best"
    held = f"The other settings are those of {best}: {winner.label}. " * (len(varied) > 1)
    note = ("Every run diverged. " if np.isnan(standings[0].mean) else held) + footnote(experiment, "intervals")
    size = (max(4.2 * columns, 7), 3.6 * rows + 1.2)
    figure, panels = page(f"{winner.settings.game}: sensitivity", note, size, rows, columns, sharey=True)
    by_choices = {tuple(row.variant.choices.values()): row for row in standings}
    for axes, key in zip(panels, varied, strict=False):
        values = list(dict.fromkeys(variant.choices[key] for variant in experiment.variants))
        standings_by_value = [by_choices[tuple((winner.choices | {key: value}).values())] for value in values]
        _slice(axes, values, standings_by_value, experiment.measure.step_limit)
        axes.set_xlabel(heading(key))
    for axes in panels[::columns]:
        axes.set_ylabel(experiment.measure.label)
    for axes in panels[len(varied) :]:
        axes.remove()
    return figure


def _slice(axes: Axes, values: list[str], rows: list[Standing], step_limit: float) -> None:
    try:
        x, joined = np.array(values, float), "-"
        if x.min() > 0 and x.max() >= 20 * x.min():
            axes.set_xscale("log")
    except ValueError:
        x, joined = np.arange(len(values), dtype=float), "none"
        axes.set_xlim(-0.5, len(values) - 0.5)
    if joined == "none" or (len(values) <= MAX_TICKS and axes.get_xscale() == "log"):
        every = -(-len(values) // MAX_TICKS)
        labels = [wrapped(re.sub(r",(?=\S)", ", ", value), 32) for value in values[::every]]
        slanted: dict[str, Any] = {"rotation": 25, "ha": "right"} if sum(map(len, labels)) > 40 else {}
        axes.set_xticks(x[::every], labels, fontsize=8, **slanted)
        axes.minorticks_off()
    order = np.argsort(x)
    mean, margin = np.array([(rows[k].mean, rows[k].margin) for k in order]).T
    axes.errorbar(x[order], mean, margin, color=COLOURS[0], marker="o", linestyle=joined, capsize=3)
    if mark_step_limit(axes, x[order], mean, step_limit):
        axes.legend(frameon=False, fontsize=8)
    for place, row in zip(x, rows, strict=True):
        if row.diverged:
            top = axes.get_xaxis_transform()
            axes.update_datalim([(place, 0)], updatey=False)
            text = f"{row.diverged} of {row.runs} diverged"
            axes.text(place, 0.98, text, transform=top, color=COLOURS[1], rotation=90, ha="center", va="top", size=8)
    axes.autoscale_view()


def error_curve(title: str, note: str, unit: str, curve: np.ndarray, floor: float) -> Figure:
    """A prediction's value error, from rows of (episodes or steps so far, error)."""
    figure, (axes,) = page(title, note, (8, 5))
    axes.plot(curve[:, 0], np.sqrt(curve[:, 1]), label="Value error", **style(0))
    axes.axhline(floor**0.5, color=GREY, linestyle="--", label="Its floor")
    axes.set(xlabel=unit.capitalize(), ylabel="Root mean square")
    axes.legend(frameon=False)
    return figure
