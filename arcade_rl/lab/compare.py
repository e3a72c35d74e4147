"""Learning curves of several variants over many seeds, and their ranking."""

import contextlib
import math
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from arcade_rl.errors import DivergedError, UsageError, unknown
from arcade_rl.judging.judge import judge_of
from arcade_rl.lab import files, ranking
from arcade_rl.lab.experiment import combinations, plan
from arcade_rl.lab.keeping import Keeper
from arcade_rl.lab.statistics import Curve, checkpoints, mean_and_margin, usual_returns
from arcade_rl.lab.workers import train_until
from arcade_rl.notebooks import html_table
from arcade_rl.options import plain
from arcade_rl.progress import shown
from arcade_rl.settings import presets
from arcade_rl.settings.config import is_list, tidy
from arcade_rl.settings.defaults import layer
from arcade_rl.settings.model import Settings
from arcade_rl.storage.slot import Slot
from arcade_rl.training.history import EXACT_EPISODES
from arcade_rl.training.start import start

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CURVES = ("greedy", "training")
TABLES = ("curves.csv", "ranking.csv", "runs.csv")
POINTS = 40
LONG_RUN = 2000
MAX_VARIANTS = 40
MAX_RUNS = 100_000


class _Job(NamedTuple):
    variant: int
    settings: Settings
    episodes: np.ndarray
    greedy: bool
    max_steps: int


def _learn(job: _Job) -> tuple[np.ndarray, ranking.Figures]:
    """One run's curve and final figures."""
    run, curve, figures = start(job.settings), np.full(len(job.episodes), np.nan), {}
    run.task.extend_time_limit(job.max_steps)
    with contextlib.suppress(DivergedError):
        for point, episodes in enumerate(job.episodes[:-1].tolist() if job.greedy else ()):
            train_until(run, episodes)
            curve[point] = ranking.score_run(run)
        train_until(run, job.settings.episodes)
        figures = ranking.evaluate_run(run)
        curve[-1] = figures[judge_of(run.task).measure.key]
    return curve if job.greedy else usual_returns(run, job.episodes), figures


