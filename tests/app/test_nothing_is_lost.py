"""No work and no choice is lost in the window, and no key acts as another."""

import pygame
import pytest

import arcade_rl
from arcade_rl.games.tic_tac_toe import O, X
from arcade_rl.storage import collection, trash


def own():
    return {listed.name for listed in collection.listing() if not listed.is_starter}


@pytest.mark.parametrize("key", [pygame.K_UNKNOWN, ord("ö"), ord("ß"), 0x40000080])
def test_a_key_with_no_name_does_nothing(window, saved, key):
    saved("car")
    app = window("agents")
    app.press("delete")
    app.post(pygame.KEYDOWN, key=key, mod=0, unicode="")
    app.settle()
    assert own() == {"car"} and app.ui.overlays


def test_altgr_and_a_letter_is_not_a_shortcut(window):
    app = window()
    app.post(pygame.KEYDOWN, key=pygame.K_q, mod=pygame.KMOD_LCTRL | pygame.KMOD_RALT, unicode="@")
    assert not app.app.closing


def test_undo_and_the_trash_bring_removed_agents_back(window, saved):
    before = [saved(name).read_bytes() for name in "ab"]
    app = window("agents")
    for _ in "ab":
        app.press("delete")
        app.click("Remove")
        app.press("up", "up", "up")
    assert own() == set()
    app.press("ctrl+z")
    app.click("Trash (1)")
    app.click("Restore")
    assert [collection.find(name).read_bytes() for name in "ab"] == before and app.screen.tab == "Agents"


def test_training_that_leaves_an_agent_worse_says_so_and_can_be_undone(window):
    agent = arcade_rl.train("mountain-car", preset="classroom", seed=0, epsilon="linear:start=0,end=1,episodes=4000")
    agent.run.weights[:] = arcade_rl.train("mountain-car", preset="classroom", seed=0).weights
    before, score = agent.save("car").read_bytes(), agent.evaluate()["score"]
    app = window("mountain-car", agent=collection.find("car"))
    app.train_to_the_end()
    assert f"worse than before: score {score:.2f} has become" in " ".join(app.texts())
    app.click("Undo")
    assert collection.find("car").read_bytes() == before and own() == {"car", "car-1"}
    assert app.worker.progress.episodes == 2000 and not app.worker.running


def test_starting_again_and_again_leaves_no_litter(window):
    app = window("mountain-car")
    app.fill("Episodes", "1e9")
    app.press("=", "=", "=", "space")
    for _ in range(8):
        app.until(lambda: app.worker.progress.episodes)
        app.press("r")
    app.close()
    assert len(own()) <= 1 and len(trash.items()) == 8


def test_a_run_with_no_finished_episode_is_kept_only_if_asked(window):
    app = window("tic-tac-toe")
    app.press("n")
    assert app.close() == []
    app = window("tic-tac-toe")
    app.press("n", "ctrl+s")
    app.close()
    assert [listed.is_draft for listed in collection.listing() if not listed.is_starter] == [True]
    app = window("play")
    assert app.screen.table.contender.name == "starter-tic-tac-toe" and "0 wrong, unbeatable" in " ".join(app.texts())


def test_play_opens_on_the_agent_last_chosen(window, saved):
    saved("older", "tic-tac-toe")
    app = window("play")
    app.choose("Opponent", "starter-tic-tac-toe")
    app.close()
    saved("newer", "tic-tac-toe")
    assert window("play").screen.table.contender.name == "starter-tic-tac-toe"


def test_choices_made_while_another_is_being_prepared_all_hold(window):
    app = window("mountain-car")
    choices = app.screen._choices()
    choices.set("episodes", "70")
    choices.choose_part("algorithm", "greedy-gq")
    choices.choose_part("features", "rbf")
    choices.set_option("features", "centres", "5")
    app.settle()
    settings = app.screen.session.settings
    assert settings.algorithm.startswith("greedy-gq") and "rbf:centres=5" in settings.features
    assert settings.episodes == 70


def test_a_choice_that_cannot_be_kept_is_named(window):
    app = window("mountain-car")
    app.fill("Trace decay λ", "0.5")
    app.choose("Algorithm", "monte-carlo")
    assert app.screen.session.settings.algorithm.startswith("monte-carlo") and "without your lambda" in app.app.notice


def test_both_players_of_a_match_can_be_chosen_at_once(window):
    app = window("match")
    app.screen._seat(X, "fixed: perfect")
    app.screen._seat(O, "fixed: random")
    app.until(lambda: not app.screen.roster.turns.busy)
    assert [app.screen.sides[mark].name for mark in (X, O)] == ["fixed: perfect", "fixed: random"]


@pytest.mark.long
def test_compare_shows_what_else_differs_and_keeps_its_runs(window, home):
    app = window("compare")
    app.fill("Episodes", "2")
    app.fill("Seeds", "1")
    app.click("Algorithm")
    app.click("greedy-gq")
    app.press("space")
    app.until(lambda: not app.screen.running)
    app.settle()
    shown = " ".join(app.texts())
    assert "lambda 0.8" in shown and "All 4 tie" in shown
    assert (home / "comparisons/comparison-1/runs.csv").read_text("utf-8-sig").count(",ok,") == 4
