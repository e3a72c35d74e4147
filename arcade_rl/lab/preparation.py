"""Compiling ahead of time, by doing a little of each kind of work."""

import contextlib
import typing
from collections.abc import Iterator
from typing import Any

from arcade_rl import extras
from arcade_rl.compiling.kernels import Always, following
from arcade_rl.errors import ArcadeError
from arcade_rl.games.tic_tac_toe import TicTacToe
from arcade_rl.judging import matches
from arcade_rl.judging.judge import judge_of
from arcade_rl.lab import fit_study
from arcade_rl.lab.figures import FIGURES, figure, is_average
from arcade_rl.learners.parts.batch_method import BatchMethod
from arcade_rl.options import options_of
from arcade_rl.playing import search
from arcade_rl.registry import ALGORITHMS, GAMES, PREDICTION_TASKS, PREDICTORS
from arcade_rl.settings import presets
from arcade_rl.settings.config import sheet_setting
from arcade_rl.settings.model import families_for
from arcade_rl.training.start import start_chosen

Choice = dict[str, Any]
SHORT_ROUND = "round=20,trial_every=1"
SOME_LAMBDAS = 0, 0.5
"""Traces are compiled only if λ is above 0."""


def likely() -> list[Choice]:
    """What the app's first screens need, and then whatever is one choice away from them."""
    games = [{"game": game} for game in GAMES]
    first = [{**game, "preset": name} for game in games for name in presets.presets(game["game"])]
    first.sort(key=lambda choice: choice["preset"] != "classroom")
    algorithms = [{**game, "algorithm": name} for name in _algorithms(batch=False) for game in games]
    openers = {"mountain-car": {"algorithm": "sarsa"}}
    features = [
        {**game, **openers.get(game["game"], {}), "features": name}
        for game in games
        for name in families_for(GAMES.load(game["game"]).configured())
    ]
    return [*first, *_sheets(), *games, *_lessons(), *algorithms, *features]


def _sheets() -> list[Choice]:
    """Any sheet stands for all the others of its game."""
    return [{"game": game, "features": sheet_setting(f'game = "{game}"\n[features]\nbias = "1"', "")} for game in GAMES]


def everything() -> list[Choice]:
    return [*likely(), *_control(), *_prediction(), *_gymnasium(), *({"figure": name} for name in FIGURES)]


def _algorithms(batch: bool) -> list[str]:
    return [name for name in ALGORITHMS if issubclass(ALGORITHMS.load(name), BatchMethod) == batch]


def _control() -> Iterator[Choice]:
    regressors = options_of(ALGORITHMS.load("fitted-q"))["regressor"].kind.values  # type: ignore[attr-defined]
    for game in GAMES:
        task = GAMES.load(game).configured()
        for board in ({}, {"board": "4x4"}) if task.board else ({},):
            sheets = [choice["features"] for choice in _sheets() if choice["game"] == game]
            for features in [*families_for(task), *sheets]:
                chosen = {"game": game, **board, "features": features}
                for name in _algorithms(batch=False):
                    lams = (None,) if "lam" in ALGORITHMS.load(name).unused else SOME_LAMBDAS
                    yield from ({**chosen, "algorithm": name, "lam": lam} for lam in lams)
                yield {**chosen, "algorithm": f"fitted-q:{SHORT_ROUND}"}
        yield from ({"game": game, "algorithm": f"fitted-q:regressor={name},{SHORT_ROUND}"} for name in regressors)
        yield {"game": game, "algorithm": f"lspi:{SHORT_ROUND}"}
        if extras.is_installed("deep"):
            yield {"game": game, "algorithm": f"dqn:{SHORT_ROUND}"}


def _prediction() -> Iterator[Choice]:
    for task in PREDICTION_TASKS:
        for name in PREDICTORS:
            lams = (None,) if "lam" in PREDICTORS.load(name).unused else SOME_LAMBDAS
            yield from ({"task": task, "algorithm": name, "lam": lam} for lam in lams)


def _gymnasium() -> list[Choice]:
    names = "CartPole-v1", "Acrobot-v1", "MountainCar-v0", "FrozenLake-v1", "Blackjack-v1"
    return [{"game": f"gym:{name}"} for name in names if extras.is_installed("gym")]


def _lessons() -> list[Choice]:
    """What the course needs beyond the app's first screens."""
    walks = [{"task": "random-walk", "algorithm": name} for name in ("monte-carlo", "td", "n-step-td", "lstd")]
    stars = [{"task": "baird", "algorithm": name} for name in ("td", "gtd2", "tdc", "monte-carlo")]
    tables = [{**star, "features": "table"} for star in stars[:3]]
    textbook = {"game": "mountain-car", "preset": "textbook"}
    changes = [{"features": "aggregation"}, {"algorithm": "expected-sarsa"}, {"algorithm": "greedy-gq"}]
    batches = (f"{name},{SHORT_ROUND}" for name in ("lspi:iterations=1", "fitted-q:regressor=trees"))
    return [
        *({**textbook, **change} for change in changes),
        *({"fit": name} for name in typing.get_args(fit_study.Family)),
        *walks,
        {**walks[1], "lam": 0.5},
        *stars,
        *tables,
        {"game": "mountain-car", "preset": "classroom", "projection": "kernel-pca:dims=2"},
        *({"game": "mountain-car", "algorithm": name} for name in batches),
    ]


def prepare(choice: Choice) -> None:
    """Compile all that training, judging and playing with this choice would. One that cannot be had is passed over."""
    with following(Always()), contextlib.suppress(ArcadeError):
        if "figure" in choice:
            figure(choice["figure"], 2 if is_average(choice["figure"]) else None)
            return
        if "fit" in choice:
            for dimensions in (1, 2):
                fit_study.study(fit_study.Setup(features=choice["fit"], dimensions=dimensions, count=2))
            return
        if "task" in choice:
            from arcade_rl.lab.prediction import Prediction

            Prediction(steps=1, **choice).learn().summary()
            return
        run = start_chosen(**choice)
        run.advance(20)
        player, judge = run.player(), judge_of(run.task)
        optimal = [best] if (best := judge.optimal()) else []
        for variant in (variant for each in (player, *optimal) for variant in each.variants):
            variant.load()
        if isinstance(run.task, TicTacToe):
            run.task.is_over(run.game.state)
            search.variant(player).load()
            for name in (matches.BASELINE, matches.YARDSTICK):
                matches.match(player, matches.opponent(name, run.task), games=2)
