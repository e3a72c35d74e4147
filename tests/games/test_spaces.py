"""Gymnasium tasks as people have them: other spaces, masks, broken contracts, and tasks that change."""

import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import FlattenObservation

import arcade_rl
from arcade_rl import ArcadeError, UsageError
from arcade_rl.storage import agent_file


class Guess(gymnasium.Env):
    """Episodes of one step, in which the right action can be read from the observation."""

    def __init__(self, space, answer, actions=2):
        self.observation_space, self.action_space, self.answer = space, spaces.Discrete(actions), answer

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        self.seen = self.observation_space.sample()
        return deepcopy(self.seen), {}

    def step(self, action):
        return self.seen, float(action == self.answer(self.seen)), True, False, {}


PAIR = spaces.Tuple((spaces.Discrete(4), spaces.Discrete(3, start=1)))
SPACES = {
    "discrete": (spaces.Discrete(7, start=-3), lambda seen: seen % 2),
    "multi": (spaces.MultiDiscrete([[3, 2], [2, 2]]), lambda seen: seen.sum() % 2),
    "bits": (spaces.MultiBinary(40), lambda seen: seen[17]),
    "tuple": (PAIR, lambda seen: sum(seen) % 2),
    "mixed": (
        spaces.Dict(key=spaces.Discrete(3), place=spaces.Tuple((spaces.Box(-1, 1, (1,)),))),
        lambda seen: (seen["place"][0][0] > 0) == seen["key"] % 2,
    ),
    "number": (spaces.Box(0, 1, ()), lambda seen: seen > 0.5),
}


@pytest.mark.long
@pytest.mark.parametrize("name", SPACES)
def test_each_kind_of_observation_trains_and_is_what_act_takes(register_task, name):
    agent = arcade_rl.train(register_task(lambda: Guess(*SPACES[name])), episodes=1200, seed=0, epsilon=1, alpha=0.3)
    agent, env, right = arcade_rl.load(agent.save()), gymnasium.make("Mine-v0"), 0
    for seed in range(50):
        answer = env.reset(seed=seed)
        assert agent.act(answer) == agent.act(answer[0]) == agent.act(*answer)
        right += env.step(agent.act(answer[0]))[1]
    assert right >= 45 and len(set(agent.feature_names)) == agent.weights.size
    assert agent.values([answer[0]] * 3).shape == (3, 2)
    with pytest.raises(UsageError, match="not an observation"):
        agent.act("left")


def test_one_hot_observations_learn_what_the_plain_ones_do(register_task):
    class OneHot(Guess):
        """With no wrapper to say where its groups lie."""

        def __init__(self):
            super().__init__(spaces.Box(0, 1, (7,)), None)
            self.inner = FlattenObservation(Guess(*SPACES["tuple"]))
            self.reset, self.step = self.inner.reset, self.inner.step

    plain = arcade_rl.train(register_task(lambda: Guess(*SPACES["tuple"])), episodes=300, seed=0)
    wrapped = arcade_rl.train(register_task(lambda: FlattenObservation(Guess(*SPACES["tuple"]))), episodes=300, seed=0)
    np.testing.assert_array_equal(wrapped.weights, plain.weights)
    bare = arcade_rl.train(register_task(OneHot), episodes=300, seed=0)
    np.testing.assert_array_equal(bare.values(spaces.flatten(PAIR, (2, 3))), plain.values((2, 3)))


@pytest.mark.parametrize("size", [7, 16, 32, 64, 1024])
@pytest.mark.parametrize(
    "space", [lambda d: spaces.Box(-1, 1, (d,)), spaces.MultiBinary, lambda d: spaces.MultiDiscrete([5] * d)]
)
def test_default_features_never_grow_as_two_to_the_d(register_task, space, size):
    assert (
        arcade_rl.train(register_task(lambda: Guess(space(size), np.any)), episodes=0).weights.size <= 2 * 15 * size**2
    )


