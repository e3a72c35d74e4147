"""Copy Gymnasium's registry to worker processes. An entry point may call `gymnasium.make` for any registered id."""

import contextlib
import functools
import pickle
import sys
from collections.abc import Callable
from typing import Any


def pickle_registry() -> tuple[tuple[bytes, ...], bool]:
    """Return a pickle of each spec that has one, and whether every spec has."""
    import gymnasium
    from joblib.externals.loky.backend.reduction import dumps

    pickles = []
    for spec in gymnasium.registry.values():
        with contextlib.suppress(Exception):  # Pickling runs the user's code, which may raise anything.
            pickles.append(bytes(dumps((spec, _get_main_objects(spec)))))
    return tuple(pickles), len(pickles) == len(gymnasium.registry)


def run_with_registry[Job, Result](pickles: tuple[bytes, ...], function: Callable[[Job], Result], job: Job) -> Result:
    _restore_registry(pickles)
    return function(job)


def _get_main_objects(spec: Any) -> dict[str, Any]:
    """Return what `spec`'s entry points name in the user's script or notebook, which a worker does not have."""
    entry_points = (str(each.entry_point).partition(":") for each in (spec, *spec.additional_wrappers))
    return {name: getattr(sys.modules[module], name) for module, _, name in entry_points if module == "__main__"}


@functools.lru_cache(1)
def _restore_registry(pickles: tuple[bytes, ...]) -> None:
    import gymnasium

    for content in pickles:
        with contextlib.suppress(ImportError):  # A cluster's worker may lack the package of an unrelated task.
            spec, main_objects = pickle.loads(content)
            vars(sys.modules["__main__"]).update(main_objects)
            gymnasium.registry[spec.id] = spec
