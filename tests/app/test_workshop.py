from pathlib import Path

import pygame
import pytest

import arcade_rl
from arcade_rl.app.workshop import editing
from arcade_rl.registry import ALGORITHMS
from arcade_rl.storage import trash


def studied(app, until=lambda study: study.confusions or study.misfit is not None):
    bench = app.screen.bench
    app.until(lambda: not bench.turns.busy and bench.study and (bench.study.done or until(bench.study)))
    return bench.study


def add(app, formula):
    app.press("a")
    app.type(formula)
    return studied(app)


@pytest.mark.thorough
def test_from_an_empty_sheet_to_a_personal_best(window):
    app = window("workshop")
    app.choose("Template", "empty")
    assert "no features yet" in studied(app).problem
    assert "Did you mean 'my_lines'" in add(app, "mylines(3)").problem and "has a mistake" in app.texts()
    app.fill("Formula of mylines(3)", "my_lines(3)")
    app.fill("Name of mylines(3)", "won")
    app.click("Add pattern")
    assert list(app.screen.bench.sheet.features.items()) == [("won", "my_lines(3)"), ("runs of XX.", "pattern('XX.')")]
    app.until(lambda: "Here it is 1" in app.texts())
    remarks = [add(app, formula).remarks for formula in ("2 * my_lines(3)", "their_lines(3)", "5")][-1]
    assert list(remarks.values()) == ["duplicates won", "always 0", "constant"]

    app.choose("Template", "unbeatable")
    assert not studied(app).result.fault() and app.screen.bench.history.best is None
    study = add(app, "count(mine & edges) * going_on")
    assert "beatable" in studied(app, lambda study: study.without).without["bias"] and not study.result.fault()
    app.press("ctrl+s")
    by_command = arcade_rl.train("tic-tac-toe", features=app.screen.bench.path, seed=0)
    assert (arcade_rl.load("tic-tac-toe-1").weights == by_command.weights).all()
    app.press("p")
    assert app.screen.table.contender.player is study.player
    app.close()

    again = window("workshop")
    assert studied(again).text == study.text and again.screen.bench.history.best.features == 10
    again.click("History")
    again.click("Attempt 3")
    assert "won" in again.screen.bench.sheet.features


def test_the_pairs_that_it_shows_are_alike_and_one_loses(window):
    study = studied(window("workshop"))
    count, pairs = study.confusions
    perfect = arcade_rl.load("starter-tic-tac-toe").player
    for cells, losing, sound in pairs:
        assert str(study.player.phi(cells, losing)) == str(study.player.phi(cells, sound))
        assert perfect.values(cells)[losing] < perfect.values(cells)[sound]
    assert count > len(pairs) > 0 and study.result.beaten_by


@pytest.mark.thorough
def test_a_file_of_ones_own_reloads_and_keeps_its_comments(window):
    (path := Path("mine.toml")).write_text('game = "mountain-car"\n[features]\n# Why.\nbias = "1"  # So.\n')
    app = window()
    app.post(pygame.DROPFILE, file=str(path))
    app.until(lambda: app.screen and app.screen.game == "mountain-car")
    coarse = abs(studied(app).misfit).mean()
    path.write_text(path.read_text() + 'cell = "bins(x, -1.2, 0.5, 9) * bins(v, -0.07, 0.07, 9)"\n')
    app.until(lambda: "cell" in app.screen.bench.text)
    assert abs(studied(app).misfit).mean() < coarse / 2
    app.fill("Name of bias", "one")
    app.click("Place a box")
    app.click("State space", 0.5, 0.5)
    app.click("State space", 0.25, 0.25)
    assert '# Why.\none = "1"  # So.\n' in path.read_text()
    agent = studied(app).agent
    assert [agent.phi(state, 0)[-3] for state in ([-0.5, 0.01], [-0.5, -0.01], [0, 0.01])] == [1, 0, 0]
    app.press("p")
    app.until(lambda: app.screen.drives)
    assert app.screen.role == "Drive it yourself"


def test_a_broken_file_is_explained_and_kept_in_the_history(window):
    app = window("workshop")
    studied(app)
    app.screen.bench.path.write_text(broken := "game = tic-tac-toe")
    app.until(lambda: app.screen.bench.text == broken)
    assert "not valid TOML" in studied(app).problem
    app.choose("Template", "empty")
    assert broken in [attempt.text for attempt in app.screen.bench.history.attempts]


def test_a_file_that_cannot_be_read_goes_to_the_trash_before_it_is_written(window):
    app = window("workshop")
    studied(app)
    app.screen.bench.path.write_bytes(content := "# é".encode("utf-16"))
    app.until(lambda: "not UTF-8" in app.app.notice)
    app.choose("Template", "empty")
    assert [item.file.read_bytes() for item in trash.items()] == [content]


def test_a_taken_name_is_refused():
    with pytest.raises(arcade_rl.UsageError, match="taken"):
        editing.renamed(editing.template("tic-tac-toe", "line-counts"), "features", "my pairs", "my singles")


def test_a_sheet_and_an_own_rule_train_with_the_inspector(window, monkeypatch):
    class Mine:
        def __init__(self, size):
            pass

        def update(self, theta, step):
            theta += step.phi

    monkeypatch.setitem(ALGORITHMS, "mine", ALGORITHMS["sarsa"]._replace(target=Mine))
    arcade_rl.register_algorithm("mine", Mine)
    app = window("workshop")
    studied(app)
    app.press("l")
    app.choose("Algorithm", "mine")
    app.press("n")
    update = app.worker.update
    assert update.after - update.before == pytest.approx(update.phi) and "my singles" in app.texts()
    assert "Your rule 'mine' made this update." in " ".join(app.texts()) and "error δ" not in app.texts()
