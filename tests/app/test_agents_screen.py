import pytest

import arcade_rl
from arcade_rl.games.tic_tac_toe import X
from arcade_rl.storage import collection


def typed(app):
    return app.ui.overlays[-1].entry.get_text()


def test_the_key_that_opens_a_dialog_is_not_typed_into_it(window, saved):
    saved("car")
    app = window("agents")
    app.press("e")
    assert typed(app) == "~/car.npz"
    app.press("escape", "i", "i")
    assert typed(app) == "i"


def test_a_refused_name_stays_to_be_corrected_and_its_notice_stays_on_this_screen(window, saved):
    saved("car")
    app = window("agents")
    app.press("f2")
    app.type("fast?")
    assert typed(app) == "fast?" and app.app.notice in app.texts()
    notice = app.app.notice
    app.press("escape", "ctrl+1")
    assert notice not in app.texts()


def test_an_unreadable_folder_is_explained_and_offers_nothing_to_change(window, monkeypatch):
    collection.folder().mkdir(parents=True)
    monkeypatch.setattr("os.access", lambda path, mode: path != collection.folder())
    app = window("agents")
    assert "permission denied" in " ".join(app.texts()) and "damaged" not in app.texts()
    assert not any(app.control(name).activate for name in ("Rename…", "Export…", "Remove…"))


def test_long_settings_are_shown_whole(window, saved):
    saved("car")
    app = window("agents")
    words = "init", "traces", "cutoff", "buffer"
    lines = [text for text in app.texts() if "," in text and any(word in text for word in words)]
    assert "sarsa: init zero, weight decay 0, trial every 0, traces replacing," in " ".join(" ".join(lines).split())
    assert max(app.ui.measure(line, 13) for line in lines) < 240 and "false" in " ".join(app.texts())


def test_pausing_saves_and_a_removed_run_is_saved_again_only_on_request(window):
    app = window("mountain-car")
    app.press("=", "=", "space")
    app.until(lambda: app.worker.progress.episodes)
    app.press("space")
    assert arcade_rl.load("mountain-car-1").steps == app.worker.progress.steps
    for again in (True, False):
        assert "mountain-car-1, saved" in app.texts()
        app.press("ctrl+8")
        app.click("Drafts (1)")
        app.press("delete")
        app.click("Remove")
        app.press("ctrl+2")
        assert "mountain-car-1, saved" not in app.texts()
        if again:
            app.press("ctrl+s")
            assert collection.path_for("mountain-car-1").exists()
    assert app.close() == []


@pytest.mark.parametrize(
    ("screen", "game"), [("play", "tic-tac-toe"), ("match", "tic-tac-toe"), ("race", "mountain-car")]
)
def test_the_playing_screens_follow_a_rename_and_a_removal(window, saved, screen, game):
    def seated():
        app.app.open(screen)
        app.until(lambda: getattr(app.screen, {"match": "sides", "play": "table", "race": "contender"}[screen]))
        return (app.screen.sides[X] if screen == "match" else getattr(app.screen, "table", app.screen).contender).name

    saved("old", game)
    app = window(screen)
    assert seated() == "old"
    app.press("ctrl+8", "f2")
    app.type("new")
    assert seated() == "new"
    app.press("ctrl+8", "delete")
    app.click("Remove")
    assert seated() == f"starter-{game}"
