"""What every registered algorithm and feature family promises."""

import numpy as np
import pytest

import arcade_rl
from arcade_rl.compiling.kernels import Always, Never, following
from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.games.tic_tac_toe import TicTacToe
from arcade_rl.lab.prediction import Prediction
from arcade_rl.learners.parts.method import LinearMethod
from arcade_rl.registry import ALGORITHMS, FEATURES, PREDICTORS
from arcade_rl.settings import presets
from arcade_rl.storage.saver import load_run
from arcade_rl.training import loop
from arcade_rl.training.start import start

ONLINE = [name for name in ALGORITHMS if issubclass(ALGORITHMS.load(name), LinearMethod)]
CAR_FAMILIES = [name for name in FEATURES if FEATURES.parse(name).suits(MountainCar())]
BOARD_FAMILIES = [name for name in FEATURES if FEATURES.parse(name).suits(TicTacToe())]
CASES = [
    *(("mountain-car", name, "tiles") for name in ONLINE),
    *(("mountain-car", "sarsa", name) for name in CAR_FAMILIES if name != "tiles"),
    *(("tic-tac-toe", name, "threats") for name in ONLINE),
    *(("tic-tac-toe", "expected-sarsa", name) for name in BOARD_FAMILIES if name != "threats"),
]
STATES = {"mountain-car": [-0.5, 0.001], "tic-tac-toe": "X...O...X"}
WEAKER = {"monte-carlo"}


def check_slices_and_saves(chosen, episodes):
    whole = arcade_rl.train(**chosen, episodes=episodes)
    run, rng = start(presets.resolve({**chosen, "episodes": episodes})), np.random.default_rng(0)
    for _ in range(3):
        run.advance(int(rng.integers(1, whole.steps // 4)))
        run.inspect_step()
        agent = arcade_rl.Agent(run)
        agent.evaluate()
        run = load_run(agent.save("slice.npz", force=True))
        np.testing.assert_array_equal(run.weights, agent.weights)
    run.advance(10**9, episodes)
    np.testing.assert_array_equal(run.weights, whole.weights)
    np.testing.assert_array_equal(run.history.means(), whole.history)
    return whole


def check_same_bits(make, steps=120):
    """Compiled, in plain Python, and changed over part-way."""
    arrays = []
    for policies in ((Always(), Always()), (Never(), Never()), (Never(), Always())):
        run = make()
        for policy in policies:
            with following(policy):
                run.advance(steps // 2)
        arrays.append({name: array.tobytes() for name, array in run.arrays().items()} | run.progress())
    assert arrays[0] == arrays[1] == arrays[2] and run.weights.any()


@pytest.mark.parametrize(("game", "algorithm", "features"), CASES)
def test_contract(game, algorithm, features):
    chosen = {"game": game, "algorithm": algorithm, "features": features, "seed": 7}
    traced = {**chosen, "lam": None if "lam" in ALGORITHMS.load(algorithm).unused else 0.7}
    check_same_bits(lambda: start(presets.resolve(traced | {"max_steps": 50})))
    agent = check_slices_and_saves(traced, 40)

    values, explained = agent.values(STATES[game]), agent.explain(STATES[game])
    assert {action: sum(terms.values()) for action, terms in explained.items()} == pytest.approx(
        {action: value for action, value in enumerate(values) if not np.isnan(value)}
    )
    assert agent.act(STATES[game]) == np.nanargmax(values)
    np.testing.assert_array_equal(agent.values([STATES[game]] * 2), [values, values])


@pytest.mark.thorough
@pytest.mark.parametrize(("game", "algorithm", "features"), CASES)
def test_each_learns_on_its_defaults(game, algorithm, features):
    result = arcade_rl.train(game, algorithm=algorithm, features=features, seed=7).evaluate()
    if game == "mountain-car":
        assert result["score"] <= (150 if WEAKER & {algorithm, features} else 110)
    else:
        assert result["unbeatable"] == (features != "lines")


@pytest.mark.parametrize(
    "chosen",
    [
        {"preset": "quick", "algorithm": "q-learning:replay=2"},
        {"algorithm": "greedy-gq", "features": "normalised-rbf"},
        {"algorithm": "fitted-q:round=50,buffer=100,trial_every=9"},
        {"algorithm": "fitted-q:regressor=trees,round=50,buffer=100,trial_every=9"},
        {"algorithm": "fitted-q:regressor=kernel,round=50,buffer=100,trial_every=9"},
        {"algorithm": "dqn:layers=8,round=50,buffer=100,updates=2,trial_every=9"},
    ],
    ids=lambda chosen: chosen["algorithm"][:24],
)
def test_other_kinds_of_run_give_the_same_bits_compiled_or_not(chosen):
    check_same_bits(lambda: start(presets.resolve({"game": "mountain-car", "seed": 7, **chosen})))


@pytest.mark.parametrize("algorithm", PREDICTORS)
def test_prediction_gives_the_same_bits_compiled_or_not(algorithm):
    lam = None if "lam" in PREDICTORS.load(algorithm).unused else 0.5
    check_same_bits(lambda: Prediction("random-walk", algorithm=algorithm, lam=lam, epsilon=0.2, seed=7).run, 600)


def test_replay_resumes_exactly():
    check_slices_and_saves({"game": "mountain-car", "preset": "quick", "seed": 1}, 6)


def test_hashed_tiles_grow_with_visits_and_learn_what_tiles_learn():
    chosen = {"algorithm": "sarsa", "lam": 0.9, "episodes": 60, "seed": 0}
    plain, hashed = (
        arcade_rl.train("mountain-car", features=f"{name}:tilings=8,tiles=100", **chosen)
        for name in ("tiles", "hashed-tiles")
    )
    assert 3 * 1024 < hashed.weights.size < plain.weights.size
    assert hashed.values([-0.5, 0]) == pytest.approx(plain.values([-0.5, 0])) and hashed.steps == plain.steps


def test_a_nearly_full_table_of_hashed_tiles_does_not_chop_the_run_into_single_steps(monkeypatch):
    run, calls = arcade_rl.train("mountain-car", features="hashed-tiles:tilings=6,tiles=11", episodes=0, seed=0).run, []
    advance = loop.advance
    monkeypatch.setattr(loop, "advance", lambda *given, **named: calls.append(1) or advance(*given, **named))
    run.advance(100_000)
    assert run.steps == 100_000 and len(calls) < 5
