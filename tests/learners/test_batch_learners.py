"""The batch learners' maths, against scikit-learn, hand-worked steps and exact answers."""

import jax.numpy as jnp
import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import ExtraTreeRegressor

from arcade_rl import DivergedError
from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.learners.dqn import descent
from arcade_rl.learners.dqn.method import Dqn
from arcade_rl.learners.dqn.network import Batch, Shape
from arcade_rl.learners.fitted_q.method import FittedQ
from arcade_rl.settings import presets
from arcade_rl.training.player import Player
from arcade_rl.training.start import start

CAR = MountainCar()


def states_at(x):
    return CAR.low + (x.astype(float) + 1) / 2 * np.subtract(CAR.high, CAR.low)


def points(count, seed):
    return np.random.default_rng(seed).uniform(-1, 1, (count, 2)).astype(np.float32)


def fitted_values(method, x, outputs, y, queries):
    learner = method.learner(CAR, None)
    if method.regressor == "trees":
        arrays = learner.fill(*learner.grow(x, y, np.random.default_rng(1)), outputs, y)
    else:
        arrays = learner.fit(x, outputs, y)
    learner.check(arrays)
    return Player(CAR, learner.model(arrays)).values(states_at(queries))


def played(steps, game="mountain-car", **settings):
    run = start(presets.resolve({"game": game, "seed": 0, **settings}))
    run.advance(steps)
    return run


@pytest.mark.parametrize("count", [20, 1000])
@pytest.mark.parametrize("regressor", ["neighbours", "kernel"])
def test_neighbours_agree_with_scikit_learn(regressor, count):
    x, outputs, queries = points(count, 0), np.arange(count) % 2, points(200, 1)
    y = np.sin(5 * x).sum(axis=1, dtype=float) + outputs
    values = fitted_values(FittedQ(regressor=regressor, neighbours=5, width=0.1), x, outputs, y, queries)
    weights = (lambda distance: np.exp(-0.5 * (distance / 0.2) ** 2)) if regressor == "kernel" else "uniform"
    for output in (0, 1):
        theirs = KNeighborsRegressor(5, weights=weights).fit(x[outputs == output], y[outputs == output])
        assert values[:, output] == pytest.approx(theirs.predict(queries), abs=1e-4)
    assert not values[:, 2].any()


def test_trees_agree_with_scikit_learn():
    x, queries = points(300, 0), points(200, 1)
    x = x[np.argsort(x.view("V8").ravel())]
    y = np.sin(5 * x).sum(axis=1, dtype=float)
    outputs, targets = np.repeat([0, 1, 2], len(x)), np.concatenate([y - 1, y, y + 1])
    values = fitted_values(FittedQ(regressor="trees", trees=3, leaf=4), np.tile(x, (3, 1)), outputs, targets, queries)
    seeds = np.random.default_rng(1).integers(2**32, size=3).tolist()
    trees = [ExtraTreeRegressor(min_samples_split=5, random_state=seed).fit(x, y) for seed in seeds]
    assert values == pytest.approx(np.mean([tree.predict(queries) for tree in trees], axis=0)[:, None] + [-1, 0, 1])


def test_a_leaf_that_never_saw_an_action_borrows_from_above():
    x = np.array([[-0.5, 0], [0.5, 0]], np.float32)
    values = fitted_values(FittedQ(regressor="trees", leaf=1), x, np.array([0, 1]), np.array([3.0, 7.0]), x)
    assert values.tolist() == [[3, 7, 0], [3, 7, 0]]


def test_ridge_solves_its_normal_equations():
    features = "hashed-tiles:tilings=2,tiles=1"
    run = played(300, algorithm="fitted-q:round=300,penalty=5", features=features, max_steps=2)
    phi, player = np.zeros((300, run.features.size)), run.player()
    for row in range(300):
        indices, values = player.phi(run.past.states[row], run.past.actions[row])
        phi[row, indices] = values
    used = phi.any(axis=0)
    exact = np.linalg.solve(phi[:, used].T @ phi[:, used] + 10 * np.eye(used.sum()), -phi[:, used].sum(axis=0))
    assert run.weights[used] == pytest.approx(exact, abs=1e-3)


def test_ridge_can_diverge_and_says_why():
    with pytest.raises(DivergedError, match="not an averager"):
        played(
            30_000,
            algorithm="fitted-q:round=100,buffer=100,penalty=1e-9",
            features="polynomial:degree=3",
            gamma=1,
            max_steps=1,
            exploring_starts=1,
        )


