"""One portfolio, from input that is not yet checked."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from covstab.arguments import (
    STORAGE_ERROR,
    Names,
    aligned,
    as_floats,
    as_square,
    as_symmetric,
    labelled,
    names_of,
)
from covstab.arrays import Array
from covstab.errors import ConvergenceError, InputError, NoSolutionError
from covstab.solvers.portfolio.corners import factorise
from covstab.solvers.portfolio.mandate import Mandate
from covstab.solvers.portfolio.mandated import CAP_TOO_LOW, OUT_OF_REACH, SINGULAR
from covstab.solvers.portfolio.optimality import TOLERANCE
from covstab.solvers.portfolio.stack import UNREACHABLE, markowitz_stack

if TYPE_CHECKING:
    import pandas as pd

MAX_ASSETS = 5000


@dataclass(frozen=True)
class Portfolio:
    """The optimal weights, and `value`, which is half their variance. Named assets give a Series."""

    weights: "Array | pd.Series"
    value: float


def markowitz(
    mean: ArrayLike | None,
    covariance: ArrayLike,
    target: float | None = None,
    *,
    short: bool = False,
    max_weight: float | None = None,
) -> Portfolio:
    """The fully invested portfolio of least variance whose mean return equals `target`.

    With no target it is the minimum-variance portfolio, and `mean` may be None. It is long-only unless
    `short`. No position, long or short, is larger than `max_weight`. Named means are matched by name.

    A singular covariance can have many optimal long-only portfolios, of which one is returned. With short
    sales it raises NoSolutionError, as do an unreachable target and a cap too low to invest everything.

    >>> markowitz([0.0, 1.0], [[1.0, 0.0], [0.0, 1.0]], target=0.75).weights
    array([0.25, 0.75])
    """
    matrix, names = _read_covariance(covariance), names_of(covariance)
    if target is not None and not (isinstance(target, Real) and math.isfinite(target)):
        raise InputError(f"target must be a finite number or None, not {target!r}")
    if max_weight is not None and not (isinstance(max_weight, Real) and 0 < max_weight < math.inf):
        raise InputError(f"max_weight must be a positive number or None, not {max_weight!r}")
    if mean is None and target is not None:
        raise InputError("a target return needs the assets' mean returns, but mean is None")
    means = np.zeros(len(matrix)) if mean is None else _read_means(mean, names, len(matrix))

    target = None if target is None else float(target)
    max_weight = None if max_weight is None else float(max_weight)
    result = markowitz_stack(means[None], matrix[None], target, short=short, max_weight=max_weight)
    failure = result.failures.get(0)
    if failure in (UNREACHABLE, OUT_OF_REACH):
        least, most = Mandate.of(short, max_weight).attainable(means)
        kind = "portfolio" if short else "long-only portfolio"
        cap = "" if max_weight is None else f" with max_weight {max_weight}"
        raise NoSolutionError(
            f"no {kind}{cap} has the mean return {target}; the attainable range is {least} to {most}"
        )
    if failure == CAP_TOO_LOW:
        raise NoSolutionError(f"{failure}: {len(means)} assets need at least 1/{len(means)}")
    if failure == SINGULAR:
        raise NoSolutionError(f"{failure}: use an estimate that has an inverse, or stay long-only")
    if failure:
        raise ConvergenceError(failure)
    return Portfolio(labelled(result.weights[0], names or names_of(mean)), float(result.values[0]))


def _read_means(mean: ArrayLike, names: Names, count: int) -> Array:
    means = as_floats(aligned(mean, names, "mean", "covariance"), "mean")
    if means.shape != (count,):
        raise InputError(f"mean has shape {means.shape}, but covariance has {count} assets")
    if not np.isfinite(means).all():
        asset = int(np.isfinite(means).argmin())
        raise InputError(f"mean is NaN or infinite for asset {names[asset] if names else asset}")
    return means


def _read_covariance(covariance: ArrayLike) -> Array:
    matrix = as_square(covariance, "covariance")
    if len(matrix) > MAX_ASSETS:
        raise InputError(f"{len(matrix):,} assets is over the limit of {MAX_ASSETS:,}")
    matrix = as_symmetric(matrix, "covariance", names_of(covariance))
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
