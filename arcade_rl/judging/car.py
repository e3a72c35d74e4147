"""Mountain car is judged by its steps to the goal, beside the optimum that value iteration gives."""

import functools

import numpy as np

from arcade_rl.games.mountain_car import START_HIGH, START_LOW, MountainCar
from arcade_rl.judging import advice
from arcade_rl.judging.judge import Judge, Measure, Result
from arcade_rl.judging.solvers import value_iteration
from arcade_rl.settings.model import Settings
from arcade_rl.training.player import Player, linear_player

STARTS = np.column_stack([np.linspace(START_LOW, START_HIGH, 201), np.zeros(201)])
TIME_LIMIT = MountainCar.time_limit
SOLVED = 110
VELOCITY_PROBE_COUNT = 2000


class CarScore(Result, frozen=True):
    score: float
    optimum: float
    gap: float

    @property
    def merit(self) -> float:
        return -round(self.score, 2)

    def summary(self) -> str:
        return f"score {self.score:.2f}"

    def fault(self) -> str:
        return "not solved" if self.score > SOLVED else ""

    @staticmethod
    def suggest_changes(settings: Settings, cause: str) -> str:
        if cause == advice.FEATURES:
            return "The features are the limit: none depends on the velocity, so no weights can rock the car."
        if 0 < settings.max_steps < TIME_LIMIT and settings.exploring_starts < 1:
            return "Its episodes are cut off too soon to find the goal: raise max steps to 1000."
        if settings.gamma < 0.95:
            return "With so small a gamma the goal is too far ahead to count: raise it to 0.99 or 1."
        # From exploring starts, random pushes find the goal too.
        if settings.curves()[1].at(settings.episodes) > 0.3 and settings.exploring_starts < 1:
            return "So many random pushes cancel each other out: lower epsilon."
        return f"{advice.suggest_tuning(settings)} The default, q-learning on tiles, solves it."

    def columns(self) -> dict[str, str]:
        return {"score": f"{self.score:.2f}", "optimum": f"{self.optimum:.2f}", "gap": f"{self.gap:+.2f}"}

    def sentences(self) -> list[str]:
        lines = [f"Score {self.score:.2f} steps; the optimum is {self.optimum:.2f} ({self.gap:+.2f})."]
        if self.score >= TIME_LIMIT:
            return [*lines, f"It never reaches the goal within {TIME_LIMIT} steps."]
        return lines + [f"Solving it takes {SOLVED} or fewer."] * (self.score > SOLVED)


def car_score(player: Player) -> float:
    """The greedy policy's mean steps from 201 evenly spaced starts, each stopped at 200."""
    return float(player.episodes(STARTS).lengths.mean())


@functools.cache
def optimal_car() -> Player:
    return Player(MountainCar(), value_iteration.optimal_values())


class CarJudge(Judge):
    result, knows_optimum = CarScore, True

    @property
    def measure(self) -> Measure:
        guides = ("solved", SOLVED), ("optimal", value_iteration.optimal_score())
        return Measure("score", "Steps to the goal", 1, (80, TIME_LIMIT * 1.1), True, guides, TIME_LIMIT)

    def judge(self, player: Player) -> CarScore:
        score, optimum = car_score(player), value_iteration.optimal_score()
        return CarScore(score=score, optimum=optimum, gap=score - optimum)

    def is_limited_by_features(self, player: Player) -> bool:
        """A push that depends on the position alone adds no energy over a swing."""
        features = player.linear[1]
        if features.slots:
            return False  # An unvisited tile has no weight to vary.
        rng = np.random.default_rng(0)
        probe = linear_player(self.task, features, rng.normal(size=features.size))
        states = rng.uniform(MountainCar.low, MountainCar.high, (VELOCITY_PROBE_COUNT, 2))
        try:
            # Most features show their dependence in the first few states.
            return all(
                np.array_equal(probe.values(part), probe.values(part * [1, 0])) for part in np.split(states, [8])
            )
        except Exception:  # The user's formula or function may be undefined in states that the car never visits.
            return False

    def on_measure(self, returns: np.ndarray) -> np.ndarray:
        return -returns

    def optimal(self) -> Player:
        return optimal_car()
