"""Parts as Numba sees them: the address of their packed words. Numba's own types are left as they are."""

import functools
import hashlib
import inspect
import operator
import uuid
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global

from arcade_rl.compiling.callbacks import call_python
from arcade_rl.compiling.callees import call, callee
from arcade_rl.compiling.lane_types import LANE_ROWS
from arcade_rl.compiling.parts import ArrayKind, PartKind

WORD = ir.IntType(64)
_NUMBERS = {int: types.int64, float: types.float64, bool: types.boolean}


class PartType(types.Type):
    def __init__(self, kind: PartKind) -> None:
        self.kind = kind
        super().__init__(f"{kind.cls.__name__}_{hashlib.sha256(repr(kind).encode()).hexdigest()[:12]}")

    @property
    def key(self) -> PartKind:
        return self.kind


class ForwardArray(types.Array):
    """A field marked `Array`. No index counts from the end, which spares each look-up a test."""


extending.register_model(ForwardArray)(extending.models.ArrayModel)


def _index_forward(operation: Any, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (array, index, *rest), (data, place, *new) = signature.args, values
    unsigned = types.uintp if isinstance(index, types.Integer) else types.UniTuple(types.uintp, len(index))
    usual = signature.return_type(types.Array(array.dtype, array.ndim, "C"), unsigned, *rest)
    return context.get_function(operation, usual)(builder, [data, context.cast(builder, place, index, unsigned), *new])


for _index in (types.Integer, types.BaseTuple):
    for _operation, *_value in ((operator.getitem,), (operator.setitem, types.Any)):
        extending.lower_builtin(_operation, ForwardArray, _index, *_value)(
            functools.partial(_index_forward, _operation)
        )


def numba_type(kind: Any) -> Any:
    if isinstance(kind, PartKind):
        return PartType(kind)
    if isinstance(kind, ArrayKind):
        array = ForwardArray if kind.forward else types.Array
        return LANE_ROWS if kind.lanes else array(numba.from_dtype(kind.dtype), kind.dimensions, "C")
    if isinstance(kind, tuple):
        return types.Tuple(list(map(numba_type, kind)))
    return numba.typeof(np.random.default_rng(0)) if kind is np.random.Generator else _NUMBERS[kind]


@functools.cache
def _template(function: Callable[..., Any]) -> type:
    """How to type a call of this function or method, and how to make it."""
    extending.lower_builtin(function, types.VarArg(types.Any))(functools.partial(call, function))

    class Call(AbstractTemplate):
        key, this = function, None

        def generic(self, arguments: Any, keywords: Any) -> Any:
            given = (*filter(None, [self.this]), *map(types.unliteral, arguments))
            signature = callee(function, given).signature.replace(pysig=inspect.signature(function))
            return signature.as_method() if self.this else signature

    return Call


@functools.cache
def register_inlined(function: Callable[..., Any]) -> None:
    infer_global(function, types.Function(_template(function)))


@extending.register_model(PartType)
class _Address(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, part: PartType) -> None:
        super().__init__(manager, part, WORD.as_pointer())


@extending.unbox(PartType)
def _unbox(part: PartType, address: Any, c: Any) -> Any:
    return extending.NativeValue(c.builder.bitcast(c.pyapi.long_as_voidptr(address), WORD.as_pointer()))


@extending.infer_getattr
class _Members(AttributeTemplate):
    key = PartType

    def generic_resolve(self, part: PartType, name: str) -> Any:
        cls, fields = part.kind
        if name in cls._fields:
            return numba_type(fields[cls._fields.index(name)])
        return types.BoundFunction(_template(getattr(cls, name)), part) if hasattr(cls, name) else None


@extending.lower_getattr_generic(PartType)
def _field(context: Any, builder: Any, part: PartType, words: Any, name: str) -> Any:
    cls, fields = part.kind
    place = cls._fields.index(name)
    return _read(context, builder, fields[place], builder.gep(words, [WORD(_size(fields[:place]))], inbounds=True))


def _size(kind: Any) -> int:
    """In words, as `Packed` writes them."""
    if isinstance(kind, ArrayKind):
        return 1 + kind.dimensions
    return sum(map(_size, kind.fields if isinstance(kind, PartKind) else kind)) if isinstance(kind, tuple) else 1


def _read(context: Any, builder: Any, kind: Any, words: Any) -> Any:
    def word(place: int, of: Any = WORD) -> Any:
        loaded = builder.load(builder.bitcast(builder.gep(words, [WORD(place)], inbounds=True), of.as_pointer()))
        # A promise that the words never change, so that they are read once and not after every store.
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    result = numba_type(kind)
    if isinstance(kind, PartKind):
        return words
    if isinstance(kind, ArrayKind) and kind.lanes:
        return cgutils.pack_struct(builder, [word(0, ir.DoubleType().as_pointer()), word(1)])
    if isinstance(kind, ArrayKind):
        array = context.make_array(result)(context, builder)
        shape, strides = [word(1 + d) for d in range(kind.dimensions)], [WORD(kind.dtype.itemsize)]
        for length in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], length))
        data, itemsize = word(0, array.data.type), strides[-1]
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None)
        return array._getvalue()
    if isinstance(kind, tuple):
        items = [_read(context, builder, each, builder.gep(words, [WORD(n)])) for n, each in enumerate(kind)]
        return context.make_tuple(builder, result, items)
    return builder.trunc(word(0), ir.IntType(1)) if kind is bool else word(0, context.get_value_type(result))


# Handing arrays to Python needs the reference counts that the parts around this call do without.
@extending.overload(call_python, strict=False, jit_options={"_nrt": True})
def _call_python(*_: object) -> Callable[..., None]:
    def call(handle: int, number: int, first: np.ndarray, second: np.ndarray) -> None:
        with numba.objmode():
            call_python(handle, number, first, second)

    # Numba finds a function's Python constants by its name, which cached code from another process must not share.
    call.__qualname__ = f"call_{uuid.uuid4().hex}"
    return call