def test_targets_on_a_board_take_the_opponents_best_legal_reply():
    run = played(450, "tic-tac-toe", algorithm="fitted-q:regressor=trees,round=150,buffer=450,sweeps=2", gamma=0.5)
    past, targets = run.past, run.learner.targets(run.latest, run.past, np.arange(450))
    going = past.discounts != 0
    replies = np.nanmax(Player(run.task, run.q).values(past.next_states[going]), axis=1)
    assert targets[going] == pytest.approx(-0.5 * replies)
    assert set(targets[~going]) == {0, 1}


def test_each_exploring_start_serves_every_action_once():
    past = played(300, algorithm="fitted-q:regressor=trees,buffer=300").past
    assert past.actions.tolist() == [0, 1, 2] * 100
    assert np.array_equal(past.states, np.repeat(past.states[::3], 3, axis=0))
    assert len(np.unique(past.states, axis=0)) == 100


@pytest.mark.parametrize(("activation", "duelling"), [("relu", True), ("tanh", False)])
def test_the_compiled_network_agrees_with_jax(activation, duelling):
    learner, x = Dqn(layers="7x5", activation=activation, duelling=duelling).learner(CAR, None), points(50, 0)
    weights = np.random.default_rng(0).normal(size=learner.shape.size).astype(np.float32)
    ours = Player(CAR, learner.model({"weights": weights})).values(states_at(x))
    assert ours == pytest.approx(np.asarray(descent.q_values(learner.shape, weights, x)), abs=1e-4)


class Line:
    """Q(x, ·) = biases + x·slopes, for two actions. One step: from x = 2 by action 0 to x = 1, earning 1."""

    shape = Shape((1, 2), False, False)
    weights = np.array([0, 1, 1, 1], np.float32)
    target = np.array([4, 0, 2, 3], np.float32)

    def batch(self, legal=(True, True)):
        return Batch(*map(jnp.array, ([[2.0]], [0], [1.0], [0.5], [[1.0]], [legal])))

    def step(self, optimizer, sync=2, **moments):
        arrays = {"weights": self.weights, "target": self.target, "count": np.int32(0), **moments}
        batches = Batch(*(column[None] for column in self.batch()))
        return descent.descend(self.shape, optimizer, False, sync, 0.1, arrays, batches)


@pytest.mark.parametrize(
    ("double", "legal", "expected"), [(False, (True, True), 4), (True, (True, True), 2.5), (False, (False, True), 2.5)]
)
def test_dqn_targets_by_hand(double, legal, expected):
    # At x = 1 the network says (1, 2) and the target network (6, 3).
    line = Line()
    assert descent.targets(line.shape, line.weights, line.target, double, line.batch(legal))[0] == expected


def test_one_step_of_each_optimiser_by_hand():
    # Q = 2 and y = 4, so the gradient is −2·(1, 0, 2, 0).
    zeros = np.zeros(4, np.float32)
    arrays, loss, *_ = Line().step("sgd")
    assert (loss, arrays["weights"].tolist()) == (2, pytest.approx([0.2, 1, 1.4, 1]))
    assert np.array_equal(arrays["target"], Line.target)
    assert np.array_equal(Line().step("sgd", sync=1)[0]["target"], arrays["weights"])

    arrays, *_ = Line().step("adam", mu=zeros, nu=zeros)
    assert arrays["weights"].tolist() == pytest.approx([0.1, 1, 1.1, 1], abs=1e-5)
    assert arrays["mu"].tolist() == pytest.approx([-0.2, 0, -0.4, 0])

    arrays, *_ = Line().step("rmsprop", nu=zeros + 4)
    assert arrays["weights"][0] == pytest.approx(0.1 * 2 / np.sqrt(0.9 * 4 + 0.1 * 4))


def test_without_replay_and_a_target_network_it_learns_from_the_round_in_order(monkeypatch):
    calls, descend = [], descent.descend
    monkeypatch.setattr(descent, "descend", lambda *given: calls.append(given) or descend(*given))
    run = played(2 * 8192, algorithm="dqn:replay=off,target=off,round=8192")
    assert np.array_equal(calls[1][-1].actions.ravel(), run.past.actions)
    assert np.array_equal(run.latest["target"], run.latest["weights"])
