"""One portfolio, from input that is not yet checked."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from covstab.arguments import STORAGE_ERROR, as_floats, as_square, as_symmetric
from covstab.arrays import Array
from covstab.errors import ConvergenceError, InputError, NoSolutionError
from covstab.solvers.portfolio.corners import factorise
from covstab.solvers.portfolio.optimality import TOLERANCE
from covstab.solvers.portfolio.stack import UNREACHABLE, markowitz_stack

MAX_ASSETS = 5000


@dataclass(frozen=True)
class Portfolio:
    """The optimal weights, and `value`, which is half their variance."""

    weights: Array
    value: float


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


def _read_covariance(covariance: ArrayLike) -> Array:
    matrix = as_square(covariance, "covariance")
    if len(matrix) > MAX_ASSETS:
        raise InputError(f"{len(matrix):,} assets is over the limit of {MAX_ASSETS:,}")
    matrix = as_symmetric(matrix, "covariance", getattr(covariance, "columns", None))
    riskless = matrix.diagonal() == 0
    if matrix[riskless].any():
        raise InputError(
            "covariance is not positive semidefinite: an asset with no variance has a covariance"
        )
    factor, lowest = factorise(matrix)
    if not lowest >= -STORAGE_ERROR:
        raise InputError(
            f"covariance is not positive semidefinite: its correlation matrix has eigenvalue {lowest:.3g}. "
            "If the data have gaps, estimate it from complete rows, and not pair by pair"
        )
    return factor.T @ factor if lowest < -TOLERANCE / 100 else matrix
