"""User-defined features that are far larger in a few states than in the rest."""

from pathlib import Path

import numpy as np
import pytest

import arcade_rl
from arcade_rl import DivergedError
from arcade_rl.registry import FEATURES

GRID = "bins(x, -1.2, 0.5, 8) * bins(v, -0.07, 0.07, 8)"


def write_sheet(formula):
    Path("sheet.toml").write_text(f'game = "mountain-car"\n[features]\ngrid = "{GRID}"\nspike = "{formula}"')
    return "sheet.toml"


@pytest.fixture
def register_function():
    def register_spike(function):
        arcade_rl.register_features(
            "spiky", lambda state: [1, function(*state)], names=["bias", "spike"], game="mountain-car"
        )
        return "spiky"

    yield register_spike
    del FEATURES["spiky"]


@pytest.mark.parametrize("formula", ["1/(x+1.2001)", "1e-3/(x+1.20001)**2", "1/(0.0701-abs(v))", "1e4*(x<=-1.2)"])
def test_a_formula_that_peaks_on_the_boundary_learns(formula):
    agent = arcade_rl.train("mountain-car", features=write_sheet(formula), episodes=3000, seed=0)
    assert agent.evaluate()["score"] < 200


def test_a_formula_that_is_undefined_only_on_an_unreached_boundary_trains():
    assert arcade_rl.train("mountain-car", features=write_sheet("(0.5-x)/(0.5-x)"), episodes=5, seed=0).episodes == 5


def test_divergence_names_the_formula_with_an_interior_pole():
    with pytest.raises(DivergedError, match=r"The feature 'spike' reached .* Bound it"):
        arcade_rl.train("mountain-car", features=write_sheet("1/(x+0.5)**2"), seed=0)


def test_a_function_that_peaks_on_the_boundary_stays_finite(register_function):
    agent = arcade_rl.train(
        "mountain-car", features=register_function(lambda x, v: 1 / (x + 1.2001)), episodes=30, seed=0
    )
    assert np.abs(agent.values([-0.5, 0])).max() < 1e4


def test_divergence_names_the_function_with_an_interior_pole(register_function):
    with pytest.raises(DivergedError, match="The feature 'spike' reached"):
        arcade_rl.train("mountain-car", features=register_function(lambda x, v: (x + 0.5) ** -2), seed=0)
