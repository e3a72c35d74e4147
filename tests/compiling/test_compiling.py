"""When machine code is made, where it is kept, and that nobody waits for it."""

import os
import subprocess
import sys

import pytest

from arcade_rl.compiling.cache import KEPT_FOLDERS

SMALL_KERNEL = """
from arcade_rl.compiling.kernels import Always, following
from arcade_rl.judging.solvers.value_iteration import solve
with following(Always()):
    print(solve(grid=21).cost.sum())
"""


@pytest.fixture
def python(tmp_path):
    """Runs code in a process whose compile cache starts empty, and gives what it prints."""

    def run(code):
        environment = os.environ | {"ARCADE_RL_CACHE": str(tmp_path / "cache")}
        result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout + result.stderr

    return run


def test_short_work_never_meets_the_compiler(python):
    code = """
import sys, arcade_rl
arcade_rl.load("starter-gomoku").act("XO".center(225, "."))
arcade_rl.train("mountain-car", episodes=1, max_steps=300).act([-0.5, 0])
print("numba" in sys.modules)
"""
    assert python(code) == "False\n"


def test_long_work_compiles_once_and_says_so(python):
    code = "import arcade_rl; arcade_rl.train('mountain-car', preset='textbook', episodes=20_000)"
    assert python(code).count("Compiling") == 1 and python(code) == ""


def test_a_damaged_cache_is_rebuilt_and_only_our_own_old_folders_go(python, tmp_path):
    for name in ("notes", *(f"{number:016x}" for number in range(9))):
        (tmp_path / f"cache/compiled-{name}").mkdir(parents=True)
    first = python(SMALL_KERNEL)
    assert len(list(tmp_path.glob("cache/*"))) == KEPT_FOLDERS + 1 and (tmp_path / "cache/compiled-notes").exists()
    (code,) = tmp_path.rglob("*.nbc")
    code.write_bytes(code.read_bytes()[:1000])
    assert python(SMALL_KERNEL) == first and code.stat().st_size > 1000


def test_other_numba_code_in_the_process_is_unaffected(python):
    theirs = """
import numba, numpy as np
from typing import NamedTuple
class Pair(NamedTuple):
    a: np.ndarray
@numba.njit
def theirs(pair, rng):
    return pair.a[-1] + np.ones(3).sum() + rng.random()
print(theirs(Pair(np.arange(4.0)), np.random.default_rng(0)) == 6 + np.random.default_rng(0).random())
"""
    assert python(SMALL_KERNEL + theirs).endswith("True\n")


def test_behind_a_window_work_goes_on_and_changes_over_to_the_same_bits(python):
    code = """
import psutil, time
from arcade_rl.compiling.behind import Behind
from arcade_rl.compiling.kernels import Never, following
from arcade_rl.training.start import start_chosen
run, plain = (start_chosen(game="mountain-car", preset="textbook", seed=0) for _ in range(2))
with following(policy := Behind()):
    while not run.variant().code:
        run.advance(20)
        time.sleep(0.02)
    before = run.steps
    run.advance(2000)
policy.close()
with following(Never()):
    plain.advance(run.steps)
print(before > 100, (run.weights == plain.weights).all(), psutil.Process().children())
"""
    assert python(code) == "True True []\n"


@pytest.mark.thorough
def test_an_idle_window_compiles_ahead_at_low_priority_and_stops_on_closing(python):
    code = """
import os, psutil
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
from arcade_rl.app.window import App
from arcade_rl.compiling.cache import cache_folder
app = App()
app.loop(lambda: any(cache_folder().glob("*/*.ready")))
(child,) = psutil.Process().children()
print(child.nice() in (19, getattr(psutil, "IDLE_PRIORITY_CLASS", 19)), app.close(), psutil.Process().children())
"""
    assert python(code) == "True [] []\n"


@pytest.mark.thorough
def test_what_is_prepared_needs_no_more_compiling(python):
    code = """
from arcade_rl.cli import main
from arcade_rl.lab import preparation
preparation.everything = lambda: [{"game": "mountain-car", "preset": "textbook"}]
main(["prepare", "--workers", "0"])
"""
    assert "1/1" in python(code)
    used = "import arcade_rl; arcade_rl.train('mountain-car', preset='textbook', episodes=20_000).evaluate()"
    assert python(used) == ""


CALLING_BACK = """
import itertools
import numpy as np
from numba.core.bytecode import FunctionIdentity
from arcade_rl.compiling import inlined, kernel, machine_code
from arcade_rl.compiling.callbacks import call_python, new_handle
from arcade_rl.compiling.kernels import Always, following

@inlined
def ask(handle, number, numbers):
    call_python(handle, number, numbers, numbers)

@kernel
def one(handle, numbers, first, last):
    ask(handle, 1, numbers)

@kernel
def two(handle, numbers, first, last):
    ask(handle, 2, numbers)

def run(*kernels):
    for each in kernels:
        FunctionIdentity._unique_ids = itertools.count(1000)  # Numba's numbers often coincide between processes.
        with following(Always()):
            each(1, new_handle(lambda number, *_: print(number), each), np.zeros(2))
"""


@pytest.mark.long
def test_code_that_different_processes_compiled_runs_together(python, tmp_path):
    (tmp_path / "calling_back.py").write_text(CALLING_BACK)
    start = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); from calling_back import *; "
    assert python(start + "run(one)") == "1\n"
    assert python(start + "run(one, two)") == "1\n2\n"
    assert python(start + "run(one, two)") == "1\n2\n"
