"""What each feature of the family `patterns` is called, and where on a board it is found."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from arcade_rl.compiling.parts import Packed
from arcade_rl.features.board.links import KINDS, link_name
from arcade_rl.features.board.pattern_counts import (
    COUNTERED,
    FIRST_LINK,
    FIRST_PATTERN,
    FIRST_STANDING,
    FORCING,
    NEXT,
    RANK_COUNT,
    SITUATIONS,
    STAGES,
    STANDINGS,
    new_pattern_counts,
)
from arcade_rl.features.board.shapes import FIRST_THREAT, catalogue, pattern_name, rank_name
from arcade_rl.games.tic_tac_toe import O, TicTacToe, X

PLAYERS = "the last to move", "the next to move"


def feature_name(k: int, index: int, players: tuple[str, str] = PLAYERS, in_full: bool = True) -> str:
    """The full name is unique. The other leaves out the stage, and the lines in which a cell makes little."""

    def threats(standing: int) -> str:
        ranks = [FIRST_THREAT + bit for bit in reversed(range(standing.bit_length())) if standing >> bit & 1]
        return ", or ".join(rank_name(rank, k) for rank in ranks) or "no strong threat"

    if index < FIRST_STANDING:
        return SITUATIONS[index]
    if index < FIRST_LINK:
        row, standing = divmod(index - FIRST_STANDING, STANDINGS)
        if row < 2:
            return f"{players[row]} could make {threats(standing)}" + ", somewhere" * in_full
        both = f"{players[0]} could make {threats(row - 2)}; {players[1]} {threats(standing)}"
        return both if in_full else "both sides' threats together"
    if index < FIRST_PATTERN:
        row, kind = divmod(index - FIRST_LINK, KINDS)
        return f"{STAGES[row // 2]}: " * in_full + f"{players[row % 2]} could make {link_name(kind, k)}"
    shapes = catalogue().shapes
    stage, slot = divmod(index - FIRST_PATTERN, 2 * len(shapes) + RANK_COUNT**2)
    if slot < 2 * len(shapes):
        name = pattern_name(shapes[slot % len(shapes)], k)
        name = f"{players[slot // len(shapes)]} can make {name if in_full else name.partition(' (')[0]}"
    else:
        own, other = (rank_name(rank, k) for rank in divmod(slot - 2 * len(shapes), RANK_COUNT))
        name = (
            f"a cell where {players[0]} can make {own} and {players[1]} {other}" if in_full else "cells that both want"
        )
    return f"{STAGES[stage]}: " * in_full + name


class Located(NamedTuple):
    k: int
    reply: int | None
    """The forced reply, if the features are counted after it."""
    cells: dict[int, list[tuple[int, int]]]
    """For each feature that counts one side's cells, those cells and that side's mark."""

    def short_name(self, index: int) -> str:
        return feature_name(self.k, index, ("I", "they") if self.reply is None else ("they", "I"), in_full=False)


def located(task: TicTacToe, before: np.ndarray, cell: int) -> Located:
    """Where the features of this move lie."""
    coder, board, rng = Packed(new_pattern_counts(task)).view, Packed(task.new_game()).view, np.random.default_rng(0)
    sights, reply = coder.sights, None
    board.load(before.tolist())
    coder.look(board)
    coder.consider(cell := coder.turn[2] if coder.ignores_threat(cell) else cell)
    (last, stage, first, end), situation = list(coder.counting), coder.named.indices[0]
    if sights.changed[0]:
        board.play(cell, rng)
        sights.follow(board)
    if situation in (FORCING, COUNTERED):
        board.play(reply := coder.winning_cell(1 - last), rng)
        sights.follow(board)
    cells = defaultdict(list)
    for term in range(first, min(end, NEXT + 1)):
        for spot in (spot for spot in range(task.cells) if board.legal(spot) and spot != cell):
            slot = coder.slot(
                term, sights.pattern(last, sights.places[spot]), sights.pattern(1 - last, sights.places[spot])
            )
            cells[FIRST_PATTERN + stage * len(coder.units) + slot].append((spot, O if last ^ term else X))
    return Located(task.in_a_row, reply, cells)
