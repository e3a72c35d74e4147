"""A training screen in a known state, as a lesson's step describes it."""

import math
from typing import Annotated, Any, Literal

from arcade_rl import options
from arcade_rl.app.work.open_run import PACES
from arcade_rl.errors import MissingExtraError, UsageError
from arcade_rl.options import Options, about
from arcade_rl.settings import presets
from arcade_rl.settings.config import check_keys


class Staging(Options, frozen=True):
    """A step's other keys are the settings of `train`."""

    pause_at_episode: Annotated[int, about("It pauses once this many episodes are finished", ge=0, le=10**9)] = 0
    pause_at_step: Annotated[int, about("It pauses on this step, counted from the start", ge=0, le=10**12)] = 0
    speed: Annotated[int, about("Steps a second on the way there; 0 for flat out", ge=0, le=10**9)] = 0
    map: Annotated[Literal["policy", "optimal", "error", "lag"], about("What the map of states shows")] = "policy"
    show: Annotated[Literal["features", "traces", "data", "all", "nothing"], about("What is drawn on it")] = "features"
    inspector: Annotated[bool, about("Whether the step inspector is open")] = False

    @property
    def pace(self) -> float:
        """The nearest stop of the speed slider."""
        return min(PACES, key=lambda pace: abs(math.log(pace / self.speed))) if self.speed else math.inf


def read_staging(game: str, keys: dict[str, Any]) -> dict[str, Any]:
    own = options.options_of(Staging)
    check_keys(settings := {key: value for key, value in keys.items() if key not in own}, *own)
    if options.plain(settings.get("game", game)) != game:
        raise UsageError(f"The screen {game} cannot show the game {str(settings['game'])[:60]!r}.")
    staging = options.build(Staging, {key: keys[key] for key in own if key in keys}, "key")
    chosen = {"seed": 0, **settings, "game": game}
    try:
        resolved = presets.resolve(chosen)
        if resolved.features:
            resolved.family(resolved.task())
    except MissingExtraError:
        pass  # The rest of the lesson can still be given, and this step says what it needs.
    return {"chosen": {key: options.spell(value) for key, value in chosen.items()}, "staging": staging}
