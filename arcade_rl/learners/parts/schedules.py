"""α and ε as functions of the number of episodes finished."""

import math
from typing import Annotated, NamedTuple

from arcade_rl.compiling import compiled
from arcade_rl.options import Options, about

Start = Annotated[float, about("The value at the first episode", ge=0, le=1e6)]
Span = Annotated[int, about("The number of episodes that sets the pace", ge=1, le=10**12)]


@compiled
class Curve(NamedTuple):
    """One type for all schedules, so that changing one compiles nothing. Power 0 is the straight line."""

    start: float
    end: float
    span: float = 1.0
    power: float = 0.0

    def at(self, episode: int) -> float:
        progress = episode / self.span
        left = math.pow(1 + progress, -self.power) if self.power else max(1 - progress, 0.0)
        return self.end + (self.start - self.end) * left


class LinearSchedule(Options, frozen=True):
    start: Start = 0.1
    end: Annotated[float, about("The value from then on", ge=0, le=1e6)] = 0.0
    episodes: Span = 10_000

    def curve(self) -> Curve:
        return Curve(self.start, self.end, float(self.episodes))


class Harmonic(Options, frozen=True):
    start: Start = 0.5
    episodes: Span = 10_000

    def curve(self) -> Curve:
        return Curve(self.start, 0.0, float(self.episodes), 1.0)


class RobbinsMonro(Harmonic, frozen=True):
    power: Annotated[float, about("Above 0.5 and up to 1 gives Σα = ∞ and Σα² < ∞", gt=0.5, le=1)] = 0.7

    def curve(self) -> Curve:
        return Curve(self.start, 0.0, float(self.episodes), self.power)
