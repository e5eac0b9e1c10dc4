"""Square roots of covariance matrices, and products with them.

Products skip most zeros of a triangular matrix, by cutting it into panels. SciPy's triangular routines would
hold the GIL.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from covstab.arrays import Array
from covstab.errors import InputError
from covstab.matrices import diagonal, is_diagonal, unit_diagonal


class Root(NamedTuple):
    """A matrix R, or a stack of them, that stands for the covariance R R'. A diagonal one is a vector."""

    values: Array
    lower: bool = False
    """Whether it is known to be lower triangular."""

    @property
    def is_diagonal(self) -> bool:
        return self.values.ndim == 1

    @property
    def matrix(self) -> Array:
        return np.diag(self.values) if self.is_diagonal else self.values

    def apply(self, rows: Array) -> Array:
        """R z for each row z of a stack."""
        return rows * self.values if self.is_diagonal else self.times(Root(rows.mT)).values.mT

    def times(self, other: "Root") -> "Root":
        """The product with each of a stack."""
        if self.is_diagonal:
            return Root(self.values[:, None] * other.values, other.lower)
        if not other.lower:
            product = np.empty(other.values.shape)
            _multiply(self.values, other.values, product, self.lower)
            return Root(product)
        product = np.zeros(other.values.shape)
        for start, end in _panels(self.values.shape[-1]):
            top, panel = start if self.lower else 0, other.values[..., start:, start:end]
            _multiply(self.values[..., top:, start:], panel, product[..., top:, start:end], self.lower)
        return Root(product, self.lower)

    def inverse(self) -> "Root":
        """Of a lower triangular one, by halves: NumPy's general inverse takes several times as long."""
        values, half = self.values, self.values.shape[-1] // 2
        if half <= 8:
            return Root(np.tril(np.linalg.inv(values)), lower=True)
        inverse = np.zeros(values.shape)
        inverse[..., :half, :half] = first = Root(values[..., :half, :half]).inverse().values
        inverse[..., half:, half:] = second = Root(values[..., half:, half:]).inverse().values
        inverse[..., half:, :half] = -second @ values[..., half:, :half] @ first
        return Root(inverse, lower=True)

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
    if is_diagonal(covariance) and diagonal(covariance).min() >= 0:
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
    """The root of `covariance` nearest to `reference`: the tightest coupling of two Gaussians.

    With C the covariance and R the reference, it is C R (R' C R)^(-1/2).
    """
    if reference.is_diagonal:
        if (root := square_root(covariance)).is_diagonal:
            return root
        reference = Root(reference.matrix, lower=True)
    unit = np.abs(reference.values).max() or 1
    pulled = covariance @ (scaled := reference.values / unit)
    squares, vectors = np.linalg.eigh(scaled.T @ pulled)
    if squares[0] > 1e-6 * squares[-1]:  # It takes half the time of an SVD, but squares the condition number.
        return Root(pulled @ Root(vectors * squares**-0.25).squared())
    values = square_root(covariance).matrix
    left, _, right = np.linalg.svd(values.T @ scaled)
    return Root(values @ left @ right)


def _multiply(left: Array, right: Array, out: Array, lower: bool) -> None:
    """`left @ right`, where `lower` describes `left`."""
    if not lower:
        np.matmul(left, right, out=out)
        return
    for start, end in _panels(left.shape[-1]):
        np.matmul(left[..., start:end, :end], right[..., :end, :], out=out[..., start:end, :])


def _panels(size: int) -> Iterator[tuple[int, int]]:
    """About eight ranges that cover `range(size)`, or fewer where they would be too narrow for BLAS."""
    return pairwise([*range(0, max(size - 16, 1), max(32, size // 64 * 8)), size])
