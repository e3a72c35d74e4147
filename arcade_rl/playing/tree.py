"""A tree of moves that grows where an agent's own values say that it matters.

Each round walks from the root to a leaf, values every move there, and passes the result back up. The walk prefers moves
that look good, and those that the agent liked but that have had few visits (PUCT; Rosin, 2011). A move's worth mixes
the mean of all that was found below it, which evens out errors, with the minimax value, which does not miss a tactic.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled, kernel
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Values

NODE = np.dtype(
    [
        ("minimax", "f8"),  # This and `total` are for the player who made the move.
        ("total", "f8"),
        ("prior", "f8"),
        ("visits", "i4"),
        ("first", "i4"),  # Its children lie side by side from here.
        ("children", "i2"),
        ("cell", "i2"),
        ("settled", "i4"),  # Whether its result is known, as far as the moves in the tree go.
    ]
)
WIN = 2.0
"""No guess outranks a result that the search has seen."""
PATIENCE = 0.999
"""A result counts for a little less with each move, so that the quickest win and the slowest loss come first."""


@compiled
class Tree(NamedTuple):
    nodes: Array
    used: Array
    path: Array
    breadth: int
    """Only this many of the moves that the agent values most are followed."""
    sharpness: float
    """The priors are a softmax of the values times this."""
    curiosity: float
    minimax_share: float

    def worth(self, number: int) -> float:
        node = self.nodes[number]
        if node.settled:
            return node.minimax
        return self.minimax_share * node.minimax + (1 - self.minimax_share) * node.total / node.visits

    def most_promising(self, number: int) -> int:
        parent, best, top = self.nodes[number], 0, -np.inf
        bonus = self.curiosity * math.sqrt(parent.visits)
        for child in range(parent.first, parent.first + parent.children):
            node = self.nodes[child]
            promise = self.worth(child) + bonus * node.prior / node.visits
            if promise > top and not node.settled:
                best, top = child, promise
        return best

    def expand(self, number: int, values: np.ndarray) -> None:
        first, count = self.used[0], 0
        for cell in range(len(values)):
            value = values[cell]
            if value > (-np.inf if count < self.breadth else self.nodes[first + count - 1].total):
                count = min(count + 1, self.breadth)
                at = first + count - 1
                while at > first and self.nodes[at - 1].total < value:
                    self.nodes[at].total, self.nodes[at].cell = self.nodes[at - 1].total, self.nodes[at - 1].cell
                    at -= 1
                self.nodes[at].total, self.nodes[at].cell = value, cell
        top, mass = self.nodes[first].total, 0.0
        for child in range(first, first + count):
            node = self.nodes[child]
            node.prior = math.exp(self.sharpness * (node.total - top))
            mass += node.prior
            node.minimax = node.total = math.tanh(node.total)
            node.visits, node.children, node.settled = 1, 0, 0
        for child in range(first, first + count):
            self.nodes[child].prior /= mass
        self.nodes[number].first, self.nodes[number].children = first, count
        self.used[0] += count

    def back_up(self, depth: int, result: float) -> None:
        """`result` is for the player who made the last move on the path."""
        for step in range(depth, -1, -1):
            node = self.nodes[self.path[step]]
            node.visits += 1
            node.total += result
            result = -result
            if node.children:
                best, all_settled = -np.inf, True
                for child in range(node.first, node.first + node.children):
                    best = max(best, self.nodes[child].minimax)
                    all_settled = all_settled and self.nodes[child].settled != 0
                node.minimax, node.settled = -PATIENCE * best, int(all_settled or best > 1)


@kernel
def grow(game: Game, q: Values, tree: Tree, root: np.ndarray, rng: Generator, first: int, last: int) -> bool:
    """Each item is one round. It stops once the root is settled or the tree is full."""
    for _ in range(first, last):
        if tree.nodes[0].settled or tree.used[0] + tree.breadth > len(tree.nodes):
            return True
        game.load(root)
        number, depth, reward, sign = 0, 0, 0.0, 1.0
        while tree.nodes[number].children:
            number, depth = tree.most_promising(number), depth + 1
            tree.path[depth] = number
            reward, sign = game.play(tree.nodes[number].cell, rng)
        if sign == 0:
            tree.nodes[number].minimax, tree.nodes[number].settled = WIN * reward, 1
        else:
            q.evaluate(game)
            tree.expand(number, q.values)
            reward = -tree.nodes[tree.nodes[number].first].minimax
        tree.back_up(depth, reward)
    return False


def new_tree(cells: int, room: int) -> Tree:
    nodes = np.zeros(room, np.dtype((np.record, NODE)))
    return Tree(
        nodes,
        np.ones(1, np.int64),
        np.zeros(cells + 1, np.int64),
        breadth=14,
        sharpness=3.0,
        curiosity=0.6,
        minimax_share=0.5,
    )
