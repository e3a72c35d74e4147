import json
import os
from pathlib import Path

import numpy as np
import pytest

import arcade_rl
from arcade_rl.features.own import OwnFamily
from arcade_rl.games.random_walk import RandomWalk
from arcade_rl.lab.compare import Comparison
from arcade_rl.lab.prediction import Prediction
from arcade_rl.registry import FEATURES

GROUPS = np.repeat(np.eye(10), 100, axis=0)


def walk_by_counting(right=0.5):
    """P and r of the random walk, jump by jump."""
    moves, rewards = np.zeros((1000, 1000)), np.zeros(1000)
    for state in range(1000):
        for direction, chance in ((-1, 1 - right), (1, right)):
            landings = state + direction * np.arange(1, 101)
            inside = landings[(landings >= 0) & (landings < 1000)]
            moves[state, inside] = chance / 100
            rewards[state] += direction * chance * (100 - len(inside)) / 100
    return moves, rewards


def visits(moves):
    counts = np.linalg.solve(np.eye(1000) - moves.T, np.eye(1000)[499])
    return counts / counts.sum()


def fixed_point(lam, right=0.5, behaviour=0.5):
    (moves, rewards), shares = walk_by_counting(right), visits(walk_by_counting(behaviour)[0])
    left = (GROUPS.T * shares) @ np.linalg.inv(np.eye(1000) - lam * moves)
    return np.linalg.solve(left @ (np.eye(1000) - moves) @ GROUPS, left @ rewards)


def test_the_walks_truth_and_floor_match_a_separate_calculation():
    prediction = Prediction("random-walk", policy=0.6, epsilon=0.5)
    (moves, rewards), shares = walk_by_counting(0.6), visits(walk_by_counting(0.55)[0])
    values = np.linalg.solve(np.eye(1000) - moves, rewards)
    best = (GROUPS.T @ (shares * values)) / (GROUPS.T @ shares)
    assert prediction.truth.values == pytest.approx(values)
    assert prediction.truth.shares == pytest.approx(shares, rel=1e-4)
    assert prediction.error == pytest.approx(shares @ values**2, rel=1e-4)
    assert prediction.floor == pytest.approx(shares @ (values - GROUPS @ best) ** 2, rel=1e-4)


def test_the_walker_jumps_as_its_model_says():
    game, rng, landings = RandomWalk().new_game(), np.random.default_rng(0), set()
    for _ in range(2000):
        game.load(np.array([30.0]))
        outcome = game.play(0, rng)
        landings.add(outcome if outcome != (0, 1) else game.state[0])
    assert landings == {(-1, 0), *range(1, 30)}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("algorithm", "lam", "right", "epsilon"),
    [
        ("td", 0, 0.5, 0),
        ("td", 0.8, 0.5, 0),
        ("td", 0.5, 0.55, 1),
        ("gtd2:beta=0.02", 0, 0.55, 1),
        ("tdc:beta=0.02", 0.5, 0.55, 1),
    ],
)
def test_td_methods_arrive_at_the_fixed_point(algorithm, lam, right, epsilon):
    episodes = 400_000 if "beta" in algorithm else 150_000
    alpha = "harmonic:start=0.05,episodes=500" if episodes < 400_000 else "linear:start=0.1,end=0,episodes=400000"
    prediction = arcade_rl.predict(
        "random-walk",
        algorithm=algorithm,
        lam=lam,
        policy=right,
        epsilon=epsilon,
        alpha=alpha,
        episodes=episodes,
        seed=0,
    )
    assert prediction.on_policy == (epsilon == 0)
    assert prediction.weights == pytest.approx(fixed_point(lam, right), abs=0.025)
    # The tolerance tells the fixed points apart.
    assert prediction.weights != pytest.approx(fixed_point(1, right), abs=0.025)


def test_monte_carlo_arrives_at_the_floor():
    prediction = arcade_rl.predict("random-walk", algorithm="monte-carlo", seed=0)
    assert prediction.floor <= prediction.error < 1.1 * prediction.floor
    assert prediction.curve[[0, -1], 0].tolist() == [0, 100_000]


def transitions(prediction, count, groups=GROUPS):
    """Step a walk with π(right) = 0.8 and b(right) = 0.65, yielding φ, ρ, r and γφ′."""
    run = prediction.run
    for _ in range(count):
        run.advance(1)
        phi, following = (groups[int(state[0]) - 1] for state in (run.last_state, run.game.state))
        reward = run.clock["reward"]
        yield phi, (0.2 / 0.35, 0.8 / 0.65)[run.clock["action"]], reward, 0.9 * following * (reward == 0)


OFF_POLICY = {"policy": 0.8, "epsilon": 0.5, "gamma": 0.9, "alpha": 0.05, "seed": 1}


