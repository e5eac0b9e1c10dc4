"""Estimators that start from the scatter's eigenvalues, and work with more variables than rows."""

from math import log, sqrt
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from covstab.arrays import Array
from covstab.component import NonNegative, Sweep, unset_sweep
from covstab.estimators.base import ScatterEstimator
from covstab.estimators.definite import is_definite
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed
from covstab.matrices import diagonal, outer, symmetrized

MOST_FACTORS = 8

_ROUNDING = 1e-13
"""An eigenvalue that is this share of the largest is zero."""
_PAIRWISE_NOISE = 0.025
"""Half of what the sine takes from the small eigenvalues of a rank correlation matrix, pi / 3 - 1."""
_LEAST_RESIDUAL = 1e-6
"""The share of a variance that the factors must leave unexplained."""
_LEAST_RAISED_THRESHOLD = 0.01


class Spectral(ScatterEstimator):
    def seconds(self, n: int, dim: int) -> float:
        side = dim if 2 * n > dim or self.scatter != "sample" else n
        return super().seconds(n, dim) + 4e-5 + 6e-8 * dim * side + 1e-10 * dim**2 * side


class NonlinearShrinkage(Spectral):
    """Ledoit and Wolf's quadratic-inverse shrinkage (QIS): the sample's eigenvectors with new eigenvalues."""

    kind: Literal["nonlinear_shrinkage"]

    def fit_scatter(self, observed: Observed) -> Estimate:
        freedom, dim = observed.n - observed.center, observed.dim
        covariance, precision = np.empty((2, len(observed.mean), dim, dim))
        log_det, failures = np.zeros(len(observed.mean)), {}
        for at, (values, vectors) in enumerate(zip(*observed.spectrum, strict=True)):
            if freedom < 1 or values[0] <= 0:
                failures[at] = "there are too few rows" if freedom < 1 else "every column is constant"
                continue
            if self.scatter != "sample":
                # Pairwise correlations push the smallest eigenvalues to 0, further than sampling would.
                noise = _PAIRWISE_NOISE * min(dim / freedom, 1) * (observed.variances[at] @ vectors**2)
                values = np.maximum(values, noise)
            shrunk, rest = _shrunk_eigenvalues(values * observed.n / freedom, dim, freedom)
            kept = vectors[:, : len(shrunk)]
            covariance[at] = _with_eigenvalues(kept, shrunk, rest)
            precision[at] = _with_eigenvalues(kept, 1 / shrunk, 1 / rest)
            log_det[at] = -np.log(shrunk).sum() - (dim - len(shrunk)) * log(rest)
        return Estimate(observed.mean, covariance, observed.names, failures, (precision, log_det))

    def limit(self, population: Observed) -> Estimate:
        return Estimate(population.mean, self.view(population).scatter, population.names)


def _shrunk_eigenvalues(values: Array, dim: int, freedom: float) -> tuple[Array, float]:
    """The leading eigenvalues after shrinkage, and the one value of all the others. The trace is kept."""
    rank = min(_rank(values), int(freedom))
    if dim > freedom:
        rank = _distinct_rows(values[:rank], dim)
    inverse = values[0] / values[:rank]
    # With rows to spare, a zero eigenvalue means dependent columns, which are no part of the noise.
    size, ratio = (rank, rank / freedom) if dim <= freedom else (dim, dim / rank)
    width = (min(ratio, 1 / ratio) ** 2 / size) ** 0.35
    # Its real part is the smoothed Stein shrinker, and its imaginary part the conjugate of that.
    shrinker = (inverse / (inverse - inverse[:, None] - 1j * width * inverse)).mean(axis=1)
    if dim <= freedom:
        shrunk = 1 / (inverse * np.abs(1 - ratio + ratio * shrinker) ** 2)
        rest = shrunk.min()
    else:
        shrunk = 1 / (inverse * np.abs(shrinker) ** 2)
        rest = 1 / ((ratio - 1) * inverse.mean())
    unit = values.sum() / (shrunk.sum() + (dim - rank) * rest)
    return unit * shrunk, unit * rest


