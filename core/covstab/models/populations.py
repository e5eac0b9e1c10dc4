"""The laws that rows are drawn from. A model in a spec builds one of these."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from covstab.arrays import Array
from covstab.errors import InputError
from covstab.matrices import diagonal, outer
from covstab.models import scatter_first
from covstab.models.answers import AnswerScale
from covstab.models.innovations import GAUSSIAN, Innovations, Spherical
from covstab.models.inputs import Returns
from covstab.models.parameters import check_magnitude
from covstab.models.sample import AffineSample, Resample, Sample
from covstab.models.streams import Streams
from covstab.roots import Root, nearest_square_root, square_root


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
    returns: Returns | None = None
    """The kind of returns that the rows are, or can stand for."""

    @property
    def dim(self) -> int:
        return len(self.mean)

    @property
    def sd(self) -> Array:
        return np.sqrt(diagonal(self.covariance))

    @property
    def true_covariance(self) -> Array:
        """What estimates are scored against."""
        return self.covariance

    @abstractmethod
    def draw_independent(self, streams: Streams, n: int) -> Sample:
        """n independent rows for each replicate."""

    def draw(self, streams: Streams, n: int) -> Sample:
        """The rows that an estimator is given."""
        return self.draw_independent(streams, n)

    def draw_beside(self, other: Sample, streams: Streams) -> Sample:
        """An independent row for each row of another population's sample, and near it if that can be."""
        return self.draw_independent(streams, other.shape[1])

    def answer_scale(self) -> AnswerScale:
        """A law with no rows gets the range of the uniform law with its mean and variances."""
        if self.rows is not None:
            return AnswerScale.of_rows(self.rows)
        return _uniform_scale(self.mean, self.sd)


class LocationScale(Population):
    """`location + F z`, where F F' is `dispersion` and z are the innovations."""

    returns = Returns(log=True)  # Any real number can be a log return.

    def __init__(
        self,
        location: Array,
        dispersion: Array,
        innovations: Innovations = GAUSSIAN,
        names: Sequence[str] | None = None,
        factor: Root | None = None,
    ) -> None:
        self.location = location
        self.dispersion = dispersion
        self.innovations = innovations
        self.names = names or [f"v{number}" for number in range(1, len(location) + 1)]
        self.factor = square_root(dispersion) if factor is None else factor
        self.mean, self.covariance = self._moments()

    @staticmethod
    def magnitude(location: Array, variances: Array) -> float:
        """About the largest root mean square of a column, given the diagonal of the dispersion."""
        return float(np.hypot(location, np.sqrt(variances)).max())

    @classmethod
    def check(cls, location: Array, variances: Array) -> None:
        """Raise `InputError` if the rows would be beyond float64 arithmetic."""
        check_magnitude(cls.magnitude(location, variances))

    @property
    def elliptical(self) -> bool:
        """Whether the rows are Gaussian or Student t."""
        return isinstance(self.innovations, Spherical)

    def draw_independent(self, streams: Streams, n: int) -> Sample:
        return self.transform(self.innovations.draw(streams, n, self.dim))

    def draw(self, streams: Streams, n: int) -> Sample:
        if self.elliptical and self.innovations == GAUSSIAN and scatter_first.pays_off(n, self.dim):
            return self.transform(scatter_first.ScatterFirst(streams, n, self.dim))
        return self.draw_independent(streams, n)

    def draw_beside(self, other: Sample, streams: Streams) -> Sample:
        if other.base is None:
            return super().draw_beside(other, streams)
        return self.transform(self.innovations.draw_beside(other.base, streams))

    def transform(self, base: Sample) -> Sample:
        return AffineSample(base, self.location, self.factor)

    def shifted(self, location: Array, dispersion: Array) -> Self:
        """The same family with both parameters increased, and coupled closely with this one."""
        total = self.dispersion + dispersion
        factor = nearest_square_root(total, self.factor) if dispersion.any() else self.factor
        return type(self)(self.location + location, total, self.innovations, self.names, factor)

    def turned_towards(self, other: "LocationScale") -> Self:
        """The same law, with the factor that keeps its rows nearest to the other's for the same draws."""
        if not isinstance(self.innovations, Spherical):  # Another factor would give another law.
            return self
        factor = nearest_square_root(self.dispersion, other.factor)
        return type(self)(self.location, self.dispersion, self.innovations, self.names, factor)

    def reordered(self, order: list[int]) -> Self:
        """The same law with its variables in another order."""
        return type(self)(
            self.location[order],
            self.dispersion[np.ix_(order, order)],
            self.innovations,
            [self.names[place] for place in order],
            Root(self.factor.values[order]),
        )

    def _moments(self) -> tuple[Array, Array]:
        return self.location, self.dispersion


class Exponentiated(LocationScale):
    """The exponential of a Gaussian."""

    elliptical = False

    @staticmethod
    def magnitude(location: Array, variances: Array) -> float:
        return float(np.exp(location + variances).max())

    @classmethod
    def check(cls, location: Array, variances: Array) -> None:
        if location.min() < -130 or (location + variances).max() > 130:
            raise InputError(
                "a lognormal's mean and covariance are those of the logarithms, and with these its rows "
                "are beyond float64 arithmetic; keep the mean above -130, "
                "and the mean plus the variance below 130"
            )

    def answer_scale(self) -> AnswerScale:
        low, high, step = _uniform_scale(self.location, np.sqrt(diagonal(self.dispersion)))
        return AnswerScale(np.exp(low), np.exp(high), step)

    def transform(self, base: Sample) -> Sample:
        logs = super().transform(base).rows
        return Sample(np.exp(logs, out=logs), base)

    def _moments(self) -> tuple[Array, Array]:
        self.check(self.location, diagonal(self.dispersion))
        mean = np.exp(self.location + diagonal(self.dispersion) / 2)
        return mean, outer(mean) * np.expm1(self.dispersion)


class Empirical(Population):
    """Equal mass on each row of a file."""

    rows: Array

    def __init__(self, rows: Array, names: Sequence[str], returns: Returns | None = None) -> None:
        self.rows = rows
        self.names = names
        self.returns = returns
        whole = Sample(rows[None])
        self.mean, self.covariance = whole.mean[0], whole.covariance[0]

    def draw_independent(self, streams: Streams, n: int) -> Sample:
        picks = [generator.integers(len(self.rows), size=n) for generator in streams]
        return Resample(self.rows, np.array(picks))


def _uniform_scale(mean: Array, sd: Array) -> AnswerScale:
    return AnswerScale(mean - np.sqrt(3) * sd, mean + np.sqrt(3) * sd, np.zeros(len(mean)))
