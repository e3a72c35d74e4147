import itertools
import re

import numpy as np
import pygame
import pytest

import arcade_rl
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import chart, hill, state_map, surface
from arcade_rl.app.work import board_studies, map_studies
from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.games.tic_tac_toe import O, TicTacToe, X
from arcade_rl.judging.car import optimal_car
from arcade_rl.judging.judge import judge_of
from arcade_rl.playing.record import Record
from arcade_rl.training.player import Player


def figure(text):
    return float(text.replace("−", "-"))


@pytest.mark.thorough
def test_self_play_from_random_openings_has_results(window):
    app = window("tic-tac-toe", chosen={"game": "tic-tac-toe", "board": "6x6", "episodes": "20"})
    app.settle()
    app.train_to_the_end()
    assert app.worker.returns[0][-1] == 20 and "100% from random openings" in app.texts()


def test_why_shows_the_forced_reply_that_its_bars_count(window):
    app = window("play", agent="starter-tic-tac-toe")
    app.choose("Level", "Full strength")
    app.press("w", "1")
    app.point("Board", 0.5, 0.1)  # XX./.O./... leaves O one cell, which threatens a3.
    app.settle()
    found = app.screen.commentary._explained
    assert found.reply == 2 and (6, "win", O) in found.spots and (2, "win", X) not in found.spots
    assert {"The bars count after O's forced reply on c1.", "O blocks here"} <= set(app.texts())


def test_an_agent_without_tempo_follows_no_reply():
    player = arcade_rl.train("tic-tac-toe", features="threats:tempo=off", episodes=0).player
    found = board_studies.reasons(player, Record(TicTacToe(), (0, 4)), 1)
    assert found.reply is None and (2, "win", X) in found.spots


def test_hovering_the_surface_reads_the_side_that_is_seen():
    costs, rect = np.zeros((33, 33)), pygame.FRect(0, 0, 400, 240)
    costs[:, 8:11] = 100  # A wall, with low ground hidden behind it.
    ui, camera = Ui(pygame.Surface(rect.size)), surface.Camera(0, 0.5)
    mesh = surface.build(costs, camera, (400, 240))
    for hidden in mesh.points[16, 12:22]:
        ui.mouse, ui.readout = camera.project(hidden, *rect.size)[:2].tolist(), ""
        surface.draw(ui, rect, mesh, state_map.plane_of(MountainCar()), "steps to go")
        assert float(re.search(r"velocity (\S+)", ui.readout)[1]) < -0.03


@pytest.mark.parametrize("tilt", [0.12, 0.5, 1.3])
def test_the_surface_stays_under_its_colour_bar(tilt):
    tops = surface.Camera(np.pi / 4, tilt).project(surface.CORNERS + np.eye(3)[2], 400, 200)
    assert tops[:, 1].min() > 11


def test_pins_differ_in_name_and_show_only_on_their_own_axis(window):
    def pins():
        return {text for text in app.texts() if "(tic-tac-toe-" in text}

    app = window("tic-tac-toe")
    app.press("p", "p")
    assert len(pins()) == 2
    app.choose("Preset", "4x4")
    assert not pins()
    app.choose("Preset", "classroom")
    assert len(pins()) == 2


def test_a_snapshots_wrong_position_opens_that_snapshot(window):
    app = window("tic-tac-toe")
    app.fill("Episodes", "500")
    app.train_to_the_end()
    app.click("Timeline", 0.2)
    snapshot = app.screen.scrubbed
    app.click("Wrong position 1")
    assert app.screen.table.contender.player is snapshot.player and app.screen.game.opening


def test_the_inspectors_numbers_check_by_hand(window):
    app = window("mountain-car")
    app.fill("Discount γ", "0.9")
    app.press(*"n" * 12)
    texts, update = app.texts(), app.worker.update
    shown = {name: texts[texts.index(name) - 1] for name in ("Q(s, a) = θ·φ", "Q(s′, a′)", "target")}
    estimate, following, target = map(figure, shown.values())
    terms = [np.prod([*map(figure, text.split(" × "))]) for text in texts if re.fullmatch(r"\S+ × \S+", text)]
    assert len(terms) == 8 and sum(terms) == pytest.approx(estimate, abs=5e-5) and estimate < 0
    assert -1 + 0.9 * following == pytest.approx(target, abs=2e-5)
    assert any(text.startswith("trace z ←") for text in texts)
    assert f"Weights changed, by Δθ: {len(update.changed)}" in texts


def test_a_discounted_run_is_shown_against_the_discounted_optimum(window):
    app = window("mountain-car")
    app.fill("Discount γ", "0.9")
    app.click("Optimal")
    assert app.screen._mesh.value.costs.max() == pytest.approx(10, abs=0.01)
    assert "discounted cost to go   0" in app.texts()


def test_the_curves_read_out_gives_one_score(window):
    app = window("mountain-car")
    app.until(lambda: app.screen.score)
    x, y = app.spot("Pin run")
    app.post(pygame.MOUSEMOTION, pos=(x, y + 120), rel=(0, 0), buttons=(0, 0, 0))
    assert app.ui.readout == "greedy: goal not reached at 0" and "greedy: no goal in 200 steps" in app.texts()


