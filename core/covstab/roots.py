"""Square roots of covariance matrices, and products with them.

Products skip most zeros of a triangular matrix, by cutting it into panels. SciPy's triangular routines would
hold the GIL.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from covstab.arrays import Array
from covstab.errors import InputError
from covstab.matrices import diagonal, unit_diagonal

_SMALLEST_CUT = 64


class Root(NamedTuple):
    """A matrix R, or a stack of them, that stands for the covariance R R'. A diagonal one is a vector."""

    values: Array
    lower: bool = False
    """Whether it is known to be lower triangular."""

    @property
    def is_diagonal(self) -> bool:
        return self.values.ndim == 1

    def apply(self, rows: Array) -> Array:
        """R z for each row z of a stack."""
        return rows * self.values if self.is_diagonal else self.times(Root(rows.mT)).values.mT

    def times(self, other: "Root") -> "Root":
        """The product of this one matrix with each of a stack."""
        if not other.lower:
            product = np.empty(other.values.shape)
            _multiply(self.values, other.values, product, self.lower)
            return Root(product)
        product, dim = np.zeros(other.values.shape), len(self.values)
        for start, end in _panels(dim):  # Mirrored, so that they run from the first column.
            first, columns = dim - end, slice(dim - end, dim - start)
            top = first if self.lower else 0
            panel = other.values[..., first:, columns]
            _multiply(self.values[top:, first:], panel, product[..., top:, columns], self.lower)
        return Root(product, self.lower)

    def squared(self) -> Array:
        """R R', exactly symmetric."""
        values = self.values
        if not self.lower:
            return values @ values.mT
        square = np.empty(values.shape)
        for start, end in _panels(values.shape[-1]):
            rows, above = values[..., start:end, :end], square[..., :start, start:end]
            np.matmul(rows, rows.mT, out=square[..., start:end, start:end])
            _multiply(values[..., :start, :start], rows[..., :start].mT, above, lower=True)
            square[..., start:end, :start] = above.mT
        return square


def square_root(covariance: Array) -> Root:
    """Of one positive semidefinite matrix."""
    if np.count_nonzero(covariance) == np.count_nonzero(diagonal(covariance) > 0):
        return Root(np.sqrt(diagonal(covariance)))
    try:
        return Root(np.linalg.cholesky(covariance), lower=True)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(unit_diagonal(covariance))
    rounding = 1e-12 * len(values)
    if values[0] < -rounding:
        smallest = np.linalg.eigvalsh(covariance)[0]
        raise InputError(f"the matrix is not positive semidefinite: it has the eigenvalue {smallest:.4g}")
    lengths = np.sqrt(np.where(values > rounding, values, 0))
    return Root(np.sqrt(diagonal(covariance))[:, None] * vectors * lengths)


def nearest_square_root(covariance: Array, reference: Root) -> Root:
    """The root of `covariance` nearest to `reference`: the tightest coupling of two Gaussians."""
    root = square_root(covariance)
    if root.is_diagonal and reference.is_diagonal:
        return root
    root, reference = (
        Root(np.diag(each.values), True) if each.is_diagonal else each for each in (root, reference)
    )
    return root.times(Root(_nearest_rotation(Root(root.values.T).times(reference).values)))


def _nearest_rotation(matrix: Array) -> Array:
    """The orthogonal part of the polar decomposition."""
    matrix = matrix / (np.abs(matrix).max() or 1)
    squares, vectors = np.linalg.eigh(matrix.T @ matrix)
    if squares[0] > 1e-4 * squares[-1]:  # It takes half the time of an SVD, but squares the condition number.
        vectors *= squares**-0.25
        return matrix @ (vectors @ vectors.T)
    left, _, right = np.linalg.svd(matrix)
    return left @ right


def _multiply(left: Array, right: Array, out: Array, lower: bool) -> None:
    """`left @ right`, where `lower` describes `left`."""
    if not lower:
        np.matmul(left, right, out=out)
        return
    for start, end in _panels(left.shape[-1]):
        np.matmul(left[..., start:end, :end], right[..., :end, :], out=out[..., start:end, :])


def _panels(end: int) -> Iterator[tuple[int, int]]:
    """Ranges from the last row up, each a third of what is left."""
    while end:
        start = 2 * end // 3 if end >= _SMALLEST_CUT else 0
        yield start, end
        end = start
