"""The commands that open the app."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arcade_rl import progress
from arcade_rl.cli.flags import force_flag
from arcade_rl.cli.output import printable
from arcade_rl.errors import UsageError
from arcade_rl.paths import expanded, file_to_write
from arcade_rl.signals import caught_signals

if TYPE_CHECKING:
    from arcade_rl.games.task import Task

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


def open_app(screen: str = "home", **request: Any) -> None:
    with caught_signals() as caught:
        from arcade_rl.app.window import App

        saved = App(screen, **request).run(lambda: bool(caught))
    for path in saved:
        click.echo(f"Saved to {printable(path)}")
    if caught:
        raise SystemExit(128 + caught[0])


def _opened(agent: str) -> tuple[Path, Task]:
    """An agent's file and its task. One that cannot be opened is refused before there is a window."""
    from arcade_rl.storage import collection

    path = collection.find(agent)
    from arcade_rl.storage.saver import load_run

    return path, load_run(path).task


@click.command()
@click.argument("agent", required=False)
def play(agent: str | None) -> None:
    """Play against an agent, or race a car.

    By default it is the board agent that you chose last, else your newest finished one, else a starter.
    """
    if agent is None:
        return open_app("play")
    path, task = _opened(agent)
    from arcade_rl.app.screens import playing

    if (request := playing(task)) is None:
        raise UsageError(f"An agent for {task.name} can be watched but not played. Use: arcade-rl watch")
    open_app(agent=path, **request)


@click.command()
@click.argument("agent", required=False)
@click.option("--record", metavar="FILE.gif", help="Write one episode to a GIF instead. Needs no display.")
@force_flag
def watch(agent: str | None, record: str | None, force: bool) -> None:
    """Watch an agent (by default your newest finished one, else a starter)."""
    if agent is None:
        from arcade_rl.storage.saver import first_that_opens

        agent = str(first_that_opens(lambda saved: True)[0])
    path, task = _opened(agent)
    if record is None:
        from arcade_rl.app.screens import watching

        return open_app(watching(task), agent=path)
    from arcade_rl.app.play.recording import record_episode

    click.echo(f"Recorded to {printable(record_episode(path, file_to_write(record), force))}")


@click.command()
@click.argument("name", metavar="[NAME|FILE.toml]", required=False)
@click.option("--export", type=expanded, metavar="DIR", help="Write each step as a slide instead. Needs no display.")
@click.option("--present", is_flag=True, help="Open it in presenting mode, with large text.")
@force_flag
def lesson(name: str | None, export: Path | None, present: bool, force: bool) -> None:
    """Give a lesson, or export its slides.

    With no NAME, lists the lessons.
    """
    from arcade_rl.app.lessons import lesson as lessons

    if name is None:
        if export:
            raise UsageError("Name the lesson to export. `arcade-rl lesson` lists them.")
        listing = lessons.listing()
        for listed in listing:
            name = listed.name.ljust(max(len(each.name) for each in listing))
            click.echo(printable(f"{name}  {listed.title}. {listed.summary}".rstrip()))
        return
    found = lessons.read(path := lessons.find(name))
    if export is None:
        return open_app("lessons", presenting=present, lesson=found)
    from arcade_rl.app.lessons import slides

    with progress.shown("slides", len(found.steps)) as show:
        written = slides.export(found, lessons.NUMBERED.sub("", path.stem), export, force, show)
    for path in written:
        click.echo(f"Saved {printable(path)}")
