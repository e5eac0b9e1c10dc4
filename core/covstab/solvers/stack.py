"""Many fits in one compiled call, for Monte Carlo studies."""

import numpy as np
from numpy.typing import ArrayLike

from covstab.arguments import Names, as_floats
from covstab.errors import CovstabError, InputError
from covstab.solvers.fits import Fits
from covstab.solvers.inputs import as_start, check_names
from covstab.solvers.problem import TOLERANCE, attempt, make_settings
from covstab.solvers.rescue import rescue


def solve_stack(
    scatters: ArrayLike,
    lam: ArrayLike,
    *,
    penalize_diagonal: bool = True,
    attractive: bool = False,
    start: Fits | None = None,
    names: Names = None,
    tol: float = TOLERANCE,
) -> Fits:
    """Fit each member of a (k, dim, dim) stack, as `glasso` would or, if `attractive`, as `mtp2` would.

    The members are trusted to be symmetric. One with no estimate is listed in `failures`, and never raises.
    No member's result depends on the others. `start` is the result for the same stack at a nearby `lam`.
    """
    stack = as_floats(scatters, "scatters")
    if stack.ndim != 3 or stack.shape[1] != stack.shape[2] or not stack.shape[1]:
        raise InputError(f"scatters must have the shape (k, dim, dim), not {stack.shape}")
    check_names(names, stack.shape[1])
    settings = make_settings(stack.shape[1], lam, penalize_diagonal, attractive, tol)
    precision, covariance, report, _ = attempt(stack, settings, as_start(start, stack.shape))
    log_det, failures = report[:, 2].copy(), {}
    for member in np.flatnonzero(np.isnan(log_det)).tolist():
        try:
            fit = rescue(stack[member], settings, names, detailed=False)
        except CovstabError as error:
            failures[member] = str(error)
            precision[member] = covariance[member] = np.nan
        else:
            precision[member], covariance[member], log_det[member] = (
                fit.precision,
                fit.covariance,
                fit.log_det,
            )
    return Fits(precision, covariance, log_det, failures)
