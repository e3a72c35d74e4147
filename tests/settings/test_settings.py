import contextlib
import itertools
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arcade_rl
from arcade_rl import UsageError
from arcade_rl.games.tic_tac_toe import TicTacToe
from arcade_rl.registry import ALGORITHMS, FEATURES, GAMES
from arcade_rl.settings import defaults, presets
from arcade_rl.training import history
from arcade_rl.training.start import start


def resolve(game="mountain-car", **chosen):
    return presets.resolve({"game": game, "seed": 0, **chosen})


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"game": "mountaincar"}, "Did you mean 'mountain-car'"),
        ({"algorithm": "sarsaa"}, "Did you mean 'sarsa'"),
        ({"features": "tile"}, "Did you mean 'tiles'"),
        ({"features": "tiles:tiling=3"}, "Did you mean 'tilings'"),
        ({"features": "tiles:8"}, "name:key=value"),
        ({"features": "tiles:tiles=2,tiles=3"}, "twice"),
        ({"features": "tiles:tiles=2.5"}, "whole number"),
        ({"features": "threats"}, "do not suit mountain-car"),
        ({"game": "tic-tac-toe", "features": "rbf"}, "Use table, lines, threats"),
        ({"game": "tic-tac-toe", "features": "table", "board": "9x9"}, "would need"),
        ({"preset": "quik"}, "Did you mean 'quick'"),
        ({"alpah": 1}, "Did you mean 'alpha'"),
        ({"alpha": "nan"}, "alpha must be"),
        ({"alpha": -1}, "alpha must be"),
        ({"alpha": "0,5"}, "such as 0.5"),
        ({"alpha": "harmonc:start=1"}, "Did you mean 'harmonic'"),
        ({"epsilon": "linear:start=2"}, "epsilon must be"),
        ({"lam": float("nan")}, "lambda must be"),
        ({"gamma": 1.01}, "gamma must be"),
        ({"episodes": -1}, "episodes must be"),
        ({"episodes": True}, "episodes must be"),
        ({"board": "9x9"}, "has no board"),
        ({"algorithm": "monte-carlo", "lam": 0.5}, "no use for lambda"),
        ({"algorithm": "monte-carlo", "max_steps": 0}, "max_steps"),
        ({"algorithm": "sarsa:traces=replacing", "features": "rbf"}, "binary"),
        ({"game": "CartPole-v1"}, "like gym:CartPole-v1"),
        ({"episodes": "100.000"}, "episodes must be"),
        ({"episodes": "1,5"}, "episodes must be"),
        ({"alpha": [0.1, 0.5]}, "alpha is a list"),
        ({"features": {"tilings": 8}}, "not a table"),
        ({"name": "mine"}, "as --name"),
        ({"algorithm": "fitted-q:trees=50"}, "no effect without regressor=trees"),
        ({"algorithm": "dqn:target=off,sync=9"}, "no effect without target=on"),
    ],
)
def test_bad_settings_are_refused_by_cause(chosen, cause):
    with pytest.raises(UsageError, match=cause):
        start(resolve(**chosen))


def test_values_work_as_people_type_them():
    clean = resolve(algorithm="q-learning", features="tiles:tilings=4", alpha=0.001, episodes=1000, lam=0.5)
    typed = {"algorithm": " Q_Learning", "features": "Tiles: Tilings = 4,", "alpha": "1e-3", "lambda": ".5"}
    assert resolve("Mountain_Car", episodes="1e3", **typed) == clean
    assert resolve(episodes="1,000") == resolve(episodes=1000)
    assert resolve(episodes=np.int64(5), gamma=np.float32(0.5)) == resolve(episodes=5, gamma=0.5)


def test_a_config_works_as_windows_saves_it():
    Path("c.toml").write_bytes('\ufeffGame = "mountain-car" # é\r\nLambda = 0.5\r\nmax-steps = 7\r\n'.encode())
    settings = arcade_rl.train(config="c.toml", episodes=0, max_steps=9).settings
    assert (settings.lam, settings.max_steps) == (0.5, 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[train]\ngame = "mountain-car"', r"Remove \[train\]"),
        ("game = mountain-car", "straight quotes"),
        ('game = "mountain-car"\nepisodes = ' + "9" * 5000, "not valid TOML"),
    ],
    ids=("heading", "unquoted", "huge number"),
)
def test_bad_configs_are_refused_by_cause(text, cause):
    Path("c.toml").write_text(text)
    with pytest.raises(UsageError, match=cause):
        arcade_rl.train(config="c.toml")