def test_a_diverged_run_shows_the_weights_that_blew_up(window):
    app = window("tic-tac-toe")
    app.fill("Step size α", "50")
    app.train_to_the_end()
    sizes = [abs(weight) for _, weight in app.screen._weights.value]
    assert min(sizes) > 0 and max(sizes) > 1000
    assert "tic-tac-toe-1, saved" not in app.texts()


def test_the_optimal_map_shows_good_pushes_without_stripes():
    values = map_studies._values(optimal_car(), 129)
    pushes = map_studies._optimal_actions(optimal_car(), 129)
    drawn = np.choose(pushes % 4, [*np.moveaxis(values, -1, 0), values.min(axis=-1)])
    assert (values.max(axis=-1) - drawn).max() <= map_studies.TIE
    assert np.count_nonzero(np.diff(pushes, axis=0)) < np.count_nonzero(np.diff(values.argmax(axis=-1), axis=0)) / 3


def test_every_label_is_in_sight_at_the_finish():
    ui, rect, written = Ui(pygame.Surface((1150, 370))), pygame.FRect(0, 0, 1150, 370), []
    ui.text = lambda *arguments, **named: written.append(Ui.text(ui, *arguments, **named))
    hill.draw(ui, rect, [hill.Car(0.5, label=name) for name in ("agent", "optimal", "you")], axis=False)
    assert len(written) == 3 and all(map(rect.contains, written))


def test_a_fields_border_is_whole_in_a_small_window():
    ui = Ui(pygame.Surface((120, 60)))
    ui.scale = 1024 / 1200
    for top in range(10):
        rect = pygame.FRect(top, top, 100, 26)
        ui.field(rect, "field", "", print)
        area = ui.pixels(rect).inflate(-1, -1)
        assert {ui.surface.get_at(side)[:3] for side in (area.midtop, area.midbottom, area.midleft, area.midright)} == {
            theme.GRID
        }


@pytest.mark.parametrize("game", ["mountain-car", "tic-tac-toe"])
def test_the_inspector_shows_the_step_that_n_step_sarsa_updates(window, game):
    app = window(game)
    app.screen.run.change(
        lambda _: [{"game": game, "algorithm": "n-step-sarsa:n=3,init=random", "gamma": "0.5", "exploring_starts": "0"}]
    )
    app.settle()
    app.press("n")
    first = app.worker.update
    assert first.pending and "not yet known" in app.texts()
    app.press("n", "n")
    update = app.worker.update
    assert (update.state.tolist(), update.action) == (first.state.tolist(), first.action)
    assert (update.reward, update.discount) == ((-1.75, 0.125) if game == "mountain-car" else (0, -0.125))
    assert update.after - update.before == pytest.approx(
        update.alpha * update.delta * update.phi[np.argsort(update.active)]
    )
    assert "2 steps before the latest" in app.texts()


def test_a_stored_transition_is_drawn_where_it_lies_on_the_map():
    plane = state_map.Plane(chart.Scale("x", 0, 10), chart.Scale("y", 0, 1), (0, 0), ("left", "right"))
    drawn = state_map.transitions(plane, np.array([[[2, 0.75], [6, 0.75]]]), (200, 100), 2).get_bounding_rect()
    assert abs(np.array([drawn.left, drawn.right, drawn.centery]) - [38, 121, 25]).max() <= 1
    assert not state_map.transitions(plane, np.zeros((0, 2, 2)), (200, 100), 2).get_bounding_rect()


def test_an_untrained_cars_curve_says_that_the_goal_is_not_reached(window):
    app = window("mountain-car", chosen={"game": "mountain-car", "episodes": "3", "max_steps": "300", "seed": "0"})
    app.train_to_the_end()
    expected = {"greedy: no goal in 200 steps", "× goal not reached in 200 steps", "× goal not reached in 300 steps"}
    assert expected <= set(app.texts())


@pytest.mark.long
def test_a_batch_runs_curve_is_of_its_latest_weights_beside_its_labelled_best(window, monkeypatch):
    trial_scores = itertools.count(0, -1)  # The first snapshot stays the best.
    monkeypatch.setattr("arcade_rl.training.batch_run.trial_score", lambda player, rng: next(trial_scores))
    chosen = {"algorithm": "fitted-q:round=100,trial_every=1", "features": "lines", "episodes": "60", "seed": "0"}
    app = window("tic-tac-toe", chosen={"game": "tic-tac-toe", **chosen})
    app.train_to_the_end()
    run = arcade_rl.train("tic-tac-toe", **chosen).run
    latest, best = (judge_of(run.task).score(player) for player in (Player(run.task, run.q), run.player()))
    assert (app.screen.score, app.worker.snapshot.best_score) == (latest, best)
    assert latest != best
    assert "best snapshot (saved)" in app.texts()
