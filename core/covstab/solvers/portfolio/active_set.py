"""The fast methods. Each returns feasible weights, or NaN."""

import daqp
import numpy as np

from covstab.arrays import Array, Mask
from covstab.solvers.portfolio.optimality import TOLERANCE, risks_of
from covstab.solvers.portfolio.pivoting import pivot

_EQUALITY = 5  # DAQP's code for that kind of constraint.
_SHORTLIST = 48


def solve(covariances: Array, excess: Array, eligible: Mask) -> Array:
    if excess.shape[1] <= 3 * _SHORTLIST:
        return _solve_whole(covariances, excess, eligible)
    return np.array(
        [_solve_on_shortlist(*problem) for problem in zip(covariances, excess, eligible, strict=True)]
    )


def _solve_on_shortlist(covariance: Array, excess: Array, eligible: Mask) -> Array:
    """Among many assets few are held, so solve for the promising ones, and add any that would still help."""
    risks = risks_of(covariance)
    listed = np.zeros(len(excess), dtype=np.bool_)
    listed[np.where(eligible, covariance.sum(axis=1), np.inf).argsort()[:_SHORTLIST]] = True
    listed[[excess.argmin(), excess.argmax()]] = True
    listed &= eligible
    weights = np.zeros(len(excess))
    while True:
        block = covariance[np.ix_(listed, listed)]
        weights[listed] = _solve_whole(block[None], excess[None, listed], eligible[None, listed])[0]
        marginal = covariance @ weights
        slack = marginal - marginal @ weights
        if excess[weights > 0].any():  # The target's multiplier is the one that leaves the held no slack.
            slack -= excess * ((weights * excess) @ slack / (weights @ excess**2))
        helpful = np.flatnonzero(eligible & ~listed & (slack < -TOLERANCE * risks * (risks @ weights)))
        if not len(helpful):
            return weights
        if 2 * np.count_nonzero(weights) > listed.sum() > len(excess) / 4:  # Most are held after all.
            listed = eligible
        else:
            listed[helpful[(slack / risks)[helpful].argsort()[: listed.sum()]]] = True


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
    sense[dim:] = _EQUALITY
    solution, _, status, _ = daqp.solve(
        hessian, np.zeros(dim), constraints, upper, lower, sense, primal_tol=1e-12, eta_prox=1e-12
    )
    return solution if status > 0 else np.nan  # Otherwise it is memory that DAQP may never have written.
