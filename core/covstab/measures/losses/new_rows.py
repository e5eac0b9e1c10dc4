"""Losses on rows that the estimator has not seen, and on the portfolio that is held over them."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from covstab.arrays import Array
from covstab.estimators.estimate import Estimate, Failures
from covstab.matrices import inner
from covstab.measures.losses.base import Better, Loss, Reference, Scores
from covstab.measures.mandate import Mandated
from covstab.models.held_out import SplitSample


class LogLikelihood(Loss):
    """The Gaussian log-likelihood of a new row: of held-out rows of a file, else the exact expectation."""

    kind: Literal["log_likelihood"]

    @property
    def better(self) -> Better:
        return "higher"

    def score(self, estimate: Estimate, reference: Reference) -> Scores:
        misfit = inner(estimate.precision, reference.new_rows()[1])
        return (_twice_log_peak(estimate) - misfit) / 2, estimate.precision_failures

    def details(self, estimate: Estimate, reference: Reference) -> dict[str, Array]:
        split = reference.clean
        if not isinstance(split, SplitSample):
            return {}
        rows = split.new.rows - split.mean[:, None] if reference.center else split.new.rows
        misfits = np.vecdot(rows @ estimate.precision, rows)
        return _by_group(split, (_twice_log_peak(estimate)[:, None] - misfits) / 2)


def _twice_log_peak(estimate: Estimate) -> Array:
    return estimate.log_det - estimate.dim * np.log(2 * np.pi)


class PortfolioLoss(Mandated, Loss):
    def holdings(self, estimate: Estimate) -> tuple[Array, Array, Failures]:
        """The weights, the variance that the estimate predicts for them, and the replicates with none."""
        portfolios = self.portfolios(estimate)
        return portfolios.weights, 2 * portfolios.values, portfolios.failures | estimate.failures

    @property
    def terms(self) -> tuple[float | None, bool, float | None]:
        """Equal for all losses that score the same portfolio."""
        return self.target, self.short, self.max_weight


class PortfolioRisk(PortfolioLoss):
    """The variance of the estimated Markowitz portfolio on new rows. `risk_ratio` is its standard
    deviation there over the one that the estimate predicts."""

    kind: Literal["portfolio_variance", "risk_ratio"]

    @property
    def better(self) -> Better:
        return "lower" if self.kind == "portfolio_variance" else None

    def score(self, estimate: Estimate, reference: Reference) -> Scores:
        weights, predicted, failures = self.holdings(estimate)
        realised = np.vecdot(weights, np.matvec(reference.new_rows()[0], weights))
        if self.kind == "portfolio_variance":
            return realised, failures
        riskless = np.flatnonzero(predicted <= 1e-12 * realised).tolist()
        failures = dict.fromkeys(riskless, "the estimate predicts no risk at all") | failures
        return np.sqrt(realised / predicted), failures

    def details(self, estimate: Estimate, reference: Reference) -> dict[str, Array]:
        split = reference.clean
        if not isinstance(split, SplitSample):
            return {}
        weights, predicted, _ = self.holdings(estimate)
        squares = np.matvec(split.new.deviations, weights) ** 2
        if self.kind == "portfolio_variance":
            return _by_group(split, squares) | {"predicted": predicted}
        # The tangent of the square root gives each row its part in the ratio.
        realised = squares.mean(axis=1, keepdims=True)
        relative = np.divide(squares, realised, out=np.ones_like(squares), where=realised > 0)
        return _by_group(split, np.sqrt(realised / predicted[:, None]) * (1 + relative) / 2)


class Turnover(PortfolioLoss):
    """The sum of the absolute changes of weight since the replicate before, as along a walk forward."""

    kind: Literal["turnover"]

    @property
    def chained(self) -> bool:
        return True

    def score(self, estimate: Estimate, reference: Reference) -> Scores:
        weights, _, failures = self.holdings(estimate)
        return np.zeros(len(weights)), failures

    def details(self, estimate: Estimate, reference: Reference) -> dict[str, Array]:
        weights, _, failures = self.holdings(estimate)
        weights = weights.copy()
        weights[list(failures)] = np.nan
        return {"weights": weights}

    def link(self, details: Mapping[str, Array]) -> Array:
        return np.abs(np.diff(details["weights"], axis=0, prepend=np.nan)).sum(axis=1)


def _by_group(split: SplitSample, row_losses: Array) -> dict[str, Array]:
    return {"parts": split.by_group(row_losses), "shares": split.shares}