def test_paired_waves_are_those_of_the_whole_basis():
    points = np.random.default_rng(0).random((5, 3))
    whole, paired = (
        arcade_rl.fit(f"fourier:order=2,coupling={coupling}", 0, points, low=0, high=1) for coupling in (0, 2)
    )
    columns = dict(zip(map(whole.basis.name, range(27)), whole.features(points).toarray().T, strict=True))
    assert paired.basis.size == 27 - 8
    for index, column in enumerate(paired.features(points).toarray().T):
        np.testing.assert_allclose(column, columns[paired.basis.name(index)], atol=1e-12)


def wide_pole():
    env = gymnasium.make("CartPole-v1").unwrapped
    env.observation_space = spaces.Box(-100, 100, (4,))
    return env


@pytest.mark.long
def test_bounds_of_which_the_states_fill_a_sliver_are_not_trusted(register_task):
    agent = arcade_rl.train(register_task(wide_pole, max_episode_steps=500), episodes=400, seed=0)
    assert arcade_rl.load(agent.save()).evaluate()["mean_return"] > 400


class Fenced(gymnasium.Env):
    """Action 0 pays best, but is often forbidden."""

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._look()

    def _look(self):
        self.mask = np.array([self.np_random.random() < 0.5, True, True])
        return int(self.np_random.integers(2)), {"action_mask": self.mask}

    def step(self, action):
        assert self.mask[action]
        observation, info = self._look()
        return observation, (1.0, 0.5, 0.0)[action], self.np_random.random() < 0.2, False, info


@pytest.mark.parametrize(
    "algorithm", ["q-learning", "expected-sarsa", "monte-carlo", "lspi:round=100", "fitted-q:regressor=trees,round=100"]
)
def test_masks_are_obeyed_in_training_and_through_act(register_task, algorithm, caplog):
    agent = arcade_rl.load(
        arcade_rl.train(register_task(Fenced), algorithm=algorithm, episodes=100, gamma=0, seed=0).save()
    )
    assert agent.act(0, {"action_mask": [1, 1, 1]}) == 0 and agent.act((0, {"action_mask": [0, 1, 1]})) == 1
    assert agent.act(0, [0, 0, 1]) == 2 and "masks" not in caplog.text
    agent.act(0)
    assert "act(observation, info)" in caplog.text


def test_our_own_board_needs_no_info_and_an_older_save_still_opens():
    agent, env = (
        arcade_rl.train("gym:arcade_rl/TicTacToe-v0", episodes=30, seed=0),
        gymnasium.make("arcade_rl/TicTacToe-v0"),
    )
    for seed in range(30):
        observation, ended = env.reset(seed=seed)[0], False
        while not ended:
            action = agent.act(observation)
            assert observation[action] == 0
            observation, _, ended, _, _ = env.step(action)
    old = arcade_rl.load(Path(__file__).with_name("masked-task-of-0.1.0.npz"))
    assert np.isnan(old.values([1, -1, 0, 0, 0, 0, 0, 0, 0])[:2]).all() and old.train(2).episodes == 22


GOOD = np.zeros(2, np.float32)


