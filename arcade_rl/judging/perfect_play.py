"""On 3x3, an agent is judged exactly: in every position, against minimax."""

from typing import Any

import numpy as np

from arcade_rl.games.notation import write_moves
from arcade_rl.games.tic_tac_toe import O, TicTacToe, X
from arcade_rl.judging import advice
from arcade_rl.judging.judge import Judge, Measure, Result
from arcade_rl.judging.matches import opponent
from arcade_rl.judging.solvers import expressiveness, minimax
from arcade_rl.playing.levels import top_moves
from arcade_rl.settings.model import Settings
from arcade_rl.training.player import Player


class Mistakes(Result, frozen=True):
    wrong: int
    positions: int
    unbeatable: bool
    beaten_by: list[int] | None
    win_x: float
    win_o: float
    loss_x: float
    loss_o: float

    @property
    def merit(self) -> float:
        return -self.wrong - self.positions * (not self.unbeatable)

    def summary(self) -> str:
        return f"{self.wrong:,} wrong" + ", unbeatable" * self.unbeatable

    def fault(self) -> str:
        return "" if self.unbeatable else "beatable"

    @staticmethod
    def suggest_changes(settings: Settings, cause: str) -> str:
        if settings.features.startswith("lines"):
            return "Line counts cannot express perfect play: try the features threats."
        if cause == advice.FEATURES:
            return (
                "The features are the limit: no weights make them unbeatable, so more training cannot help. "
                "Add a feature that separates its losing move from a sound one."
            )
        if settings.gamma == 0:
            return "With a gamma of 0 the opponent's reply does not count: raise it to 0.99."
        epsilon = settings.curves()[1]
        if not (epsilon.start or epsilon.end or settings.exploring_starts):
            return "With an epsilon of 0 and no exploring starts, self-play visits few positions: raise epsilon."
        return f"{advice.suggest_tuning(settings)} The default, expected-sarsa on threats, is unbeatable."

    def columns(self) -> dict[str, str]:
        return {
            "wrong": f"{self.wrong:,} of {self.positions:,}",
            "wins as X": f"{self.win_x:.2%}",
            "wins as O": f"{self.win_o:.2%}",
            "unbeatable": "yes" if self.unbeatable else f"no: {self._beating_game()}",
        }

    def sentences(self) -> list[str]:
        beaten = "It is unbeatable." if self.unbeatable else f"It can be beaten: {self._beating_game()}."
        return [
            f"Wrong in {self.wrong:,} of {self.positions:,} positions; perfect play has 0. {beaten}",
            f"Against random play it wins {self.win_x:.2%} as X and {self.win_o:.2%} as O.",
        ]

    def _beating_game(self) -> str:
        cells = self.beaten_by or []
        return f"{write_moves(TicTacToe(), cells)} beats it as {'XO'[len(cells) % 2]}"


class PerfectPlayJudge(Judge):
    result, knows_optimum = Mistakes, True

    @property
    def measure(self) -> Measure:
        return Measure("wrong", "Wrong positions", 1, (0, 5000), True, (("perfect play", 0),))

    def judge(self, player: Player) -> Mistakes:
        values = player.values(minimax.solve().boards)
        top = top_moves(values)
        line = _beating_line(top, X) or _beating_line(top, O)
        # The rates are those of `act`, which takes the first highest value.
        chosen = np.eye(9)[np.nanargmax(values, axis=1)]
        (win_x, loss_x), (win_o, loss_o) = against_random(chosen, X), against_random(chosen, O)
        rates: dict[str, Any] = {"win_x": win_x, "win_o": win_o, "loss_x": loss_x, "loss_o": loss_o}
        wrong = int(wrong_positions(values).sum())
        return Mistakes(wrong=wrong, positions=len(values), unbeatable=not line, beaten_by=line or None, **rates)

    def is_limited_by_features(self, player: Player) -> bool:
        return expressiveness.is_always_beatable(player)

    def score(self, player: Player) -> float:
        return int(wrong_positions(player.values(minimax.solve().boards)).sum())

    def optimal(self) -> Player:
        return opponent("perfect", self.task)


def wrong_positions(values: np.ndarray) -> np.ndarray:
    """Which of the solved boards have a top-valued move that lowers the minimax result."""
    results = minimax.solve().results
    return (top_moves(values) & (results < np.nanmax(results, axis=1, keepdims=True))).any(axis=1)


def _is_turn(played: int, side: int) -> bool:
    return (played % 2 == 0) == (side == X)


def against_random(policy: np.ndarray, side: int) -> tuple[float, float]:
    """The chances to win and to lose, where `policy[row, cell]` is the chance of each move."""
    solution = minimax.solve()
    chances = np.zeros((len(policy) + 1, 2))
    for played, layer in reversed(list(enumerate(solution.layers))):
        mine = _is_turn(played, side)
        moves = policy[layer] if mine else (solution.boards[layer] == 0) / (9 - played)
        after = np.where(solution.wins[layer, :, None], [mine, not mine], chances[solution.following[layer]])
        chances[layer] = (moves[:, :, None] * after).sum(axis=1)
    return float(chances[0, 0]), float(chances[0, 1])


def _beating_line(top: np.ndarray, side: int) -> list[int]:
    """The cells of a game, X's first, that the agent could lose as `side`; empty if there is none."""
    solution = minimax.solve()
    losing = np.zeros((len(top) + 1, 9), bool)
    for played, layer in reversed(list(enumerate(solution.layers))):
        leads_to_loss = losing[solution.following[layer]].any(axis=-1)
        losing[layer] = top[layer] & leads_to_loss if _is_turn(played, side) else solution.wins[layer] | leads_to_loss
    line, row = [], 0
    while losing[row].any():
        line.append(int(losing[row].argmax()))
        row = solution.following[row, line[-1]]
    return line
