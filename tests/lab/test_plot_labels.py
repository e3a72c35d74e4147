"""A plot says what it shows, and shows the user's text literally."""

from pathlib import Path

import pytest
from matplotlib.text import Text

import arcade_rl
from arcade_rl.lab import files, ranking

SHEET = 'game = "mountain-car"\n[features]\n"_$\\\\frac$" = "{}"\n'
SHORT = {"episodes": 2, "max_steps": 20}


def get_texts(figure):
    files.as_image(figure, "png")  # Text that is read as mathematics raises here.
    return [text.get_text().replace(r"\$", "$") for text in figure.findobj(Text)]


def write_sheet(name, formula="v"):
    Path(name).write_text(SHEET.format(formula), "utf-8")
    return name


def compare(**overrides):
    return arcade_rl.compare("mountain-car", **SHORT, seeds=1, workers=0, **overrides)


@pytest.mark.parametrize(
    "create_figure",
    [
        lambda sheet: arcade_rl.train("mountain-car", features=sheet, **SHORT).plot(),
        lambda sheet: compare(features=sheet).figure(),
        lambda sheet: arcade_rl.predict("mountain-car", features=sheet, episodes=1).figure(),
    ],
    ids=["agent", "compare", "predict"],
)
def test_a_caption_gives_the_name_of_a_sheet(create_figure):
    caption = " ".join(create_figure(write_sheet("ada's.toml")).get_supxlabel().split())
    assert "features ada's.toml;" in caption
    assert "%0A" not in caption


def test_every_row_is_in_the_legend_under_its_own_name():
    names = [write_sheet("_b.toml"), write_sheet("$a^$.toml", "x")]
    legend = compare(features=names).figure().axes[0].get_legend()
    assert get_texts(legend.figure)
    assert [text.get_text().replace(r"\$", "$") for text in legend.get_texts()][:2] == names


def test_a_comparison_marks_the_points_at_which_the_goal_was_not_reached():
    comparison = compare(preset="textbook")
    assert "Goal not reached in 200 steps" in get_texts(comparison.figure())
    assert "the goal was not reached" in ranking.describe_measure(comparison.standings(), comparison.measure)


def test_a_plot_of_a_batch_agent_labels_its_best_snapshot():
    agent = arcade_rl.train("tic-tac-toe", algorithm="lspi", features="lines", episodes=0)
    assert any(text.endswith("(best snapshot)") for text in get_texts(agent.plot()))
