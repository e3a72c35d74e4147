"""One whole round of each batch learner, from stored transitions to new weights, against a dense reference."""

import numpy as np
import pytest
from sklearn.tree import ExtraTreeRegressor

from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.learners.dqn.method import Dqn
from arcade_rl.learners.fitted_q.method import FittedQ
from arcade_rl.learners.lspi import Lspi
from arcade_rl.learners.parts.transitions import new_transitions
from arcade_rl.registry import FEATURES
from arcade_rl.training.player import Player
from arcade_rl.training.start import start_chosen

CAR = MountainCar()


def create_car_transitions(count=30):
    """Return random transitions with negative rewards, of which every fifth is terminal."""
    rng = np.random.default_rng(0)
    past = new_transitions(CAR, count)
    past.states[:], past.next_states[:] = rng.uniform(CAR.low, CAR.high, (2, count, 2))
    past.actions[:] = np.arange(count) % 3
    past.rewards[:] = rng.uniform(-2, -1, count)
    past.discounts[:] = 0.5 * (np.arange(count) % 5 > 0)
    past.written[0] = count
    return past


def run_round(learner, arrays, past, alpha=0.0):
    return learner.improve(arrays, past, alpha, np.random.default_rng(1))


def compute_values(learner, arrays, states):
    return Player(learner.task, learner.model(arrays)).values(states)


def compute_targets(learner, arrays, past):
    return past.rewards + past.discounts * compute_values(learner, arrays, past.next_states).max(axis=1)


def compute_estimates(learner, arrays, past):
    return compute_values(learner, arrays, past.states)[np.arange(past.held()), past.actions]


def compute_design(learner, past):
    """Return Φ. Column i holds the values under the weights that are 1 at i and 0 elsewhere."""
    return np.column_stack(
        [compute_estimates(learner, {"weights": row}, past) for row in np.eye(learner.features.size)]
    )


@pytest.mark.parametrize(
    "method", [FittedQ(regressor="neighbours", neighbours=1), FittedQ(regressor="trees", leaf=1)], ids=["1-nn", "trees"]
)
def test_an_interpolating_regressor_takes_on_the_bellman_targets(method, monkeypatch):
    monkeypatch.setattr("arcade_rl.learners.fitted_q.regressor.LOSS_ROWS", 20)
    learner = method.learner(CAR, None)
    past = create_car_transitions()
    before = run_round(learner, learner.untrained(None), past).arrays
    targets = compute_targets(learner, before, past)
    learned = run_round(learner, before, past)
    assert compute_estimates(learner, learned.arrays, past) == pytest.approx(targets)
    assert learned.loss == pytest.approx(np.mean((targets - past.rewards)[:20] ** 2))
    assert learned.largest == pytest.approx(-targets.min())


def test_each_sweep_of_the_trees_is_one_more_backup():
    learner = FittedQ(regressor="trees", leaf=1000, sweeps=3).learner(CAR, None)
    past = create_car_transitions()
    past.rewards[:] = -1
    past.discounts[:] = 0.5
    learned = run_round(learner, learner.untrained(None), past)
    assert compute_estimates(learner, learned.arrays, past) == pytest.approx(-1 - 0.5 - 0.25)


def test_a_tree_gives_each_action_its_mean_in_the_deepest_node_that_has_it():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (40, 2)).astype(np.float32)
    x = x[np.argsort(x.view("V8").ravel())]
    y = rng.normal(size=40)
    actions = np.arange(40) % 3
    learner = FittedQ(regressor="trees", trees=1, leaf=2).learner(CAR, None)
    forest = learner.averager(learner.fill(*learner.grow(x, y, np.random.default_rng(1)), actions, y))
    (seed,) = np.random.default_rng(1).integers(2**32, size=1).tolist()
    paths = ExtraTreeRegressor(min_samples_split=3, random_state=seed).fit(x, y).decision_path(x).toarray() > 0
    for point, path in zip(x, paths, strict=True):
        actual = np.zeros(3)
        forest.average(point, actual)
        for action in range(3):
            members = paths[actions == action]
            node = np.flatnonzero(path & members.any(axis=0)).max()
            assert actual[action] == pytest.approx(y[actions == action][members[:, node]].mean())


def test_equal_inputs_count_as_one_with_their_mean_target():
    learner = FittedQ(regressor="neighbours", neighbours=1).learner(CAR, None)
    arrays = learner.fit(np.zeros((2, 2), np.float32), np.zeros(2), np.array([1.0, 4.0]))
    assert compute_values(learner, arrays, np.array([-0.5, 0]))[0] == 2.5


def test_a_narrow_kernel_far_from_every_point_gives_the_nearest_target():
    learner = FittedQ(regressor="kernel", neighbours=2, width=1e-3).learner(CAR, None)
    arrays = learner.fit(np.array([[0.5, 0], [1, 0]], np.float32), np.zeros(2), np.array([3.0, 7.0]))
    assert compute_values(learner, arrays, np.array([-1.0, 0]))[0] == 3


