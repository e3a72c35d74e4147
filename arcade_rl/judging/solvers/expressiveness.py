"""Prove that no weights make a linear 3x3 agent unbeatable. The proof is used only for advice.

A linear agent cannot rank two moves that have equal φ. A move is *safe* if neither it nor any move with equal φ lets
the opponent force a win against an agent that plays only safe moves. Weights θ are unbeatable if every top-valued
move is safe in every position that the agent can reach. Requiring one move to be top-valued gives linear inequalities
in θ, so a depth-first search over such requirements, with a linear program at each node, is exhaustive.
"""

from collections.abc import Callable, Iterator

import numpy as np

from arcade_rl.judging.solvers import minimax
from arcade_rl.training.player import Player, linear_player

MAX_SEARCH_FEATURES = 32
"""With more features, only the test for equal φ runs."""
MAX_SEARCH_NODES = 200
TOLERANCE = 1e-12
_proofs: dict[int, bool] = {}
"""By a hash of the move values under fixed random weights, since the runs of a sweep share their features."""


def is_always_beatable(player: Player) -> bool:
    """Return True if it is proved that `player`'s features are beatable with any weights."""
    features = player.linear[1]

    def evaluate_moves(weights: np.ndarray) -> np.ndarray:
        return linear_player(player.task, features, features.layout.vector(weights)).values(minimax.solve().boards)

    # Under random weights, two moves have equal values only if they have equal φ.
    random_values = evaluate_moves(np.random.default_rng(0).normal(size=features.size))
    key = hash(random_values.tobytes())
    if key not in _proofs:
        tied = abs(random_values[:, :, None] - random_values[:, None, :]) <= TOLERANCE
        safe = _find_safe_moves(tied)
        if safe is None or features.size > MAX_SEARCH_FEATURES:
            _proofs[key] = safe is None
        else:
            phi = np.stack([evaluate_moves(weights) for weights in np.eye(features.size)], axis=-1)
            _proofs[key] = _search_fails(phi, tied, safe)
    return _proofs[key]


def _find_safe_moves(tied: np.ndarray) -> np.ndarray | None:
    """Return safe[row, cell] from tied[row, cell, other cell], or None if X or O cannot avoid a loss."""
    solution = minimax.solve()
    safe = np.zeros(solution.boards.shape, bool)
    # The extra entry, at index −1, stands for a finished game.
    agent_loses = np.zeros(len(safe) + 1, bool)
    opponent_wins = np.zeros(len(safe) + 1, bool)
    for layer in reversed(solution.layers):
        following = solution.following[layer]
        safe[layer] = (solution.boards[layer] == 0) & ~(tied[layer] & opponent_wins[following][:, None]).any(axis=2)
        agent_loses[layer] = ~safe[layer].any(axis=1)
        opponent_wins[layer] = (solution.wins[layer] | agent_loses[following]).any(axis=1)
    return None if agent_loses[0] or opponent_wins[0] else safe


def _search_fails(phi: np.ndarray, tied: np.ndarray, safe: np.ndarray) -> bool:
    """Return True if the search ends within MAX_SEARCH_NODES and finds no unbeatable θ for phi[row, cell, feature]."""
    from scipy.optimize import linprog

    legal = minimax.solve().boards == 0
    feature_count = phi.shape[-1]
    tie_break = np.random.default_rng(0).normal(0, 1e-4, feature_count)
    stack: list[dict[int, int]] = [{}]  # Each node maps a row to the cell that must be top-valued there.
    for _ in range(MAX_SEARCH_NODES):
        if not stack:
            return True
        required = stack.pop()
        margins = [phi[row, cell] - phi[row, legal[row] & ~tied[row, cell]] for row, cell in required.items()]
        matrix = np.vstack([np.zeros((0, feature_count)), *margins])
        program = linprog(np.zeros(feature_count), -matrix, -np.ones(len(matrix)), bounds=(None, None))
        if program.status == 2:  # Infeasible.
            continue
        if not program.success:
            return False
        values = phi @ (program.x + tie_break)
        greedy = np.nanargmax(values, axis=1)
        top = tied[np.arange(len(tied)), greedy]
        is_safe = safe[np.arange(len(safe)), greedy]
        if all(is_safe[row] for row in _iterate_reachable_rows(top.__getitem__)):
            return False
        stack += _create_children(required, values, is_safe, tied, safe)
    return False


def _create_children(
    required: dict[int, int], values: np.ndarray, is_safe: np.ndarray, tied: np.ndarray, safe: np.ndarray
) -> list[dict[int, int]]:
    """Return the child nodes for one row that `required` makes reachable, with the highest-valued move last."""
    candidates = {
        row: np.unique(tied[row, safe[row]].argmax(axis=1)).tolist()
        for row in _iterate_reachable_rows(lambda row: tied[row, required[row]] if row in required else None)
        if row not in required
    }
    row = min(candidates, key=lambda row: (is_safe[row], len(candidates[row])))
    return [required | {row: cell} for cell in sorted(candidates[row], key=values[row].__getitem__)]


def _iterate_reachable_rows(get_moves: Callable[[int], np.ndarray | None]) -> Iterator[int]:
    """Yield the rows in which the agent is to move, as X and as O. `get_moves` gives its mask of moves, or None."""
    following = minimax.solve().following
    rows = {0, *following[0].tolist()}
    while rows:
        yield from sorted(rows)
        after_agent = {after for row in rows if (mask := get_moves(row)) is not None for after in following[row, mask]}
        rows = set(following[list(after_agent - {-1})].ravel().tolist()) - {-1}
