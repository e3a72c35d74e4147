"""The compiled learners against the textbook's equations, written out densely and replayed on the same steps."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from arcade_rl.features.family import Features
from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.learners.parts.contracts import Step
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.policy import epsilon_greedy, expectation, probability
from arcade_rl.learners.parts.shaped_weights import Squashed
from arcade_rl.learners.parts.weights import Weights
from arcade_rl.learners.sarsa import Sarsa
from arcade_rl.registry import SCHEDULES
from arcade_rl.settings import presets
from arcade_rl.training.start import start

CAR = {"game": "mountain-car", "features": "tiles:tilings=4,tiles=6", "max_steps": 90, "exploring_starts": 0.5}
BOARD = {"game": "tic-tac-toe", "features": "threats", "exploring_starts": 0}
COMMON = {"alpha": 0.1, "gamma": 0.97, "epsilon": 0.2, "seed": 3}


class Seen(NamedTuple):
    phi: np.ndarray
    reward: float
    discount: float
    next_phis: dict
    next_action: int
    last: bool
    replayed: list


def watch(setting, algorithm, lam=None, steps=400):
    """Run the product one step at a time. Returns the run, its first weights and what happened."""
    options = f"{',' if ':' in algorithm else ':'}init=random" + ",cutoff=0" * (lam is not None)
    run = start(presets.resolve({**setting, **COMMON, "algorithm": algorithm + options, "lam": lam}))
    theta, player, seen = run.weights.copy(), run.player(frozen=True), []

    def phi(state, action):
        vector = np.zeros(len(theta))
        indices, values = player.phi(state, action)
        vector[indices] = values
        return vector

    for _ in range(steps):
        run.advance(1)
        clock, state = run.clock, run.game.state.copy()
        legal = np.flatnonzero(~np.isnan(player.values(state))) if clock.discount else []
        following = {action: phi(state, action) for action in legal}
        now, last = phi(run.last_state, clock.action), clock.age == 0
        replayed = list(getattr(run.rule, "rows", ()))
        seen.append(Seen(now, clock.reward, clock.discount, following, clock.next_action, last, replayed))
    assert sum(step.last for step in seen) > 3
    return run, theta, seen


def next_values(theta, step):
    values = {action: theta @ phi for action, phi in step.next_phis.items()} or {step.next_action: 0.0}
    return values[step.next_action], max(values.values()), np.mean(list(values.values()))


@pytest.mark.parametrize("lam", [0, 0.9])
@pytest.mark.parametrize("setting", [CAR, BOARD], ids=["car", "board"])
@pytest.mark.parametrize("algorithm", ["sarsa", "q-learning", "expected-sarsa"])
def test_td_control(algorithm, setting, lam):
    extra = ",target_epsilon=1" * (algorithm == "expected-sarsa")
    run, theta, seen = watch(setting, f"{algorithm}:traces=accumulating{extra}", lam)
    z, alpha = np.zeros_like(theta), 0.1 / run.features.norm
    for step in seen:
        taken, best, mean = next_values(theta, step)
        following = {"sarsa": taken, "q-learning": best, "expected-sarsa": 0.8 * best + 0.2 * mean}[algorithm]
        z += step.phi
        theta += alpha * (step.reward + step.discount * following - theta @ step.phi) * z
        cut = step.last or (algorithm == "q-learning" and taken < best - 1e-12)
        z *= 0 if cut else step.discount * lam
    assert run.weights == pytest.approx(theta, abs=1e-9)


def test_replacing_traces_and_weight_decay():
    run, theta, seen = watch(CAR, "sarsa:traces=replacing,weight_decay=0.01", 0.9)
    z = np.zeros_like(theta)
    for step in seen:
        z = np.maximum(z, step.phi)
        theta += 0.025 * (step.reward + step.discount * next_values(theta, step)[0] - theta @ step.phi) * z
        theta *= 1 - 0.025 * 0.01
        z *= 0 if step.last else step.discount * 0.9
    assert run.weights == pytest.approx(theta, abs=1e-9)


def test_adagrad_with_lazy_traces_and_weight_decay():
    run, theta, seen = watch(CAR, "sarsa:traces=accumulating,adagrad=0.2,weight_decay=0.01", 0.9)
    z, squares = np.zeros((2, len(theta)))
    for step in seen:
        z += step.phi
        g = 0.025 * (step.reward + step.discount * next_values(theta, step)[0] - theta @ step.phi) * z
        squares += g**2
        theta = (theta + g / np.sqrt(1 + squares / 0.2**2)) * (1 - 0.025 * 0.01)
        z *= 0 if step.last else step.discount * 0.9
    assert run.weights == pytest.approx(theta, abs=1e-9)


def test_squashed_values_are_the_tanh_of_the_decayed_sums():
    theta = Squashed(Weights(np.array([2.0, 2.0, np.nan, 0.0])))
    theta.multiply(0.5)
    values = np.zeros(4)
    theta.weigh(SimpleNamespace(weigh=lambda game, weights, values: np.copyto(values, weights)), None, values)
    np.testing.assert_allclose(values, np.tanh([1, 1, np.nan, 0]))


@pytest.mark.parametrize("setting", [CAR, BOARD], ids=["car", "board"])
def test_true_online_sarsa_equals_the_online_lambda_return(setting):
    run, theta, seen = watch(setting, "true-online-sarsa", 0.8)
    alpha, first, episode, bootstraps = 0.1 / run.features.norm, theta, [], []
    for step in seen:
        episode.append(step)
        bootstraps.append(next_values(theta, step)[0])
        # At each horizon, redo the whole episode so far with λ-returns cut at that horizon.
        returns, following = [], bootstraps[-1]
        for past, bootstrap in zip(episode[::-1], bootstraps[::-1], strict=True):
            following = past.reward + past.discount * (0.2 * bootstrap + 0.8 * following)
            returns.insert(0, following)
        theta = first
        for past, target in zip(episode, returns, strict=True):
            theta = theta + alpha * (target - theta @ past.phi) * past.phi
        if step.last:
            first, episode, bootstraps = theta, [], []
    assert run.weights == pytest.approx(theta, abs=1e-9)


@pytest.mark.parametrize("setting", [CAR, BOARD], ids=["car", "board"])
def test_monte_carlo_bootstraps_only_through_a_time_limit(setting):
    run, theta, seen = watch(setting, "monte-carlo")
    episode = []
    for step in seen:
        episode.append(step)
        if step.last:
            returns, following = [], next_values(theta, step)[0]
            for past in episode[::-1]:
                following = past.reward + past.discount * following
                returns.insert(0, following)
            for past, target in zip(episode, returns, strict=True):
                theta += 0.1 / run.features.norm * (target - theta @ past.phi) * past.phi
            episode = []
    assert run.weights == pytest.approx(theta, abs=1e-9)


@pytest.mark.parametrize("n", [1, 4, 200])
@pytest.mark.parametrize("setting", [CAR, BOARD], ids=["car", "board"])
def test_n_step_sarsa(setting, n):
    run, theta, seen = watch(setting, f"n-step-sarsa:n={n}")
    waiting = []
    for step in seen:
        waiting.append(step)
        bootstrap = next_values(theta, step)[0]
        while len(waiting) == n or (waiting and step.last):
            discounts = np.cumprod([1, *(past.discount for past in waiting)])
            target = discounts @ [*(past.reward for past in waiting), bootstrap]
            phi = waiting.pop(0).phi
            theta += 0.1 / run.features.norm * (target - theta @ phi) * phi
    assert run.weights == pytest.approx(theta, abs=1e-9)


@pytest.mark.parametrize("setting", [CAR, BOARD], ids=["car", "board"])
def test_expected_sarsa_with_a_greedier_target_is_retrace(setting):
    run, theta, seen = watch(setting, "expected-sarsa:traces=accumulating,target_epsilon=0.12", 0.9)
    z, cuts = np.zeros_like(theta), set()
    for step in seen:
        taken, best, mean = next_values(theta, step)
        values = np.array([theta @ phi for phi in step.next_phis.values()] or [0])
        greedy = (taken > best - 1e-12) / np.sum(values > best - 1e-12)
        pi, b = (epsilon / len(values) + (1 - epsilon) * greedy for epsilon in (0.12, 0.2))
        z += step.phi
        delta = step.reward + step.discount * (0.88 * best + 0.12 * mean) - theta @ step.phi
        theta += 0.1 / run.features.norm * delta * z
        z *= 0 if step.last else step.discount * 0.9 * min(1, pi / b)
        cuts.add(round(min(1, pi / b), 9))
    assert run.weights == pytest.approx(theta, abs=1e-9) and cuts == {0.6, 1}


@pytest.mark.parametrize("lam", [0, 0.8])
def test_greedy_gq(lam):
    run, theta, seen = watch(CAR, "greedy-gq:beta=0.5", lam)
    w, z = np.zeros_like(theta), np.zeros_like(theta)
    for step in seen:
        greedy = max(step.next_phis.values(), key=lambda phi: theta @ phi, default=0 * theta)
        taken, best, _ = next_values(theta, step)
        next_lam = 0 if step.last or taken < best - 1e-12 else lam
        delta, expected = step.reward + step.discount * best - theta @ step.phi, w @ step.phi
        z += step.phi
        theta += 0.025 * (delta * z - step.discount * (1 - next_lam) * (z @ w) * greedy)
        w += 0.0125 * (delta * z - expected * step.phi)
        z *= step.discount * next_lam
    assert run.weights == pytest.approx(theta, abs=1e-9)


@pytest.mark.parametrize("setting", [CAR, BOARD], ids=["car", "board"])
def test_replay_is_one_step_q_learning_on_stored_steps(setting):
    run, theta, seen = watch(setting, "sarsa:replay=3,buffer=50", 0)
    alpha, stored = 0.1 / run.features.norm, {}
    for count, step in enumerate(seen):
        theta += alpha * (step.reward + step.discount * next_values(theta, step)[0] - theta @ step.phi) * step.phi
        stored[count % 50] = step
        for past in map(stored.get, step.replayed):
            theta += alpha * (past.reward + past.discount * next_values(theta, past)[1] - theta @ past.phi) * past.phi
    assert run.weights == pytest.approx(theta, abs=1e-9)
    assert {row for step in seen for row in step.replayed} == set(range(50))


def test_a_table_is_the_tabular_algorithm():
    chosen = {**BOARD, **COMMON, "algorithm": "q-learning", "features": "table:symmetry=false"}
    run, table = start(presets.resolve(chosen)), {}

    def moves(board):
        mark = -1 if sum(board) else 1
        return [(*board[:cell], mark, *board[cell + 1 :]) for cell in range(9) if not board[cell]]

    for _ in range(3000):
        update, after = run.inspect_step(), tuple(run.game.state.tolist())
        best = max(table.get(move, 0) for move in moves(after)) if update.discount else 0
        old = table.get(after, 0)
        table[after] = old + 0.1 * (update.reward + update.discount * best - old)
        assert run.weights[update.active] == pytest.approx([table[after]])
    assert np.count_nonzero(run.weights) == np.count_nonzero(list(table.values())) > 50


def test_two_sarsa_steps_by_hand():
    kit = Kit(MountainCar(), Features(None, 2, 2, 1, str), np.array([1.0, 2.0]), 0.5, 0)
    rule, q = Sarsa().rule(kit), kit.q
    for feature, reward, next_value, discount in [(0, 1.0, 2.0, 0.9), (1, 0.0, 0.0, 0.0)]:
        q.phi.clear()
        q.phi.push(feature, 1.0)
        given = {"reward": reward, "discount": discount, "next_values": [next_value], "alpha": 0.1, "lam": 0.5}
        rule.learn(None, q, Step(**dict.fromkeys(Step._fields, 0) | given), None)
    # δ = 1 + 0.9·2 − 1 = 1.8 with z = (1, 0); then δ = −2 with z = (0.45, 1).
    assert q.theta.settled() == pytest.approx([1 + 0.18 - 0.09, 2 - 0.2])
    assert rule.z.length[0] == 0


@pytest.mark.parametrize(("cutoff", "expected"), [(0.24, 0.5), (0.26, 0)])
def test_a_trace_is_dropped_below_the_cutoff_times_a_typical_feature(cutoff, expected):
    # With ‖φ‖² = 8 over 2 active features, a typical feature is 2.
    kit = Kit(MountainCar(), Features(None, 2, 2, 8, str), np.zeros(2), 0.5, 0)
    z = kit.traces(cutoff, replacing=False)
    kit.q.phi.push(0, 2.0)
    z.add(kit.q.phi)
    z.decay(-0.25)
    assert kit.trace_vector().tolist() == [-expected, 0]


def test_an_abandoned_episode_leaves_no_trace():
    run = start(presets.resolve({**CAR, **COMMON, "algorithm": "sarsa", "lam": 0.9}))
    run.advance(3)
    run.kit.abandon_episode()
    assert not run.kit.trace_vector().any()


def test_an_abandoned_episode_leaves_no_pending_step():
    run = start(presets.resolve({**CAR, **COMMON, "algorithm": "n-step-sarsa"}))
    run.advance(3)
    run.kit.abandon_episode()
    assert run.kit.recent.held() == 0


@pytest.mark.parametrize(
    ("algorithm", "lam"), [("greedy-gq:beta=1", 0.8), ("true-online-sarsa", 0.8), ("n-step-sarsa:n=4", None)]
)
def test_a_rule_restored_in_mid_episode_makes_the_same_updates(algorithm, lam):
    settings = presets.resolve({**CAR, **COMMON, "algorithm": algorithm, "lam": lam})
    original = start(settings)
    original.advance(20)
    restored = start(settings)
    restored.restore(original.progress(), original.arrays())
    original.advance(20)
    restored.advance(20)
    np.testing.assert_array_equal(restored.weights, original.weights)


def test_a_time_limit_is_not_an_ending_and_the_goal_is():
    run = start(presets.resolve({**CAR, **COMMON, "algorithm": "sarsa", "gamma": 1}))
    run.weights[:] = -10
    ends = {True: [], False: []}
    while not all(ends.values()):
        update = run.inspect_step()
        if run.clock.age == 0:
            ends[bool(run.game.state[0] >= MountainCar.high[0])].append(update.target)
    assert set(ends[True]) == {-1} and max(ends[False]) < -20


def test_epsilon_greedy_picks_as_often_as_it_says():
    values, rng = np.array([1.0, np.nan, 1.0, -2.0]), np.random.default_rng(0)
    shares = np.bincount([epsilon_greedy(values, 0.3, rng) for _ in range(10_000)]) / 10_000
    assert shares == pytest.approx([0.45, 0, 0.45, 0.1], abs=0.015)
    assert [probability(values, 0.3, action) for action in (0, 3)] == pytest.approx([0.45, 0.1])
    assert expectation(values, 0.3) == pytest.approx(0.7)


def test_a_greedy_choice_breaks_ties_among_the_highest_values_only():
    rng = np.random.default_rng(0)
    assert {epsilon_greedy(np.array([0.0, 1.0, 1.0]), 0, rng) for _ in range(50)} == {1, 2}


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("linear:start=0.1,end=0.02,episodes=100", [0.1, 0.02, 0.02]),
        ("harmonic:start=0.5,episodes=100", [0.5, 0.25, 0.125]),
        ("robbins-monro:start=1,episodes=100,power=0.75", [1, 2**-0.75, 4**-0.75]),
    ],
)
def test_schedules(spec, expected):
    assert [SCHEDULES.parse(spec).curve().at(episode) for episode in (0, 100, 300)] == pytest.approx(expected)
