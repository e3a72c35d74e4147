"""Presenting, themes, panels, pictures and keyboards."""

import time
from unittest import mock

import numpy as np
import pygame
import pytest
from PIL import Image, ImageSequence

from arcade_rl.app.screens import screens
from arcade_rl.app.ui import canvas, theme
from arcade_rl.app.ui.controls import key_name


def check_legible(ui, draw):
    """Every text is at least 28 pixels, and stands out 7 to 1 from what is around it."""
    labels, real_label, real_text = [], canvas._label, ui.text

    def label(text, size, colour, *rest):
        labels.append((size, colour))
        return real_label(text, size, colour, *rest)

    def text(words, *given, **named):
        rect = real_text(words, *given, **named)
        (size, ink), area = labels[-1], ui.pixels(rect).clip(ui.surface.get_clip())
        if words.strip() and area.h > size and area.w > size:
            pixels = pygame.surfarray.array3d(ui.surface.subsurface(area))[::2, ::2].reshape(-1, 3) @ (65536, 256, 1)
            colours, counts = np.unique(pixels[pixels != np.dot(ink, (65536, 256, 1))], return_counts=True)
            behind = tuple(int(colours[counts.argmax()]).to_bytes(3))
            assert size >= 28 and theme.contrast(ink, behind) >= 6.9, (words, size, ink, behind)
            assert ui.bounds.inflate(2, 2).contains(rect), words
            seen.append(words)
        return rect

    seen = []
    with mock.patch.object(canvas, "_label", label), mock.patch.object(ui, "text", text):
        draw()
    assert seen


@pytest.mark.long
@pytest.mark.parametrize("screen", [name for name, entry in screens().items() if entry.title])
def test_in_presenting_mode_every_panel_is_legible_in_both_themes(window, screen):
    app = window(screen)
    app.resize(1920, 1080)
    app.press("f5")
    for _ in range(2):
        for _ in app.ui.panels or [""]:
            app.press("f6")
            check_legible(app.ui, app.frame)
        app.press("ctrl+t")


def test_contrast_is_as_the_guidelines_define_it():
    assert theme.contrast(theme.BLACK, theme.WHITE) == pytest.approx(21)
    assert theme.contrast((89, 89, 89), theme.WHITE) == pytest.approx(7.0, abs=0.01)


def test_one_key_fills_the_window_with_a_panel_whose_screen_stays_live(window):
    app = window("mountain-car")
    app.point("Turn the surface")
    app.press("z")
    (name,) = (name for name, rect in app.ui.panels.items() if rect)
    assert name == "Cost-to-go" and app.ui.panels[name].w > 0.97 * app.ui.bounds.w
    app.press("n", "n", "f6", "f6")
    assert app.worker.progress.steps == 2 and app.ui.panels["Scene"]
    app.press("escape")
    assert app.app.screen_name == "mountain-car" and all(app.ui.panels.values())


def test_the_theme_and_the_zoom_are_remembered(window):
    app = window()
    scale = app.ui.scale
    app.press("ctrl+t", "ctrl+=", "ctrl+=", "ctrl+-")
    assert app.ui.scale == pytest.approx(1.2 * scale) and min(app.ui.surface.get_at((2, 2))[:3]) > 200
    app.close()
    theme.use(theme.DARK)
    again = window()
    assert again.ui.scale == pytest.approx(1.2 * scale) and min(again.ui.surface.get_at((2, 2))[:3]) > 200


def test_a_panel_is_saved_as_a_picture_and_learning_as_a_clip(window, home):
    app = window("mountain-car")
    app.point("Turn the surface")
    app.press("f9")
    assert Image.open(home / "screenshots/arcade-rl-1.png").size == app.ui.pixels(app.ui.panels["Cost-to-go"]).size
    app.press("space", "f8")
    began = time.monotonic()
    app.until(lambda: len(app.app.presenter._clip._starts) > 3)
    app.press("f8")
    seconds = time.monotonic() - began
    app.close()
    durations = [
        frame.info["duration"] for frame in ImageSequence.Iterator(Image.open(home / "screenshots/arcade-rl-1.gif"))
    ]
    assert len(durations) > 2 and 0.25 < sum(durations[:-1]) / 1000 < seconds + 0.2


def test_a_recording_has_the_right_speed_and_colours(cli):
    import arcade_rl
    from arcade_rl.app.play import recording

    cli("watch", "starter-mountain-car", "--record", "car.gif")
    frames = [
        (np.array(each.convert("RGB")), each.info["duration"]) for each in ImageSequence.Iterator(Image.open("car.gif"))
    ]
    assert sum(duration for _, duration in frames[:-1]) == pytest.approx((len(frames) - 1) * 1000 / 30, abs=10)
    drawn = next(recording._drive(arcade_rl.load("starter-mountain-car").player))
    assert abs(frames[0][0].astype(int) - drawn)[60:130].max() <= 10


def test_the_documented_keys_reach_their_screens_and_the_bar_every_area(window):
    app = window()
    order = "home", "mountain-car", "race", "tic-tac-toe", "play", "match", "compare", "agents"
    with mock.patch.object(app.app, "open") as opened:
        app.frame()
        app.press(*(f"ctrl+{number}" for number in range(1, 10)))
        for area in ("Play", "Watch it learn", "Design", "Lessons", "Compare", "Agents"):
            app.click(f"Area {area}")
    reached = [call.args[0] for call in opened.call_args_list]
    assert reached == [*order, "workshop", "play", "mountain-car", "workshop", "lessons", "compare", "agents"]


@pytest.mark.parametrize(
    ("key", "scancode", "typed", "mod", "name"),
    [
        ("6", pygame.KSCAN_6, "-", 0, "-"),  # AZERTY
        (";", pygame.KSCAN_COMMA, ".", pygame.KMOD_LSHIFT, "."),
        ("&", pygame.KSCAN_1, "", pygame.KMOD_LCTRL, "ctrl+1"),
        ("a", pygame.KSCAN_Q, "\x01", pygame.KMOD_LCTRL, "ctrl+a"),
        (",", pygame.KSCAN_M, ",", 0, ","),
        ("1", pygame.KSCAN_1, "+", pygame.KMOD_LSHIFT, "="),  # Swiss
        ("й", pygame.KSCAN_Q, "", pygame.KMOD_LCTRL, "ctrl+q"),  # Russian
        ("ц", pygame.KSCAN_W, "ц", 0, "w"),
        ("y", pygame.KSCAN_Z, "y", 0, "y"),  # German
        ("q", pygame.KSCAN_Q, "@", pygame.KMOD_LCTRL | pygame.KMOD_RALT, "unbound"),
    ],
)
def test_other_keyboards_have_every_key(key, scancode, typed, mod, name):
    pygame.display.init()
    assert key_name(pygame.Event(pygame.KEYDOWN, key=ord(key), scancode=scancode, unicode=typed, mod=mod)) == name


def test_schedules_and_features_are_shown_in_words(window):
    app = window("mountain-car")
    app.choose("Features", "rbf")
    assert "0.5, falling" in app.texts() and not any("harmonic:" in text for text in app.texts())
    app.press("n")
    assert any(text.startswith("position kernel") and "× velocity kernel" in text for text in app.texts())
    before = app.texts()
    app.point("Active features, φ × θ")
    app.post(pygame.MOUSEWHEEL, x=0, y=-3)
    assert app.texts() != before
