"""Many fits in one compiled call."""

import numpy as np
from numpy.typing import ArrayLike

from covstab.arrays import Array
from covstab.solvers import kernels
from covstab.solvers.fits import Fits
from covstab.solvers.inputs import Names, as_floats, as_penalty


def run(
    scatters: Array, lam: ArrayLike, penalize_diagonal: bool, attractive: bool
) -> tuple[Array, Array, Array]:
    dim = scatters.shape[1]
    penalty = as_penalty(lam, dim) * np.ones((dim, dim))
    if attractive or not penalize_diagonal:
        np.fill_diagonal(penalty, 0)
    precision, covariance, report = (
        np.empty_like(scatters),
        np.empty_like(scatters),
        np.empty((len(scatters), 3)),
    )
    kernels.solve_members(scatters, penalty, attractive, precision, covariance, report)
    return precision, covariance, report


def solve_stack(
    scatters: ArrayLike,
    lam: ArrayLike,
    *,
    penalize_diagonal: bool = True,
    attractive: bool = False,
    start: Fits | None = None,
    names: Names = None,
) -> Fits:
    """Fit each of a (k, dim, dim) stack of scatter matrices."""
    precision, covariance, report = run(as_floats(scatters, "scatters"), lam, penalize_diagonal, attractive)
    failed = np.flatnonzero(np.isnan(report[:, 0]))
    precision[failed] = covariance[failed] = report[failed] = np.nan
    reason = "no estimate was found" if attractive or np.any(lam) else "the covariance is singular"
    return Fits(precision, covariance, report[:, 2].copy(), dict.fromkeys(failed.tolist(), reason))
