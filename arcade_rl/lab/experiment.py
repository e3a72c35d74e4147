"""An experiment is data: some variants of the settings, each trained with the same seeds."""

import functools
import itertools
import math
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec

from arcade_rl import options, plugins
from arcade_rl.errors import ArcadeError, UsageError, users_line
from arcade_rl.errors import describe as describe_error
from arcade_rl.judging.judge import Measure, judge_of
from arcade_rl.lab import gym_registry
from arcade_rl.lab.row_settings import resolve_rows
from arcade_rl.lab.workers import IN_PROCESS, check_workers, spread
from arcade_rl.options import Options, about, options_of
from arcade_rl.registry import ALGORITHMS, FEATURES
from arcade_rl.settings.config import check_keys, heading, is_list
from arcade_rl.settings.defaults import layer
from arcade_rl.settings.model import Settings
from arcade_rl.training.start import start

SEEDS = 5
MAX_RUNS = 1_000_000
_HARMLESS = {"alpha": "1", "epsilon": "0", "lam": 0.0, "episodes": 0}
"""Settings that cannot keep a run from being built."""


class _Seeds(Options, frozen=True):
    seeds: Annotated[int, about("How many seeds each variant is trained with", ge=1, le=MAX_RUNS)] = SEEDS
    seed: Annotated[int, about("The first of them", ge=0, le=2**62)] = 0


class Variant(NamedTuple):
    choices: dict[str, str]
    """What sets it apart from the others."""
    settings: Settings
    also: Mapping[str, str] = {}
    """The other settings in which the variants differ, because each has the defaults tuned for it."""

    @property
    def label(self) -> str:
        return describe(self.choices) or " on ".join(
            filter(
                None,
                (options.brief(spec).partition(":")[0] for spec in (self.settings.algorithm, self.settings.features)),
            )
        )

    def seeded(self, seed: int) -> Settings:
        return msgspec.structs.replace(self.settings, seed=seed)


class Experiment(NamedTuple):
    variants: list[Variant]
    seeds: Sequence[int]
    measure: Measure

    @property
    def runs(self) -> int:
        return len(self.variants) * len(self.seeds)

    @property
    def max_steps(self) -> int:
        """The highest of any variant. All are evaluated up to it, on a task that declares no time limit."""
        return max(variant.settings.max_steps for variant in self.variants)

    def spread[Job, Result](
        self, function: Callable[[Job], Result], jobs: Iterable[Job], workers: int | None, scheduler: str | None
    ) -> Generator[list[tuple[Job, Result]]]:
        """`workers.spread`, with the user's plug-ins and task. Their other code keeps the runs in this process."""
        check_workers(workers, scheduler)
        for registry, key in ((FEATURES, "features"), (ALGORITHMS, "algorithm")):
            names = {options.split(getattr(variant.settings, key))[0] for variant in self.variants}
            if any(map(registry.is_users, names - plugins.provided)):
                if scheduler is not None:
                    raise UsageError("Your own code exists only in this process. For a cluster, name it with --plugin.")
                workers = IN_PROCESS
        if workers != IN_PROCESS and self.variants[0].settings.game.startswith(options.GYM):
            pickles, is_complete = gym_registry.pickle_registry()
            if is_complete or scheduler is not None:
                function = functools.partial(gym_registry.run_with_registry, pickles, function)
            else:
                workers = IN_PROCESS
        if plugins.loaded:
            function = functools.partial(_with_plugins, plugins.loaded, function)
        return spread(function, jobs, workers, scheduler)

    @property
    def varied(self) -> list[str]:
        return list(dict.fromkeys(key for variant in self.variants for key in variant.choices))


def _with_plugins[Job, Result](loaded: Sequence[plugins.Plugin], function: Callable[[Job], Result], job: Job) -> Result:
    for plugin in loaded:
        plugins.run(plugin)
    try:
        return function(job)
    except Exception as error:
        if isinstance(error, ArcadeError) or not users_line(error):
            raise
        raise ArcadeError(describe_error(error)) from error  # The line would be lost on the way back from a worker.


def describe(choices: Mapping[str, str]) -> str:
    named = ("algorithm", "features", "preset")
    return ", ".join(value if key in named else f"{heading(key)}={value}" for key, value in choices.items())


