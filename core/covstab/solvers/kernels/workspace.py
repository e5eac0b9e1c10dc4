"""The kernels allocate nothing. They work in four arrays, whose rows are named here and padded to lanes."""

import math
from threading import current_thread, main_thread
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covstab.arrays import Array
from covstab.compiled import kernel, subroutine
from covstab.solvers.kernels.foreign import check_signals
from covstab.solvers.kernels.simd import LANES, SINGLE_LANES

Singles: TypeAlias = NDArray[np.float32]
Positions: TypeAlias = NDArray[np.uint32]

DUAL, PRECISION, LOWER, UPPER, SYSTEM = MATRICES = range(5)
COEFFICIENTS, TARGET, SIGN, COLUMN, EXCESS, SPARE, SCALE, DEVIATION, MOVED = VECTORS = range(9)
SHADOW, BLOCK, ITERATION = SINGLES = range(3)
ACTIVE, SLOTS, ORDER, DEGREE, COMPONENTS, NODES = INDICES = range(6)

entry = kernel(hand_vectorised=True)
called = subroutine()
inlined = subroutine(forceinline=True)


def allocate(dim: int) -> tuple[Any, ...]:
    """`effort`, `matrices`, `vectors`, `singles` and `indices`, for the calling thread."""
    width = _padded(dim, LANES)
    # Only the main thread runs signal handlers, so the others never stop to look for Ctrl-C.
    effort = np.array([0.0 if current_thread() is main_thread() else -math.inf])
    return (
        effort,
        _aligned((len(MATRICES), dim, width), np.float64),
        _aligned((len(VECTORS), width), np.float64),
        _aligned((len(SINGLES), dim + LANES, _padded(dim, SINGLE_LANES)), np.float32),
        _aligned((len(INDICES), width), np.uint32),
    )


def _padded(dim: int, lanes: int) -> int:
    """A spare cache line takes padding. An odd number of them keeps a column's entries in different sets."""
    lines = math.ceil(dim / lanes) + 1
    if lines % 2 == 0:
        lines += 1
    return lines * lanes


def _aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """An empty array that begins on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.empty(size + 64, dtype=np.uint8)
    return np.ndarray(shape, dtype, buffer, offset=-buffer.ctypes.data % 64)


@inlined
def spend(effort: Array, operations: int) -> None:
    """Count work, and look for Ctrl-C some times a second."""
    effort[0] += operations
    if effort[0] > 2e9:
        effort[0] = 0.0
        check_signals()
