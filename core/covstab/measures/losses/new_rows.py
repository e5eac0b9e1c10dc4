"""Losses on rows that the estimator has not seen."""

from typing import Literal

import numpy as np
from pydantic import Field

from covstab.component import Real
from covstab.estimators.estimate import Estimate
from covstab.matrices import inner
from covstab.measures.losses.base import Better, Loss, Reference, Scores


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