def test_an_episode_that_never_ends_stops_the_run(monkeypatch):
    monkeypatch.setattr("arcade_rl.training.run.ENDLESS", 5000)
    stuck = start(resolve(max_steps=0, exploring_starts=0, alpha=1e-9, gamma=0, features="polynomial"))
    with pytest.raises(arcade_rl.DivergedError, match="not ended in 5,000 steps"):
        stuck.advance(10**6)
    assert stuck.clock["age"] == 5000
    assert arcade_rl.train("mountain-car", preset="textbook", episodes=100, seed=0).steps > 5000


def test_every_preset_and_pairing_starts_or_is_refused():
    for game in GAMES:
        for name in presets.presets(game):
            assert start(resolve(game, preset=name)).episodes == 0
        for algorithm in ALGORITHMS:
            for features in FEATURES:
                try:
                    settings = resolve(game, algorithm=algorithm, features=features)
                except UsageError as error:
                    assert "features" in str(error)
                else:
                    assert settings.algorithm.startswith(algorithm)


def test_the_command_line_of_a_choice_makes_the_same_run(cli):
    chosen = {"game": "mountain-car", "features": "tiles:tilings=2", "lam": 0.25, "episodes": 1, "seed": 4}
    cli(*shlex.split(presets.command_line(chosen))[1:], "--name", "copy")
    assert arcade_rl.load("copy").settings == presets.resolve(chosen)


def test_a_run_with_no_seed_draws_one_and_records_it():
    first, second = (arcade_rl.train("tic-tac-toe", episodes=50) for _ in range(2))
    assert first.settings.seed != second.settings.seed
    assert (arcade_rl.train("tic-tac-toe", episodes=50, seed=first.settings.seed).weights == first.weights).all()


def test_schedules_go_on_after_a_resume():
    agent = arcade_rl.train("mountain-car", epsilon="linear:start=1,end=0,episodes=20", episodes=10)
    assert arcade_rl.load(agent.save()).train(1).run.clock.epsilon == 0.5


def test_history_is_bounded(monkeypatch):
    monkeypatch.setattr(history, "EXACT_EPISODES", 8)
    kept, returns = history.History(), np.arange(27.0)
    for piece in np.split(returns, [3, 8, 9, 26]):
        kept.extend(piece)
    assert kept.means().tolist() == [1.5, 5.5, 9.5, 13.5, 17.5, 21.5, 25]
    assert history.History(27, kept.sums).block == 4


def test_the_history_of_a_board_is_the_result_for_x():
    run, task = start(resolve("tic-tac-toe", exploring_starts=0.5)), TicTacToe()
    for game in range(60):
        run.advance(9, game + 1)
        won = run.game.state[task.winning_cells(run.game.state)]
        assert run.history.means()[-1] == (won[0] if len(won) else 0)
    assert run.usual_starts().tolist() == [True, False] * 30


pieces = st.sampled_from(["tiles", "linear", "product", "axes", "rbf(", "start", "nan", "9" * 5000, *":=,*)-.e1² \0"])


@given(st.sampled_from(["features", "algorithm", "alpha", "episodes", "board", "preset"]), st.lists(pieces) | st.text())
def test_any_text_is_read_or_refused(setting, text):
    with contextlib.suppress(UsageError):
        assert start(resolve(**{setting: "".join(text)})).steps == 0


@given(st.text("XOxo./ \n-ß", max_size=12))
def test_any_board_is_read_or_refused(text):
    with contextlib.suppress(UsageError):
        assert TicTacToe().read(text).sum() in (0, 1)


def test_the_order_of_the_tuned_tables_does_not_matter(monkeypatch):
    def everything():
        found = []
        games = [{"game": "mountain-car", "exploring_starts": share} for share in (None, 0)]
        games += [{"game": "tic-tac-toe", "board": board} for board in ("3x3", "4x4", "9x9")]
        for game, algorithm, features in itertools.product(games, ALGORITHMS, [None, "tiles", "fourier", "lines"]):
            with contextlib.suppress(UsageError):
                found.append(resolve(**game, algorithm=algorithm, features=features))
        return found

    before = everything()
    monkeypatch.setitem(defaults.tables(), "tuned", dict(reversed(defaults.tables()["tuned"].items())))
    assert everything() == before and len(before) > 90


def test_each_setting_says_where_it_came_from():
    Path("c.toml").write_text("gamma = 0.9")
    agent = arcade_rl.train("mountain-car", preset="classroom", features="tiles:tilings=4", config="c.toml", episodes=0)
    expected = {
        "gamma": "the config c.toml",
        "features:tilings": "your choice",
        "features:tiles": "the preset classroom",
        "algorithm:cutoff": "built in",
        "seed": "a random draw",
    }
    assert expected.items() <= arcade_rl.load(agent.save()).sources.items()
    assert agent.sources["algorithm:traces"].startswith("the defaults for [mountain-car sarsa")
