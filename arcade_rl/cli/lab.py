"""`arcade-rl compare`, `sweep`, `figure` and `prepare`."""

import contextlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arcade_rl import progress
from arcade_rl.cli.flags import force_flag, setting_flags
from arcade_rl.cli.output import json_flag, print_json, print_table, printable, quoted
from arcade_rl.errors import DivergedError
from arcade_rl.lab.figures import FIGURES
from arcade_rl.options import plain
from arcade_rl.paths import expanded
from arcade_rl.registry import GAMES
from arcade_rl.signals import sigterm_as_ctrl_c

if TYPE_CHECKING:
    from arcade_rl.lab.compare import Comparison
    from arcade_rl.lab.ranking import Standing
    from arcade_rl.lab.sweep import Sweep

SHOWN = 10
DEFAULT_FOLDER = Path("comparison")
format_flag = click.option(
    "--format", type=click.Choice(("png", "svg"), case_sensitive=False), default="png", help="The kind of image."
)


def _worker_flags[F: Callable[..., Any]](command: F) -> F:
    command = click.option("--scheduler", metavar="ADDRESS", help="Send the runs to a Dask cluster.")(command)
    text = "Processes to use; 0 for threads instead. By default, one for each core."
    return click.option("--workers", type=int, metavar="N", help=text)(command)


def _say_saved(paths: Iterable[Path]) -> None:
    for path in filter(Path.exists, paths):
        click.echo(f"Saved {printable(path)}")


def _report(work: Comparison | Sweep, paths: list[Path], as_json: bool, shown: int | None = None) -> list[Standing]:
    from arcade_rl.lab.ranking import describe_measure, remarks, table

    standings, measure = work.standings(), work.measure
    if as_json:
        ranking = [row.as_dict() | {"settings": row.variant.settings.as_dict()} for row in standings]
        print_json(
            {"measure": measure.key, "ranking": ranking, "files": [str(path) for path in paths if path.exists()]}
        )
    else:
        print_table(*table(standings[:shown], measure))
        click.echo(describe_measure(standings, measure))
        if diverged := sum(row.diverged for row in standings):
            click.echo(f"{diverged:,} of {work.total:,} runs diverged. Their settings rank last, with the rest's mean.")
        for remark in remarks(standings):
            click.echo(printable(remark))
        _say_saved(paths)
    if all(row.diverged == row.runs for row in standings):
        raise DivergedError("Every run diverged. Try a smaller alpha or, with no time limit, a max_steps of 1000.")
    return standings


@click.command(epilog=f"GAME is one of {', '.join(GAMES)}, or gym:ID for a Gymnasium task.")
@click.argument("game", required=False)
@setting_flags(without=("seed",), multiple=True)
@click.option("--seeds", metavar="N", help="Runs of each combination.  [default: 5]")
@click.option("--seed", metavar="N", multiple=True, help="The first seed.  [default: 0]")
@click.option("--config", metavar="FILE.toml", help="Read the shared settings from a file; flags override it.")
@click.option(
    "--curve",
    metavar="greedy|training",
    default="greedy",
    help="Plot the greedy result, or the returns of training episodes from the usual start.",
)
@click.option("--out", type=expanded, metavar="DIR", help="Where to write. By default a fresh folder, comparison-N.")
@format_flag
@_worker_flags
@force_flag
@json_flag
def compare(
    out: Path | None, format: str, workers: int | None, scheduler: str | None, force: bool, as_json: bool, **given: Any
) -> None:
    """Compare settings over many seeds: curves, a ranking and CSV.

    Repeat a flag to compare its values. Every combination is run.
    """
    from arcade_rl.lab.compare import Comparison
    from arcade_rl.lab.keeping import Keeper
    from arcade_rl.storage.writing import check_writable

    for key, value in given.items():
        if isinstance(value, tuple) and len(value) < 2:
            given[key] = value[0] if value else None
    comparison = Comparison(**given)
    if out is None:
        check_writable(DEFAULT_FOLDER.parent)  # The folder is named once there is something to put in it.
    else:
        comparison.claim(out, format, force)
    # Part of a comparison goes to a folder of its own, so that --force replaces no whole one by it.
    with sigterm_as_ctrl_c(), Keeper(comparison, out / "stopped" if out else DEFAULT_FOLDER, format) as keeper:
        with progress.shown("runs", comparison.total) as show:
            comparison.run(workers, scheduler, show, keeper)
        paths = comparison.save(out, format, force) if out else keeper.finish()
    _report(comparison, paths, as_json)


@click.command()
@click.argument("file", metavar="FILE.toml")
@click.option("--out", type=expanded, metavar="DIR", required=True, help="Where the runs and results are kept.")
@format_flag
@_worker_flags
@force_flag
@json_flag
def sweep(
    file: str, out: Path, format: str, workers: int | None, scheduler: str | None, force: bool, as_json: bool
) -> None:
    """Run a grid of settings by seeds, and find the best.

    The file holds train's settings, game and seeds, then a [grid] table of lists.
    An interrupted sweep goes on where it stopped when you run the same command again.
    """
    from arcade_rl.lab.sweep import Sweep

    work = Sweep(file, out, format, force)
    if work.done:
        click.echo(f"{work.done:,} of {work.total:,} runs were done already.", err=True)
    try:
        with sigterm_as_ctrl_c(), progress.shown("runs", work.total) as show:
            show(work.done)
            work.run(workers, scheduler, show)
    except KeyboardInterrupt:
        click.echo(f"Stopped after {work.done:,} of {work.total:,} runs. The same command goes on.", err=True)
        raise
    standings = _report(work, work.paths, as_json, SHOWN)
    if not as_json:
        which = "one of those that tie" if standings[0].tied else "the best"
        click.echo(f"Train {which}: arcade-rl train --config {printable(quoted(str(work.paths[2])))}")


@click.command()
@click.argument("name", required=False)
@click.option("--out", type=expanded, metavar="DIR", default=".", help="Where to write. By default, here.")
@click.option("--runs", type=int, metavar="N", help="Average over this many runs instead of the figure's own number.")
@format_flag
@force_flag
def figure(name: str | None, out: Path, runs: int | None, format: str, force: bool) -> None:
    """Compute a textbook figure, as an image and as CSV.

    With no NAME, lists the figures.
    """
    from arcade_rl.lab import figures

    if name is None:
        return print_table(("figure", "shows"), ((name, entry.summary) for name, entry in FIGURES.items()))
    click.echo(f"{FIGURES[plain(name)].summary}...", err=True)
    figures.claim(plain(name), out, format, force)
    _say_saved(figures.figure(name, runs).save(out, format, force))


@click.command()
@click.option("--workers", type=int, metavar="N", help="Processes to use. By default, one for each core.")
def prepare(workers: int | None) -> None:
    """Compile everything now, so that nothing has to be later.

    It takes a few minutes. Ctrl-C keeps what is done, and running it again goes on from there.
    """
    from arcade_rl.compiling.cache import cache_folder
    from arcade_rl.lab import preparation
    from arcade_rl.lab.workers import check_workers, spread

    check_workers(workers, None)
    choices, done, folder = preparation.everything(), 0, cache_folder()
    batches = spread(preparation.prepare, choices, workers)
    with sigterm_as_ctrl_c(), progress.shown("combinations", len(choices)) as show, contextlib.closing(batches):
        for finished in batches:
            show(done := done + len(finished))
    click.echo(f"Everything is compiled, in {printable(folder)}")
