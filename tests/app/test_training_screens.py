import shlex

import numpy as np
import pygame
import pytest

import arcade_rl
from arcade_rl.app.play.roster import LIVE
from arcade_rl.app.train.diagnosis import diagnose
from arcade_rl.app.work import board_studies, map_studies
from arcade_rl.registry import ALGORITHMS
from arcade_rl.storage import collection
from arcade_rl.training.run import Run


def own_agents():
    return [listed.name for listed in collection.listing() if not listed.is_starter]


def test_a_newcomer_sees_the_car_learn_and_finds_it_again(window):
    app = window()
    app.click("Train the car")
    assert app.worker.running and app.screen.session.settings.exploring_starts == 0
    app.until(lambda: app.worker.progress.steps > 0)
    app.train_to_the_end()
    _, scores = app.screen.scores()
    assert scores[0] == 200 and scores.min() < 120
    app.close()
    again = window("agents")
    assert again.screen.listing[0].name == "mountain-car-1"
    assert again.screen.listing[0].metadata.evaluation["score"] == scores[-1]


def test_the_copied_command_trains_the_same_agent(window, cli):
    app = window("mountain-car")
    app.fill("Episodes", "30")
    app.press("o")
    app.fill("Features: tiles tilings", "4")
    app.click("Copy command")
    command = shlex.split(pygame.scrap.get_text())
    app.click("Done")
    app.train_to_the_end()
    cli(*command[1:], "--name", "typed")
    assert "tilings=4" in arcade_rl.load("typed").settings.features
    np.testing.assert_array_equal(arcade_rl.load("typed").weights, arcade_rl.load("mountain-car-1").weights)
    app.click("Restore defaults")
    assert app.screen.session.chosen == {"game": "mountain-car", "preset": "classroom"}


def test_a_bad_value_is_explained_and_keeps_the_run(window):
    app = window("mountain-car")
    session = app.screen.session
    app.fill("Discount γ", "<b>2")
    assert app.app.notice == "gamma must be a number from 0 to 1, not '<b>2'."
    assert app.screen.session is session


def test_pausing_inspects_a_step_and_closing_saves_it(window):
    app = window("mountain-car")
    app.press("n", "n", "ctrl+s")
    assert app.worker.progress.steps == 2 and app.screen.tab == "Step inspector"
    app.press("space", "space")
    assert not app.worker.running and app.worker.update.reward == -1
    app.press("n")
    steps = app.worker.progress.steps
    assert arcade_rl.load(*app.close()).steps == steps


def test_a_run_that_was_never_started_leaves_no_file(window):
    assert window("mountain-car").close() == [] and own_agents() == []


def test_the_timeline_pins_launching_and_turning(window):
    app = window("mountain-car")
    app.fill("Episodes", "40")
    app.train_to_the_end()
    app.click("Timeline", 0.01)
    assert app.screen.shown.episodes == 0 and app.screen.score == 200
    app.click("Timeline", 0.99)
    assert app.screen.shown.episodes == 40

    app.click("Launch the car", 0.25, 0.25)
    np.testing.assert_allclose(app.screen.launched, (-0.775, 0.035), atol=0.005)
    np.testing.assert_array_equal(app.screen._drive.value.path[0], app.screen.launched)

    camera, (x, y) = app.screen.camera, app.spot("Turn the surface")
    app.post(pygame.MOUSEBUTTONDOWN, pos=(x, y), button=1)
    app.post(pygame.MOUSEMOTION, pos=(x + 60, y), rel=(60, 0), buttons=(1, 0, 0))
    assert app.screen.camera.turn != camera.turn and app.screen.camera.tilt == camera.tilt
    app.post(pygame.MOUSEBUTTONUP, pos=(x, y), button=1)

    app.click("Error")
    app.point("Launch the car")
    assert "error" in app.ui.readout
    app.press("p", "r")
    (((_, pin),),) = app.screen.pins.values()
    assert pin.xs[-1] == 40 and app.screen.session.name == "mountain-car-2"


def test_every_drawn_tile_holds_the_state_and_the_optimum_has_no_error():
    player, state = arcade_rl.train("mountain-car", preset="classroom", episodes=0).player, (-0.31, 0.013)
    x, y = (state[0] + 1.2) / 1.7, (state[1] + 0.07) / 0.14
    tiles = map_studies.shapes(player, state).tiles
    assert len(tiles) == 8 and all(left <= x < right and bottom <= y < top for left, bottom, right, top in tiles)
    assert not map_studies.picture(map_studies.optimum(player), 17, map_studies.ERROR, 1, (9, 9)).errors.any()


