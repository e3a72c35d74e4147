"""Consoles, environments and processes as other machines have them."""

import os
import runpy
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from arcade_rl import extras
from arcade_rl.errors import MissingExtraError

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_the_list_is_readable_through_any_pipe(encoding):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    text = subprocess.check_output([sys.executable, "-m", "arcade_rl", "list"], env=environment).decode(
        "utf-8" if encoding == "ascii" else encoding
    )
    assert (
        "?" not in text and "\\" not in text and ("multiplies theta by 1 - alpha*eta" in text or encoding != "cp1252")
    )


@pytest.fixture
def launch(monkeypatch):
    """Runs a copy of run.py with a real environment, but with no pip. Returns what it would have installed and run."""
    create, done = venv.create, []
    monkeypatch.setattr(venv, "create", lambda folder, **how: create(folder, **how | {"with_pip": False}))
    monkeypatch.setattr(subprocess, "call", lambda command, **_: done.append(command[-1]))
    monkeypatch.setattr(os, "execv", lambda python, command: sys.exit(done.append(command[-1])))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setenv(extras.INSTALLER, "")
    Path("first").mkdir()
    for name in ("run.py", "pyproject.toml"):
        shutil.copy(ROOT / name, "first")

    def run(folder, *words):
        done.clear()
        monkeypatch.setattr(sys, "argv", ["run.py", *words])
        with pytest.raises(SystemExit) as ending:
            runpy.run_path(f"{folder}/run.py")
        assert not ending.value.code
        return done

    return run


def test_run_installs_once_and_again_after_a_move_or_a_change_of_python(launch):
    assert launch("first", "list") == [".", "list"] and launch("first", "list") == ["list"]
    assert launch("first", "install", "gym") == [".[gym]"] and launch("first", "install", "gym") == []
    Path("first").rename("second é")
    assert launch("second é", "list") == [".", "list"]
    for python in Path("second é/.venv").glob("*/python*"):
        python.is_dir() or python.unlink()
    assert launch("second é", "list") == [".", "list"] and launch("second é", "list") == ["list"]


def test_an_environment_whose_python_is_too_old_is_made_afresh(launch, monkeypatch):
    launch("first", "list")
    Path("first/.venv/made-with").write_text("(3, 11)\n")
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, 0, "(3, 11)\n"))
        assert launch("first", "list") == [".", "list"]
    assert launch("first", "list") == ["list"]


@pytest.mark.parametrize("version", [(3, 9), (3, 13)])
def test_run_rejects_an_unsupported_python(monkeypatch, version):
    shutil.copy(ROOT / "run.py", ".")
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"3\.14 or newer"):
        patch.setattr(sys, "version_info", version)
        runpy.run_path("run.py")
    assert not Path(".venv").exists()


def test_a_missing_extra_is_installed_under_run_and_otherwise_named_with_this_python(monkeypatch, tmp_path):
    monkeypatch.setitem(extras.MODULES, "gym", ("made_by_the_installer",))
    monkeypatch.setattr(extras, "_tried", set())
    monkeypatch.delenv(extras.INSTALLER, raising=False)
    with pytest.raises(MissingExtraError) as refusal:
        extras.require("gym", "This")
    assert sys.executable in str(refusal.value) and '"gymnasium' in str(refusal.value)
    Path("installer.py").write_text(
        "import sys; assert sys.argv[1:] == ['install', 'gym']; open('made_by_the_installer.py', 'w')"
    )
    monkeypatch.setenv(extras.INSTALLER, "installer.py")
    monkeypatch.syspath_prepend(tmp_path)
    extras.require("gym", "This")


@pytest.mark.long
@pytest.mark.parametrize("extra", extras.MODULES)
def test_pip_resolves_the_printed_install_command(extra):
    """Every extra is installed for the tests, so pip needs no index."""
    command = f"{extras.install_command(extra)} --dry-run --no-index"
    output = subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout
    assert all(f"already satisfied: {module}" in output for module in extras.MODULES[extra])