class Comparison:
    """Making one checks the settings, and `run` does the work.

    While it runs, any other thread may read `done`, `curves()` and `table()`, or call `cancel()`.
    """

    def __init__(
        self,
        game: str | None = None,
        *,
        curve: str = "greedy",
        variants: Sequence[Mapping[str, Any]] = ({},),
        config: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        """Settings given as lists are crossed with each other, and with the dictionaries in `variants`."""
        self.curve = plain(curve)
        if self.curve not in CURVES:
            raise unknown("curve", curve, CURVES)
        if not (is_list(variants) and all(isinstance(variant, Mapping) for variant in variants)):
            raise UsageError('variants is a list of dictionaries, such as [{"algorithm": "sarsa"}, {"lam": 0.9}].')
        given = tidy({"game": game, **settings})
        grid = {key: given.pop(key) for key in list(given) if key != "seeds" and is_list(given[key])}
        crossed = combinations({"variants": variants, **grid}, MAX_VARIANTS)
        differences = [layer(tidy(choice.pop("variants")), choice) for choice in crossed]
        self.experiment = plan(presets.choices(config, **given), differences, MAX_RUNS)
        self.measure, self.total = self.experiment.measure, self.experiment.runs
        planned = [variant.settings for variant in self.experiment.variants]
        self.log_x = max(settings.episodes for settings in planned) > LONG_RUN
        """Whether the points are spaced for a logarithmic axis of episodes."""
        self.x_label = "Games played" if planned[0].board else "Episodes"
        self.y_label = f"{self.measure.label}, played greedily"
        if self.curve == "training":
            self.y_label = "X's result in self-play" if planned[0].board else "Return from the usual start"
            if any(each.exploring_starts > (1 - 1e-9) * (each.episodes <= EXACT_EPISODES) for each in planned):
                raise UsageError("These runs keep no record of episodes from the usual start. Use the greedy curve.")
        self._episodes = [checkpoints(settings.episodes, POINTS, self.log_x) for settings in planned]
        self._results: list[dict[int, tuple[np.ndarray, ranking.Figures]]] = [{} for _ in planned]
        self._cancelled = threading.Event()

    @property
    def done(self) -> int:
        """How many of the `total` runs have finished."""
        return sum(map(len, self._results))

    def run(self, workers: int | None = None, scheduler: str | None = None,
            progress: Callable[[int], None] | None = None, keeper: Keeper | None = None) -> Self:  # fmt: skip
        """Blocks until all is done or cancelled. `workers` counts processes; 0 uses threads of this one instead."""
        jobs = (
            _Job(index, variant.seeded(seed), self._episodes[index], self.curve == "greedy", self.experiment.max_steps)
            for seed in self.experiment.seeds
            for index, variant in enumerate(self.experiment.variants)
            if seed not in self._results[index]
        )
        with contextlib.closing(self.experiment.spread(_learn, jobs, workers, scheduler)) as batches:
            for finished in batches:
                for job, result in finished:
                    self._results[job.variant][job.settings.seed] = result
                if keeper:
                    keeper.note()
                if progress and finished:
                    progress(self.done)
                if self._cancelled.is_set():
                    break
        return self

    def cancel(self) -> None:
        """Make `run` return within a moment. The finished runs stay."""
        self._cancelled.set()

    def _finished(self, index: int) -> tuple[np.ndarray, list[ranking.Figures]]:
        results = [result for _, result in sorted(self._results[index].copy().items())]
        curves = np.array([curve for curve, _ in results]).reshape(-1, len(self._episodes[index]))
        return curves, [figures for _, figures in results]

    def curves(self) -> list[Curve]:
        """One for each variant, in the order given, from the runs finished so far."""
        curves = []
        for index, variant in enumerate(self.experiment.variants):
            runs, finals = self._finished(index)
            mean, margin = mean_and_margin(runs)
            diverged = np.isnan(ranking.finals_of(finals, self.measure)).sum()
            label = variant.label + (f" ({diverged} of {len(finals)} diverged)" if diverged else "")
            curves.append(Curve(label, self._episodes[index], mean, mean - margin, mean + margin, runs))
        return curves

    def standings(self) -> list[ranking.Standing]:
        """The variants that have a finished run, best first by their final greedy result."""
        finals = ((variant, self._finished(index)[1]) for index, variant in enumerate(self.experiment.variants))
        return ranking.ranked(finals, self.measure)

    def table(self) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
        """The standings as headings and rows of text."""
        return ranking.table(self.standings(), self.measure)

    def _repr_html_(self) -> str:
        caption = ranking.describe_measure(self.standings(), self.measure)
        return html_table(*self.table(), f"{caption} {self.done:,} of {self.total:,} runs.")

    def __repr__(self) -> str:
        return f"<Comparison with {self.done:,} of {self.total:,} runs done>"

    def figure(self) -> Figure:
        from arcade_rl.lab.plots import learning_curves

        step_limit = self.measure.step_limit if self.curve == "greedy" else math.inf
        return learning_curves(self.experiment, self.curves(), self.x_label, self.y_label, self.log_x, step_limit)

    def save(self, folder: str | os.PathLike[str], format: str = "png", force: bool = False) -> list[Path]:
        """Write the plot, `curves.csv`, `ranking.csv` and `runs.csv`."""
        image, *slots = self.claim(folder, format, force)
        # The numbers first: they are what took the time.
        tables = [slot.write(content) for slot, content in zip(slots, self.tables().values(), strict=True)]
        return [image.write(files.as_image(self.figure(), format)), *tables]

    def tables(self) -> dict[str, bytes]:
        """The CSV files, by name."""
        variants, key = self.experiment.variants, self.measure.key
        points = (
            (variant.label, *point)
            for variant, curve in zip(variants, self.curves(), strict=True)
            for point in zip(*curve[1:5], np.isfinite(curve.runs).sum(axis=0), strict=True)
        )
        runs = (
            (variant.label, seed, "ok" if figures else "diverged", figures.get(key), *variant.also.values())
            for variant, results in zip(variants, self._results, strict=True)
            for seed, (_, figures) in sorted(results.copy().items())
        )
        contents = (
            files.as_csv(("settings", "episodes", "mean", "low", "high", "runs"), points),
            files.records_as_csv([row.as_dict() for row in self.standings()]),
            files.as_csv(("settings", "seed", "status", key, *variants[0].also), runs),
        )
        return dict(zip(TABLES, contents, strict=True))

    @staticmethod
    def claim(folder: str | os.PathLike[str], format: str = "png", force: bool = False) -> list[Slot]:
        """The places that `save` would write to, after checking that it could."""
        return files.claim(folder, (files.image_name("curves", format), *TABLES), force)


def compare(
    game: str | None = None, *, workers: int | None = None, scheduler: str | None = None, **settings: Any
) -> Comparison:
    """Train every combination of the settings given as lists, with `seeds` seeds each. See `Comparison`."""
    comparison = Comparison(game, **settings)
    with Keeper(comparison) as keeper, shown("runs", comparison.total) as show:
        return comparison.run(workers, scheduler, show, keeper)
