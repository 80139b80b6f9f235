"""Short vectors for numba kernels, which compile to the processor's SIMD instructions.

numba vectorises only loops of a simple shape, and the inner loops of the neighbour search are
not of that shape. Inside a kernel, a `Lanes` value is like a small numpy array that lives in
registers: it takes + - * < <= > and !=, with another of its kind or with a scalar on the right.
It works on any processor that numba does.

Each function's Python body says what it means, and runs when the JIT is switched off; kernels
get the instructions that its decorator names. Nothing here checks bounds. Kernels index with
unsigned integers, which spares numba its test for a negative index.

numba's cache watches only a kernel's own file. After changing this one, or an `inlined` function
that another module calls, delete `__pycache__`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba.extending
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numpy.typing import DTypeLike, NDArray

from ....jit import njit

# numba's interface for extensions has no type annotations.
extending: Any = numba.extending

WIDTH = 32
"""Lanes in a full vector."""
OCTET = 8
"""Lanes in a short one."""

Lanes: TypeAlias = NDArray[Any]
Index: TypeAlias = tuple[Any, ...]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_INT = ir.IntType(64)

signed = cast(Callable[[Any], int], np.int64)
"""Make an integer a plain int64: numba compiles a function anew for each kind, and each literal."""

# Kernels allocate nothing, so they need no reference counts.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls. It is cached, and releases the GIL."""
    compiled: _Function = njit(cache=True, nogil=True, **_OPTIONS)(function)
    return compiled


def inlined(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    compiled: _Function = njit(**options)(function)
    return compiled


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Like `np.empty`, but starting on a cache line, so that no vector straddles two."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % 64)


class _LanesType(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@numba.extending.register_model(_LanesType)
class _LanesModel(numba.extending.models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        vector = ir.VectorType(element, lanes.count)
        super().__init__(manager, lanes, vector)  # type: ignore[no-untyped-call]


class _Call:
    """One use of an operation in a kernel, and the means to write its instructions."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.types, self.result = signature.args, signature.return_type
        # Loops over vectors are short and already parallel; unrolled, they run and compile slower.
        builder.function.attributes.add("optsize")

    def vectors(self, like: Any, first: int = 0) -> list[Any]:
        """Return the arguments as vectors of one type, with scalars copied into every lane."""
        vector = self.context.get_value_type(like)
        zeros = ir.VectorType(ir.IntType(32), like.count)(None)

        def spread(value: Any, kind: Any) -> Any:
            if isinstance(kind, _LanesType):
                return value
            scalar = self.context.cast(self.builder, value, kind, like.dtype)
            single = self.builder.insert_element(vector(None), scalar, ir.IntType(32)(0))
            return self.builder.shuffle_vector(single, single, zeros)

        return list(map(spread, self.values[first:], self.types[first:]))

    def address(self, element: Any) -> Any:
        """Point at an `element` in the first argument, a C array, at the second, an index."""
        context, builder, (values, index) = self.context, self.builder, self.values[:2]
        array, offset = context.make_array(self.types[0])(context, builder, values), _INT(0)
        for axis, kind in enumerate(self.types[1]):
            part = context.cast(builder, builder.extract_value(index, axis), kind, types.int64)
            offset = builder.add(
                builder.mul(offset, builder.extract_value(array.shape, axis)), part
            )
        return builder.bitcast(builder.gep(array.data, [offset]), element.as_pointer())

    def llvm(self, name: str, *values: Any) -> Any:
        """Call one of LLVM's own functions, whose result is of the first value's type."""
        shape = ir.FunctionType(values[0].type, [value.type for value in values])
        function = self.builder.module.declare_intrinsic(f"llvm.{name}", fnty=shape)
        return self.builder.call(function, values)


def _compiles_to(
    result: Callable[..., Any], emit: Callable[[_Call], Any], first: Any = _LanesType
) -> Callable[[_Function], _Function]:
    """Teach numba a function: its type from its arguments' types, and its instructions."""

    def register(function: _Function) -> _Function:
        extending.type_callable(function)(lambda _context: result)
        others = types.VarArg(types.Any)  # type: ignore[no-untyped-call]
        lower = extending.lower_builtin(function, first, others)
        lower(lambda *use: emit(_Call(*use)))
        return function

    return register


def _load(call: _Call) -> Any:
    return call.builder.load(call.address(call.context.get_value_type(call.result)), align=4)


def _store(call: _Call) -> Any:
    call.builder.store(call.values[2], call.address(call.values[2].type), align=4)
    return call.context.get_dummy_value()


def _permuted(call: _Call) -> Any:
    builder, (lanes, order) = call.builder, call.values
    _, _, features = call.context.codegen().magic_tuple()
    if "+avx2" in features.split(",") and call.result.dtype.bitwidth == 32:
        # LLVM has no portable name for this instruction, which halves the time to build a tree.
        floats = builder.bitcast(lanes, ir.VectorType(ir.FloatType(), OCTET))
        return builder.bitcast(call.llvm("x86.avx2.permps", floats, order), lanes.type)
    result = lanes
    for lane in map(ir.IntType(32), range(lanes.type.count)):
        value = builder.extract_element(lanes, builder.extract_element(order, lane))
        result = builder.insert_element(result, value, lane)
    return result


def _where(call: _Call) -> Any:
    return call.builder.select(call.values[0], *call.vectors(call.result, first=1))


def _compare(builder: Any, symbol: str, a: Any, b: Any) -> Any:
    integers = isinstance(a.type.element, ir.IntType)
    return (builder.icmp_signed if integers else builder.fcmp_ordered)(symbol, a, b)


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, "<", a, b), a, b)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, ">", a, b), a, b)


