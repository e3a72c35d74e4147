import json
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

import arcade_rl
from arcade_rl.cli import main
from arcade_rl.registry import ALGORITHMS, FEATURES
from arcade_rl.storage import collection, saver

DOCS = Path(__file__).parents[2] / "docs"
SHORT = ("mountain-car", "--episodes", 20, "--seed", 1)


def imported_by(*arguments, code=0):
    command = [sys.executable, "-X", "importtime", "-m", "arcade_rl", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == code
    return set(re.findall(r"\| +(\w+)$", result.stderr, re.MULTILINE))


def test_start_up_imports_only_what_it_needs():
    heavy = {"pygame", "matplotlib", "sklearn", "jax", "gymnasium", "distributed"}
    assert {"click"} == imported_by("--help") & {"click", "numba", "numpy", *heavy}
    assert not imported_by("agents", "list") & {"numba", *heavy}
    assert not imported_by("train", *SHORT) & heavy


def test_train_reports_the_score_the_file_and_what_to_do_next(cli):
    report = cli("train", *SHORT, "--name", "my car").stdout
    assert "the optimum is 97.6" in report and str(collection.path_for("my car")) in report
    assert re.search("arcade-rl watch .my car.", report)


def test_json_and_resume(cli):
    first = json.loads(cli("train", "tic-tac-toe", "--episodes", 100, "--seed", 5, "--json").stdout)
    assert first.keys() >= {"path", "episodes", "steps", "wrong", "unbeatable", "win_x", "win_o"}
    second = json.loads(cli("train", "--resume", "tic-tac-toe-1", "--episodes", 100, "--json").stdout)
    assert (second["path"], second["episodes"]) == (first["path"], 200)
    assert (arcade_rl.load(first["path"]).weights == arcade_rl.train("tic-tac-toe", episodes=200, seed=5).weights).all()


def test_resuming_a_starter_saves_a_copy(cli):
    before = collection.find("starter-mountain-car").read_bytes()
    cli("train", "--resume", "starter-mountain-car", "--episodes", 1)
    assert arcade_rl.load("mountain-car-1").episodes == arcade_rl.load("starter-mountain-car").episodes + 1
    assert collection.find("starter-mountain-car").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (("train",), 2, "Name a game"),
        (("train", "mountain-cat"), 2, "Did you mean"),
        (("train", *SHORT, "--alpha", "nan"), 2, "alpha must be"),
        (("train", *SHORT, "--name", "../x"), 2, "cannot be an agent's name"),
        (("train", *SHORT, "--name", "a", "--out", "b.npz"), 2, "not both"),
        (("train", *SHORT, "--name", "a.npz.npz"), 2, "ends with .npz"),
        (("train", *SHORT, "--out", "new/"), 2, "names a folder"),
        (("train", *SHORT, "--bogus"), 2, "No such option"),
        (("train", *SHORT, "--config", "none.toml"), 2, "Cannot read"),
        (("train", "mountain-car", "--episodes", 10**12, "--out", "empty.npz/x.npz"), 1, "Cannot write"),
        (("train", "mountain-car", "--episodes", 10**12, "--out", "empty.npz"), 1, "already exists"),
        (("train", "mountain-car", "--episodes", 10**12, "--out", "."), 1, "folder"),
        (("train", "--resume", "starter-gomoku", "--alpha", 1), 2, "keeps its settings"),
        (("eval", "starter-gomok"), 2, "Did you mean 'starter-gomoku'"),
        (("eval", "empty.npz"), 1, "it is empty"),
        (("eval", "none.npz"), 1, "no agent file"),
        (("eval", "starter-mountain-car", "--against", "random"), 2, "no opponent"),
        (("eval", "starter-gomoku", "--against", "starter-tic-tac-toe"), 2, "5 in a row"),
        (("eval", "starter-gomoku", "--against", "perfect"), 2, "3x3"),
        (("eval", "starter-gomoku", "--games", 0), 2, "games must be"),
        (("agents", "remove", "starter-gomoku"), 2, "cannot be changed"),
        (("agents", "remove", "empty.npz"), 2, "outside your collection"),
        (("agents", "import", "empty.npz"), 1, "it is empty"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, code, cause):
    Path("empty.npz").touch()
    result = cli(*arguments, code=code)
    assert cause in result.stderr and len(result.stderr.splitlines()) == 1 and not result.stdout


def test_divergence_brings_back_the_agent_that_checkpoints_replaced(cli, monkeypatch):
    cli("train", *SHORT, "--name", "good")
    good, written = collection.find("good").read_bytes(), []
    monkeypatch.setattr(saver, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(saver, "packer", lambda run, *_, packer=saver.packer: written.append(1) or packer(run))
    result = cli("train", "mountain-car", "--alpha", 2.3, "--seed", 0, "--name", "good", "--force", code=1)
    assert written and "diverged" in result.stderr and collection.find("good").read_bytes() == good


def test_a_new_run_that_diverges_names_its_checkpoint(cli, monkeypatch):
    monkeypatch.setattr(saver, "CHECKPOINT_SECONDS", 0)
    result = cli("train", "mountain-car", "--alpha", 2.3, "--seed", 0, "--name", "wild", code=1)
    assert f"last checkpoint is {collection.find('wild')}" in result.stderr


def test_export_makes_a_folder_and_keeps_the_dots_of_a_name(cli):
    cli("train", *SHORT, "--name", "v1.5")
    cli("agents", "export", "v1.5", "new/", "--csv")
    assert {path.name for path in Path("new").iterdir()} == {"v1.5.npz", "v1.5-weights.csv", "v1.5-history.csv"}


def test_several_agents_make_one_table(cli):
    cli("train", "tic-tac-toe", "--episodes", 0, "--name", "blank")
    heading, starter, blank = cli("eval", "starter-tic-tac-toe", "blank").stdout.splitlines()
    assert "wins as O" in heading and "0 of 4,520" in starter and "beats it as" in blank
    match = json.loads(cli("eval", "starter-gomoku", "--against", "random", "--games", 10, "--json").stdout)
    assert match["wins"] == 10 and match["interval"][0] > 0.7


def test_managing_agents(cli):
    cli("train", *SHORT, "--name", "a")
    cli("agents", "rename", "a", "[red]b")
    cli("agents", "export", "[red]b", "c.npz")
    cli("agents", "export", "[red]b", "c.npz", code=1)
    assert [cli("agents", "import", "c.npz").stdout for _ in range(2)] == ["Imported as c.\n", "Imported as c-1.\n"]
    cli("agents", "rename", "c", "c-1", code=1)
    cli("agents", "remove", "c", "missing", code=2)
    cli("agents", "remove", "c-1")
    collection.path_for("broken").write_bytes(b"junk")
    listing = cli("agents", "list").stdout
    assert [line.split()[0] for line in listing.splitlines()[1:4]] == ["c", "[red]b", "broken"] and "damaged" in listing
    assert re.search(r"seed +1 +your choice\n", cli("agents", "show", "c").stdout)


def test_list_names_everything_with_its_options(cli):
    listing = cli("list").stdout
    assert all(f"  {name} " in listing for name in [*ALGORITHMS, *FEATURES, "quick", "gomoku"])
    assert "tilings=8" in listing


def commands(group=main, words="arcade-rl"):
    for name, command in group.commands.items():
        yield f"{words} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{words} {name}")


def test_every_command_flag_and_method_has_help_and_docs():
    manual = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    for words, command in commands():
        assert command.help and words in manual
        for option in command.params:
            assert not isinstance(option, click.Option) or (option.help and option.opts[0] in manual), option.opts
    assert [name for name in [*ALGORITHMS, *FEATURES] if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("words", [("play", "nobody"), ("watch", "nobody"), ("eval", "nobody"), ("train", "no-game")])
def test_a_refusal_comes_before_any_slow_import(words):
    assert not imported_by(*words, code=2) & {"numba", "pygame", "matplotlib", "sklearn", "scipy"}
