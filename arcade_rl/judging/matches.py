"""Seeded matches between two players, which judge boards that are too large to judge exactly."""

import math
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.random import Generator

from arcade_rl.errors import UsageError, unknown
from arcade_rl.games.episodes import step_each
from arcade_rl.games.task import Task
from arcade_rl.games.tic_tac_toe import O, X
from arcade_rl.judging import advice
from arcade_rl.judging.judge import Judge, Measure, Result
from arcade_rl.judging.solvers import fixed_players, minimax
from arcade_rl.options import Options, about
from arcade_rl.playing.levels import any_top_move
from arcade_rl.settings.model import Settings
from arcade_rl.training.player import Player

GAMES, CURVE_GAMES, RANKING_GAMES = 100, 40, 400
SHORTFALL = 0.2
Z_95 = 1.96
BASELINE, YARDSTICK = "win-or-block", "line-counter"
OPPONENTS = {
    "random": "Any empty cell",
    BASELINE: "Wins if it can, else blocks, else plays at random",
    YARDSTICK: "Plays where the fullest open lines cross, its own or yours. It does not learn",
    "perfect": "Minimax, on 3x3 only. It does not learn",
}


class Terms(Options, frozen=True):
    games: Annotated[int, about("Games in a match", ge=2, le=100_000)]
    seed: Annotated[int, about("The same seed gives the same games", ge=0, le=2**63 - 1)]
    seconds: Annotated[float, about("Time for a move; with it, agents search", ge=0, le=3600)] = 0.0


class MatchResult(Result, frozen=True):
    against: str
    games: int
    wins: int
    draws: int
    losses: int
    points: float
    interval: list[float]
    within_reach: float | None = None
    """If the points are few, how many the line counter takes. On some boards sound play can only draw."""
    search_seconds: float | None = None
    """If the agent searched, for how long at each move."""

    @property
    def merit(self) -> float:
        return round(self.points, 3)

    def summary(self) -> str:
        return f"{100 * self.merit:g}% against {self.against}"

    def fault(self) -> str:
        """A sound agent loses hardly a game to a player that looks only one move ahead."""
        if self.against == BASELINE and self.losses >= self.games / 10:
            return f"{'' if self.losses > self.wins else 'often '}loses to {BASELINE}"
        return f"seldom beats {BASELINE}" if self.points < (self.within_reach or 0) - SHORTFALL else ""

    def headline(self) -> str:
        return f"{self.points:.0%}, {self.fault()}" if self.fault() else self.summary()

    @staticmethod
    def suggest_changes(settings: Settings, cause: str) -> str:
        return f"{advice.suggest_tuning(settings)} The features threats and patterns play well with their defaults."

    def columns(self) -> dict[str, str]:
        return {
            "against": self.against,
            **({"search": f"{self.search_seconds:g} s"} if self.search_seconds else {}),
            "won-drawn-lost": f"{self.wins}-{self.draws}-{self.losses}",
            "points": f"{self.points:.1%}",
            "95% interval": " to ".join(f"{end:.1%}" for end in self.interval),
        }

    def sentences(self) -> list[str]:
        return [
            f"Against {self.against} it takes {self.points:.1%} of the points in {self.games} games, of which "
            f"{self.draws} were drawn (95% interval {self.columns()['95% interval']})."
        ]


class MatchJudge(Judge):
    """Every decent agent takes all the points from win-or-block, so agents are ranked against a stronger player."""

    result = MatchResult

    @property
    def measure(self) -> Measure:
        label = f"Points against {YARDSTICK}"
        return Measure("strength", label, -1, (0, 1), guides=(("even", 0.5),))

    def judge(self, player: Player) -> MatchResult:
        baseline = opponent(BASELINE, self.task)
        if (result := match(player, baseline, BASELINE)).points >= 1 - SHORTFALL or result.fault():
            return result
        return msgspec.structs.replace(result, within_reach=match(opponent(YARDSTICK, self.task), baseline).points)

    def score(self, player: Player) -> float:
        return match(player, opponent(YARDSTICK, self.task), YARDSTICK, CURVE_GAMES).points

    def ranking_figures(self, player: Player) -> dict[str, Any]:
        harder = match(player, opponent(YARDSTICK, self.task), YARDSTICK, RANKING_GAMES)
        return super().ranking_figures(player) | {"strength": harder.points, "drawn": harder.draws / harder.games}


def opponent(name: str, task: Any) -> Player:
    """One of the `OPPONENTS`. None of them learns."""
    if name not in OPPONENTS:
        raise unknown("opponent", name, OPPONENTS)
    if name == "perfect":
        if not task.is_classic:
            raise UsageError("Perfect play is known only for the 3x3 board.")
        return Player(task, minimax.perfect_values())
    if name == YARDSTICK:
        return Player(task, fixed_players.line_counter(task))
    return Player(task, fixed_players.WinOrBlock(np.zeros(task.cells), alert=name == BASELINE))


def random_openings(task: Task, games: int, rng: Generator) -> list[list[int]]:
    return [rng.choice(len(task.actions), 2, replace=False).tolist() for _ in range(0, games, 2)]


def match(player: Player, other: Player, against: str = "", games: int = GAMES, seed: int = 0) -> MatchResult:
    """Each opening, of two random moves, is played twice with the colours swapped. A draw is half a point."""
    task, rng = player.task, np.random.default_rng(seed)
    boards = np.zeros((games, len(task.actions)), np.int8)
    for pair, opening in enumerate(random_openings(task, games, rng)):
        boards[2 * pair : 2 * pair + 2, opening] = X, O
    sides = np.where(np.arange(games) % 2, O, X)
    results, playing, mark = np.zeros(games), np.ones(games, bool), X
    while playing.any():
        for mover, gain, rows in ((player, 1, playing & (sides == mark)), (other, -1, playing & (sides != mark))):
            if rows.any():
                moves = any_top_move(mover.values(boards[rows]), rng)
                boards[rows], rewards, signs = step_each(task, boards[rows], moves, rng)
                results[rows], playing[rows] = gain * rewards, signs != 0
        mark = -mark
    return match_result(against, *(int((results == outcome).sum()) for outcome in (1, 0, -1)))


def match_result(against: str, wins: int, draws: int, losses: int) -> MatchResult:
    games = wins + draws + losses
    points = (wins + draws / 2) / games
    counts: dict[str, Any] = {"games": games, "wins": wins, "draws": draws, "losses": losses}
    return MatchResult(against=against, **counts, points=points, interval=wilson_interval(points, games))


def wilson_interval(share: float, games: int) -> list[float]:
    """95% confidence. Draws only lower the variance, so with them it errs on the wide side."""
    pull = Z_95**2 / games
    centre = (share + pull / 2) / (1 + pull)
    reach = Z_95 * math.sqrt(share * (1 - share) / games + pull / (4 * games)) / (1 + pull)
    return [max(centre - reach, 0.0), min(centre + reach, 1.0)]
