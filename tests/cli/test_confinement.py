"""The real command, with nowhere to write or little memory."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import arcade_rl

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The limits are set in Linux's way")
SHORT = "mountain-car", "--preset", "textbook", "--episodes", "1"


def run(*arguments, under=(), **options):
    result = subprocess.run([*under, sys.executable, "-m", "arcade_rl", *arguments], capture_output=True, **options)
    return result.returncode, result.stderr.decode()


def test_a_read_only_home_is_refused_before_the_work_or_not_needed(tmp_path):
    (locked := tmp_path / "locked").mkdir(0o555)
    elsewhere = {"ARCADE_RL_HOME": str(locked / "data"), "ARCADE_RL_CACHE": str(locked / "cache")}
    # Root ignores permissions unless it gives that right up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    confined = {"under": unprivileged, "cwd": locked, "env": os.environ | elsewhere}
    for command in ("train", "compare"):
        code, message = run(command, "mountain-car", "--episodes", "1e11", timeout=60, **confined)
        assert code == 1 and message.startswith("Error: Cannot write to") and message.count("\n") == 1
    assert run("train", *SHORT, "--out", tmp_path / "car.npz", **confined)[0] == 0
    assert arcade_rl.load("car.npz").episodes == 1 and not list(locked.iterdir())


def claim_a_huge_array(path):
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("huge.npy", b"")
        archive.getinfo("huge.npy").file_size = 30 * 10**9


def claim_huge_features(path):
    arrays = dict(np.load(path))
    metadata = json.loads(arrays["metadata"].item())
    metadata["settings"]["features"] = "tiles:tilings=4000,tiles=1000"
    np.savez(path, **arrays | {"metadata": np.array(json.dumps(metadata).encode())})


@pytest.mark.parametrize(("damage", "cause"), [(claim_a_huge_array, "more than 1 GB"), (claim_huge_features, "GB for")])
def test_a_file_that_claims_gigabytes_is_refused_under_a_memory_cap(damage, cause):
    damage(arcade_rl.train("mountain-car", preset="textbook", episodes=1).save(Path("car.npz")))
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    code, message = run("eval", "car.npz", under=["prlimit", f"--data={500 * 2**20}"], env=one_thread)
    assert code == 1 and cause in message and message.count("\n") == 1
