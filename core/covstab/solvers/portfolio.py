"""The long-only Markowitz problem, (27) in Chen, Xu and Zähle.

    minimise w' covariance w / 2  subject to  w' mean = target, sum(w) = 1, w >= 0

DAQP solves it in units of each asset's own risk. The few problems that defeat it, such as a target within
rounding of an end of its range, go to a slower method that is feasible by construction. Either answer is
accepted only if it meets the optimality conditions of the problem as it was given.
"""

import math
from dataclasses import dataclass
from numbers import Real

import daqp
import numpy as np
from numpy.typing import ArrayLike

from covstab.arrays import Array, Mask
from covstab.errors import ConvergenceError, InputError, NoSolutionError
from covstab.solvers.inputs import as_floats

UNREACHABLE = "the target return is outside the range of the assets' means"
UNCERTIFIED = "the portfolio solver could not certify its answer"
MAX_ASSETS = 5000

_TOLERANCE = 1e-10
_ROUNDING = 4 * np.finfo(np.float64).eps
# A correlation matrix that was stored in float32, or to seven digits, can be this asymmetric or indefinite.
_STORAGE_ERROR = 1e-6
_EQUALITY = 5  # DAQP's code for that kind of constraint.
_SHORTLIST = 48
_MAX_ROUNDS = 200


@dataclass(frozen=True)
class Portfolio:
    """The optimal weights, and `value`, which is half their variance."""

    weights: Array
    value: float


@dataclass(frozen=True)
class Portfolios:
    """A portfolio for each member of a stack. Those in `failures`, which gives the reason, are NaN."""

    weights: Array
    values: Array
    failures: dict[int, str]


def markowitz(mean: ArrayLike | None, covariance: ArrayLike, target: float | None = None) -> Portfolio:
    """The long-only portfolio of least variance whose mean return equals `target`.

    With no target it is the minimum-variance portfolio, and `mean` may be None. A singular covariance can
    have many optimal portfolios, of which one is returned. An unreachable target raises NoSolutionError.

    >>> markowitz([0.0, 1.0], [[1.0, 0.0], [0.0, 1.0]], target=0.75).weights
    array([0.25, 0.75])
    """
    matrix = _read_covariance(covariance)
    if target is not None and not (isinstance(target, Real) and math.isfinite(target)):
        raise InputError(f"target must be a finite number or None, not {target!r}")
    if mean is None and target is not None:
        raise InputError("a target return needs the assets' mean returns, but mean is None")
    means = np.zeros(len(matrix)) if mean is None else as_floats(mean, "mean")
    if means.shape != (len(matrix),):
        raise InputError(f"mean has shape {means.shape}, but covariance has {len(matrix)} assets")
    if not np.isfinite(means).all():
        raise InputError(f"mean is NaN or infinite for asset {np.isfinite(means).argmin()}")
    if mean is not None and hasattr(mean, "keys") and hasattr(covariance, "keys"):
        ours, theirs = list(mean.keys()), list(covariance.keys())
        if ours != theirs and set(ours) == set(theirs):
            raise InputError("mean and covariance list the assets in different orders")

    result = markowitz_stack(means[None], matrix[None], None if target is None else float(target))
    if result.failures.get(0) == UNREACHABLE:
        raise NoSolutionError(
            f"no long-only portfolio has the mean return {target}; "
            f"the attainable range is {means.min()} to {means.max()}"
        )
    if result.failures:
        raise ConvergenceError(result.failures[0])
    return Portfolio(result.weights[0], float(result.values[0]))


@np.errstate(divide="ignore", invalid="ignore", over="ignore")  # A NaN fails the optimality check.
def markowitz_stack(means: Array | None, covariances: Array, target: float | None = None) -> Portfolios:
    """`markowitz` for each member of a stack of trusted problems. No member affects another's result."""
    covariances = np.ascontiguousarray(covariances)
    count, dim, _ = covariances.shape
    # The target is met when the excess returns average to 0.
    excess = np.zeros((count, dim))
    if means is not None and target is not None:
        np.subtract(means, target, out=excess)
        excess[np.abs(excess) <= _ROUNDING * abs(target)] = 0
    # At an end of the range, only the assets whose mean is the target can be held.
    inside = (excess.max(axis=1) > 0) & (excess.min(axis=1) < 0)
    eligible = inside[:, None] | (excess == 0)
    reachable = np.asarray(eligible.any(axis=1))

    weights, values = np.full((count, dim), np.nan), np.full(count, np.nan)
    if reachable.any():
        members = slice(None) if reachable.all() else reachable
        problems = covariances[members], excess[members], eligible[members]
        if dim <= 3 * _SHORTLIST:
            weights[members] = _solve_with_daqp(*problems)
        else:
            weights[members] = [_solve_on_shortlist(*problem) for problem in zip(*problems, strict=True)]
        values[members] = _certified_values(*problems[:2], weights[members])
    for i in np.flatnonzero(reachable & np.isnan(values)):
        weights[i], values[i] = _mix_corners(covariances[i], excess[i])
    failed = np.flatnonzero(np.isnan(values)).tolist()
    weights[failed] = np.nan
    return Portfolios(weights, values, {i: UNCERTIFIED if reachable[i] else UNREACHABLE for i in failed})