def _fold(call: _Call, combine: Callable[[Any, Any, Any], Any]) -> Any:
    builder, value = call.builder, call.values[0]
    while half := value.type.count // 2:
        positions = ir.VectorType(ir.IntType(32), half)
        lower, upper = positions(list(range(half))), positions(list(range(half, 2 * half)))
        halves = (builder.shuffle_vector(value, value, part) for part in (lower, upper))
        value = combine(builder, *halves)
    return builder.extract_element(value, ir.IntType(32)(0))


def _bits(call: _Call) -> Any:
    packed = call.builder.bitcast(call.values[0], ir.IntType(call.types[0].count))
    return call.builder.zext(packed, _INT)


def _sqrt(call: _Call) -> Any:
    return call.llvm(f"sqrt.v{call.result.count}f{call.result.dtype.bitwidth}", *call.values)


def _ceiling(call: _Call) -> Any:
    return call.context.get_constant(call.result, float(np.finfo(call.result.name).max))


def _bit_count(call: _Call) -> Any:
    return call.llvm("ctpop.i64", *call.values)


def _lowest_bit(call: _Call) -> Any:
    return call.llvm("cttz.i64", *call.values, ir.IntType(1)(1))


@_compiles_to(lambda array, index: _LanesType(array.dtype, WIDTH), _load, types.Array)
def load(array: NDArray[Any], index: Index) -> Lanes:
    """Read WIDTH consecutive values."""
    return np.array(array[index[:-1]][index[-1] :][:WIDTH])


@_compiles_to(lambda array, index: _LanesType(array.dtype, OCTET), _load, types.Array)
def load_octet(array: NDArray[Any], index: Index) -> Lanes:
    """Read OCTET consecutive values."""
    return load(array, index)[:OCTET]


@_compiles_to(lambda array, index, lanes: types.none, _store, types.Array)
def store(array: NDArray[Any], index: Index, lanes: Lanes) -> None:
    """Write consecutive values of the array's own type."""
    array[index[:-1]][index[-1] :][: len(lanes)] = lanes


