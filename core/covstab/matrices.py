"""Small operations on symmetric matrices. Each works on one matrix or on a stack of them."""

from functools import lru_cache

import numpy as np

from covstab.arrays import Array, Indices
from covstab.errors import InputError


def outer(vectors: Array) -> Array:
    return np.einsum("...i,...j->...ij", vectors, vectors)


def diagonal(matrices: Array) -> Array:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def from_diagonal(values: Array) -> Array:
    return values[..., None] * np.eye(values.shape[-1])


def symmetrized(matrices: Array) -> Array:
    total = matrices + matrices.mT
    total *= 0.5
    return total


def scales(matrices: Array) -> Array:
    """The square roots of the diagonal, with 1 in place of 0 so that they can divide."""
    roots = np.sqrt(np.abs(diagonal(matrices)))
    return np.where(roots > 0, roots, 1.0)


def unit_diagonal(matrices: Array) -> Array:
    return matrices / outer(scales(matrices))


def inner(left: Array, right: Array) -> Array:
    """The Frobenius inner product."""
    return np.vecdot(left.reshape(*left.shape[:-2], -1), right.reshape(*right.shape[:-2], -1))


@lru_cache(maxsize=4)
def _triangle(dim: int, offset: int) -> tuple[Indices, Array]:
    rows, columns = np.triu_indices(dim, offset)
    return rows * dim + columns, np.where(rows == columns, 1.0, np.sqrt(2))


def above_diagonal(matrices: Array) -> Array:
    """One entry for each pair of variables, in the order of `np.triu_indices(dim, 1)`."""
    positions, _ = _triangle(matrices.shape[-1], 1)
    return matrices.reshape(*matrices.shape[:-2], -1).take(positions, axis=-1)


def packed(matrices: Array) -> Array:
    """The upper triangle as a vector whose Euclidean norm is the Frobenius norm of the matrix."""
    positions, weights = _triangle(matrices.shape[-1], 0)
    entries = matrices.reshape(*matrices.shape[:-2], -1).take(positions, axis=-1)
    entries *= weights
    return entries


def square_root(covariance: Array) -> Array:
    """A factor F with F F' equal to one positive semidefinite matrix. A diagonal F is given as a vector."""
    if np.count_nonzero(covariance) == np.count_nonzero(diagonal(covariance) > 0):
        return np.sqrt(diagonal(covariance))
    try:
        return np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(unit_diagonal(covariance))
    rounding = 1e-12 * len(values)
    if values[0] < -rounding:
        smallest = np.linalg.eigvalsh(covariance)[0]
        raise InputError(f"the matrix is not positive semidefinite: it has the eigenvalue {smallest:.4g}")
    return np.sqrt(diagonal(covariance))[:, None] * vectors * np.sqrt(np.where(values > rounding, values, 0))


def checked_covariance(matrix: Array) -> Array:
    """A user's square matrix, made exactly symmetric. Raises unless it is positive semidefinite."""
    gaps = np.abs(matrix - matrix.T) / outer(scales(matrix))
    if gaps.max() > 1e-6:
        row, column = np.array(np.unravel_index(gaps.argmax(), gaps.shape)) + 1
        raise InputError(f"make it symmetric: entries ({row}, {column}) and ({column}, {row}) differ")
    matrix = symmetrized(matrix)
    square_root(matrix)
    return matrix


def nearest_square_root(covariance: Array, reference: Array) -> Array:
    """The factor of `covariance` nearest to `reference`: the tightest coupling of two Gaussians."""
    factor = square_root(covariance)
    if factor.ndim == reference.ndim == 1:
        return factor
    factor, reference = (np.diag(each) if each.ndim == 1 else each for each in (factor, reference))
    left, _, right = np.linalg.svd(factor.T @ reference)
    return factor @ left @ right


def apply_factor(factor: Array, rows: Array) -> Array:
    """F z for each row z."""
    return rows * factor if factor.ndim == 1 else _product(factor, rows.mT).mT


def congruence(factor: Array, matrices: Array) -> Array:
    """F M F'."""
    if factor.ndim == 1:
        return matrices * outer(factor)
    return symmetrized(_product(factor, _product(factor, matrices).mT))


def _product(factor: Array, columns: Array) -> Array:
    """`factor @ columns`, skipping most zeros of a triangular factor. SciPy's `trmm` would hold the GIL."""
    product, end = np.empty(columns.shape), len(factor)
    while end >= 64 and not factor[: (start := 2 * end // 3), start:end].any():
        np.matmul(factor[start:end, :end], columns[..., :end, :], out=product[..., start:end, :])
        end = start
    np.matmul(factor[:end, :end], columns[..., :end, :], out=product[..., :end, :])
    return product
