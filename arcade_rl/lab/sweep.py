"""A grid of settings by seeds, stored run by run so that it can stop and go on."""

import contextlib
import functools
import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import numpy as np

from arcade_rl.errors import DivergedError, SaveError, UsageError
from arcade_rl.lab import files, ledger, ranking
from arcade_rl.lab.experiment import Experiment, combinations, plan
from arcade_rl.lab.statistics import usual_returns
from arcade_rl.lab.workers import train_until
from arcade_rl.notebooks import html_table
from arcade_rl.paths import expanded
from arcade_rl.progress import shown
from arcade_rl.settings.config import check_keys, heading, is_list, read_config, tidy
from arcade_rl.settings.model import Settings, is_schedule
from arcade_rl.storage import trash
from arcade_rl.storage.slot import set_aside
from arcade_rl.storage.writing import BusyError, fresh_path, replacing
from arcade_rl.training.start import start

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_VARIANTS = 20_000
TEXT_FIGURES = ("verdict", "cause")
Source = str | os.PathLike[str] | Mapping[str, Any]


def read_sweep(source: Source) -> Experiment:
    fixed = tidy(source) if isinstance(source, Mapping) else read_config(source)
    check_keys(fixed, "seeds", "grid")
    grid = fixed.pop("grid", None)
    if not (isinstance(grid, Mapping) and grid):
        raise UsageError("The grid is empty. Add a [grid] table with a list such as alpha = [0.1, 0.5].")
    grid = tidy(grid)
    check_keys(grid, "seeds")
    for key, values in grid.items():
        if key == "seeds" or not is_list(values):
            raise UsageError(f"[grid] holds only lists of settings to try. Move {heading(key)} above [grid].")
    for key, value in fixed.items():
        if key != "seeds" and is_list(value):
            raise UsageError(f"{heading(key)} is a list, so it belongs under [grid].")
    return plan(fixed, combinations(grid, MAX_VARIANTS))


def trial(max_steps: int, settings: Settings) -> dict[str, Any]:
    """Train and judge one agent. `max_steps` is the experiment's."""
    run = start(settings)
    run.task.extend_time_limit(max_steps)
    try:
        train_until(run, settings.episodes)
    except DivergedError:
        return {"status": "diverged", "episodes_played": run.episodes, "steps": run.steps}
    found = ranking.evaluate_run(run)
    figures = {key: value for key, value in found.items() if isinstance(value, int | float) or key in TEXT_FIGURES}
    (learning,) = usual_returns(run, np.array([run.episodes])).tolist()
    return {"status": "ok", "episodes_played": run.episodes, "steps": run.steps, **figures, "training_return": learning}


def config_text(first: ranking.Standing) -> str:
    """A file for `train --config`. It leaves the seed open, as the ranking is over many."""
    which = "One of the settings that tie for first place in" if first.tied else "The best settings of"
    lines = [f"# {which} a sweep. Running the sweep again rewrites this file, so edit a copy."]
    for key, value in first.variant.settings.in_use().items():
        if key != "seed":
            number = key in ("alpha", "epsilon") and not is_schedule(value)
            lines.append(f"{heading(key)} = {value if number else json.dumps(value, ensure_ascii=False)}")
    return "\n".join(lines) + "\n"


