"""A damaged compile cache is rebuilt, each processor has its own entries, and no compiler outlives its parent."""

import os
import subprocess
import sys

import psutil
import pytest

from arcade_rl.compiling import manifests
from arcade_rl.compiling.cache import ANCHOR
from arcade_rl.compiling.manifests import Manifest

TINY_KERNEL = """
import numpy as np
from arcade_rl.compiling import kernel

@kernel
def count_up(numbers, first, last):
    for index in range(first, last):
        numbers[index] = index

numbers = np.zeros(4)
count_up.variant(numbers).load(lambda: print("compiling"))
count_up(4, numbers)
print(numbers.sum())
"""
BUSY_COMPILER = """
import pathlib, sys, threading, time
from arcade_rl.compiling.behind import errands
work = "import os, time; open('pid.tmp', 'w').write(str(os.getpid())); os.rename('pid.tmp', 'pid'); time.sleep(100)"
threading.Thread(target=errands()._child.call, args=(exec, work), daemon=True).start()
while not pathlib.Path("pid").exists():
    time.sleep(0.02)
print(pathlib.Path("pid").read_text(), flush=True)
sys.stdin.read()
"""


def run_tiny_kernel(tmp_path, **variables):
    environment = os.environ | {"ARCADE_RL_CACHE": str(tmp_path / "cache")} | variables
    return subprocess.check_output([sys.executable, "-c", TINY_KERNEL], env=environment, text=True).split()


def zero_middle(content):
    third = len(content) // 3
    return content[:third] + bytes(third) + content[2 * third :]


@pytest.mark.long
@pytest.mark.parametrize("has_numba_cache_dir", [False, True])
def test_zeroed_machine_code_is_recompiled_once(tmp_path, has_numba_cache_dir):
    variables = {"NUMBA_CACHE_DIR": str(tmp_path / "numba")} if has_numba_cache_dir else {}
    run_tiny_kernel(tmp_path, **variables)
    (code_file,) = tmp_path.rglob("*.nbc")
    code_file.write_bytes(zero_middle(code_file.read_bytes()))
    assert run_tiny_kernel(tmp_path, **variables) == ["compiling", "6.0"]
    assert run_tiny_kernel(tmp_path, **variables) == ["6.0"]


@pytest.mark.long
def test_second_processor_announces_its_own_compilation(tmp_path):
    run_tiny_kernel(tmp_path)
    assert run_tiny_kernel(tmp_path, NUMBA_CPU_NAME="generic") == ["compiling", "6.0"]
    assert run_tiny_kernel(tmp_path) == ["6.0"]


@pytest.mark.parametrize("pattern", ["*.nbc", "*.nbi", "*.ready", ANCHOR])
@pytest.mark.parametrize("damage", [zero_middle, lambda content: content[:-1], lambda content: b"", None])
def test_damage_to_any_file_invalidates_the_entry(tmp_path, monkeypatch, pattern, damage):
    monkeypatch.setattr(manifests, "cache_folder", lambda: tmp_path)
    manifest = Manifest("loop")
    code_directory = tmp_path / "__pycache__"
    code_directory.mkdir()
    for path in (tmp_path / ANCHOR, *(code_directory / f"{manifest.file_stem}.{suffix}" for suffix in ("nbc", "nbi"))):
        path.write_bytes(b"content")
    manifest.write_checksum(code_directory)
    assert manifest.is_valid()
    (path,) = tmp_path.rglob(pattern)
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    assert not manifest.is_valid()


@pytest.mark.long
@pytest.mark.parametrize("is_killed", [False, True])
def test_busy_compiler_ends_with_its_parent(is_killed):
    with subprocess.Popen(
        [sys.executable, "-c", BUSY_COMPILER], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        compiler = psutil.Process(int(parent.stdout.readline()))
        if is_killed:
            parent.kill()
    _, survivors = psutil.wait_procs([compiler], timeout=20)
    assert [process for process in survivors if process.status() != psutil.STATUS_ZOMBIE] == []
