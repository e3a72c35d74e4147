"""The advice after a poor result names its cause."""

from pathlib import Path

import numpy as np
import pytest

import arcade_rl
from arcade_rl.judging.judge import evaluate
from arcade_rl.judging.solvers import expressiveness, minimax
from arcade_rl.storage import agent_file

UNBEATABLE = (Path(__file__).parents[2] / "assets/sheets/unbeatable.toml").read_text("utf-8")
HOMEWORK = 'game = "tic-tac-toe"\n[features]\nwon = "my_lines(3) > 0"\nlost = "count(their_threats) > 0"\n'


def train_on_sheet(game, text, **overrides):
    Path("sheet.toml").write_text(text, "utf-8")
    return arcade_rl.train(game, features="sheet.toml", seed=0, **overrides)


def get_verdict(agent):
    return evaluate(agent.player).verdict(agent.settings)


def remove_feature(name):
    return "\n".join(line for line in UNBEATABLE.splitlines() if not line.startswith(f'"{name}"'))


def test_train_says_that_the_homework_features_are_the_limit(cli):
    Path("mine.toml").write_text(HOMEWORK, "utf-8")
    output = cli("train", "tic-tac-toe", "--features", "mine.toml", "--episodes", 50, "--seed", 0).stdout
    assert "The features are the limit" in output
    assert "more episodes" not in output


def test_a_save_records_the_cause():
    metadata = agent_file.read_metadata(train_on_sheet("tic-tac-toe", HOMEWORK, episodes=50).save("a.npz"))
    assert "The features are the limit" in metadata.result.advice(metadata.settings)


def test_sufficient_features_are_not_blamed_for_too_few_episodes():
    verdict = get_verdict(train_on_sheet("tic-tac-toe", UNBEATABLE, episodes=2))
    assert "more episodes" in verdict
    assert "are the limit" not in verdict


def test_features_whose_best_linear_policy_loses_are_the_limit():
    player = train_on_sheet("tic-tac-toe", remove_feature("I push them onto their fork"), episodes=0).player
    assert expressiveness.is_always_beatable(player)


def test_the_search_needs_one_weight_vector_for_all_positions():
    results = minimax.solve().results
    tied = results[:, :, None] == results[:, None, :]
    safe = results >= 0
    assert not expressiveness._search_fails(results[..., None], tied, safe)
    # The same feature, but negated when O moves: X needs a positive weight and O a negative one.
    signs = 1 - 2 * minimax.solve().boards.sum(axis=1, dtype=float)
    assert expressiveness._search_fails((results * signs[:, None])[..., None], tied, safe)


@pytest.mark.parametrize(("formula", "is_limited"), [("x", True), ("x * v", False)])
def test_car_features_that_ignore_the_velocity_are_the_limit(formula, is_limited):
    sheet = f'game = "mountain-car"\n[features]\nbias = "1"\nother = "{formula}"\n'
    assert ("velocity" in get_verdict(train_on_sheet("mountain-car", sheet, episodes=1))) == is_limited


@pytest.mark.parametrize("algorithm", ["lspi", "fitted-q:regressor=trees", "dqn"])
def test_a_batch_run_without_a_round_is_told_so(algorithm):
    assert "before the first round" in get_verdict(arcade_rl.train("tic-tac-toe", algorithm=algorithm, episodes=3))


def test_lspi_is_not_told_to_change_alpha_or_its_random_actions():
    agent = arcade_rl.train("mountain-car", algorithm="lspi:round=20", features="aggregation:cells=2", episodes=20)
    assert np.any(agent.weights)
    assert get_verdict(agent).startswith("Verdict: not solved. Try more episodes. ")


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [({"gamma": 0}, "gamma of 0"), ({"epsilon": 0, "exploring_starts": 0}, "raise epsilon"), ({"episodes": 0}, "is 0")],
)
def test_a_setting_that_prevents_learning_on_the_board_is_named(overrides, expected):
    assert expected in get_verdict(arcade_rl.train("tic-tac-toe", **{"episodes": 5, "seed": 0} | overrides))
