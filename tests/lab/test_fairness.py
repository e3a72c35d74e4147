"""Comparisons and sweeps mean what they seem to, and keep what they have done."""

import csv
import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import arcade_rl
from arcade_rl.lab import experiment, ledger
from arcade_rl.lab.compare import Comparison
from arcade_rl.lab.sweep import Sweep
from arcade_rl.storage import slot

CAR = {"game": "mountain-car", "preset": "textbook", "episodes": 20}
COMPARE = "compare", "mountain-car", "--preset", "textbook", "--episodes", 20, "--seeds", 3, "--workers", 0


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def test_rows_share_features_and_episodes_unless_those_are_varied():
    def planned(**given):
        return [variant.settings for variant in Comparison("mountain-car", **given).experiment.variants]

    algorithms = planned(algorithm=["q-learning", "greedy-gq", "monte-carlo"])
    assert len({(settings.features, settings.episodes) for settings in algorithms}) == 1
    assert len({settings.episodes for settings in planned(features=["tiles", "rbf"])}) == 1
    assert [settings.episodes for settings in planned(episodes=[5, 9])] == [5, 9]


def test_every_remaining_difference_is_in_the_table_and_the_files(cli):
    varied = "--algorithm", "q-learning", "--algorithm", "greedy-gq"
    table = cli("compare", "mountain-car", *varied, "--episodes", 1, "--seeds", 1, "--workers", 0, "--out", "d").stdout
    for name in ("ranking.csv", "runs.csv"):
        rows = rows_of(f"d/{name}")
        assert {row["lambda"] for row in rows} == {"0", "0.8"} and "gamma" not in rows[0]
        assert all(row["alpha"] in table and row["epsilon"] in table for row in rows)


def test_a_tie_is_called_a_tie(cli):
    Path("s.toml").write_text(
        'game = "mountain-car"\npreset = "textbook"\nepisodes = 2\nseeds = 2\n[grid]\nalpha = [0.001, 0.1, 0.5]'
    )
    said = cli("sweep", "s.toml", "--out", "d", "--workers", 0).stdout
    assert "All 3 tie" in said and "not solved" in said and "tie" in Path("d/best.toml").read_text()
    assert [row["rank"] for row in rows_of("d/ranking.csv")] == ["1"] * 3


@pytest.mark.thorough
def test_large_boards_are_ranked_by_a_measure_that_good_agents_do_not_saturate():
    grid = {"game": "tic-tac-toe", "board": "9x9", "seeds": 1, "grid": {"episodes": [300, 3000]}}
    swept = arcade_rl.sweep(grid, "d", workers=0)
    first, second = swept.standings()
    assert min(float(row["points"]) for row in rows_of("d/results.csv")) > 0.95
    assert first.variant.settings.episodes == 3000 and 1 > first.mean > second.mean and first.drawn > 0


@pytest.mark.thorough
def test_threads_and_workers_do_not_change_a_result():
    words = "compare", "mountain-car", "--algorithm", "fitted-q", "--episodes", "600", "--seeds", "2", "--json"

    def mean(workers, threads):
        environment = os.environ | dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), threads)
        command = [sys.executable, "-m", "arcade_rl", *words, "--workers", workers, "--out", workers]
        json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
        return Path(workers, "curves.csv").read_bytes()

    assert mean("0", "4") == mean("1", "1")


@pytest.mark.thorough
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="Cores are taken away in Linux's way")
def test_cores_do_not_change_a_large_network():
    code = """
import os, sys
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
import arcade_rl
wide = "dqn:layers=512x512,batch=512,updates=3,round=50,trial_every=99"
print(arcade_rl.train("tic-tac-toe", algorithm=wide, episodes=20, seed=0).weights.tobytes().hex())
"""
    unset = {name: value for name, value in os.environ.items() if name != "PJRT_NPROC"}
    assert len({subprocess.check_output([sys.executable, "-c", code, cores], env=unset) for cores in "12"}) == 1


def test_finished_runs_outlive_a_dead_scheduler(cli, monkeypatch, caplog):
    def dying(function, jobs, *_):
        yield [(job, function(job)) for job, _ in zip(jobs, range(2), strict=False)]
        raise arcade_rl.ArcadeError("The scheduler has gone.")

    monkeypatch.setattr(experiment, "spread", dying)
    cli(*COMPARE, "--out", "d", code=1)
    assert len(rows_of("d/stopped-1/runs.csv")) == 2 and "stopped-1" in caplog.text


def test_finished_runs_outlive_a_failed_save(cli, monkeypatch, caplog):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(slot, "write_atomically", full)
    assert "No space left" in cli(*COMPARE, "--out", "d", code=1).stderr
    assert len(rows_of("d/stopped-1/runs.csv")) == 3 and "stopped-1" in caplog.text


def test_one_sweep_owns_its_folder():
    first, second = (Sweep(CAR | {"seeds": 1, "grid": {"alpha": [alpha]}}, "d") for alpha in (0.1, 0.2))
    with ledger.owning(Path("d")), pytest.raises(arcade_rl.SaveError, match="Another sweep"):
        second.run(workers=0)
    first.run(workers=0)
    with pytest.raises(arcade_rl.SaveError, match="different sweep"):
        second.run(workers=0)
    assert [row["alpha"] for row in rows_of("d/results.csv")] == ["0.1"]