@_compiles_to(lambda array: array.dtype, _ceiling, types.Array)
def ceiling(array: NDArray[Any]) -> Any:
    """The greatest finite value that an array can hold. `np.finfo` is slow to compile."""
    return np.finfo(array.dtype).max


@_compiles_to(lambda lanes, value: lanes, lambda call: call.vectors(call.result)[1])
def filled(lanes: Lanes, value: Any) -> Lanes:
    """Make a vector like `lanes` with one value throughout."""
    return np.full_like(lanes, value)


@_compiles_to(lambda chosen, lanes, otherwise: lanes, _where)
def where(chosen: Lanes, lanes: Lanes, otherwise: Any) -> Lanes:
    return np.where(chosen, lanes, otherwise)


@_compiles_to(lambda a, b: a, lambda call: _lesser(call.builder, *call.vectors(call.result)))
def minimum(a: Lanes, b: Any) -> Lanes:
    return np.where(a < b, a, b)


@_compiles_to(lambda a, b: a, lambda call: _greater(call.builder, *call.vectors(call.result)))
def maximum(a: Lanes, b: Any) -> Lanes:
    return np.where(a > b, a, b)


@_compiles_to(lambda lanes: lanes.dtype, lambda call: _fold(call, _lesser))
def smallest(lanes: Lanes) -> Any:
    return lanes.min()


@_compiles_to(lambda lanes: lanes.dtype, lambda call: _fold(call, _greater))
def largest(lanes: Lanes) -> Any:
    return lanes.max()


@_compiles_to(lambda lanes: lanes.dtype, lambda call: _fold(call, ir.IRBuilder.fadd))
def total(lanes: Lanes) -> Any:
    return lanes.sum()


@_compiles_to(lambda lanes, order: lanes, _permuted)
def permuted(lanes: Lanes, order: Lanes) -> Lanes:
    return lanes.take(order)


@_compiles_to(lambda lanes: lanes, _sqrt)
def sqrt(lanes: Lanes) -> Lanes:
    return np.asarray(np.sqrt(lanes))


@_compiles_to(lambda chosen: types.int64, _bits)
def bits(chosen: Lanes) -> int:
    """Pack the outcome of a comparison into an integer, with lane 0 as the lowest bit."""
    return sum(1 << int(lane) for lane in np.flatnonzero(chosen))


@_compiles_to(lambda mask: types.int64, _bit_count, types.int64)
def bit_count(mask: int) -> int:
    return mask.bit_count()


@_compiles_to(lambda mask: types.int64, _lowest_bit, types.int64)
def lowest_bit(mask: int) -> int:
    """Return the position of the lowest set bit; `mask &= mask - 1` then clears it."""
    return int(mask & -mask).bit_length() - 1


def _arithmetic(function: Callable[..., Any], on_floats: str, on_integers: str) -> None:
    def emit(call: _Call) -> Any:
        a, b = call.vectors(call.result)
        if isinstance(call.result.dtype, types.Float):
            return getattr(call.builder, on_floats)(a, b, flags=["contract"])
        return getattr(call.builder, on_integers)(a, b)

    _compiles_to(lambda a, b: a if isinstance(a, _LanesType) else None, emit)(function)


def _comparison(function: Callable[..., Any], symbol: str) -> None:
    def result(a: Any, b: Any) -> Any:
        return _LanesType(types.boolean, a.count) if isinstance(a, _LanesType) else None

    def emit(call: _Call) -> Any:
        return _compare(call.builder, symbol, *call.vectors(call.types[0]))

    _compiles_to(result, emit)(function)


_arithmetic(operator.add, "fadd", "add")
_arithmetic(operator.sub, "fsub", "sub")
_arithmetic(operator.mul, "fmul", "mul")
_comparison(operator.lt, "<")
_comparison(operator.le, "<=")
_comparison(operator.gt, ">")
_comparison(operator.ne, "!=")
