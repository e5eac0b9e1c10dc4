"""The rows of several replicates, and their moments. The first axis is always the replicate."""

from collections.abc import Callable

import numpy as np

from covstab.arrays import Array
from covstab.lazy import lazy
from covstab.matrices import apply_factor, congruence, outer


class Sample:
    """Rows shaped (replicates, n, dim).

    `base` holds the standardised draws that they were made from, so that a contamination can reuse them.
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
    def moments(self) -> tuple[Array, Array]:
        """The mean, and the covariance about it with divisor n."""
        mean, deviations = center_rows(self.rows)
        products = deviations.mT @ deviations
        products /= self.shape[1]
        return mean, products


class StandardSample(Sample):
    """Rows of mean 0 and variance 1."""

    @lazy
    def moments(self) -> tuple[Array, Array]:
        n = self.shape[1]
        if n < 30:
            return Sample(self.rows).moments
        # The mean of many such rows is small, so it can be taken out afterwards with no cancellation.
        mean, products = np.ones(n) @ self.rows / n, self.rows.mT @ self.rows
        products /= n
        products -= outer(mean)
        return mean, products


class AffineSample(Sample):
    """`location + factor z` for the rows z of `base`. Its moments follow from theirs, with no rows formed."""

    def __init__(self, base: Sample, location: Array, factor: Array) -> None:
        super().__init__(base.rows, base)
        self._base = base
        self._location = location
        self._factor = factor

    @lazy
    def rows(self) -> Array:
        rows = apply_factor(self._factor, self._rows)
        rows += self._location
        return rows

    @lazy
    def moments(self) -> tuple[Array, Array]:
        _, n, dim = self.shape
        if 2 * n < 3 * dim:  # Then mapping the rows costs less than mapping their covariance.
            return Sample(self.rows).moments
        mean, covariance = self._base.moments
        mean = self._location + apply_factor(self._factor, mean[:, None])[:, 0]
        return mean, congruence(self._factor, covariance)


def center_rows(rows: Array) -> tuple[Array, Array]:
    """The mean of each replicate and the deviations from it, which are exactly 0 in a constant column."""
    n = rows.shape[1]
    deviations = rows - rows[:, :1]
    offset = np.ones(n) @ deviations / n
    deviations -= offset[:, None]
    return rows[:, 0] + offset, deviations


def second_moment(mean: Array, covariance: Array) -> Array:
    return covariance + outer(mean)
