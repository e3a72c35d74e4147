"""The ranked table that ends a comparison or a sweep."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from arcade_rl.judging.judge import Measure, get_result_class, judge_of
from arcade_rl.lab.experiment import Variant
from arcade_rl.lab.statistics import clearly_differ, mean_and_margin
from arcade_rl.training.run import Run

BEST_SNAPSHOT = "best_snapshot"
Figures = Mapping[str, Any]
"""What a judge found of one run. It lacks the measure if the run diverged."""


def score_run(run: Run) -> float:
    """Return the measure of the latest weights, for a point on a learning curve."""
    return judge_of(run.task).score(run.get_latest_player())


def evaluate_run(run: Run) -> dict[str, Any]:
    """Return the figures of the latest weights. A run with a best snapshot adds the measure of that."""
    judge = judge_of(run.task)
    figures = judge.ranking_figures(run.player())
    if not run.best:
        return figures
    return judge.ranking_figures(run.get_latest_player()) | {BEST_SNAPSHOT: figures[judge.measure.key]}


class Standing(NamedTuple):
    """One variant's final results. The mean is over the runs that did not diverge, and NaN if there is none."""

    variant: Variant
    runs: int
    diverged: int
    mean: float
    margin: float
    """Half the width of the 95% interval; NaN with fewer than two results."""
    best: float
    worst: float
    drawn: float = math.nan
    """Where the measure comes from matches, the share of their games that were drawn."""
    verdict: str = ""
    """What is wrong with the results, if they are poor."""
    rank: int = 1
    """Variants that tie share a rank."""
    tied: bool = False
    close: bool = False
    """Whether chance alone could explain its distance from the first."""
    best_snapshot: float = math.nan
    """For a batch method, the mean measure of the snapshots that `train` would save. It does not affect the rank."""
    cause: str = ""
    """The most frequent `Result.cause` of its poor results."""
    advice: str = ""
    """For poor results that rank first or have a known cause."""

    def as_dict(self) -> dict[str, Any]:
        keys = ("runs", "diverged", "mean", "margin", "best", "worst", "drawn", BEST_SNAPSHOT)
        numbers = {key: None if math.isnan(getattr(self, key)) else getattr(self, key) for key in keys}
        place = {"rank": self.rank, "tied": self.tied, "verdict": self.verdict, "cause": self.cause}
        variant = self.variant
        return {"label": variant.label, "episodes": variant.settings.episodes, **numbers, **place, **variant.also}


def finals_of(results: Iterable[Figures], measure: Measure) -> np.ndarray:
    """One number for each run: NaN if it diverged."""
    return np.array([figures.get(measure.key, np.nan) for figures in results], float)


def _standing(variant: Variant, results: Sequence[Figures], measure: Measure) -> Standing:
    finals = finals_of(results, measure)
    mean, margin = mean_and_margin(finals)
    best, worst = (float(pick.reduce(finals, initial=np.nan)) for pick in (np.fmin, np.fmax)[:: measure.sign])
    drawn, best_snapshot = (
        float(np.mean([figures[key] for figures in results if key in figures] or math.nan))
        for key in ("drawn", BEST_SNAPSHOT)
    )
    causes = Counter(figures.get("cause", "") for figures in results if figures.get("verdict"))
    cause = max(causes, key=causes.__getitem__, default="")
    faults = Counter(filter(None, (figures.get("verdict") for figures in results)))
    verdict = f"{faults.most_common(1)[0][0]} in {faults.total()} of {len(results)}" if faults else ""
    counts = len(finals), int(np.isnan(finals).sum())
    numbers = float(mean), float(margin), best, worst, drawn
    return Standing(variant, *counts, *numbers, verdict, best_snapshot=best_snapshot, cause=cause)


