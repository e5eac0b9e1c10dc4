"""Small operations on symmetric matrices. Each works on one matrix or on a stack of them."""

from functools import lru_cache

import numpy as np

from covstab.arrays import Array, Indices


def outer(vectors: Array) -> Array:
    return np.einsum("...i,...j->...ij", vectors, vectors)


def diagonal(matrices: Array) -> Array:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def is_diagonal(matrices: Array) -> bool:
    return np.count_nonzero(matrices) == np.count_nonzero(diagonal(matrices))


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
