"""The uncorrelated rows of mean 0 and variance 1 that a simulated model maps to its own."""

from dataclasses import dataclass
from math import inf, sqrt

from covstab.arrays import Array
from covstab.models.sample import Sample
from covstab.models.streams import Streams


class StudentDraws(Sample):
    """Normal rows, each stretched by its own radius."""

    def __init__(self, normal: Sample, radii: Array, df: float) -> None:
        super().__init__(normal.rows * radii)
        self.normal = normal
        self.radii = radii
        self.df = df


class UniformDraws(Sample):
    """Rows of independent uniform variables."""


@dataclass(frozen=True)
class Spherical:
    """Student t rows, or Gaussian ones where `df` is infinite. A rotation leaves their law as it is."""

    df: float

    def draw(self, streams: Streams, n: int, dim: int) -> Sample:
        return self._stretch(Sample(streams.normal(n, dim)), streams)

    def draw_beside(self, base: Sample, streams: Streams) -> Sample:
        """Draws of this law that share what they can with those of another."""
        if isinstance(base, UniformDraws):
            return self.draw(streams, *base.shape[1:])
        if isinstance(base, StudentDraws):
            return base if base.df == self.df else self._stretch(base.normal, streams)
        return self._stretch(base, streams)

    def quantiles(self, base: Sample) -> Array:
        """Independent uniform variables that rise with the draws."""
        from scipy.special import ndtr  # It is slow to import, and few studies need it.

        return ndtr((base.normal if isinstance(base, StudentDraws) else base).rows)

    def _stretch(self, normal: Sample, streams: Streams) -> Sample:
        if self.df == inf:
            return normal
        radii = streams.child("radius").student_radius(normal.shape[1], self.df) * sqrt(1 - 2 / self.df)
        return StudentDraws(normal, radii, self.df)


@dataclass(frozen=True)
class Cube:
    """Independent uniform variables."""

    def draw(self, streams: Streams, n: int, dim: int) -> Sample:
        rows = streams.uniform(n, dim)
        rows -= 0.5
        rows *= sqrt(12)
        return UniformDraws(rows)

    def draw_beside(self, base: Sample, streams: Streams) -> Sample:
        return base if isinstance(base, UniformDraws) else self.draw(streams, *base.shape[1:])

    def quantiles(self, base: Sample) -> Array:
        return base.rows / sqrt(12) + 0.5


Innovations = Spherical | Cube
GAUSSIAN = Spherical(inf)
