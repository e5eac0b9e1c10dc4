"""Many portfolios at once, for Monte Carlo studies."""

from dataclasses import dataclass

import numpy as np

from covstab.arrays import Array
from covstab.errors import CovstabError
from covstab.solvers.portfolio.active_set import solve
from covstab.solvers.portfolio.corners import mix_corners
from covstab.solvers.portfolio.mandate import Mandate
from covstab.solvers.portfolio.mandated import solve_within
from covstab.solvers.portfolio.optimality import ROUNDING, UNCERTIFIED, certified_values

UNREACHABLE = "the target return is outside the range of the assets' means"


@dataclass(frozen=True)
class Portfolios:
    """A portfolio for each member of a stack. Those in `failures`, which gives the reason, are NaN."""

    weights: Array
    values: Array
    failures: dict[int, str]


@np.errstate(divide="ignore", invalid="ignore", over="ignore")  # A NaN fails the optimality check.
def markowitz_stack(
    means: Array | None,
    covariances: Array,
    target: float | None = None,
    *,
    short: bool = False,
    max_weight: float | None = None,
) -> Portfolios:
    """`markowitz` for each member of a stack of trusted problems. No member affects another's result."""
    covariances = np.ascontiguousarray(covariances)
    count, dim, _ = covariances.shape
    # The target is met when the excess returns average to 0.
    excess = np.zeros((count, dim))
    if means is not None and target is not None:
        np.subtract(means, target, out=excess)
        excess[np.abs(excess) <= ROUNDING * abs(target)] = 0
    if short or (max_weight is not None and max_weight < 1):
        return _within_mandate(Mandate.of(short, max_weight), covariances, excess)
    return _long_only(covariances, excess)


def _within_mandate(mandate: Mandate, covariances: Array, excess: Array) -> Portfolios:
    weights, failures = np.full(excess.shape, np.nan), {}
    for member, covariance in enumerate(covariances):
        try:
            weights[member] = solve_within(mandate, covariance, excess[member])
        except CovstabError as error:
            failures[member] = str(error)
    variances = np.vecdot(weights, (covariances @ weights[:, :, None])[:, :, 0])
    return Portfolios(weights, np.maximum(variances, 0) / 2, failures)


def _long_only(covariances: Array, excess: Array) -> Portfolios:
    count, dim = excess.shape
    # At an end of the range, only the assets whose mean is the target can be held.
    inside = (excess.max(axis=1) > 0) & (excess.min(axis=1) < 0)
    eligible = inside[:, None] | (excess == 0)
    reachable = np.asarray(eligible.any(axis=1))

    weights, values = np.full((count, dim), np.nan), np.full(count, np.nan)
    if reachable.any():
        members = slice(None) if reachable.all() else reachable
        problems = covariances[members], excess[members], eligible[members]
        weights[members] = solve(*problems)
        values[members] = certified_values(*problems[:2], weights[members])
    for i in np.flatnonzero(reachable & np.isnan(values)):
        weights[i], values[i] = mix_corners(covariances[i], excess[i])
    failed = np.flatnonzero(np.isnan(values)).tolist()
    weights[failed] = np.nan
    return Portfolios(weights, values, {i: UNCERTIFIED if reachable[i] else UNREACHABLE for i in failed})
