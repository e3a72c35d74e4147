"""The Workshop and F7 edit the user's files without losing or breaking anything."""

import json
import os
import stat
from pathlib import Path

import pygame
import pytest

from arcade_rl.app.lessons import authoring
from arcade_rl.app.workshop import bench, editing, history
from arcade_rl.app.workshop.history import Attempt
from arcade_rl.app.workshop.study import Study
from arcade_rl.errors import UsageError
from arcade_rl.features.sheets.sheet import read_sheet
from arcade_rl.storage import trash

GAME = "tic-tac-toe"
SHEET = '\ufeffgame = "tic-tac-toe"\r\n\r\n[features]\r\nwon = "my_lines(3)"  # Why.\r\n'.encode()
STEP = {"screen": "blackboard", "title": "New"}


@pytest.fixture
def sheet_path():
    path = Path("mine.toml")
    path.write_bytes(SHEET)
    path.chmod(0o600)
    return path


@pytest.fixture
def app(window, sheet_path, monkeypatch):
    """The Workshop, open on the user's sheet. It does not train, which takes seconds and writes no sheet."""
    monkeypatch.setattr(bench, "studies", lambda game, text, label: [Study(text, label, done=True)])
    driver = window("workshop", sheet=sheet_path)
    driver.until(lambda: driver.screen.bench.path == sheet_path)
    return driver


def test_template_leaves_the_users_file_unchanged(app, sheet_path):
    app.choose("Template", "empty")
    assert app.screen.bench.sheet.features == {}
    assert sheet_path.read_bytes() == SHEET


def test_undo_after_a_template_reopens_the_users_file(app, sheet_path):
    app.choose("Template", "empty")
    app.press("ctrl+z")
    assert (app.screen.bench.path, list(app.screen.bench.sheet.features)) == (sheet_path, ["won"])


def test_attempt_from_another_sheet_leaves_the_users_file_unchanged(app, sheet_path):
    app.screen.go_to(editing.template(GAME, "unbeatable"))
    app.settle()
    assert sheet_path.read_bytes() == SHEET


def test_undo_takes_back_edits_in_order(app, sheet_path):
    app.fill("Formula of won", "1")
    app.click("Remove won")
    app.press("ctrl+z")
    assert app.screen.bench.sheet.features == {"won": "1"}
    app.press("ctrl+z")
    assert sheet_path.read_bytes() == SHEET


def test_edit_keeps_the_encoding_line_endings_and_permissions(app, sheet_path):
    mode = stat.S_IMODE(sheet_path.stat().st_mode)
    app.fill("Name of won", "three")
    assert sheet_path.read_bytes() == SHEET.replace(b"won", b"three")
    assert stat.S_IMODE(sheet_path.stat().st_mode) == mode


def test_only_content_written_elsewhere_goes_to_the_trash(app, sheet_path):
    app.fill("Formula of won", "1")
    app.fill("Formula of won", "2")
    sheet_path.write_bytes(external_edit := SHEET + b"# Added in an editor.\r\n")
    app.fill("Formula of won", "3")
    assert [item.file.read_bytes() for item in trash.items()] == [external_edit, SHEET]


def test_edit_keeps_a_copy_when_the_data_directory_cannot_be_written(app, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("ARCADE_RL_HOME", "file/home")
    app.fill("Formula of won", "1")
    assert Path("mine-1.toml").read_bytes() == SHEET


def test_read_only_sheet_is_not_edited(app, sheet_path, monkeypatch):
    has_access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path != sheet_path and has_access(path, mode))
    app.fill("Formula of won", "1")
    assert "read-only" in app.app.notice
    assert sheet_path.read_bytes() == SHEET


def test_edit_that_would_break_the_sheet_is_refused(app, sheet_path):
    app.fill("Name of won", "n" * 101)
    assert "from 1 to 100 characters" in app.app.notice
    assert sheet_path.read_bytes() == SHEET