def combinations(grid: Mapping[str, Any], limit: int) -> list[dict[str, Any]]:
    """Every way to take one value from each list. The last setting varies fastest."""
    for key, values in grid.items():
        if not len(values):
            raise UsageError(f"The list for {heading(key)} is empty, so there is nothing to run.")
    if (count := math.prod(map(len, grid.values()))) > limit:
        raise UsageError(f"That makes {count:,} combinations of settings; the limit is {limit:,}.")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def read_seeds(seeds: Any, first: Any) -> Sequence[int]:
    """A count, from `first` or 0 upwards, or the seeds themselves."""
    count, seed = options_of(_Seeds).values()
    if not is_list(seeds):
        lowest = seed.read(0 if first is None else first)
        return range(lowest, lowest + count.read(SEEDS if seeds is None else seeds))
    if first is not None:
        raise UsageError("Give a list of seeds or a first seed, not both.")
    count.read(len(seeds))
    listed = sorted(map(seed.read, seeds))
    if len(set(listed)) < len(listed):
        raise UsageError("A seed is listed twice, which would count one run twice.")
    return listed


def plan(fixed: Mapping[str, Any], differences: Sequence[Mapping[str, Any]], max_runs: int = MAX_RUNS) -> Experiment:
    """Check everything before any work. `fixed` holds the shared settings and perhaps `seeds`."""
    check_keys(fixed, "seeds")
    shared = dict(fixed)
    seeds = read_seeds(shared.pop("seeds", None), shared.pop("seed", None))
    if (runs := len(differences) * len(seeds)) > max_runs:
        raise UsageError(f"That makes {runs:,} runs; the limit is {max_runs:,}.")
    if any("game" in different or "seed" in different for different in differences):
        raise UsageError("An experiment has one game, and its seeds are set with seeds: neither can be varied.")
    variants: dict[Settings, Variant] = {}
    labels: set[str] = set()
    measures: dict[Settings, Measure] = {}
    chosen = [layer(shared, different) | {"seed": seeds[0]} for different in differences]
    for different, settings in zip(differences, resolve_rows(chosen), strict=True):
        variant = Variant({key: _text(value) for key, value in different.items()}, settings)
        if settings in variants:
            raise UsageError(f"{variants[settings].label!r} and {variant.label!r} are the same settings. Remove one.")
        if variant.choices.get("features", "").endswith(".toml") and variant.label in labels:
            variant.choices["features"] += f" ({len(variants) + 1})"  # Sheets in different folders may share a name.
        variants[settings] = variant
        labels.add(variant.label)
        parts = msgspec.structs.replace(settings, **_HARMLESS)
        if parts not in measures:
            # Building a run is what finds out whether its parts suit each other.
            measures[parts] = judge_of(start(settings).task).measure
    if len(kinds := set(measures.values())) > 1:
        raise UsageError("Three in a row on 3x3 is judged exactly and other boards by a match: run them apart.")
    return Experiment(_with_differences(list(variants.values())), seeds, kinds.pop())


def _with_differences(variants: list[Variant]) -> list[Variant]:
    rows = [_in_short(variant.settings) for variant in variants]
    differing = [
        key
        for key in rows[0]
        if len({row[key] for row in rows}) > 1
        and any(row[key] != variant.choices.get(key) for row, variant in zip(rows, variants, strict=True))
        and not (key not in ("algorithm", "features") and all(key in variant.choices for variant in variants))
    ]
    return [
        variant._replace(also={heading(key): row[key] for key in differing})
        for variant, row in zip(variants, rows, strict=True)
    ]


def _in_short(settings: Settings) -> dict[str, str]:
    """The episodes are left out, because every table has them."""
    texts = {key: options.spell(value) for key, value in settings.as_dict().items() if key != "episodes"}
    texts |= {"algorithm": ALGORITHMS.shorten(settings.algorithm), "features": FEATURES.shorten(settings.features)}
    return texts | dict.fromkeys(settings.method().ignored(), "unused")


def _text(value: Any) -> str:
    return f"{value:.14g}" if isinstance(value, float) else options.brief(options.spell(value).strip())
