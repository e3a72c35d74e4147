"""`arcade-rl train`."""

import contextlib
import gc
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arcade_rl import progress
from arcade_rl.cli.flags import setting_flags, settings_rows
from arcade_rl.cli.output import json_flag, print_json, print_table, printable, quoted
from arcade_rl.errors import DivergedError, UsageError
from arcade_rl.paths import file_to_write
from arcade_rl.registry import GAMES
from arcade_rl.signals import caught_signals

if TYPE_CHECKING:
    from arcade_rl.judging.judge import Result
    from arcade_rl.storage.saver import Saver
    from arcade_rl.training.run import Run


@click.command(epilog=f"GAME is one of {', '.join(GAMES)}, or gym:ID for a Gymnasium task.")
@click.argument("game", required=False)
@setting_flags()
@click.option("--config", metavar="FILE.toml", help="Read settings from a file; flags override it.")
@click.option("--resume", metavar="AGENT", help="Train a saved agent for --episodes more.")
@click.option("--name", help="Save under this name. By default it gets a fresh one.")
@click.option("--out", metavar="FILE", help="Save to this file.")
@click.option("--force", is_flag=True, help="Replace an agent that is already there.")
@click.option("--show-settings", is_flag=True, help="Train nothing: print each setting and where it comes from.")
@json_flag
def train(resume: str | None, name: str | None, out: str | None, force: bool, as_json: bool, show_settings: bool,
          **given: Any) -> None:  # fmt: skip
    """Train an agent, judge it and save it."""
    gc.set_threshold(50_000)  # Importing and compiling make millions of objects, and hardly any garbage.
    from arcade_rl.judging.judge import evaluate
    from arcade_rl.storage import agent_file, collection
    from arcade_rl.storage.saver import Saver, replaced_agent, setback
    from arcade_rl.storage.slot import Slot

    if name is not None and out is not None:
        raise UsageError("Give --name or --out, not both.")
    target = collection.path_for(name) if name is not None else None if out is None else file_to_write(out)
    source = None if resume is None else collection.find(resume)
    if show_settings:
        return _show_settings((_resumed(source, given) if source else _fresh(given))[0], as_json)
    # Claimed before loading, so that a save by another process in between is noticed.
    in_place = source and (target is None or target.resolve() == source.resolve()) and collection.resume_slot(source)
    run, episodes = _resumed(source, given) if source else _fresh(given)
    slot = in_place or (Slot(target, force) if target else collection.fresh_slot(run.settings.game))
    resumed_from = agent_file.read_metadata(source) if source else None

    claimed, saver, started = slot.path, Saver(run, slot), time.perf_counter()
    until = run.episodes + episodes
    with caught_signals() as caught:
        with _save_on_failure(saver):
            _train(saver, until, caught)
            seconds = time.perf_counter() - started
            if caught and not run.episodes:
                click.echo("Stopped before any episode had finished, so nothing was saved or replaced.", err=True)
                raise SystemExit(128 + caught[0])
            result = evaluate(run.player())
        path = saver.save(result).absolute()
    if slot.path != claimed and (target or source):
        click.echo(f"Another program has used {printable(claimed)} meanwhile, so both agents were kept.", err=True)
    replaced = replaced_agent(slot)
    worse = setback(replaced, run.settings, result) or setback(resumed_from, run.settings, result)
    if slot.replaced:
        way_back = f"Go back:  arcade-rl agents restore {_typed(claimed.absolute())}"
    else:
        way_back = f"{_typed(source)} is as it was." if source and worse else ""
    if as_json:
        counts = {"episodes": run.episodes, "steps": run.steps, "seed": run.settings.seed, "seconds": seconds}
        print_json({"path": str(path), **counts, **result.figures(), "verdict": result.fault(), "worse": bool(worse)})
    else:
        _report(run, seconds, result, path, left=until - run.episodes)
    for line in filter(None, (result.verdict(run.settings), worse, way_back)):
        click.echo(line, err=as_json)
    if caught:
        raise SystemExit(128 + caught[0])


def _fresh(given: dict[str, Any]) -> tuple[Run, int]:
    from arcade_rl.training.start import start_chosen

    run = start_chosen(**given)
    return run, run.settings.episodes


def _resumed(source: Path, given: dict[str, Any]) -> tuple[Run, int]:
    from arcade_rl.options import options_of, plain
    from arcade_rl.settings.presets import flag
    from arcade_rl.storage.saver import load_run

    game, episodes = given.pop("game"), given.pop("episodes")
    for setting, value in given.items():
        if value is not None:
            raise UsageError(f"A resumed agent keeps its settings, so {flag(setting)} cannot be given with --resume.")
    run = load_run(source)
    if game is not None and plain(game) != run.settings.game:
        raise UsageError(f"That agent learned {run.settings.game}, not {game!r}.")
    if episodes is not None:
        return run, options_of(type(run.settings))["episodes"].read(episodes)
    return run, run.episodes_due()


def _train(saver: Saver, until: int, caught: list[int]) -> None:
    run, first = saver.run, saver.run.episodes
    with progress.shown("episodes", until - first) as show:
        try:
            for _ in run.slices(until):
                show(run.episodes - first)
                if caught:
                    break
                saver.checkpoint()
        except DivergedError as error:
            if checkpoint := saver.give_up():
                raise DivergedError(f"{error} Its last checkpoint is {checkpoint}.") from None
            raise


@contextlib.contextmanager
def _save_on_failure(saver: Saver) -> Iterator[None]:
    """If the user's code or formula fails, save what was learned until then, with a result if it can be judged."""
    first_episode = saver.run.episodes
    try:
        yield
    except DivergedError:
        raise
    except Exception, SystemExit:
        if saver.run.episodes > first_episode:
            with contextlib.suppress(Exception, SystemExit):
                click.echo(f"What it had learned is saved as {printable(saver.save())}.", err=True)
        raise


def _show_settings(run: Run, as_json: bool) -> None:
    if as_json:
        return print_json({"settings": run.settings.as_dict(), "sources": run.sources})
    print_table(("setting", "value", "from"), settings_rows(run.settings, run.sources))


def _typed(path: Path) -> str:
    from arcade_rl.storage import collection

    return printable(quoted(collection.reference(path)))


def _report(run: Run, seconds: float, result: Result, path: Path, left: int) -> None:
    counts = f"{run.episodes:,} episodes ({run.steps:,} steps, seed {run.settings.seed})"
    click.echo(f"{'Stopped at' if left else 'Trained to'} {counts} in {seconds:.1f} s.")
    click.echo("\n".join(result.sentences()))
    click.echo(f"Saved to {printable(path)}")
    if left:
        click.echo(f"Go on:    arcade-rl train --resume {_typed(path)} --episodes {left}")
    click.echo(f"{'Play it:  arcade-rl play' if run.task.players == 2 else 'Watch it: arcade-rl watch'} {_typed(path)}")
