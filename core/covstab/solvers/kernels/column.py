"""The best column of W on its active set, and how that set changes.

The best column j is w = b @ W[A], where the active set A holds j's neighbours in the graph, and b solves
W[A, A] b = target, the bounds at which they sit. With the Schur complement s = 1 - b @ target, row j of K is
-b / s on A and 1 / s on the diagonal.
"""

import math

from covstab.arrays import Array
from covstab.solvers.kernels.pointers import skip
from covstab.solvers.kernels.rows import combine, find_nonzero, multiply
from covstab.solvers.kernels.simd import (
    LANES,
    SINGLE_LANES,
    load,
    load_half,
    pick,
    store,
    total,
    zeros,
)
from covstab.solvers.kernels.workspace import (
    ACTIVE,
    BLOCK,
    COEFFICIENTS,
    COLUMN,
    DUAL,
    EXCESS,
    ITERATION,
    LOWER,
    SHADOW,
    SIGN,
    SLOTS,
    SPARE,
    SYSTEM,
    TARGET,
    Positions,
    Singles,
    inlined,
)

ROUNDING = 1e-29  # A sum of squares below this is rounding error.

# These change the speed only.
FORCING = 0.06  # A rough solve shrinks its residual by at least this factor.
NEWCOMERS = 16  # An active set grows by this many at once, or doubles,
WEAK = 0.5  # unless their squared correlations sum to less than this: then they hardly interact.


@inlined
def drop_unsigned(vectors: Array, active: Positions, count: int) -> int:
    """Close up the active set over the members whose sign was set to zero."""
    b, target, sign = vectors[COEFFICIENTS], vectors[TARGET], vectors[SIGN]
    kept = 0
    for p in range(count):
        active[kept], b[kept], target[kept], sign[kept] = active[p], b[p], target[p], sign[p]
        kept += sign[kept] != 0
    return kept


@inlined
def solve_exactly(matrices: Array, vectors: Array, active: Positions, count: int, hasty: bool) -> int:
    """Solve for b by elimination. Return the new size of the active set, or -1 if W is not definite.

    Where the solution has a wrong sign, b moves towards it until a coefficient reaches zero and leaves. Each
    such step improves the objective, so the active set cannot cycle. If `hasty`, they all leave at once.
    """
    W, block = matrices[DUAL], matrices[SYSTEM]
    b, sign, x = vectors[COEFFICIENTS], vectors[SIGN], vectors[SPARE]
    while True:
        store(active, count, zeros(active))
        for q in range(0, count, LANES):
            store(x, q, load(vectors[TARGET], q))
            columns = load(active, q)
            for p in range(min(count, q + LANES)):
                store(block[p], q, pick(W[active[p]], columns))
        for p in range(count):
            row = block[p]
            if not row[p] > 0:
                return -1
            inverse = 1 / row[p]
            x[p] *= inverse
            for i in range(p + 1, count):
                x[i] -= row[i] * x[p]
                weight = row[i] * inverse
                for q in range(i - i % LANES, count, LANES):
                    store(block[i], q, load(block[i], q) - weight * load(row, q))
            row[p] = inverse
        step = 2.0
        for p in range(count - 1, -1, -1):
            known = 0.0
            for q in range(count - 1, p, -1):
                known += block[p, q] * x[q]
            x[p] -= known * block[p, p]
            if x[p] * sign[p] < 0:
                step = min(step, b[p] / (b[p] - x[p]))
        for p in range(count):
            if x[p] * sign[p] < 0 and (hasty or b[p] / (b[p] - x[p]) <= step):
                sign[p] = 0.0
            b[p] = x[p] if hasty or step > 1 else b[p] + step * (x[p] - b[p])
        if step > 1:
            return count
        count = drop_unsigned(vectors, active, count)


@inlined
def conjugate_gradients(
    block: Singles, slots: Positions, count: int, width: int, work: Singles, forcing: float, goal: float
) -> float:
    """Find a correction that shrinks the squared residual, on the entries of the mask, to the goal.

    The goal is first lowered to `forcing` times the present value. It is returned, or NaN if it was missed.
    """
    residual, mask, correction = work[0], work[1], work[2]
    direction, image, weights = work[3], work[4], work[5]
    sums = zeros(work)
    for q in range(0, width, SINGLE_LANES):
        r = load(residual, q) * load(mask, q)
        store(direction, q, r)
        store(correction, q, zeros(work))
        sums += r * r
    norm = total(sums)
    goal = max(min(goal, forcing * norm), 1e5 * ROUNDING)
    for _ in range(16 + count):
        if norm <= goal:
            return goal
        if width == count:  # A gathered block, whose rows are consecutive.
            multiply(image, block, direction, count)
        else:
            for p in range(count):
                weights[p] = direction[slots[p]]
            combine(image, block, slots, weights, count, width)
        sums = zeros(work)
        for q in range(0, width, SINGLE_LANES):
            sums += load(direction, q) * load(image, q)
        step = norm / total(sums)
        if not step > 0:
            break
        sums = zeros(work)
        for q in range(0, width, SINGLE_LANES):
            store(correction, q, load(correction, q) + step * load(direction, q))
            store(residual, q, load(residual, q) - step * load(image, q))
            r = load(residual, q) * load(mask, q)
            sums += r * r
        previous, norm = norm, total(sums)
        for q in range(0, width, SINGLE_LANES):
            store(direction, q, load(residual, q) * load(mask, q) + norm / previous * load(direction, q))
    return math.nan


