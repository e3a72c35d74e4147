"""What the screens show about a board agent and its games. Those that ask a player are jobs."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from arcade_rl.compiling.parts import parts_of
from arcade_rl.features.board.pattern_counts import PatternCounts
from arcade_rl.features.board.pattern_names import located
from arcade_rl.features.board.tally import new_tally
from arcade_rl.features.threats import FORCING, Tactics
from arcade_rl.games.tic_tac_toe import O
from arcade_rl.judging.judge import judge_of
from arcade_rl.judging.perfect_play import wrong_positions
from arcade_rl.judging.solvers import minimax
from arcade_rl.playing.levels import top_moves
from arcade_rl.playing.record import Record
from arcade_rl.training.player import Player

MOST_WEIGHTS, MOST_MARKED = 200, 6
OWN_MISTAKE = 0.25
"""Without perfect play to judge by, a move is marked if the agent values it this far below its best."""

Spot = tuple[int, str, int]


class Reasons(NamedTuple):
    game: Record
    cell: int
    value: float
    outcome: float
    """The result that the value predicts."""
    parts: list[tuple[str, float]] | None
    """Largest first; they sum to the value. None if the agent is not linear."""
    reply: int | None
    """The forced reply, if the agent's features are counted after it."""
    lines: list[tuple[int, int, int]]
    """After the move and that reply, the ends and the owner of each open line that lacks at most two marks."""
    spots: list[Spot]
    """The cells that would then win or fork, hold the reply, or are counted by a lettered bar, and for whom."""


def reasons(player: Player, game: Record, cell: int) -> Reasons:
    task, before = game.task, game.cells
    parts = None
    if player.features is not None:
        # Names repeat the situation that they belong to, which has a bar of its own.
        named = [(name.rpartition(": ")[2], value) for name, value in player.explain(before, cell).items()]
        parts = sorted(named, key=lambda part: -abs(part[1]))
    board, tally = task.new_game(), new_tally(task)
    board.load(game.after(cell).cells)
    tally.follow(board)
    me, reply = int(game.mover == O), None
    lines, spots = [], {}
    tactics = (part._replace(tally=tally) for part in parts_of(player.q) if isinstance(part, Tactics))
    if any(coder.after_move(me) == FORCING for coder in tactics):
        reply = int(tally.threat_sum[me])
        tally.mark(reply, 1 - me, 1)
        spots[reply] = (reply, "block", -game.mover)
    for mark in (game.mover, -game.mover) if game.after(cell).result is None else ():
        own, other = tally.marks[:, int(mark == O)], tally.marks[:, int(mark != O)]
        near = (other == 0) & (own >= task.in_a_row - 2)
        lines += [(line[0], line[-1], mark) for line in task.lines[near].tolist()]
        for word, found in (("fork", tally.partners[int(mark == O)] > 1), ("win", tally.completes[int(mark == O)])):
            for spot in np.flatnonzero(found).tolist():
                if word == "win" or spot not in spots:
                    spots[spot] = (spot, word, mark)
    value = float(player.values(before)[cell])
    if isinstance(getattr(player.features, "coder", None), PatternCounts):
        parts, reply, marked = _pattern_reasons(player, game, cell)
        spots = {spot[0]: spot for spot in (*marked, *(spot for spot in spots.values() if spot[1] == "win"))}
    return Reasons(
        game, cell, value, float(player.outcomes(np.array(value))), parts, reply, lines, list(spots.values())
    )


def _pattern_reasons(player: Player, game: Record, cell: int) -> tuple[list[tuple[str, float]], int | None, list[Spot]]:
    """Patterns that differ only in their faint lines share a bar. The largest few get a letter, as do their cells."""
    seen, (indices, phi) = located(game.task, game.cells, cell), player.phi(game.cells, cell)
    sums, cells = defaultdict[str, float](float), defaultdict[str, list[tuple[int, int]]](list)
    for index, term in zip(indices.tolist(), (phi * player.weights[indices]).tolist(), strict=True):
        sums[name := seen.short_name(index)] += term
        cells[name] += seen.cells.get(index, [])
    names = sorted(sums, key=lambda name: -abs(sums[name]))
    letters = dict(zip((name for name in names if 0 < len(cells[name]) <= MOST_MARKED), "ABCD", strict=False))
    spots = [(spot, letters[name], mark) for name in reversed(letters) for spot, mark in cells[name]]
    return [(f"{letters[name]}  {name}" if name in letters else name, sums[name]) for name in names], seen.reply, spots


class Remark(NamedTuple):
    mistake: str
    """Empty for a sound move."""
    better: list[int]


def review(player: Player, game: Record) -> list[Remark]:
    """One remark for each move: by perfect play on 3x3, elsewhere by the agent's own values."""
    exact = judge_of(game.task).optimal()
    remarks = []
    for played, cell in enumerate(game.moves):
        worth = (exact or player).outcomes((exact or player).values(game.until(played).cells))
        best, made = np.nanmax(worth), worth[cell]
        if exact:
            words = {1: "a win", 0: "a draw", -1: "a loss"}
            mistake = f"turns {words[round(best)]} into {words[round(made)]}"
        else:
            mistake = f"{best - made:.2f} below the best"
        remarks.append(Remark(mistake * bool(best - made > OWN_MISTAKE), np.flatnonzero(top_moves(worth)).tolist()))
    return remarks


class Mistake(NamedTuple):
    cells: np.ndarray
    played: int
    right: list[int]


def mistakes(player: Player, most: int) -> tuple[int, list[Mistake]]:
    """How many 3x3 positions it gets wrong, and a spread of them."""
    solution = minimax.solve()
    worth = player.values(solution.boards)
    wrong = np.flatnonzero(wrong_positions(worth))
    shown = []
    for row in wrong[np.linspace(0, len(wrong) - 1, min(most, len(wrong))).astype(int)]:
        right = top_moves(solution.results[row])
        played = int((top_moves(worth[row]) & ~right).argmax())
        shown.append(Mistake(solution.boards[row], played, np.flatnonzero(right).tolist()))
    return len(wrong), shown


def largest_weights(player: Player, steady: int) -> list[tuple[str, float]]:
    """The first `steady` are in the order of the features, so that the bars in sight stay put while they grow."""
    theta = player.weights
    indices = np.argsort(-np.abs(theta), kind="stable")[: min(MOST_WEIGHTS, int(np.count_nonzero(theta)) or steady)]
    indices[:steady].sort()
    return [(player.linear[1].name(index), float(theta[index])) for index in indices.tolist()]
