"""`arcade-rl engine`."""

import gc
import io
import logging
import sys
from typing import cast

import click

from arcade_rl.errors import UsageError


@click.command()
@click.argument("name", metavar="[AGENT]", default="starter-gomoku")
def engine(name: str) -> None:
    """Play for a tournament manager, over the Gomocup protocol on stdin and stdout.

    The agent, by default starter-gomoku, searches for as long as the manager allows.
    """
    from arcade_rl.playing.brain import Brain
    from arcade_rl.playing.gomocup import read_lines
    from arcade_rl.storage import collection
    from arcade_rl.storage.saver import load_run

    # Piskvork reads stderr and stdout from one pipe, and takes any line without a keyword for a move.
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(logging.Formatter("MESSAGE %(message)s"))
    logging.getLogger("arcade_rl").handlers = [handler]
    run = load_run(collection.find(name))
    if not run.settings.board:
        raise UsageError(f"{name} learned {run.settings.game}, which has no board.")
    for answer in Brain(run).answers(read_lines(cast(io.BufferedIOBase, sys.stdin.buffer))):
        click.echo(answer)
    gc.freeze()  # A manager allows about a second after END, and collecting Numba's objects at exit takes much of it.
