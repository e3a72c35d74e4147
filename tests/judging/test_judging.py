import numpy as np
import pytest

import arcade_rl
from arcade_rl.games.mountain_car import MountainCar
from arcade_rl.games.tic_tac_toe import TicTacToe, to_text
from arcade_rl.judging import car, matches, perfect_play
from arcade_rl.judging.judge import evaluate
from arcade_rl.judging.solvers import minimax, value_iteration
from arcade_rl.playing.levels import top_moves
from arcade_rl.training.player import Player


def test_minimax_agrees_with_openspiel():
    pyspiel = pytest.importorskip("pyspiel")
    solution, results = minimax.solve(), {}

    def result(state):
        """For X."""
        if str(state) not in results:
            best = min if state.current_player() else max
            children = [result(state.child(cell)) for cell in state.legal_actions()]
            results[str(state)] = best(children) if children else state.returns()[0]
        return results[str(state)]

    result(pyspiel.load_game("tic_tac_toe").new_initial_state())
    theirs = {board.replace("\n", "").upper(): value for board, value in results.items()}
    assert len(theirs) == 5478 and len(solution.boards) == 4520
    for board, moves in zip(solution.boards, solution.results, strict=True):
        assert np.nanmax(moves) * (-1 if board.sum() else 1) == theirs[to_text(board)]


def test_minimax_with_random_ties_has_the_known_win_rates():
    top = top_moves(minimax.solve().results)
    policy = top / top.sum(axis=1, keepdims=True)
    assert perfect_play.against_random(policy, 1) == pytest.approx((0.968, 0), abs=5e-4)
    assert perfect_play.against_random(policy, -1) == pytest.approx((0.777, 0), abs=5e-4)


def test_the_perfect_player_is_judged_perfect():
    result = evaluate(matches.opponent("perfect", TicTacToe())).figures()
    assert (result["wrong"], result["unbeatable"], result["beaten_by"]) == (0, True, None)


def test_the_line_that_beats_an_agent_does():
    agent = arcade_rl.train("tic-tac-toe", features="lines", episodes=3000, seed=0)
    line, board = agent.evaluate()["beaten_by"], TicTacToe().new_game()
    for turn, cell in enumerate(line):
        if (len(line) - turn) % 2 == 0:
            assert top_moves(agent.values(to_text(board.state)))[cell]
        outcome = board.play(cell, None)
    assert outcome == (1, 0)


def test_the_shipped_optimum_is_what_value_iteration_gives():
    assert car.car_score(car.optimal_car()) == value_iteration.optimal_score()
    assert value_iteration.optimal_score() == pytest.approx(97.65, abs=0.01)
    coarse = car.car_score(Player(MountainCar(), value_iteration.solve(grid=201)))
    assert 0 <= coarse - value_iteration.optimal_score() < 1


def test_matches_are_seeded_and_fair():
    task = TicTacToe("7x7", 4)
    alert, random = (matches.opponent(name, task) for name in ("win-or-block", "random"))
    result = matches.match(alert, random, games=200, seed=1)
    assert result == matches.match(alert, random, games=200, seed=1) and result.points > 0.9
    low, high = matches.match(random, random, games=400).interval
    assert low < 0.5 < high


def test_wilson_interval_by_hand():
    assert matches.wilson_interval(0.5, 100) == pytest.approx([0.4038, 0.5962], abs=1e-4)
    assert matches.wilson_interval(1.0, 10) == pytest.approx([0.7225, 1], abs=1e-4)
