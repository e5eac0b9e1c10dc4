"""The compiled solver. Read upwards: `solve_members`, `ascend`, `sweep`, `certify`, and their parts.

Scaled to a unit diagonal, both estimators have the dual

    maximise log det W   subject to   lower <= W <= upper, entry by entry,

and the precision K is the inverse of the optimal W. K[i, j] is negative only where W[i, j] is at its lower
bound, and positive only where it is at its upper bound.

A sweep improves one column j of W at a time. The best column is w = b @ W[A], where the active set A holds
j's neighbours in the graph, and b solves W[A, A] b = target, the bounds at which they sit. With the Schur
complement s = 1 - b @ target, row j of K is -b / s on A and 1 / s on the diagonal.

Sweeps take every short cut that pays (rough solves, float32, over-relaxation), because nothing rests on them:
a fit is accepted by `certify` alone.

The kernels allocate nothing. They work in four arrays whose rows are named below and padded to whole lanes.
They share this file because numba's cache does not notice a change in another one.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from covstab.arrays import Array
from covstab.compiled import kernel, subroutine
from covstab.solvers.foreign import check_signals, dpotrf, dpotri
from covstab.solvers.pointers import bare, skip
from covstab.solvers.simd import LANES, clip, load, lowest_bit, nonzero_bits, pick, store, total, zeros

Singles: TypeAlias = NDArray[np.float32]
Positions: TypeAlias = NDArray[np.uint32]  # Unsigned, so that numba does not test for a negative index.

DUAL, PRECISION, LOWER, UPPER, SYSTEM = MATRICES = range(5)
COEFFICIENTS, TARGET, SIGN, COLUMN, EXCESS, SPARE, SCALE, DEVIATION = VECTORS = range(8)
SHADOW, BLOCK, ITERATION = SINGLES = range(3)
ACTIVE, SLOTS, ORDER, DEGREE, COMPONENTS, NODES = INDICES = range(6)

EPSILON = 2.0**-52
ROUNDING = 1e-29  # A sum of squares below this is rounding error.
WORST_ERROR = 0.01  # Where rounding alone could cost more than this, no fit is returned.
MAX_SWEEPS = 400

# These change the speed only.
FEW = 7  # Up to this many neighbours, elimination beats conjugate gradients.
DENSE_SHARE = 0.4  # Above this share of neighbours, reading whole rows beats gathering a block.
FORCING = 0.06  # A rough solve shrinks its residual by this factor,
CEILING = 0.008  # and to this share of a column's change in the last sweep,
CAUTION = 0.1  # and to this share of the Schur complement, so that W stays positive definite.
LENIENCE = 30.0  # Squared violations within this multiple of the squared residual wait for the next sweep.
NEWCOMERS = 16  # An active set grows by this many at once, or doubles,
WEAK = 0.5  # unless their squared correlations sum to less than this: then they hardly interact.
OPTIMISM = 0.15  # The residual is expected to be this share of the last sweep's change.

# With no reference counts, the kernels compile in half the time.
entry = kernel(_nrt=False)
called = subroutine(_nrt=False)
inlined = subroutine(_nrt=False, forceinline=True)


# Rows


@called
def combine(out: Array, matrix: Array, rows: Positions, weights: Array, count: int, size: int) -> None:
    """out[:size] = weights[:count] @ matrix[rows[:count], :size], with the sums held in registers."""
    i = 0
    while i + 3 * LANES < size:
        a = b = c = d = zeros(out)
        for p in range(count):
            row, weight = matrix[rows[p]], weights[p]
            a += weight * load(row, i)
            b += weight * load(row, i + LANES)
            c += weight * load(row, i + 2 * LANES)
            d += weight * load(row, i + 3 * LANES)
        store(out, i, a)
        store(out, i + LANES, b)
        store(out, i + 2 * LANES, c)
        store(out, i + 3 * LANES, d)
        i += 4 * LANES
    while i < size:
        a = zeros(out)
        for p in range(count):
            a += weights[p] * load(matrix[rows[p]], i)
        store(out, i, a)
        i += LANES


@inlined
def multiply(out: Singles, block: Singles, weights: Singles, size: int) -> None:
    """out[:size] = weights[:size] @ block[:size, :size], for a small block padded with zeros to four rows."""
    for i in range(0, size, LANES):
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
def spend(effort: Array, operations: int) -> None:
    """Count work, and look for Ctrl-C some times a second."""
    effort[0] += operations
    if effort[0] > 2e9:
        effort[0] = 0.0
        check_signals()


# One column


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
    for q in range(0, width, LANES):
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
        for q in range(0, width, LANES):
            sums += load(direction, q) * load(image, q)
        step = norm / total(sums)
        if not step > 0:
            break
        sums = zeros(work)
        for q in range(0, width, LANES):
            store(correction, q, load(correction, q) + step * load(direction, q))
            store(residual, q, load(residual, q) - step * load(image, q))
            r = load(residual, q) * load(mask, q)
            sums += r * r
        previous, norm = norm, total(sums)
        for q in range(0, width, LANES):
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
                store(w, q, load(residual, q))
        else:
            combine(w, W, active, b, count, size)
        for q in range(0, size, LANES):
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
                for q in range(0, width, LANES):
                    store(residual, q, load(residual, q) + b[p] * load(block[i], q))
                b[p] = sign[p] = mask[i] = 0.0
                settled, dropped = math.isnan(goal), True
    if dropped:
        count = drop_unsigned(vectors, active, count)
    if dense:
        for q in range(0, size, LANES):
            store(vectors[SPARE], q, load(residual, q))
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


@called
def sweep(
    matrices: Array,
    vectors: Array,
    singles: Singles,
    indices: Positions,
    size: int,
    last_change: float,
    relaxation: float,
    careful: bool,
    effort: Array,
) -> float:
    """Update every column once. Return the size of the change, or NaN if W has ceased to be definite."""
    W, K, shadow, active = matrices[DUAL], matrices[PRECISION], singles[SHADOW], indices[ACTIVE]
    b, target, sign, w = vectors[COEFFICIENTS], vectors[TARGET], vectors[SIGN], vectors[COLUMN]
    change, shadowed = 0.0, False
    for j in range(size):
        row, lower, upper = K[j], matrices[LOWER, j], matrices[UPPER, j]

        # Start from what the last sweep found.
        schur, row[j] = 1 / row[j], 0.0
        count = find_nonzero(row, size, active)
        for p in range(count):
            i = active[p]
            b[p], row[i] = -row[i] * schur, 0.0
            sign[p], target[p] = math.copysign(1.0, b[p]), matrices[LOWER + (b[p] < 0), j, i]
        goal = min((CAUTION * schur) ** 2, (CEILING * last_change) ** 2 * schur / size)
        exact = careful

        # Solve on the active set, and admit the entries that break their bounds, until none is left.
        for attempt in range(size + 60):
            spend(effort, (count + LANES) * (16 * size + count * count))
            if count > FEW and not exact:
                dense = count > DENSE_SHARE * size
                if dense and not shadowed:  # The shadow is kept up only from the first column that needs it.
                    shadowed = True
                    for i in range(size):
                        for q in range(0, size, LANES):
                            store(shadow[i], q, load(W[i], q))
                count, goal = solve_roughly(W, vectors, singles, indices, count, size, dense, goal)
                exact = math.isnan(goal) or attempt > 20
                if exact:
                    continue
            else:
                count = solve_exactly(matrices, vectors, active, count, attempt < 30)
                if count < 0:
                    return math.nan
                combine(w, W, active, b, count, size)
            schur, w[j] = 1.0, 1.0
            for p in range(count):
                schur -= b[p] * (2 * target[p] - w[active[p]])  # Second order in the error of b.
                w[active[p]] = target[p]
            sums = zeros(w)
            for q in range(0, size, LANES):
                excess = clip(load(w, q), load(lower, q), load(upper, q)) - load(w, q)
                store(vectors[EXCESS], q, excess)
                sums += excess * excess
            if not (schur > 0 and total(sums) < math.inf):
                return math.nan
            if total(sums) < ROUNDING:
                break
            solved, count = count, admit_violators(matrices, vectors, active, count, j, size)
            goal = min(goal, (CAUTION * schur) ** 2)
            if solved and not exact and total(sums) <= LENIENCE * goal:
                # A damped step keeps the newcomers in the active set until the next sweep solves for them.
                for p in range(solved, count):
                    b[p] = vectors[EXCESS, active[p]] / (count - solved)
                break

        # Write the column, overshooting it by `relaxation`.
        row[j] = 1 / schur
        for p in range(count):
            row[active[p]] = -b[p] * row[j]
        sums = zeros(w)
        for q in range(0, size, LANES):
            old, low, high = load(W[j], q), load(lower, q), load(upper, q)
            move = clip(load(w, q), low, high) - old
            store(w, q, clip(old + relaxation * move, low, high))
            store(W[j], q, load(w, q))
            sums += move * move
        change += total(sums) / schur
        for i in range(size):
            W[i, j] = w[i]
        if shadowed:
            for i in range(size):
                shadow[i, j] = shadow[j, i] = w[i]
    return math.sqrt(change)


# The check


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


# One problem


@inlined
def next_component(S: Array, dim: int, lam: Array, step: bool, attractive: bool, marks: Array, nodes: Positions, first: int) -> int:
    """Bring the component of nodes[first] to the front of nodes[first:], in order, and return its size.

    Two nodes are joined if zero is outside their bounds. The optimum has no edge between components.
    """
    head, end = first, first + 1
    while head < end < dim:
        i = nodes[head]
        head += 1
        for p in range(end, dim):
            j = nodes[p]
            if not (S[i, j] if attractive else abs(S[i, j])) <= lam[i * step, j * step]:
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
def set_bounds(
    S: Array, lam: Array, step: bool, attractive: bool, matrices: Array, scale: Array, nodes: Positions, size: int
) -> float:
    """Fill in a component's bounds, W = S and K = I.

    Return the largest sum of squared correlations that the bounds force on a row, or NaN if S is not finite.
    """
    W, K, lower, upper = matrices[DUAL], matrices[PRECISION], matrices[LOWER], matrices[UPPER]
    strength = 0.0
    for p in range(size):
        i, squares = nodes[p], zeros(W)
        for q in range(0, size, LANES):
            columns, unit = load(nodes, q), scale[p] * load(scale, q)
            centre = pick(S[i], columns) * unit
            radius = pick(lam[i], columns) * unit if step else lam[0, 0] * unit
            low, high = centre - radius, math.inf + centre if attractive else centre + radius
            store(W[p], q, centre)
            store(K[p], q, zeros(W))
            store(lower[p], q, low)
            store(upper[p], q, high)
            nearest = clip(zeros(W), low, high)
            squares += nearest * nearest + 0.0 * centre
        if not total(squares) < math.inf:
            return math.nan
        strength = max(strength, total(squares) - max(lower[p, p], 0.0) ** 2)
        W[p, p] = K[p, p] = lower[p, p] = upper[p, p] = 1.0
    return strength


@inlined
def start_from(
    warm: bool, precision: Array, covariance: Array, matrices: Array, scale: Array, nodes: Positions, size: int
) -> None:
    """Move W from S towards an earlier fit, or else the identity, as far as the bounds allow.

    S is semidefinite and the far end is definite, so W is definite. An empty fit stands for none.
    """
    W, K = matrices[DUAL], matrices[PRECISION]
    share, slack = 1.0, 1e-6 if warm else 0.0  # An earlier fit meets its bounds only so closely.
    for p in range(size):
        for q in range(p):
            move = (covariance[nodes[p], nodes[q]] * scale[p] * scale[q] if warm else 0.0) - W[p, q]
            room = matrices[LOWER + (move > 0), p, q] - W[p, q]
            if share * abs(move) > abs(room) + slack:
                share = room / move
    for p in range(size):
        for q in range(0, size, LANES):
            far = scale[p] * load(scale, q) * pick(covariance[nodes[p]], load(nodes, q)) if warm else zeros(W)
            store(W[p], q, (1 - share) * load(W[p], q) + share * far)
        W[p, p] = 1.0
        for q in range(size if warm else 0):
            edge = precision[nodes[p], nodes[q]] / (scale[p] * scale[q])
            K[p, q] = edge if math.isfinite(matrices[LOWER + (edge > 0), p, q]) else 0.0


@inlined
def start_near_identity(matrices: Array, size: int) -> None:
    """Where correlations are weak, this start is the closest, and is nearly always definite."""
    W, lower, upper = matrices[DUAL], matrices[LOWER], matrices[UPPER]
    for p in range(size):
        for q in range(0, size, LANES):
            store(W[p], q, clip(zeros(W), load(lower[p], q), load(upper[p], q)))


@inlined
def relax(relaxation: float, rate: float) -> float:
    """Young's best over-relaxation, from the rate of convergence at the present one."""
    rate = math.sqrt(rate)  # A sweep updates each entry twice.
    if not (relaxation - 1) ** 0.75 < rate < 1:
        return relaxation
    jacobi = (rate + relaxation - 1) ** 2 / (rate * relaxation**2)
    return min(2 / (1 + math.sqrt(1 - jacobi)), relaxation + 0.3, 1.8)


