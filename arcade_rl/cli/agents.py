"""`arcade-rl agents`: the user's collection."""

import time
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import click

from arcade_rl.cli.flags import force_flag, settings_rows
from arcade_rl.cli.output import json_flag, print_json, print_table, printable, quoted
from arcade_rl.errors import ArcadeError, UsageError
from arcade_rl.options import SHEET, brief, split
from arcade_rl.paths import expanded, names_folder

if TYPE_CHECKING:
    from arcade_rl.storage.collection import Listed

HEADINGS = ("game", "algorithm", "features", "episodes")


@click.group()
def agents() -> None:
    """List, show, rename, remove, restore, export and import saved agents."""


@agents.command("list")
@json_flag
def list_agents(as_json: bool) -> None:
    """List your agents, newest first, and the starters; then your drafts, whose training is unfinished."""
    from arcade_rl.storage import collection

    listing = collection.listing()
    if as_json:
        return print_json([_facts(listed) for listed in listing])
    print_table(("name", *HEADINGS, "saved", "result"), (_row(listed) for listed in listing if not listed.is_draft))
    if drafts := [listed for listed in listing if listed.is_draft]:
        click.echo("\nDrafts. `arcade-rl train --resume NAME` finishes one.")
        print_table(("draft", *HEADINGS, "saved", "result"), map(_row, drafts))


def _clock(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def _row(listed: Listed, when: str = "") -> tuple[str, ...]:
    if listed.metadata is None:
        return listed.name, "-", "-", "-", "-", when or "-", "not an agent" if when else listed.problem
    settings = listed.metadata.settings
    return (
        listed.name,
        f"{settings.game} {settings.board}".strip(),
        settings.algorithm.partition(":")[0],
        brief(settings.features).partition(":")[0] or "-",
        f"{listed.metadata.episodes:,}",
        when or ("starter" if listed.is_starter else _clock(listed.modified)),
        listed.metadata.headline,
    )


def _facts(listed: Listed) -> dict[str, Any]:
    facts, metadata = {"name": listed.name, "path": str(listed.path)}, listed.metadata
    if metadata is None:
        return facts | {"problem": listed.problem}
    counts = {"episodes": metadata.episodes, "steps": metadata.steps, "draft": metadata.is_draft}
    return {**facts, **counts, **metadata.evaluation, "settings": metadata.settings.as_dict()}


@agents.command()
@click.argument("name", metavar="AGENT")
@json_flag
def show(name: str, as_json: bool) -> None:
    """Show an agent's result, its settings and where they came from."""
    from arcade_rl.agent import load
    from arcade_rl.judging.judge import evaluate

    agent = load(name)
    facts = {"path": str(agent.path), "episodes": agent.episodes, "steps": agent.steps, "weights": agent.weights.size}
    if as_json:
        return print_json({**facts, **agent.evaluate(), "settings": agent.settings.as_dict(), "sources": agent.sources})
    rows = [
        ("episodes planned", *row[1:]) if row[0] == "episodes" else row
        for row in settings_rows(agent.settings, agent.sources)
    ]
    print_table(("agent", name, "from" * bool(agent.sources)), [*((*fact, "") for fact in facts.items()), *rows])
    result = evaluate(agent.player)
    click.echo("\n".join([*result.sentences(), result.verdict(agent.settings)]).strip())
    if (features := split(agent.settings.features))[0] == SHEET:
        click.echo("\n".join(["", *map(printable, unquote(features[1]["text"]).expandtabs().splitlines())]))


@agents.command()
@click.argument("old")
@click.argument("new")
@force_flag
def rename(old: str, new: str, force: bool) -> None:
    """Give an agent another name."""
    from arcade_rl.storage import collection

    click.echo(printable(f"Renamed {old} to {collection.rename(old, new, force).stem}."))


@agents.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def remove(names: tuple[str, ...]) -> None:
    """Move agents to the trash, from where `restore` brings them back."""
    from arcade_rl.storage import collection

    collection.remove(*names)
    click.echo(printable(f"Removed {', '.join(names)}. To go back: arcade-rl agents restore {quoted(names[-1])}"))


@agents.command()
@click.argument("name", required=False)
@json_flag
def restore(name: str | None, as_json: bool) -> None:
    """Bring back what was last removed or replaced under a name or at a path.

    With no NAME, lists what can come back, newest first.
    """
    from arcade_rl.storage import collection

    if name is None:
        found = collection.restorable()
        if as_json:
            return print_json(
                [_facts(listed) | {"path": str(item.origin), "reason": item.reason} for item, listed in found]
            )
        rows = [_row(listed, f"{item.reason} {_clock(item.time)}") for item, listed in found]
        return print_table(("name", *HEADINGS, "when", "result"), rows) if rows else click.echo("The trash is empty.")
    path, displaced = collection.restore(name)
    if as_json:
        return print_json({"path": str(path), "displaced": displaced and str(displaced)})
    click.echo(printable(f"Restored as {collection.reference(path)}."))
    if displaced:
        click.echo(printable(f"What had taken its place is now {collection.reference(displaced)}."))


@agents.command()
@click.argument("name", metavar="AGENT")
@click.argument("file", required=False, default=".")
@click.option("--csv", is_flag=True, help="Also write NAME-weights.csv and NAME-history.csv beside it.")
@force_flag
def export(name: str, file: str, csv: bool, force: bool) -> None:
    """Copy an agent to a file or folder (by default, the current one).

    A FILE that ends in .csv gets the two tables of --csv alone.
    """
    from arcade_rl.agent import load
    from arcade_rl.lab import export
    from arcade_rl.storage import collection, saver

    source = collection.find(name)
    target = expanded(file) / source.name if names_folder(file) else expanded(file)
    tables_only = target.suffix.lower() == ".csv"
    stem = target.with_suffix("") if tables_only or target.suffix.lower() == ".npz" else target
    if csv or tables_only:
        export.claim(stem, force)
    copies = [] if tables_only else [saver.copy(source, target, force)]
    tables = export.write_tables(load(source), stem, force) if csv or tables_only else []
    for path in copies + tables:
        click.echo(printable(f"Exported to {path}"))


@agents.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--name", help="Its name in your collection, for a single file. By default, the file's.")
@force_flag
def import_agents(files: tuple[str, ...], name: str | None, force: bool) -> None:
    """Add agent files, or those in a folder, to your collection. One that fails does not stop the rest."""
    from arcade_rl.storage import saver

    paths = [
        each for path in map(expanded, files) for each in (sorted(path.rglob("[!.]*.npz")) if path.is_dir() else [path])
    ]
    if not paths:
        raise UsageError(f"There are no agent files in {', '.join(files)}.")
    if name is not None and len(paths) > 1:
        raise UsageError("--name is for a single file.")
    imported: list[str] = []
    for path in paths:
        try:
            # --force is for what was there before, not for another of these files.
            imported.append(saver.import_file(path, name, force and path.stem not in imported).stem)
            click.echo(printable(f"Imported {f'{path} ' * (len(paths) > 1)}as {imported[-1]}."))
        except ArcadeError as error:
            if len(paths) == 1:
                raise
            click.echo(printable(f"Error: {error}"), err=True)
    if len(imported) < len(paths):
        raise SystemExit(1)
