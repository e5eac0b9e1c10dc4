# mypy: disable-error-code="untyped-decorator"
"""C functions that the kernels call. They are linked by name, since a pointer would defeat numba's cache."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic


def _routine(name: str) -> Any:
    """`name(pointer, size)` works in place on the upper triangle of the leading block, and returns `info`."""
    symbol = f"covstab_{name}"
    binding.add_symbol(symbol, get_cython_function_address("scipy.linalg.cython_lapack", name))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, width = cgutils.unpack_tuple(builder, arguments[0])
        stride = builder.trunc(width, ir.IntType(32))
        # Fortran takes everything by reference, and its lower triangle is C's upper one.
        values = ir.IntType(8)(ord("L")), arguments[1], stride, ir.IntType(32)(0)
        triangle, size, stride, info = (cgutils.alloca_once_value(builder, value) for value in values)
        pointers = [triangle, size, address, stride, info]
        kind = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), pointers)
        return builder.load(info)

    return intrinsic(lambda typing, matrix, size: (types.int32(matrix, types.int32), build))


dpotrf = _routine("dpotrf")
dpotri = _routine("dpotri")


@intrinsic
def check_signals(typing: Any) -> Any:
    """Take the GIL and run Python's signal handlers, so that Ctrl-C raises KeyboardInterrupt in a kernel."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        python = context.get_python_api(builder)
        kind = ir.FunctionType(ir.IntType(32), [])
        state = python.gil_ensure()
        status = builder.call(cgutils.get_or_insert_function(builder.module, kind, "PyErr_CheckSignals"), [])
        python.gil_release(state)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, status)):
            context.call_conv.return_exc(builder)

    return types.none(), build