@inlined
def ascend(
    matrices: Array,
    vectors: Array,
    singles: Singles,
    indices: Positions,
    size: int,
    tol: float,
    careful: bool,
    spare: Array,
    effort: Array,
) -> tuple[float, int]:
    """Sweep until the fit is certified. Return the residual, above `tol` on failure, and the sweeps."""
    residual, change, relaxation, optimism, sweeps = math.inf, math.inf, 1.0, OPTIMISM, 0
    while residual > tol and sweeps < MAX_SWEEPS and not math.isnan(change):
        before = change
        change = sweep(matrices, vectors, singles, indices, size, before, relaxation, careful, effort)
        sweeps += 1
        if sweeps > 2 and not careful:
            relaxation = relax(relaxation, change / before)
        # The check costs a third of a sweep, so it waits until it is likely to pass.
        if sweeps > 1 and optimism <= OPTIMISM:
            optimism = min(OPTIMISM, 0.8 * math.sqrt(change / before))
        if optimism * change <= tol:
            residual = certify(matrices, vectors, indices[ACTIVE], indices[NODES], size, spare)
            optimism = min(residual / change, 1e6)
    return residual, sweeps


@entry
def solve_members(
    scatters: Array,
    lam: Array,
    penalize_diagonal: bool,
    attractive: bool,
    tol: float,
    plain: bool,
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

    A row of `report` gets the residual, the sweeps and the log determinant, which is NaN for a failure. A
    failure's precision is its last K. `problem.Settings` describes the five arguments after the first.
    """
    dim, step, failures = scatters.shape[1], len(lam) > 1, 0
    members, starts = len(scatters), len(start_precision)
    return fit_members(members, starts, dim, step, bare(scatters), bare(lam), penalize_diagonal, attractive, tol, plain, careful, bare(start_precision), bare(start_covariance), bare(precision), bare(covariance), bare(report), bare(effort), bare(matrices), bare(vectors), bare(singles), bare(indices))

@inlined
def fit_members(members, starts, dim, step, scatters, lam, penalize_diagonal, attractive, tol, plain, careful, start_precision, start_covariance, precision, covariance, report, effort, matrices, vectors, singles, indices):
    failures = 0
    W, K, order, nodes = matrices[DUAL], matrices[PRECISION], indices[COMPONENTS], indices[NODES]
    scale, deviation = vectors[SCALE], vectors[DEVIATION]
    for member in range(members):
        S, fitted = scatters[member], covariance[member]
        warm = member < starts and start_precision[member, 0, 0] > 0
        worst, most, log_det = 0.0, 0, 0.0
        for i in range(dim):  # This is the whole fit of a node that has no edge.
            variance = S[i, i] + (lam[i * step, i * step] if penalize_diagonal else 0.0)
            precision[member, i, i], fitted[i, i] = 1 / variance, variance
            log_det -= math.log(variance) if 1e-290 < variance < 1e290 else math.nan
            order[i] = indices[SLOTS, i] = i

        first = dim if math.isnan(log_det) else 0
        while first < dim:
            size = next_component(S, dim, lam, step, attractive, vectors[SPARE], order, first)
            first += size
            if size == 1:
                continue
            spend(effort, size * size * size)
            for p in range(size):
                i = nodes[p] = order[first - size + p]
                deviation[p] = math.sqrt(fitted[i, i])
                scale[p] = 1 / deviation[p]
            store(nodes, size, zeros(nodes))
            store(scale, size, zeros(scale))
            strength = set_bounds(S, lam, step, attractive, matrices, scale, nodes, size)
            if math.isnan(strength):
                log_det = math.nan
                break

            residual, sweeps = 0.0, 0
            if not plain:
                if strength < WEAK and not (warm or careful):
                    start_near_identity(matrices, size)
                elif attractive and not warm:
                    single_linkage(W, matrices[LOWER], vectors[SPARE], indices, size)
                else:
                    start_from(warm, start_precision[member], start_covariance[member], matrices, scale, nodes, size)
                residual, sweeps = ascend(
                    matrices, vectors, singles, indices, size, tol, careful, fitted, effort
                )

            # One matrix of the pair is known, and the other becomes its true inverse.
            if residual <= tol:
                known, unknown, sign = (W, K, -1) if plain else (K, W, 1)
                for p in range(size):
                    for q in range(0, size, LANES):
                        store(unknown[p], q, load(known[p], q))
                log_det += sign * invert(unknown, matrices[LOWER], vectors, indices, size)
            for p in range(size if plain else 0):
                residual += EPSILON * size * K[p, p]  # The trace bounds the condition number.
            if not residual <= (WORST_ERROR if plain else tol):
                log_det = math.nan
            worst, most = max(worst, residual), max(most, sweeps)

            for p in range(size):
                row, unit = fitted[nodes[p]], deviation[p]
                for q in range(size):
                    row[nodes[q]] = W[p, q] * (unit * deviation[q])
                row, unit = precision[member, nodes[p]], scale[p]
                for r in range(find_nonzero(K[p], size, indices[ACTIVE])):
                    q = indices[ACTIVE, r]
                    row[nodes[q]] = K[p, q] * (unit * scale[q])
        report[member, 0], report[member, 1], report[member, 2] = worst, most, log_det
        failures += math.isnan(log_det)
    return failures


@entry
def is_symmetric(S: Array) -> bool:
    """Whether S is finite, has no negative variance, and is symmetric but for rounding."""
    clean = True
    for i in range(len(S)):
        clean &= S[i, i] >= 0
        for j in range(i + 1):
            clean &= abs(S[i, j] - S[j, i]) <= 4 * EPSILON * min(abs(S[i, j]), 1e290)
    return clean
