"""The methods for a portfolio under a mandate. Each returns weights and their slack, for it to certify."""

import math

import daqp
import numpy as np
from scipy.linalg import lapack, null_space

from covstab.arrays import Array, Mask
from covstab.errors import ConvergenceError, NoSolutionError
from covstab.matrices import scales, unit_diagonal
from covstab.solvers.portfolio.active_set import EQUALITY, SHORTLIST
from covstab.solvers.portfolio.corners import factorise
from covstab.solvers.portfolio.mandate import Mandate, constraint_rows
from covstab.solvers.portfolio.optimality import ROUNDING, UNCERTIFIED, risks_of

SINGULAR = "the covariance is singular, so short sales have no one portfolio of least variance"
CAP_TOO_LOW = "max_weight is too low for the weights to sum to 1"
OUT_OF_REACH = "no portfolio within the limits on its weights has the target return"

_LEAST_RECIPROCAL_CONDITION = 1e-13  # Below this, rounding alone could move the weights by 1%.


def solve_within(mandate: Mandate, covariance: Array, excess: Array) -> Array:
    """The certified weights. It raises with a message that has no figure, so that a study can count it."""
    if mandate.highest * len(excess) < 1 - ROUNDING:
        raise NoSolutionError(CAP_TOO_LOW)
    least, most = mandate.attainable(excess)
    rounding = len(excess) * ROUNDING * np.abs(excess).max()
    if least > rounding or most < -rounding:
        raise NoSolutionError(OUT_OF_REACH)

    if mandate.lowest == 0:
        weights, slack = _solve_on_shortlist(mandate, covariance, excess)
    else:
        weights, slack = _solve_unbounded(covariance, excess)
        if np.abs(weights).max() > mandate.highest:
            weights, slack = _solve_listed(mandate, covariance, excess, np.ones(len(excess), dtype=bool))
    if mandate.certifies(covariance, excess, weights, slack):
        return weights
    if math.isfinite(mandate.highest):
        weights, slack = _walk(mandate, covariance, excess)
        if mandate.certifies(covariance, excess, weights, slack):
            return weights
    raise ConvergenceError(UNCERTIFIED)


def _solve_unbounded(covariance: Array, excess: Array) -> tuple[Array, Array]:
    """The weights and slack of the minimum-variance portfolio, plus the cheapest trade to the target."""
    correlation, risks = unit_diagonal(covariance), scales(covariance)
    factor, failed = lapack.dpotrf(correlation)
    if (
        failed
        or not lapack.dpocon(factor, np.abs(correlation).sum(axis=0).max())[0] > _LEAST_RECIPROCAL_CONDITION
    ):
        raise NoSolutionError(SINGULAR)

    def times_precision(vector: Array) -> Array:
        return lapack.dpotrs(factor, vector / risks)[0] / risks

    direction = times_precision(np.ones(len(excess)))
    safest = direction / direction.sum()
    weights, prices = safest, np.full(len(excess), 1 / direction.sum())
    if np.ptp(excess) > 0:
        spread = excess - safest @ excess
        trade = times_precision(spread)
        trade -= trade.sum() * safest  # It costs nothing, but for rounding.
        size = -(safest @ excess) / (trade @ spread)
        weights, prices = safest + size * trade, prices + size * spread
    return weights, covariance @ weights - prices


