"""Environments as users write them, trained and evaluated on the default settings."""

import gc
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.wrappers import TimeAwareObservation

import arcade_rl
from arcade_rl import ArcadeError, UsageError
from arcade_rl.games import environments  # noqa: F401 (registers our own games)
from arcade_rl.games.task import LONGEST_EPISODE
from arcade_rl.judging.judge import evaluate

MOVES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


class Timer(gymnasium.Env):
    """Pays 1 a step, and stops after `length` steps. If `is_fragile`, action 1 terminates the episode."""

    observation_space = spaces.Box(0, 1, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, length, terminates=False, is_fragile=False):
        self.length = length
        self.terminates = terminates
        self.is_fragile = is_fragile

    def reset(self, *, seed=None, options=None):
        self.step_count = 0
        return np.full(1, 0.5, np.float32), {}

    def step(self, action):
        self.step_count += 1
        is_last = self.step_count == self.length
        terminated = (is_last and self.terminates) or (self.is_fragile and action == 1)
        return np.full(1, 0.5, np.float32), 1.0, terminated, is_last and not self.terminates, {}


@pytest.mark.parametrize("max_steps", [None, 2000])
@pytest.mark.parametrize("terminates", [False, True])
def test_an_episode_longer_than_the_fallback_limit_is_played_whole(register_task, terminates, max_steps):
    agent = arcade_rl.train(register_task(lambda: Timer(1440, terminates)), episodes=2, max_steps=max_steps)
    assert agent.history.tolist() == [1440, 1440]
    assert arcade_rl.load(agent.save()).evaluate()["mean_return"] == 1440


def test_evaluation_finishes_a_long_episode_that_random_play_never_reaches(register_task):
    agent = arcade_rl.train(register_task(lambda: Timer(7000, is_fragile=True)), episodes=0)
    result = agent.evaluate()
    assert agent.settings.max_steps == 1000
    assert (result["mean_return"], result["stopped_at"]) == (7000, None)


@pytest.mark.parametrize(("max_steps", "expected"), [(None, 1000), (1200, 1200)])
def test_an_endless_episode_is_stopped_and_reported_as_stopped(register_task, max_steps, expected):
    agent = arcade_rl.train(register_task(lambda: Timer(10 * LONGEST_EPISODE)), episodes=0, max_steps=max_steps)
    result = evaluate(agent.player)
    assert result.mean_return == expected
    assert f"stopped at {expected:,} steps" in result.sentences()[-1]


@pytest.mark.long
def test_rows_with_different_max_steps_are_evaluated_at_one_limit(register_task):
    game = register_task(lambda: Timer(10 * LONGEST_EPISODE))
    comparison = arcade_rl.compare(game, max_steps=[10, 1200], episodes=1, seeds=1, workers=0)
    assert [standing.mean for standing in comparison.standings()] == [1200, 1200]


class Threshold(gymnasium.Env):
    """Pays 1 for telling whether x exceeds `high` / 2. The first `valid_count` observations are below 1."""

    action_space = spaces.Discrete(2)

    def __init__(self, space, high, valid_count=0):
        self.observation_space = space
        self.high = high
        self.valid_count = valid_count

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.valid_count -= 1
        x = self.np_random.uniform(0, 1 if self.valid_count > 0 else self.high)
        self.observation = np.array([x], self.observation_space.dtype)
        return self.observation, {}

    def step(self, action):
        return self.observation, float(action == (self.observation[0] > self.high / 2)), True, False, {}


@pytest.mark.long
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_observations_outside_the_declared_bounds_are_learned(register_task, dtype):
    agent = arcade_rl.train(register_task(lambda: Threshold(spaces.Box(0, 1, (1,), dtype), 100)), seed=0)
    assert arcade_rl.load(agent.save()).evaluate()["mean_return"] >= 0.99


def test_bounds_that_are_exceeded_only_late_in_training_are_named(register_task):
    game = register_task(lambda: Threshold(spaces.Box(0, 1, (1,)), 100, valid_count=10_100))
    with pytest.raises(ArcadeError, match=r"has x0 = [\d.]+, outside its declared bounds, 0 to 1"):
        arcade_rl.train(game, seed=0)


def test_a_table_rejects_observations_outside_the_declared_bounds(register_task):
    game = register_task(lambda: Threshold(spaces.Box(0, 4, (1,), np.int64), 100))
    with pytest.raises(UsageError, match=r"x0 .* exceeds its declared bounds, 0 to 4"):
        arcade_rl.train(game, features="table")


class GridWorld(gymnasium.Env):
    """Pays 1 for reaching a random goal cell."""

    action_space = spaces.Discrete(4)

    def __init__(self, side, dtype):
        self.side = side
        self.dtype = dtype
        self.observation_space = spaces.Dict({key: spaces.Box(0, side - 1, (2,), dtype) for key in ("agent", "goal")})

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        indices = self.np_random.choice(self.side**2, 2, replace=False)
        self.position, self.goal = np.column_stack(np.divmod(indices, self.side))
        return self.get_observation(), {}

    def get_observation(self):
        return {"agent": self.position.astype(self.dtype), "goal": self.goal.astype(self.dtype)}

    def step(self, action):
        self.position = np.clip(self.position + MOVES[action], 0, self.side - 1)
        terminated = bool((self.position == self.goal).all())
        return self.get_observation(), float(terminated), terminated, False, {}


