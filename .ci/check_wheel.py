"""Run by an environment that holds only the wheel: every module, asset and starter must be in it."""

import importlib
import json
import pkgutil
import subprocess
import sys
from pathlib import Path

import arcade_rl

COMMAND = Path(sys.executable).with_name("arcade-rl")
assert "site-packages" in arcade_rl.__file__


def run(*arguments, code=0):
    result = subprocess.run([COMMAND, *arguments], capture_output=True, text=True)
    assert result.returncode == code and "Traceback" not in result.stderr, result.stderr
    return result


for module in pkgutil.walk_packages(arcade_rl.__path__, "arcade_rl."):
    try:
        importlib.import_module(module.name)
    except ModuleNotFoundError as error:
        assert error.name in ("jax", "optax", "gymnasium", "distributed", "dask"), error

assert json.loads(run("train", "mountain-car", "--seed", "0", "--json").stdout)["score"] <= 98.5
assert arcade_rl.load("starter-tic-tac-toe").act("XX..O....") == 2
assert all(f"starter-{name}" in run("agents", "list").stdout for name in ("mountain-car", "tic-tac-toe", "gomoku"))
sheet = Path(arcade_rl.__file__).parent / "assets" / "sheets" / "unbeatable.toml"
assert arcade_rl.train("tic-tac-toe", features=sheet, episodes=0).weights.size == 9
assert "fitted-q" in run("list").stdout
assert "'deep' extra" in run("train", "mountain-car", "--algorithm", "dqn", code=1).stderr
run("watch", "starter-mountain-car", "--record", "car.gif")
assert Path("car.gif").stat().st_size > 10_000
assert len(run("lesson").stdout.splitlines()) >= 10
run("lesson", "one-update", "--export", "slides")
assert list(Path("slides").glob("*.png"))
print("The wheel works.")
