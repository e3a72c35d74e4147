import contextlib
import csv
import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import arcade_rl
from arcade_rl.cli import lab
from arcade_rl.lab import files, plots, ranking
from arcade_rl.lab.compare import Comparison

CAR = {"game": "mountain-car", "preset": "textbook", "episodes": 80}


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_curves_and_bands_are_those_of_separately_trained_agents():
    comparison = arcade_rl.compare(**CAR, alpha=np.array([0.1, 0.5]), seeds=3, seed=7, workers=0)
    curve = comparison.curves()[1]
    for point in (30, -1):
        agents = [arcade_rl.train(**CAR | {"episodes": curve.episodes[point]}, seed=seed) for seed in (7, 8, 9)]
        scores = [agent.evaluate()["score"] for agent in agents]
        assert curve.runs[:, point].tolist() == scores
    interval = stats.t.interval(0.95, 2, np.mean(scores), stats.sem(scores))
    assert (curve.low[-1], curve.high[-1]) == pytest.approx(interval)
    assert [row[1] for row in comparison.table()[1]] == ["alpha=0.5", "alpha=0.1"]


def test_the_training_curve_leaves_out_random_starts():
    (curve,) = arcade_rl.compare(**CAR, exploring_starts=0.5, curve="training", seeds=1, workers=0).curves()
    assert curve.mean.tolist() == arcade_rl.train(**CAR, exploring_starts=0.5, seed=0).history[::2].tolist()
    with pytest.raises(arcade_rl.UsageError, match="usual start"):
        Comparison(**CAR, exploring_starts=1, curve="training")


def test_losing_bad_runs_wins_no_ranking():
    comparison = Comparison(**CAR, alpha=[0.1, 0.2, 0.3])
    finals = ([100, np.nan], [150, 160], [170, 180])
    for sign, order in ((1, [155, 175, 100]), (-1, [175, 155, 100])):
        measure = comparison.measure._replace(sign=sign)
        figures = [[{"score": score} for score in scores] for scores in finals]
        rows = ranking.ranked(zip(comparison.experiment.variants, figures, strict=True), measure)
        assert [row.mean for row in rows] == order
        assert (rows[order.index(155)].best, rows[order.index(155)].worst) == (150, 160)[::sign]


@pytest.mark.parametrize("workers", [0, 1])
def test_cancelling_stops_endless_runs_and_keeps_finished_ones(workers):
    comparison = Comparison(**CAR, variants=[{"episodes": 1}, {"episodes": 10**10}], seeds=1)
    thread = threading.Thread(
        target=comparison.run, args=(workers, None, lambda done: comparison.cancel()), daemon=True
    )
    thread.start()
    thread.join(120)
    assert not thread.is_alive()
    assert (comparison.done, comparison.total) == (1, 2)
    assert [len(curve.runs) for curve in comparison.curves()] == [1, 0]


def test_the_command_marks_divergence_everywhere_and_replaces_nothing(cli):
    line = "compare mountain-car --preset textbook --episodes 50 --alpha 9 --alpha 0.5 --seeds 2 --workers 0"
    command = line.split()
    result = json.loads(cli(*command, "--json", "--format", "svg").stdout)
    assert [(row["label"], row["diverged"]) for row in result["ranking"]] == [("alpha=0.5", 0), ("alpha=9", 2)]
    assert [row["status"] for row in rows_of("comparison-1/runs.csv")] == ["diverged", "diverged", "ok", "ok"]
    assert float(rows_of("comparison-1/curves.csv")[-1]["mean"]) == result["ranking"][0]["mean"]
    assert "2 of 2 diverged" in Path("comparison-1/curves.svg").read_text("utf-8")
    assert "already exists" in cli(*command, "--out", "comparison-1", code=1).stderr
    assert "2 of 4 runs diverged" in cli(*command, "--out", "comparison-1", "--force").stdout


def test_a_comparison_in_which_everything_diverges_is_still_written(cli):
    arguments = "mountain-car --alpha 1e6 --episodes 5000 --seeds 2 --workers 0 --out o"
    assert "Every run diverged" in cli("compare", *arguments.split(), code=1).stderr
    assert [row["status"] for row in rows_of("o/runs.csv")] == ["diverged"] * 2
    assert Path("o/curves.png").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_finished_runs_and_says_that_they_are_not_all(cli, monkeypatch, number):
    def interrupt(done):
        signal.raise_signal(number)

    monkeypatch.setattr(lab.progress, "shown", lambda *_: contextlib.nullcontext(interrupt))
    arguments = "mountain-car --preset textbook --episodes 1 --episodes 1e10 --seeds 1 --workers 0 --format svg --out o"
    assert "1 of 2 runs" in cli("compare", *arguments.split(), code=128 + number).stderr
    assert [row["settings"] for row in rows_of("o/stopped-1/runs.csv")] == ["episodes=1"]
    assert "only 1 of 2 runs finished" in Path("o/stopped-1/curves.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mountain-car --alpha 0.1 --alpha 1e-1", "same settings"),
        ("mountain-car --features tiles --features threats", "do not suit"),
        ("mountain-car --seed 1 --seed 2", "seeds"),
        ("mountain-car --seeds 0", "seeds must be"),
        ("mountain-car --seeds 200000", "limit is 100,000"),
        ("mountain-car --workers -1", "workers must be"),
        ("tic-tac-toe --board 3x3 --board 4x4", "run them apart"),
    ],
)
def test_bad_requests_are_refused_before_any_work(cli, arguments, message):
    assert message in cli("compare", *arguments.split(), code=2).stderr
    assert not list(Path().glob("comparison*"))


def test_the_numbers_need_no_matplotlib():
    code = "import sys, arcade_rl.lab.compare; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_users_text_stays_text():
    Path("t.csv").write_bytes(files.as_csv(["=a", "b", "c", "d"], [["@SUM(1)", "-2+é", -2.5, np.nan]]))
    assert rows_of("t.csv") == [{"'=a": "'@SUM(1)", "b": "'-2+é", "c": "-2.5", "d": ""}]
    figure, (axes,) = plots.page(r"$\nonsense$", "a $ b $^", (3, 3))
    plots.band(axes, 0, r"$\frac$", *np.ones((4, 2)))
    axes.legend()
    assert files.as_image(figure, "png").startswith(b"\x89PNG")  # Read as mathematics, each of those would raise.


def test_exported_weights_add_up_to_the_agents_values(cli):
    agent = arcade_rl.train(**CAR, exploring_starts=0.5, seed=0)
    agent.save("mine")
    cli("agents", "export", "mine", "--csv")
    weights = {(row["feature"], row["action"]): float(row["weight"]) for row in rows_of("mine-weights.csv")}
    total = sum(weights[name, "right"] for name in agent.explain([-0.5, 0])[2])
    assert total == pytest.approx(agent.values([-0.5, 0])[2])
    history = rows_of("mine-history.csv")
    assert [float(row["return"]) for row in history] == agent.history.tolist()
    assert [(row["episode"], row["start"]) for row in history[:2]] == [("1", "usual"), ("2", "random")]
    Path("mine.npz").unlink()
    assert "already exists" in cli("agents", "export", "mine", "--csv", code=1).stderr
    cli("agents", "export", "mine", "tables.csv")
    assert [path.name for path in Path().glob("*.npz")] == []
    assert rows_of("tables-history.csv") == history
