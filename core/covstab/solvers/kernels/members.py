"""The solver's entry: each member of a stack is split into components, which are solved one by one."""

import math

from covstab.arrays import Array
from covstab.solvers.kernels.check import EPSILON, WORST_ERROR, invert
from covstab.solvers.kernels.column import WEAK
from covstab.solvers.kernels.pointers import bare, skip
from covstab.solvers.kernels.rows import copy_matrix, find_nonzero, mirror_lower
from covstab.solvers.kernels.simd import (
    store,
    zeros,
)
from covstab.solvers.kernels.starts import (
    next_component,
    set_bounds,
    single_linkage,
    start_near_identity,
    start_on_edges,
    start_towards,
)
from covstab.solvers.kernels.sweeps import ascend
from covstab.solvers.kernels.workspace import (
    ACTIVE,
    COMPONENTS,
    DEVIATION,
    DUAL,
    LOWER,
    NODES,
    PRECISION,
    SCALE,
    SLOTS,
    SPARE,
    Positions,
    Singles,
    entry,
    inlined,
    spend,
)


@entry
def solve_members(
    scatters: Array,
    lams: Array,
    penalize_diagonal: bool,
    attractive: bool,
    tol: float,
    careful: bool,
    start_precision: Array,
    start_covariance: Array,
    precision: Array,
    covariance: Array,
    report: Array,
    effort: Array,
    matrices: Array,
    vectors: Array,
    singles: Singles,
    indices: Positions,
) -> int:
    """Fit each member into `precision` and `covariance`, which hold zeros, and return the number of failures.

    `lams` has one penalty for all or one for each, of shape (dim, dim) or (1, 1). A row of `report` gets the
    residual, the sweeps and the log determinant, which is NaN for a failure. A failure's precision is its
    last K. A member starts cold if it has no earlier fit, or that is NaN.
    """
    failures = 0
    for member in range(len(scatters)):
        residual, sweeps, log_det = solve_member(
            bare(scatters)[member],
            scatters.shape[1],
            bare(lams)[member if len(lams) > 1 else 0],
            lams.shape[1] > 1,
            penalize_diagonal,
            attractive,
            tol,
            careful,
            member < len(start_precision) and bare(start_precision)[member, 0, 0] > 0,
            bare(start_precision)[member],
            bare(start_covariance)[member],
            bare(precision)[member],
            bare(covariance)[member],
            bare(effort),
            bare(matrices),
            bare(vectors),
            bare(singles),
            bare(indices),
        )
        row = bare(report)[member]
        row[0], row[1], row[2] = residual, sweeps, log_det
        failures += math.isnan(log_det)
    return failures


@inlined
def solve_member(
    S: Array,
    dim: int,
    lam: Array,
    per_pair: bool,
    penalize_diagonal: bool,
    attractive: bool,
    tol: float,
    careful: bool,
    warm: bool,
    start_precision: Array,
    start_covariance: Array,
    precision: Array,
    covariance: Array,
    effort: Array,
    matrices: Array,
    vectors: Array,
    singles: Singles,
    indices: Positions,
) -> tuple[float, int, float]:
    """Return the largest residual and the most sweeps of any component, and the log determinant."""
    worst, most, log_det = 0.0, 0, 0.0
    order, nodes = indices[COMPONENTS], indices[NODES]
    for i in range(dim):  # This is the whole fit of a node that has no edge.
        variance = S[i, i]
        if penalize_diagonal:
            variance += lam[i, i] if per_pair else lam[0, 0]
        precision[i, i], covariance[i, i] = 1 / variance, variance
        if not 1e-290 < variance < 1e290:
            return worst, most, math.nan
        log_det -= math.log(variance)
        order[i] = indices[SLOTS, i] = i

    plain = not attractive and is_unpenalised(lam, dim if per_pair else 1)
    end = 0
    while end < dim:
        size = next_component(S, dim, lam, per_pair, attractive, vectors[SPARE], order, end)
        end += size
        if size == 1:
            continue
        spend(effort, size * size * size)
        set_units(covariance, skip(order, end - size), vectors, nodes, size)
        strength = set_bounds(S, lam, per_pair, attractive, matrices, vectors[SCALE], nodes, size)
        if math.isnan(strength):
            return worst, most, math.nan

        residual, sweeps = 0.0, 0
        if plain:
            mirror_lower(matrices[DUAL], size)
        else:
            if strength < WEAK and not (warm or careful):
                start_near_identity(matrices, size)
            elif attractive and not warm:
                single_linkage(matrices[DUAL], matrices[LOWER], vectors[SPARE], indices, size)
            else:
                start_towards(start_covariance, warm, matrices, vectors, nodes, size)
            if warm:
                start_on_edges(start_precision, matrices, vectors, indices, size)
            residual, sweeps = ascend(
                matrices, vectors, singles, indices, size, tol, careful, covariance, effort
            )
        log_det += complete_pair(plain, matrices, vectors, indices, size) if residual <= tol else math.nan
        if plain:  # The trace bounds the condition number.
            for p in range(size):
                residual += EPSILON * size * matrices[PRECISION, p, p]
            if not residual <= WORST_ERROR:
                log_det = math.nan
        worst, most = max(worst, residual), max(most, sweeps)
        write_component(precision, covariance, matrices, vectors, indices, size)
    return worst, most, log_det


@inlined
def is_unpenalised(lam: Array, size: int) -> bool:
    """Whether no edge has a penalty, so that the fit is an inverse."""
    for i in range(size):
        for j in range(i):
            if lam[i, j] != 0:
                return False
    return size > 1 or lam[0, 0] == 0


@inlined
def set_units(covariance: Array, component: Positions, vectors: Array, nodes: Positions, size: int) -> None:
    """Fill in a component's nodes, their standard deviations, and the scales that undo those."""
    scale, deviation = vectors[SCALE], vectors[DEVIATION]
    for p in range(size):
        i = nodes[p] = component[p]
        deviation[p] = math.sqrt(covariance[i, i])
        scale[p] = 1 / deviation[p]
    store(nodes, size, zeros(nodes))
    store(scale, size, zeros(scale))
    store(deviation, size, zeros(deviation))


@inlined
def complete_pair(plain: bool, matrices: Array, vectors: Array, indices: Positions, size: int) -> float:
    """W becomes the true inverse of K or, if `plain`, K that of W. Return log det K, or NaN if indefinite."""
    known, unknown, sign = (DUAL, PRECISION, -1) if plain else (PRECISION, DUAL, 1)
    copy_matrix(matrices[unknown], matrices[known], size)
    return sign * invert(matrices[unknown], matrices[LOWER], vectors, indices, size)


@inlined
def write_component(
    precision: Array, covariance: Array, matrices: Array, vectors: Array, indices: Positions, size: int
) -> None:
    """Put K and W in their places, in the variables' own units."""
    W, K, nodes, found = matrices[DUAL], matrices[PRECISION], indices[NODES], indices[ACTIVE]
    scale, deviation = vectors[SCALE], vectors[DEVIATION]
    for p in range(size):
        row, unit = covariance[nodes[p]], deviation[p]
        for q in range(size):
            row[nodes[q]] = W[p, q] * (unit * deviation[q])
        row, unit = precision[nodes[p]], scale[p]
        for r in range(find_nonzero(K[p], size, found)):
            q = found[r]
            row[nodes[q]] = K[p, q] * (unit * scale[q])
