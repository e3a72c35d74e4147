"""The causes of a poor result that a judge can establish, and the advice that all games share."""

from arcade_rl import options
from arcade_rl.errors import IN_PLACE_ADVICE
from arcade_rl.settings.model import Settings

UNCHANGED_WEIGHTS = "unchanged-weights"
NO_ROUND = "no-round"
FEATURES = "features"
NO_REWARD = "no-reward"


def describe_no_learning(settings: Settings, cause: str) -> str:
    """Return why the agent learned nothing, or "" unless `cause` is UNCHANGED_WEIGHTS or NO_ROUND."""
    name, values = options.split(settings.algorithm)
    if cause == NO_ROUND:
        return (
            f"Nothing was learned, because training stopped before the first round of {values.get('round')} steps "
            "was complete. Raise episodes, or lower the round option."
        )
    if cause != UNCHANGED_WEIGHTS:
        return ""
    if not settings.episodes:
        return "θ never changed, because episodes is 0."
    if "signature" in values:
        return f"θ never changed. The rule {name!r} {IN_PLACE_ADVICE} If it does, every update was 0."
    return (
        "θ never changed: no update had both a non-zero error and a non-zero feature. Check the rewards and features."
    )


def suggest_tuning(settings: Settings) -> str:
    """Return the advice for a poor result of unknown cause. It names only settings that the algorithm uses."""
    name, values = options.split(settings.algorithm)
    if "signature" in values:
        return f"Check the rule {name!r} with arcade_rl.check_algorithm, then try more episodes or another alpha."
    changes = "more episodes" if "round" in values and name != "dqn" else "more episodes or another alpha"
    family, family_values = options.split(settings.features)
    if family == options.SHEET or "signature" in family_values:
        return f"Your features may be the limit: add or change some, or try {changes}."
    return f"Try {changes}."
