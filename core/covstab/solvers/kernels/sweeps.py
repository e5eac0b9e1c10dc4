"""Block coordinate ascent on the dual: sweeps over the columns of W, until the fit is certified."""

import math

from covstab.arrays import Array
from covstab.solvers.kernels.check import certify
from covstab.solvers.kernels.column import ROUNDING, admit_violators, solve_exactly, solve_roughly
from covstab.solvers.kernels.rows import combine, copy_matrix, find_nonzero
from covstab.solvers.kernels.simd import (
    LANES,
    clip,
    load,
    store,
    total,
    zeros,
)
from covstab.solvers.kernels.workspace import (
    ACTIVE,
    COEFFICIENTS,
    COLUMN,
    DUAL,
    EXCESS,
    LOWER,
    MOVED,
    NODES,
    PRECISION,
    SHADOW,
    SIGN,
    TARGET,
    UPPER,
    Positions,
    Singles,
    called,
    inlined,
    spend,
)

MAX_SWEEPS = 400

# These change the speed only.
FEW = 7  # Up to this many neighbours, elimination beats conjugate gradients.
DENSE_SHARE = 0.4  # Above this share of neighbours, reading whole rows beats gathering a block.
CEILING = 0.008  # A rough solve shrinks its residual to this share of a column's change in the last sweep,
CAUTION = 0.1  # and to this share of the Schur complement, so that W stays positive definite.
LENIENCE = 30.0  # Squared violations within this multiple of the squared residual wait for the next sweep.
STIFF = 0.02  # Below this share of the mean Schur complement, rough solves can go round in circles.
OPTIMISM = 0.15  # The residual is expected to be this share of the last sweep's change.
SLOW = 0.6  # Sweeps are slow if each keeps more than this share of the last one's change.
RESTLESS = 4.0  # A column is restless if its squared move is this many times the mean.
DOMINANT = 0.3  # The restless are revisited if they make up this share of the squared change,
SETTLED = 0.1  # until their change is this share of the sweep's, or they have cost as much as a sweep.


@called
def sweep(
    matrices: Array,
    vectors: Array,
    singles: Singles,
    indices: Positions,
    size: int,
    least_move: float,
    last_change: float,
    relaxation: float,
    careful: bool,
    effort: Array,
) -> float:
    """Update each column whose last squared move was at least `least_move`.

    Return the size of the change, or NaN if W has ceased to be definite.
    """
    W, K, shadow, active = matrices[DUAL], matrices[PRECISION], singles[SHADOW], indices[ACTIVE]
    b, target, sign, w = vectors[COEFFICIENTS], vectors[TARGET], vectors[SIGN], vectors[COLUMN]
    change, shadowed, mean_schur = 0.0, False, 0.0
    if relaxation > 1:  # Until then no column is treated differently from the others.
        for j in range(size):
            mean_schur += 1 / (size * K[j, j])
    for j in range(size):
        if least_move > 0 and vectors[MOVED, j] < least_move:
            continue
        row, lower, upper = K[j], matrices[LOWER, j], matrices[UPPER, j]

        # Start from what the last sweep found.
        schur, row[j] = 1 / row[j], 0.0
        count = find_nonzero(row, size, active)
        for p in range(count):
            i = active[p]
            b[p], row[i] = -row[i] * schur, 0.0
            sign[p], target[p] = math.copysign(1.0, b[p]), matrices[LOWER + (b[p] < 0), j, i]
        goal = min((CAUTION * schur) ** 2, (CEILING * last_change) ** 2 * schur / size)
        exact = careful or schur < STIFF * mean_schur

        # Solve on the active set, and admit the entries that break their bounds, until none is left.
        for attempt in range(size + 60):
            spend(effort, (count + LANES) * (16 * size + count * count))
            if count > FEW and not exact:
                dense = count > DENSE_SHARE * size
                if dense and not shadowed:  # The shadow is kept up only from the first column that needs it.
                    shadowed = True
                    copy_matrix(shadow, W, size)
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

        # Write the column, and overshoot. One that others nearly determine crawls, so it goes further.
        overshoot = relaxation
        if schur < 0.5 * mean_schur:
            overshoot = max(relaxation, 2 / (1 + math.sqrt(schur / (2 * mean_schur))))
        row[j] = 1 / schur
        for p in range(count):
            row[active[p]] = -b[p] * row[j]
        sums = zeros(w)
        for q in range(0, size, LANES):
            old, low, high = load(W[j], q), load(lower, q), load(upper, q)
            move = clip(load(w, q), low, high) - old
            store(w, q, clip(old + overshoot * move, low, high))
            store(W[j], q, load(w, q))
            sums += move * move
        change += total(sums) / schur
        if least_move == 0:
            vectors[MOVED, j] = total(sums) / schur
        for i in range(size):
            W[i, j] = w[i]
        if shadowed:
            for i in range(size):
                shadow[i, j] = shadow[j, i] = w[i]
    return math.sqrt(change)


@inlined
def relax(relaxation: float, rate: float) -> float:
    """Young's best over-relaxation, from the rate of convergence at the present one."""
    rate = math.sqrt(rate)  # A sweep updates each entry twice.
    if not (relaxation - 1) ** 0.75 < rate < 1:
        return relaxation
    jacobi = (rate + relaxation - 1) ** 2 / (rate * relaxation**2)
    return min(2 / (1 + math.sqrt(1 - jacobi)), relaxation + 0.3, 1.65)


@inlined
def count_revisits(moves: Array, size: int, least_move: float) -> int:
    """How often to sweep again over the columns that moved so far: never, unless they are much of the change.

    A few nearly equal variables converge far more slowly than the rest, which need not wait for them.
    """
    count, restless, everything = 0, 0.0, 0.0
    for j in range(size):
        everything += moves[j]
        if moves[j] >= least_move:
            count += 1
            restless += moves[j]
    return size // count if restless > DOMINANT * everything else 0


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
        change = sweep(matrices, vectors, singles, indices, size, 0.0, before, relaxation, careful, effort)
        sweeps += 1
        if sweeps > 2 and not careful:
            relaxation = relax(relaxation, change / before)
        # The check costs a third of a sweep, so it waits until it is likely to pass.
        if sweeps > 1 and optimism <= OPTIMISM:
            optimism = min(OPTIMISM, 0.8 * math.sqrt(change / before))
        if optimism * change <= tol:
            residual = certify(matrices, vectors, indices[ACTIVE], indices[NODES], size, spare)
            optimism = min(min(residual, 1.0) / change, 1e6)
        if residual > tol and change > SLOW * before and not careful:
            least_move, left = RESTLESS * change * change / size, change
            for _ in range(count_revisits(vectors[MOVED], size, least_move)):
                left = sweep(
                    matrices, vectors, singles, indices, size, least_move, left, relaxation, careful, effort
                )
                if not left > SETTLED * change:
                    break
    return residual, sweeps
