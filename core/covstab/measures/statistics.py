"""Statistics: a point for each replicate, whose laws with and without contamination are compared."""

from abc import abstractmethod
from math import sqrt
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from covstab.arrays import Array
from covstab.component import ByKind, Component, Sweep, unset_sweep
from covstab.errors import SpecError
from covstab.estimators.estimate import Estimate
from covstab.matrices import packed
from covstab.measures.losses.base import Scores
from covstab.measures.mandate import Mandated


class Statistic(Component):
    @abstractmethod
    def evaluate(self, estimate: Estimate) -> Scores:
        """Points shaped (replicates, size)."""

    def size(self, dim: int) -> int:
        return 1

    def parts(self, dim: int) -> list[slice]:
        """The norm of a point is the sum of the Euclidean norms of these parts."""
        return [slice(None)]

    def norm(self, points: Array, dim: int) -> Array:
        """Of each point, along the last axis."""
        return np.sum([np.linalg.norm(points[..., part], axis=-1) for part in self.parts(dim)], axis=0)

    def lipschitz(self) -> tuple[str, float] | None:
        """The matrix that it is a Lipschitz function of, and the constant, where one is proved."""
        return None

    def for_dim(self, dim: int) -> list[Self]:
        """The rows that it stands for in this dimension. Raises `SpecError` if it has no meaning there."""
        return [self]


class WholeMatrix(Statistic):
    """The whole matrix, under the Frobenius norm."""

    kind: Literal["covariance", "precision", "correlation", "inverse_correlation"]

    def evaluate(self, estimate: Estimate) -> Scores:
        estimate = estimate.correlation if self.kind.endswith("correlation") else estimate
        if self.kind in ("covariance", "correlation"):
            return packed(estimate.covariance), estimate.failures
        return packed(estimate.precision), estimate.precision_failures

    def size(self, dim: int) -> int:
        return dim * (dim + 1) // 2

    def lipschitz(self) -> tuple[str, float] | None:
        return None if self.kind.endswith("correlation") else (self.kind, 1.0)


class MeanCovariance(Statistic):
    """The sample mean with the covariance, under the sum of their norms (CXZ Theorem 5.2)."""

    kind: Literal["mean_covariance"]

    def evaluate(self, estimate: Estimate) -> Scores:
        return np.hstack([estimate.mean, packed(estimate.covariance)]), estimate.failures

    def size(self, dim: int) -> int:
        return dim * (dim + 3) // 2

    def parts(self, dim: int) -> list[slice]:
        return [slice(dim), slice(dim, None)]

    def lipschitz(self) -> tuple[str, float]:
        return "covariance", 1.0


class Spectrum(Statistic):
    """Of the covariance: all eigenvalues as a vector, the largest, or the gap between the two largest."""

    kind: Literal["eigenvalues", "top_eigenvalue", "spectral_gap"]

    def evaluate(self, estimate: Estimate) -> Scores:
        values = estimate.eigenvalues
        if self.kind == "spectral_gap":
            return values[:, :1] - values[:, 1:2], estimate.failures
        return values[:, : self.size(estimate.dim)].copy(), estimate.failures

    def size(self, dim: int) -> int:
        return dim if self.kind == "eigenvalues" else 1

    def lipschitz(self) -> tuple[str, float]:
        return "covariance", sqrt(2) if self.kind == "spectral_gap" else 1.0

    def for_dim(self, dim: int) -> list[Self]:
        if self.kind == "spectral_gap" and dim < 2:
            raise SpecError(("", "a spectral gap needs at least 2 variables"))
        return [self]


class Eigenvalue(Statistic):
    """Single eigenvalues of the covariance, each in a row of its own."""

    kind: Literal["eigenvalue"]
    index: Sweep[Annotated[int, Field(ge=1)]] = unset_sweep("1 is the largest. Default: each of them.")

    def evaluate(self, estimate: Estimate) -> Scores:
        return estimate.eigenvalues[:, [self.index[0] - 1]], estimate.failures

    def lipschitz(self) -> tuple[str, float]:
        return "covariance", 1.0

    def for_dim(self, dim: int) -> list[Self]:
        if self.index and self.index[0] > dim:
            raise SpecError(("index", f"must be at most the dimension, {dim}"))
        return [self.model_copy(update={"index": [index]}) for index in self.index or range(1, dim + 1)]


class OptimalPortfolio(Mandated, Statistic):
    """The optimal value (half the variance) or the weights of the Markowitz problem, CXZ (27)."""

    kind: Literal["portfolio_value", "portfolio_weights"]

    def evaluate(self, estimate: Estimate) -> Scores:
        portfolios = self.portfolios(estimate)
        points = portfolios.values[:, None] if self.kind == "portfolio_value" else portfolios.weights
        return points.copy(), portfolios.failures | estimate.failures

    def size(self, dim: int) -> int:
        return 1 if self.kind == "portfolio_value" else dim

    def lipschitz(self) -> tuple[str, float] | None:
        # With a target the value can jump with the mean, whatever CXZ Proposition 6.1 says.
        if self.kind != "portfolio_value" or self.target is not None:
            return None
        # The value moves by w'Ew / 2, and only without short sales is |w| at most 1.
        return None if self.short else ("covariance", 0.5)


AnyStatistic = ByKind[WholeMatrix | MeanCovariance | Spectrum | Eigenvalue | OptimalPortfolio]
