"""The linear system behind the derivative of glasso and MTP2.

With W a fitted covariance, K its inverse and A the support of K: given E, find the symmetric X that is zero
off A and has (W X W)_A = E_A.
"""

from collections.abc import Callable

import numpy as np

from covstab.arrays import Array, Mask
from covstab.errors import NoSolutionError
from covstab.matrices import inner, outer, scales, symmetrized

_MOST_STEPS = 2000
_MOST_UNKNOWNS = 4000


def is_worth_factoring(support: Mask) -> bool:
    """Whether one factor costs less than the conjugate gradients of a few right-hand sides."""
    dim = len(support)
    unknowns = (int(np.count_nonzero(support)) + dim) // 2
    return unknowns <= min(200 + 8 * dim, _MOST_UNKNOWNS)


def factored(covariance: Array, support: Mask) -> Callable[[Array], Array]:
    """Solves the system of one fit for a stack of right-hand sides, by Cholesky's method."""
    from scipy.linalg import LinAlgError, cho_factor, cho_solve

    units = outer(scales(covariance))
    rows, columns = np.nonzero(np.triu(support))
    of_rows, of_columns = (covariance / units)[rows], (covariance / units)[columns]
    hessian = of_rows[:, rows] * of_columns[:, columns]
    hessian += of_rows[:, columns] * of_columns[:, rows]
    try:
        factor = cho_factor(hessian.T, overwrite_a=True, check_finite=False)
    except LinAlgError:
        raise NoSolutionError("the fit is too near to singular for a derivative") from None

    def solve(targets: Array) -> Array:
        half = np.zeros(targets.shape)
        half[:, rows, columns] = cho_solve(
            factor, (targets / units)[:, rows, columns].T, check_finite=False
        ).T
        return (half + half.mT) / units

    return solve


def conjugate_gradients(
    covariance: Array, precision: Array, support: Mask, targets: Array, tol: float
) -> Array:
    """Solves a stack of systems. The preconditioner, (K R K)_A, is the exact inverse on a full support."""
    solution, residual = np.zeros(targets.shape), targets * support
    direction = precision @ residual @ precision * support
    size = inner(residual, direction)
    goal = tol**2 * size
    for _ in range(_MOST_STEPS):
        unsolved = size > goal
        if not unsolved.any():
            return symmetrized(solution)
        image = covariance @ direction @ covariance * support
        step = _ratio(size, inner(direction, image), unsolved)
        solution += step * direction
        residual -= step * image
        preconditioned = precision @ residual @ precision * support
        previous, size = size, inner(residual, preconditioned)
        direction = preconditioned + _ratio(size, previous, unsolved) * direction
    raise NoSolutionError("the fit is too near to singular for a derivative")


def _ratio(above: Array, below: Array, unsolved: Mask) -> Array:
    """0 for a member that is solved, so that it stays as it is."""
    return np.divide(above, below, out=np.zeros(len(above)), where=unsolved)[:, None, None]
