"""Running the Python files that a user names with --plugin. Nothing else ever causes code to be loaded."""

import linecache
import re
import sys
import types
from pathlib import Path
from typing import NamedTuple

from arcade_rl import extras
from arcade_rl.errors import ArcadeError, UsageError, convert_exit, describe
from arcade_rl.options import GYM
from arcade_rl.paths import Typed, expanded
from arcade_rl.registry import ALGORITHMS, FEATURES


class Plugin(NamedTuple):
    """It holds the source, so that workers run the very same code even if the file is edited or they cannot see it."""

    path: Path
    source: bytes


loaded: list[Plugin] = []
provided: set[str] = set()
"""The names of the features, rules and Gymnasium tasks that they registered."""


def load(path: Typed) -> None:
    try:
        source = expanded(path).read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read the plug-in {path}: {error.strerror}.") from None
    run(Plugin(expanded(path).resolve(), source))


def run(plugin: Plugin) -> None:
    if plugin in loaded:
        return
    if re.search(rb"^(import|from) gymnasium", plugin.source, re.MULTILINE):
        extras.require("gym", f"The plug-in {plugin.path.name}")
    before, module = _registered(), types.ModuleType(plugin.path.stem)
    # It can import its neighbours, as a script can, but must not take the place of a library with the same name.
    sys.path.append(str(plugin.path.parent))
    if module.__name__ in sys.modules or module.__name__ in sys.stdlib_module_names:
        module.__name__ = f"plugin_{len(loaded)}"
    module.__file__, sys.modules[module.__name__] = str(plugin.path), module
    try:
        lines = plugin.source.decode("utf-8-sig", "replace").splitlines(keepends=True)
        linecache.cache[module.__file__] = len(plugin.source), None, lines, module.__file__
        exec(compile(plugin.source, module.__file__, "exec"), vars(module))
    except SystemExit as error:
        raise ArcadeError(f"The plug-in {plugin.path.name} failed. {convert_exit(error)}") from error
    except Exception as error:
        raise ArcadeError(f"The plug-in {plugin.path.name} failed. {describe(error, with_line=True)}") from error
    loaded.append(plugin)
    provided.update(_registered() - before)


def _registered() -> set[str]:
    tasks = sys.modules["gymnasium"].registry if "gymnasium" in sys.modules else ()
    return {*FEATURES, *ALGORITHMS, *(GYM + name for name in tasks)}
