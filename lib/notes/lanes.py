"""Arithmetic on `LANES` float32 numbers at once, for the note networks' compiled loops.

numba vectorises a simple loop, but cannot keep a row of sums in registers from one pass to the
next. `load` gives a value that stays there: it takes + - * / with its like or with a number, and
LLVM turns that into this processor's vector instructions. Nothing checks bounds, so the last axis
of an array that is loaded or stored must be contiguous, and as long as `whole` says.
"""

import ctypes
import math
import operator
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable

from lib.base.arrays import Array

# Two registers' worth, on the processor that numba compiles for and files its cache under.
LANES = 32 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 16
CACHE_LINE, LARGE = 64, 2**20  # bytes
_SPARE: ContextVar[dict[int, list[Array]]] = ContextVar("spare")  # by the log of their size
# An intrinsic is called without its first argument, which numba's annotations do not say.
intrinsic: Any = numba.extending.intrinsic


def compiled(function: Callable[..., Any]) -> Any:
    """Compiled at its first call, and kept on disk if there is a folder that can be written."""
    dispatcher = numba.njit(function, nogil=True, fastmath={"contract"})
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return dispatcher


def suits(tensor: torch.Tensor) -> bool:
    """Whether the compiled loops can work on it."""
    return tensor.device.type == "cpu" and tensor.dtype == torch.float32


def whole(count: int) -> int:
    """`count`, rounded up to a multiple of `LANES`."""
    return count + -count % LANES


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Inside, in this thread, a large array from `empty` takes over the memory of one that is gone.

    Memory that goes back to the system at every step takes as long to get again as the step itself.
    """
    token = _SPARE.set(defaultdict(list))
    try:
        yield
    finally:
        _SPARE.reset(token)


def _memory(size: int) -> Array:
    if size < LARGE or (spare := _SPARE.get(None)) is None:
        return np.empty(size, np.uint8)
    blocks = spare[size.bit_length()]
    block = blocks.pop() if blocks else np.empty(2 ** size.bit_length(), np.uint8)
    # Unlike a slice of the block, this lives for as long as any view of it does.
    lent = np.frombuffer(block.data, np.uint8)
    weakref.finalize(lent, blocks.append, block)
    return lent


def empty(*shape: int) -> Array:
    """A float32 array that starts on a cache line, so that no register straddles two."""
    memory = _memory(4 * int(math.prod(shape)) + CACHE_LINE)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))
    return np.ndarray(shape, np.float32, memory, offset=-address % CACHE_LINE)


def zeros(*shape: int) -> Array:
    array = empty(*shape)
    array.fill(0)
    return array


def padded(values: Array) -> Array:
    """A copy that can be loaded: zeros fill its last axis to whole lanes."""
    *rows, columns = values.shape
    copy = zeros(*rows, whole(columns))
    copy[..., :columns] = values
    return copy


class _Lanes(types.Type):
    """numba's type for what `load` gives. LLVM's is `_VECTOR`."""


_LANES, _VECTOR = _Lanes("lanes"), ir.VectorType(ir.FloatType(), LANES)
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _vectors(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments as vectors. A single number goes into every lane."""
    vectors, first = [], ir.IntType(32)(0)
    for value, kind in zip(arguments, signature.args, strict=True):
        if kind != _LANES:
            number = context.cast(builder, value, kind, types.float32)
            one = builder.insert_element(_VECTOR(None), number, first)
            value = builder.shuffle_vector(one, one, ir.VectorType(first.type, LANES)(None))
        vectors.append(value)
    return vectors


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of `array[index]`, where those are the first two arguments."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = context.cast(
        builder, arguments[1], index_type, types.UniTuple(types.intp, len(index_type))
    )
    first = cgutils.get_item_pointer(
        context, builder, array_type, array, cgutils.unpack_tuple(builder, index)
    )
    return builder.bitcast(first, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that start at `array[index]`."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=4)

    return (_LANES(array, index), emit) if array.dtype == types.float32 else None


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return (types.void(array, index, _LANES), emit) if array.dtype == types.float32 else None


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """`number` in every lane."""
    return _LANES(number), lambda *call: _vectors(*call)[0]


def _choice(comparison: str) -> Any:
    def choose(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        def emit(context: Any, builder: Any, *call: Any) -> Any:
            a, b, *options = _vectors(context, builder, *call)
            return builder.select(builder.fcmp_ordered(comparison, a, b), *options)

        return _LANES(left, right, then, otherwise), emit

    return intrinsic(choose)


# In each lane, `then if left > right else otherwise`, and the same for ==.
if_greater, if_equal = _choice(">"), _choice("==")


def _define(operation: Any, instruction: str) -> None:
    def emit(context: Any, builder: Any, *call: Any) -> Any:
        # "contract" lets a product and a sum become one instruction.
        return getattr(builder, instruction)(*_vectors(context, builder, *call), flags=["contract"])

    type_callable(operation)(lambda _: lambda a, b: _LANES if _LANES in (a, b) else None)
    for operands in (_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES):
        lower_builtin(operation, *operands)(emit)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@compiled
def multiply(a: Array, b: Array, out: Array, add: bool) -> None:
    """`out = a @ b`, or `out += a @ b`. With few rows, a call to BLAS takes twice as long."""
    last = len(a) - 1
    for column in range(0, b.shape[1], LANES):
        # Four rows share each load from `b`. The last row stands in for any past the end.
        for r0 in range(0, len(a), 4):
            r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
            s0 = s1 = s2 = s3 = spread(0)
            for k in range(a.shape[1]):
                lanes = load(b, (k, column))
                s0 += a[r0, k] * lanes
                s1 += a[r1, k] * lanes
                s2 += a[r2, k] * lanes
                s3 += a[r3, k] * lanes
            if add:
                s0 += load(out, (r0, column))
                s1 += load(out, (r1, column))
                s2 += load(out, (r2, column))
                s3 += load(out, (r3, column))
            store(out, (r0, column), s0)
            store(out, (r1, column), s1)
            store(out, (r2, column), s2)
            store(out, (r3, column), s3)


def _tanh_as_a_ratio(depth: int) -> tuple[tuple[float, ...], ...]:
    """Lambert's tanh(x) / x = 1 / (1 + x² / (3 + x² / (5 + ...))), as two polynomials in x²."""
    square = np.polynomial.Polynomial([0, 1])
    above, below = square**0, square**0 * (2 * depth - 1)
    for odd in range(2 * depth - 3, 0, -2):
        above, below = below, odd * below + square * above
    return tuple(tuple((each.coef / below.coef[0])[::-1].tolist()) for each in (above, below))


# Past 9, tanh is 1 in float32. Up to there, this depth leaves only the error of rounding.
_FLAT, (_ABOVE, _BELOW) = 9.0, _tanh_as_a_ratio(depth=15)


@numba.njit(forceinline=True, error_model="numpy")
def tanh(x: Any) -> Any:
    x = if_greater(x, _FLAT, _FLAT, if_greater(-_FLAT, x, -_FLAT, x))
    square, above, below = x * x, spread(_ABOVE[0]), spread(_BELOW[0])
    for power in range(1, len(_ABOVE)):
        above, below = above * square + _ABOVE[power], below * square + _BELOW[power]
    return x * above / below


@numba.njit(forceinline=True, error_model="numpy")
def sigmoid(x: Any) -> Any:
    return 0.5 + 0.5 * tanh(0.5 * x)
