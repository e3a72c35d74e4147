import random

import numpy as np
import pygame
import pytest

import arcade_rl
from arcade_rl.app import preferences
from arcade_rl.app.screens import screens
from arcade_rl.lab.compare import Comparison
from arcade_rl.storage import collection

LISTED = [name for name, screen in screens().items() if screen.title]


def names(app):
    return [listed.name for listed in app.screen.listing if not listed.is_starter]


def test_rename_export_remove_and_import_by_dropping(window, saved, tmp_path):
    saved("first")
    (collection.folder() / "broken.npz").write_text("not an agent")
    app = window("agents")
    assert names(app) == ["first", "broken"] and app.screen.listing[1].problem
    app.press("f2")
    for name, notice in (("../x", "cannot be an agent's name"), ("broken", "already exists"), ("é & co", "Renamed")):
        app.type(name)
        assert notice in app.app.notice
    app.press("e")
    app.type(f'"{tmp_path}"')
    app.press("delete", "enter")  # The focus starts on Cancel.
    assert names(app) == ["é & co", "broken"]
    app.press("delete")
    app.click("Remove")
    assert names(app) == ["broken"]

    app.press("ctrl+1")
    app.post(pygame.DROPFILE, file=str(tmp_path / "é & co.npz"))
    app.settle()
    assert names(app) == ["é & co", "broken"]
    app.post(pygame.DROPFILE, file=str(collection.folder() / "broken.npz"))
    app.settle()
    assert "damaged" in app.app.notice


def test_resuming_goes_on_exactly(window, saved):
    saved("car", episodes=60)
    app = window("agents")
    app.press("r")
    assert not app.worker.running and app.worker.progress.episodes == 60
    app.train_to_the_end()
    straight = arcade_rl.train("mountain-car", preset="classroom", episodes=120, seed=0)
    np.testing.assert_array_equal(arcade_rl.load("car").weights, straight.weights)


def test_compare_gives_the_labs_numbers(window, monkeypatch):
    run = Comparison.run
    monkeypatch.setattr(Comparison, "run", lambda self, keeper=None: run(self, workers=0, keeper=keeper))
    app = window("compare")
    app.fill("Episodes", "20")
    app.fill("Seeds", "2")
    app.fill("Values", "0.5, 0.9")
    app.press("space")
    expected = Comparison("mountain-car", preset="classroom", lam=["0.5", "0.9"], episodes=20, seeds=2).run()
    assert app.screen.comparison.table() == expected.table()


def test_tab_reaches_every_control_that_the_mouse_can_use(window):
    app = window("mountain-car")
    wanted = {control.name for control in app.ui.controls if control.rect and (control.activate or control.drag)}
    reached = set()
    for _ in wanted:
        app.hold("tab")
        reached.add(app.ui.focus)
    assert reached == wanted


def test_the_keys_and_a_screenshot(window, home):
    app = window()
    app.press("?")
    assert app.control("Keys")
    app.press("escape", "f12")
    assert pygame.image.load(home / "screenshots" / "arcade-rl-1.png").get_size() == app.ui.surface.get_size()


@pytest.mark.parametrize("content", [b"", b"\xff\xfe", b"[]", b'{"size": [0, 1e99]}', b"[" * 50_000])
def test_damaged_preferences_give_the_defaults(home, content):
    home.mkdir()
    (home / "preferences.json").write_bytes(content)
    assert preferences.load() == preferences.Preferences()


def test_settings_persist_and_impossible_ones_fall_back(window):
    preferences.Preferences(choices={"mountain-car": {"algorithm": "gone"}}, speeds={"mountain-car": 99}).save()
    app = window("mountain-car")
    assert app.screen.session.chosen["preset"] == "classroom"
    app.fill("Trace decay λ", "0.5")
    app.close()
    assert window("mountain-car").screen.session.settings.lam == 0.5


def random_event(rng, app):
    """Anything but quitting. Nothing typed is a path, so exports stay in the test's folder."""
    rect = rng.choice([app.ui.bounds, *(control.rect for control in app.ui.controls if control.rect)])
    scale = app.ui.scale
    position = round((rect.x + rng.random() * rect.w) * scale), round((rect.y + rng.random() * rect.h) * scale)
    key = rng.choice([*"123456789abcdefghilmnoprsuvwx,.-=", "space", "return", "tab", "left", "right", "up", "down"])
    key = rng.choice([key] * 9 + ["escape", "delete", "backspace", "f2", "f5", "f6", "f7", "z", "page down", "return"])
    return rng.choice(
        [
            *[pygame.Event(pygame.MOUSEBUTTONDOWN, pos=position, button=1)] * 3,
            *[pygame.Event(pygame.KEYDOWN, key=pygame.key.key_code(key), mod=0, unicode=key[:1] * (len(key) == 1))] * 3,
            pygame.Event(pygame.MOUSEBUTTONUP, pos=position, button=1),
            pygame.Event(pygame.MOUSEMOTION, pos=position, rel=(1, 1), buttons=(0, 0, 0)),
            pygame.Event(pygame.MOUSEWHEEL, x=0, y=rng.randint(-5, 5)),
            pygame.Event(pygame.TEXTINPUT, text=rng.choice(["0", "-1", "nan", "<img src=x>", "é\0", "\u200b", "4x4"])),
        ]
    )


@pytest.mark.long
@pytest.mark.parametrize("screen", LISTED)
def test_random_events_cause_no_error_and_damage_no_agent(window, saved, screen, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    # Other methods would each have to be compiled, and comparisons would start processes.
    monkeypatch.setattr(
        "arcade_rl.app.train.choices.menus", lambda task: {"algorithm": {"sarsa": "", "q-learning": ""}}
    )
    monkeypatch.setattr("arcade_rl.app.train.choices.preset_menu", lambda game: {"classroom": ""})
    monkeypatch.setattr("arcade_rl.app.train.choices.parts_options", lambda settings, key: [])
    monkeypatch.setattr(Comparison, "run", lambda self, keeper: self)
    saved("car")
    rng, app = random.Random(screen), window(screen)
    for turn in range(250):
        if turn % 25 == 0:
            app.settle()
            app.app.open(screen) if app.app.screen_name != screen and not app.ui.overlays else None
        pygame.event.post(random_event(rng, app))
        app.frame(0.1)
    app.close()
    assert all(arcade_rl.load(listed.path).steps == listed.metadata.steps for listed in collection.listing())
