"""Means and intervals over seeds, and the points of a learning curve."""

from typing import NamedTuple

import numpy as np

from arcade_rl.training.run import Run


class Curve(NamedTuple):
    """`low` and `high` bound the 95% interval of the mean. All three are NaN where there are too few runs."""

    label: str
    episodes: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    runs: np.ndarray
    """One row for each finished seed; NaN from where that run diverged."""


def usual_returns(run: Run, ends: np.ndarray) -> np.ndarray:
    """The mean return of the episodes up to each end and after the one before, leaving out random starts."""
    returns, usual = run.history.means(), run.usual_starts()
    bins = np.searchsorted(ends, np.arange(len(returns)) * run.history.block, side="right")[usual]
    with np.errstate(invalid="ignore"):
        return np.bincount(bins, returns[usual], len(ends)) / np.bincount(bins, minlength=len(ends))


def mean_and_margin(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Down each column, the mean and half the width of its 95% Student interval. NaN is no sample."""
    from scipy.special import stdtrit

    count = np.isfinite(samples).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(samples, axis=0) / count
        variance = np.nansum((samples - mean) ** 2, axis=0) / (count - 1)
        return mean, stdtrit(count - 1, 0.975) * np.sqrt(variance / count)


def checkpoints(total: int, count: int, geometric: bool) -> np.ndarray:
    """At most `count` rising whole numbers that end with `total`."""
    marks = np.geomspace(1, max(total, 1), count) if geometric else np.linspace(0, total, count + 1)[1:]
    return np.unique(marks.round().clip(1, None).clip(None, total).astype(np.int64))


def clearly_differ(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the means differ by more than chance would make them, by Welch's test at 95%."""
    from scipy.special import stdtrit

    if min(len(first), len(second)) < 2:
        return False
    shares = np.array([each.var(ddof=1) / len(each) for each in (first, second)])
    if not shares.any():
        return bool(first[0] != second[0])
    freedom = shares.sum() ** 2 / (shares**2 / [len(first) - 1, len(second) - 1]).sum()
    return bool(abs(first.mean() - second.mean()) > stdtrit(freedom, 0.975) * np.sqrt(shares.sum()))
