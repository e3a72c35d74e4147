"""`arcade-rl eval` and `arcade-rl solve`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from arcade_rl import progress
from arcade_rl.cli.flags import force_flag
from arcade_rl.cli.output import json_flag, print_json, print_table, printable
from arcade_rl.errors import UsageError
from arcade_rl.paths import file_to_write
from arcade_rl.signals import sigterm_as_ctrl_c

if TYPE_CHECKING:
    from arcade_rl.agent import Agent
    from arcade_rl.judging.judge import Result
    from arcade_rl.lab.grading import Row

EVERYONE = "all"


@click.command("eval")
@click.argument("names", metavar="FOLDER|AGENT...", nargs=-1, required=True)
@click.option(
    "--against",
    metavar="PLAYER",
    help="Play a match against random, win-or-block, line-counter, perfect, an agent or engine:COMMAND; "
    "or all, for a round robin.",
)
@click.option("--games", metavar="N", help="Games in a match.  [default: 100, or 20 in a round robin]")
@click.option("--seed", metavar="N", help="Seed of a match.  [default: 0]")
@click.option("--seconds", metavar="S", help="Time for each move of a match. With it, agents search.")
@click.option("--openings", metavar="FILE", help="Play each line's moves as an opening, once with each colour.")
@click.option("--board", metavar="MxN", help="Judge on this board instead of the agent's own.")
@click.option("--csv", metavar="FILE", help="Also write the ranked rows to this file.")
@click.option("--verify", is_flag=True, help="Retrain each from its settings and seed, and compare the weights.")
@click.option(
    "--budget", type=click.FloatRange(0, 1e6), default=60, metavar="SECONDS", help="For each retraining.  [default: 60]"
)
@force_flag
@json_flag
def evaluate(names: tuple[str, ...], against: str | None, board: str | None, csv: str | None, verify: bool,
             budget: float, force: bool, as_json: bool, **match: Any) -> None:  # fmt: skip
    """Judge saved agents, or every file in a folder.

    With --json, one agent gives an object and several give a list.
    """
    from arcade_rl.judging.engines import is_engine
    from arcade_rl.lab import files, grading
    from arcade_rl.storage.slot import Slot

    match, against = {key: value for key, value in match.items() if value is not None}, against and against.strip()
    slot = Slot(file_to_write(csv), force) if csv else None
    listed, folders = list(grading.files_in(names, slot.path if slot else None)), any(map(grading.is_folder, names))
    alone, judge = len(listed) == 1 and not folders, partial(_judge, against=against, match=match)
    terms = _checked_terms(against, match, alone)
    # Matches against the clock must not share the processor, and an engine must be stopped if this command is.
    in_turn = bool(terms.seconds) or is_engine(against)
    with sigterm_as_ctrl_c():
        rows = [grading.judged(*listed[0], judge, board)] if alone else grading.judge_all(listed, judge, board, in_turn)
    if against == EVERYONE:
        with progress.shown("matches", len(grading.pairings(rows))) as show:
            grading.round_robin(rows, terms, show)
    if verify:
        with progress.shown("agents retrained", len(rows)) as show:
            for done, row in enumerate(rows, 1):
                row.verified = grading.verify(row.path, budget) if row.path else ""
                show(done)
    if folders or csv or against == EVERYONE:
        rows = grading.ranked(rows)

    objects = list(map(_facts, rows))
    if as_json:
        print_json(objects[0] if alone else objects)
    else:
        _print_rows(rows, with_advice=not folders)
    if slot:
        last = "verdict", "copy", "verified", "problem", "path"
        keys = sorted(dict.fromkeys(key for each in objects for key in each), key=lambda key: key in last)
        path = slot.write(files.as_csv(keys, ([_flat(each.get(key)) for key in keys] for each in objects)))
        click.echo(f"Saved {printable(path)}", err=True)
    if not folders and any(row.problem for row in rows):
        raise SystemExit(1)


def _checked_terms(against: str | None, match: dict[str, Any], alone: bool) -> Any:
    """A mistake in the flags is refused once, and not as a mark on every row."""
    from arcade_rl.judging import engines, matches
    from arcade_rl.lab.grading import ROUND_ROBIN_GAMES
    from arcade_rl.options import build, plain
    from arcade_rl.storage import collection

    if against == EVERYONE and alone:
        raise UsageError("A round robin needs two or more agents.")
    if against == EVERYONE and {"seconds", "openings"} & match.keys():
        raise UsageError("A round robin has random openings and no search, so leave out --seconds and --openings.")
    if against not in (None, EVERYONE) and plain(against) not in matches.OPPONENTS and not engines.is_engine(against):
        collection.find(str(against))
    numbers = {key: value for key, value in match.items() if key != "openings"}
    return build(matches.Terms, {"games": ROUND_ROBIN_GAMES, "seed": 0} | numbers, "setting")


def _judge(agent: Agent, against: str | None, match: dict[str, Any]) -> Result | None:
    from arcade_rl.judging.judge import evaluate
    from arcade_rl.judging.matches import BASELINE, MatchResult

    if against is None and not match:
        return evaluate(agent.player)
    if agent.run.task.players < 2:
        raise UsageError(f"--against, --games and --seed are for matches, and {agent.settings.game} has no opponent.")
    return None if against == EVERYONE else MatchResult(**agent.match(against or BASELINE, **match))


def _facts(row: Row) -> dict[str, Any]:
    figures = row.result.figures() | {"verdict": row.result.fault()} if row.result else {}
    known = {"rank": row.rank, "agent": row.name, "path": row.path and str(row.path), "game": row.game}
    remarks = {"copy": row.copy, "verified": row.verified, "problem": row.problem}
    return {key: value for key, value in known.items() if value} | row.counts | figures | remarks


def _flat(value: Any) -> Any:
    return " ".join(map(str, value)) if isinstance(value, list) else value


def _print_rows(rows: list[Row], with_advice: bool) -> None:
    several = len({row.game for row in rows if row.result}) > 1
    first: list[dict[str, Any]] = [
        {"rank": row.rank, "agent": row.name, "game": row.game * (several and bool(row.rank))}
        | {key: f"{row.counts[key]:,}" for key in ("episodes", "features") if row.counts.get(key) is not None}
        | (row.result.columns() if row.result else {})
        for row in rows
    ]
    last: list[dict[str, Any]] = [
        {
            "verdict": row.result and row.result.fault(),
            "copy": row.copy,
            "verified": row.verified,
            "problem": row.problem,
        }
        for row in rows
    ]
    cells = [start | end for start, end in zip(first, last, strict=True)]
    headings = [
        key
        for key in dict.fromkeys(key for row in (*first, *last) for key in row)
        if any(row.get(key) for row in cells)
    ]
    print_table(headings, ([row.get(heading) or "-" for heading in headings] for row in cells))
    for row in rows if with_advice else ():
        if row.result and row.settings and row.result.fault():
            click.echo(printable(f"{row.name}: {row.result.advice(row.settings)}"), err=True)


@click.command()
@click.option("--out", required=True, metavar="FILE", help="The .npz file to write.")
@force_flag
def solve(out: str, force: bool) -> None:
    """Solve mountain car by value iteration.

    This makes the optimum that ships as assets/mountain-car-optimum.npz.
    """
    from arcade_rl.games.mountain_car import MountainCar
    from arcade_rl.judging.car import car_score
    from arcade_rl.judging.solvers import value_iteration
    from arcade_rl.storage.slot import Slot
    from arcade_rl.training.player import Player

    slot, solution = Slot(file_to_write(out), force), value_iteration.solve()
    score = car_score(Player(MountainCar(), solution))
    click.echo(f"Score {score:.2f}. Saved to {slot.write(value_iteration.encode(solution, score))}")
