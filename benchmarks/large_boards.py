"""Five in a row, with no search: against OpenSpiel's MCTS and plain line counts, and the cost of a move."""

import time
import timeit

import numpy as np
import pyspiel

import arcade_rl
from arcade_rl.games.tic_tac_toe import to_text
from arcade_rl.lab.preparation import prepare


def points_against_mcts(agent, simulations, games):
    game, points, thinking, moves = pyspiel.load_game("mnk", {"m": 9, "n": 9, "k": 5}), 0.0, 0.0, 0
    for number in range(games):
        bot = pyspiel.MCTSBot(
            game, pyspiel.RandomRolloutEvaluator(1, number), 2, simulations, 1000, True, number, False
        )
        state, cells, side = game.new_initial_state(), np.zeros(81, np.int8), number % 2
        while not state.is_terminal():
            if state.current_player() == side:
                move = agent.act(to_text(cells))
            else:
                started = time.perf_counter()
                move = bot.step(state)
                thinking, moves = thinking + time.perf_counter() - started, moves + 1
            cells[move] = 1 - 2 * state.current_player()
            state.apply_action(move)
        points += (state.returns()[side] + 1) / 2
    return f"{points / games:.1%} of the points in {games} games; it thinks {1000 * thinking / moves:.0f} ms a move"


if __name__ == "__main__":
    prepare({"game": "tic-tac-toe", "preset": "five-in-a-row"})
    started = time.perf_counter()
    agent = arcade_rl.train("tic-tac-toe", preset="five-in-a-row", seed=0)
    seconds = time.perf_counter() - started
    print(f"9x9 self-play: {agent.episodes:,} games in {seconds:.1f} s, {agent.episodes / seconds:,.0f} a second")
    for side in (9, 15, 19):
        moved, board = agent.on_board(f"{side}x{side}"), "XOXO".center(side * side, ".")
        act = min(timeit.repeat(lambda: moved.act(board), number=200, repeat=3)) / 200  # noqa: B023
        started, before = time.perf_counter(), moved.steps
        steps = moved.train(300).steps - before
        step = (time.perf_counter() - started) / steps
        print(f"{side}x{side}: act {1e6 * act:.0f} µs; a move of self-play {1e9 * step / side**2:.0f} ns a cell")
    plain = arcade_rl.train("tic-tac-toe", preset="five-in-a-row", features="lines", seed=0)
    result = agent.match(plain, games=1000)
    print(
        f"Against lines: {result['points']:.1%} of the points ({result['wins']}-{result['draws']}-{result['losses']})"
    )
    for simulations, games in ((1000, 40), (10_000, 10)):
        print(f"Against MCTS at {simulations:,} simulations: {points_against_mcts(agent, simulations, games)}")
