# mypy: disable-error-code="untyped-decorator"
"""Arrays as C has them, for the kernels: an address, and the strides of all axes but the last.

Each row that is taken from one of numba's arrays carries seven fields, and each index is tested for being
negative. The solver takes rows all the time, and that was most of the code that had to be compiled.

A pointer is indexed by whole numbers, as an array is. It has no length, and nothing checks bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model


class _Pointer(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, ndim: int) -> None:
        super().__init__(f"pointer({dtype}, {ndim})")
        self.dtype, self.ndim = dtype, ndim

    def indexed(self, index: Any) -> tuple[Any, Any]:
        """The types of an index, and of what it selects."""
        count = len(index) if isinstance(index, types.BaseTuple) else 1
        selected = self.dtype if count == self.ndim else _Pointer(self.dtype, self.ndim - count)
        return types.intp if count == 1 else types.UniTuple(types.intp, count), selected


@register_model(_Pointer)
def _model(manager: Any, kind: _Pointer) -> Any:
    address = manager.lookup(kind.dtype).get_value_type().as_pointer()
    fields = ir.LiteralStructType([address, *[cgutils.intp_t] * (kind.ndim - 1)])
    return models.PrimitiveModel(manager, kind, fields)


def address_of(builder: Any, pointer: Any, index: Any) -> Any:
    """Emit the address of `pointer[index]`."""
    is_tuple = isinstance(index.type, ir.ArrayType)
    address = builder.extract_value(pointer, 0)
    for axis, position in enumerate(cgutils.unpack_tuple(builder, index) if is_tuple else [index], 1):
        if axis < len(pointer.type):
            position = builder.mul(position, builder.extract_value(pointer, axis))
        address = builder.gep(address, [position], inbounds=True)
    return address


@intrinsic
def bare(typing: Any, array: Any) -> Any:
    """The pointer to a C-ordered array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fields = context.make_array(array)(context, builder, arguments[0])
        strides: list[Any] = []
        for length in reversed(cgutils.unpack_tuple(builder, fields.shape)[1:]):
            strides.insert(0, builder.mul(length, strides[0]) if strides else length)
        return cgutils.make_anonymous_struct(builder, [fields.data, *strides])

    return (_Pointer(array.dtype, array.ndim)(array), build) if array.layout == "C" else None


@intrinsic
def skip(typing: Any, row: Any, count: Any) -> Any:
    """row[count:]"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.insert_value(arguments[0], address_of(builder, *arguments), 0)

    return row(row, types.intp), build


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, keywords: Any) -> Any:
        if not isinstance(pointer := arguments[0], _Pointer):
            return None
        index, selected = pointer.indexed(arguments[1])
        return selected(pointer, index)


@infer_global(operator.setitem)
class _SetItem(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, keywords: Any) -> Any:
        if not isinstance(pointer := arguments[0], _Pointer):
            return None
        return types.none(pointer, *pointer.indexed(arguments[1]))


@lower_builtin(operator.getitem, _Pointer, types.Any)
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address, selected = address_of(builder, *arguments), signature.return_type
    if not isinstance(selected, _Pointer):
        return builder.load(address)
    ndim = signature.args[0].ndim
    strides = [builder.extract_value(arguments[0], axis) for axis in range(ndim - selected.ndim + 1, ndim)]
    return cgutils.make_anonymous_struct(builder, [address, *strides])


@lower_builtin(operator.setitem, _Pointer, types.Any, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    builder.store(arguments[2], address_of(builder, *arguments[:2]))
