"""Reinforcement learning with function approximation. Names load on first use, so importing is instant."""

import pkgutil
from typing import TYPE_CHECKING, Any

from arcade_rl.errors import ArcadeError, DivergedError, SaveError, UsageError

if TYPE_CHECKING:
    from arcade_rl.agent import Agent, load, register_algorithm, register_features, train
    from arcade_rl.lab.checking import check_algorithm
    from arcade_rl.lab.compare import compare
    from arcade_rl.lab.figures import figure
    from arcade_rl.lab.fitting import fit
    from arcade_rl.lab.prediction import predict
    from arcade_rl.lab.sweep import sweep

_HOMES = {
    "Agent": "agent",
    "load": "agent",
    "register_algorithm": "agent",
    "register_features": "agent",
    "check_algorithm": "lab.checking",
    "train": "agent",
    "compare": "lab.compare",
    "figure": "lab.figures",
    "fit": "lab.fitting",
    "predict": "lab.prediction",
    "sweep": "lab.sweep",
}

__all__ = [
    "Agent",
    "ArcadeError",
    "DivergedError",
    "SaveError",
    "UsageError",
    "check_algorithm",
    "compare",
    "figure",
    "fit",
    "load",
    "predict",
    "register_algorithm",
    "register_features",
    "sweep",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'arcade_rl' has no attribute {name!r}")
    return pkgutil.resolve_name(f"arcade_rl.{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
