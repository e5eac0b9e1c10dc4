"""Estimators that are a formula in the sample."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from covstab.arrays import Array
from covstab.component import Positive, Sweep
from covstab.estimators.base import ScatterEstimator
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed
from covstab.matrices import diagonal, from_diagonal, inner


class SampleCovariance(ScatterEstimator):
    """The sample covariance, with divisor n. It has no precision where it is singular."""

    kind: Literal["sample"]

    def fit_scatter(self, observed: Observed) -> Estimate:
        return Estimate(observed.mean, observed.scatter, observed.names)

    def lipschitz(self, matrix: str, dim: int) -> float | None:
        return 1.0 if matrix == "covariance" and self.uses_sample_scatter else None


class DiagonalCovariance(ScatterEstimator):
    """The sample variances alone."""

    kind: Literal["diagonal"]
    scaled: bool = Field(
        False, description="Multiply by the factor of least symmetrized Stein risk (SGJ Proposition 3)."
    )

    def fit_scatter(self, observed: Observed) -> Estimate:
        variances, failures = observed.variances, {}
        # The factor is n / sqrt(m (m - 2)), for m degrees of freedom.
        shortfall = (1 - observed.center / observed.n) * (1 - (observed.center + 2) / observed.n)
        if self.scaled and shortfall > 0:
            variances = variances / np.sqrt(shortfall)
        elif self.scaled:
            failures = dict.fromkeys(
                range(len(variances)), "the scaling needs more than 2 degrees of freedom"
            )
        return Estimate(observed.mean, from_diagonal(variances), observed.names, failures)


class Bayes(ScatterEstimator):
    """The Bayes rule for the symmetrized Stein loss under an inverse Wishart prior (SGJ section 5.3)."""

    kind: Literal["bayes"]
    df: Annotated[int, Field(ge=1, le=10**9)] | None = Field(
        None, description="The prior's degrees of freedom. Default: dim + 1."
    )
    scale: Sweep[Positive] = Field([1.0], description="The prior's scale matrix is `df * scale * I`.")

    def fit_scatter(self, observed: Observed) -> Estimate:
        n, dim = observed.n, observed.dim
        df = self.df or dim + 1
        posterior = 1 + (df - observed.center) / n  # Its degrees of freedom, over n.
        excess = posterior - (dim + 1) / n
        if excess <= 1e-12:
            reason = "df plus the sample's degrees of freedom must exceed dim + 1"
            return Estimate(
                observed.mean,
                observed.scatter,
                observed.names,
                dict.fromkeys(range(len(observed.mean)), reason),
            )
        covariance = (observed.scatter + df * self.scale[0] / n * np.eye(dim)) / np.sqrt(posterior * excess)
        return Estimate(observed.mean, covariance, observed.names)


class Shrinkage(ScatterEstimator):
    """Shrinkage towards a multiple of the identity, as scikit-learn's `LedoitWolf` and `OAS` do it."""

    kind: Literal["ledoit_wolf", "oas"]

    def fit_scatter(self, observed: Observed) -> Estimate:
        scatter, n, dim = observed.scatter, observed.n, observed.dim
        level = diagonal(scatter).mean(axis=-1)
        target = level[:, None, None] * np.eye(dim)
        towards = target - scatter
        size, gap = inner(scatter, scatter), inner(towards, towards)
        if self.kind == "oas":
            noise = (size + (dim * level) ** 2) / (n + 1)
        elif self.scatter == "sample":
            noise = _sampling_noise(observed, size)
        else:  # Such a scatter is no mean over rows, so its noise is taken to be that of Gaussian ones.
            noise = (size + (dim * level) ** 2) / n
        weight = np.divide(noise, gap, out=np.ones_like(gap), where=gap > 0).clip(0, 1)[:, None, None]
        return Estimate(observed.mean, (1 - weight) * scatter + weight * target, observed.names)

    def limit(self, population: Observed) -> Estimate:
        return Estimate(population.mean, self.view(population).scatter, population.names)

    @property
    def needs_rows(self) -> bool:
        return super().needs_rows or self.kind == "ledoit_wolf"

    def seconds(self, n: int, dim: int) -> float:
        return super().seconds(n, dim) + 1e-8 * dim**2 + (3e-9 * n * dim if self.kind == "ledoit_wolf" else 0)


def _sampling_noise(observed: Observed, size: Array) -> Array:
    """The sum of w^2 ||x x' - S||^2 over the rows x with weights w, where `size` is ||S||^2."""
    rows = observed.deviations
    fourth_powers = np.einsum("rij,rij->ri", rows, rows) ** 2
    if observed.weights is None:
        return (fourth_powers.mean(axis=-1) - size) / observed.n
    squares = fourth_powers - 2 * np.vecdot(rows @ observed.scatter, rows) + size[:, None]
    return np.vecdot(squares, observed.weights**2)


class EqualWeight(ScatterEstimator):
    """One variance and one covariance for all: its minimum-variance portfolio is the equally weighted one."""

    kind: Literal["equal_weight"]

    def fit_scatter(self, observed: Observed) -> Estimate:
        dim = observed.dim
        trace = observed.variances.sum(axis=-1)[:, None, None]
        rest = observed.total[:, None, None] - trace
        covariance = np.where(np.eye(dim, dtype=bool), trace / dim, rest / max(dim * (dim - 1), 1))
        return Estimate(observed.mean, covariance, observed.names)
