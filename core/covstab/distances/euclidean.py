"""Distances between all pairs of rows, at the speed of a matrix product without its cancellation."""

import math

import numpy as np

from covstab.arrays import Array, Indices, Mask
from covstab.compiled import kernel, read_only

# Up to this dimension, subtracting every pair is as quick as a matrix product.
_DIRECT_DIM = 8
# |x|^2 + |y|^2 - 2 x'y is trusted if it keeps this share of |x|^2 + |y|^2, so it loses at most four digits.
_TRUSTED_SHARE = 1e-4
# A sum of squares below this may have lost terms to underflow.
_SMALLEST_SQUARE = 1e-280
# Columns centred at a time: enough for BLAS to reach its speed, and few enough to stay in the cache.
_BLOCK = 256
# A point with more close neighbours than this is in a cluster, which is worth a product of its own.
_CLUSTER = 16


def euclidean_costs(x: Array, y: Array) -> Array:
    """The matrix of |x[i] - y[j]|, each to a relative error below 1e-10, and 0 for identical rows.

    The inputs are trusted to be finite float64 matrices. Contiguous ones are not copied.
    """
    x, y = read_only(x), read_only(y)
    costs = np.empty((len(x), len(y)))
    pending = np.ones(costs.shape, dtype=np.bool_)
    if x.shape[1] > _DIRECT_DIM and costs.size:
        centre, rows, columns = 0, np.arange(len(x)), np.arange(len(y))
        unused = np.ones(len(x), dtype=np.bool_)
        while True:
            _expand_about(x[centre], x, y, rows, columns, costs, pending)
            unused[centre] = False
            neighbours = np.count_nonzero(pending, axis=1) * unused
            centre = int(neighbours.argmax())
            if neighbours[centre] <= _CLUSTER:
                break
            columns = np.flatnonzero(pending[centre])
            rows = np.flatnonzero(pending[:, columns].any(axis=1))
            if pending[np.ix_(rows, columns)].sum() < _CLUSTER * max(len(rows), len(columns)):
                break
            unused[rows] = False
    _subtract_pairs(x, y, costs, pending)
    return costs


def norms(x: Array) -> Array:
    """The length of each row, free of overflow and underflow."""
    lengths = np.empty((len(x), 1))
    origin = read_only(np.zeros((1, x.shape[1])))
    _subtract_pairs(read_only(x), origin, lengths, np.ones(lengths.shape, dtype=np.bool_))
    return lengths[:, 0]


def _expand_about(
    centre: Array, x: Array, y: Array, rows: Indices, columns: Indices, costs: Array, pending: Mask
) -> None:
    """Settle those pairs of x[rows] and y[columns] that are far apart for their distance from `centre`."""
    products = np.zeros((len(rows), len(columns)))
    x_squares, y_squares = np.zeros(len(rows)), np.zeros(len(columns))
    width = min(_BLOCK, len(centre))
    x_block, y_block = np.empty((len(rows), width)), np.empty((len(columns), width))
    with np.errstate(over="ignore", invalid="ignore"):  # Such pairs stay pending.
        for start in range(0, len(centre), width):
            used = _centre_block(x, rows, centre, start, x_block, x_squares)
            _centre_block(y, columns, centre, start, y_block, y_squares)
            products += x_block[:, :used] @ y_block[:, :used].T
    _keep_trusted(products, x_squares, y_squares, rows, columns, costs, pending)


@kernel(fastmath={"reassoc", "contract"})
def _centre_block(
    points: Array, rows: Indices, centre: Array, start: int, block: Array, squares: Array
) -> int:
    origin = centre[start : start + block.shape[1]]
    for i in range(len(rows)):
        point = points[rows[i], start:]
        total = 0.0
        for k in range(len(origin)):
            offset = point[k] - origin[k]
            block[i, k] = offset
            total += offset * offset
        squares[i] += total
    return len(origin)


@kernel()
def _keep_trusted(
    products: Array,
    x_squares: Array,
    y_squares: Array,
    rows: Indices,
    columns: Indices,
    costs: Array,
    pending: Mask,
) -> None:
    for i in range(len(rows)):
        for j in range(len(columns)):
            total = x_squares[i] + y_squares[j]
            square = total - 2 * products[i, j]
            if _TRUSTED_SHARE * total + _SMALLEST_SQUARE < square < math.inf:
                costs[rows[i], columns[j]] = math.sqrt(square)
                pending[rows[i], columns[j]] = False


@kernel(fastmath={"reassoc", "contract"})
def _subtract_pairs(x: Array, y: Array, costs: Array, pending: Mask) -> None:
    for i in range(len(x)):
        for j in range(len(y)):
            if not pending[i, j]:
                continue
            square = 0.0
            for k in range(x.shape[1]):
                square += (x[i, k] - y[j, k]) ** 2
            if _SMALLEST_SQUARE < square < math.inf:
                costs[i, j] = math.sqrt(square)
                continue
            # The rows are identical, or their squares are out of range. hypot is slow, but never overflows.
            differing = 0
            for k in range(x.shape[1]):
                differing += x[i, k] != y[j, k]
            length = 0.0
            if differing:
                for k in range(x.shape[1]):
                    length = math.hypot(length, x[i, k] - y[j, k])
            costs[i, j] = length
