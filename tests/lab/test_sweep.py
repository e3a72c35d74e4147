import contextlib
import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import arcade_rl
from arcade_rl.lab import sweep as sweeps
from arcade_rl.lab import workers
from arcade_rl.lab.sweep import Sweep, read_sweep

CLEAN = 'game = "mountain-car"\npreset = "textbook"\nepisodes = 60\nseeds = 3\n[grid]\nalpha = [0.001, 0.5, 9]\n'
LONGER = {"game": "mountain-car", "preset": "textbook", "episodes": 1500, "seeds": 30, "grid": {"alpha": [0.2, 0.5]}}


def written(text):
    Path("sweep.toml").write_bytes(text.encode())
    return "sweep.toml"


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return arcade_rl.sweep(LONGER, tmp_path_factory.mktemp("sweep"), workers=0).paths[0].read_bytes()


def test_rows_are_what_train_gives_and_the_best_file_trains(cli):
    output = cli("sweep", written(CLEAN), "--out", "out", "--workers", 0).stdout
    assert "3 of 9 runs diverged" in output
    rows = list(csv.DictReader(Path("out/results.csv").read_text("utf-8-sig").splitlines()))
    assert [row["status"] for row in rows] == ["ok"] * 6 + ["diverged"] * 3
    trained = json.loads(cli("train", "--config", "out/best.toml", "--seed", 2, "--json").stdout)
    assert (rows[5]["alpha"], rows[5]["seed"]) == ("0.5", "2")
    assert (float(rows[5]["score"]), int(rows[5]["steps"])) == (trained["score"], trained["steps"])
    finals = Sweep("sweep.toml", "out").finals()
    assert finals[1, 2] == trained["score"]
    assert np.isnan(finals[2]).all()
    assert Path("out/sensitivity.png").stat().st_size > 10_000


def test_an_interrupted_sweep_goes_on_where_it_stopped(undisturbed, monkeypatch):
    def interrupt(done):
        raise KeyboardInterrupt

    first = Sweep(LONGER, "out")
    with pytest.raises(KeyboardInterrupt):
        first.run(0, progress=interrupt)
    assert 0 < first.done == len(Path("out/results.csv").read_bytes().splitlines()) - 1 < 60
    trial, tried = sweeps.trial, []
    monkeypatch.setattr(
        sweeps, "trial", lambda max_steps, settings: tried.append(settings) or trial(max_steps, settings)
    )
    assert arcade_rl.sweep(LONGER, "out", workers=0).paths[0].read_bytes() == undisturbed
    assert len(tried) == 60 - first.done


def test_other_sweeps_and_other_files_are_kept_unless_forced():
    arcade_rl.sweep(written(CLEAN), "out", workers=0)
    before = Path("out/results.csv").read_bytes()
    assert Sweep(written(CLEAN.replace("0.001, 0.5", "0.5, 1e-3")), "out").done == 9
    for different in (CLEAN.replace("60", "61"), CLEAN.replace("seeds = 3", "seeds = 4")):
        with pytest.raises(arcade_rl.SaveError, match="different sweep"):
            Sweep(written(different), "out")
    assert Path("out/results.csv").read_bytes() == before
    assert Sweep("sweep.toml", "out", force=True).done == 0
    Path("best.toml").write_text("mine")
    with pytest.raises(arcade_rl.SaveError, match="already exists"):
        Sweep("sweep.toml", ".")
    Path("out/sweep.sqlite").write_text("This is not a database, whatever its name says.")
    with pytest.raises(arcade_rl.SaveError, match="Cannot use"):
        Sweep("sweep.toml", "out")


def test_force_discards_another_sweep_only_for_a_result():
    arcade_rl.sweep(written(CLEAN), "out", workers=0)
    other = LONGER | {"episodes": 1, "seeds": 1}
    with pytest.raises(arcade_rl.UsageError, match="workers must be"):
        Sweep(other, "out", force=True).run(workers=-1)
    assert Sweep("sweep.toml", "out").done == 9
    Sweep(other, "out", format="svg", force=True).run(workers=0)
    assert len(Path("out/results.csv").read_bytes().splitlines()) == 1 + 2
    assert [path.suffix for path in Path("out").glob("sensitivity.*")] == [".svg"]


def test_a_sweep_in_which_everything_diverges_has_no_best(cli):
    result = cli("sweep", written(CLEAN.replace("0.001, 0.5,", "")), "--out", "out", "--workers", 0, code=1)
    assert "Every run diverged" in result.stderr
    assert not Path("out/best.toml").exists()


