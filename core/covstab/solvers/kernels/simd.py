# mypy: disable-error-code="untyped-decorator"
"""A cache line at a time, for the kernels: eight numbers, or sixteen in float32.

The solver's loops are short (a column has some tens of neighbours), and there the compiler's own
vectorisation spends most of its time on set-up and remainders. So rows are padded to whole lines,
and the kernels `load`, combine and `store` whole lanes. LLVM maps these to whatever the processor has.

The rows are those of `pointers`, so nothing checks bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from covstab.solvers.kernels.pointers import address_of

LANES, SINGLE_LANES = 8, 16

_INT32 = ir.IntType(32)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int | None = None) -> None:
        self.dtype, self.count = dtype, count or (SINGLE_LANES if dtype == types.float32 else LANES)
        super().__init__(f"lanes({dtype}, {self.count})")


@register_model(_Lanes)
def _model(manager: Any, lanes: _Lanes) -> Any:
    element = manager.lookup(lanes.dtype).get_value_type()
    return models.PrimitiveModel(manager, lanes, ir.VectorType(element, lanes.count))


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT32, len(order)), order))


def _define(operation: Any, instruction: str) -> None:
    """Let `operation` take lanes on the right, and lanes or a number on the left."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, keywords: Any) -> Any:
            left, right = arguments
            if isinstance(right, _Lanes):
                return right(right if isinstance(left, _Lanes) else right.dtype, right)
            return None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        if left.type != right.type:
            left = _shuffle(builder, builder.insert_element(right, left, _INT32(0)), [0] * right.type.count)
        return getattr(builder, instruction)(left, right, flags=["contract"])

    infer_global(operation)(Template)
    lower_builtin(operation, types.Any, _Lanes)(build)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


@intrinsic
def zeros(typing: Any, like: Any) -> Any:
    """Zeros in the precision of the array `like`."""
    lanes = _Lanes(like.dtype)
    return lanes(like), lambda context, *_: context.get_constant_null(lanes)


@intrinsic
def lanes_of(typing: Any, like: Any) -> Any:
    """The number of lanes in the precision of the array `like`."""
    return types.intp(like), lambda *_: cgutils.intp_t(_Lanes(like.dtype).count)


@intrinsic
def load(typing: Any, row: Any, index: Any) -> Any:
    """row[index : index + lanes_of(row)]"""
    return _Lanes(row.dtype)(row, types.intp), _build_load


@intrinsic
def load_half(typing: Any, row: Any, index: Any) -> Any:
    """row[index : index + LANES] of a float32 row, to be stored in float64."""
    return _Lanes(row.dtype, LANES)(row, types.intp), _build_load


def _build_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = context.get_value_type(signature.return_type)
    return builder.load(builder.bitcast(address_of(builder, *arguments), kind.as_pointer()), align=4)


@intrinsic
def pick(typing: Any, row: Any, indices: Any) -> Any:
    """row[indices], for lanes of unsigned indices."""
    lanes = _Lanes(row.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = context.get_constant_null(lanes)
        for lane in map(_INT32, range(LANES)):
            index = builder.zext(builder.extract_element(arguments[1], lane), cgutils.intp_t)
            value = builder.load(address_of(builder, arguments[0], index))
            values = builder.insert_element(values, value, lane)
        return values

    return lanes(row, indices), build


@intrinsic
def store(typing: Any, row: Any, index: Any, values: Any) -> Any:
    """Write the lanes from row[index] on, in the precision of the row."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = context.get_value_type(_Lanes(row.dtype, values.count))
        address = builder.bitcast(address_of(builder, *arguments[:2]), kind.as_pointer())
        convert = builder.fpext if row.dtype == types.float64 else builder.fptrunc
        builder.store(convert(arguments[2], kind), address, align=4)

    return types.none(row, types.intp, values), build


@intrinsic
def clip(typing: Any, values: Any, lower: Any, upper: Any) -> Any:
    """As numpy.clip: NaN among the values stays NaN."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, lower, upper = arguments
        values = builder.select(builder.fcmp_ordered(">", lower, values), lower, values)
        return builder.select(builder.fcmp_ordered("<", upper, values), upper, values)

    return values(values, lower, upper), build


@intrinsic
def total(typing: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (values,) = arguments
        while (count := values.type.count) > 1:
            halves = range(count // 2), range(count // 2, count)
            values = builder.fadd(*(_shuffle(builder, values, list(half)) for half in halves))
        return builder.extract_element(values, _INT32(0))

    return values.dtype(values), build


@intrinsic
def nonzero_bits(typing: Any, values: Any) -> Any:
    """An integer whose bit i says whether lane i differs from zero."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        differs = builder.fcmp_unordered("!=", arguments[0], context.get_constant_null(values))
        return builder.zext(builder.bitcast(differs, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(values), build


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)
