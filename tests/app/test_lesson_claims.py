"""What each lesson says is true of the state that its steps really reach."""

import numpy as np
import pytest
from app.test_room import check_legible

from arcade_rl.app.lessons import lesson, slides
from arcade_rl.app.work import map_studies
from arcade_rl.judging.car import optimal_car
from arcade_rl.lab import fit_study


def lengths(screen):
    return -screen.session.worker.returns[1]


def errors(screen):
    return [each.error for each in screen.so_far[-1].learned.values()]


def total(screen):
    return screen.outcome.approximation + screen.outcome.estimation


def why_not_a_table(race, table, curve, tiles, regions):
    assert race.drives["agent"].arrived and race.drives["agent"].path[:, 0].min() < -0.7
    assert set(curve.scores()[1]) == {200} and tiles.score < 170
    assert tiles.shown.player.weights.size < table.shown.player.weights.size / 5


def features(groups, tiles, bumps, waves, cliff, wavelets):
    assert len(np.unique(groups.outcome.fitted)) == 6 and len(np.unique(tiles.outcome.fitted)) >= 24
    assert total(waves) < total(groups) / 10 and total(bumps) < total(groups) / 10
    away = abs(fit_study.study(cliff.setup).best.grid[:, 0] - 0.45) > 0.07
    ripples = [
        abs(each.outcome.best.fit(each.outcome.best.grid) - each.outcome.best.target)[away].max()
        for each in (cliff, wavelets)
    ]
    assert ripples[0] > 0.05 and ripples[1] < 1e-9


def generalisation(tiles, cosines, product, averager, projection):
    assert 0.2 < (tiles.outcome.spread() > 0).mean() < 0.4 and (abs(cosines.outcome.spread()) > 0.01).all()
    assert (
        len(product.outcome.weights) == 36
        and np.linalg.matrix_rank(product.outcome.best.phi[:, [14]].toarray().reshape(33, 33)) == 1
    )
    (_, heights, plain, _), (_, _, averaged, sums) = (
        fit_study.averaged(averager.setup, each) for each in (False, True)
    )
    assert plain.max() > 1.5 * heights.max() and abs(averaged).max() <= abs(heights).max() and sums == pytest.approx(1)
    assert projection.session.settings.projection.startswith("kernel-pca")


def overfitting(few, enough, many, trade, penalised):
    assert few.outcome.approximation > enough.outcome.approximation > many.outcome.approximation
    assert total(enough) < total(few) and 10 * total(enough) < total(many) and total(penalised) < total(few)
    rows = trade._errors.value
    assert 3 < rows[rows[:, 1:].sum(axis=1).argmin(), 0] < 12


def the_loss(walk, loss, five, monte_carlo, steady):
    ten = loss.so_far[-1]
    assert abs(ten.best_values[0]) < abs(ten.true_values[:100].mean()) and 1.8 < five.so_far[-1].floor / ten.floor < 2.2
    late = [[moment.learned["Monte Carlo"].error for moment in each.so_far[-20:]] for each in (monte_carlo, steady)]
    assert (
        np.mean(late[0]) < 1.5 * ten.floor
        and np.mean(late[1]) > 2 * ten.floor
        and np.std(late[1]) > 2 * np.std(late[0])
    )


def bootstrapping(early, bias, longer, solved):
    (monte_carlo, td, _, lstd), now = errors(bias), bias.so_far[-1]
    assert (
        td > 1.8 * now.floor
        and monte_carlo < 0.7 * td
        and np.ptp(now.learned["TD(0)"].values) < 0.9 * np.ptp(now.best_values)
    )
    assert max(errors(longer)[1:3]) < 0.7 * td and lstd == pytest.approx(td, rel=0.1)
    assert errors(solved)[3] < 1.3 * td < errors(solved)[1] / 2


