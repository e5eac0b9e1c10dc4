"""The long-only Markowitz problem, (27) in Chen, Xu and Zähle:

    minimise w' covariance w / 2  subject to  w' mean = target, sum(w) = 1, w >= 0.

DAQP solves it in units of each asset's own risk, so that no tolerance depends on the units of the data.
An answer is accepted only if it meets the optimality conditions of the problem as it was given.
"""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import daqp
import numpy as np
from numpy.typing import ArrayLike

from covstab.arrays import Array, Mask
from covstab.errors import ConvergenceError, InputError, NoSolutionError

UNREACHABLE = "the target return is outside the range of the assets' means"
UNCERTIFIED = "the portfolio solver could not certify its answer"

_TOLERANCE = 1e-9
_ROUNDING = 4 * np.finfo(np.float64).eps
_EQUALITY = 5  # DAQP's code for that kind of constraint.
_ATTEMPTS: tuple[dict[str, Any], ...] = (
    {"primal_tol": 1e-12},
    {"primal_tol": 1e-12, "eps_prox": 1e-4, "eta_prox": 1e-12},
)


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
    """The long-only portfolio of least variance whose mean return equals `target`."""
    covariance = np.asarray(covariance, dtype=np.float64)
    means = None if mean is None else np.asarray(mean, dtype=np.float64)[None]
    result = markowitz_stack(means, covariance[None], target)
    if result.failures:
        raise NoSolutionError(result.failures[0])
    return Portfolio(result.weights[0], float(result.values[0]))


def markowitz_stack(means: Array | None, covariances: Array, target: float | None = None) -> Portfolios:
    """`markowitz` for each member of a stack of trusted problems. No member affects another's result."""
    covariances = np.ascontiguousarray(covariances)
    count, dim, _ = covariances.shape
    excess = np.zeros((count, dim)) if means is None or target is None else _excess_returns(means, target)
    above, below = (excess > 0).any(axis=1), (excess < 0).any(axis=1)
    # At an end of the range, only the assets whose mean is the target can be held.
    eligible = (above & below)[:, None] | (excess == 0)
    excess = excess * eligible
    reachable = eligible.any(axis=1)

    weights, values = np.full((count, dim), np.nan), np.full(count, np.nan)
    pending = np.flatnonzero(reachable)
    for settings in _ATTEMPTS:
        if not len(pending):
            break
        members = slice(None) if len(pending) == count else pending
        found, variances, optimal = _attempt(
            covariances[members], excess[members], eligible[members], settings
        )
        weights[pending[optimal]], values[pending[optimal]] = found[optimal], variances[optimal] / 2
        pending = pending[~optimal]
    failed = np.flatnonzero(np.isnan(values)).tolist()
    return Portfolios(weights, values, {i: UNCERTIFIED if reachable[i] else UNREACHABLE for i in failed})


def _excess_returns(means: Array, target: float) -> Array:
    """mean - target, which must average to 0. A difference that is only rounding counts as none."""
    excess = np.ascontiguousarray(means) - target
    return np.where(np.abs(excess) <= _ROUNDING * abs(target), 0.0, excess)


@np.errstate(divide="ignore", invalid="ignore", over="ignore")  # A NaN fails the check.
def _attempt(
    covariances: Array, excess: Array, eligible: Mask, settings: dict[str, Any]
) -> tuple[Array, Array, Mask]:
    count, dim = excess.shape
    risk = np.sqrt(np.maximum(covariances.diagonal(axis1=1, axis2=2), 0))
    least = np.where(eligible & (risk > 0), risk, np.inf).min(axis=1, keepdims=True)
    least[np.isinf(least)] = 1
    unit = np.where(risk > 0, risk, least)
    inverse = eligible / unit
    hessians = covariances * inverse[:, :, None]
    hessians *= inverse[:, None, :]
    hessians.reshape(count, -1)[:, :: dim + 1] += ~eligible
    budget = least * inverse
    tilt = excess * budget
    size = np.abs(tilt).max(axis=1, keepdims=True)
    size[size == 0] = 1
    constraints = np.stack([budget, tilt / size], axis=1)

    lower, upper = np.zeros(dim + 2), np.full(dim + 2, 1e30)
    lower[dim:] = upper[dim:] = 1, 0
    sense = np.zeros(dim + 2, dtype=np.intc)
    sense[dim:] = _EQUALITY
    linear = np.zeros(dim)
    solutions, multipliers = [], []
    for hessian, rows in zip(hessians, constraints, strict=True):
        solution, _, _, info = daqp.solve(hessian, linear, rows, upper, lower, sense, **settings)
        solutions.append(solution)
        multipliers.append(info["lam"])
    duals = np.array(multipliers)
    held = np.where(duals[:, :dim] == 0, np.maximum(solutions, 0), 0)
    held /= (held * budget).sum(axis=1, keepdims=True)

    gradient = (hessians @ held[:, :, None])[:, :, 0]
    variance = (gradient * held).sum(axis=1, keepdims=True)
    price = duals[:, -1:] * constraints[:, 1]
    gross = held.sum(axis=1, keepdims=True)
    slack = gradient - variance * budget + price
    optimal = (slack >= -_TOLERANCE * (gross + variance * budget + np.abs(price))).all(axis=1)
    optimal &= np.abs((held * constraints[:, 1]).sum(axis=1)) <= _TOLERANCE * gross[:, 0]
    return held * budget, (np.maximum(variance, 0) * least * least)[:, 0], optimal
