"""The gomoku starter's strength and speed, and both ladders: `python benchmarks/gomoku.py OPENINGS [OPPONENT...]`.

OPENINGS is a file with one opening on each line. An opponent is anything that `eval --against` takes.
"""

import contextlib
import itertools
import sys
import timeit

import numpy as np

import arcade_rl
from arcade_rl.judging import duels
from arcade_rl.playing import levels, search
from arcade_rl.playing.record import Record

LADDER_GAMES, SEARCH_GAMES = 400, 20


def points(result):
    return f"{result['points']:.1%} ({result['wins']}-{result['draws']}-{result['losses']})"


def climb(agent, openings):
    rng = np.random.default_rng(0)

    def seat(level):
        return lambda: contextlib.nullcontext(lambda game: levels.choose(agent.player, game, rng, level)[0])

    for lower, upper in itertools.pairwise(levels.ladder(agent.run.task)):
        games = SEARCH_GAMES if upper == levels.SEARCH else LADDER_GAMES
        result = duels.duel(seat(upper), seat(lower), lower, openings, games)
        print(f"{agent.settings.board}: {upper} against {lower}: {points(result.figures())}", flush=True)


def main(path, opponents):
    agent, small = arcade_rl.load("starter-gomoku"), arcade_rl.load("starter-tic-tac-toe")
    openings = duels.read_openings(path, agent.run.task)
    search.prepare(agent.player, wait=True)
    for opponent, seconds in itertools.product(opponents, (0, 0.1)):
        result = agent.match(opponent, seconds=seconds, openings=path)
        print(f"{'search' if seconds else 'act'} against {opponent}: {points(result)}", flush=True)
    game = openings[0]
    for _ in range(12):
        game = game.after(agent.act(game.text))
    board = game.cells
    print(f"act: {1e3 * min(timeit.repeat(lambda: agent.act(board), number=1000, repeat=5)):.0f} µs")
    print(f"search: {search.search(agent.player, board, 1.0).positions:,} positions in a second")
    climb(small, [Record(small.run.task)])
    climb(agent, openings)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
