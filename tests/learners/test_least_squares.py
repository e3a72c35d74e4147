"""LSTD and LSPI against dense algebra, and the two options that stand in for θ against their equations."""

import numpy as np
import pytest

import arcade_rl
from arcade_rl.lab.prediction import Prediction
from arcade_rl.learners.parts.solving import solve
from arcade_rl.training.start import start_chosen


@pytest.mark.parametrize("lam", [0, 0.6])
def test_lstd_solves_the_textbooks_system(lam):
    run = Prediction("random-walk", algorithm="lstd", features="aggregation:cells=5", lam=lam, gamma=0.9, seed=0).run
    a, b, z = 0.001 * np.eye(5), np.zeros(5), np.zeros(5)
    for _ in range(600):
        run.advance(1)
        phi, following = (np.eye(5)[int(state[0] - 1) // 200] for state in (run.last_state, run.game.state))
        z = z + phi
        a, b = a + np.outer(z, phi - run.clock["discount"] * following), b + z * run.clock["reward"]
        z = z * run.clock["discount"] * lam
    np.testing.assert_allclose(run.weights, np.linalg.solve(a, b), atol=1e-3 if lam else 1e-12)


@pytest.mark.parametrize("lam", [0, 0.6])
def test_off_policy_lstd_weights_its_system_by_the_importance_ratios(lam):
    chosen = {"policy": 0.8, "epsilon": 0.5, "gamma": 0.9, "lam": lam, "seed": 0}
    run = Prediction("random-walk", algorithm="lstd:penalty=2", features="rbf:centres=4", **chosen).run
    player = run.player()
    a = 2 * run.features.norm * np.eye(4)
    b = np.zeros(4)
    z = np.zeros(4)
    for _ in range(300):
        run.advance(1)
        phi, next_phi = (np.bincount(*player.phi(state, 0), 4) for state in (run.last_state, run.game.state))
        z = (0.2 / 0.35, 0.8 / 0.65)[run.clock["action"]] * (z + phi)
        a += np.outer(z, phi - run.clock["discount"] * next_phi)
        b += z * run.clock["reward"]
        z *= run.clock["discount"] * lam
    np.testing.assert_allclose(run.weights, np.linalg.solve(a, b), atol=1e-3 if lam else 1e-12)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [([[1, 0], [0, 0]], [3, 4], [1, 2]), ([[-2, 0], [0, 1]], [1, 1], [np.inf, np.inf])],
    ids=["a row of zeros", "singular"],
)
def test_the_penalised_system_by_hand(a, b, expected):
    assert solve(np.array(a, float), np.array(b, float), penalty=2).tolist() == expected


def test_lstd_reaches_tds_fixed_point_and_has_no_step_size():
    prediction = arcade_rl.predict("random-walk", algorithm="lstd", seed=0)
    (rewards, moves), phi, d = (
        prediction.truth.bellman,
        np.eye(10).repeat(100, axis=0),
        np.diag(prediction.truth.shares),
    )
    np.testing.assert_allclose(
        prediction.weights, np.linalg.solve(phi.T @ d @ (phi - moves @ phi), phi.T @ d @ rewards), atol=0.02
    )
    assert arcade_rl.predict("baird", algorithm="lstd", seed=0).error < 1e-12
    with pytest.raises(arcade_rl.UsageError, match="no use for alpha"):
        arcade_rl.predict("random-walk", algorithm="lstd", alpha=0.1)
    with pytest.raises(arcade_rl.UsageError, match="the limit is 5,000"):
        arcade_rl.predict("mountain-car", algorithm="lstd", features="tiles:tilings=16,tiles=30")


@pytest.mark.parametrize(("game", "features"), [("mountain-car", "aggregation:cells=3"), ("tic-tac-toe", "lines")])
def test_each_iteration_of_lspi_solves_for_the_greedy_policy(game, features):
    run = start_chosen(
        game=game,
        features=features,
        algorithm="lspi:round=150,buffer=150,iterations=2,penalty=0.5,trial_every=9",
        seed=0,
    )
    run.advance(150)
    probe, past = arcade_rl.train(game, features=features, episodes=0), run.past
    theta, pull = np.zeros(probe.weights.size), 0.5 * run.features.norm

    def phis(state):
        legal = np.flatnonzero(~np.isnan(probe.values(state))).tolist()
        return {action: probe.phi(state, action) for action in legal}

    for _ in range(2):
        a, b = pull * np.eye(len(theta)), pull * theta
        for state, action, reward, discount, following in zip(
            past.states, past.actions, past.rewards, past.discounts, past.next_states, strict=True
        ):
            phi, greedy = phis(state)[action], max(phis(following).values(), key=theta.dot) if discount else 0
            a, b = a + np.outer(phi, phi - discount * greedy), b + reward * phi
        theta = np.linalg.solve(a, b)
    np.testing.assert_allclose(run.latest["weights"], theta, atol=1e-8)


@pytest.mark.long
@pytest.mark.parametrize("seed", [0, 718467])
def test_lspi_solves_the_car_on_its_defaults(seed):
    assert arcade_rl.train("mountain-car", algorithm="lspi", seed=seed).evaluate()["score"] <= 110


@pytest.mark.parametrize("lam", [0, 0.7])
def test_adagrad_and_a_squashed_target_are_their_equations(lam):
    run = start_chosen(
        game="tic-tac-toe",
        features="lines",
        algorithm="sarsa:adagrad=0.2,squash=true,cutoff=0",
        alpha=2,
        lam=lam,
        seed=0,
    )
    probe = arcade_rl.train("tic-tac-toe", features="lines", episodes=0)
    theta, squares, z = np.zeros((3, 6))
    for _ in range(100):
        update = run.inspect_step()
        phi = probe.phi(update.state, update.action)
        following = np.tanh(theta @ probe.phi(run.game.state, int(run.clock["next_action"]))) if update.discount else 0
        z = z + phi
        g = update.alpha * (update.reward + update.discount * following - np.tanh(theta @ phi)) * z
        squares = squares + g**2
        theta, z = theta + g / np.sqrt(1 + squares / 0.2**2), z * update.discount * lam
    np.testing.assert_allclose(run.weights, theta, atol=1e-10)
    assert arcade_rl.Agent(run).values("X........")[4] == pytest.approx(theta @ probe.phi("X........", 4))
    with pytest.raises(arcade_rl.UsageError, match="squash is for games"):
        arcade_rl.train("mountain-car", algorithm="sarsa:squash=true")


@pytest.mark.long
def test_the_figures_agree_with_the_references():
    data = arcade_rl.figure("n-step", runs=12).data

    def pick(panel, **where):
        return data["value"][np.all([data[key] == value for key, value in (where | {"panel": panel}).items()], axis=0)]

    assert [pick("learning curves", n=n)[-50:].mean() for n in (1, 8)] == pytest.approx([117, 110], abs=5)
    early = [pick("early learning", n=n, alpha=0.3)[0] for n in (1, 2, 4, 8, 16)]
    assert early == pytest.approx([342, 294, 254, 243, 234], rel=0.06)
    best = {n: np.nanmin(pick("random walk", n=n)) for n in (1, 4, 64)}
    assert best[4] < min(best[1], best[64]) and 0.25 < best[4] < 0.3
    data = arcade_rl.figure("least-squares", runs=1).data
    assert data["y"][data["series"] == "LSPI, penalty 3"][6:].min() <= 110
    lstd, td = (data["y"][(data["series"] == name) & (data["x"] > 20)][0] for name in ("LSTD", "TD, α = 0.02"))
    assert lstd < 0.6 * td
