"""The best possible return in one of Gymnasium's small tasks, by dynamic programming on the model that it publishes."""

from typing import Any

import numpy as np

TRUSTED = "gymnasium.envs.toy_text."
"""Another task's attribute `P` might mean anything, and a wrapper might change the rewards."""


def optimal_return(task: Any) -> float | None:
    spec = getattr(task, "spec", None)
    if (
        not (spec and str(spec.entry_point).startswith(TRUSTED))
        or spec.additional_wrappers
        or spec.kwargs.get("fickle_passenger")
    ):
        return None
    with task.make() as env:
        model, starts = getattr(env.unwrapped, "P", None), getattr(env.unwrapped, "initial_state_distrib", None)
    if model is None or starts is None:
        return None
    actions = len(task.actions)
    outcomes = [
        (state * actions + action, *each) for state in model for action in model[state] for each in model[state][action]
    ]
    choice, chance, following, reward, ended = map(np.array, zip(*outcomes, strict=True))
    values = np.zeros(len(model))
    for _ in range(task.time_limit):
        expected = np.bincount(choice, chance * (reward + values[following] * ~ended), len(model) * actions)
        values = expected.reshape(-1, actions).max(axis=1)
    return float(starts @ values)
