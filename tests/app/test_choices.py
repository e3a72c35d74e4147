import math

import pygame
import pytest

from arcade_rl.app.train.choices import parts_options
from arcade_rl.settings import presets


def test_idle_options_are_hidden():
    settings = presets.resolve({"game": "mountain-car", "algorithm": "fitted-q:regressor=trees"})
    shown = {option.name for option, _ in parts_options(settings, "algorithm")}
    assert {"regressor", "trees", "leaf"} <= shown and not {"penalty", "neighbours", "width"} & shown


def test_another_regressor_drops_the_options_and_features_it_cannot_use(window):
    app = window("mountain-car")
    chosen = {"game": "mountain-car", "algorithm": "fitted-q:penalty=0.5,round=50", "features": "tiles"}
    app.screen.run.change(lambda _: [chosen])
    app.settle()
    app.press("o")
    app.choose("Algorithm: fitted-q regressor", "trees")
    assert app.screen.session.chosen == {"game": "mountain-car", "algorithm": "fitted-q:round=50,regressor=trees"}


def test_the_preset_is_named_only_while_it_holds(window, saved):
    app = window("mountain-car")
    assert "classroom" in app.texts()
    app.fill("Episodes", "30")
    assert "classroom, edited" in app.texts()
    app.choose("Algorithm", "q-learning")
    assert "tuned defaults, edited" in app.texts()
    app.app.open("mountain-car", agent=saved("car"))
    app.settle()
    assert "custom" in app.texts()


def test_the_settings_keys_work_beside_the_inspector(window):
    app = window("mountain-car")
    app.fill("Episodes", "30")
    app.press("i", "ctrl+c")
    assert "--episodes 30" in pygame.scrap.get_text()
    app.press("o")
    assert app.control("All settings")
    app.press("escape", "ctrl+r")
    assert "episodes" not in app.screen.session.chosen


@pytest.mark.parametrize("keys", [["ctrl+r"], ["escape", "1"]], ids=["restore defaults", "watch it learn"])
def test_starting_over_is_slow_enough_to_watch(window, keys):
    app = window("mountain-car")
    app.fill("Episodes", "100")
    app.train_to_the_end()
    assert app.worker.pace == math.inf
    app.press(*keys)
    assert app.worker.pace == app.screen.opening_pace and app.worker.progress.episodes < 100


def test_a_step_past_the_end_adds_one_episode_to_the_command(window):
    app = window("mountain-car")
    app.fill("Episodes", "30")
    app.train_to_the_end()
    app.press("n", "n")
    assert "--episodes 31 " in app.screen.session.command()


@pytest.mark.parametrize(
    ("control", "key", "name"), [("Features", "features", "polynomial"), ("Algorithm", "algorithm", "expected-sarsa")]
)
def test_another_part_gets_the_same_settings_as_from_the_command(window, control, key, name):
    app = window("mountain-car")
    app.choose("Preset", "quick")
    app.choose(control, name)
    actual = app.screen.session.settings
    assert actual == presets.resolve({"game": "mountain-car", "preset": "quick", key: name, "seed": actual.seed})
