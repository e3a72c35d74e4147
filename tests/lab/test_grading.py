import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import arcade_rl
from arcade_rl.storage import agent_file

ROOT = Path(__file__).parents[2]


def rows_of(path):
    return {row["agent"]: row for row in csv.DictReader(Path(path).read_text("utf-8-sig").splitlines())}


@pytest.fixture
def hand_ins():
    def train(name, sheet, seed):
        features = ROOT / "assets" / "sheets" / f"{sheet}.toml"
        return arcade_rl.train("tic-tac-toe", features=features, seed=seed).save(f"class/{name}.npz")

    shutil.copy(train("=best", "unbeatable", 0), "class/copied.npz")
    train("week 1/plain", "line-counts", 0)
    metadata, arrays = agent_file.read(forged := train("forged", "line-counts", 1))
    del arrays["metadata"]
    arrays["weights"] = -arrays["weights"]
    metadata.evaluation |= {"wrong": 0, "unbeatable": True}
    forged.write_bytes(agent_file.encode(metadata, arrays))
    Path("class/essay.docx").write_text("not an agent")
    Path("class/.DS_Store").touch()


@pytest.mark.long
def test_a_folder_is_ranked_afresh_with_copies_forgeries_and_bad_files_marked(cli, hand_ins):
    cli("eval", "class", "--csv", "marks.csv", "--verify")
    rows = rows_of("marks.csv")
    assert list(rows) == ["'=best.npz", "copied.npz", "week 1/plain.npz", "forged.npz", "essay.docx"]
    assert [row["rank"] for row in rows.values()] == ["1", "1", "3", "4", ""]
    assert [row["features"] for row in rows.values()] == ["9", "9", "6", "6", ""]
    assert [row["verified"] for row in rows.values()] == ["match", "match", "match", "differ", ""]
    assert rows["copied.npz"]["copy"] == "same weights as =best.npz" and int(rows["forged.npz"]["wrong"]) > 1000
    assert rows["forged.npz"]["copy"] == "same formulas as week 1/plain.npz"
    assert "not an agent" in rows["essay.docx"]["problem"]
    assert "already exists" in cli("eval", "class", "--csv", "marks.csv", code=1).stderr


def test_retraining_stops_at_its_budget(cli):
    verified = json.loads(cli("eval", "starter-gomoku", "--verify", "--budget", 0, "--json").stdout)["verified"]
    assert verified.startswith("not checked")


def test_a_round_robin_adds_up(cli, hand_ins):
    *rows, bad = json.loads(cli("eval", "class", "--against", "all", "--json").stdout)
    assert [row["games"] for row in rows] == [60] * 4 and bad["problem"]
    assert sum(row["wins"] for row in rows) == sum(row["losses"] for row in rows) and rows[-1]["agent"] == "forged.npz"


def test_one_bad_file_among_several_stops_nothing(cli, hand_ins):
    files = "class/essay.docx", "class/copied.npz", "class/week 1"
    assert len(cli("eval", *files[:2], code=1).stdout.splitlines()) == 3
    assert cli("agents", "import", *files, code=1).stdout.count("Imported") == 2
    assert arcade_rl.load("plain").episodes == arcade_rl.load("copied").episodes


@pytest.mark.thorough
def test_the_homework_runs_as_written():
    page, said = (ROOT / "docs" / "homework.md").read_text("utf-8"), []
    for language, name in (("toml", "mine.toml"), ("python", "rule.py")):
        Path(name).write_text(re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1], "utf-8")
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        program, *words = shlex.split(line)
        start = [sys.executable] + ["-m", "arcade_rl"] * (program == "arcade-rl")
        said.append(subprocess.run([*start, *words], capture_output=True, text=True, check=True).stdout)
    assert "beats it" in said[0] and said[1].startswith("None\nStep 2 of mountain-car") and "their_threats" in said[-1]
    rows = rows_of("marks.csv")
    assert rows["ada.npz"]["verified"] == "match" and "--plugin" in rows["grace.npz"]["verified"]