class Sweep:
    """Making one checks the grid and the folder, and `run` does whatever is not done yet."""

    def __init__(self, source: Source, out: str | os.PathLike[str], format: str = "png", force: bool = False) -> None:
        self.experiment, self.folder = read_sweep(source), expanded(out)
        self.measure, self.total = self.experiment.measure, self.experiment.runs
        self._names = ("results.csv", "ranking.csv", "best.toml", files.image_name("sensitivity", format))
        self._format, self._force = format, force
        self._check_folder()

    def _check_folder(self) -> None:
        ours, stored = False, 0
        if os.path.lexists(self.folder / ledger.NAME):
            with ledger.opened(self.folder) as record:
                ours, stored = record.holds(self.experiment), record.count()
        if stored and not (ours or self._force):
            raise SaveError(f"{self.folder} holds a different sweep. Choose another folder, or use --force.")
        self.paths = [slot.path for slot in files.claim(self.folder, self._names, ours or self._force)]
        self.done = stored * ours

    def run(
        self, workers: int | None = None, scheduler: str | None = None, progress: Callable[[int], None] | None = None
    ) -> Self:
        with ledger.owning(self.folder):
            self._check_folder()  # Another sweep may have come and gone.
            self._run_what_is_left(workers, scheduler, progress)
            self._write_verdict()
        return self

    def _run_what_is_left(
        self, workers: int | None, scheduler: str | None, progress: Callable[[int], None] | None
    ) -> None:
        with ledger.opened(self.folder) as record:
            run_trial = functools.partial(trial, self.experiment.max_steps)
            batches = self.experiment.spread(run_trial, self._waiting(record), workers, scheduler)
            try:
                with contextlib.closing(batches):
                    for finished in filter(None, batches):
                        if not self.done:
                            self._take_over(record)
                        record.add(finished)
                        self.done += len(finished)
                        if progress:
                            progress(self.done)
            finally:
                if self.done:
                    self._write_results(record)

    def _take_over(self, record: ledger.Ledger) -> None:
        """Another sweep goes to the trash only once this one has a result, so that a mistaken command loses nothing."""
        images = [self.paths[-1].with_suffix(f".{format}") for format in files.FORMATS] if record.count() else []
        if record.count():
            set_aside(self.folder / ledger.NAME)
        for path in filter(Path.exists, dict.fromkeys([*self.paths, *images])):
            with contextlib.suppress(BusyError):
                trash.keep(path, "removed")
        record.begin(self.experiment)

    def _waiting(self, record: ledger.Ledger) -> Iterator[Settings]:
        for variant in self.experiment.variants:
            finished = record.seeds(variant.settings) if self.done else set()
            yield from (variant.seeded(seed) for seed in self.experiment.seeds if seed not in finished)

    def _rows(self, record: ledger.Ledger) -> Iterator[dict[str, Any]]:
        for variant in self.experiment.variants:
            choices = {heading(key): value for key, value in variant.choices.items()}
            others = {f"{key} in full" if key in choices else key: value for key, value in variant.also.items()}
            rows = record.results(variant.settings)
            yield from ({**choices, "seed": seed, **result, **others} for seed, result in rows)

    def _write_results(self, record: ledger.Ledger) -> None:
        headings = list(dict.fromkeys(key for row in self._rows(record) for key in row))
        self._write(
            0, lambda file: files.stream_csv(file, headings, (map(row.get, headings) for row in self._rows(record)))
        )

    def _write(self, number: int, fill: Callable[[BinaryIO], object]) -> None:
        """A file that is open in a spreadsheet stays as it is, and its successor gets a fresh name."""
        try:
            with replacing(self.paths[number]) as file:
                fill(file)
        except BusyError:
            self.paths[number] = fresh_path(self.paths[number])
            with replacing(self.paths[number]) as file:
                fill(file)

    def _write_verdict(self) -> None:
        standings = self.standings()
        self._write(1, lambda file: file.write(files.records_as_csv([row.as_dict() for row in standings])))
        if standings[0].diverged < standings[0].runs:
            self._write(2, lambda file: file.write(config_text(standings[0]).encode()))
        image = files.as_image(self.figure(standings), self._format)
        self._write(3, lambda file: file.write(image))

    def finals(self) -> np.ndarray:
        """[variant, seed]: each run's final greedy result, or NaN if it diverged. For a finished sweep."""
        return np.array([ranking.finals_of(results, self.measure) for results in self._results()])

    def _results(self) -> Iterator[list[ranking.Figures]]:
        wanted = (self.measure.key, "drawn", ranking.BEST_SNAPSHOT, *TEXT_FIGURES)
        with ledger.opened(self.folder) as record:
            for variant in self.experiment.variants:
                yield [{key: row[key] for key in wanted if key in row} for _, row in record.results(variant.settings)]

    def _repr_html_(self) -> str:
        standings = self.standings()
        caption = f"{ranking.describe_measure(standings, self.measure)} {self.done:,} of {self.total:,} runs."
        return html_table(*ranking.table(standings, self.measure), caption)

    def __repr__(self) -> str:
        return f"<Sweep with {self.done:,} of {self.total:,} runs done>"

    def standings(self) -> list[ranking.Standing]:
        """The variants that have a finished run, best first."""
        return ranking.ranked(zip(self.experiment.variants, self._results(), strict=True), self.measure)

    def figure(self, standings: list[ranking.Standing] | None = None) -> Figure:
        from arcade_rl.lab.plots import sensitivity

        return sensitivity(self.experiment, standings or self.standings())


def sweep(
    source: Source,
    out: str | os.PathLike[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    format: str = "png",
    force: bool = False,
) -> Sweep:
    """Run the sweep in a TOML file, or in a dictionary of the same shape, into the folder `out`."""
    work = Sweep(source, out, format, force)
    with shown("runs", work.total) as show:
        return work.run(workers, scheduler, show)
