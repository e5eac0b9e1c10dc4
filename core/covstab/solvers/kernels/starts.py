"""The components of a problem, their bounds, and the W and K from which the sweeps start."""

import math

from covstab.arrays import Array
from covstab.solvers.kernels.pointers import skip
from covstab.solvers.kernels.rows import find_nonzero
from covstab.solvers.kernels.simd import (
    LANES,
    clip,
    load,
    nonzero_bits,
    pick,
    store,
    total,
    zeros,
)
from covstab.solvers.kernels.workspace import (
    ACTIVE,
    DEVIATION,
    DUAL,
    LOWER,
    NODES,
    ORDER,
    PRECISION,
    SCALE,
    SPARE,
    UPPER,
    Positions,
    inlined,
)


@inlined
def next_component(
    S: Array,
    dim: int,
    lam: Array,
    per_pair: bool,
    attractive: bool,
    marks: Array,
    nodes: Positions,
    first: int,
) -> int:
    """Bring the component of nodes[first] to the front of nodes[first:], in order, and return its size.

    Two nodes are joined if zero is outside their bounds. The optimum has no edge between components.
    """
    head, end = first, first + 1
    while head < end < dim:
        i = nodes[head]
        head += 1
        for p in range(end, dim):
            j = nodes[p]
            if not (S[i, j] if attractive else abs(S[i, j])) <= (lam[i, j] if per_pair else lam[0, 0]):
                nodes[p], nodes[end] = nodes[end], j
                end += 1
    if end - first == 1:
        return 1
    for q in range(0, dim, LANES):
        store(marks, q, zeros(marks))
    for p in range(first, end):
        marks[nodes[p]] = 1.0
    return find_nonzero(marks, dim, skip(nodes, first))


@inlined
def set_bounds(
    S: Array,
    lam: Array,
    per_pair: bool,
    attractive: bool,
    matrices: Array,
    scale: Array,
    nodes: Positions,
    size: int,
) -> float:
    """Fill in a component's bounds, W = S and K = I.

    Return the largest sum of squared correlations that the bounds force on a row, or NaN if S is not finite.
    """
    W, K, lower, upper = matrices[DUAL], matrices[PRECISION], matrices[LOWER], matrices[UPPER]
    strength = 0.0
    for p in range(size):
        i, squares, spoiled = nodes[p], zeros(W), zeros(W)
        for q in range(0, size, LANES):
            columns, unit = load(nodes, q), scale[p] * load(scale, q)
            centre = pick(S[i], columns) * unit
            radius = pick(lam[i], columns) * unit if per_pair else lam[0, 0] * unit
            low = centre - radius
            high = math.inf + centre if attractive else centre + radius
            store(W[p], q, centre)
            store(K[p], q, zeros(W))
            store(lower[p], q, low)
            store(upper[p], q, high)
            nearest = clip(zeros(W), low, high)
            squares += nearest * nearest
            spoiled += 0.0 * centre  # It stays 0 unless an entry is NaN or infinite.
        if not total(squares + spoiled) < math.inf:
            return math.nan
        strength = max(strength, total(squares) - max(lower[p, p], 0.0) ** 2)
        W[p, p] = K[p, p] = lower[p, p] = upper[p, p] = 1.0
    return strength


@inlined
def single_linkage(W: Array, lower: Array, nearest: Array, indices: Positions, size: int) -> None:
    """W[i, j] becomes the weakest link on the strongest path from i to j, by Prim's algorithm.

    That matrix is at least `lower`, and is positive definite unless two columns are perfectly correlated.
    """
    parent, order = indices[ACTIVE], indices[ORDER]
    for i in range(size):
        order[i], parent[i], nearest[i] = i, 0, 0.0
    best = 0
    for done in range(size):
        j = order[best]
        order[best], order[done] = order[done], j
        for p in range(done):
            W[j, order[p]] = W[order[p], j] = min(W[parent[j], order[p]], nearest[j])
        strongest = -1.0
        for p in range(done + 1, size):
            i = order[p]
            if lower[j, i] > nearest[i]:
                nearest[i], parent[i] = lower[j, i], j
            if nearest[i] > strongest:
                best, strongest = p, nearest[i]


@inlined
def start_near_identity(matrices: Array, size: int) -> None:
    """Where correlations are weak, this start is the closest, and is nearly always definite."""
    W, lower, upper = matrices[DUAL], matrices[LOWER], matrices[UPPER]
    for p in range(size):
        for q in range(0, size, LANES):
            store(W[p], q, clip(zeros(W), load(lower[p], q), load(upper[p], q)))


@inlined
def start_towards(
    covariance: Array, warm: bool, matrices: Array, vectors: Array, nodes: Positions, size: int
) -> None:
    """Move W from S towards an earlier fit if `warm`, or else the identity, as far as the bounds allow.

    S is semidefinite and the far end is definite, so W is definite.
    """
    W, scale, way = matrices[DUAL], vectors[SCALE], vectors[SPARE]
    share, slack = 1.0, 1e-6 if warm else 0.0  # An earlier fit meets its bounds only so closely.
    for p in range(size):
        lower, upper = matrices[LOWER, p], matrices[UPPER, p]
        for q in range(0, p, LANES):
            far = scale[p] * load(scale, q) * pick(covariance[nodes[p]], load(nodes, q)) if warm else zeros(W)
            store(way, q, far - load(W[p], q))
            reached = load(W[p], q) + share * load(way, q)
            if nonzero_bits(reached - clip(reached, -slack + load(lower, q), slack + load(upper, q))):
                for i in range(q, min(q + LANES, p)):
                    room = (upper[i] if way[i] > 0 else lower[i]) - W[p, i]
                    if share * abs(way[i]) > abs(room) + slack:
                        share = room / way[i]
    for p in range(size):
        for q in range(0, size, LANES):
            far = scale[p] * load(scale, q) * pick(covariance[nodes[p]], load(nodes, q)) if warm else zeros(W)
            store(W[p], q, (1 - share) * load(W[p], q) + share * far)
        W[p, p] = 1.0


@inlined
def start_on_edges(precision: Array, matrices: Array, vectors: Array, indices: Positions, size: int) -> None:
    """K becomes an earlier precision, less the edges whose signs the bounds now forbid."""
    K, deviation, nodes, found = matrices[PRECISION], vectors[DEVIATION], indices[NODES], indices[ACTIVE]
    for p in range(size):
        for q in range(0, size, LANES):
            store(K[p], q, deviation[p] * load(deviation, q) * pick(precision[nodes[p]], load(nodes, q)))
        for r in range(find_nonzero(K[p], size, found)):
            q = found[r]
            if not math.isfinite(matrices[LOWER + (K[p, q] > 0), p, q]):
                K[p, q] = 0.0
