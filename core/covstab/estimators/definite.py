"""Testing and repairing a correlation matrix whose entries were estimated one at a time."""

import numpy as np

from covstab.arrays import Array
from covstab.matrices import symmetrized, unit_diagonal


def is_definite(matrix: Array) -> bool:
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return False
    return True


def semidefinite(correlation: Array) -> Array:
    """The same with negative eigenvalues set to zero, and the unit diagonal restored."""
    if is_definite(correlation):
        return correlation
    return _positive_part(*np.linalg.eigh(correlation))


def semidefinite_near(correlation: Array, columns: Array) -> Array:
    """The same at a fraction of the cost, where the positive part lies close to the span of a few columns.

    It is sought within that span and its image under the matrix (Rayleigh and Ritz).
    """
    span = np.linalg.qr(columns).Q
    basis = np.linalg.qr(np.hstack([span, correlation @ span])).Q
    values, vectors = np.linalg.eigh(basis.T @ correlation @ basis)
    return _positive_part(values[values > 0], basis @ vectors[:, values > 0])


def _positive_part(values: Array, vectors: Array) -> Array:
    return unit_diagonal(symmetrized((vectors * values.clip(0)) @ vectors.T))
