"""Products and searches along padded rows."""

from covstab.arrays import Array
from covstab.solvers.kernels.simd import (
    LANES,
    SINGLE_LANES,
    lanes_of,
    load,
    lowest_bit,
    nonzero_bits,
    store,
    zeros,
)
from covstab.solvers.kernels.workspace import Positions, Singles, called, inlined


@called
def combine(out: Array, matrix: Array, rows: Positions, weights: Array, count: int, size: int) -> None:
    """out[:size] = weights[:count] @ matrix[rows[:count], :size], with four sums at a time in registers."""
    i, lanes = 0, lanes_of(out)
    while i + 3 * lanes < size:
        a = b = c = d = zeros(out)
        for p in range(count):
            row, weight = matrix[rows[p]], weights[p]
            a += weight * load(row, i)
            b += weight * load(row, i + lanes)
            c += weight * load(row, i + 2 * lanes)
            d += weight * load(row, i + 3 * lanes)
        store(out, i, a)
        store(out, i + lanes, b)
        store(out, i + 2 * lanes, c)
        store(out, i + 3 * lanes, d)
        i += 4 * lanes
    while i < size:
        a = b = c = d = zeros(out)
        p = 0
        while p + 3 < count:
            a += weights[p] * load(matrix[rows[p]], i)
            b += weights[p + 1] * load(matrix[rows[p + 1]], i)
            c += weights[p + 2] * load(matrix[rows[p + 2]], i)
            d += weights[p + 3] * load(matrix[rows[p + 3]], i)
            p += 4
        while p < count:
            a += weights[p] * load(matrix[rows[p]], i)
            p += 1
        store(out, i, (a + b) + (c + d))
        i += lanes


@inlined
def multiply(out: Singles, block: Singles, weights: Singles, size: int) -> None:
    """out[:size] = weights[:size] @ block[:size, :size], for a small block padded with zeros to four rows."""
    for i in range(0, size, SINGLE_LANES):
        a = b = c = d = zeros(out)
        for four in range((size + 3) // 4):
            p = 4 * four
            a += weights[p] * load(block[p], i)
            b += weights[p + 1] * load(block[p + 1], i)
            c += weights[p + 2] * load(block[p + 2], i)
            d += weights[p + 3] * load(block[p + 3], i)
        store(out, i, (a + b) + (c + d))


@inlined
def find_nonzero(row: Array, size: int, found: Positions) -> int:
    """Write the positions of the nonzero entries to `found`, and return their number."""
    count = i = 0
    while i < size:
        base, bits = i, 0
        while i < size and i < base + 64:
            bits |= nonzero_bits(load(row, i)) << (i - base)
            i += LANES
        while bits:
            found[count] = base + lowest_bit(bits)
            count += 1
            bits &= bits - 1
    return count


@inlined
def copy_matrix(out: Array, matrix: Array, size: int) -> None:
    """out[:size, :size] = matrix[:size, :size], from float64. A row of float32 is padded with zeros."""
    last = (size - 1) // lanes_of(out) * lanes_of(out)
    for i in range(size):
        store(out[i], last, zeros(out))
        for q in range(0, size, LANES):
            store(out[i], q, load(matrix[i], q))


@inlined
def mirror_lower(matrix: Array, size: int) -> None:
    """Make the matrix exactly symmetric."""
    for i in range(size):
        for j in range(i):
            matrix[j, i] = matrix[i, j]