def _solve_on_shortlist(mandate: Mandate, covariance: Array, excess: Array) -> tuple[Array, Array]:
    """Among many assets few are held, so list the promising ones, and then those that would still help."""
    listed = np.zeros(len(excess), dtype=bool)
    listed[covariance.sum(axis=1).argsort()[: SHORTLIST + math.ceil(1 / mandate.highest)]] = True
    if excess.any():  # Both ends of the range keep the target within reach.
        listed |= (mandate.best_weights(excess) > 0) | (mandate.best_weights(-excess) > 0)
    while True:
        weights, slack = _solve_listed(mandate, covariance, excess, listed)
        helpful = np.flatnonzero(~listed & (slack < 0) & mandate.misplaced(covariance, weights, slack))
        if not len(helpful):
            return weights, slack
        urgency = slack[helpful] / scales(covariance)[helpful]
        listed[helpful[urgency.argsort()[: max(int(listed.sum()) // 2, SHORTLIST)]]] = True


def _solve_listed(mandate: Mandate, covariance: Array, excess: Array, listed: Mask) -> tuple[Array, Array]:
    """The weights and slack if only the listed assets are held. DAQP's variables are the positions' risks."""
    block = covariance[np.ix_(listed, listed)]
    risks = risks_of(block)
    # The unit is the least risk that the cap forces on a portfolio, so that the positions are of order 1.
    unit = float(np.abs(mandate.best_weights(-risks) * risks).max() or risks.max() or 1)
    per_position = unit / np.where(risks > 0, risks, unit)
    rows = constraint_rows(excess)
    constraints = rows[:, listed] * per_position
    lengths = np.linalg.norm(constraints, axis=1)
    sides = np.eye(1, len(rows))[0] / lengths
    positions, _, status, details = daqp.solve(
        unit_diagonal(block),
        np.zeros(len(block)),
        constraints / lengths[:, None],
        np.concatenate([mandate.highest / per_position, sides]),
        np.concatenate([mandate.lowest / per_position, sides]),
        np.repeat(np.array([0, EQUALITY], dtype=np.intc), [len(block), len(rows)]),
        primal_tol=1e-12,
        eta_prox=1e-13,
        iter_limit=100 * (len(block) + 100),
    )
    if status <= 0:  # The solution is then memory that DAQP may never have written.
        return np.full(len(excess), np.nan), np.zeros(len(excess))

    # A bound's multiplier is positive at the cap and negative at the floor.
    at_bound, multipliers = np.split(details["lam"], [len(block)])
    inside = np.clip(positions * per_position, mandate.lowest, mandate.highest)
    weights = np.zeros(len(excess))
    weights[listed] = np.select([at_bound > 0, at_bound < 0], [mandate.highest, mandate.lowest], inside)
    return weights, covariance @ weights + unit**2 * (multipliers / lengths) @ rows


def _walk(mandate: Mandate, covariance: Array, excess: Array) -> tuple[Array, Array]:
    """The primal active-set method, which frees or fixes one asset at each step.

    It is slow, but is feasible throughout and works at any rank. DAQP is defeated by some singular
    covariances, and by a cap or a target that leaves almost no choice.
    """
    poorest, richest = mandate.best_weights(-excess), mandate.best_weights(excess)
    reach = (richest - poorest) @ excess
    share = np.clip(-(poorest @ excess) / reach, 0, 1) if reach > 0 else 0.0
    weights = np.clip(poorest + share * (richest - poorest), mandate.lowest, mandate.highest)
    free = (mandate.lowest < weights) & (weights < mandate.highest)
    free[0] |= not free.any()

    exposures, rows = factorise(covariance)[0], constraint_rows(excess)
    rows /= np.abs(rows).max(axis=1, keepdims=True)
    for _ in range(20 * len(excess)):
        trades = null_space(rows[:, free])
        step = np.zeros(len(excess))
        step[free] = trades @ np.linalg.lstsq(exposures[:, free] @ trades, -exposures @ weights)[0]
        bounds = np.where(step > 0, mandate.highest, mandate.lowest)
        moves = np.abs(step) > ROUNDING * np.abs(step).max()
        lengths = np.where(moves, (bounds - weights) / step, np.inf)
        first = lengths.argmin()
        weights = np.clip(weights + min(lengths[first], 1) * step, mandate.lowest, mandate.highest)
        if lengths[first] < 1:
            weights[first], free[first] = bounds[first], False
            continue
        marginal = covariance @ weights
        slack = marginal - np.linalg.lstsq(rows[:, free].T, marginal[free])[0] @ rows
        wanted = mandate.misplaced(covariance, weights, slack) & ~free
        if not wanted.any():
            return weights, slack
        free[np.abs(slack * wanted).argmax()] = True
    raise ConvergenceError(UNCERTIFIED)
