"""Looking ahead over an agent's learned values. Whatever plays this way is labelled as search; `act` never does."""

import threading
import time
from typing import NamedTuple

import numpy as np

from arcade_rl.compiling.kernels import Variant, current_policy
from arcade_rl.compiling.parts import Packed
from arcade_rl.playing.tree import Tree, grow, new_tree
from arcade_rl.training.player import Player

SLICE_SECONDS = 0.002
NODES_A_SECOND, MOST_NODES = 3_000_000, 6_000_000
DOUBT = 0.5
"""How much a move that has had few visits is marked down when one has to be chosen."""
HOPELESS = -0.95


class Found(NamedTuple):
    line: list[int]
    """The best move, and the moves that it expects to follow."""
    value: float
    """For the player to move, from −1 to 1."""
    settled: bool
    """Whether it saw every line that it follows to the end of the game."""
    positions: int


def search(player: Player, cells: np.ndarray, seconds: float, stop: threading.Event | None = None,
           max_nodes: int = MOST_NODES) -> Found:  # fmt: skip
    """It never waits for the compiler: until its machine code has come, it sees far fewer positions in its time."""
    deadline = time.perf_counter() + seconds
    tree = new_tree(len(cells), int(min(max(seconds, 0.01) * NODES_A_SECOND, max_nodes)))
    packed, root, rng, rounds = Packed(tree), np.array(cells, np.int8), np.random.default_rng(0), 1
    while True:
        started, before = time.perf_counter(), int(tree.nodes[0].visits)
        with player.scratch() as parts:
            grow(rounds, *parts, packed, root, rng, waits=False)
        now = time.perf_counter()
        left, cost = deadline - now, (now - started) / rounds + 1e-9
        if tree.nodes[0].visits - before < rounds or left < 2 * cost or (stop is not None and stop.is_set()):
            return _found(tree)
        rounds = max(min(int(min(left / 2, SLICE_SECONDS) / cost), 4 * rounds), 1)


def variant(player: Player) -> Variant:
    """The search as this player needs it compiled."""
    with player.scratch() as parts:
        return grow.variant(*parts, new_tree(0, 1), np.zeros(1, np.int8), np.random.default_rng(0))


def prepare(player: Player, wait: bool = False) -> None:
    """Get the machine code now, if it is cached or worth a `wait`. Otherwise send for it."""
    needed, policy = variant(player), current_policy()
    policy.wait_for(needed) if wait or needed.is_cached else policy.send_for(needed)


def _found(tree: Tree) -> Found:
    def trusted(child: int) -> float:
        node = tree.nodes[child]
        return tree.worth(child) - DOUBT * (not node.settled) / float(node.visits) ** 0.5

    def stubborn(child: int) -> float:
        """Where all moves lose, one that fights is one that the agent likes and that took long to refute."""
        return float(tree.nodes[child].prior * tree.nodes[child].visits)

    path = [0]
    while (node := tree.nodes[path[-1]]).children and (len(path) == 1 or node.visits > 2 or node.settled):
        children = range(node.first, node.first + node.children)
        path.append(max(children, key=stubborn if max(map(tree.worth, children)) < HOPELESS else trusted))
    line, value = [int(tree.nodes[number].cell) for number in path[1:]], float(np.clip(tree.worth(path[1]), -1, 1))
    return Found(line, value, bool(tree.nodes[0].settled), int(tree.nodes[0].visits))
