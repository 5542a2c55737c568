"""Vectors for numba: `Lanes` is an LLVM vector, which LLVM maps onto AVX-512, AVX2 or NEON registers.

Lanes take `+ - * /` and comparisons, with other lanes or with a number on the right.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable

intrinsic: Any = _intrinsic  # typed as Any: callers do not pass the typing context
_LANE_INDEX = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_LANE_INDEX, len(picks)), picks))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    """Spread a number over all lanes, or change the precision of lanes."""
    vector = context.get_value_type(wanted)
    if not isinstance(given, Lanes):
        number = context.cast(builder, value, given, wanted.dtype)
        single = builder.insert_element(ir.Constant(vector, ir.Undefined), number, _LANE_INDEX(0))
        return _shuffle(builder, single, single, [0] * wanted.width)
    if given == wanted:
        return value
    widening = given.dtype.bitwidth < wanted.dtype.bitwidth
    return builder.fpext(value, vector) if widening else builder.fptrunc(value, vector)


def _address(context: Any, builder: Any, signature: Any, args: Any, held: Any) -> Any:
    # Code on lanes is vectorised already. Left alone, LLVM would unroll its short loops at great cost.
    builder.function.attributes.add("optsize")
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    ]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, context.get_value_type(held).as_pointer())


def _define_operator(operation: Callable[..., Any], emit: Callable[..., Any], compares: bool = False) -> None:
    def typer(left: Any, right: Any) -> Lanes | None:
        if not isinstance(left, Lanes):
            return None
        return Lanes(types.boolean, left.width) if compares else left

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = signature.args
        return emit(builder, args[0], _as_lanes(context, builder, args[1], right, left))

    type_callable(operation)(lambda context: typer)
    lower_builtin(operation, Lanes, types.Any)(lower)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    # "contract" lets LLVM fuse a multiplication with the addition that follows it.
    return lambda builder, left, right: getattr(builder, instruction)(left, right, flags=["contract"])


_define_operator(operator.add, _arithmetic("fadd"))
_define_operator(operator.sub, _arithmetic("fsub"))
_define_operator(operator.mul, _arithmetic("fmul"))
_define_operator(operator.truediv, _arithmetic("fdiv"))
_define_operator(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), compares=True)
_define_operator(operator.le, lambda builder, a, b: builder.fcmp_ordered("<=", a, b), compares=True)
_define_operator(operator.eq, lambda builder, a, b: builder.icmp_signed("==", a, b), compares=True)
_define_operator(operator.ne, lambda builder, a, b: builder.icmp_signed("!=", a, b), compares=True)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """`width` neighbours along the last axis, starting at the tuple `index`."""
    lanes = Lanes(array.dtype, width.literal_value)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, lanes), align=4)

    return lanes(array, index, width), lower


@intrinsic(prefer_literal=True)
def load_rest(_: Any, array: Any, index: Any, width: Any) -> Any:
    """The same at the end of a row of floats. Lanes past it are zero, and their memory is not touched."""
    lanes = Lanes(array.dtype, width.literal_value)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        end = builder.extract_value(
            context.make_array(array)(context, builder, args[0]).shape, array.ndim - 1
        )
        left = builder.sub(end, builder.extract_value(args[1], array.ndim - 1))
        bound = _as_lanes(context, builder, left, types.intp, Lanes(types.intp, lanes.width))
        inside = builder.icmp_signed("<", ir.Constant(bound.type, list(range(lanes.width))), bound)
        zeros = ir.Constant(context.get_value_type(lanes), None)
        given = [_address(context, builder, signature, args, lanes), _LANE_INDEX(4), inside, zeros]
        kind = ir.FunctionType(zeros.type, [each.type for each in given])
        name = f"llvm.masked.load.v{lanes.width}f{array.dtype.bitwidth}.p0"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), given)

    return lanes(array, index, width), lower


@intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` for a tuple of places that are not negative, which numba would test each time."""
    return array.dtype(array, index), lambda context, builder, signature, args: builder.load(
        _address(context, builder, signature, args, array.dtype)
    )


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to fetch a value that will soon be read."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        given = [_address(context, builder, signature, args, types.int8), *map(_LANE_INDEX, (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in given])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), given)

    return types.void(array, index), lower


