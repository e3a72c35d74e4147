import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from arcade_rl import figure
from arcade_rl.lab.figures import FIGURES

DOCS = Path(__file__).parents[2] / "docs"


def pick(plot, column, **where):
    return plot.data[column][np.all([plot.data[key] == value for key, value in where.items()], axis=0)]


@pytest.mark.long
def test_step_sizes_reach_the_reference_means():
    plot = figure("step-sizes")
    means = [pick(plot, "steps", alpha=alpha)[450:].mean() for alpha in (0.1, 0.2, 0.5)]
    assert means == pytest.approx([136, 127, 117], rel=0.04)


@pytest.mark.long
def test_traces_reach_the_reference_means():
    plot = figure("traces", runs=10)
    best = [np.nanmin(pick(plot, "steps", **{"lambda": lam})) for lam in (0, 0.95)]
    assert best == pytest.approx([228, 180], rel=0.05)
    assert np.array_equal(np.isnan(plot.data["steps"]), plot.data["diverged"] > 0)


def test_the_cost_to_go_grows_to_about_the_steps_needed():
    plot = figure("cost-to-go")
    early, middle, last = (
        pick(plot, "cost", stage=stage).max() for stage in ("Step 428", "Episode 12", "Episode 9,000")
    )
    assert 0 < early < 10 < middle < 100 < last < 140


@pytest.mark.thorough
def test_on_the_walk_monte_carlo_beats_td_and_cosines_beat_powers():
    plot = figure("random-walk", runs=3)
    true, shares = (pick(plot, "y", series=name) for name in ("true value", "share of visits"))
    errors = [(shares @ (true - pick(plot, "y", series=f"{name} value")) ** 2) ** 0.5 for name in ("monte-carlo", "td")]
    assert errors[0] < 0.06 < 0.1 < errors[1] < 0.13
    fourier, powers = (pick(plot, "y", series=f"{name} 5 RMS error")[-20:].mean() for name in ("Fourier", "polynomial"))
    assert fourier < 0.08 < 0.1 < powers


@pytest.mark.long
def test_only_td_diverges_in_bairds_figure():
    plot = figure("baird")
    assert 240 < pick(plot, "value", algorithm="td", series="θ8")[-1] < 470
    assert pick(plot, "value", algorithm="gtd2", series="θ7")[-1] == pytest.approx(6.6, abs=0.1)
    assert pick(plot, "value", algorithm="tdc", series="RMS Bellman error")[-1] < 0.01


def test_every_basis_fits_and_eight_wavelets_span_eight_cells():
    plot = figure("bases")
    fits = pick(plot, "y", series="fit").reshape(8, -1)
    assert ((fits - pick(plot, "y", series="target")) ** 2).mean(axis=1).max() < 0.16**2
    assert pick(plot, "y", series="fit", features="wavelets:levels=3") == pytest.approx(fits[0])


def test_more_features_lower_the_floor_and_overfit_unless_regularised():
    plot = figure("overfitting", runs=9)
    plain, regularised = (pick(plot, "total", l2=l2) for l2 in (0, 0.01))
    assert (np.diff(pick(plot, "approximation", l2=0)) < 1e-12).all()
    assert (plot.data["estimation"] > 0).all()
    assert plain.min() < plain[0] / 5
    assert plain[-1] > 10 * regularised[-1]


@pytest.mark.thorough
def test_threats_learn_first_the_table_last_and_lines_never():
    plot = figure("generalisation", runs=1)
    table, lines, threats = (pick(plot, "wrong", features=name) for name in ("table", "lines", "threats"))
    early = np.searchsorted(pick(plot, "games", features="table"), 100)
    assert threats[early] < lines[early] < table[early]
    assert table[-1] == threats[-1] == 0 < lines[-1]


def test_the_command_lists_writes_and_replaces_nothing(cli):
    assert all(name in cli("figure").stdout and name in (DOCS / "gallery.md").read_text("utf-8") for name in FIGURES)
    cli("figure", "Step_Sizes", "--runs", 1, "--out", "new/folder", "--format", "SVG")
    assert "<svg" in Path("new/folder/step-sizes.svg").read_text("utf-8")
    assert len(Path("new/folder/step-sizes.csv").read_bytes().splitlines()) == 1501
    assert "already exists" in cli("figure", "step-sizes", "--out", "new/folder", code=1).stderr
    assert "Did you mean 'traces'" in cli("figure", "trace", code=2).stderr
    assert "does not apply" in cli("figure", "baird", "--runs", 2, code=2).stderr


@pytest.mark.thorough
def test_the_exercise_runs_as_written(cli):
    text = (DOCS / "exercise.md").read_text("utf-8")
    Path("mine.toml").write_text(re.search(r"```toml\n(.*?)```", text, re.DOTALL)[1])
    commands = re.findall(r"^arcade-rl (.*)$", text, re.MULTILINE)
    outputs = "".join(cli(*shlex.split(command)).stdout for command in commands)
    assert len(commands) >= 6
    assert "diverging" in outputs
    assert all(Path(name).is_file() for name in re.findall(r"`(\w+/[\w.-]+)`", text))