@pytest.mark.parametrize(("lam", "cells"), [(0, 10), (0.7, 10), (0.7, 500)])
@pytest.mark.parametrize("algorithm", ["td:", "gtd2:beta=2,", "tdc:beta=2,"])
def test_off_policy_updates_are_the_textbooks_step_for_step(algorithm, lam, cells):
    prediction = Prediction(
        "random-walk",
        algorithm=f"{algorithm}cutoff=0,init=random",
        features=f"aggregation:cells={cells}",
        lam=lam,
        **OFF_POLICY,
    )
    theta, w, z = prediction.weights.copy(), np.zeros(cells), np.zeros(cells)
    for phi, rho, reward, following in transitions(prediction, 400, np.repeat(np.eye(cells), 1000 // cells, axis=0)):
        delta = reward + theta @ following - theta @ phi
        z = rho * (0.9 * lam * z + phi)
        main = rho * (w @ phi) * phi if "gtd2" in algorithm else delta * z
        theta += 0.05 * (main - (algorithm != "td:") * (1 - lam) * (z @ w) * following)
        w += 0.1 * (delta * z - (w @ phi) * phi)
        z *= reward == 0
        assert prediction.weights == pytest.approx(theta, abs=1e-10)
    assert prediction.run.episodes > 5


def test_off_policy_monte_carlo_weights_each_return_by_its_ratios():
    prediction = Prediction("random-walk", algorithm="monte-carlo", **OFF_POLICY)
    theta, episode = np.zeros(10), []
    for phi, rho, reward, _ in transitions(prediction, 400):
        episode.append((phi, rho))
        if reward:
            for t, (seen, _) in enumerate(episode):
                target = np.prod([ratio for _, ratio in episode[t:]]) * 0.9 ** (len(episode) - t - 1) * reward
                theta += 0.05 * (target - theta @ seen) * seen
            episode = []
    assert theta.any()
    assert prediction.weights == pytest.approx(theta)


def test_a_hand_worked_step_on_bairds_task():
    run = Prediction("baird", seed=0).run
    while not (update := run.inspect_step()).changed.size:
        assert update.action != 6
    # From an upper state V = 3, and V(7) = 12: δ = 0.99·12 − 3 = 8.88, and αρδ = 0.01·7·8.88 = 0.6216.
    assert update.state[0] < 7
    assert update.after - update.before == pytest.approx([2 * 0.6216, 0.6216])


def test_td_diverges_on_bairds_task_but_not_on_policy():
    largest = [arcade_rl.predict("baird", seed=seed).summary()["largest_weight"] for seed in range(9)]
    assert 240 < np.median(largest) < 470
    assert arcade_rl.predict("baird", seed=0, steps=2000).weights.max() > 4 * largest[0]
    assert arcade_rl.predict("baird", seed=0, epsilon=0).weights.max() <= 10


def test_gtd2_reaches_the_reference_figures_on_bairds_task():
    result = arcade_rl.predict("baird", algorithm="gtd2", seed=0).summary()
    assert result["steps"] == 5000
    assert result["largest_weight"] == pytest.approx(6.6, abs=0.1)
    assert result["rms_bellman_error"] == pytest.approx(0.0075, rel=0.05)


@pytest.mark.thorough
def test_the_cars_values_are_the_given_agents_steps_to_the_goal():
    gymnasium = pytest.importorskip("gymnasium")
    agent, car = arcade_rl.load("starter-mountain-car"), gymnasium.make("MountainCar-v0").unwrapped
    before = agent.weights.copy()
    prediction = arcade_rl.predict("mountain-car", policy=agent, epsilon=0.1, lam=0.5, seed=0)
    for state, value in list(zip(prediction.truth.states, prediction.truth.values, strict=True))[::2500]:
        car.state, steps = state, 1
        while not car.step(agent.act(car.state))[2]:
            steps += 1
        assert value == -steps
    assert prediction.floor < prediction.error < 4 * prediction.floor
    # The target policy needs about 98 steps, and the behaviour about 130.
    assert prediction.values([-0.5, 0]) == pytest.approx(-100, abs=12)
    assert prediction.run.history.means().mean() < -115
    assert np.array_equal(agent.weights, before)


def test_an_agent_that_never_finishes_has_values_only_with_a_discount():
    stuck = arcade_rl.train("mountain-car", preset="textbook", episodes=0)
    with pytest.raises(arcade_rl.UsageError, match="infinite"):
        Prediction("mountain-car", stuck)
    assert Prediction("mountain-car", stuck, gamma=0.9).truth.values == pytest.approx(-10)


def test_a_users_own_features_have_a_floor_and_stay_in_this_process(monkeypatch):
    monkeypatch.setitem(FEATURES, "flat", FEATURES["tiles"]._replace(target=OwnFamily))  # Undone after the test.
    arcade_rl.register_features("flat", lambda state: [1, state[0]], names=["one", "position"], game="mountain-car")
    prediction = Prediction("mountain-car", features="flat")
    positions, values = prediction.truth.states[:, 0], prediction.truth.values
    assert prediction.floor == pytest.approx(np.var(values - np.polyval(np.polyfit(positions, values, 1), positions)))
    experiment = Comparison("mountain-car", features=["flat", "tiles"]).experiment
    batches = experiment.spread(lambda job: os.getpid(), [0, 1], None, None)
    assert {process for batch in batches for _, process in batch} == {os.getpid()}


def test_a_config_may_hold_the_task_and_the_steps():
    Path("p.toml").write_text('task = "random-walk"\nsteps = 500\nseed = 1')
    assert Prediction(None, config="p.toml").learn().error == arcade_rl.predict("random-walk", steps=500, seed=1).error


def test_the_command_reports_and_writes_the_curve(cli, tmp_path):
    arguments = ("predict", "Random_Walk", "--algorithm", "TDC", "--episodes", "1e3", "--seed", 4, "--out", "curve.csv")
    result = json.loads(cli(*arguments, "--json").stdout)
    assert result["value_error"] == arcade_rl.predict("random-walk", algorithm="tdc", episodes=1000, seed=4).error
    assert (tmp_path / "curve.csv").read_text("utf-8").splitlines()[-1].startswith(f"1000,{result['value_error']}")
    assert "already exists" in cli(*arguments, code=1).stderr
    assert "diverged after" in cli("predict", "baird", "--steps", 100_000).stdout
    assert "without bound" in cli("predict", "random-walk", "--alpha", 50, code=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Name a task"),
        ("bard", "Did you mean 'baird'"),
        ("baird --algorithm sarsa", "Unknown algorithm"),
        ("baird --features tiles", "of its own"),
        ("baird --gamma 1", "never ends"),
        ("baird --steps 5 --episodes 5", "not both"),
        ("baird --algorithm td:replay=4", "off policy"),
        ("random-walk --policy 2", "from 0 to 1"),
        ("random-walk --features threats", "do not suit"),
        ("random-walk --epsilon linear", "must be a number"),
        ("mountain-car --policy starter-tic-tac-toe", "not mountain-car"),
    ],
)
def test_bad_requests_name_the_cause(cli, arguments, message):
    assert message in cli("predict", *arguments.split(), code=2).stderr


def test_out_gives_what_its_name_promises(cli):
    cli("predict", "baird", "--out", "b.png")
    assert Path("b.png").read_bytes().startswith(b"\x89PNG")
    assert ".csv" in cli("predict", "baird", "--out", "b.docx", code=2).stderr


@pytest.mark.parametrize("algorithm", ["n-step-td", "n-step-td:n=8", "td"])
def test_a_method_that_is_unstable_on_bairds_task_is_reported_as_diverging(cli, algorithm):
    assert "diverging" in cli("predict", "baird", "--algorithm", algorithm, "--seed", 0).stdout


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ({"algorithm": "n-step-td:n=2"}, True),
        ({"algorithm": "td", "lam": 0.3}, True),
        ({"algorithm": "n-step-td:n=2", "gamma": 0.8}, False),
        ({"algorithm": "n-step-td:n=2", "epsilon": 0}, False),
        ({"algorithm": "td", "features": "table"}, False),
        ({"algorithm": "td:weight_decay=0.5"}, False),
        ({"algorithm": "tdc"}, False),
    ],
)
def test_divergence_is_foreseen_exactly_where_a_long_run_shows_it(chosen, expected):
    assert Prediction("baird", **chosen).summary()["diverging"] == expected
    long_run = arcade_rl.predict("baird", steps=3000, alpha=0.005, seed=0, **chosen)
    assert (abs(long_run.weights).max() > 50) == expected


