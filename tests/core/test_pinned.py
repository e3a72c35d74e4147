"""Saves of each kind, committed when their format was released. Never regenerate one: add another."""

import json
from pathlib import Path

import numpy as np
import pytest

import arcade_rl

FOLDER = Path(__file__).with_name("pinned")
EXPECTED = {name: each for file in FOLDER.glob("*.json") for name, each in json.loads(file.read_text("utf-8")).items()}


@pytest.mark.parametrize("name", sorted(EXPECTED))
def test_a_released_save_opens_whole(name):
    agent, expected = arcade_rl.load(FOLDER / f"{name}.npz"), EXPECTED[name]
    assert (agent.episodes, agent.steps, agent.history.sum()) == tuple(expected["counts"])
    values = np.array(expected["values"], float)
    assert np.nanmax(abs(values)) > 0
    np.testing.assert_allclose(agent.values(expected["states"]), values, rtol=1e-5, atol=1e-6)


def test_a_save_from_mid_episode_goes_on_as_it_would_have():
    agent = arcade_rl.load(FOLDER / "sarsa-tiles.npz").train(2)
    unbroken = arcade_rl.train(**{**agent.settings.as_dict(), "episodes": agent.episodes})
    np.testing.assert_allclose(agent.weights, unbroken.weights, rtol=1e-9)
