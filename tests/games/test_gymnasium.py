import json
import sys
from dataclasses import replace

import gymnasium
import msgspec
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from sklearn.decomposition import PCA, KernelPCA

import arcade_rl
from arcade_rl import Agent, ArcadeError, UsageError
from arcade_rl.features.parts.scaling import SAMPLE, new_squash
from arcade_rl.games.episodes import wander
from arcade_rl.games.gym_task import task_class
from arcade_rl.games.tic_tac_toe import TicTacToe
from arcade_rl.registry import PROJECTIONS
from arcade_rl.settings import presets
from arcade_rl.storage import agent_file
from arcade_rl.training.start import start

CARTPOLE = "gym:CartPole-v1"


class Counter(gymnasium.Env):
    """Shaped like CartPole, to reuse its compiled loop. It counts its steps and pays the action's number."""

    observation_space = spaces.Box(-np.inf, np.inf, (2, 2))
    action_space = spaces.Discrete(2, start=5)

    def __init__(self, cut_at=None, trouble=None):
        self.cut_at, self.trouble = cut_at, trouble

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return np.zeros((2, 2), np.float32), {}

    def step(self, action):
        assert self.count != self.cut_at
        self.count += 1
        level = self.trouble() if self.trouble else self.count
        return np.full((2, 2), level, np.float32), action, False, self.count == self.cut_at, {}


@pytest.fixture
def counter():
    def register(limit=4, **options):
        gymnasium.register("Counter-v0", lambda: Counter(**options), max_episode_steps=limit)
        return "gym:Counter-v0"

    yield register
    del gymnasium.registry["Counter-v0"]


@pytest.fixture(scope="module")
def balancer():
    return arcade_rl.train(CARTPOLE, episodes=400, seed=0)


def test_cartpole_is_balanced_when_gymnasium_itself_runs_the_agent(balancer):
    env, total = gymnasium.make("CartPole-v1"), 0
    for seed in range(3):
        (observation, _), over = env.reset(seed=seed), False
        while not over:
            observation, reward, ended, truncated, _ = env.step(balancer.act(observation))
            total, over = total + reward, ended or truncated
    assert total / 3 >= 475
    assert balancer.history.max() == 500


def test_a_task_of_ones_own_reaches_the_worker_processes(monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "Short-v0", replace(gymnasium.spec("CartPole-v1"), id="Short-v0"))
    settings = {"game": "gym:Short-v0", "episodes": 2, "seeds": 2}
    assert arcade_rl.compare(**settings, workers=1).table() == arcade_rl.compare(**settings, workers=0).table()


def test_frames_show_one_greedy_episode(balancer):
    frames = balancer.run.task.frames(balancer.player, seed=0)
    first, *_, later = (next(frames) for _ in range(10))
    assert (first.shape, first.dtype) == ((400, 600, 3), np.uint8)
    assert not np.array_equal(first, later)


def test_the_command_trains_resumes_and_judges(cli):
    said = cli("train", "GYM:cartpole-V1", "--episodes", 5, "--seed", 1, "--name", "pole").stdout
    assert "the task counts 475 as solved" in said
    cli("train", CARTPOLE, "--resume", "pole", "--episodes", 5)
    assert np.array_equal(arcade_rl.load("pole").weights, arcade_rl.train(CARTPOLE, episodes=10, seed=1).weights)
    result = json.loads(cli("eval", "pole", "--json").stdout)
    assert (result["episodes"], result["trials"], result["threshold"]) == (10, 100, 475)
    assert f"mean return {result['mean_return']:.1f}" in cli("agents", "list").stdout


def test_slices_end_between_episodes_and_a_save_within_one_starts_afresh():
    run = start(presets.resolve({"game": CARTPOLE, "seed": 0}))
    assert not any(run.clock["age"] for _ in run.slices(20))
    run.advance(3)
    resumed = arcade_rl.load(Agent(run).save())
    assert (resumed.episodes, resumed.run.clock["age"]) == (20, 0)
    assert np.array_equal(resumed.weights, run.weights)
    assert run.rule.z.u.any() and not resumed.run.rule.z.u.any()
    assert resumed.train(1).history[-1] == resumed.steps - run.steps


@pytest.mark.parametrize(("cut_at", "max_steps", "length"), [(None, None, 4), (None, 9, 9), (3, None, 3), (3, 0, 3)])
def test_time_limits_and_truncations_stop_an_episode_but_do_not_end_it(counter, cut_at, max_steps, length):
    agent = arcade_rl.train(counter(cut_at=cut_at), episodes=5, max_steps=max_steps, seed=0)
    assert agent.steps == 5 * length
    assert agent.run.clock["discount"] == 0.99
    assert 5 * min(length, 4) <= agent.evaluate()["mean_return"] <= 6 * min(length, 4)


@pytest.mark.parametrize(("trouble", "message"), [(lambda: np.nan, "not a finite"), (lambda: 1 / 0, "ZeroDivision")])
def test_a_faulty_task_is_named(counter, trouble, message):
    with pytest.raises(ArcadeError, match=f"gym:Counter-v0 .*{message}"):
        arcade_rl.train(counter(trouble=trouble))


def test_a_task_without_pictures_says_so(counter):
    with pytest.raises(UsageError, match="cannot draw itself"):
        next(task_class(counter())().frames(None))