def one_update(counts, sarsa, q_learning, monte_carlo):
    assert counts.worked.phi[1] == 1 and sarsa.worked.next_value < 0 and sarsa.worked.target > sarsa.worked.value
    assert q_learning.worked.target < sarsa.worked.target and (
        monte_carlo.worked.next_value,
        monte_carlo.worked.target,
    ) == (-1, 1)


def control(tiles, step, surface, on_policy, off_policy):
    update = step.session.worker.update
    assert len(update.active) == 8 and update.estimate == pytest.approx(update.before.sum())
    states = map_studies.plane(player := surface.shown.player).grid(41)
    position, velocity = states[player.values(states).max(axis=1).argmin()]
    assert -0.7 < position < -0.3 and abs(velocity) < 0.015
    best, sarsa, q = (
        -each.values(np.array([-0.5, 0])).max()
        for each in (optimal_car(), on_policy.shown.player, off_policy.shown.player)
    )
    assert sarsa > best + 15 and abs(q - best) < abs(sarsa - best) - 10


def traces(without, tail, faster, n_step, true_online):
    assert np.count_nonzero(tail.session.worker.progress.traces) > 3 * 8
    assert lengths(faster).mean() < 0.85 * lengths(without).mean()
    assert lengths(faster)[-10:].mean() < 160 and lengths(without)[-10:].mean() > 200
    assert (n_step.session.worker.update.lag, n_step.session.worker.update.reward) == (7, -8)
    assert len(true_online.session.worker.update.changed) > 8


def deadly_triad(star, all_three, table, returns, on_policy, control):
    def largest(screen):
        return [abs(each.weights).max() for each in screen.so_far[-1].learned.values()]

    assert not star.so_far[0].true_values.any() and largest(all_three)[0] > 10_000 and max(largest(all_three)[1:]) < 10
    assert max(*largest(table), *largest(returns), *largest(on_policy)) <= 12
    assert "w·z" in control.session.method.update_equation and control.session.worker.update


def self_play(opponent, lines, mistakes, threats, edge, gomoku):
    assert opponent.table.level == "Full strength" and "unbeatable" in opponent.table.contender.strength
    assert lines.shown.player.weights.size == 6 and mistakes.score > 50 and threats.score == 0
    assert edge.commentary._explained.cell in (1, 3, 5, 7)
    found = gomoku.commentary._explained
    assert found.game.task.cell_name(found.cell) in ("g8", "k8") and any(tag == "A" for _, tag, _ in found.spots)


def batches(stored, lspi, forest, surface):
    assert (
        len(stored.session.worker.workings.stored) > 100 and lspi.session.settings.max_steps == 1 and lspi.score <= 115
    )
    assert len(map_studies.cuts(forest.session.worker.workings.latest)) > 20
    latest = surface.session.worker.workings.latest
    costs, iterations = -latest.values(map_studies.plane(latest).grid(40)), 10 * surface.session.method.sweeps
    assert costs.min() >= 1 - 1e-9 and 10 < costs.max() <= iterations


def dqn(by_hand, replay, in_order, target, learning):
    def gaps(screen):
        return np.median(abs(np.diff(screen.session.worker.workings.replayed[:, 0])))

    assert by_hand.setup.features == "rbf" and by_hand.outcome.approximation > 0.001
    assert gaps(replay) > 5 * gaps(in_order)
    assert target.session.worker.workings.lag == 64 and abs(target._lag.value.errors).mean() > 0.1
    assert learning.score < 200 and learning.session.worker.progress.steps > 300_000


@pytest.mark.long
@pytest.mark.parametrize("name", [name for name, path in lesson.files().items() if path.parent != lesson.own_folder()])
def test_a_lessons_claims_hold_and_its_slides_are_legible(name):
    if name == "dqn":
        pytest.importorskip("jax")
    projector, reached = slides.Projector(given := lesson.read(lesson.find(name))), []
    for place in range(len(given.steps)):
        projector.slide(place)
        check_legible(projector.ui, projector.draw)
        assert not projector.screen.stage.problem
        reached.append(projector.screen.on_show)
    projector.close()
    globals()[name.replace("-", "_")](*reached)
