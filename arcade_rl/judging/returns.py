"""The judge of any game that names no other: the greedy policy's mean return."""

import math

import numpy as np

from arcade_rl.games.task import LONGEST_EPISODE
from arcade_rl.judging import advice
from arcade_rl.judging.judge import Judge, Measure, Result
from arcade_rl.judging.solvers.planning import optimal_return
from arcade_rl.settings.model import Settings
from arcade_rl.training.player import Player

EPISODES, MOST_EPISODES, MOST_STEPS = 100, 30_000, 150_000
PRECISION = 0.01
"""Episodes are added until the mean's standard error is this share of it, or the limits are reached."""
NEAR_ENOUGH = 0.05


class MeanReturn(Result, frozen=True):
    mean_return: float
    deviation: float
    trials: int
    threshold: float | None
    optimum: float | None = None
    """The best possible mean, if the task publishes its model."""
    stopped_at: int | None = None
    """The step limit that was imposed, if the task declares none and some episodes did not end."""

    def _shown(self, number: float) -> str:
        return f"{number:.{1 if abs(self.mean_return) >= 20 else 2 if abs(self.mean_return) >= 2 else 3}f}"

    @property
    def merit(self) -> float:
        return float(self._shown(self.mean_return))

    def summary(self) -> str:
        return f"mean return {self._shown(self.mean_return)}"

    def fault(self) -> str:
        """Where chance puts the threshold out of reach, coming near the optimum will do."""
        near = None if self.optimum is None else self.optimum - NEAR_ENOUGH * abs(self.optimum)
        bars = [bar for bar in (self.threshold, near) if bar is not None]
        return "not solved" if bars and self.mean_return < min(bars) else ""

    @staticmethod
    def suggest_changes(settings: Settings, cause: str) -> str:
        if cause == advice.NO_REWARD:
            return "It never reaches a reward, which random play seldom does either. Try more episodes or max_steps."
        return advice.suggest_tuning(settings)

    def columns(self) -> dict[str, str]:
        threshold = "-" if self.threshold is None else f"{self.threshold:g}"
        optimum = {} if self.optimum is None else {"optimum": self._shown(self.optimum)}
        return {"mean return": self._shown(self.mean_return), "threshold": threshold, **optimum}

    def sentences(self) -> list[str]:
        margin = self._shown(1.96 * self.deviation / math.sqrt(self.trials))
        bar = "" if self.threshold is None else f"; the task counts {self.threshold:g} as solved"
        best = "" if self.optimum is None else f" The best possible is {self._shown(self.optimum)}."
        mean = f"Mean return {self._shown(self.mean_return)} ± {margin} over {self.trials:,} episodes{bar}.{best}"
        if self.stopped_at is None:
            return [mean]
        return [mean, f"Some episodes never end, so each was stopped at {self.stopped_at:,} steps."]


def _sample_returns(player: Player, max_episodes: int, step_limit: int) -> tuple[np.ndarray, int]:
    """Return the returns of seeded greedy episodes of at most `step_limit` steps, and the longest one's length."""
    rng = np.random.default_rng(0)
    first_budget = math.inf if player.task.declares_time_limit else MOST_STEPS
    log = player.episodes(EPISODES, rng, step_limit, step_budget=first_budget)
    returns = log.returns
    lengths = log.lengths
    while (steps_left := MOST_STEPS - int(lengths.sum())) > 0:
        needed = returns.var() / (PRECISION * returns.mean() or 1e-9) ** 2
        count = int(min(needed, max_episodes, 10 * len(returns))) - len(returns)
        if count < EPISODES // 2:
            break
        log = player.episodes(count, rng, step_limit, step_budget=steps_left)
        returns = np.append(returns, log.returns)
        lengths = np.append(lengths, log.lengths)
    return returns, int(lengths.max())


class ReturnJudge(Judge):
    result = MeanReturn

    @property
    def measure(self) -> Measure:
        solved = self.task.solved_at
        return Measure("mean_return", "Return", -1, guides=() if solved is None else (("solved", solved),))

    def glance(self, player: Player) -> MeanReturn:
        return self._evaluate(player, EPISODES, None)

    def judge(self, player: Player) -> MeanReturn:
        return self._evaluate(player, MOST_EPISODES, optimal_return(self.task))

    def find_cause(self, player: Player) -> str:
        if cause := super().find_cause(player):
            return cause
        return advice.NO_REWARD if player.task.has_sparse_rewards() and not self.glance(player).mean_return else ""

    def _evaluate(self, player: Player, max_episodes: int, optimum: float | None) -> MeanReturn:
        """Play whole episodes. Only if one never ends are they all stopped at the task's fallback time limit."""
        task = player.task
        step_limit = task.time_limit if task.declares_time_limit else max(task.time_limit, LONGEST_EPISODE)
        returns, longest = _sample_returns(player, max_episodes, step_limit)
        stopped_at = task.time_limit if longest == step_limit and not task.declares_time_limit else None
        if stopped_at and stopped_at < step_limit:
            returns, _ = _sample_returns(player, max_episodes, stopped_at)
        return MeanReturn(
            mean_return=float(returns.mean()),
            deviation=float(returns.std()),
            trials=len(returns),
            threshold=task.solved_at,
            optimum=optimum,
            stopped_at=stopped_at,
        )

    def on_measure(self, returns: np.ndarray) -> np.ndarray:
        return returns
