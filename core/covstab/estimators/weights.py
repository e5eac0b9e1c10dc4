"""Weights that let old rows fade. They are shaped (n,), sum to 1, and are shared by the replicates."""

import numpy as np

from covstab.arrays import Array, Indices
from covstab.lazy import lazy
from covstab.matrices import symmetrized
from covstab.models.sample import Sample


def fading_weights(n: int, half_life: float) -> Array:
    """The last row weighs most, and one that is `half_life` rows older weighs half as much."""
    weights = 0.5 ** (np.arange(n)[::-1] / half_life)
    return weights / weights.sum()


def effective_rows(weights: Array) -> float:
    """The number of equally weighted rows whose mean is as precise (Kish)."""
    return float(1 / np.square(weights).sum())


def runs_of_equal_weight(weights: Array, count: int) -> list[Indices]:
    """At most `count` runs of consecutive rows that weigh about the same."""
    run_of_row = (count * (weights.cumsum() - weights / 2)).astype(int)
    return [np.flatnonzero(run_of_row == run) for run in np.unique(run_of_row)]


class WeightedSample(Sample):
    """A sample whose moments are weighted means over its rows."""

    def __init__(self, rows: Array, weights: Array) -> None:
        super().__init__(rows)
        self.weights = weights

    @lazy
    def _centered(self) -> tuple[Array, Array]:
        # Starting from one of the rows leaves a constant column at exactly 0.
        deviations = self.rows - self.rows[:, -1:]
        offset = self.weights @ deviations
        deviations -= offset[:, None]
        return self.rows[:, -1] + offset, deviations

    @lazy
    def covariance(self) -> Array:
        return symmetrized((self.deviations.mT * self.weights) @ self.deviations)

    @lazy
    def variances(self) -> Array:
        return self.weights @ np.square(self.deviations)

    def variance_along(self, direction: Array) -> Array:
        return np.vecdot(np.square(self.deviations @ direction), self.weights)
