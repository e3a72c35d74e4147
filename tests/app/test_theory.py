import numpy as np
import pytest

import arcade_rl
from arcade_rl.lab import blackboard, fit_study


def test_fit_follows_its_sliders_and_a_drawing(window):
    app = window("fit")
    app.click("Features across", 0.01)
    few = app.screen.outcome
    app.click("Features across", 0.4)
    assert app.screen.outcome.approximation < few.approximation / 20
    app.drag("Draw the function", (0.002, 0.5), (0.999, 0.5))
    assert app.screen.setup.function == "drawn" and abs(app.screen.outcome.best.target).max() < 0.03
    app.press("d")
    app.click("Draw the function", 0.25, 0.25)
    app.click("Show the feature here", 0.8, 0.2)
    assert app.screen.setup.heights().shape == (13, 13) and "A tensor product" in app.texts()


@pytest.mark.parametrize("dimensions", [1, 2])
def test_the_errors_and_the_step_are_what_they_are_said_to_be(dimensions):
    setup = fit_study.Setup(features="fourier", count=4, dimensions=dimensions, samples=60, noise=0.2)
    outcome = fit_study.study(setup)
    phi, target = outcome.best.phi.toarray(), outcome.best.target
    floor = np.mean((phi @ np.linalg.lstsq(phi, target)[0] - target) ** 2)
    assert outcome.approximation == pytest.approx(floor)
    assert outcome.estimation == pytest.approx(np.mean((outcome.fitted - target) ** 2) - floor)
    at = outcome.phi_at_point()
    np.testing.assert_allclose(phi @ (outcome.weights + at / (at @ at)) - outcome.fitted, outcome.spread(), atol=1e-12)


def test_predict_shows_the_labs_own_numbers_on_the_same_episodes(window):
    app = window("predict")
    app.click("Timeline", 0.2)
    app.until(lambda: app.screen.settled)
    now = app.screen.so_far[-1]
    runs = {
        name: arcade_rl.predict("random-walk", episodes=now.done, **keys)
        for name, keys in app.screen.setup.methods().items()
    }
    assert now.done > 10 and len({each.run.steps for each in runs.values()}) == 1 and len(runs) == 4
    assert {name: each.error for name, each in now.learned.items()} == pytest.approx(
        {name: each.error**0.5 for name, each in runs.items()}
    )
    app.press("g", "2")
    app.until(lambda: app.screen.settled)
    assert list(app.screen.so_far[-1].learned) == ["Monte Carlo"] and "Baird's star" in app.texts()


@pytest.mark.parametrize(
    ("algorithm", "target", "after"),
    [
        ("sarsa", 0.18, [0.108, 0.208, 1, -0.084, -0.6, 0]),
        ("q-learning", -0.27, [0.063, 0.163, 1, -0.174, -0.6, 0]),
        ("monte-carlo", 0.81, [0.171, 0.271, 1, 0.042, -0.6, 0]),
    ],
)
def test_the_blackboard_agrees_with_chalk(algorithm, target, after):
    # X X .   After b1, X has a single (a) and a pair (1), and O has two singles: Q = 0.1 + 0.2 − 0.2.
    # . O .   O's a3 is worth 0.2 + 0.2 − 0.6 to O, and its best, c1, 0.2 + 0.2 − 0.1. After a3, X wins at c1.
    worked = blackboard.work_out(blackboard.Setup(move="b1", reply="a3", algorithm=algorithm, gamma=0.9))
    assert worked.phi.tolist() == [1, 1, 0, 2, 0, 0] and worked.discount == -0.9
    assert [worked.value, worked.target, *worked.after] == pytest.approx([0.1, target, *after])


def test_the_blackboard_is_set_by_hand_and_worked_line_by_line(window):
    app = window("blackboard")
    app.press("2", "t", "7")
    app.fill("Weight of my pairs", "0,5")
    app.press("space")
    assert app.screen.worked.moves == [1, 6] and not any("target" in text for text in app.texts())
    app.press("space", "space", "space")
    assert any("what is good for O is bad for X" in text for text in app.texts()) and "θ after" not in app.texts()
    app.press("space", "space")
    after = app.screen.worked.after
    app.press("k")
    assert app.screen.setup.theta == pytest.approx(after) and after[1] != 0.5
    app.fill("Weight of my pairs", "much")
    assert "A weight is a number" in app.app.notice
    app.press("t", "2", "3")
    assert any("X moves first" in text for text in app.texts())
