import sys
from pathlib import Path

import numpy as np
import pytest

import arcade_rl
from arcade_rl import progress
from arcade_rl.notebooks import html_table


@pytest.mark.long
def test_the_example_runs_in_a_real_kernel_and_shows_tables_and_pictures():
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(Path(__file__).parents[2] / "examples" / "tour.ipynb", 4)
    long_call = 'arcade_rl.train("mountain-car", episodes=8, callback=lambda _: __import__("time").sleep(0.2));'
    notebook.cells.append(nbformat.v4.new_code_cell(long_call))
    NotebookClient(notebook, timeout=100).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output.data for output in outputs if output.output_type == "execute_result"]
    assert [sum(kind in data for data in shown) for kind in ("text/html", "image/png")] == [3, 4]
    assert not any(" at 0x" in data["text/plain"] for data in shown)
    assert "8/8" in str(notebook.cells[-1].outputs) and "Warning" not in str(outputs)


def test_a_callback_sees_the_agent_as_it_is_and_changes_nothing():
    chosen, seen = {"game": "mountain-car", "preset": "classroom", "episodes": 7, "seed": 0}, {}
    agent = arcade_rl.train(
        **chosen, every=3, callback=lambda agent: seen.update({agent.episodes: agent.values([-0.5, 0])})
    )
    assert list(seen) == [3, 6, 7] and (seen[3] != seen[7]).any()
    np.testing.assert_array_equal(agent.weights, arcade_rl.train(**chosen).weights)
    assert arcade_rl.train(**chosen, callback=lambda agent: agent.episodes < 2).episodes == 2
    with pytest.raises(arcade_rl.UsageError, match="every must be"):
        agent.train(callback=print, every=0)


@pytest.mark.parametrize(
    ("chosen", "title"),
    [
        ({"game": "mountain-car"}, "Cost-to-go"),
        ({"game": "tic-tac-toe"}, "The largest of"),
        ({"game": "gym:FrozenLake-v1"}, "The largest of"),
        ({"game": "tic-tac-toe", "algorithm": "fitted-q:regressor=trees"}, "no names"),
    ],
)
@pytest.mark.filterwarnings("error:constrained_layout")
def test_every_kind_of_agent_has_a_picture(chosen, title):
    figure = arcade_rl.train(**chosen, episodes=0 if "algorithm" in chosen else 2, seed=0).plot()
    assert title in figure.axes[1].get_title() and figure._repr_png_().startswith(b"\x89PNG")


def test_a_script_shows_no_progress_and_users_text_stays_text(capsys, monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    arcade_rl.train("mountain-car", episodes=1)
    assert "episodes" not in capsys.readouterr().err and "<b>" not in html_table(["<b>"], [["<b>"]], "<b>")
