"""Compiling a kernel with Numba, or loading it from the cache."""

import contextlib
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from arcade_rl.compiling import lane_types  # noqa: F401 (tells Numba of lanes)
from arcade_rl.compiling.cache import ANCHOR, cache_folder
from arcade_rl.compiling.manifests import Manifest
from arcade_rl.compiling.part_types import numba_type, register_inlined
from arcade_rl.compiling.parts import INLINED


def machine_code(function: Callable[..., Any], kinds: tuple[Any, ...], manifest: Manifest | None) -> Callable[..., Any]:
    """The result checks no types, and takes a part by its address. With no `manifest`, nothing is cached."""
    for inlined in list(INLINED):
        register_inlined(inlined)
    signature = tuple(map(numba_type, kinds))
    if manifest is not None:
        # Numba raises RuntimeError if it finds no directory for its cache.
        with contextlib.suppress(OSError, RuntimeError):
            return _compile_with_cache(function, signature, manifest)
    return _create_dispatcher(function, cache=False).compile(signature)


def _compile_with_cache(
    function: Callable[..., Any], signature: tuple[Any, ...], manifest: Manifest
) -> Callable[..., Any]:
    dispatcher = _create_dispatcher(_renamed(function, manifest.file_stem), cache=True)
    code_directory = Path(dispatcher.stats.cache_path)
    if not manifest.matches_files(code_directory):
        manifest.delete_code_files(code_directory)
    code = dispatcher.compile(signature)
    if dispatcher.stats.cache_misses:
        manifest.write_checksum(code_directory)
    return code


def _create_dispatcher(function: Callable[..., Any], cache: bool) -> Any:
    dispatcher = numba.njit(nogil=True, cache=cache, no_cfunc_wrapper=True, error_model="numpy")(function)
    _dispatchers.append(dispatcher)
    return dispatcher


_dispatchers: list[Any] = []
"""Machine code lives only as long as these do."""


def _renamed(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """A copy with cache files of its own, so that two processes that compile different variants never share one."""
    copy = types.FunctionType(function.__code__.replace(co_filename=str(cache_folder() / ANCHOR)), function.__globals__)
    copy.__qualname__ = name
    return copy