@inlined
def solve_roughly(
    W: Array,
    vectors: Array,
    singles: Singles,
    indices: Positions,
    count: int,
    size: int,
    dense: bool,
    goal: float,
) -> tuple[int, float]:
    """Improve b and the column. Return the new size of the active set, and the goal as `conjugate_gradients`.

    The residual is computed in float64, so the correction needs only float32. A sparse column gathers W[A, A]
    into a block. A dense one reads whole rows of the float32 shadow of W, which yields the column as well.
    """
    b, target, sign, w = vectors[COEFFICIENTS], vectors[TARGET], vectors[SIGN], vectors[COLUMN]
    active, work = indices[ACTIVE], singles[ITERATION]
    residual, mask, correction = work[0], work[1], work[2]
    if dense:
        block, slots, width = singles[SHADOW], active, size
        if goal > 1e-11:  # float32 is then good enough for the residual too.
            for q in range(0, count, LANES):
                store(correction, q, load(b, q))
            combine(residual, block, active, correction, count, size)
            for q in range(0, size, LANES):
                store(w, q, load_half(residual, q))
        else:
            combine(w, W, active, b, count, size)
        for q in range(0, size, SINGLE_LANES):
            store(residual, q, zeros(work))
            store(mask, q, zeros(work))
        for p in range(count):
            i = active[p]
            residual[i], mask[i], w[i] = target[p] - w[i], 1.0, target[p]
    else:
        block, slots, width = singles[BLOCK], indices[SLOTS], count
        store(active, count, zeros(active))
        store(sign, count, zeros(w))
        store(target, count, zeros(w))
        last = (count - 1) // SINGLE_LANES * SINGLE_LANES
        store(residual, last, zeros(work))
        store(mask, last, zeros(work))
        for p in range(count):
            store(block[p], last, zeros(work))
        for q in range(0, count, LANES):
            columns, fitted = load(active, q), zeros(w)
            for p in range(count):
                entries = pick(W[active[p]], columns)
                store(block[p], q, entries)
                fitted += b[p] * entries
            for p in range(count, count + 3):
                store(block[p], q, zeros(work))
            store(residual, q, load(target, q) - fitted)
            store(mask, q, load(sign, q) * load(sign, q))
    forcing, settled, dropped = FORCING**2, False, False
    while not settled:
        goal = conjugate_gradients(block, slots, count, width, work, forcing, goal)
        forcing, settled = math.inf, True
        for p in range(count):
            i = slots[p]
            b[p] += correction[i]
            if b[p] * sign[p] < 0:
                for q in range(0, width, SINGLE_LANES):
                    store(residual, q, load(residual, q) + b[p] * load(block[i], q))
                b[p] = sign[p] = mask[i] = 0.0
                settled, dropped = math.isnan(goal), True
    if dropped:
        count = drop_unsigned(vectors, active, count)
    if dense:
        for q in range(0, size, LANES):
            store(vectors[SPARE], q, load_half(residual, q))
            store(w, q, load(w, q) - load(vectors[SPARE], q))
    else:
        combine(w, W, active, b, count, size)
    return count, goal


@inlined
def admit_violators(matrices: Array, vectors: Array, active: Positions, count: int, j: int, size: int) -> int:
    """Append the entries that are furthest outside their bounds to the active set, and return its size."""
    excess = vectors[EXCESS]
    end = count + find_nonzero(excess, size, skip(active, count))
    while end - count > max(NEWCOMERS, count):
        mean = squares = 0.0
        for p in range(count, end):
            mean += abs(excess[active[p]])
            squares += excess[active[p]] ** 2
        if count == 0 and squares < WEAK:
            break
        mean /= end - count
        kept = count
        for p in range(count, end):
            active[kept] = active[p]
            kept += abs(excess[active[p]]) >= mean
        end = kept if count < kept < end else (count + end) // 2
    for p in range(count, end):
        i = active[p]
        vectors[COEFFICIENTS, p], vectors[SIGN, p] = 0.0, math.copysign(1.0, excess[i])
        vectors[TARGET, p] = matrices[LOWER + (excess[i] < 0), j, i]
    return end
