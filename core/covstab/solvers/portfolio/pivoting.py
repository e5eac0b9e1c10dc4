"""Block principal pivoting: solve for the held assets, then swap at once all that are on the wrong side.

It needs a handful of factorisations where DAQP takes a step for each asset. It can cycle, and needs the held
assets to be well conditioned, so it gives up early and leaves such a problem to DAQP.
"""

import numpy as np

from covstab.arrays import Array, Indices
from covstab.compiled import kernel, subroutine
from covstab.solvers.kernels.foreign import dpotrf
from covstab.solvers.kernels.pointers import bare

MAX_ROUNDS = 20
SMALLEST_PIVOT = 1e-2


@kernel(fastmath={"reassoc", "contract"})
def pivot(hessians: Array, constraints: Array, positions: Array) -> None:
    """Minimise x' H x over x >= 0, with the two rows of constraints equal to 1 and 0. Giving up leaves NaN.

    An asset whose entry in the first row is 0 is never held.
    """
    dim = hessians.shape[1]
    factor, solved = np.empty((dim, dim)), np.empty((2, dim))
    held, gradient = np.empty(dim, np.intp), np.empty(dim)
    for member in range(len(hessians)):
        H, budget, tilt, x = (
            hessians[member],
            constraints[member, 0],
            constraints[member, 1],
            positions[member],
        )
        for i in range(dim):
            x[i] = budget[i]
        swapped = True
        for _ in range(MAX_ROUNDS):
            count = 0
            for i in range(dim):
                held[count], solved[0, count], solved[1, count] = i, budget[i], tilt[i]
                count += x[i] > 0
            if not _solve_block(H, held[:count], factor, solved):
                break

            # The multipliers of the two constraints.
            own = cross = other = 0.0
            for p in range(count):
                own += budget[held[p]] * solved[0, p]
                cross += budget[held[p]] * solved[1, p]
                other += tilt[held[p]] * solved[1, p]
            ratio = cross / other if other > 0 else 0.0
            if not own - ratio * cross > SMALLEST_PIVOT**2 * own:
                break
            first = 1 / (own - ratio * cross)
            second = -ratio * first

            total, swapped = 0.0, False
            for i in range(dim):
                x[i], gradient[i] = 0.0, -first * budget[i] - second * tilt[i]
            for p in range(count):
                x[held[p]] = position = first * solved[0, p] + second * solved[1, p]
                total += abs(position)
                for i in range(dim):
                    gradient[i] += position * H[held[p], i]
            for i in range(dim):
                if x[i] == 0 and budget[i] > 0 and gradient[i] < -1e-12 * total:
                    x[i], swapped = 1.0, True
                swapped |= x[i] < 0
            if not swapped:
                break
        for i in range(dim if swapped else 0):
            x[i] = np.nan


@subroutine(fastmath={"reassoc", "contract"})
def _solve_block(H: Array, held: Indices, factor: Array, sides: Array) -> bool:
    """Multiply each row of `sides` by the inverse of H[held, held], unless that is nearly singular."""
    count = len(held)
    for p in range(count):
        for q in range(p, count):
            factor[p, q] = H[held[p], held[q]]
    if count == 0 or dpotrf(bare(factor), count):
        return False
    for side in sides:
        for p in range(count):
            if not factor[p, p] > SMALLEST_PIVOT:
                return False
            side[p] = known = side[p] / factor[p, p]
            later, row = side[p + 1 : count], factor[p, p + 1 : count]
            for q in range(len(row)):
                later[q] -= known * row[q]
        for p in range(count - 1, -1, -1):
            later, row, known = side[p + 1 : count], factor[p, p + 1 : count], 0.0
            for q in range(len(row)):
                known += row[q] * later[q]
            side[p] = (side[p] - known) / factor[p, p]
    return True
