"""The promised quality of play."""

import gymnasium
import numpy as np
import pytest

import arcade_rl
from arcade_rl.games.tic_tac_toe import TicTacToe


@pytest.mark.parametrize("seed", [0, 11, 12345])
def test_the_default_car_is_near_the_optimum(seed):
    assert arcade_rl.train("mountain-car", seed=seed).evaluate()["score"] <= 98.5


def test_the_score_is_the_same_in_gymnasium():
    agent, env, steps = arcade_rl.load("starter-mountain-car"), gymnasium.make("MountainCar-v0"), 0
    for start in np.linspace(-0.6, -0.4, 201):
        observation, _ = env.reset(options={"low": start, "high": start})
        ended = cut = False
        while not (ended or cut):
            observation, _, ended, cut, _ = env.step(agent.act(observation))
            steps += 1
    assert steps / 201 == pytest.approx(agent.evaluate()["score"], abs=0.05) and steps / 201 <= 98.5


@pytest.mark.parametrize("seed", [0, 11, 12345])
def test_default_self_play_is_perfect_and_sets_traps(seed):
    agent = arcade_rl.train("tic-tac-toe", seed=seed)
    result = agent.evaluate()
    assert result["wrong"] == 0 and result["win_x"] >= 0.985 and result["win_o"] >= 0.9
    assert agent.act("XX..O....") == 2 and agent.act("XX.OO.X..") == 5


def test_it_is_unbeatable_after_1000_games():
    assert all(arcade_rl.train("tic-tac-toe", seed=seed, episodes=1000).evaluate()["unbeatable"] for seed in range(20))


def test_untrained_weights_play_badly():
    result = arcade_rl.train("tic-tac-toe", episodes=0).evaluate()
    assert result["wrong"] > 2000 and not result["unbeatable"]
    assert arcade_rl.train("mountain-car", episodes=0).evaluate()["score"] == 200


@pytest.mark.thorough
def test_quick_solves_the_car_in_few_episodes_and_stays_there():
    firsts, finals = [], []
    for seed in range(7):
        agent = arcade_rl.train("mountain-car", preset="quick", seed=seed, episodes=1)
        while agent.evaluate()["score"] > 110 and agent.episodes < 100:
            agent.train(1)
        firsts.append(agent.episodes)
        finals.append(agent.train(100 - agent.episodes).evaluate()["score"])
        finals.append(agent.train(100).evaluate()["score"])
    assert np.median(firsts) <= 15 and max(finals) <= 110


def test_classroom_stays_solved_when_trained_as_long_again():
    for seed in range(10):
        agent = arcade_rl.train("mountain-car", preset="classroom", seed=seed)
        assert agent.evaluate()["score"] <= 110 and agent.train().evaluate()["score"] <= 110


@pytest.mark.long
def test_gomoku_does_not_diverge_and_rescaled_lines_learn_it():
    assert arcade_rl.train("tic-tac-toe", preset="gomoku", seed=3, episodes=500).evaluate()["points"] > 0.9
    lines = arcade_rl.train("tic-tac-toe", preset="gomoku", features="lines", seed=7, episodes=1000)
    assert lines.evaluate()["points"] > 0.9


@pytest.mark.thorough
def test_a_poor_board_agent_is_called_so_unless_the_board_allows_no_better(cli):
    assert "loses to win-or-block" in cli("train", "tic-tac-toe", "--board", "6x6", "--episodes", 0).stdout
    assert "Verdict" not in cli("train", "tic-tac-toe", "--preset", "4x4", "--episodes", 5000, "--seed", 0).stdout
    defensive = "--board", "6x6", "--features", "lines", "--algorithm", "q-learning", "--episodes", 3000, "--seed", 0
    assert "seldom beats win-or-block" in cli("train", "tic-tac-toe", *defensive).stdout


def test_the_textbook_step_size_is_stable_with_traces():
    settings = {"features": "tiles:tilings=8,tiles=8", "alpha": 0.5, "lam": 0.9, "epsilon": 0, "exploring_starts": 0}
    agent = arcade_rl.train("mountain-car", algorithm="sarsa", episodes=500, seed=0, **settings)
    assert agent.history[-100:].mean() > -130


def winning_cells(task, cells, mark):
    lines = cells[task.lines]
    ready = ((lines == mark).sum(axis=1) == 4) & (lines == 0).any(axis=1)
    return set(task.lines[ready][lines[ready] == 0].tolist())


def can_fork(task, cells, mark):
    lines = cells[task.lines]
    near = ((lines == mark).sum(axis=1) == 3) & ((lines == 0).sum(axis=1) == 2)
    pairs = np.unique(task.lines[near][lines[near] == 0].reshape(-1, 2), axis=0)
    return len(pairs) and np.bincount(pairs.ravel()).max() > 1


def crowded_boards(task, count):
    """Unfinished positions with marks strewn over a random part of the board, and whose turn it is."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        marks = rng.integers(5, 70)
        side = min(15, int(np.sqrt(marks * rng.uniform(1.5, 5))) + 2)
        rows, columns = np.divmod(rng.choice(side**2, marks, replace=False), side) + rng.integers(
            16 - side, size=(2, 1)
        )
        cells = np.zeros(225, np.int8)
        cells[rows * 15 + columns] = 1 - 2 * (np.arange(marks) % 2)
        if not task.is_over(cells):
            yield cells, 1 - 2 * (marks % 2)


@pytest.mark.thorough
def test_gomoku_wins_blocks_fours_and_answers_open_threes():
    player, task = arcade_rl.load("starter-gomoku").player, TicTacToe("15x15", 5)
    met = {"win": 0, "four": 0, "three": 0}
    for cells, me in crowded_boards(task, 3000):
        if wins := winning_cells(task, cells, me):
            met["win"] += 1
            assert player.act(cells) in wins
        elif fours := winning_cells(task, cells, -me):
            met["four"] += 1
            assert player.act(cells) in fours
        elif can_fork(task, cells, -me):
            trials = (np.where(np.arange(225) == cell, me, cells) for cell in np.flatnonzero(cells == 0))
            if any(not can_fork(task, trial, -me) for trial in trials):
                met["three"] += 1
                cells[player.act(cells)] = me
                # Only a four of its own is faster than their open three.
                assert not can_fork(task, cells, -me) or winning_cells(task, cells, me)
    assert min(met.values()) > 100


def test_weights_carry_over_to_another_board():
    agent = arcade_rl.load("starter-gomoku")
    wider = agent.on_board("9 X 19")
    assert wider.settings.board == "9x19" and wider.episodes == agent.episodes
    assert wider.act("XXXX" + "." * 15 + "OOOO" + "." * 148) == 4
    assert wider.match("win-or-block", games=20)["points"] >= 0.9
    assert arcade_rl.load(wider.train(3).save()).settings.board == "9x19"
    with pytest.raises(arcade_rl.UsageError, match="5 in a row"):
        agent.on_board("4x4")
    with pytest.raises(arcade_rl.UsageError, match="its own board"):
        arcade_rl.train("tic-tac-toe", features="table", episodes=0).on_board("3x4")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("algorithm", "features"),
    [("sarsa", "fourier"), ("monte-carlo", "fourier"), ("monte-carlo", "rbf"), ("greedy-gq", "wavelets")],
)
def test_an_unsteady_combination_solves_the_car_on_its_defaults(algorithm, features):
    assert arcade_rl.train("mountain-car", algorithm=algorithm, features=features, seed=100).evaluate()["score"] <= 110
