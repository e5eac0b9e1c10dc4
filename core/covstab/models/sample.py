"""The rows of several replicates, and their moments. The first axis is always the replicate."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from covstab.arrays import Array, Indices
from covstab.lazy import lazy
from covstab.matrices import diagonal, outer
from covstab.roots import Root


@dataclass(frozen=True)
class Moments:
    """A stack of means and covariances that come with no rows."""

    mean: Array
    covariance: Array

    @property
    def variances(self) -> Array:
        return diagonal(self.covariance)

    def variance_along(self, direction: Array) -> Array:
        return self.covariance @ direction @ direction


class Sample:
    """Rows shaped (replicates, n, dim). Each moment has the divisor n, and is computed when it is asked for.

    `base` holds the standardised draws that the rows were made from, so that a contamination can reuse them.
    `held_out` gives the rows that an estimate is to be scored on, where the truth is unknown.
    """

    def __init__(
        self, rows: Array, base: "Sample | None" = None, held_out: Callable[[], "Sample"] | None = None
    ) -> None:
        self._rows = rows
        self.shape = rows.shape
        self.base = base
        self.held_out = held_out

    @property
    def rows(self) -> Array:
        return self._rows

    @lazy
    def _centered(self) -> tuple[Array, Array]:
        mean = _column_means(self.rows)
        return mean, self.rows - mean[:, None]

    @lazy
    def mean(self) -> Array:
        return self._centered[0]

    @lazy
    def deviations(self) -> Array:
        return self._centered[1]

    @lazy
    def covariance(self) -> Array:
        products = self.deviations.mT @ self.deviations
        products *= 1 / self.shape[1]
        return products

    @lazy
    def variances(self) -> Array:
        return np.einsum("rij,rij->rj", self.deviations, self.deviations) / self.shape[1]

    def variance_along(self, direction: Array) -> Array:
        return np.square(self.deviations @ direction).mean(axis=1)

    @lazy
    def root(self) -> Root:
        """Of the covariance, for standardised draws with enough rows to make it surely definite."""
        return Root(np.linalg.cholesky(self.covariance), lower=True)

    def mapped_deviations(self, factor: Root) -> Array:
        return factor.apply(self.deviations)


class DerivedSample(Sample):
    """A sample that knows its mean and its deviations first, and forms its rows from them."""

    def __init__(self, shape: tuple[int, ...], base: Sample | None = None) -> None:
        self.shape = shape
        self.base = base
        self.held_out = None

    @lazy
    def rows(self) -> Array:
        return self.deviations + self.mean[:, None]


class AffineSample(DerivedSample):
    """`location + factor z` for the rows z of `base`. Its moments follow from theirs, with no rows formed."""

    base: Sample

    def __init__(self, base: Sample, location: Array, factor: Root) -> None:
        super().__init__(base.shape, base)
        self._location = location
        self._factor = factor

    @lazy
    def mean(self) -> Array:
        return self._location + self._factor.apply(self.base.mean[:, None])[:, 0]

    @lazy
    def deviations(self) -> Array:
        return self.base.mapped_deviations(self._factor)

    @lazy
    def covariance(self) -> Array:
        if self._factor.is_diagonal:
            return self.base.covariance * outer(self._factor.values)
        return super().covariance if self._has_few_rows else self.root.squared()

    @lazy
    def variances(self) -> Array:
        if self._factor.is_diagonal:
            return self.base.variances * self._factor.values**2
        return super().variances if self._has_few_rows else np.vecdot(self.root.values, self.root.values)

    def variance_along(self, direction: Array) -> Array:
        factor = self._factor.values
        return self.base.variance_along(
            direction * factor if self._factor.is_diagonal else direction @ factor
        )

    @lazy
    def root(self) -> Root:
        return self._factor.times(self.base.root)

    @property
    def _has_few_rows(self) -> bool:
        """Then mapping them costs less than the base's root, which may not even exist."""
        _, n, dim = self.shape
        return n < 2 * dim + 10


class PickedSample(Sample):
    """The rows `table[picks]` of a file."""

    def __init__(self, table: Array, picks: Indices, held_out: Callable[[], Sample] | None = None) -> None:
        self.shape = (*picks.shape, table.shape[1])
        self.base = None
        self.held_out = held_out
        self._table = table
        self._picks = picks

    @lazy
    def rows(self) -> Array:
        return self._table.take(self._picks, axis=0)


class Resample(PickedSample):
    """The same with replacement. Where rows are long, one that was picked again is weighted instead."""

    @lazy
    def covariance(self) -> Array:
        count, n, dim = self.shape
        if dim < 300:
            return super().covariance
        products = np.empty((count, dim, dim))
        for picks, deviations, out in zip(self._picks, self.deviations, products, strict=True):
            _, first, repeats = np.unique(picks, return_index=True, return_counts=True)
            root = deviations[first]
            root *= np.sqrt(repeats / n)[:, None]
            np.matmul(root.T, root, out=out)
        return products


def _column_means(rows: Array) -> Array:
    """That of a constant column is exact, so that its variance is exactly 0."""
    n, first = rows.shape[1], rows[:, 0]
    means = np.ones(n) @ rows / n
    could_be_constant = np.abs(means - first) <= n * np.finfo(float).eps * np.abs(first)
    if not could_be_constant.any():
        return means
    return np.where((rows == first[:, None]).all(axis=1), first, means)


def second_moment(mean: Array, covariance: Array) -> Array:
    return covariance + outer(mean)
