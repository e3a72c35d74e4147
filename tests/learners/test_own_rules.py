import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import arcade_rl
from arcade_rl import UsageError
from arcade_rl.registry import ALGORITHMS

PAGE = Path(__file__).parents[2] / "docs" / "own-rules.md"
GAMES = ["mountain-car", "tic-tac-toe"]
PLUGIN = """
import arcade_rl, gymnasium
from gymnasium.envs.classic_control import CartPoleEnv

class Mine:
    def __init__(self, size):
        self.steps = 0

    def update(self, theta, step):
        self.steps += 1
        theta += step.alpha * step.reward * step.phi * (1 // (self.steps < 2500))

class Pole(CartPoleEnv):
    pass

arcade_rl.register_algorithm("mine", Mine)
arcade_rl.register_features("lean", lambda state: [1, state[2]], names=["bias", "lean"], game="gym:CartPole-v1")
gymnasium.register("Pole-v0", Pole, max_episode_steps=20)
"""


@pytest.fixture(autouse=True)
def forget_rules():
    built_in = dict(ALGORITHMS)
    yield
    ALGORITHMS.clear()
    ALGORITHMS.update(built_in)


@pytest.fixture
def traced():
    found = {}
    exec(re.search(r"```python\n(.*?)\nassert", PAGE.read_text("utf-8"), re.DOTALL)[1], found)
    return found["Traced"]


class QLearning:
    def __init__(self, size):
        pass

    def update(self, theta, step):
        theta += step.alpha * (step.reward + step.discount * step.next_values.max() - theta @ step.phi) * step.phi


class MonteCarlo:
    def __init__(self, size):
        self.episode = []

    def update(self, theta, step):
        self.episode.append(step)
        if step.last:
            returns = [theta @ step.next_phi]
            for past in self.episode[::-1]:
                returns.insert(0, past.reward + past.discount * returns[0])
            for past, target in zip(self.episode, returns, strict=False):
                theta += past.alpha * (target - theta @ past.phi) * past.phi
            self.episode = []


def test_right_rules_agree_with_ours(traced):
    arcade_rl.register_algorithm("q", QLearning)
    arcade_rl.register_algorithm("mc", MonteCarlo)
    assert arcade_rl.check_algorithm("traced", like="sarsa", lam=0.9) is None
    assert arcade_rl.check_algorithm("traced", like="sarsa", game="mountain-car", features="fourier:order=4") is None
    assert arcade_rl.check_algorithm("q", like="q-learning") is None
    assert arcade_rl.check_algorithm("mc", like="monte-carlo") is None


def test_a_wrong_rule_is_caught_at_its_first_wrong_step():
    class IgnoresTheTurn(QLearning):
        def update(self, theta, step):
            super().update(theta, step._replace(discount=abs(step.discount)))

    arcade_rl.register_algorithm("mine", IgnoresTheTurn)
    found = arcade_rl.check_algorithm("mine", like="q-learning")
    assert (found.game, found.step, found.discount) == ("tic-tac-toe", 1, -0.9) and found.yours != found.expected
    assert f"{found.expected:.9g}" in str(found)
    assert arcade_rl.check_algorithm("mine", like="sarsa").game == "mountain-car"


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("name", ["traced", "mc"])
def test_a_save_plays_without_the_code_and_resumes_exactly_with_it(traced, game, name):
    arcade_rl.register_algorithm("mc", MonteCarlo)
    chosen = {"algorithm": name, "lam": 0.5, "seed": 0, "max_steps": 50}
    agent, entry = arcade_rl.train(game, episodes=3, **chosen), ALGORITHMS[name]
    agent.run.advance(3)
    agent.save("a")
    del ALGORITHMS[name]
    without = arcade_rl.load("a")
    assert without.evaluate() == arcade_rl.Agent(agent.run).evaluate()
    with pytest.raises(UsageError, match="--plugin"):
        without.train(1)
    without.save("b")
    ALGORITHMS[name] = entry
    assert (arcade_rl.load("b").train(3).weights == arcade_rl.train(game, episodes=6, **chosen).weights).all()


def test_it_says_why_it_cannot_resume():
    class Odd(QLearning):
        def __init__(self, size):
            self.seen = set()

    arcade_rl.register_algorithm("mine", Odd)
    arcade_rl.train("tic-tac-toe", algorithm="mine", episodes=2).save("a")
    with pytest.raises(UsageError, match=r"self\.seen holds a set"):
        arcade_rl.load("a").train(1)
    arcade_rl.register_algorithm("mine", MonteCarlo)
    with pytest.raises(UsageError, match="has changed"):
        arcade_rl.load("a").train(1)
    assert arcade_rl.load("a").act("XX..O....") in range(9)


def test_a_rule_that_returns_new_weights_is_told_to_change_them_in_place():
    arcade_rl.register_algorithm("mine", type("Mine", (QLearning,), {"update": lambda _, theta, step: theta + 1}))
    with pytest.raises(UsageError, match="in place"):
        arcade_rl.train("tic-tac-toe", algorithm="mine")


@pytest.mark.parametrize(
    ("name", "rule"), [("sarsa", QLearning), ("a b", QLearning), ("mine", QLearning(1)), ("mine", dict)]
)
def test_what_is_no_rule_is_refused(name, rule):
    with pytest.raises(UsageError):
        arcade_rl.register_algorithm(name, rule)


def command(*words, code=0):
    result = subprocess.run([sys.executable, "-m", "arcade_rl", *words], capture_output=True, text=True)
    assert result.returncode == code and "Traceback" not in result.stderr, result.stderr
    return result.stdout + result.stderr


@pytest.mark.thorough
def test_a_plug_in_reaches_workers_and_its_errors_show_their_line_and_lose_nothing():
    Path("p.py").write_text(PLUGIN)
    plugged, short = ("--plugin", "p.py"), ("--episodes", "2", "--seeds", "1", "--workers", "1")
    assert "mine" in command(*plugged, "compare", "gym:Pole-v0", "--algorithm", "mine", *short)
    assert "lean" in command(*plugged, "compare", "gym:CartPole-v1", "--features", "lean", *short)
    said = command(*plugged, "train", "mountain-car", "--algorithm", "mine", "--name", "a", code=1)
    assert "ZeroDivisionError" in said and "p.py, line 11: theta +=" in said
    assert arcade_rl.load("a").episodes >= 2
    Path("p.py").write_text("import arcade_rl\nif True\n")
    assert "p.py, line 2" in command(*plugged, "list", code=1)


def test_phi_and_feature_names_match_the_weights():
    for name, state in (("starter-mountain-car", [-0.5, 0.01]), ("starter-tic-tac-toe", "XX..O....")):
        agent = arcade_rl.load(name)
        assert agent.weights @ agent.phi(state, np.int64(2)) == pytest.approx(agent.values(state)[2])
        assert len(set(agent.feature_names)) == len(agent.weights)
    with pytest.raises(UsageError, match="not a legal action"):
        agent.phi(state, 0)