@pytest.mark.parametrize("control", ["Formula of won", "Add a feature…"])
def test_closing_the_window_keeps_the_formula_being_typed(app, sheet_path, control):
    app.click(control)
    app.post(pygame.TEXTINPUT, text="their_lines(2)")
    app.screen.bench.open(sheet_path)  # The edit is queued behind this read.
    app.close()
    assert b'"their_lines(2)"' in sheet_path.read_bytes()


@pytest.mark.parametrize(
    "features",
    [
        'features = {\n  a = "1", # a = "0"\n  b = "2",\n}\n',
        'features = { b = "a = ", a = 1 }\n',
        "features.a = '''\n1'''\nfeatures.b = '2'\n",
        '[define]\na = "3"\n[Features]\n# a = "0"\n"\\u0061" = "1"\n',
    ],
)
def test_rename_changes_only_the_key_in_any_table_syntax(features):
    text = f'game = "{GAME}"\n{features}'
    before = read_sheet(text, "sheet")
    after = read_sheet(editing.renamed(text, editing.FEATURES, "a", "new name"), "sheet")
    expected = [("new name" if name == "a" else name, formula) for name, formula in before.features.items()]
    assert (list(after.features.items()), after.shorthands) == (expected, before.shorthands)


@pytest.fixture
def history_path():
    for index in range(3):
        history.note(GAME, Attempt(f'sheet {index} = {{ "text": "[" }}', "0 wrong", 10 + index, True, 1000 + index))
    return history.folder() / f"{GAME}-history.json"


def list_feature_counts():
    return [attempt.features for attempt in history.read(GAME).attempts]


@pytest.mark.parametrize("timestamp", ["1e99", "-1e99", "NaN", '"today"'])
def test_attempt_with_an_invalid_time_is_skipped(history_path, timestamp):
    history_path.write_text(history_path.read_text().replace('"when": 1001', f'"when": {timestamp}'))
    assert list_feature_counts() == [12, 10]


def test_truncated_history_keeps_its_complete_attempts_and_their_best(history_path):
    content = json.dumps(json.loads(history_path.read_text()), separators=(",", ":")).encode()
    history_path.write_bytes(damaged := content[: content.index(b"sheet 0")])
    assert (list_feature_counts(), history.read(GAME).best.features) == ([12, 11], 11)
    assert [item.file.read_bytes() for item in trash.items()] == [damaged]


def test_history_with_a_zeroed_start_keeps_the_later_attempts(history_path):
    history_path.write_bytes(bytes(40) + history_path.read_bytes()[40:])
    assert list_feature_counts() == [11, 10]


def write_lesson(text):
    path = Path("talk.toml")
    path.write_bytes(text.encode())
    return path


def test_adding_a_step_only_appends_to_the_file():
    text = "[[Steps]] # First.\r\nscreen = 'blackboard'\r\ntext = 'Pourquoi\u202f?'"
    path = write_lesson(text)
    assert "step 2" in authoring.append(path, STEP)
    expected = f'{text}\r\n\r\n[[Steps]]\r\nscreen = "blackboard"\r\ntitle = "New"\r\n'
    assert path.read_bytes() == expected.encode()


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("[[step]]\nscreen = 'blackboard'\n" * 500, "500 steps"),
        ("[[step]]\nscreen = 'blackboard'\n#".ljust(10**6 - 10), "1 MB"),
        ("```\n[[step]]\nscreen = 'blackboard'\n```\n", "fence"),
        ("step = [{screen = 'blackboard', text = '''\n[[step]]\n'''}]\n", "would not open"),
    ],
    ids=["step limit", "size limit", "fence", "inline steps"],
)
def test_step_that_would_break_the_lesson_is_refused(text, expected_message):
    path = write_lesson(text)
    with pytest.raises(UsageError, match=expected_message):
        authoring.append(path, STEP)
    assert path.read_bytes() == text.encode()