def test_divergence_is_diagnosed_and_saves_nothing(window):
    app = window("mountain-car")
    app.fill("Step size α", "50")
    app.train_to_the_end()
    assert "diverged" in diagnose(app.screen.session)[0]
    assert app.close() == [] and own_agents() == []


@pytest.mark.long
def test_a_batch_run_that_diverges_saves_its_best_snapshot_once(window):
    app = window("mountain-car")
    ridge = "fitted-q:round=100,buffer=100,penalty=1e-9,trial_every=1"
    wild = {"features": "polynomial:degree=3", "gamma": "1", "exploring_starts": "1", "max_steps": "1", "seed": "0"}
    app.screen.run.change(lambda _: [{"game": "mountain-car", "algorithm": ridge, "episodes": "30000", **wild}])
    app.settle()
    app.train_to_the_end()
    assert "diverged" in diagnose(app.screen.session)[0]
    app.close()
    assert len(own_agents()) == 1


def test_a_car_that_cannot_reach_the_goal_is_diagnosed(window):
    app = window("mountain-car")
    app.press("o")
    app.fill("Run max_steps", "20")
    app.press("escape")
    app.train_to_the_end()
    assert "raise max steps" in diagnose(app.screen.session)[0]


def test_an_error_in_the_worker_is_shown_and_the_work_is_saved(window, monkeypatch):
    app = window("mountain-car")
    app.press("n", "ctrl+s", "n")
    monkeypatch.setattr(Run, "_play", lambda *_: 1 / 0)
    app.press("space")
    app.until(lambda: app.worker.error)
    app.settle()
    assert "ZeroDivisionError" in diagnose(app.screen.session)[0]
    assert arcade_rl.load("mountain-car-1").steps == 2


def test_with_an_unwritable_home_it_trains_and_saves_elsewhere(window, home, tmp_path, monkeypatch):
    home.write_text("a file where the folder should be")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    app = window("mountain-car")
    assert "will be saved as" in app.app.notice
    app.press("ctrl+s", "n")
    (path,) = app.close()
    assert path.parent == tmp_path and arcade_rl.load(path).steps == 1


def test_switching_off_feature_groups_shows_real_mistakes_to_ask_about(window):
    app = window("tic-tac-toe")
    app.fill("Episodes", "2000")
    app.click("forks")
    app.click("tempo")
    assert "forks=false,tempo=false" in app.screen.session.settings.features
    app.train_to_the_end()
    wrong, examples = board_studies.mistakes(app.screen.shown.player, 8)
    assert wrong == app.screen.score == arcade_rl.load("tic-tac-toe-1").evaluate()["wrong"] > 0
    app.click("Wrong position 1")
    assert app.screen.table.contender.name == LIVE and app.screen.game.cells.tolist() == examples[0].cells.tolist()


def test_the_menus_offer_the_registry(window):
    app = window("tic-tac-toe")
    app.click("Algorithm")
    assert app.ui.overlays[-1].names == list(ALGORITHMS)
    app.press("escape")
    app.click("Features")
    assert app.ui.overlays[-1].names == ["table", "lines", "threats", "patterns", "a sheet…"]


@pytest.mark.long
@pytest.mark.parametrize(("menu", "name"), [("Features", "rbf"), ("Features", "fourier"), ("Algorithm", "fitted-q")])
def test_other_kinds_of_learner_train_with_live_views(window, menu, name):
    app = window("mountain-car")
    app.choose(menu, name)
    app.press("space")
    app.until(lambda: app.worker.progress.steps > 10)
    app.press("space")
    player = app.screen.shown.player
    if name == "fitted-q":
        assert app.worker.update is None and {"round", "loss", "buffer"} <= set(app.worker.progress.status)
    elif name == "rbf":
        x, y, _ = max(map_studies.shapes(player, (-1.2, 0.07)).kernels, key=lambda kernel: kernel[2])
        assert (x, y) == (0, 1)
    else:
        app.until(lambda: map_studies.reach(player, (-0.5, 0.0), (40, 40)))
        assert (
            map_studies.reach(player, (-0.5, 0.0), (40, 40)).glow
            and len(app.worker.update.active) == player.features.width
        )
