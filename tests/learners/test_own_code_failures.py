"""A mistake in a custom rule, custom features or a plug-in is reported, and loses nothing."""

import itertools
import sys
from pathlib import Path

import pytest

import arcade_rl
from arcade_rl.registry import ALGORITHMS, FEATURES
from arcade_rl.storage import agent_file, collection
from arcade_rl.training.background import Background
from arcade_rl.training.start import start_chosen


class Rebinding:
    def __init__(self, size):
        pass

    def update(self, theta, step):
        theta = theta + step.alpha * step.reward * step.phi


class Exiting:
    def __init__(self, size):
        self.step_count = 0

    def update(self, theta, step):
        self.step_count += 1
        theta += step.alpha * step.reward * step.phi
        if self.step_count > 30:
            sys.exit()


class ExitingAtOnce(Exiting):
    def __init__(self, size):
        sys.exit("no")


@pytest.fixture(autouse=True)
def unregister():
    yield
    ALGORITHMS.pop("mine", None)
    FEATURES.pop("mine", None)


def test_the_verdict_says_that_theta_never_changed(cli):
    arcade_rl.register_algorithm("mine", Rebinding)
    output = cli("train", "tic-tac-toe", "--algorithm", "mine", "--episodes", 5).stdout
    assert "θ never changed. The rule 'mine' must change theta in place" in output


@pytest.mark.parametrize(("rule", "warning_count"), [(Rebinding, 1), (Exiting, 0)])
def test_training_warns_once_if_the_rule_leaves_theta_unchanged(caplog, rule, warning_count):
    arcade_rl.register_algorithm("mine", rule)
    arcade_rl.train("mountain-car", algorithm="mine:init=random", episodes=3, max_steps=5)
    assert caplog.text.count("θ has not changed") == warning_count


def test_an_exit_in_a_rule_is_an_error_and_the_agent_is_saved(cli):
    arcade_rl.register_algorithm("mine", Exiting)
    output = cli("train", "tic-tac-toe", "--algorithm", "mine", "--name", "a", code=1).stderr
    assert "Your code called sys.exit(). In test_own_code_failures.py" in output
    assert arcade_rl.load("a").episodes >= 3


@pytest.mark.parametrize("rule", [Exiting, ExitingAtOnce])
def test_an_exit_in_a_rule_raises_our_error_in_python(rule):
    arcade_rl.register_algorithm("mine", rule)
    with pytest.raises(arcade_rl.ArcadeError, match=r"sys\.exit"):
        arcade_rl.train("tic-tac-toe", algorithm="mine")


@pytest.mark.parametrize("episodes", [5, 1000], ids=["while judging", "while training"])
def test_an_exit_in_features_is_an_error_and_the_agent_is_saved(cli, episodes):
    call_counter = itertools.count()

    def get_features(state):
        return [1, state[1]] if next(call_counter) < 1000 else sys.exit(3)

    arcade_rl.register_features("mine", get_features, names=["bias", "velocity"], game="mountain-car")
    arguments = "--features", "mine", "--max-steps", 10, "--episodes", episodes, "--name", "a"
    assert "sys.exit(3)" in cli("train", "mountain-car", *arguments, code=1).stderr
    metadata, arrays = agent_file.read(collection.find("a"))
    assert metadata.episodes >= 5
    assert arrays["weights"].any()


def test_an_exit_in_a_plug_in_is_an_error(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("exiting_plugin.py").write_text("import sys\nsys.exit(0)\n", "utf-8")
    output = cli("--plugin", "exiting_plugin.py", "list", code=1).stderr
    assert "exiting_plugin.py failed. Your code called sys.exit(0). In exiting_plugin.py, line 2" in output


def test_an_exit_does_not_end_the_training_thread(monkeypatch):
    run = start_chosen(game="tic-tac-toe")
    monkeypatch.setattr(run, "advance", lambda *_: sys.exit())
    worker = Background(run)
    worker.step().result(timeout=60)
    worker.close()
    assert "sys.exit" in str(worker.error)