@pytest.mark.parametrize(
    ("game", "settings", "message"),
    [
        ("gym:Pendulum-v1", {}, "Box actions"),
        ("gym:CartPole", {}, "Did you mean 'gym:CartPole-v"),
        (CARTPOLE, {"exploring_starts": 0.5}, "no exploring starts"),
        (CARTPOLE, {"projection": "pca:dims=5"}, "cannot keep 5"),
        (CARTPOLE, {"projection": "ica"}, "Unknown projection"),
        ("gym:Acrobot-v1", {"features": "fourier:order=20"}, "A projection"),
        ("tic-tac-toe", {"projection": "pca"}, "not for a board"),
    ],
)
def test_what_cannot_work_is_refused(game, settings, message):
    with pytest.raises(UsageError, match=message):
        arcade_rl.train(game, **settings)


def test_neither_a_name_nor_a_save_imports_a_module(cli, tmp_path, monkeypatch):
    (tmp_path / "bystander.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    name = "gym:bystander:CartPole-v1"
    assert "is not registered" in cli("train", name, code=2).stderr
    path = arcade_rl.train(CARTPOLE, episodes=0).save("pole.npz")
    metadata, arrays = agent_file.read(path)
    del arrays["metadata"]
    metadata.settings = msgspec.structs.replace(metadata.settings, game=name)
    path.write_bytes(agent_file.encode(metadata, arrays))
    assert "is not registered" in cli("eval", path, code=1).stderr
    assert "bystander" not in sys.modules


def test_unbounded_dimensions_are_squashed_and_bounded_ones_scaled():
    scaling = new_squash((0, -np.inf, -3.4e38, 0), (10, np.inf, 3.4e38, np.inf))
    scaling.measure(np.array([[0, 1, -2, 5], [0, 3, 2, 5]], float))
    scaling.place(np.array([2.5, 4, -1e300, 5]))
    assert scaling.unit == pytest.approx([0.25, 0.5 + 0.5 * np.tanh(1), 0, 0.5])


@pytest.mark.parametrize("name", PROJECTIONS)
def test_projections_agree_with_scikit_learn(name):
    task, scaling = (pole := task_class(CARTPOLE)()), PROJECTIONS.parse(f"{name}:dims=3").scaling(pole)
    scaling.calibrate(task, np.random.default_rng(0))
    states = wander(task, np.random.default_rng(0), SAMPLE)
    z = (states - states.mean(axis=0)) / states.std(axis=0)
    theirs = (
        PCA(3).fit(z) if name == "pca" else KernelPCA(3, kernel="rbf", gamma=scaling.sharpness).fit(scaling.landmarks)
    )
    components = theirs.transform(z)
    expected = 0.5 + 0.5 * np.tanh((components - components.mean(axis=0)) / components.std(axis=0) / 2)
    for row in range(0, SAMPLE, 500):
        scaling.place(states[row])
        assert scaling.unit == pytest.approx(expected[row], abs=1e-6)


@pytest.mark.thorough
def test_acrobot_learns_through_a_projection_which_is_saved():
    agent = arcade_rl.train("gym:Acrobot-v1", projection="kernel-pca:dims=4", episodes=400, seed=0)
    assert agent.history[-50:].mean() > -200
    state = [1, 0, 1, 0, 0.5, -0.5]
    assert np.array_equal(arcade_rl.load(agent.save()).values(state), agent.values(state))
    assert "component 4" in " ".join(agent.explain(state)[0])


@pytest.mark.thorough
def test_dqn_learns_a_gymnasium_task():
    agent = arcade_rl.train(CARTPOLE, algorithm="dqn:round=100", episodes=300, seed=0)
    assert agent.evaluate()["mean_return"] > 100


def test_saves_from_before_projections_still_open():
    assert arcade_rl.load("starter-mountain-car").settings.projection == ""


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["arcade_rl/MountainCar-v0", "arcade_rl/TicTacToe-v0"])
def test_our_games_pass_gymnasiums_checker(name):
    check_env(gymnasium.make(name).unwrapped)
    assert task_class(f"gym:{name}")().actions


def test_our_car_matches_gymnasiums_seed_for_seed():
    ours, theirs = gymnasium.make("arcade_rl/MountainCar-v0"), gymnasium.make("MountainCar-v0")
    observation, over = ours.reset(seed=4)[0], False
    assert observation == pytest.approx(theirs.reset(seed=4)[0])
    while not over:
        action = 2 * int(observation[1] >= 0)
        (observation, *outcome), (expected, *wanted) = ours.step(action), theirs.step(action)
        assert observation == pytest.approx(expected, abs=1e-6)
        assert outcome == wanted
        over = outcome[1]


def test_our_board_pays_the_winner_and_punishes_a_taken_cell():
    env, results = gymnasium.make("arcade_rl/TicTacToe-v0"), set()
    lines = TicTacToe().lines
    for seed in range(60):
        (cells, info), ended = env.reset(seed=seed), False
        while not ended:
            cells, reward, ended, _, info = env.step(info["action_mask"].argmax())
        sums = cells[lines].sum(axis=1)
        assert reward == (3 in sums) - (-3 in sums)
        results.add(reward)
    assert results == {-1, 0, 1}
    free = env.reset(seed=0)[1]["action_mask"].argmax()
    env.step(free)
    assert env.step(free)[1:3] == (-1, True)
