"""Translating the functions that a kernel calls. This is the one file that uses private parts of Numba.

Left to itself, Numba optimises each function and turns it into machine code, and then does both again for each of its
callers in turn. Here they are only translated, so that the work is done once, for the whole kernel.
"""

import functools
from collections.abc import Callable
from typing import Any

from numba.core import codegen, compiler
from numba.core.registry import cpu_target

from arcade_rl.compiling.parts import INLINED


class _Unfinished(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@functools.cache
def callee(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model, flags.forceinline = "numpy", INLINED.get(function, True)
    flags.nrt = False  # Parts never allocate, and counting references would cost more than the learning.
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _Unfinished(target.codegen(), function.__qualname__)
    return compiler.compile_extra(typing, target, function, arguments, None, flags, {}, library=library)


def call(function: Callable[..., Any], context: Any, builder: Any, signature: Any, values: Any) -> Any:
    translated = callee(function, signature.args)
    context.add_linking_libs([translated.library])
    return context.call_internal(builder, translated.fndesc, translated.signature, values)
