"""Lanes as Numba sees them: a vector of eight numbers, and a matrix whose rows are such vectors."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typeconv import Conversion

from arcade_rl.compiling.lanes import LANES, sum_of_lanes, summed

DOUBLE, INDEX = ir.DoubleType(), ir.IntType(32)
VECTOR = ir.VectorType(DOUBLE, LANES)


class LanesType(types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        """A number stands for itself in every lane, as it does in NumPy."""
        return Conversion.safe if other == types.float64 else None


class LaneRowsType(types.Type):
    pass


LANE_VECTOR, LANE_ROWS = LanesType("lanes"), LaneRowsType("rows of lanes")


@extending.register_model(LanesType)
class _Vector(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, VECTOR)


@extending.register_model(LaneRowsType)
class _Rows(extending.models.StructModel):
    def __init__(self, manager: Any, rows: LaneRowsType) -> None:
        super().__init__(manager, rows, [("data", types.CPointer(types.float64)), ("length", types.int64)])


@extending.lower_cast(types.Float, LanesType)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, number: Any) -> Any:
    first = builder.insert_element(VECTOR(ir.Undefined), number, INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INDEX, LANES)([0] * LANES))


def _operation(function: Any, result: Any, build: Callable[..., Any], *operands: Any) -> None:
    """Define `function` where an operand is made of lanes. `build` gets the builder and the operands, so typed."""
    ours = {LANE_VECTOR, LANE_ROWS}

    def typed(*given: Any) -> Any:
        fits = len(given) == len(operands) and (given[0] == operands[0] or operands == (LANE_VECTOR,) * 2)
        return result(*operands) if fits and ours.intersection(given) else None

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        built = build(builder, *values)
        return context.get_dummy_value() if result == types.none else built

    typers = {1: lambda a: typed(a), 2: lambda a, b: typed(a, b), 3: lambda a, b, c: typed(a, b, c)}
    extending.type_callable(function)(lambda context: typers[len(operands)])
    extending.lower_builtin(function, *operands)(lowered)


def _row(builder: Any, rows: Any, index: Any) -> Any:
    return builder.gep(builder.bitcast(builder.extract_value(rows, 0), VECTOR.as_pointer()), [index], inbounds=True)


def _abs(builder: Any, x: Any) -> Any:
    signature = ir.FunctionType(VECTOR, [VECTOR])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.fabs.v{LANES}f64"), [x])


def _load(builder: Any, rows: Any, index: Any) -> Any:
    return builder.load(_row(builder, rows, index), align=8)


def _store(builder: Any, rows: Any, index: Any, x: Any) -> Any:
    return builder.store(x, _row(builder, rows, index), align=8)


for _name, _build in (("add", ir.IRBuilder.fadd), ("sub", ir.IRBuilder.fsub), ("mul", ir.IRBuilder.fmul)):
    for _function in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _operation(_function, LANE_VECTOR, _build, LANE_VECTOR, LANE_VECTOR)
_operation(abs, LANE_VECTOR, _abs, LANE_VECTOR)
_operation(operator.getitem, types.float64, ir.IRBuilder.extract_element, LANE_VECTOR, types.int64)
_operation(operator.getitem, LANE_VECTOR, _load, LANE_ROWS, types.int64)
_operation(operator.setitem, types.none, _store, LANE_ROWS, types.int64, LANE_VECTOR)
_operation(len, types.int64, lambda builder, rows: builder.extract_value(rows, 1), LANE_ROWS)


@extending.overload(summed, strict=False, jit_options={"forceinline": True, "no_cfunc_wrapper": True})
def _summed(x: Any) -> Callable[..., float]:
    return sum_of_lanes if x == LANE_VECTOR else lambda x: x