@pytest.mark.long
@pytest.mark.parametrize(("side", "dtype"), [(5, np.int64), (5, np.float32), (8, np.int32)])
def test_an_integer_grid_world_always_reaches_its_goal(register_task, side, dtype):
    agent = arcade_rl.train(register_task(lambda: GridWorld(side, dtype), max_episode_steps=100), seed=0)
    assert agent.settings.features.startswith("table")
    assert agent.evaluate()["mean_return"] == 1


class GloballyRandom(gymnasium.Env):
    """Ignores its seed, and draws from `draw_number(self)` in the constructor, `reset` and `step`."""

    def __init__(self, draw_number):
        self.observation_space = spaces.Box(0, 1, (1,))
        self.action_space = spaces.Discrete(2)
        self.draw_number = draw_number
        self.threshold = np.random.random()

    def reset(self, *, seed=None, options=None):
        self.step_count = 0
        return self.draw_observation(), {}

    def draw_observation(self):
        self.x = self.draw_number(self) % 1
        return np.array([self.x], np.float32)

    def step(self, action):
        self.step_count += 1
        reward = float(action == (self.x > self.threshold))
        return self.draw_observation(), reward, self.step_count == 20, False, {}


GLOBAL_SOURCES = {
    "numpy": lambda env: np.random.normal(),
    "random": lambda env: random.gauss(),
    "space": lambda env: env.observation_space.sample()[0],
}


@pytest.mark.parametrize("source", GLOBAL_SOURCES)
def test_a_global_generator_gives_the_same_weights_after_a_resume(register_task, source):
    game = register_task(lambda: GloballyRandom(GLOBAL_SOURCES[source]))
    expected = arcade_rl.train(game, episodes=10, seed=0).weights
    resumed = arcade_rl.load(arcade_rl.train(game, episodes=4, seed=0).save()).train(6)
    np.testing.assert_array_equal(resumed.weights, expected)
    assert not np.array_equal(arcade_rl.train(game, episodes=10, seed=1).weights, expected)


def test_a_global_generator_gives_the_same_weights_on_concurrent_threads(register_task):
    game = register_task(lambda: GloballyRandom(GLOBAL_SOURCES["numpy"]))

    def train_weights(seed):
        return arcade_rl.train(game, episodes=100, seed=seed).weights

    expected = list(map(train_weights, range(3)))
    with ThreadPoolExecutor(3) as executor:
        np.testing.assert_array_equal(list(executor.map(train_weights, range(3))), expected)


@pytest.mark.parametrize("source", ["numpy", "random"])
def test_the_callers_global_generator_is_left_unchanged(register_task, source):
    draw_number = GLOBAL_SOURCES[source]
    game = register_task(lambda: GloballyRandom(draw_number))

    def seed_and_draw():
        random.seed(5)
        np.random.seed(5)
        return draw_number(None)

    expected = [seed_and_draw(), *(draw_number(None) for _ in range(3))]
    actual = [seed_and_draw()]
    arcade_rl.train(game, episodes=2, every=1, callback=lambda _: actual.append(draw_number(None))).evaluate()
    assert [*actual, draw_number(None)] == expected


class SignGuess(gymnasium.Env):
    """Pays 1 for the action that equals the observation."""

    observation_space = action_space = spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sign = int(self.np_random.integers(-1, 2))
        return self.sign, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.sign, float(action == self.sign), True, False, {}


def test_act_explain_and_phi_use_the_environments_action_numbers(register_task):
    agent = arcade_rl.train(register_task(SignGuess), episodes=200, seed=0)
    assert [agent.act(sign) for sign in (-1, 0, 1)] == [-1, 0, 1]
    assert list(agent.explain(0)) == [-1, 0, 1]
    assert [agent.weights @ agent.phi(0, action) for action in (-1, 0, 1)] == agent.values(0).tolist()


class CombinationLock(gymnasium.Env):
    """Pays 10 after 19 right actions in a row; a wrong one goes back to the start. Each step costs `step_cost`."""

    observation_space = spaces.Discrete(20)
    action_space = spaces.Discrete(2)
    combination = np.random.default_rng(1).integers(2, size=20)

    def __init__(self, step_cost):
        self.step_cost = step_cost

    def reset(self, *, seed=None, options=None):
        self.index = 0
        return self.index, {}

    def step(self, action):
        self.index = self.index + 1 if action == self.combination[self.index] else 0
        return self.index, 10.0 * (self.index == 19) - self.step_cost, self.index == 19, False, {}