def test_ridge_is_penalised_towards_the_previous_weights():
    learner = FittedQ(penalty=0.5).learner(CAR, FEATURES.parse("tiles:tilings=2,tiles=1"))
    past = create_car_transitions()
    theta = np.random.default_rng(2).normal(size=learner.features.size)
    phi = compute_design(learner, past)
    targets = compute_targets(learner, {"weights": theta}, past)
    # The penalty is 0.5·‖φ‖², and two tiles are active.
    expected = np.linalg.solve(phi.T @ phi + np.eye(len(theta)), phi.T @ targets + theta)
    assert run_round(learner, {"weights": theta}, past).arrays["weights"] == pytest.approx(expected, abs=5e-3)


def test_lspi_reports_its_td_error_and_largest_value():
    learner = Lspi().learner(CAR, FEATURES.parse("aggregation:cells=2"))
    past = create_car_transitions()
    before = {"weights": np.random.default_rng(2).uniform(-2, -1, learner.features.size)}
    learned = run_round(learner, before, past)
    errors = compute_targets(learner, before, past) - compute_estimates(learner, before, past)
    assert learned.loss == pytest.approx(np.mean(errors**2))
    assert learned.largest == pytest.approx(-compute_estimates(learner, learned.arrays, past).min())


@pytest.mark.parametrize(
    ("method", "rounds", "gamma", "expected"),
    [(Dqn(), 1, 0.9, 10), (Dqn(), 1, 1, 10_000), (FittedQ(sweeps=3), 2, 0.9, 6), (FittedQ(sweeps=3), 5, 0.9, 10)],
)
def test_the_horizon_bounds_the_number_of_rewards_in_a_value(method, rounds, gamma, expected):
    assert method.horizon(rounds, gamma) == pytest.approx(expected)


@pytest.mark.parametrize(("replay", "expected"), [(True, 50), (False, 20)])
def test_dqn_without_replay_keeps_only_one_round(replay, expected):
    assert Dqn(replay=replay, buffer=50, round=20).capacity() == expected


def compute_network_values(weights, boards):
    """Return Q(s, ·) of a duelling network with two tanh units, NaN where a move is illegal."""
    movers = 1 - 2 * boards.sum(axis=1, keepdims=True)
    x = np.hstack([boards == movers, boards == -movers])
    hidden = np.tanh(weights[:2] + x @ weights[2:38].reshape(18, 2))
    outputs = weights[38:48] + hidden @ weights[48:].reshape(2, 10)
    advantages = outputs[:, :9]
    return np.where(boards == 0, outputs[:, 9:] + advantages - advantages.mean(axis=1, keepdims=True), np.nan)


def compute_dqn_step(weights, target_weights, past, rows):
    """Return the double DQN targets of `rows`, their loss, and its gradient by central differences."""
    targets = past.rewards[rows].copy()
    for index, row in enumerate(rows):
        if past.discounts[row]:
            online, target = (
                compute_network_values(each, past.next_states[[row]])[0] for each in (weights, target_weights)
            )
            targets[index] += past.discounts[row] * target[np.nanargmax(online)]

    def compute_loss(weights):
        estimates = compute_network_values(weights, past.states[rows])[np.arange(len(rows)), past.actions[rows]]
        return np.mean((targets - estimates) ** 2) / 2

    gradient = [(compute_loss(weights + step) - compute_loss(weights - step)) / 2e-6 for step in 1e-6 * np.eye(68)]
    return targets, compute_loss(weights), np.array(gradient)


@pytest.mark.parametrize(("replay", "has_target"), [(True, True), (False, False)])
def test_a_round_of_dqn_is_gradient_descent_on_its_minibatches(replay, has_target):
    run = start_chosen(game="tic-tac-toe", algorithm="dqn:round=100,buffer=40", gamma=0.9, seed=0)
    run.advance(40)
    shape = {"layers": "2", "activation": "tanh", "double": True, "duelling": True}
    method = Dqn(**shape, optimizer="sgd", batch=4, updates=5, sync=4, replay=replay, target=has_target)
    learner = method.learner(run.task, None)
    weights, target_weights = np.random.default_rng(2).normal(size=(2, 68)).astype(np.float32)
    learned = run_round(learner, {"weights": weights, "target": target_weights, "count": np.int32(1)}, run.past, 0.1)

    minibatches = (np.random.default_rng(1).integers(40, size=20) if replay else np.arange(0, 40, 2)).reshape(5, 4)
    weights = weights.astype(float)
    all_targets = []
    losses = []
    for count, rows in enumerate(minibatches, 2):
        targets, loss, gradient = compute_dqn_step(weights, target_weights, run.past, rows)
        weights = weights - 0.1 * gradient
        target_weights = weights if count == 4 or not has_target else target_weights
        all_targets += targets.tolist()
        losses.append(loss)
    assert learned.arrays["weights"] == pytest.approx(weights, abs=1e-4)
    assert (learned.loss, learned.largest) == pytest.approx((np.mean(losses), np.abs(all_targets).max()), rel=1e-4)
    assert (learned.replayed.tolist(), learned.lag) == (minibatches[-1].tolist(), 2 if has_target else 1)
    actual = compute_values(learner, learned.arrays, run.past.states)
    np.testing.assert_allclose(actual, compute_network_values(weights, run.past.states), atol=1e-4)


def test_dqn_reports_an_overflow_in_its_last_step():
    learner = Dqn(layers="2", optimizer="sgd", batch=2, updates=1).learner(CAR, None)
    arrays = learner.untrained(np.random.default_rng(0))
    assert run_round(learner, arrays, create_car_transitions(), alpha=np.inf).largest == np.inf
