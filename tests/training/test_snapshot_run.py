"""Online runs that play with their best snapshot."""

import numpy as np
import pytest

import arcade_rl
from arcade_rl.training import snapshot_run

SETTINGS = {"game": "mountain-car", "preset": "textbook", "max_steps": 200, "seed": 0}


def train_agent(trial_every, episodes, **settings):
    return arcade_rl.train(**SETTINGS | settings, algorithm=f"sarsa:trial_every={trial_every}", episodes=episodes)


@pytest.fixture
def set_trial_scores(monkeypatch):
    def set_scores(*scores):
        remaining = iter(scores)
        monkeypatch.setattr(snapshot_run, "trial_score", lambda player, rng: next(remaining))

    return set_scores


def test_the_agent_has_the_weights_of_the_best_trial(set_trial_scores):
    set_trial_scores(-150, -110, -130)
    agent = train_agent(trial_every=2, episodes=7)
    expected = train_agent(trial_every=0, episodes=4)
    np.testing.assert_array_equal(agent.weights, expected.weights)
    np.testing.assert_array_equal(agent.values([-0.5, 0]), expected.values([-0.5, 0]))


def test_trials_do_not_change_training():
    actual = train_agent(trial_every=2, episodes=7).run.latest_weights
    np.testing.assert_array_equal(actual, train_agent(trial_every=0, episodes=7).weights)


def test_the_agent_has_the_latest_weights_before_the_first_trial():
    np.testing.assert_array_equal(train_agent(5, episodes=4).weights, train_agent(0, episodes=4).weights)


def test_a_resumed_run_keeps_its_best_snapshot_and_its_latest_weights(set_trial_scores):
    set_trial_scores(-110, -150, -130)
    resumed = arcade_rl.load(train_agent(trial_every=2, episodes=5).save()).train(2)
    np.testing.assert_array_equal(resumed.weights, train_agent(trial_every=0, episodes=2).weights)
    np.testing.assert_array_equal(resumed.run.latest_weights, train_agent(trial_every=0, episodes=7).weights)


def test_a_snapshot_survives_the_growth_of_hashed_tiles(set_trial_scores):
    set_trial_scores(0, *[-1] * 9)
    settings = {"features": "hashed-tiles:slots=1", "exploring_starts": 1, "max_steps": 20}
    agent = arcade_rl.load(train_agent(trial_every=1, episodes=10, **settings).save())
    expected = train_agent(trial_every=0, episodes=1, **settings).weights
    assert len(agent.weights) > len(expected)
    np.testing.assert_array_equal(np.trim_zeros(agent.weights, "b"), np.trim_zeros(expected, "b"))


def test_a_comparison_ranks_the_latest_weights_and_labels_the_best_snapshot():
    algorithms = ["sarsa", "sarsa:trial_every=100"]
    comparison = arcade_rl.compare(
        "mountain-car", preset="classroom", algorithm=algorithms, episodes=250, seeds=2, workers=0
    )
    plain, with_trials = sorted(comparison.standings(), key=lambda standing: standing.variant.label)
    assert plain.mean == with_trials.mean
    assert np.isnan(plain.best_snapshot) and with_trials.best_snapshot < 200


def test_prediction_rejects_trials():
    with pytest.raises(arcade_rl.UsageError, match="trial_every must be 0"):
        arcade_rl.predict("random-walk", algorithm="td:trial_every=5")
