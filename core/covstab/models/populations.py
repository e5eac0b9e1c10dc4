"""The laws that rows are drawn from. A model in a spec builds one of these."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from covstab.arrays import Array
from covstab.errors import InputError
from covstab.matrices import diagonal, outer
from covstab.models.sample import AffineSample, Resample, Sample
from covstab.models.streams import Streams
from covstab.roots import Root, nearest_square_root, square_root

Innovations = Callable[[Streams, int, int], Array]
"""Draws (streams, n, dim) uncorrelated rows of mean 0 and variance 1."""


class Population(ABC):
    """A law with its exact mean and covariance."""

    mean: Array
    covariance: Array
    names: Sequence[str]
    rows: Array | None = None
    """The whole population, where it is finite."""
    independent_rows = True
    ordered = False
    """Whether the rows of a sample follow each other in time."""

    @property
    def dim(self) -> int:
        return len(self.mean)

    @property
    def sd(self) -> Array:
        return np.sqrt(diagonal(self.covariance))

    @abstractmethod
    def draw_independent(self, streams: Streams, n: int) -> Sample:
        """n independent rows for each replicate."""

    def draw(self, streams: Streams, n: int) -> Sample:
        """The rows that an estimator is given."""
        return self.draw_independent(streams, n)


class LocationScale(Population):
    """`location + F z`, where F F' is `dispersion` and z are the innovations."""

    def __init__(
        self,
        location: Array,
        dispersion: Array,
        innovations: Innovations = Streams.normal,
        names: Sequence[str] | None = None,
        factor: Root | None = None,
    ) -> None:
        self.location = location
        self.dispersion = dispersion
        self.innovations = innovations
        self.names = names or [f"v{number}" for number in range(1, len(location) + 1)]
        self.factor = square_root(dispersion) if factor is None else factor
        self.mean, self.covariance = self._moments()

    def draw_independent(self, streams: Streams, n: int) -> Sample:
        return self.transform(Sample(self.innovations(streams, n, self.dim)))

    def transform(self, base: Sample) -> Sample:
        return AffineSample(base, self.location, self.factor)

    def shifted(self, location: Array, dispersion: Array) -> Self:
        """The same family with both parameters increased, and coupled closely with this one."""
        total = self.dispersion + dispersion
        factor = nearest_square_root(total, self.factor) if dispersion.any() else self.factor
        return type(self)(self.location + location, total, self.innovations, self.names, factor)

    def _moments(self) -> tuple[Array, Array]:
        return self.location, self.dispersion


class Exponentiated(LocationScale):
    """The exponential of a Gaussian."""

    @staticmethod
    def check(logarithms: Array) -> None:
        if np.abs(logarithms).max() > 130:
            raise InputError(
                "a lognormal's mean and covariance are those of the logarithms, and these are beyond float64"
            )

    def transform(self, base: Sample) -> Sample:
        logs = super().transform(base).rows
        return Sample(np.exp(logs, out=logs), base)

    def _moments(self) -> tuple[Array, Array]:
        self.check(self.location + diagonal(self.dispersion))
        mean = np.exp(self.location + diagonal(self.dispersion) / 2)
        return mean, outer(mean) * np.expm1(self.dispersion)


class Empirical(Population):
    """Equal mass on each row of a file."""

    rows: Array

    def __init__(self, rows: Array, names: Sequence[str]) -> None:
        self.rows = rows
        self.names = names
        whole = Sample(rows[None])
        self.mean, self.covariance = whole.mean[0], whole.covariance[0]

    def draw_independent(self, streams: Streams, n: int) -> Sample:
        picks = [generator.integers(len(self.rows), size=n) for generator in streams]
        return Resample(self.rows, np.array(picks))