@intrinsic
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    lanes = Lanes(array.dtype, values.width)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        converted = _as_lanes(context, builder, args[2], values, lanes)
        builder.store(converted, _address(context, builder, signature, args, lanes), align=4)

    return types.void(array, index, values), lower


@intrinsic(prefer_literal=True)
def spread(_: Any, value: Any, dtype: Any, width: Any) -> Any:
    """A number in every lane, or lanes in another precision."""
    lanes = Lanes(dtype.dtype, width.literal_value)
    return lanes(value, dtype, width), lambda context, builder, _, args: _as_lanes(
        context, builder, args[0], value, lanes
    )


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(args[0], _as_lanes(context, builder, args[1], chosen, otherwise), args[2])

    return otherwise(mask, chosen, otherwise), lower


def _folded(builder: Any, values: Any, join: Callable[[Any, Any], Any]) -> Any:
    width = values.type.count
    while width := width // 2:
        values = join(*(_shuffle(builder, values, values, list(range(at, at + width))) for at in (0, width)))
    return builder.extract_element(values, _LANE_INDEX(0))


@intrinsic
def total(_: Any, values: Any) -> Any:
    return values.dtype(values), lambda _, builder, __, args: _folded(builder, args[0], builder.fadd)


@intrinsic
def largest(_: Any, values: Any) -> Any:
    return values.dtype(values), lambda _, builder, __, args: _folded(
        builder, args[0], lambda a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a)
    )


@intrinsic
def root(_: Any, values: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0].type
        name = f"llvm.sqrt.v{values.width}f{values.dtype.bitwidth}"
        sqrt = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector]), name)
        return builder.call(sqrt, args)

    return values(values), lower


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A comparison as an integer, with lane 0 in the lowest bit."""
    return types.int64(mask), lambda _, builder, __, args: builder.zext(
        builder.bitcast(args[0], ir.IntType(mask.width)), ir.IntType(64)
    )


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], cgutils.true_bit)


@intrinsic
def is_single(_: Any, array: Any) -> Any:
    """Whether the array is float32: a constant, so that the other branch is compiled away."""
    return types.boolean(array), lambda *_: ir.IntType(1)(array.dtype == types.float32)


@intrinsic
def has_wide_registers(_: Any) -> Any:
    """Whether the code is compiled for AVX-512, whose registers hold four times as much as any others."""
    return types.boolean(), lambda context, *_: ir.IntType(1)(
        "+avx512f" in context.codegen().magic_tuple()[2]
    )


@intrinsic
def transpose(_: Any, rows: Any, index: Any, tiles: Any, target: Any) -> Any:
    """Copy the 4 x 4 block at `index` to `target`, rows becoming columns."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def lines(array: Any, at: Any, values: Any) -> list[Any]:
            first = _address(context, builder, types.void(array, at), values, Lanes(array.dtype, 4))
            shape = context.make_array(array)(context, builder, values[0]).shape
            step = builder.lshr(builder.extract_value(shape, array.ndim - 1), ir.IntType(64)(2))
            return [builder.gep(first, [builder.mul(step, step.type(line))]) for line in range(4)]

        given, wanted = Lanes(rows.dtype, 4), Lanes(tiles.dtype, 4)
        a, b, c, d = (
            _as_lanes(context, builder, builder.load(line, align=4), given, wanted)
            for line in lines(rows, index, args[:2])
        )
        top, bottom = _shuffle(builder, a, b, list(range(8))), _shuffle(builder, c, d, list(range(8)))
        for column, line in enumerate(lines(tiles, target, args[2:])):
            builder.store(_shuffle(builder, top, bottom, list(range(column, 16, 4))), line, align=4)

    return types.void(rows, index, tiles, target), lower
