"""The fast methods. Each returns feasible weights, or NaN."""

from functools import cache

import daqp
import numpy as np

from covstab.arrays import Array, Mask
from covstab.matrices import unit_diagonal
from covstab.solvers.portfolio.optimality import TOLERANCE, risks_of
from covstab.solvers.portfolio.pivoting import SMALLEST_PIVOT, pivot

EQUALITY = 5  # DAQP's code for that kind of constraint.
SHORTLIST = 48
_MAX_LISTS = 40


def solve(covariances: Array, excess: Array, eligible: Mask) -> Array:
    if excess.shape[1] <= 3 * SHORTLIST:
        return _solve_whole(covariances, excess, eligible)
    return np.array(
        [_solve_on_shortlist(*problem) for problem in zip(covariances, excess, eligible, strict=True)]
    )


def _solve_on_shortlist(covariance: Array, excess: Array, eligible: Mask) -> Array:
    """Solve for the promising assets, drop those that are not held, and add some that would still help.

    Among many assets few are held. A short list also stays regular when there are more assets than rows.
    """
    risks = risks_of(covariance)
    regular = cache(lambda: _is_regular(covariance))
    weights = np.zeros(len(excess))
    promising = np.where(eligible, covariance.sum(axis=1), np.inf).argsort()[:SHORTLIST]
    for _ in range(_MAX_LISTS):
        listed = weights > 0
        listed[promising] = listed[[excess.argmin(), excess.argmax()]] = True
        listed &= eligible
        block = covariance[np.ix_(listed, listed)]
        weights[listed] = _solve_whole(block[None], excess[None, listed], eligible[None, listed])[0]
        marginal = covariance @ weights
        slack = marginal - marginal @ weights
        if excess[weights > 0].any():  # The target's multiplier is the one that leaves the held no slack.
            slack -= excess * ((weights * excess) @ slack / (weights @ excess**2))
        helpful = np.flatnonzero(eligible & ~listed & (slack < -TOLERANCE * risks * (risks @ weights)))
        if not len(helpful):
            return weights
        held = int(np.count_nonzero(weights))
        if 4 * min(held, len(helpful)) > len(excess) and regular():  # Most are held after all.
            break
        promising = helpful[(slack / risks)[helpful].argsort()[: max(held // 2, SHORTLIST)]]
    return _solve_whole(covariance[None], excess[None], eligible[None])[0]


def _is_regular(covariance: Array) -> bool:
    try:
        return bool(np.linalg.cholesky(unit_diagonal(covariance)).diagonal().min() > SMALLEST_PIVOT)
    except np.linalg.LinAlgError:
        return False


def _solve_whole(covariances: Array, excess: Array, eligible: Mask) -> Array:
    """The variables are the positions' risks, so the Hessian is a correlation."""
    count, dim = excess.shape
    risks = risks_of(covariances)
    least = np.where(eligible & (risks > 0), risks, np.inf).min(axis=1, keepdims=True)
    least[np.isinf(least)] = 1
    scales = eligible / np.where(risks > 0, risks, least)
    hessians = covariances * scales[:, :, None]
    hessians *= scales[:, None, :]
    hessians.reshape(count, -1)[:, :: dim + 1] += ~eligible
    budget = least * scales
    tilt = excess * budget
    steepest = np.abs(tilt).max(axis=1, keepdims=True)
    constraints = np.stack([budget, tilt / np.where(steepest > 0, steepest, 1)], axis=1)

    positions = np.empty((count, dim))
    pivot(hessians, constraints, positions)
    for i in np.flatnonzero(np.isnan(positions[:, 0])):
        positions[i] = _solve_with_daqp(hessians[i], constraints[i])

    weights = np.where(positions < 1e-13 * positions.max(axis=1, keepdims=True), 0, positions) * budget
    # Meet the constraints to rounding: shrink the heavier side of the target, then spend the budget.
    surplus = (weights * np.maximum(excess, 0)).sum(axis=1, keepdims=True)
    shortfall = (weights * np.maximum(-excess, 0)).sum(axis=1, keepdims=True)
    weights *= np.where(excess > 0, np.fmin(shortfall / surplus, 1), 1)
    weights *= np.where(excess < 0, np.fmin(surplus / shortfall, 1), 1)
    return weights / weights.sum(axis=1, keepdims=True)


def _solve_with_daqp(hessian: Array, constraints: Array) -> Array | float:
    """The problem of `pivot`."""
    dim = len(hessian)
    lower, upper, sense = np.zeros(dim + 2), np.full(dim + 2, 1e30), np.zeros(dim + 2, dtype=np.intc)
    lower[dim:] = upper[dim:] = 1, 0
    sense[dim:] = EQUALITY
    solution, _, status, _ = daqp.solve(
        hessian, np.zeros(dim), constraints, upper, lower, sense, primal_tol=1e-12, eta_prox=1e-12
    )
    return solution if status > 0 else np.nan  # Otherwise it is memory that DAQP may never have written.
