"""An agent's weights and history as tables."""

import os
from pathlib import Path

import numpy as np

from arcade_rl.agent import Agent
from arcade_rl.lab import files
from arcade_rl.storage.slot import Slot


def claim(stem: Path, force: bool) -> list[Slot]:
    return files.claim(stem.parent, (f"{stem.name}-weights.csv", f"{stem.name}-history.csv"), force)


def write_tables(agent: Agent, stem: str | os.PathLike[str], force: bool = False) -> list[Path]:
    """Write STEM-weights.csv and STEM-history.csv."""
    weights, history = claim(Path(stem), force)
    run, features = agent.run, agent.run.features
    actions = run.task.actions if features and features.per_action else ("",)
    # Zeros are left out: most of a table's weights belong to boards that cannot occur, and spare slots have no name.
    flat = agent.weights.ravel()
    rows = (
        (index, features.name(index) if features else "", actions[index % len(actions)], flat[index])
        for index in map(int, np.flatnonzero(flat))
    )
    weights.write(files.as_csv(("index", "feature", "action", "weight"), rows))
    last = np.minimum(np.arange(1, len(agent.history) + 1) * run.history.block, run.episodes)
    starts = np.where(run.usual_starts(), "usual", "random" if run.history.block == 1 else "mixed")
    history.write(files.as_csv(("episode", "return", "start"), zip(last, agent.history, starts, strict=True)))
    return [weights.path, history.path]
