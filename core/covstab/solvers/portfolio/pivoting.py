"""Block principal pivoting: solve for the held assets, then swap at once all that are on the wrong side.

It needs a handful of factorisations where DAQP takes a step for each asset. It can cycle, and needs the held
assets to be well conditioned, so it gives up early and leaves such a problem to DAQP.
"""

import math

import numpy as np

from covstab.arrays import Array, Indices
from covstab.compiled import kernel, subroutine
from covstab.solvers.kernels.foreign import dpotrf
from covstab.solvers.kernels.pointers import bare

MAX_ROUNDS = 20
SMALLEST_PIVOT = 1e-2
_FAST_SUMS = {"reassoc", "contract"}


def pivot(hessians: Array, constraints: Array, positions: Array) -> None:
    """Minimise x' H x over x >= 0, with the two rows of constraints equal to 1 and 0. Giving up leaves NaN.

    An asset whose entry in the first row is 0 is never held.
    """
    dim = hessians.shape[1]
    workspace = np.empty((dim, dim)), np.empty((3, dim)), np.empty(dim, np.intp)
    _pivot_members(hessians, constraints, positions, *workspace)


@kernel()
def _pivot_members(
    hessians: Array, constraints: Array, positions: Array, factor: Array, vectors: Array, held: Indices
) -> None:
    dim = len(held)
    for member in range(len(hessians)):
        H, rows, x = bare(hessians)[member], bare(constraints)[member], bare(positions)[member]
        if not _pivot_member(H, rows[0], rows[1], dim, x, bare(factor), bare(vectors), bare(held)):
            for i in range(dim):
                x[i] = math.nan


@subroutine(fastmath=_FAST_SUMS)
def _pivot_member(
    H: Array, budget: Array, tilt: Array, dim: int, x: Array, factor: Array, vectors: Array, held: Indices
) -> bool:
    """Write the positions to x, and return whether they settled."""
    solved_budget, solved_tilt, gradient = vectors[0], vectors[1], vectors[2]
    for i in range(dim):
        x[i] = budget[i]
    for _ in range(MAX_ROUNDS):
        count = 0
        for i in range(dim):
            held[count], solved_budget[count], solved_tilt[count] = i, budget[i], tilt[i]
            count += x[i] > 0
        if not _solve_block(H, held, count, factor, vectors):
            return False

        # The multipliers of the two constraints.
        own = cross = other = 0.0
        for p in range(count):
            own += budget[held[p]] * solved_budget[p]
            cross += budget[held[p]] * solved_tilt[p]
            other += tilt[held[p]] * solved_tilt[p]
        ratio = cross / other if other > 0 else 0.0
        if not own - ratio * cross > SMALLEST_PIVOT**2 * own:
            return False
        first = 1 / (own - ratio * cross)
        second = -ratio * first

        total, swapped = 0.0, False
        for i in range(dim):
            x[i], gradient[i] = 0.0, -first * budget[i] - second * tilt[i]
        for p in range(count):
            row, position = H[held[p]], first * solved_budget[p] + second * solved_tilt[p]
            x[held[p]] = position
            total += abs(position)
            for i in range(dim):
                gradient[i] += position * row[i]
        for i in range(dim):
            if x[i] == 0 and budget[i] > 0 and gradient[i] < -1e-12 * total:
                x[i], swapped = 1.0, True
            swapped |= x[i] < 0
        if not swapped:
            return True
    return False


@subroutine(fastmath=_FAST_SUMS)
def _solve_block(H: Array, held: Indices, count: int, factor: Array, sides: Array) -> bool:
    """Multiply sides[:2] by the inverse of H[held, held], unless that is nearly singular."""
    for p in range(count):
        for q in range(p, count):
            factor[p, q] = H[held[p], held[q]]
    if count == 0 or dpotrf(factor, count):
        return False
    for index in range(2):
        side = sides[index]
        for p in range(count):
            if not factor[p, p] > SMALLEST_PIVOT:
                return False
            side[p] = known = side[p] / factor[p, p]
            for q in range(p + 1, count):
                side[q] -= known * factor[p, q]
        for p in range(count - 1, -1, -1):
            known = 0.0
            for q in range(p + 1, count):
                known += factor[p, q] * side[q]
            side[p] = (side[p] - known) / factor[p, p]
    return True
