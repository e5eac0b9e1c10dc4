"""Many fits in one compiled call, for Monte Carlo studies."""

import numpy as np
from numpy.typing import ArrayLike

from covstab.arguments import Names, as_floats
from covstab.errors import CovstabError, InputError
from covstab.solvers.fits import Fits
from covstab.solvers.inputs import as_member_penalties, as_start, check_names
from covstab.solvers.problem import TOLERANCE, attempt, make_options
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
    No member's result depends on the others. `lam` may also be a vector, with a number for each member.
    `start` is the result for the same stack at a nearby `lam`.
    """
    stack = as_floats(scatters, "scatters")
    if stack.ndim != 3 or stack.shape[1] != stack.shape[2] or not stack.shape[1]:
        raise InputError(f"scatters must have the shape (k, dim, dim), not {stack.shape}")
    check_names(names, stack.shape[1])
    lams = as_member_penalties(lam, len(stack)) if np.ndim(lam) == 1 else None
    options = make_options(
        stack.shape[1], names, lam if lams is None else 0.0, penalize_diagonal, attractive, tol
    )
    precision, covariance, report, _ = attempt(stack, options, as_start(start, stack.shape, names), lams=lams)
    log_det, failures = report[:, 2].copy(), {}
    for member in np.flatnonzero(np.isnan(log_det)).tolist():
        if lams is not None:
            options = options._replace(lam=lams[member].reshape(1, 1))
        try:
            fit = rescue(stack[member], options, names, detailed=False)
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