@pytest.mark.parametrize(
    ("reset", "step", "cause"),
    [
        (GOOD, None, r"reset must return \(observation, info\)"),
        ((0.1, 0.2), None, r"reset must return \(observation, info\)"),
        ((0.1, {}), None, r"reset has the shape \(\), where its space has \(2,\)"),
        ((None, {}), None, "is None, which is not numbers"),
        ((GOOD, {}), (GOOD, 0, False, {}), r"step must return \(observation, reward, terminated, truncated, info\)"),
        ((GOOD, {}), (np.zeros(3), 0, False, False, {}), r"step has the shape \(3,\)"),
        ((GOOD, {}), (GOOD * np.nan, 0, False, False, {}), "NaN"),
        ((GOOD, {}), (GOOD, None, False, False, {}), "its reward None"),
        ((GOOD, {}), (GOOD, "1", False, False, {}), "its reward '1'"),
        ((GOOD, {}), (GOOD, np.ones(2), False, False, {}), "its reward"),
        ((GOOD, {}), (GOOD, 0, {}, False, {}), "True or False for terminated"),
        ((GOOD, {"action_mask": [1]}), None, "has 2 entries"),
        ((GOOD, {"action_mask": [0, 0]}), None, "allows no action"),
    ],
)
def test_a_broken_contract_is_named(register_task, reset, step, cause):
    class Broken(gymnasium.Env):
        observation_space, action_space = spaces.Box(-1, 1, (2,)), spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            return reset

        def step(self, action):
            return step

    with pytest.raises(ArcadeError, match=cause):
        arcade_rl.train(register_task(Broken), episodes=2)


def test_a_category_outside_its_space_is_refused(register_task):
    class Beyond(Guess):
        def step(self, action):
            return 7, 0.0, False, False, {}

    with pytest.raises(ArcadeError, match="step is 7, which is not in its space"):
        arcade_rl.train(register_task(lambda: Beyond(spaces.Discrete(7), bool)), episodes=2)


def test_a_task_that_has_changed_or_gone_is_called_that(register_task, cli):
    path = arcade_rl.train(register_task(lambda: Guess(*SPACES["tuple"])), episodes=5).save("mine")
    metadata, arrays = agent_file.read(path)
    del metadata.progress["task"]
    Path("older.npz").write_bytes(agent_file.encode(metadata, arrays))
    register_task(lambda: Guess(*SPACES["tuple"], actions=3))
    assert "has changed since this agent was trained. It had 2 actions" in cli("eval", "mine", code=1).stderr
    assert "has changed since" in cli("eval", "older.npz", code=1).stderr
    del gymnasium.registry["Mine-v0"]
    message = cli("eval", "mine", code=1).stderr
    assert "is not registered" in message and "gymnasium.register" in message and "Did you mean" not in message
    cli("agents", "export", "mine", "copy.npz")
    assert Path("copy.npz").read_bytes() == path.read_bytes()


SCRIPT = """
import gymnasium, arcade_rl

class Mine(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    def reset(self, *, seed=None, options=None): return 0, {}
    def step(self, action): return 0, float(action), True, False, {}

gymnasium.register("Mine-v0", "__main__:Mine")
done = arcade_rl.sweep({"game": "gym:Mine-v0", "episodes": 30, "seeds": 1, "grid": {"gamma": [0, 1]}}, "out", workers=1)
assert [row.mean for row in done.standings()] == [1, 1]
"""


@pytest.mark.long
def test_a_task_from_the_script_itself_sweeps_on_workers():
    Path("script.py").write_text(SCRIPT, "utf-8")
    subprocess.run([sys.executable, "script.py"], check=True)


@pytest.mark.parametrize(
    ("name", "least", "optimum"),
    [
        pytest.param("FrozenLake", 0.7, 0.744, marks=pytest.mark.long),
        pytest.param("Taxi", 7.54, 7.93, marks=pytest.mark.long),
        pytest.param("CliffWalking", -17, -13, marks=pytest.mark.long),
        pytest.param("Blackjack", -0.06, None, marks=pytest.mark.thorough),
        pytest.param("MountainCar", -110, None, marks=pytest.mark.thorough),
    ],
)
def test_the_textbooks_tasks_are_solved_on_defaults(name, least, optimum):
    (game,) = (key for key, spec in gymnasium.registry.items() if (spec.namespace, spec.name) == (None, name))
    result = arcade_rl.train(f"gym:{game}", seed=0).evaluate()
    assert result["mean_return"] >= least and result["optimum"] == pytest.approx(optimum, abs=0.001)
    assert name != "Blackjack" or result["deviation"] / result["trials"] ** 0.5 < 0.006
