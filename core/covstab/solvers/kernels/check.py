"""The check that every fit must pass, and the inverse that shows it to be definite."""

import math

from covstab.arrays import Array
from covstab.solvers.kernels.foreign import dpotrf, dpotri
from covstab.solvers.kernels.pointers import skip
from covstab.solvers.kernels.rows import combine, find_nonzero
from covstab.solvers.kernels.simd import (
    LANES,
    load,
    total,
    zeros,
)
from covstab.solvers.kernels.workspace import (
    ACTIVE,
    COLUMN,
    DEGREE,
    DUAL,
    LOWER,
    ORDER,
    PRECISION,
    SPARE,
    Positions,
    called,
    entry,
)

EPSILON = 2.0**-52
WORST_ERROR = 0.01  # Where rounding alone could cost more than this, no fit is returned.


@called
def certify(
    matrices: Array, vectors: Array, active: Positions, nodes: Positions, size: int, spare: Array
) -> float:
    """Make K symmetric, and bound its relative error and its inverse's, provided that it is definite.

    W is within its bounds, and is put at the right bound wherever K has an edge. So K is exactly optimal for
    a scatter matrix that is off by inv(K) - W. In the norm that K defines, that distance is d, where
    d^2 = trace((K W - I)^2), and since log det is self-concordant, the error is at most d / (1 - 2 d).
    Half of K W is kept in the cells of `spare` that belong to `nodes`.
    """
    W, K, product, weights = matrices[DUAL], matrices[PRECISION], vectors[COLUMN], vectors[SPARE]
    squares = largest = 0.0
    for j in range(size):
        largest = max(largest, K[j, j])
        for p in range(find_nonzero(K[j], size, active)):
            i = active[p]
            if i <= j:  # The later column has the newer value.
                K[i, j] = K[j, i]
                W[i, j] = W[j, i] = matrices[LOWER + (K[j, i] > 0), j, i]
            else:
                K[j, i] = K[i, j]
    for j in range(size):
        count = find_nonzero(K[j], size, active)
        for p in range(count):
            weights[p] = K[j, active[p]]
        combine(product, W, active, weights, count, size)
        product[j] -= 1
        if largest < 2:  # The Frobenius norm is at least d, and here it is close and cheaper.
            sums = zeros(product)
            for q in range(0, size, LANES):
                sums += load(product, q) * load(product, q)
            squares += total(sums)
        else:
            squares += product[j] ** 2
            for i in range(j):
                squares += 2 * product[i] * spare[nodes[i], nodes[j]]
            for i in range(j + 1, size):
                spare[nodes[j], nodes[i]] = product[i]
    distance = math.sqrt(abs(squares)) + EPSILON * largest  # The bounds themselves were rounded.
    return distance / (1 - 2 * distance) if distance < 0.5 else math.inf


@called
def invert(A: Array, core: Array, vectors: Array, indices: Positions, size: int) -> float:
    """Invert A in place and return its log determinant, or NaN if it is not positive definite.

    Nodes with few neighbours are eliminated first, which costs little, and LAPACK takes the dense core.
    A must be symmetric to the last bit, or an entry could cancel on one side alone, and be left behind.
    """
    found, order, degree, weights = indices[ACTIVE], indices[ORDER], indices[DEGREE], vectors[SPARE]
    for j in range(size):
        order[j], degree[j] = j, find_nonzero(A[j], size, found)
    log_det, peeled, limit = 0.0, 0, 2
    while limit < 12 + (size - peeled) // 12:
        limit += limit // 2
        for position in range(peeled, size):
            j = order[position]
            if degree[j] > limit:
                continue
            order[position], order[peeled] = order[peeled], j
            peeled += 1
            row, pivot = A[j], A[j, j]
            if not pivot > 0:
                return math.nan
            log_det += math.log(pivot)
            row[j] = 0.0
            count = find_nonzero(row, size, found)
            for p in range(count):
                i = found[p]
                other, fill = A[i], 0
                for q in range(count):
                    fill += other[found[q]] == 0
                    other[found[q]] -= row[i] * row[found[q]] * (1 / pivot)
                other[j] = 0.0
                degree[i] += fill - 1
            row[j] = pivot

    rest, remaining = skip(order, peeled), size - peeled
    if remaining:
        for p in range(remaining):
            for q in range(p, remaining):
                core[p, q] = A[rest[p], rest[q]]
        if dpotrf(core, remaining):
            return math.nan
        for p in range(remaining):
            log_det += 2 * math.log(core[p, p])
        dpotri(core, remaining)
        for p in range(remaining):
            row = A[rest[p]]
            for q in range(p):
                row[rest[q]] = core[q, p]
            for q in range(p, remaining):
                row[rest[q]] = core[p, q]

    # In reverse, each eliminated node is a regression on its neighbours, whose covariance is known by then.
    for position in range(peeled - 1, -1, -1):
        j = order[position]
        row, variance = A[j], 1 / A[j, j]
        row[j] = 0.0
        count = find_nonzero(row, size, found)
        for p in range(count):
            weights[p] = -row[found[p]] * variance
        combine(row, A, found, weights, count, size)
        for p in range(count):
            variance += weights[p] * row[found[p]]
        row[j] = variance
        for p in range(position + 1, size):
            A[order[p], j] = row[order[p]]
    return log_det


@entry
def is_symmetric(S: Array) -> bool:
    """Whether S is finite, has no negative variance, and is symmetric but for rounding."""
    clean = True
    for i in range(len(S)):
        clean &= S[i, i] >= 0
        for j in range(i + 1):
            clean &= abs(S[i, j] - S[j, i]) <= 4 * EPSILON * min(abs(S[i, j]), 1e290)
    return clean
