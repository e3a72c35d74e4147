"""Every board family on 20x20, where cell numbers and counts are largest."""

from pathlib import Path

import numpy as np
import pytest

import arcade_rl
from arcade_rl.features.board import shapes
from arcade_rl.games.tic_tac_toe import MAX_SIDE

SHEET = f"""game = "tic-tac-toe"
[features]
stones = "count(mine)"
empty = "count(empty)"
row = "pattern('{"?" * 19}X')"
forks = "count(my_forks)"
"""


@pytest.mark.parametrize("in_a_row", [5, 20])
@pytest.mark.parametrize("features", ["lines", "threats", "patterns", "sheet.toml"])
def test_the_last_cells_have_the_values_of_the_first_ones_rotated(features, in_a_row):
    Path("sheet.toml").write_text(SHEET, "utf-8")
    settings = {"board": "20x20", "in_a_row": in_a_row, "opening_span": 20, "algorithm": "sarsa:init=random"}
    agent = arcade_rl.train("tic-tac-toe", features=features, episodes=0, seed=0, **settings)
    values = agent.values("a1 b2 b1 c3 c1 a3")
    np.testing.assert_allclose(agent.values("t20 s19 s20 r18 r20 t18"), values[::-1], atol=1e-9)
    assert np.nanstd(values) > 0


def test_a_packed_threat_count_holds_every_cell():
    assert MAX_SIDE**2 < 2**shapes.COUNT_BITS


def test_the_starter_plays_a_match_on_it(cli):
    assert "2-0-0" in cli("eval", "starter-gomoku", "--board", "20x20", "--against", "random", "--games", 2).stdout
