"""The `arcade-rl` command. Each command parses, calls and prints; heavy imports wait until one runs."""

import contextlib
import io
import logging
import sys
from typing import Any

import click

from arcade_rl.cli import agents, catalogue, engine, evaluate, lab, predict, train, window
from arcade_rl.cli.output import SPELT_OUT, printable
from arcade_rl.errors import ArcadeError, UsageError, convert_exit, describe, users_line
from arcade_rl.plugins import load as load_plugin
from arcade_rl.progress import in_command
from arcade_rl.signals import Terminated


class _Notices(logging.Handler):
    """What the library has to say along the way, such as that it is compiling."""

    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(OSError):
            print(printable(record.getMessage()), file=sys.stderr)  # Not `echo`, which would cut into a progress bar.


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        """Turn each failure into one line and its exit code."""
        try:
            with in_command():
                return super().invoke(context)
        except BrokenPipeError:
            raise  # Click then leaves quietly, as `| head` expects.
        except (ArcadeError, MemoryError, OSError) as error:
            click.echo(f"Error: {printable(error) or 'There is not enough memory.'}", err=True)
            context.exit(2 if isinstance(error, UsageError) else 1)
        except click.UsageError as error:
            if not isinstance(error, click.exceptions.NoArgsIsHelpError):
                error.ctx = None  # Leaves out the usage lines.
            raise
        except KeyboardInterrupt as stop:
            context.exit(143 if isinstance(stop, Terminated) else 130)
        except SystemExit as error:
            if not users_line(error):
                raise
            click.echo(f"Error: {printable(convert_exit(error))}", err=True)
            context.exit(1)
        except Exception as error:
            if not users_line(error):
                raise
            click.echo(f"Error: {printable(describe(error))}", err=True)
            context.exit(1)


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="arcade-rl")
@click.option(
    "--plugin", "plugins", metavar="FILE.py", multiple=True, help="Run this file first, for what it registers."
)
@click.pass_context
def main(context: click.Context, plugins: tuple[str, ...]) -> None:
    """See reinforcement learning with function approximation work.

    With no command, opens the app.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=SPELT_OUT)  # Not every console has Greek letters.
    logging.getLogger("arcade_rl").handlers = [_Notices()]
    for plugin in plugins:
        load_plugin(plugin)
    if context.invoked_subcommand is None:
        window.open_app()


for _command in (
    train.train,
    evaluate.evaluate,
    evaluate.solve,
    engine.engine,
    agents.agents,
    catalogue.catalogue,
    predict.predict,
    lab.compare,
    lab.sweep,
    lab.figure,
    lab.prepare,
    window.play,
    window.watch,
    window.lesson,
):
    main.add_command(_command)
