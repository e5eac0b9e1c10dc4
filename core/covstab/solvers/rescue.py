"""What happens to a problem that the quick sweeps did not solve: an explanation, or slower methods."""

import numpy as np

from covstab.arguments import Names, name_columns
from covstab.arrays import Array
from covstab.errors import ConvergenceError, CovstabError, InputError, NoSolutionError
from covstab.solvers.fits import Fit
from covstab.solvers.kernels.check import EPSILON
from covstab.solvers.problem import FitOptions, attempt


def rescue(S: Array, options: FitOptions, names: Names, detailed: bool) -> Fit:
    """Return the fit, or raise an error that says why there is none.

    Unless `detailed`, the message has no figure that depends on the sample, so that a study can count it.
    """
    _check_variances(S, options, names)
    if options.plain:
        raise _why_singular(S, options, names) if detailed else NoSolutionError("the covariance is singular")

    lower, upper, _ = options.bounds(S)
    closeness = np.triu(np.maximum(lower, -upper), 1)  # The least correlation that the bounds leave a pair.
    pair = np.unravel_index(closeness.argmax(), S.shape)
    gap = 1 - closeness[pair]
    if abs(gap) <= 16 * EPSILON:
        raise NoSolutionError(
            f"{name_columns(pair, names)} are perfectly correlated, so no estimate exists: drop one of them"
        )
    if gap > 0 and (fit := _solve_carefully(S, options) or _solve_from_ridge(S, options)):
        return fit

    if error := _why_indefinite(S, options, detailed):
        raise error
    if gap < 1e-7:
        figure = f" (their correlation is within {gap:.1e} of 1)" if detailed else ""
        raise ConvergenceError(
            f"{name_columns(pair, names)} are too close for float64{figure}: drop one of them, or raise lam"
        )
    raise ConvergenceError("the problem is too close to singular for a fit to be certified: raise lam")


def _solve_carefully(S: Array, options: FitOptions, start: tuple[Array, Array] | None = None) -> Fit | None:
    """Sweeps with no short cuts, and then Newton steps if they are needed."""
    precision, covariance, report, failures = attempt(S[None], options, start, careful=True)
    residual, sweeps, log_det = report[0].tolist()
    if not failures:
        return Fit(precision[0], covariance[0], residual, int(sweeps), log_det)

    from covstab.solvers import newton  # It imports scipy.optimize, which is slow.

    lower, upper, variances = options.bounds(S)
    units = np.outer(np.sqrt(variances), np.sqrt(variances))
    guess = precision[0] * units
    if sweeps < 2 or not (np.isfinite(guess).all() and (guess.diagonal() > 0).all()):
        return None
    fit = newton.finish(np.tril(guess) + np.tril(guess, -1).T, lower, upper, options.tol)
    return fit and Fit(
        fit.precision / units,
        fit.covariance * units,
        fit.residual,
        int(sweeps) + fit.iterations,
        fit.log_det - float(np.log(variances).sum()),
    )


def _solve_from_ridge(S: Array, options: FitOptions) -> Fit | None:
    """Inflate the variances, and deflate them step by step, each fit giving a definite start for the next.

    The usual start is not definite if S is indefinite, or is singular while `lam` leaves some pairs free.
    """
    variances = options.variances(S)
    units = np.outer(np.sqrt(variances), np.sqrt(variances))
    smallest = np.linalg.eigvalsh(S / units)[0]
    if options.attractive or (smallest > -1e-10 and options.lam.all()):
        return None
    ridge, start = 0.1 - min(smallest, 0), None
    for _ in range(30):
        precision, covariance, _, failures = attempt(
            (S + np.diag(ridge * variances))[None], options._replace(tol=1e-3), start, careful=True
        )
        room = 0 if failures else np.linalg.eigvalsh(covariance[0] / units)[0]
        if room < 1e-3 * ridge:
            break
        ridge, start = ridge - 0.8 * room, (precision, covariance)
        if ridge <= 0:
            return _solve_carefully(S, options, start)
    return None


def _check_variances(S: Array, options: FitOptions, names: Names) -> None:
    if not np.isfinite(S).all():
        raise InputError("the covariance has NaN or infinite entries")
    variances = options.variances(S)
    if len(constant := np.flatnonzero(variances <= 0)):
        raise NoSolutionError(
            f"no estimate exists, because of constant {name_columns(constant, names)}: "
            "drop what is constant, or use glasso with lam > 0 and the diagonal penalised"
        )
    if len(extreme := np.flatnonzero((variances <= 1e-290) | (variances >= 1e290))):
        raise InputError(
            f"the variance of {name_columns(extreme, names)} is beyond float64: change the units"
        )


def _why_indefinite(S: Array, options: FitOptions, detailed: bool) -> CovstabError | None:
    deviations = np.sqrt(options.variances(S))
    if np.linalg.eigvalsh(S / np.outer(deviations, deviations))[0] > -1e-12 * len(S):
        return None
    figure = f" (its smallest eigenvalue is {np.linalg.eigvalsh(S)[0]:.4g})" if detailed else ""
    return NoSolutionError(
        f"S is not positive semidefinite{figure}, and no estimate was found: raise lam, or repair S"
    )


def _why_singular(S: Array, options: FitOptions, names: Names) -> CovstabError:
    if error := _why_indefinite(S, options, detailed=True):
        return error
    eigenvalues, eigenvectors = np.linalg.eigh(options.bounds(S)[0])
    null = eigenvectors[:, eigenvalues <= max(100 * len(S) * EPSILON, 2 * eigenvalues[0], eigenvalues[0])]
    collinear = np.flatnonzero(np.linalg.norm(null, axis=1) > 1e-5)
    rank = f"its rank is {len(S) - null.shape[1]} of {len(S)}"
    cause = f"{name_columns(collinear, names)} are collinear ({rank})" if len(collinear) <= 8 else rank
    return NoSolutionError(
        f"the covariance is singular, so it has no inverse: {cause}. Use glasso with lam > 0."
    )
