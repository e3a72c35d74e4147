"""One update at tic-tac-toe, on six line counts and weights that are given, by the same rules that train an agent."""

from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from arcade_rl.compiling import Array, compiled
from arcade_rl.errors import UsageError
from arcade_rl.features.board.tally import Tally, new_tally
from arcade_rl.features.family import Features, of_afterstates
from arcade_rl.features.sparse import Phi
from arcade_rl.games.notation import read_moves
from arcade_rl.games.tic_tac_toe import Board, TicTacToe
from arcade_rl.learners.parts.contracts import Step
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.policy import first_best
from arcade_rl.options import Options, about
from arcade_rl.registry import ALGORITHMS

TASK = TicTacToe()
NAMES = tuple(f"{whose} {lines}" for whose in ("my", "their") for lines in ("singles", "pairs", "triples"))
LARGEST = 1000


@compiled
class SixCounts(NamedTuple):
    """The open lines with one, two and three marks: the mover's, and then the opponent's."""

    tally: Tally
    player: Array

    def look(self, board: Board) -> None:
        self.player[0] = self.tally.follow(board)

    def encode(self, cell: int, phi: Phi) -> None:
        self.tally.mark(cell, self.player[0], 1)
        phi.clear()
        for index in range(6):
            phi.push(index, self.tally.lines[self.player[0] ^ index // 3, 1 + index % 3])
        self.tally.mark(cell, self.player[0], -1)


class Setup(Options, frozen=True):
    position: Annotated[str, about("The board before the move")] = "X...O...."
    move: Annotated[str, about("The move that is learned from, such as b1; by default the best")] = ""
    reply: Annotated[str, about("The opponent's next move; by default their best")] = ""
    weights: Annotated[str, about("Six numbers, with spaces between them")] = "0.1 0.2 1 -0.1 -0.6 0"
    algorithm: Annotated[Literal["monte-carlo", "sarsa", "q-learning"], about("The rule")] = "sarsa"
    alpha: Annotated[float, about("The step size", ge=0, le=10)] = 0.1
    gamma: Annotated[float, about("The discount", ge=0, le=1)] = 1.0
    lines: Annotated[int, about("How many lines of the working are shown", ge=0, le=5)] = 5

    def check(self) -> None:
        work_out(self)

    @property
    def theta(self) -> np.ndarray:
        try:
            theta = np.array(self.weights.replace("−", "-").replace(", ", " ").split(), float)
        except ValueError:
            theta = np.zeros(0)
        if theta.shape != (len(NAMES),) or not (abs(theta) <= LARGEST).all():
            raise UsageError(f"weights must be six numbers within ±{LARGEST}, such as 0.1 0.2 1 -0.1 -0.6 0.")
        return theta

    def with_weights(self, theta: np.ndarray) -> Setup:
        return self.but(weights=" ".join(f"{weight + 0:g}" for weight in theta.clip(-LARGEST, LARGEST).round(4)))

    def but(self, **changes: object) -> Setup:
        return msgspec.structs.replace(self, **changes)


class Worked(NamedTuple):
    cells: np.ndarray
    moves: list[int]
    """The move, then the reply that the target uses and, for Monte Carlo, the rest of the game."""
    phi: np.ndarray
    next_phi: np.ndarray | None
    """Of that reply, as the opponent sees it."""
    reward: float
    discount: float
    next_value: float
    """What the position after the move is worth to the opponent: their Q, or their return."""
    value: float
    target: float
    before: np.ndarray
    after: np.ndarray


def work_out(setup: Setup) -> Worked:
    if (cells := TASK.read(setup.position)).ndim != 1:
        raise UsageError("position must be one board.")
    features = of_afterstates(Features(SixCounts(new_tally(TASK), np.zeros(1, np.int64)), 6, 6, 1.0, NAMES.__getitem__))
    kit = Kit(TASK, features, setup.theta, lam=0.0, max_steps=0)
    rule, q, game, rng = ALGORITHMS.parse(setup.algorithm).rule(kit), kit.q, TASK.new_game(), np.random.default_rng(0)

    def chosen(name: str) -> int:
        q.evaluate(game)
        cell = read_moves(TASK, name) or [first_best(q.values.round(9))]
        if len(cell) > 1 or not game.legal(cell[0]):
            raise UsageError(f"{name[:20]} is not one free cell.")
        return cell[0]

    game.load(cells)
    q.select(move := chosen(setup.move))
    reward, sign = game.play(move, rng)
    moves, next_phi, next_values, reply = [move], None, np.zeros(TASK.cells), 0
    if sign:
        reply, next_values = chosen(setup.reply), q.values.copy()
        moves.append(first_best(next_values.round(9)) if setup.algorithm == "q-learning" else reply)
        next_phi = q.phi_of(moves[-1]).values.copy()
    if sign and setup.algorithm == "monte-carlo":
        # Both sides go on greedily. The rule is then handed the opponent's return in place of their Q.
        while (outcome := game.play(moves[-1], rng))[1]:
            moves.append(chosen(""))
        next_values[reply], next_phi = outcome[0] * (-setup.gamma) ** (len(moves) - 2), None
    phi, discount = q.phi.values.copy(), sign * setup.gamma
    step = Step(cells, move, reward, discount, next_values, reply, True, setup.alpha, 0.0, 0.0, 1.0)
    value, target = rule.learn(game, q, step, rng)
    next_value = float(next_values[moves[1]]) if sign else 0.0
    return Worked(
        cells, moves, phi, next_phi, reward, discount, next_value, value, target, setup.theta, q.theta.settled()
    )