class SparseRoom(gymnasium.Env):
    """Pays 1 for crossing a continuous room from one corner to the opposite one."""

    observation_space = spaces.Box(0, 1, (2,))
    action_space = spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = self.np_random.uniform(0, 0.1, 2)
        return self.position.astype(np.float32), {}

    def step(self, action):
        self.position = np.clip(self.position + 0.03 * MOVES[action], 0, 1)
        terminated = bool((self.position > 0.9).all())
        return self.position.astype(np.float32), float(terminated), terminated, False, {}


SPARSE_TASKS = {
    "lake": (lambda: FrozenLakeEnv(desc=["SFFFF", "HHHHF", "FFFFF", "GHHHH"], is_slippery=False), 1),
    "lock": (lambda: CombinationLock(0), 10),
    "lock with a step cost": (lambda: CombinationLock(0.01), 9.81),
    "room": (SparseRoom, 1),
}


@pytest.mark.long
@pytest.mark.parametrize("name", SPARSE_TASKS)
def test_a_sparse_reward_is_found(register_task, name):
    entry_point, expected = SPARSE_TASKS[name]
    agent = arcade_rl.train(register_task(entry_point, max_episode_steps=200), seed=0)
    assert agent.evaluate()["mean_return"] == pytest.approx(expected)


def test_the_verdict_names_a_reward_that_was_never_reached(register_task, cli):
    game = register_task(lambda: CombinationLock(0), max_episode_steps=50, reward_threshold=5)
    assert "It never reaches a reward" in cli("train", game, "--episodes", 2, "--seed", 0).stdout


@pytest.mark.parametrize(("gamma", "highest_return"), [(0.99, 100), (1, 500)])
def test_optimistic_values_are_at_least_the_highest_return(gamma, highest_return):
    agent = arcade_rl.train("gym:CartPole-v1", algorithm="sarsa:init=optimistic", gamma=gamma, episodes=0)
    assert agent.values([0, 0, 0, 0]) == pytest.approx(highest_return + 1)


@pytest.mark.long
@pytest.mark.parametrize("algorithm", ["lspi", "dqn", "fitted-q"])
def test_batch_methods_learn_frozen_lake(algorithm):
    agent = arcade_rl.train("gym:FrozenLake-v1", algorithm=algorithm, seed=0)
    assert arcade_rl.load(agent.save()).evaluate()["mean_return"] >= 0.7


def test_one_hot_inputs_are_rejected_for_real_observations():
    with pytest.raises(UsageError, match="one_hot needs observations that are categories"):
        arcade_rl.train("mountain-car", algorithm="dqn:one_hot=true")


def test_a_wrapper_that_reads_the_time_limit_trains(register_task):
    wrappers = (TimeAwareObservation.wrapper_spec(),)
    game = register_task(CartPoleEnv, max_episode_steps=7, additional_wrappers=wrappers)
    assert arcade_rl.train(game, episodes=3, seed=0).history.tolist() == [7, 7, 7]


class Tracked(SignGuess):
    open_ids: ClassVar[set[int]] = set()
    metadata: ClassVar = {"render_modes": ["rgb_array"]}

    def __init__(self, render_mode=None):
        self.open_ids.add(id(self))

    def render(self):
        return np.zeros((1, 1, 3), np.uint8)

    def close(self):
        self.open_ids.remove(id(self))


@pytest.fixture
def tracked_game(register_task):
    gc.disable()  # Closing must not wait for a collection.
    yield register_task(Tracked)
    gc.enable()


def test_the_library_closes_every_environment(tracked_game):
    agent = arcade_rl.train(tracked_game, episodes=5)
    agent.evaluate()
    assert len(list(agent.run.task.frames(agent.player))) == 2
    assert agent.train(5).episodes == 10
    assert not Tracked.open_ids


@pytest.mark.parametrize("command", [["train"], ["compare", "--seeds", 2, "--workers", 0]])
def test_commands_close_every_environment(tracked_game, cli, command):
    cli(*command, tracked_game, "--episodes", 5)
    assert not Tracked.open_ids


def test_sys_exit_in_an_environment_is_an_error(register_task):
    class Exiting(SignGuess):
        def step(self, action):
            sys.exit(0)

    with pytest.raises(ArcadeError, match=r"sys\.exit\(0\)"):
        arcade_rl.train(register_task(Exiting))


def test_an_agent_is_saved_although_its_environment_fails(register_task, monkeypatch, caplog):
    agent = arcade_rl.train(register_task(SignGuess), episodes=20, seed=0)
    with monkeypatch.context() as patch:
        patch.setattr(SignGuess, "step", lambda self, action: 1 / 0)
        path = agent.save()
    np.testing.assert_array_equal(arcade_rl.load(path).weights, agent.weights)
    assert "saved without a result" in caplog.text


@pytest.mark.parametrize("options", [{"low": -0.3, "high": -0.1}, {"low": 0.2, "high": 0.2}, {"high": -0.59}])
def test_reset_options_match_gymnasiums_car(options):
    actual, _ = gymnasium.make("arcade_rl/MountainCar-v0").reset(seed=3, options=options)
    expected, _ = gymnasium.make("MountainCar-v0").reset(seed=3, options=options)
    np.testing.assert_array_equal(actual, expected)
