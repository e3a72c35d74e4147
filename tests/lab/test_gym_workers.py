"""Worker processes know every Gymnasium task that the user's script registered."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import threading
import gymnasium
import arcade_rl
from gymnasium.envs.classic_control import CartPoleEnv

class Inner(CartPoleEnv):
    def __init__(self, lock=None):
        super().__init__()

gymnasium.register("Inner-v0", {inner})
gymnasium.register("Outer-v0", lambda: gymnasium.make("Inner-v0"), max_episode_steps=5)
grid = {{"game": "gym:Outer-v0", "episodes": 2, "seeds": 1, "grid": {{"alpha": [0.1]}}}}
print(arcade_rl.sweep(grid, "out", workers=1).finals().item())
"""


@pytest.mark.long
@pytest.mark.parametrize(
    "inner",
    ['"__main__:Inner"', "lambda lock=threading.Lock(): Inner(lock)"],
    ids=["named in the script", "cannot be pickled"],
)
def test_an_entry_point_may_make_another_registered_task(inner):
    Path("script.py").write_text(SCRIPT.format(inner=inner), "utf-8")
    assert float(subprocess.check_output([sys.executable, "script.py"])) == 5
