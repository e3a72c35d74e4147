"""The rows of one comparison get equal settings where their rules are equal, and are all scored alike."""

import msgspec
import numpy as np
import pytest

import arcade_rl
from arcade_rl.judging.judge import judge_of
from arcade_rl.lab import ranking
from arcade_rl.lab.compare import Comparison
from arcade_rl.registry import ALGORITHMS
from arcade_rl.training.player import Player
from arcade_rl.training.start import start

BATCH = {
    "game": "tic-tac-toe",
    "features": "lines",
    "episodes": 60,
    "algorithm": "fitted-q:round=100,buffer=400,trial_every=1",
}


class QLearning:
    def __init__(self, size):
        pass

    def update(self, theta, step):
        theta += step.alpha * (step.reward + step.discount * step.next_values.max() - theta @ step.phi) * step.phi


class TracedSarsa:
    def __init__(self, size):
        self.z = np.zeros(size)

    def update(self, theta, step):
        self.z += step.phi
        theta += step.alpha * (step.reward + step.discount * (theta @ step.next_phi) - theta @ step.phi) * self.z
        self.z *= 0 if step.last else step.discount * step.lam


@pytest.fixture(autouse=True)
def custom_rules():
    arcade_rl.register_algorithm("my-q", QLearning)
    arcade_rl.register_algorithm("my-sarsa", TracedSarsa)
    yield
    del ALGORITHMS["my-q"], ALGORITHMS["my-sarsa"]


def resolve_settings(game, **overrides):
    return [variant.settings for variant in Comparison(game, **overrides).experiment.variants]


def train_weights(settings, steps):
    run = start(settings)
    run.advance(steps)
    return run.weights


@pytest.mark.parametrize(
    ("game", "algorithms", "overrides"),
    [
        ("mountain-car", ["my-q", "q-learning"], {}),
        ("mountain-car", ["q-learning", "my-q"], {"preset": "quick"}),
        ("mountain-car", ["my-sarsa", "sarsa"], {"lam": 0.9, "max_steps": 100}),
        ("gym:FrozenLake-v1", ["my-q", "q-learning"], {"max_steps": 20}),
        ("tic-tac-toe", ["sarsa", "my-sarsa"], {}),
        ("tic-tac-toe", ["my-q", "q-learning"], {"board": "6x6", "in_a_row": 4, "features": "lines"}),
        ("tic-tac-toe", ["sarsa", "n-step-sarsa:n=1"], {"board": "6x6", "in_a_row": 4, "features": "lines"}),
        ("tic-tac-toe", ["expected-sarsa:target_epsilon=0", "q-learning"], {"board": "6x6", "features": "lines"}),
        ("tic-tac-toe", ["q-learning", "sarsa"], {"epsilon": 0}),
        ("mountain-car", ["greedy-gq:beta=0", "q-learning"], {}),
        ("mountain-car", ["true-online-sarsa", "sarsa"], {"lam": 0, "features": "fourier:order=3"}),
    ],
)
def test_equal_rules_get_equal_settings(game, algorithms, overrides):
    first, second = resolve_settings(game, algorithm=algorithms, **overrides)
    assert msgspec.structs.replace(first, algorithm=second.algorithm) == second


@pytest.mark.parametrize(
    ("algorithms", "overrides"),
    [(["my-q", "q-learning"], {}), (["my-sarsa", "sarsa"], {"lam": 0.9, "epsilon": 0.1, "alpha": 0.1})],
)
def test_a_custom_rule_learns_the_same_weights_as_its_built_in_equivalent(algorithms, overrides):
    first, second = (
        train_weights(row, 300) for row in resolve_settings("mountain-car", algorithm=algorithms, **overrides)
    )
    assert first.any()
    np.testing.assert_allclose(first, second, atol=1e-9)


def test_shared_settings_do_not_override_the_users():
    variants = [{"algorithm": "my-q"}, {"algorithm": "sarsa:replay=2", "alpha": 0.0123}]
    custom, built_in = resolve_settings("mountain-car", variants=variants)
    assert (built_in.alpha, built_in.method().replay) == ("0.0123", 2)
    assert custom.alpha != built_in.alpha


def test_varying_epsilon_changes_no_other_setting_of_an_algorithm():
    rows = resolve_settings("tic-tac-toe", algorithm=["q-learning", "sarsa"], epsilon=[0, 0.2])
    assert len({msgspec.structs.replace(row, algorithm="", epsilon="") for row in rows}) == 1


def test_lspi_shares_features_that_it_can_solve_for():
    lspi, online = resolve_settings("mountain-car", algorithm=["lspi", "q-learning"])
    assert lspi.features == online.features


@pytest.fixture
def first_snapshot_is_best(monkeypatch):
    """Return the scores of the latest weights and of the best snapshot of seed 0, which then differ."""
    monkeypatch.setattr(
        "arcade_rl.training.batch_run.trial_score", lambda player, rng: -abs(player.q.theta.entries).sum()
    )
    run = arcade_rl.train(**BATCH, seed=0).run
    latest, best = (judge_of(run.task).score(player) for player in (Player(run.task, run.q), run.player()))
    assert latest != best
    return latest, best


def test_compare_scores_a_batch_method_by_its_latest_weights(first_snapshot_is_best):
    latest, best = first_snapshot_is_best
    comparison = arcade_rl.compare(**BATCH, seeds=1, workers=0)
    assert comparison.curves()[0].mean[-2:].tolist() == [latest, latest]
    headings, (row,) = comparison.table()
    assert (row[headings.index("wrong")], row[headings.index("best snapshot")]) == (f"{latest:.2f}", f"{best:.2f}")


def test_sweep_scores_a_batch_method_by_its_latest_weights(first_snapshot_is_best):
    (row,) = arcade_rl.sweep(BATCH | {"seeds": 1, "grid": {"max_steps": [0]}}, "out", workers=0).standings()
    assert (row.mean, row.best_snapshot) == first_snapshot_is_best


def test_a_comparison_names_the_row_whose_weights_never_changed():
    class Rebinding(QLearning):
        def update(self, theta, step):
            theta = theta + step.phi

    arcade_rl.register_algorithm("my-q", Rebinding)
    comparison = arcade_rl.compare("tic-tac-toe", algorithm=["sarsa", "my-q"], episodes=20, seeds=1, workers=0)
    assert ranking.remarks(comparison.standings())[-1].startswith("my-q: θ never changed")
