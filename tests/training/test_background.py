import math
import time

import numpy as np
import pytest

import arcade_rl
from arcade_rl.settings import presets
from arcade_rl.training import background
from arcade_rl.training.background import Background, Snapshot, Timeline, return_curve
from arcade_rl.training.start import start

CAR = {"game": "mountain-car", "preset": "classroom", "seed": 3}
BOARD = {"game": "tic-tac-toe", "preset": "classroom", "seed": 3}


def wait(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("chosen", [CAR, BOARD], ids=["car", "board"])
def test_any_pace_with_pauses_and_single_steps_gives_the_same_weights(chosen):
    run = start(presets.resolve(chosen | {"episodes": 200}))
    worker = Background(run)
    for pace, steps in ((8, 1), (1000, 100), (2000, 200)):
        worker.pace, goal = pace, worker.progress.steps + steps
        worker.start()
        wait(lambda goal=goal: worker.progress.steps >= goal)
        worker.pause()
        worker.step().result()
    worker.pace = math.inf
    worker.start()
    wait(lambda: worker.finished)
    worker.close()
    np.testing.assert_array_equal(run.weights, arcade_rl.train(**chosen, episodes=run.episodes).weights)


def test_a_step_reports_the_real_update_and_leaves_earlier_snapshots_alone():
    run = start(presets.resolve(CAR | {"alpha": 0.5}))
    worker = Background(run)
    before = worker.snapshot
    worker.step().result()
    worker.close()
    # From zero weights, δ = −1, and each of the 8 active tiles moves by 0.5 / 8 of it.
    assert (worker.update.estimate, worker.update.delta) == (0, -1)
    assert worker.update.after.tolist() == [-0.0625] * 8
    assert not before.player.weights.any()
    assert worker.progress.trail.tolist() == [worker.update.state.tolist(), run.game.state.tolist()]


def test_the_timeline_is_bounded_and_keeps_the_start(monkeypatch):
    player = start(presets.resolve(CAR)).player(frozen=True)
    monkeypatch.setattr(background, "TIMELINE_BYTES", 20 * player.weights.nbytes)
    timeline = Timeline()
    while timeline.due < 10**12:
        timeline.add(Snapshot(player, timeline.due))
        assert len(timeline.snapshots) <= 21
    assert timeline.snapshots[0].episodes == 0


def test_the_curve_leaves_out_episodes_from_random_states():
    run = arcade_rl.train(**CAR, exploring_starts=0.5, episodes=10).run
    episodes, returns = return_curve(run)
    assert episodes.tolist() == [1, 3, 5, 7, 9]
    assert returns.tolist() == run.history.means()[::2].tolist()