def _distinct_rows(values: Array, dim: int) -> int:
    """Each row that nearly repeats another leaves an eigenvalue below a gap, which would swamp the inverses.

    Sampling alone leaves no gap in the lower half that is wider than Marchenko and Pastur's lower edge.
    """
    edge = (1 - sqrt(len(values) / dim)) ** 2
    lower_half = np.arange(max(len(values) // 2, 10), len(values))
    below_a_gap = lower_half[values[lower_half] < edge / 10 * values[lower_half - 1]]
    return int(below_a_gap.min(initial=len(values)))


def _rank(values: Array) -> int:
    return int(np.count_nonzero(values > _ROUNDING * values[0]))


def _with_eigenvalues(vectors: Array, values: Array, rest: float) -> Array:
    """The matrix with these eigenvectors and eigenvalues, and `rest` in all other directions."""
    if vectors.shape[1] == len(vectors):
        return symmetrized((vectors * values) @ vectors.T)
    return symmetrized((vectors * (values - rest)) @ vectors.T) + rest * np.eye(len(vectors))


class Factor(Spectral):
    """Fan, Liao and Mincheva's POET: principal components, plus their thresholded residual covariance."""

    kind: Literal["factor"]
    factors: Sweep[Annotated[int, Field(ge=0, le=10**6)]] = unset_sweep(
        "Principal components. Default: chosen in each fit by Bai and Ng's criterion."
    )
    threshold: Sweep[NonNegative] = Field(
        [0.5], description="The constant C. A fit raises it if it would not be positive definite."
    )

    leading = ("factors", "threshold")

    def fit_scatter(self, observed: Observed) -> Estimate:
        n, dim = observed.n, observed.dim
        covariance, counts = observed.scatter.copy(), np.empty(len(observed.mean))
        for at, (values, vectors) in enumerate(zip(*observed.spectrum, strict=True)):
            most = max(_rank(values) - 1, 0)  # More would leave no residual.
            count = min(self.factors[0], most) if self.factors else _count_factors(values, n, dim, most)
            threshold = self.threshold[0] * (sqrt(log(dim) / n) + (1 / sqrt(dim) if count else 0))
            if threshold > 0 or _rank(values) < dim:
                common = symmetrized((vectors[:, :count] * values[:count]) @ vectors[:, :count].T)
                covariance[at] = common + _sparse_residual(covariance[at], common, threshold)
            counts[at] = count
        return Estimate(observed.mean, covariance, observed.names, details={"factors": counts})

    def seconds(self, n: int, dim: int) -> float:
        return super().seconds(n, dim) + 5e-8 * dim**2 + 3e-11 * dim**3


def _count_factors(values: Array, n: float, dim: int, most: int) -> int:
    """Bai and Ng's first information criterion, which runs away if it may remove much of the spectrum."""
    most = min(most, MOST_FACTORS, int(min(n, dim) / 4))
    if most == 0:
        return 0
    unexplained = np.cumsum(values.clip(0)[::-1])[::-1][: most + 1]
    noise = 1 / n + 1 / dim
    return int(np.argmin(np.log(unexplained) - np.arange(most + 1) * noise * log(noise)))


def _sparse_residual(scatter: Array, common: Array, threshold: float) -> Array:
    """Soft-threshold its correlations, by more than was asked if they would be singular or nearly so."""
    variances = np.maximum(diagonal(scatter) - diagonal(common), _LEAST_RESIDUAL * diagonal(scatter))
    units = outer(np.sqrt(variances))
    correlation = np.divide(scatter - common, units, out=np.zeros_like(units), where=units > 0)
    while True:
        kept = correlation - correlation.clip(-threshold, threshold)
        # With this diagonal, the test is that each eigenvalue at a unit diagonal is above the margin.
        margin = max(threshold, _LEAST_RAISED_THRESHOLD) / 10
        np.fill_diagonal(kept, 1 - min(margin, 0.1))
        if is_definite(kept):
            break
        threshold = max(1.25 * threshold, _LEAST_RAISED_THRESHOLD)
    np.fill_diagonal(kept, 1)
    return kept * units