def test_a_file_as_windows_saves_it_is_the_same_sweep():
    clean = [variant.settings for variant in read_sweep(written(CLEAN)).variants]
    messy = "\ufeff# Séance 3\n" + CLEAN.upper().replace("0.001", "1e-3").replace("60", '"60"')
    assert [variant.settings for variant in read_sweep(written(messy.replace("\n", "\r\n"))).variants] == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("alpha", "alhpa", "'alhpa'. Did you mean 'alpha'"),
        ("alpha", "lamda", "'lamda'. Did you mean 'lambda'"),
        ("seeds", "seedss", "Did you mean 'seeds'"),
        ("[grid]", "[gird]", "Did you mean 'grid'"),
        ("alpha = [0.001, 0.5, 9]", "", "grid is empty"),
        ("0.001, 0.5, 9", "", "alpha is empty"),
        ("9]", "9]\ngamma = 1", "Move gamma above"),
        ("episodes = 60", "episodes = [60]", "belongs under"),
        ("9]", "9]\nseed = [1, 2]", "set with seeds"),
        ("seeds = 3", "seeds = [1, 1]", "listed twice"),
        ("seeds = 3", "seeds = 900_000", "2,700,000 runs"),
        ("9]", f"9]\nmax_steps = {[*range(100)]}\nepisodes = {[*range(100)]}", "30,000 combinations"),
        ("9]", '"fast"]', "Unknown schedule 'fast'"),
    ],
    ids=range(13),
)
def test_bad_files_are_refused_before_any_work(cli, old, new, message):
    assert message in cli("sweep", written(CLEAN.replace(old, new)), "--out", "out", code=2).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "example", sorted((Path(__file__).parents[2] / "examples").glob("*.toml")), ids=os.path.basename
)
def test_the_examples_are_valid(example):
    assert read_sweep(example).runs >= 50


@pytest.mark.thorough
def test_local_workers_give_the_same_results_even_if_one_dies(undisturbed):
    psutil = pytest.importorskip("psutil")
    others, killed = set(psutil.Process().children()), []

    def kill_one(done):
        if not killed:
            ours = set(psutil.Process().children()) - others
            killed.append(next(child for child in ours if "popen_loky" in " ".join(child.cmdline())))
            killed[0].kill()

    assert Sweep(LONGER, "out").run(2, progress=kill_one).paths[0].read_bytes() == undisturbed
    assert killed


def test_jobs_are_drawn_only_as_needed():
    jobs = iter(range(10**9))
    with contextlib.closing(workers.spread(abs, jobs, 0)) as batches:
        finished = sum(len(next(batches)) for _ in range(50))
    assert 0 <= next(jobs) - finished <= (2 * os.cpu_count() + 1) * workers.MAX_BATCH


@contextlib.contextmanager
def dask(folder, *arguments):
    """A real Dask process on loopback, in a folder of its own."""
    Path(folder).mkdir()
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    process = subprocess.Popen([sys.executable, "-m", "dask", *arguments, *private], cwd=folder)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.mark.thorough
def test_a_cluster_gives_the_same_results_even_if_a_worker_is_lost(undisturbed, cli, monkeypatch):
    distributed = pytest.importorskip("distributed")
    with contextlib.ExitStack() as stack:
        scheduler = stack.enter_context(dask("scheduler", "scheduler", "--port", "0", "--scheduler-file", "at.json"))
        while not (Path("scheduler/at.json").exists() and Path("scheduler/at.json").read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(Path("scheduler/at.json").read_text())["address"]
        lost, _ = (stack.enter_context(dask(name, "worker", address, "--nthreads=1", "--no-nanny")) for name in "ab")
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        work = Sweep(LONGER, "out").run(scheduler=address, progress=lambda done: done >= 10 and lost.kill())
        assert lost.wait(10) != 0
        assert work.paths[0].read_bytes() == undisturbed

        monkeypatch.setattr(workers, "CONNECT_SECONDS", 1)
        with pytest.raises(arcade_rl.ArcadeError, match="was lost"):
            Sweep(LONGER, "cut").run(scheduler=address, progress=lambda done: scheduler.kill())
        assert Sweep(LONGER, "cut").done > 0
        result = cli("sweep", written(CLEAN), "--out", "none", "--scheduler", address, code=1)
        assert "No Dask scheduler answers" in result.stderr
