"""One scatter matrix at a time. These functions check their input, and raise where there is no estimate."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from covstab.arguments import Names, labelled
from covstab.arrays import Array
from covstab.solvers.fits import Fit
from covstab.solvers.inputs import as_scatter, as_start
from covstab.solvers.problem import TOLERANCE, FitOptions, attempt, make_options
from covstab.solvers.rescue import rescue


def glasso(
    S: ArrayLike,
    lam: ArrayLike,
    penalize_diagonal: bool = True,
    *,
    start: Fit | None = None,
    names: Names = None,
    tol: float = TOLERANCE,
) -> Fit:
    """The graphical lasso: the K that minimises tr(S K) - log det K + sum(lam * |K|). CXZ, equation (1).

    Args:
        S: A covariance or correlation matrix. It may be singular if `lam` is positive.
        lam: A number, or a symmetric matrix in which an infinite entry forbids an edge. Zero inverts S.
        penalize_diagonal: Whether the sum includes the diagonal.
        start: The fit of a nearby problem. It changes the time taken, and not the answer.
        names: The columns' names. A DataFrame brings its own. With names, a `lam` or `start` that has them
            too is matched by name, and the fit's matrices are DataFrames.
        tol: The largest relative error in the precision and in the covariance.

    Raises:
        InputError: An argument is malformed.
        NoSolutionError: The estimate does not exist.
        ConvergenceError: No fit could be certified.

    >>> glasso([[1.0, 0.5], [0.5, 1.0]], 0.1).covariance.round(6).tolist()
    [[1.1, 0.4], [0.4, 1.1]]
    """
    matrix, names = as_scatter(S, names)
    return _fit(matrix, make_options(len(matrix), names, lam, penalize_diagonal, False, tol), start, names)


def mtp2(
    S: ArrayLike,
    lam: ArrayLike = 0.0,
    *,
    start: Fit | None = None,
    names: Names = None,
    tol: float = TOLERANCE,
) -> Fit:
    """The MTP2 estimator: the K that minimises tr(S K) - log det K with no positive entry off its diagonal.

    It exists even from two rows, unless a column is constant or two are perfectly correlated (SGJ).
    `lam` adds an l1 penalty off the diagonal. The other arguments and the errors are those of `glasso`.

    >>> mtp2([[1.0, -0.5], [-0.5, 1.0]]).precision.tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    matrix, names = as_scatter(S, names)
    return _fit(matrix, make_options(len(matrix), names, lam, False, True, tol), start, names)


def glasso_path(
    S: ArrayLike,
    lams: Iterable[ArrayLike],
    penalize_diagonal: bool = True,
    *,
    names: Names = None,
    tol: float = TOLERANCE,
) -> list[Fit]:
    """`glasso` at each of `lams`, in the order given. They are solved from the largest down, warm-started."""
    matrix, names = as_scatter(S, names)
    path = [make_options(len(matrix), names, lam, penalize_diagonal, False, tol) for lam in lams]
    fits: dict[int, Fit] = {}
    start = None
    for index in sorted(range(len(path)), key=lambda index: -np.median(path[index].lam)):
        start = fits[index] = _fit(matrix, path[index], start, names)
    return [fits[index] for index in range(len(path))]


def _fit(S: Array, options: FitOptions, start: Fit | None, names: Names) -> Fit:
    precision, covariance, report, failures = attempt(S[None], options, as_start(start, S.shape, names))
    if failures:
        fit = rescue(S, options, names, detailed=True)
    else:
        residual, sweeps, log_det = report.tolist()[0]
        fit = Fit(precision[0], covariance[0], residual, int(sweeps), log_det)
    if names is None:
        return fit
    return replace(fit, precision=labelled(fit.precision, names), covariance=labelled(fit.covariance, names))
