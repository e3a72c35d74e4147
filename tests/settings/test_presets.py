"""A preset combined with another algorithm or feature family."""

from pathlib import Path

import pytest

import arcade_rl
from arcade_rl import UsageError
from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.lab.compare import Comparison
from arcade_rl.settings import presets
from arcade_rl.settings.model import families_for

CAR_FAMILIES = families_for(MountainCar())


def resolve_settings(game="mountain-car", **chosen):
    return presets.resolve({"game": game, "seed": 0, **chosen})


@pytest.mark.parametrize(
    ("preset", "own_family", "algorithm"),
    [("quick", "normalised-rbf", "q-learning"), ("classroom", "tiles", "sarsa"), ("textbook", "tiles", "sarsa")],
)
def test_another_family_takes_its_tuned_settings(preset, own_family, algorithm):
    for family in set(CAR_FAMILIES) - {own_family}:
        expected = resolve_settings(algorithm=algorithm, features=family)
        assert resolve_settings(preset=preset, features=family) == expected


@pytest.mark.parametrize(
    ("game", "preset", "algorithm", "equivalent"),
    [
        ("mountain-car", "quick", "sarsa", {"features": "normalised-rbf"}),
        ("mountain-car", "classroom", "monte-carlo", {}),
        ("mountain-car", "classroom", "lspi", {}),
        ("mountain-car", "textbook", "dqn", {}),
        ("tic-tac-toe", "classroom", "sarsa", {}),
        ("tic-tac-toe", "tournament", "sarsa", {"features": "patterns", "board": "15x15", "in_a_row": 5}),
    ],
)
def test_another_algorithm_takes_its_tuned_settings(game, preset, algorithm, equivalent):
    expected = resolve_settings(game, algorithm=algorithm, **equivalent)
    assert resolve_settings(game, preset=preset, algorithm=algorithm) == expected


def test_options_of_the_presets_own_algorithm_and_family_keep_the_preset():
    settings = resolve_settings(preset="quick", algorithm="Q_Learning:replay=2", features=":centres=9")
    assert settings.episodes == resolve_settings(preset="quick").episodes == 100


def test_explicit_settings_override_the_tuned_ones():
    assert resolve_settings(preset="quick", features="fourier", alpha=0.25).alpha == "0.25"


@pytest.mark.parametrize(
    ("preset", "key", "names", "equivalent"),
    [
        ("textbook", "algorithm", ["sarsa", "q-learning"], {}),
        ("quick", "algorithm", ["q-learning", "sarsa"], {"features": "normalised-rbf"}),
        ("classroom", "features", ["tiles", "rbf"], {"algorithm": "sarsa"}),
    ],
)
def test_a_preset_that_fits_only_some_rows_applies_to_none(preset, key, names, equivalent):
    actual = Comparison("mountain-car", preset=preset, **{key: names}).experiment.variants
    expected = Comparison("mountain-car", **equivalent, **{key: names}).experiment.variants
    assert [variant.settings for variant in actual] == [variant.settings for variant in expected]


@pytest.mark.parametrize("key", ["algorithm", "features"])
@pytest.mark.parametrize("text", ["", " ", ":"])
def test_an_empty_name_in_a_config_is_rejected(key, text):
    Path("config.toml").write_text(f'game = "mountain-car"\n{key} = "{text}"')
    with pytest.raises(UsageError, match=f"{key} is empty"):
        arcade_rl.train(config="config.toml", episodes=0)


@pytest.mark.thorough
@pytest.mark.parametrize("family", CAR_FAMILIES)
@pytest.mark.parametrize("preset", ["quick", "classroom"])
def test_the_preset_solves_the_car_with_every_family(preset, family):
    assert arcade_rl.train("mountain-car", preset=preset, features=family, seed=5).evaluate()["score"] <= 110
