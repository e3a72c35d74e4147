"""Training on a sheet, and finding out what it can and cannot do. Nothing found here reaches training."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from arcade_rl.agent import Agent
from arcade_rl.app.views.state_map import plane_of
from arcade_rl.app.workshop import editing
from arcade_rl.errors import DivergedError, describe
from arcade_rl.features.sheets.family import Formulas
from arcade_rl.judging.car import optimal_car
from arcade_rl.judging.judge import Result, evaluate
from arcade_rl.judging.solvers import minimax
from arcade_rl.settings.config import sheet_setting
from arcade_rl.training.player import Player, linear_player
from arcade_rl.training.run import Run
from arcade_rl.training.start import start_chosen

SEED, FIRST_RESULT_SECONDS = 0, 0.4
SIDE, FIT_SIDE = 97, 49
MOST_PAIRS = 12


class Confusion(NamedTuple):
    """Two moves with the same φ, of which one loses and the other does not."""

    cells: np.ndarray
    losing: int
    sound: int


@dataclass(frozen=True)
class Study:
    """What is known so far about one text. It fills up as the work goes on."""

    text: str
    label: str
    formulas: Formulas | None = None
    player: Player | None = None
    result: Result | None = None
    agent: Agent | None = None
    """Once training has finished."""
    problem: str = ""
    remarks: dict[str, str] = field(default_factory=dict)
    without: dict[str, str] = field(default_factory=dict)
    """For each formula, the result of training without it."""
    confusions: tuple[int, list[Confusion]] | None = None
    misfit: np.ndarray | None = None
    """[x, v]: the best possible fit of the optimal cost-to-go, less that cost."""
    done: bool = False


def chosen(game: str, text: str, label: str) -> dict[str, str]:
    """The same as `arcade-rl train GAME --features SHEET --seed 0`."""
    return {"game": game, "features": sheet_setting(text, label), "seed": str(SEED)}


def studies(game: str, text: str, label: str) -> Iterator[Study]:
    """Yields what is known, many times a second, so that the caller can show it or give up."""
    study = Study(text, label)
    try:
        run = start_chosen(**chosen(game, text, label))
        family: Any = run.settings.family(run.task)
        study, due = replace(study, formulas=Formulas(family, run.task)), time.monotonic() + FIRST_RESULT_SECONDS
        for _ in _training(run):
            if time.monotonic() > due:
                player = run.player(frozen=True)
                study, due = replace(study, player=player, result=evaluate(player)), time.monotonic() + 1
            yield study
        agent = Agent(run)
        yield (study := replace(study, player=agent.player, result=evaluate(agent.player), agent=agent))
        yield (study := replace(study, remarks=_remarks(study)))
        yield (
            study := replace(
                study, **({"confusions": _confusions(study)} if run.task.board else {"misfit": _misfit(run)})
            )
        )
        for name in family.sheet.features:
            for lost in _without(game, study, name):
                yield (study := replace(study, without=study.without | lost))
    except Exception as error:
        study = replace(study, problem=describe(error).removeprefix(f"{label}: "))
    yield replace(study, done=True)


def _training(run: Run) -> Iterator[None]:
    yield
    yield from run.slices(run.settings.episodes)


def _without(game: str, study: Study, name: str) -> Iterator[dict[str, str]]:
    assert study.formulas is not None
    if len(study.formulas.names) > 1:
        run = start_chosen(**chosen(game, editing.without(study.text, editing.FEATURES, name), study.label))
        try:
            yield from ({} for _ in _training(run))
            yield {name: evaluate(run.player()).headline()}
        except DivergedError:
            yield {name: "it diverges"}


def _everywhere(player: Player, weights: np.ndarray) -> np.ndarray:
    """The values that these weights give to every move of 3x3, or over a grid of the car's states."""
    task: Any = player.task
    if task.board:
        return linear_player(task, player.linear[1], weights).values(minimax.solve().boards)
    probe = linear_player(task, player.linear[1], weights.repeat(len(task.actions)))
    return probe.values(plane_of(task).grid(SIDE))[:, 0]


def shape_of(formulas: Formulas, player: Player, formula: int) -> np.ndarray:
    """A formula's value everywhere. The features of a block each count for a different share, to tell them apart."""
    weights, (first, last) = np.zeros(formulas.firsts[-1]), formulas.firsts[formula : formula + 2]
    weights[first:last] = np.random.default_rng(0).uniform(0.15, 1, last - first) if last - first > 1 else 1
    return _everywhere(player, weights)


def _remarks(study: Study) -> dict[str, str]:
    assert study.formulas is not None and study.player is not None
    remarks, seen = {}, dict[bytes, str]()
    for formula, name in enumerate(study.formulas.names):
        values = shape_of(study.formulas, study.player, formula)
        values = values[~np.isnan(values)]
        # A multiple of another feature adds nothing either.
        key = (np.round(values / (values[abs(values).argmax()] or 1), 9) + 0.0).tobytes()
        if not values.any():
            remarks[name] = "always 0"
        elif key in seen:
            remarks[name] = f"duplicates {seen[key]}"
        elif not np.ptp(values):
            remarks[name] = "constant"
        seen.setdefault(key, name)
    return remarks


def _confusions(study: Study) -> tuple[int, list[Confusion]]:
    """How many positions have such a pair, and some early ones. With random weights, only equal φ value alike."""
    assert study.formulas is not None and study.player is not None
    solution, sizes = minimax.solve(), study.player.linear[1].layout.vector(np.ones(study.formulas.firsts[-1]))
    values = _everywhere(study.player, sizes * np.random.default_rng(0).normal(size=len(sizes)))
    alike = values[:, :, None] == values[:, None, :]
    pairs = alike & (solution.results < 0)[:, :, None] & (solution.results >= 0)[:, None, :]
    rows = np.flatnonzero(pairs.any(axis=(1, 2)))
    shown = rows[:: max(len(rows) // (4 * MOST_PAIRS), 1)][:MOST_PAIRS]
    return len(rows), [Confusion(solution.boards[row], *np.argwhere(pairs[row])[0].tolist()) for row in shown]


def _misfit(run: Run) -> np.ndarray:
    from arcade_rl.lab.fitting import design_matrix, least_squares

    task: Any = run.task
    states, features = plane_of(task).grid(FIT_SIDE), run.settings.family(task).features(task, actions=1)
    design = design_matrix(replace(features, coder=features.coder.basis), states)
    costs = -optimal_car().values(states).max(axis=1)
    fitted = design @ least_squares(design, costs, np.full(len(costs), 1 / len(costs)), 0.0)
    return (fitted - costs).reshape(FIT_SIDE, FIT_SIDE)
