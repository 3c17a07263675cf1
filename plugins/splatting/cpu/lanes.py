"""Sixteen floats as one Numba value, so that a kernel's SIMD does not hang on what LLVM can prove of a loop.

Lanes add, subtract, multiply and divide with each other and with numbers. LLVM splits them on narrower CPUs.
"""

import operator
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
Lanes = Any  # in annotations
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INT, _BYTES = ir.IntType(32), ir.IntType(8).as_pointer()
_FAST = ("contract", "reassoc", "nsz")


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


_LANES = LanesType()


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _widened(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    first = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.float32), _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, WIDTH)(None))


def _on_lanes(emit: Callable[..., Any], *kinds: Any, result: Any = _LANES) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_widened(context, builder, *pair) for pair in zip(values, kinds, strict=True)))

    return result(*kinds), generate


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """From a contiguous float32 array, at a flat index that is not checked."""
    return _LANES(array, types.intp), lambda *call: call[1].load(_address(*call), align=4, typ=_VECTOR)


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, _LANES), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, *[_INT] * 3])
        address = builder.bitcast(_address(context, builder, signature, values), _BYTES)
        for_reading_data = map(_INT, (0, 3, 1))
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), [address, *for_reading_data])

    return types.void(array, types.intp), generate


@intrinsic
def filled(_: Any, number: Any) -> Any:
    return _on_lanes(lambda builder, value: value, number)


@intrinsic
def counting(_: Any) -> Any:
    """0, 1, ..., 15."""
    return _on_lanes(lambda builder: _VECTOR([float(lane) for lane in range(WIDTH)]))


@intrinsic
def choose(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then` if `left` > `right`, else `otherwise`."""

    def emit(builder: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), yes, no)

    return _on_lanes(emit, left, right, then, otherwise)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        signature = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        reduce = builder.module.declare_intrinsic(f"llvm.vector.reduce.fadd.v{WIDTH}f32", fnty=signature)
        return builder.call(reduce, [ir.FloatType()(0), value], fastmath=_FAST)

    return _on_lanes(emit, lanes, result=types.float32)


@intrinsic
def totals(_: Any, many: Any) -> Any:
    """Of a tuple of Lanes: each one's total in a lane of its own, in fewer steps than `total` takes for them all."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        even, odd = (ir.VectorType(_INT, WIDTH)(list(range(first, 2 * WIDTH, 2))) for first in (0, 1))
        level = [builder.extract_value(values[0], index) for index in range(len(many))]
        for _ in range(WIDTH.bit_length() - 1):
            pairs = zip_longest(level[::2], level[1::2], fillvalue=_VECTOR(None))
            level = [builder.fadd(*(builder.shuffle_vector(a, b, half) for half in (even, odd))) for a, b in pairs]
        return level[0]

    return _LANES(many), generate


def _define(instruction: str, *operators: Any) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _on_lanes(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FAST), left, right)

    def resolve(left, right):  # type: ignore[no-untyped-def]  # Numba wants the lambda's very signature
        return (lambda left, right: apply(left, right)) if _LANES in (left, right) else None

    for symbol in operators:
        overload(symbol, jit_options={"forceinline": True})(resolve)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
