"""What every batch method promises, and that each one learns."""

import json
import subprocess
import sys

import numpy as np
import pytest

import arcade_rl
from arcade_rl import Agent, DivergedError, SaveError, UsageError
from arcade_rl.settings import presets
from arcade_rl.storage import agent_file
from arcade_rl.training.player import Player
from arcade_rl.training.start import start

SMALL = "round=150,buffer=600,trial_every=2"
CAR = {"game": "mountain-car", "max_steps": 7, "exploring_starts": 0.8}
BOARD = {"game": "tic-tac-toe"}
CASES = {
    "ridge": CAR | {"algorithm": f"fitted-q:{SMALL}", "features": "hashed-tiles:tilings=4,tiles=8,slots=16"},
    "trees": CAR | {"algorithm": f"fitted-q:regressor=trees,{SMALL}"},
    "kernel": CAR | {"algorithm": f"fitted-q:regressor=kernel,{SMALL}"},
    "dqn": CAR | {"algorithm": f"dqn:{SMALL}"},
    "board-trees": BOARD | {"algorithm": f"fitted-q:regressor=trees,{SMALL}"},
    "board-dqn": BOARD | {"algorithm": f"dqn:{SMALL}"},
}


def new_run(case, **changes):
    return start(presets.resolve({"seed": 3, **CASES[case], **changes}))


def saved(case, name="agent.npz"):
    run = new_run(case)
    run.advance(700)
    return Agent(run).save(name)


@pytest.mark.long
@pytest.mark.parametrize("case", CASES)
def test_slicing_looking_and_resuming_change_nothing(case):
    whole, pieces = new_run(case), new_run(case)
    whole.advance(1000)
    for number, steps in enumerate([0, 1, 148, 1, 3, 500, 347]):
        pieces.advance(steps)
        pieces = arcade_rl.load(Agent(pieces).save(f"{number}.npz")).run
    assert pieces.progress() == whole.progress()
    np.testing.assert_equal(pieces.arrays(), whole.arrays())
    assert whole.status() | {"loss": "", "best round": ""} == {
        "round": "6",
        "buffer": "600 of 600",
        "loss": "",
        "best round": "",
    }
    assert not hasattr(whole, "inspect_step")


def test_it_plays_the_best_snapshot_and_trains_on_from_the_latest(monkeypatch):
    run, state, latest = new_run("trees"), np.array([-0.5, 0.0]), []
    scores = iter([1.0, 5.0, 2.0])
    monkeypatch.setattr("arcade_rl.training.batch_run.trial_score", lambda player, rng: next(scores))
    for _ in range(6):
        run.advance(150)
        latest.append(Player(run.task, run.q).values(state))
    agent = arcade_rl.load(Agent(run).save())
    assert agent.run.status()["best round"] == "4"
    assert np.array_equal(agent.values(state), latest[3])
    assert np.array_equal(Player(run.task, agent.run.q).values(state), latest[5])
    assert latest[5].max() < latest[3].min()


def test_a_round_broken_off_by_ctrl_c_is_made_up(monkeypatch):
    whole, broken = new_run("trees"), new_run("trees")
    whole.advance(500)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("arcade_rl.training.batch_run.trial_score", interrupt)
        broken.advance(500)
    resumed = arcade_rl.load(Agent(broken).save()).run
    resumed.advance(500 - resumed.steps)
    np.testing.assert_equal(resumed.arrays(), whole.arrays())


def test_only_ridge_explains_itself():
    ridge, state = arcade_rl.load(saved("ridge")), [-0.5, 0.0]
    assert [sum(parts.values()) for parts in ridge.explain(state).values()] == pytest.approx(ridge.values(state))
    with pytest.raises(UsageError, match="no explanation"):
        arcade_rl.load(saved("trees", "trees.npz")).explain(state)


def test_saves_play_without_jax_or_scikit_learn():
    paths = [str(saved(case, f"{case}.npz")) for case in ("dqn", "trees", "kernel")]
    script = """
import json, sys
sys.modules.update(dict.fromkeys(["jax", "optax", "sklearn", "gymnasium"]))
import arcade_rl
agents = [arcade_rl.load(path) for path in sys.argv[1:]]
said = []
for attempt in (lambda: agents[0].train(100), lambda: arcade_rl.train("gym:CartPole-v1")):
    try:
        attempt()
    except arcade_rl.ArcadeError as error:
        said.append(str(error))
print(json.dumps([[agent.values([-0.5, 0.01]).tolist() for agent in agents], said]))
"""
    values, said = json.loads(subprocess.check_output([sys.executable, "-c", script, *paths]))
    assert values == [arcade_rl.load(path).values([-0.5, 0.01]).tolist() for path in paths]
    assert "pip install" in said[0] and '"jax' in said[0]
    assert sys.executable in said[1] and '"gymnasium' in said[1]


