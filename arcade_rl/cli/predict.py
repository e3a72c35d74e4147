"""`arcade-rl predict`."""

from typing import TYPE_CHECKING, Any

import click

from arcade_rl import progress
from arcade_rl.cli.flags import force_flag, setting_flags
from arcade_rl.cli.output import json_flag, print_json, printable
from arcade_rl.errors import DivergedError, UsageError
from arcade_rl.paths import file_to_write
from arcade_rl.registry import PREDICTION_TASKS, PREDICTORS

if TYPE_CHECKING:
    from arcade_rl.lab.prediction import Prediction

TABLES, PLOTS = ("", "csv", "txt"), ("png", "svg", "pdf", "jpg", "jpeg")
FAR_ABOVE_FLOOR = 9
"""TD's own fixed point can lie a few times above the floor. This is three times as large in RMS."""


@click.command(epilog=f"TASK is one of {', '.join(PREDICTION_TASKS)}.")
@click.argument("task", required=False)
@click.option("--algorithm", metavar="NAME[:key=value,...]", help=f"One of {', '.join(PREDICTORS)}.  [default: td]")
@click.option(
    "--policy",
    "--agent",
    metavar="AGENT|CHANCE",
    help="The car's driver (by default the starter), or the walk's chance of going right (0.5).",
)
@click.option("--epsilon", metavar="NUMBER", help="The behaviour's share of random actions. Above 0 is off policy.")
@setting_flags(without=("preset", "projection", "algorithm", "epsilon", "board", "in-a-row"))
@click.option("--steps", metavar="N", help="Stop after this many steps, instead of a number of episodes.")
@click.option("--config", metavar="FILE.toml", help="Read settings from a file; flags override it.")
@click.option(
    "--out", metavar="FILE", help="Write the learning curve here: as a table (.csv) or a plot (.png, .svg, .pdf)."
)
@force_flag
@json_flag
def predict(task: str | None, out: str | None, force: bool, as_json: bool, **given: Any) -> None:
    """Learn the values of a given policy, and report their error."""
    from arcade_rl.lab import files
    from arcade_rl.lab.prediction import Prediction
    from arcade_rl.storage.slot import Slot

    kind = "" if out is None else file_to_write(out).suffix.lower().lstrip(".")
    if kind not in (*TABLES, *PLOTS):
        raise UsageError(f"--out writes a table (.csv) or a plot (.{', .'.join(PLOTS)}), not a .{kind[:20]} file.")
    prediction = Prediction(task, **given)
    slot = None if out is None else Slot(file_to_write(out), force)
    with progress.shown(prediction.unit, prediction.total) as show:
        result = prediction.learn(show).summary()
    if slot:
        rows = ((int(done), error, prediction.floor) for done, error in prediction.curve)
        table = files.as_csv((prediction.unit, "value_error", "floor"), rows)
        path = slot.write(files.as_image(prediction.figure(), kind) if kind in PLOTS else table)
        click.echo(f"Saved {printable(path)}", err=True)
    if as_json:
        print_json(result)
    else:
        _report(result)
        if advice := _get_advice(prediction):
            click.echo(advice)
    # On Baird's task divergence is the lesson, not a failure.
    if prediction.diverged and prediction.settings.game != "baird":
        raise DivergedError(prediction.run.divergence())


def _report(result: dict[str, Any]) -> None:
    settings = result["settings"]
    click.echo(
        f"{settings['algorithm'].partition(':')[0]} on {settings['game']}, {'on' if result['on_policy'] else 'off'} "
        f"policy, {'diverged after ' * result['diverged']}{result['steps']:,} steps "
        f"(episodes {result['episodes']:,}, seed {settings['seed']})."
    )
    for label, key in (("Value error", "value_error"), ("Its floor", "floor"), ("Bellman error", "bellman_error")):
        if result[key] is not None:
            click.echo(f"{label:<16}{result[key]:.4g} (RMS {result[f'rms_{key}']:.4g})")
    if result["largest_weight"] is not None:
        click.echo(f"{'Largest weight':<16}{result['largest_weight']:.4g}")


def _get_advice(prediction: Prediction) -> str:
    """Return what is wrong with the error and what to try, or "" if it is near its floor."""
    first_error = prediction.curve[0, 1]
    error = prediction.error
    unused = prediction.run.method.ignored()
    if prediction.is_unstable and error <= first_error:
        return (
            "The values are diverging in expectation, though this short run does not show it: off policy, most "
            "updates have an importance ratio of 0. Try more steps."
        )
    if prediction.is_diverging:
        return f"The error has grown from {first_error:.4g}: the values are diverging."
    if error <= max(FAR_ABOVE_FLOOR * prediction.floor, first_error / 100):
        return ""
    if error > first_error and "alpha" not in unused:
        return f"The error has grown from {first_error:.4g}. Try a smaller alpha."
    changes = [f"more {prediction.unit}"]
    changes += ["a larger lambda"] * ("lam" not in unused and prediction.settings.lam < 1)
    changes += ["a smaller epsilon, since importance ratios add variance"] * (not prediction.on_policy)
    return f"That is far above the floor. Try {', or '.join(changes)}."
