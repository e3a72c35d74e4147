"""Whatever is removed or replaced can be had back."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import arcade_rl
from arcade_rl.storage import collection, saver, trash, writing
from arcade_rl.storage.slot import Slot
from arcade_rl.training.run import Run

GOOD = "mountain-car", "--preset", "classroom", "--seed", 0
POOR = "mountain-car", "--preset", "classroom", "--seed", 1, "--episodes", 3
links = pytest.mark.skipif(os.name == "nt", reason="Links need a privilege on Windows")


def content(name):
    return collection.find(name).read_bytes()


def names():
    return {listed.name for listed in collection.listing() if not listed.is_starter}


@pytest.fixture
def good(cli):
    cli("train", *GOOD, "--name", "good")
    return content("good")


@pytest.mark.parametrize(
    "command",
    [
        ("agents", "remove", "good"),
        ("train", *POOR, "--name", "good", "--force"),
        ("train", "--resume", "good"),
        ("agents", "rename", "other", "good", "--force"),
        ("agents", "import", "other.npz", "--name", "good", "--force"),
    ],
    ids=lambda command: " ".join(map(str, command[:2])),
)
def test_restore_gives_the_agent_from_before_the_command(cli, good, command, monkeypatch):
    cli("train", *POOR, "--name", "other")
    cli("agents", "export", "other", "other.npz")
    monkeypatch.setattr(saver, "CHECKPOINT_SECONDS", 0)
    cli(*command)
    after = {content(name) for name in names()}
    assert good not in after and "good" in cli("agents", "restore").stdout
    cli("agents", "restore", "good")
    assert content("good") == good and after < {content(name) for name in names()}


def test_ctrl_c_before_any_episode_replaces_nothing(cli, good, monkeypatch):
    play = Run._play
    monkeypatch.setattr(Run, "_play", lambda *given: signal.raise_signal(signal.SIGINT) or play(*given))
    assert (
        "nothing was saved" in cli("train", "mountain-car", "--seed", 0, "--name", "good", "--force", code=130).stderr
    )
    assert content("good") == good


def test_a_removed_agent_comes_back_beside_one_that_took_its_name(cli, good):
    cli("agents", "remove", "good")
    cli("train", *POOR, "--name", "good")
    newer = content("good")
    assert "good-1" in cli("agents", "restore", "good").stdout
    assert (content("good"), content("good-1")) == (newer, good)


def test_a_file_outside_the_collection_comes_back_too(cli):
    cli("train", *GOOD, "--out", "car.npz")
    before = Path("car.npz").read_bytes()
    cli("train", *POOR, "--out", "car.npz", "--force")
    cli("agents", "restore", "car.npz")
    assert Path("car.npz").read_bytes() == before


def test_a_worse_result_is_said_with_both_results_and_the_way_back(cli, good):
    score = arcade_rl.load("good").evaluate()["score"]
    said = cli("train", *POOR, "--name", "good", "--force").stdout
    assert f"score {score:.2f} has become score 200.00" in said and "arcade-rl agents restore good" in said
    assert "not solved" in said and "is worse" not in cli("train", *GOOD, "--name", "good", "--force").stdout


def test_the_oldest_go_when_the_trash_is_full(monkeypatch):
    monkeypatch.setattr(trash, "MAX_BYTES", 25)
    for number in range(5):
        Slot(Path("a.npz"), force=True).write(b"%10d" % number)
    assert [int(item.file.read_bytes()) for item in trash.items()] == [3, 2]


def test_unfinished_runs_are_listed_apart_and_never_picked(cli, good):
    agent = arcade_rl.train("mountain-car", preset="classroom", episodes=0)
    agent.run.advance(1)
    agent.save("begun")
    collection.path_for("broken").write_bytes(good[:-40])
    finished, drafts = cli("agents", "list").stdout.split("Drafts")
    assert "good" in finished and "begun" in drafts
    for preferred, expected in (("", "good"), ("gone", "good"), ("broken", "good"), ("begun", "begun")):
        assert saver.first_that_opens(lambda facts: not facts.settings.board, preferred)[0].stem == expected
    assert saver.first_that_opens(lambda facts: bool(facts.settings.board))[0].stem == "starter-tic-tac-toe"


@links
def test_a_link_is_not_renamed_onto_its_own_agent(cli, good):
    collection.path_for("latest").symlink_to("good.npz")
    for flags in ((), ("--force",)):
        assert "links to one agent" in cli("agents", "rename", "latest", "good", *flags, code=1).stderr
    assert content("good") == good


@links
def test_a_starter_is_known_by_its_place_however_it_is_spelt(cli, tmp_path, monkeypatch):
    (starters := tmp_path / "starters").mkdir()
    (starters / "starter-car.npz").write_bytes(before := content("starter-mountain-car"))
    (starters / "Starter-car.npz").symlink_to("starter-car.npz")  # As a disk that ignores case would have it.
    monkeypatch.setattr(collection, "starters", lambda: starters)
    cli("train", "--resume", "Starter-car", "--episodes", 1)
    assert (starters / "starter-car.npz").read_bytes() == before and names() == {"car-1"}


def test_processes_with_different_temporary_folders_share_a_home(tmp_path):
    code = "import sys; from arcade_rl.storage.collection import *\n"
    code += "for n in range(60): Slot(path_for(f'{sys.argv[1]}{n}')).write(sys.argv[1].encode())"
    for name in "ab":
        (tmp_path / name).mkdir()
    environments = {name: os.environ | {"TMPDIR": str(tmp_path / name)} for name in "ab"}
    processes = [subprocess.Popen([sys.executable, "-c", code, name], env=environments[name]) for name in "ab"]
    assert [process.wait() for process in processes] == [0, 0]
    files = list(collection.folder().iterdir())
    assert len(files) == 120 and all(file.read_text() == file.name[0] for file in files)


@pytest.mark.parametrize(("refusals", "name"), [(2, "a.npz"), (10**6, "a-1.npz")])
def test_a_file_that_windows_holds_open_is_waited_for_or_left_alone(monkeypatch, refusals, name):
    Path("a.npz").write_bytes(b"old")
    left, replace = iter(range(refusals)), Path.replace

    def as_on_windows(source, target):
        if Path(target).name == "a.npz" and next(left, None) is not None:
            raise PermissionError
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(writing, "BUSY_SECONDS", 0.5)
    path = Slot(Path("a.npz"), force=True).write(b"new")
    assert (path.name, path.read_bytes()) == (name, b"new")
    assert b"old" in [file.read_bytes() for file in (Path("a.npz"), *(item.file for item in trash.items()))]