def _solve_on_shortlist(covariance: Array, excess: Array, eligible: Mask) -> Array:
    """Among many assets few are held, so solve for the promising ones, and add any that would still help."""
    risks = _risks(covariance)
    listed = np.zeros(len(excess), dtype=np.bool_)
    listed[np.where(eligible, covariance.sum(axis=1), np.inf).argsort()[:_SHORTLIST]] = True
    listed[[excess.argmin(), excess.argmax()]] = True
    listed &= eligible
    weights = np.zeros(len(excess))
    while True:
        block = covariance[np.ix_(listed, listed)]
        weights[listed] = _solve_with_daqp(block[None], excess[None, listed], eligible[None, listed])[0]
        marginal = covariance @ weights
        slack = marginal - marginal @ weights
        if excess[weights > 0].any():  # The target's multiplier is the one that leaves the held no slack.
            slack -= excess * ((weights * excess) @ slack / (weights @ excess**2))
        helpful = np.flatnonzero(eligible & ~listed & (slack < -_TOLERANCE * risks * (risks @ weights)))
        if not len(helpful):
            return weights
        if 2 * np.count_nonzero(weights) > listed.sum() > len(excess) / 4:  # Most are held after all.
            listed = eligible
        else:
            listed[helpful[(slack / risks)[helpful].argsort()[: listed.sum()]]] = True


def _solve_with_daqp(covariances: Array, excess: Array, eligible: Mask) -> Array:
    """Feasible weights, or NaN. The variables are the positions' risks, so the Hessian is a correlation."""
    count, dim = excess.shape
    risks = _risks(covariances)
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

    linear, lower, upper = np.zeros(dim), np.zeros(dim + 2), np.full(dim + 2, 1e30)
    lower[dim:] = upper[dim:] = 1, 0
    sense = np.zeros(dim + 2, dtype=np.intc)
    sense[dim:] = _EQUALITY
    positions = np.full((count, dim), np.nan)
    for i, (hessian, rows) in enumerate(zip(hessians, constraints, strict=True)):
        solution, _, status, _ = daqp.solve(
            hessian, linear, rows, upper, lower, sense, primal_tol=1e-12, eta_prox=1e-12
        )
        if status > 0:  # Otherwise the solution is memory that DAQP may never have written.
            positions[i] = solution

    weights = np.where(positions < 1e-13 * positions.max(axis=1, keepdims=True), 0, positions) * budget
    # Meet the constraints to rounding: shrink the heavier side of the target, then spend the budget.
    surplus = (weights * np.maximum(excess, 0)).sum(axis=1, keepdims=True)
    shortfall = (weights * np.maximum(-excess, 0)).sum(axis=1, keepdims=True)
    weights *= np.where(excess > 0, np.fmin(shortfall / surplus, 1), 1)
    weights *= np.where(excess < 0, np.fmin(surplus / shortfall, 1), 1)
    return weights / weights.sum(axis=1, keepdims=True)


def _certified_values(covariances: Array, excess: Array, weights: Array) -> Array:
    """Half the variance of each feasible portfolio that is optimal, and NaN for the others.

    It is optimal if some multiplier nu makes (covariance w)[i] - variance + nu excess[i] >= 0 for every
    asset i. Each asset bounds nu on one side, so the solver's own multipliers are not needed.
    """
    risks = _risks(covariances)
    marginal = (covariances @ weights[:, :, None])[:, :, 0]
    variance = (marginal * weights).sum(axis=1, keepdims=True)
    unhedged = (risks * weights).sum(axis=1, keepdims=True)
    slack = marginal - variance + _TOLERANCE * (unhedged * risks + variance) + 4 * _ROUNDING * unhedged**2
    bounds = slack / np.abs(excess)
    room = np.where(excess > 0, bounds, np.inf).min(axis=1) + np.where(excess < 0, bounds, np.inf).min(axis=1)
    optimal = (room >= 0) & ((slack >= 0) | (excess != 0)).all(axis=1)
    return np.where(optimal, np.maximum(variance[:, 0], 0) / 2, np.nan)


