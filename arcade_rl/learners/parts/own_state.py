"""What a user's own rule is told of a step, and how its attributes are saved as plain data."""

import json
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from arcade_rl.errors import UsageError
from arcade_rl.kept import Arrays, Saved

NAME = "own_rule"


class DenseStep(NamedTuple):
    """Its arrays are fresh, so a rule may keep them."""

    phi: np.ndarray
    next_phi: np.ndarray
    """φ(s′, a′), or zeros at a true ending."""
    next_values: np.ndarray
    """Q(s′, a) for each legal action, or zeros at a true ending."""
    reward: float
    discount: float
    alpha: float
    lam: float
    last: bool
    epsilon: float


class _NotData(Exception):
    pass


class KeptAttributes:
    """Without the rule's code, `learner` is None and the saved arrays are only handed on."""

    def __init__(self, learner: Any, label: str, theta: np.ndarray) -> None:
        self.learner, self._label, self._theta = learner, label, theta
        self._handed_on: Arrays = {}
        self._obstacle = ""

    def require(self) -> None:
        if self._obstacle:
            raise UsageError(
                f"This agent plays, but cannot go on training exactly: in its rule {self._label!r}, {self._obstacle}. "
                "A save holds only numbers, text and arrays, and lists, tuples and dictionaries of them."
            )

    def arrays(self) -> Arrays:
        if self.learner is None or self._obstacle:
            return self._handed_on
        arrays: Arrays = {}
        tree: dict[str, Any] = {"attributes": {}}
        try:
            for name, value in _attributes(self.learner).items():
                tree["attributes"][name] = self._encoded(value, arrays)
        except (_NotData, RecursionError) as error:
            arrays, tree = {}, {"obstacle": f"self.{name} holds {error if isinstance(error, _NotData) else 'itself'}"}
        return arrays | {NAME: np.frombuffer(json.dumps(tree).encode(), np.uint8)}

    def _encoded(self, value: Any, arrays: Arrays) -> Any:
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc":
            if np.may_share_memory(value, self._theta):
                raise _NotData("theta itself, not a copy")
            # An array that is held twice is still one array after loading.
            key = next((key for key, array in arrays.items() if array is value), f"{NAME}_{len(arrays)}")
            arrays[key] = value if isinstance(value, np.ndarray) else np.array(value)
            return ["array" if isinstance(value, np.ndarray) else "number", key]
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) in (list, tuple, dict, deque, DenseStep):
            items = [self._encoded(item, arrays) for item in (value.items() if type(value) is dict else value)]
            return [type(value).__name__, items, getattr(value, "maxlen", None)]
        raise _NotData(f"a {type(value).__name__}")

    def restore(self, saved: Saved) -> None:
        self._handed_on = {name: array for name, array in saved.items() if name.startswith(NAME)}
        tree = json.loads(saved[NAME].tobytes())
        self._obstacle = str(tree.get("obstacle", ""))[:200]
        if self.learner is not None and not self._obstacle:
            arrays = {name: array.copy() for name, array in self._handed_on.items()}
            for name, value in tree["attributes"].items():
                if name.startswith("__") or callable(getattr(type(self.learner), name, None)):
                    raise ValueError("its rule's attributes are impossible")
                object.__setattr__(self.learner, name, _decoded(value, arrays))


def _attributes(learner: Any) -> dict[str, Any]:
    """As pickling would see them, slots included."""
    state = object.__getstate__(learner)
    return {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state or {}  # type: ignore[return-value]


def _decoded(tree: Any, arrays: Arrays) -> Any:
    if not isinstance(tree, list):
        return tree
    if tree[0] in ("array", "number"):
        return arrays[tree[1]] if tree[0] == "array" else arrays[tree[1]][()]
    items = [_decoded(item, arrays) for item in tree[1]]
    kinds: dict[str, Any] = {"list": list, "tuple": tuple, "dict": dict, "DenseStep": DenseStep._make}
    return deque(items, tree[2]) if tree[0] == "deque" else kinds[tree[0]](items)
