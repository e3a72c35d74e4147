import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from PIL import Image

import arcade_rl
from arcade_rl.app.window import App
from arcade_rl.app.work import map_studies
from arcade_rl.storage import collection

COMMAND = [sys.executable, "-m", "arcade_rl"]
WATCH_IT_LEARN, SAVE = (150, 615), (1217, 758)


def without(*names):
    return {name: value for name, value in os.environ.items() if name not in names}


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display")
def test_with_no_display_it_points_to_train():
    environment = without("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR")
    result = subprocess.run(COMMAND, env=environment, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and result.stdout == ""
    assert len(result.stderr.splitlines()) == 1 and "arcade-rl train" in result.stderr


def test_the_first_frame_does_not_wait_for_numba():
    code = "import sys, arcade_rl.app.window; sys.exit('numba' in sys.modules or 'matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0


@pytest.mark.parametrize(
    ("words", "screen"),
    [
        ([], "home"),
        (["play"], "play"),
        (["play", "starter-mountain-car"], "race"),
        (["watch"], "race"),
        (["watch", "starter-gomoku"], "match"),
    ],
)
def test_each_command_opens_its_screen(cli, monkeypatch, words, screen):
    opened = []
    monkeypatch.setattr(App, "loop", lambda app, done: opened.append(app.screen_name))
    cli(*words)
    assert opened == [screen]


def test_recording_writes_every_step_and_replaces_nothing(cli):
    cli("watch", "starter-mountain-car", "--record", "car.gif")
    assert Image.open("car.gif").n_frames == map_studies.drive(arcade_rl.load("starter-mountain-car").player).steps + 1
    assert "already exists" in cli("watch", "starter-tic-tac-toe", "--record", "car.gif", code=1).stderr
    assert ".gif" in cli("watch", "--record", "car.mp4", code=2).stderr
    cli("watch", "starter-tic-tac-toe", "--record", "car.gif", "--force")
    assert Image.open("car.gif").n_frames == 10  # The empty board, then a drawn game.


@pytest.fixture
def display():
    """A private X server. It picks a free display number itself."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        settings = {"DISPLAY": f":{server.stdout.readline().strip()}", "SDL_FRAMEBUFFER_ACCELERATION": "0"}
        yield without("SDL_AUDIODRIVER") | settings | {"SDL_VIDEODRIVER": "x11"}
        server.terminate()


def test_a_real_window_trains_on_a_click_and_saves_on_sigterm(display):
    def click(x, y):
        subprocess.run(["xdotool", "mousemove", str(x), str(y), "click", "1"], env=display, check=True, timeout=60)

    app = subprocess.Popen(COMMAND, env=display, stdout=subprocess.PIPE, text=True)
    try:
        deadline = time.monotonic() + 120
        while not list(collection.folder().glob("*.npz")):
            assert time.monotonic() < deadline and app.poll() is None
            # The window fills the screen. The folder appears once "Watch it learn" has made a run to save.
            click(*(SAVE if collection.folder().exists() else WATCH_IT_LEARN))
            time.sleep(0.5)
        first = arcade_rl.load("mountain-car-1").steps
        time.sleep(0.5)
        app.send_signal(signal.SIGTERM)
        assert "Saved to" in app.communicate(timeout=60)[0] and app.returncode == 128 + signal.SIGTERM
        assert arcade_rl.load("mountain-car-1").steps > first > 0
    finally:
        app.kill()