def test_the_advice_names_only_settings_that_the_method_has(cli):
    output = cli("predict", "random-walk", "--algorithm", "monte-carlo", "--episodes", 5, "--seed", 0).stdout
    assert output.endswith("That is far above the floor. Try more episodes.\n")


@pytest.mark.parametrize(("n", "equivalent"), [(1, "td"), (1000, "monte-carlo")])
def test_n_step_td_at_its_extremes_is_td_or_monte_carlo(n, equivalent):
    chosen = {"alpha": 0.01, "episodes": 30, "seed": 0}
    actual = arcade_rl.predict("random-walk", algorithm=f"n-step-td:n={n}", **chosen)
    assert actual.weights == pytest.approx(arcade_rl.predict("random-walk", algorithm=equivalent, **chosen).weights)


@pytest.mark.parametrize("n", [1, 3])
def test_off_policy_n_step_td_weights_each_update_by_its_n_ratios(n):
    prediction = Prediction("random-walk", algorithm=f"n-step-td:n={n},init=random", **OFF_POLICY)
    theta = prediction.weights.copy()
    pending = []
    for phi, rho, reward, following in transitions(prediction, 400):
        pending.append((phi, rho))
        last_target = reward + theta @ following  # Only the last step of an episode has a reward.
        while len(pending) == n or (pending and reward):
            ratio = np.prod([rho for _, rho in pending])
            target = 0.9 ** (len(pending) - 1) * last_target
            oldest, _ = pending.pop(0)
            theta += 0.05 * ratio * (target - theta @ oldest) * oldest
    assert prediction.weights == pytest.approx(theta, abs=1e-10)
