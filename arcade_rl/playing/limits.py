"""The rule, time and memory that a Gomocup manager sets with INFO, and a search that keeps within them."""

import logging
import math
import re
import threading
import time

import numpy as np
import psutil

from arcade_rl.compiling import behind
from arcade_rl.compiling.kernels import Never, Variant, current_policy, following
from arcade_rl.errors import UsageError
from arcade_rl.playing import search
from arcade_rl.playing.tree import NODE
from arcade_rl.training.player import Player

RULE_NAMES = {1: "exactly five", 2: "continuous game", 4: "renju", 8: "caro"}
NUMERIC_KEYS = "timeout_turn", "timeout_match", "time_left", "max_memory"
DEFAULT_TURN_MILLISECONDS = 1000
EXPECTED_MOVE_COUNT = 20
"""The time that is left in a match is divided among this many moves."""
MARGIN_FRACTION = 0.1
MARGIN_SECONDS = 0.01
LOADING_MARGIN_SECONDS = 0.25
"""Reserved while another thread loads machine code, since that holds the GIL for long stretches."""
MEGABYTE = 2**20
MIN_FREE_BYTES = 8 * MEGABYTE
TREE_FRACTION = 0.5
"""Of the free memory. The rest is for temporary arrays, and for what the allocator keeps of earlier trees."""
LOADED_CODE_BYTES = 150 * MEGABYTE
COMPILER_BYTES = 260 * MEGABYTE
log = logging.getLogger("arcade_rl")


class Limits:
    def __init__(self) -> None:
        self._values: dict[str, int] = {}
        self._rule = "0"
        self._used_seconds = 0.0
        """Since the game began, or since the manager last sent time_left."""
        self._free_bytes = math.inf
        """Measured when max_memory changes. Later measurements would count freed trees, which the next one reuses."""
        self._is_interpreting = False

    def set_value(self, key: str, value: str) -> None:
        """Other keys are ignored, as the protocol asks."""
        if key == "rule":
            self._rule = value
        elif key in NUMERIC_KEYS and re.fullmatch(r"-?\d{1,20}", value):
            number = int(value)
            if key == "time_left":
                self.reset_clock()
            elif key == "max_memory" and number != self._values.get(key):
                self._free_bytes = number - psutil.Process().memory_info().rss if number > 0 else math.inf
            self._values[key] = number

    def reset_clock(self) -> None:
        self._used_seconds = 0.0

    def check_values(self) -> None:
        """Raise UsageError if the rule is not freestyle, or if max_memory cannot be met."""
        if not re.fullmatch("0+", self._rule):
            bits = int(self._rule) if re.fullmatch(r"\d{1,9}", self._rule) else 0
            names = ", ".join(name for bit, name in RULE_NAMES.items() if bits & bit) or "unknown"
            raise UsageError(f"rule {self._rule[:20]} ({names}) is not supported: expected rule 0 (freestyle)")
        if (shortfall := MIN_FREE_BYTES - self._free_bytes) > 0:
            limit = self._values["max_memory"]
            raise UsageError(f"max_memory {limit} is too small: expected at least {limit + int(shortfall)} bytes")

    def get_move_seconds(self) -> float:
        seconds = self._values.get("timeout_turn", DEFAULT_TURN_MILLISECONDS) / 1000
        if (match_milliseconds := self._values.get("timeout_match", math.inf)) > 0:
            remaining_seconds = self._values.get("time_left", match_milliseconds) / 1000 - self._used_seconds
            seconds = min(seconds, remaining_seconds / EXPECTED_MOVE_COUNT)
        return seconds * (1 - MARGIN_FRACTION) - MARGIN_SECONDS

    def search_position(self, player: Player, cells: np.ndarray) -> search.Found:
        """Search in plain Python if machine code, and the compiler that it may need, do not fit max_memory."""
        start_time = time.perf_counter()
        variant = search.variant(player)
        policy = current_policy()
        seconds = self.get_move_seconds()
        code_bytes = LOADED_CODE_BYTES
        if policy.compiles and not variant.code:
            # `is_cached` loads LLVM, which alone may exceed a small max_memory.
            is_cached = self._free_bytes >= code_bytes and variant.is_cached
            code_bytes += 0 if is_cached else COMPILER_BYTES
            if self._free_bytes >= code_bytes + MIN_FREE_BYTES:
                seconds -= LOADING_MARGIN_SECONDS
            else:
                self._start_interpreting(variant)
                policy = Never()
        tree_bytes = TREE_FRACTION * max(self._free_bytes - code_bytes * policy.compiles, MIN_FREE_BYTES)
        max_nodes = int(min(tree_bytes / NODE.itemsize, search.MOST_NODES))
        with following(policy):
            found = search.search(player, cells, seconds - (time.perf_counter() - start_time), max_nodes=max_nodes)
        self._used_seconds += time.perf_counter() - start_time
        return found

    def _start_interpreting(self, variant: Variant) -> None:
        """If the compiler and the loaded code fit only one at a time, fill the cache for a later move to load."""
        if self._is_interpreting:
            return
        self._is_interpreting = True
        if variant.ours and self._free_bytes >= COMPILER_BYTES + MIN_FREE_BYTES:
            threading.Thread(target=_fill_cache, args=(variant,), daemon=True).start()
        else:
            log.warning("max_memory %d has no room for machine code, so search is slow.", self._values["max_memory"])


def _fill_cache(variant: Variant) -> None:
    child = behind.Child(niceness=5)
    child.call(behind.compile_into_cache, variant.kernel, variant.kinds)
    child.stop()
