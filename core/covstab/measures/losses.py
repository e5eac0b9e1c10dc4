"""Losses: one number for each replicate, whose mean is a row of the risk table."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from covstab.arrays import Array
from covstab.component import ByKind, Component, Real
from covstab.estimators.estimate import Estimate, Failures
from covstab.matrices import inner
from covstab.measures.truth import Target, Truth

Scores = tuple[Array, Failures]
Better = Literal["lower", "higher"] | None


@dataclass(frozen=True)
class Reference:
    """What a stack of replicates is scored against."""

    truth: Truth
    new_rows: Callable[[], tuple[Array, Array]]
    """The covariance of new rows, and their second moment about the clean sample's mean."""


class Loss(Component):
    @abstractmethod
    def score(self, estimate: Estimate, reference: Reference) -> Scores: ...

    @property
    def better(self) -> Better:
        """Which way is better. None where the best is neither the least nor the greatest."""
        return "lower"


class Comparison(Loss):
    """A loss that compares the estimate with a known matrix."""

    target: Target = Field(
        "truth",
        description="`attractive` is the truth's projection on the MTP2 models. "
        "`correlation` compares the estimate's correlation matrix with the true one.",
    )

    @abstractmethod
    def compare(self, estimate: Estimate, truth: Estimate) -> Array: ...

    @property
    def needs_precision(self) -> bool:
        return True

    def score(self, estimate: Estimate, reference: Reference) -> Scores:
        truth = reference.truth.target(self.target, self.needs_precision)
        estimate = estimate.correlation if self.target == "correlation" else estimate
        failures = estimate.precision_failures if self.needs_precision else estimate.failures
        return self.compare(estimate, truth), failures


class Divergence(Comparison):
    """Per variable: `stein` is SGJ (4), `entropy` its reverse, and `symmetrized_stein` their mean."""

    kind: Literal["stein", "entropy", "symmetrized_stein"]

    def compare(self, estimate: Estimate, truth: Estimate) -> Array:
        if self.kind == "symmetrized_stein":
            return (_stein(estimate, truth) + _stein(truth, estimate)) / 2
        return _stein(estimate, truth) if self.kind == "stein" else _stein(truth, estimate)


def _stein(first: Estimate, second: Estimate) -> Array:
    return (inner(first.precision, second.covariance) - first.log_det + second.log_det) / first.dim - 1


class Norm(Comparison):
    """A norm of the error, not squared: Frobenius, spectral, or the largest entry."""

    kind: Literal[
        "frobenius_covariance",
        "frobenius_precision",
        "spectral_covariance",
        "spectral_precision",
        "max_covariance",
        "max_precision",
    ]

    @property
    def needs_precision(self) -> bool:
        return self.kind.endswith("precision")

    def compare(self, estimate: Estimate, truth: Estimate) -> Array:
        norm, matrix = self.kind.split("_")
        error = getattr(estimate, matrix) - getattr(truth, matrix)
        if norm == "frobenius":
            return np.sqrt(inner(error, error))
        entries = np.linalg.eigvalsh(error) if norm == "spectral" else error.reshape(len(error), -1)
        return np.abs(entries).max(axis=1)


class TopEigenvalueError(Comparison):
    """The largest eigenvalue of the covariance less the true one, with its sign."""

    kind: Literal["top_eigenvalue_error"]

    @property
    def needs_precision(self) -> bool:
        return False

    @property
    def better(self) -> Better:
        return None

    def compare(self, estimate: Estimate, truth: Estimate) -> Array:
        return estimate.eigenvalues[:, 0] - truth.eigenvalues[:, 0]


class Structure(Comparison):
    """The share of entries that are rightly zero or not (CXZ 6.3.2), of selected edges that are true, and of
    true edges that are selected."""

    kind: Literal["structure_accuracy", "edge_precision", "edge_recall"]

    @property
    def better(self) -> Better:
        return "higher"

    def compare(self, estimate: Estimate, truth: Estimate) -> Array:
        if self.kind == "structure_accuracy":
            return 1 - 2 * np.count_nonzero(estimate.edges != truth.edges, axis=1) / estimate.dim**2
        among = estimate.edges if self.kind == "edge_precision" else truth.edges
        return np.count_nonzero(estimate.edges & truth.edges, axis=1) / np.count_nonzero(among, axis=1)

    def score(self, estimate: Estimate, reference: Reference) -> Scores:
        values, failures = super().score(estimate, reference)
        reason = "no edge was selected" if self.kind == "edge_precision" else "the truth has no edge"
        return values, dict.fromkeys(np.flatnonzero(np.isnan(values)).tolist(), reason) | failures


class LogLikelihood(Loss):
    """The Gaussian log-likelihood of a new row: held out under `holdout`, else the exact expectation."""

    kind: Literal["log_likelihood"]

    @property
    def better(self) -> Better:
        return "higher"

    def score(self, estimate: Estimate, reference: Reference) -> Scores:
        misfit = inner(estimate.precision, reference.new_rows()[1])
        return (estimate.log_det - misfit - estimate.dim * np.log(2 * np.pi)) / 2, estimate.precision_failures


class PortfolioRisk(Loss):
    """The variance of the estimated Markowitz portfolio on new rows. `risk_ratio` is its standard
    deviation there over the one that the estimate predicts."""

    kind: Literal["portfolio_variance", "risk_ratio"]
    target: Real | None = Field(None, description="The required mean return. Default: minimum variance.")

    @property
    def better(self) -> Better:
        return "lower" if self.kind == "portfolio_variance" else None

    def score(self, estimate: Estimate, reference: Reference) -> Scores:
        portfolios = estimate.portfolios(self.target)
        weights, failures = portfolios.weights, portfolios.failures | estimate.failures
        realised = np.vecdot(weights, np.matvec(reference.new_rows()[0], weights))
        if self.kind == "portfolio_variance":
            return realised, failures
        riskless = np.flatnonzero(2 * portfolios.values <= 1e-12 * realised).tolist()
        failures = dict.fromkeys(riskless, "the estimate predicts no risk at all") | failures
        return np.sqrt(realised / (2 * portfolios.values)), failures


AnyLoss = ByKind[Divergence | Norm | TopEigenvalueError | Structure | LogLikelihood | PortfolioRisk]