def ranked(results: Iterable[tuple[Variant, Sequence[Figures]]], measure: Measure) -> list[Standing]:
    """Best first. Divergence outweighs any mean, so that no variant wins by losing its bad runs."""

    def merit(row: Standing) -> tuple[float, float]:
        """Means that the table shows alike are a tie."""
        return row.diverged / row.runs, round(float(np.nan_to_num(measure.sign * row.mean)), _digits(measure))

    found = [(_standing(variant, runs, measure), finals_of(runs, measure)) for variant, runs in results if runs]
    found.sort(key=lambda pair: merit(pair[0]))
    alike, standings = Counter(merit(row) for row, _ in found), list[Standing]()
    for place, (row, finals) in enumerate(found, 1):
        rank = standings[-1].rank if standings and merit(standings[-1]) == merit(row) else place
        close = rank > 1 and not (row.diverged or found[0][0].diverged or clearly_differ(finals, found[0][1]))
        settings = row.variant.settings
        needs_advice = row.verdict and (place == 1 or row.cause)
        advice = get_result_class(settings).get_advice(settings, row.cause) if needs_advice else ""
        standings.append(row._replace(rank=rank, tied=alike[merit(row)] > 1, close=close, advice=advice))
    return standings


def _digits(measure: Measure) -> int:
    return 3 if measure.span == (0, 1) else 2


def table(standings: Sequence[Standing], measure: Measure) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """The headings, and each row as text. Columns that no row has a use for are left out."""
    rows = []
    for row in standings:
        numbers = {measure.key: row.mean, "± 95%": row.margin, "best": row.best, "worst": row.worst}
        cells = {"rank": f"{row.rank}{' (tie)' * row.tied}", "settings": row.variant.label}
        cells["episodes"] = f"{row.variant.settings.episodes:,}"
        cells |= {key: "-" if math.isnan(value) else f"{value:.{_digits(measure)}f}" for key, value in numbers.items()}
        cells["best snapshot"] = "" if math.isnan(row.best_snapshot) else f"{row.best_snapshot:.{_digits(measure)}f}"
        cells["diverged"] = f"{row.diverged} of {row.runs}"
        cells |= {"drawn": "" if math.isnan(row.drawn) else f"{row.drawn:.0%}", "verdict": row.verdict}
        rows.append(cells | dict(row.variant.also))
    headings = tuple(key for key in (rows[0] if rows else ()) if any(row[key] for row in rows))
    return headings, [tuple(row[key] or "-" for key in headings) for row in rows]


def describe_measure(standings: Sequence[Standing], measure: Measure) -> str:
    """Return the caption of the table of `standings`."""
    sentences = [f"{measure.label} at the end of training; {'lower' if measure.sign > 0 else 'higher'} is better."]
    if any(row.worst == measure.step_limit for row in standings):
        sentences.append(f"{measure.step_limit:g} is the step limit: the goal was not reached.")
    if any(not math.isnan(row.best_snapshot) for row in standings):
        sentences.append("Every row is ranked by its latest weights; train saves the best snapshot, if one is shown.")
    return " ".join(sentences)


def remarks(standings: Sequence[Standing]) -> list[str]:
    """What the order of the table does not say."""
    leaders, said = [row for row in standings if row.rank == 1], []
    if len(leaders) == len(standings) > 1:
        said.append(f"All {len(leaders):,} tie, so none is the best.")
    elif len(leaders) > 1:
        said.append(f"{len(leaders):,} tie for first place.")
    if close := [row for row in standings if row.close]:
        who = close[0].variant.label if len(close) == 1 else f"{len(close):,} others"
        said.append(f"The lead over {who} is within what chance could give; more seeds would tell.")
    if leaders and all(row.verdict for row in leaders):
        advice = "" if leaders[0].cause else f" {leaders[0].advice}"
        said.append(f"Even the top result is poor: {leaders[0].verdict}.{advice}")
    labels_by_advice = defaultdict(list)
    for row in standings:
        if row.cause:
            labels_by_advice[row.advice].append(row.variant.label)
    for advice, (label, *others) in labels_by_advice.items():
        said.append(f"{label}{f' and {len(others):,} more' * bool(others)}: {advice}")
    return said
