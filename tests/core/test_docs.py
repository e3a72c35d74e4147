import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import arcade_rl
from arcade_rl.registry import FEATURES, Entry

ROOT = Path(__file__).parents[2]
LIVE_SCREEN = """
from app.driver import Driver
app = Driver("puddle-world")
app.press("space")
app.until(lambda: app.worker.progress.episodes > 2 and app.screen.score and app.screen._picture.value.values.any())
app.press("space")
assert {"Puddle world", "States", "up", "x", "y", "target"} <= set(app.texts()), app.texts()
assert not {"Optimal", "optimal", "position"} & set(app.texts())
assert [path.stem for path in app.close()] in ([], ["puddle-world-1"])
"""


def blocks(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/boards.md", "docs/saves.md", "docs/tutorial.md"])
def test_the_examples_run(page):
    example = blocks(page)[-1]
    assert "assert" in example
    exec(example, {})


def test_quoted_code_is_the_code():
    learners = ROOT / "arcade_rl" / "learners"
    assert textwrap.indent(blocks("docs/tutorial.md")[0], " " * 8) in (learners / "sarsa.py").read_text("utf-8")
    assert (learners / "n_step_sarsa.py").read_text("utf-8").endswith(blocks("docs/extending.md")[1])


@pytest.mark.thorough
def test_a_game_is_one_file_and_one_line(tmp_path):
    package = tmp_path / "copy" / "arcade_rl"
    for folder, target in (("arcade_rl", package), ("assets", package / "assets"), ("saves", package / "saves")):
        shutil.copytree(ROOT / folder, target, copy_function=shutil.copy)
    (package / "games" / "puddle_world.py").write_text(blocks("docs/extending.md")[0], "utf-8")
    (line,) = re.findall(r'    \("puddle-world".*\n', (ROOT / "docs/extending.md").read_text("utf-8"))
    registry = package / "registry.py"
    registry.write_text(registry.read_text("utf-8").replace('    "game",\n', '    "game",\n' + line), "utf-8")
    places = {"PYTHONPATH": f"{package.parent}{os.pathsep}{ROOT / 'tests'}", "ARCADE_RL_CACHE": str(tmp_path / "cache")}

    def python(*words):
        result = subprocess.run([sys.executable, *words], env=os.environ | places, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    commands = blocks("docs/extending.md", "sh")[0].splitlines()
    trained, judged, compared = (python("-m", "arcade_rl", *shlex.split(command)[1:]) for command in commands)
    assert "Mean return" in trained and "optimum" not in trained + judged and "mean_return" in compared
    # Round the puddles takes about 35 steps, and straight through them costs over 100.
    assert json.loads(python("-m", "arcade_rl", "eval", "dry", "--json"))["mean_return"] > -45
    python("-c", LIVE_SCREEN)


def test_a_family_is_one_file_and_one_line(monkeypatch, cli):
    module = {"__name__": __name__}
    exec(blocks("docs/extending.md")[2], module)
    monkeypatch.setitem(FEATURES, "ramps", Entry("Linear interpolation", module["Ramps"]))
    cli("train", "mountain-car", "--features", "ramps:spans=30", "--episodes", 30_000, "--seed", 0, "--name", "a")
    assert arcade_rl.load("a").evaluate()["score"] <= 110 and "spans=20" in cli("list").stdout


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in slugs, (page.name, anchor)
