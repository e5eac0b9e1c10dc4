"""The rows that a screen by Mahalanobis distance would let through."""

import numpy as np

from covstab.arrays import Array
from covstab.matrices import scales, unit_diagonal
from covstab.measures.worst.ascent import unit
from covstab.models.innovations import GAUSSIAN
from covstab.models.populations import LocationScale, Population
from covstab.models.streams import Streams

COVERED = 0.99
"""The share of clean rows that lie within the ellipsoid of size 1."""


class Ellipsoid:
    """The offsets `root @ z` from the mean, for each *place* z in the unit ball.

    A singular population has a flat one.
    """

    def __init__(self, population: Population, size: float = 1.0) -> None:
        values, vectors = np.linalg.eigh(unit_diagonal(population.covariance))
        has_spread = values > 1e-12 * len(values)
        has_spread[-1] = True
        lengths, vectors = np.sqrt(values[has_spread].clip(0)), vectors[:, has_spread]
        units = scales(population.covariance)[:, None]
        self._whitener = vectors / units / np.where(lengths > 0, lengths, 1.0)
        self.radius = size * self._covering_radius(population)
        self.root = self.radius * units * vectors * lengths

    @property
    def rank(self) -> int:
        return self.root.shape[1]

    def towards(self, offsets: Array) -> Array:
        """The z of the point where each direction meets the surface."""
        return unit(offsets @ self._whitener)

    def _covering_radius(self, population: Population) -> float:
        from scipy.special import chdtri

        if (
            isinstance(population, LocationScale)
            and population.elliptical
            and population.innovations == GAUSSIAN
        ):
            return float(np.sqrt(chdtri(self._whitener.shape[1], 1 - COVERED)))
        rows = population.rows
        if rows is None:
            count = max(2_000_000 // population.dim, 4000)
            rows = population.draw_independent(Streams("radius"), min(count, 100_000)).rows[0]
        return float(np.quantile(np.linalg.norm((rows - population.mean) @ self._whitener, axis=1), COVERED))