def _mix_corners(covariance: Array, excess: Array) -> tuple[Array, float]:
    """Weights and their certified value, by column generation over the corners of the feasible set.

    A corner is an asset whose mean is the target, or the mix of one above and one below that meets it. With
    their risk exposures as the columns of E, the best mix is proportional to the u >= 0 that minimises
    |E u|^2 + rho^2 (sum(u) - 1)^2, whatever rho > 0. Non-negative least squares finds that at any rank.
    """
    from scipy.optimize import nnls

    above, below, level = np.flatnonzero(excess > 0), np.flatnonzero(excess < 0), np.flatnonzero(excess == 0)
    first = np.concatenate([level, np.repeat(above, len(below))])
    second = np.concatenate([level, np.tile(below, len(above))])
    spread = excess[first] - excess[second]
    first_share = np.where(spread > 0, -excess[second] / spread, 1)
    second_share = np.where(spread > 0, excess[first] / spread, 0)

    def at_corners(per_asset: Array) -> Array:
        return first_share * per_asset[first] + second_share * per_asset[second]

    risks, exposures = _risks(covariance), _factorise(covariance)[0]
    corner_risks = at_corners(risks)
    chosen, mix = corner_risks.argmin(axis=0, keepdims=True), np.ones(1)
    for _ in range(_MAX_ROUNDS):
        weights = np.bincount(first[chosen], mix * first_share[chosen], len(risks)).astype(np.float64)
        weights += np.bincount(second[chosen], mix * second_share[chosen], len(risks))
        value = _certified_values(covariance[None], excess[None], weights[None])[0]
        if not np.isnan(value):
            break
        marginal, rho = covariance @ weights, risks @ weights
        gains = (marginal @ weights - at_corners(marginal)) / corner_risks
        # Each asset's best corner, since the best few overall would all share one asset.
        ranked = np.flatnonzero(gains > 0)
        ranked = ranked[np.argsort(-gains[ranked])]
        best = [ranked[np.unique(side[ranked], return_index=True)[1]] for side in (first, second)]
        chosen = np.unique(np.concatenate([chosen[mix > 0], *best]))
        columns = exposures[:, first[chosen]] * first_share[chosen]
        columns += exposures[:, second[chosen]] * second_share[chosen]
        columns = np.vstack([np.ones(len(chosen)), columns / rho])
        lengths = np.linalg.norm(columns, axis=0)
        try:
            mix = nnls(columns / lengths, np.eye(1, len(columns))[0], maxiter=30 * len(chosen))[0] / lengths
        except (RuntimeError, ValueError):  # Out of iterations, or out of float64's range.
            break
        mix /= mix.sum()
    return weights, value


def _risks(covariances: Array) -> Array:
    return np.sqrt(np.maximum(covariances.diagonal(axis1=-2, axis2=-1), 0))


def _factorise(covariance: Array) -> tuple[Array, float]:
    """F with F'F = covariance, less any negative part, and the least eigenvalue of the correlation matrix."""
    risks = _risks(covariance)
    units = np.where(risks > 0, risks, 1)
    eigenvalues, vectors = np.linalg.eigh(covariance / units / units[:, None])
    return np.sqrt(np.maximum(eigenvalues, 0))[:, None] * vectors.T * risks, eigenvalues[0]


def _read_covariance(covariance: ArrayLike) -> Array:
    matrix = as_floats(covariance, "covariance")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise InputError(f"covariance must be a square matrix, but its shape is {matrix.shape}")
    if len(matrix) > MAX_ASSETS:
        raise InputError(f"{len(matrix):,} assets is over the limit of {MAX_ASSETS:,}")
    if not np.isfinite(matrix).all():
        raise InputError(f"covariance has NaN or infinity in row {np.argwhere(~np.isfinite(matrix))[0, 0]}")
    if matrix.diagonal().min() < 0:
        raise InputError(f"covariance has a negative variance for asset {matrix.diagonal().argmin()}")
    risks = _risks(matrix)
    uneven = np.argwhere(np.abs(matrix - matrix.T) > _STORAGE_ERROR * np.outer(risks, risks))
    if len(uneven):
        raise InputError(f"covariance is not symmetric for assets {uneven[0, 0]} and {uneven[0, 1]}")
    matrix = matrix / 2 + matrix.T / 2
    riskless = matrix.diagonal() == 0
    if matrix[riskless].any():
        raise InputError(
            "covariance is not positive semidefinite: an asset with no variance has a covariance"
        )
    factor, lowest = _factorise(matrix)
    if not lowest >= -_STORAGE_ERROR:
        raise InputError(
            f"covariance is not positive semidefinite: its correlation matrix has eigenvalue {lowest:.3g}. "
            "If the data have gaps, estimate it from complete rows, and not pair by pair"
        )
    return factor.T @ factor if lowest < -_TOLERANCE / 100 else matrix
