"""Starting the kind of run that the settings call for."""

from typing import Any

from arcade_rl.learners.parts.batch_method import BatchMethod
from arcade_rl.paths import Typed
from arcade_rl.settings import presets
from arcade_rl.settings.model import Settings
from arcade_rl.training.batch_run import BatchRun
from arcade_rl.training.online_run import OnlineRun
from arcade_rl.training.run import Run
from arcade_rl.training.snapshot_run import SnapshotRun


def start(settings: Settings) -> Run:
    if isinstance(method := settings.method(), BatchMethod):
        return BatchRun(settings)
    return SnapshotRun(settings) if method.trial_every else OnlineRun(settings)


def start_chosen(config: Typed | None = None, **chosen: Any) -> Run:
    """A run of what the user chose, which knows where each of its settings came from."""
    settings, sources = presets.resolve_layers(presets.user_layers(config, **chosen))
    run = start(settings)
    run.sources = sources
    return run
