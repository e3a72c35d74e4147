import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from arcade_rl.app.lessons import lesson
from arcade_rl.registry import ALGORITHMS, PREDICTORS

SHORT = """
title = "Mine"

[[step]]
screen = "fit"
text = "One."

[[step]]
screen = "mountain-car"
preset = "textbook"
pause_at_step = 30
question = "Two?"

[[step]]
screen = "play"
moves = "b2 a1"
"""


@pytest.fixture
def short(tmp_path):
    (tmp_path / "short.toml").write_text(SHORT, "utf-8")
    return tmp_path / "short.toml"


def test_the_list_has_a_line_for_each_and_the_course_covers_every_method(cli):
    names = [line.split()[0] for line in cli("lesson").stdout.splitlines()]
    assert names == list(lesson.files()) and len(names) >= 10
    text = " ".join(path.read_text("utf-8").lower().replace(" ", "-") for path in lesson.files().values())
    assert not [name for name in (*ALGORITHMS, *PREDICTORS) if name not in text]


def test_a_clicker_moves_through_steps_that_stay_live_and_alter_nothing(window, short, saved, home):
    saved("mine")
    app = window("mountain-car")
    app.press("n")
    own, before = app.screen.session, {path: path.read_bytes() for path in home.rglob("*.npz")}
    app.app.open("lessons", lesson=short)
    app.settle()
    app.press("page down")
    app.await_step()
    assert app.worker.progress.steps == 30 and "Predict: Two?" in app.texts()
    app.fill("Episodes", "3")
    app.click("Speed", 0.99)
    app.until(lambda: app.worker.finished)
    app.press("ctrl+8", "ctrl+l")  # The lecturer leaves, and returns.
    assert app.screen.place == 1 and app.worker.progress.episodes == 3
    app.press("right")
    app.await_step()
    app.press("9", "left")
    app.await_step()
    assert app.worker.progress.steps == 30
    app.press("page up", "page up")
    assert app.screen.place == 0 and app.app.runs["mountain-car"].session is own and own.worker.progress.steps == 1
    app.close()
    assert {path: path.read_bytes() for path in home.rglob("*.npz")} == before and not app.app.preferences.games


@pytest.mark.long
def test_a_view_is_added_without_typing_and_comes_back_as_it_was(window, home):
    app = window("mountain-car")
    app.press("n", "n", "n", "m")
    app.point("Launch the car")
    app.press("z", "f7", "enter")
    weights = app.worker.snapshot.player.weights
    for screen, keys in (
        ("fit", ["d", "n"]),
        ("predict", ["g", "1", ".", "."]),
        ("blackboard", ["3", "m"]),
        ("play", ["5"]),
    ):
        app.app.open(screen)
        app.settle()
        app.press(*keys, "f7", "enter")
    setups = [app.app.screens[name].setup for name in ("fit", "predict", "blackboard")]
    moves = app.screen.game.moves
    app.press("ctrl+8", "f7")
    assert "A lesson can show" in app.app.notice
    app.app.open("lessons", lesson=home / "lessons" / "my-lesson-1.toml")
    app.settle()
    app.await_step()
    assert (app.worker.snapshot.player.weights == weights).all() and weights.any()
    assert (app.stage.enlarged, app.stage.mode) == ("States", "Optimal")
    for setup in setups:
        app.press("page down")
        assert app.stage.setup == setup
    app.press("page down")
    app.await_step()
    assert app.stage.game.moves == moves


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"mountain-car"', '"mountain"', "step 2: Unknown screen 'mountain'. Did you mean 'mountain-car'"),
        ('screen = "fit"', "", "step 1: It needs one of these screens"),
        ('"fit"', '"agents"', "step 1: It needs one of these screens"),
        ('text = "One."', 'panel = "Erors"', "step 1: Unknown panel 'Erors'. Did you mean 'errors'"),
        ('text = "One."', "count = 900", "step 1: count must be"),
        ('text = "One."', 'function = "drawn"', "step 1: drawing must be"),
        ("pause_at_step", "pause_at_stop", "step 2: Unknown setting 'pause_at_stop'. Did you mean 'pause_at_step'"),
        ('preset = "textbook"', 'features = "lines"', "step 2: The features 'lines' do not suit"),
        ('"b2 a1"', '"b2 b2"', "step 3: b2 is played twice"),
        ('moves = "b2 a1"', 'agent = "nobody"', "step 3: Unknown agent"),
        ('"Two?"', "“Two?”", "That is in step 2"),
        (SHORT, 'title = "Empty"', "from 1 to 500 steps"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_step(cli, old, new, cause):
    Path("bad.toml").write_text(SHORT.replace(old, new), "utf-8")
    assert cause in cli("lesson", "bad.toml", "--export", "out", code=2).stderr and not Path("out").exists()


def test_a_file_as_windows_saves_it_reads_the_same(short):
    Path("other.toml").write_bytes(
        SHORT.replace("\n", "\r\n").replace("screen", "Screen").replace("_", "-").encode("utf-8-sig")
    )
    assert lesson.read(Path("other.toml")).steps == lesson.read(short).steps


def test_export_needs_no_display_and_replaces_nothing(short, cli, home):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "SDL" not in name}
    subprocess.run([sys.executable, "-m", "arcade_rl", "lesson", short, "--export", "out"], env=environment, check=True)
    slides = [Image.open(path) for path in sorted(Path("out").iterdir())]
    assert [slide.size for slide in slides] == [(1920, 1080)] * 3 and len({slide.tobytes() for slide in slides}) == 3
    assert "already exists" in cli("lesson", short, "--export", "out", code=1).stderr and not list(home.rglob("*.npz"))