@pytest.mark.parametrize(
    ("case", "name", "place", "value"),
    [
        ("board-trees", "links", (0, 1), 0),
        ("board-trees", "best_links", (0, 2), 10**9),
        ("board-trees", "links", (0, 0), 18),
        ("trees", "best_roots", 0, -1),
        ("trees", "best_weights", None, None),
        ("kernel", "spans", (0, 1), 10**6),
        ("kernel", "best_spans", (0, 0), -1),
        ("kernel", "roots", 1, 0),
        ("kernel", "best_points", None, None),
        ("kernel", "points", (0, 0), 3e38),
        ("dqn", "best_weights", None, None),
        ("dqn", "nu", 0, -1),
        ("dqn", "target", 0, np.nan),
        ("dqn", "tape_actions", 0, 3),
        ("ridge", "tiles_used", 0, 10**6),
    ],
)
def test_impossible_arrays_are_refused(case, name, place, value):
    path = saved(case)
    metadata, arrays = agent_file.read(path)
    arrays[name] = arrays[name][:-1] if place is None else arrays[name].copy()
    if place is not None:
        arrays[name][place] = value
    path.write_bytes(agent_file.encode(metadata, arrays))
    with pytest.raises(SaveError, match="damaged"):
        arcade_rl.load(path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": "dqn", "features": "tiles"}, "dqn has no use for features"),
        ({"algorithm": "fitted-q:regressor=trees", "features": "tiles"}, "with trees has no use for features"),
        ({"algorithm": "fitted-q", "alpha": 0.5}, "no use for alpha"),
        ({"algorithm": "dqn:layers=64x0"}, "written like 64x64"),
        ({"algorithm": "dqn:layers=9999x9999"}, "GB"),
        ({"algorithm": "dqn:batch=100000,updates=10000"}, "smaller batch"),
        ({"algorithm": "fitted-q:regressor=trees,trees=500,buffer=1000000"}, "GB"),
        ({"algorithm": "fitted-q:buffer=1000000", "features": "fourier:order=30"}, "GB"),
        ({"game": "tic-tac-toe", "board": "19x19", "algorithm": "dqn:buffer=1000000"}, "GB"),
        ({"game": "tic-tac-toe", "board": "4x4", "algorithm": "fitted-q:regressor=kernel"}, "use ridge or trees"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        arcade_rl.train(**{"game": "mountain-car", **settings})


def test_a_diverging_network_is_stopped():
    with pytest.raises(DivergedError, match=r"round \d+.*smaller alpha"):
        new_run("dqn", alpha=1000).advance(3000)


def test_a_run_that_diverges_keeps_its_best_snapshot_and_replaces_nothing(cli):
    ridge = "fitted-q:round=100,buffer=100,penalty=1e-9,trial_every=1"
    settings = {"algorithm": ridge, "features": "polynomial:degree=3", "gamma": 1, "exploring_starts": 1, "seed": 0}
    agent = arcade_rl.train("mountain-car", **settings, max_steps=1, episodes=0)
    before = agent.save("wild").read_bytes()
    assert "wild-1.npz" in cli("train", "--resume", "wild", "--episodes", 30_000, code=1).stderr
    assert agent.path.read_bytes() == before
    with pytest.raises(DivergedError):
        agent.train(30_000)
    assert agent.weights.any() and np.array_equal(arcade_rl.load("wild-1").weights, agent.weights)
    assert "checkpoint" not in cli("train", "--resume", "wild-1", "--episodes", 1, code=1).stderr


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("algorithm", "episodes"),
    [
        ("fitted-q", 4000),
        ("fitted-q:regressor=trees,round=6000,buffer=18000,trees=6,sweeps=20", 48_000),
        ("fitted-q:regressor=neighbours,round=300,buffer=12000,trial_every=10", 39_000),
        ("fitted-q:regressor=kernel,round=300,buffer=9000,trial_every=10", 39_000),
        ("dqn", 7000),
    ],
)
def test_a_short_run_learns_to_drive(algorithm, episodes):
    features = "hashed-tiles:tilings=8,tiles=10" if algorithm == "fitted-q" else None
    agent = arcade_rl.train("mountain-car", algorithm=algorithm, features=features, episodes=episodes, seed=0)
    assert agent.evaluate()["score"] < 140


@pytest.mark.thorough
@pytest.mark.parametrize(("algorithm", "episodes"), [("fitted-q:regressor=trees", 7000), ("dqn", 25_000)])
def test_a_short_run_seldom_loses_to_random_play(cli, algorithm, episodes):
    arguments = "--algorithm", algorithm, "--episodes", episodes, "--seed", 0, "--json"
    result = json.loads(cli("train", "tic-tac-toe", *arguments).stdout)
    assert max(result["loss_x"], result["loss_o"]) < 0.01
