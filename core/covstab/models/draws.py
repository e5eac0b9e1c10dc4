# mypy: disable-error-code="untyped-decorator"
"""The normal and uniform draws of NumPy's `PCG64DXSM`, for many streams in one compiled call.

NumPy calls through a pointer for each word and branches on each sign, which is half the time of a study with
no iterative fit. These kernels give the same numbers, to rounding. A stream is four 64-bit words: the high
and low halves of the generator's state, and those of its increment.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from covstab.arrays import Array
from covstab.compiled import kernel

Words: TypeAlias = NDArray[np.uint64]
Stream: TypeAlias = tuple[np.uint64, np.uint64, np.uint64, np.uint64]

MULTIPLIER = np.uint64(0xDA942042E4DD58B5)
TAIL = 3.6541528853610088
"""Where the lowest of 256 layers of equal area under exp(-x^2 / 2) gives way to the tail."""


def _ziggurat() -> tuple[Array, Array, Array]:
    """Marsaglia and Tsang's layers: the lowest, which has the tail, and then the others from the top down.

    Returns their half widths, the share of each that is surely under the curve, and the curve's height there.
    """
    area = TAIL * math.exp(-(TAIL**2) / 2) + math.sqrt(math.pi / 2) * math.erfc(TAIL / math.sqrt(2))
    edges = np.zeros(256)
    edges[255] = TAIL
    for layer in range(255, 1, -1):
        edges[layer - 1] = math.sqrt(-2 * math.log(area / edges[layer] + math.exp(-(edges[layer] ** 2) / 2)))
    heights = np.exp(-(edges**2) / 2)
    widths = np.r_[area / heights[255], edges[1:]]
    return widths, np.roll(edges, 1) / widths, heights


_WIDTHS, _SHARES, HEIGHTS = _ziggurat()
STEPS = np.r_[_WIDTHS, -_WIDTHS] / 2**52  # The ninth bit of an index is the sign.
SURE = (_SHARES * 2**52).astype(np.int64)


@kernel()
def fill_normal(streams: Words, out: Array) -> None:
    """Fill each row of `out` with standard normal draws from its own stream."""
    for row in range(len(out)):
        stream = streams[row, 0], streams[row, 1], streams[row, 2], streams[row, 3]
        for column in range(out.shape[1]):
            while True:
                word, stream = _next_word(stream)
                layer, position = word & 255, (word >> 9) & (2**52 - 1)
                x = position * STEPS[word & 511]
                if position < SURE[layer]:
                    break
                if layer == 0:
                    x, stream = _next_in_tail(stream)
                    x = -x if position & 256 else x
                    break
                share, stream = _next_uniform(stream)
                if HEIGHTS[layer] + share * (HEIGHTS[layer - 1] - HEIGHTS[layer]) < math.exp(-x * x / 2):
                    break
            out[row, column] = x


@kernel()
def fill_uniform(streams: Words, out: Array, start: float, width: float) -> None:
    """The same with draws that are uniform from `start` to `start + width`."""
    for row in range(len(out)):
        stream = streams[row, 0], streams[row, 1], streams[row, 2], streams[row, 3]
        for column in range(out.shape[1]):
            share, stream = _next_uniform(stream)
            out[row, column] = start + width * share


@kernel(forceinline=True)
def _next_in_tail(stream: Stream) -> tuple[float, Stream]:
    while True:
        first, stream = _next_uniform(stream)
        second, stream = _next_uniform(stream)
        excess = -math.log1p(-first) / TAIL
        if -2 * math.log1p(-second) > excess**2:
            return TAIL + excess, stream


@kernel(forceinline=True)
def _next_uniform(stream: Stream) -> tuple[float, Stream]:
    word, stream = _next_word(stream)
    return ((word >> 11) & (2**53 - 1)) / 2**53, stream


@kernel(forceinline=True)
def _next_word(stream: Stream) -> tuple[Any, Stream]:
    """O'Neill's generator: scramble the state, then step it. The word is signed, as numba's literals are."""
    high, low, high_step, low_step = stream
    word = (high ^ (high >> np.uint64(32))) * MULTIPLIER
    word = (word ^ (word >> np.uint64(48))) * (low | np.uint64(1))
    next_low = low * MULTIPLIER + low_step
    next_high = (
        high * MULTIPLIER + _high_product(low, MULTIPLIER) + high_step + np.uint64(next_low < low_step)
    )
    return np.int64(word), (next_high, next_low, high_step, low_step)


@intrinsic
def _high_product(typing: Any, left: Any, right: Any) -> Any:
    """The upper 64 bits of a product."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), build
