"""One fit at a time."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from covstab.errors import NoSolutionError
from covstab.solvers.fits import Fit
from covstab.solvers.inputs import Names, as_square, check_scatter
from covstab.solvers.stack import run


def glasso(
    S: ArrayLike,
    lam: ArrayLike,
    penalize_diagonal: bool = True,
    *,
    start: Fit | None = None,
    names: Names = None,
) -> Fit:
    """The graphical lasso."""
    return _fit(S, lam, penalize_diagonal, False, names)


def mtp2(S: ArrayLike, lam: ArrayLike = 0.0, *, start: Fit | None = None, names: Names = None) -> Fit:
    """The MTP2 estimator."""
    return _fit(S, lam, False, True, names)


def glasso_path(
    S: ArrayLike, lams: Iterable[ArrayLike], penalize_diagonal: bool = True, *, names: Names = None
) -> list[Fit]:
    """The graphical lasso at each penalty."""
    return [glasso(S, lam, penalize_diagonal, names=names) for lam in lams]


def _fit(S: ArrayLike, lam: ArrayLike, penalize_diagonal: bool, attractive: bool, names: Names) -> Fit:
    matrix = as_square(S)
    check_scatter(matrix, getattr(S, "columns", None) if names is None else names)
    precision, covariance, report = run((matrix + matrix.T)[None] / 2, lam, penalize_diagonal, attractive)
    residual, iterations, log_det = report[0].tolist()
    if np.isnan(residual):
        raise NoSolutionError("no estimate was found")
    return Fit(precision[0], covariance[0], residual, int(iterations), log_det)
