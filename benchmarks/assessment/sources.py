"""Sources of files whose true losses can be found."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import covstab

DF = 4
SHOCK, MEMORY = 0.08, 0.9  # Of GARCH(1, 1).


@dataclass(frozen=True)
class Source:
    law: str
    """gaussian, student_t or garch."""
    values: str
    """observations or returns."""
    rows: int
    dim: int

    @property
    def dated(self):
        return self.values == "returns" or self.law == "garch"

    @property
    def covariance(self):
        """A market, two weaker factors of either sign, and unequal variances."""
        generator = np.random.default_rng(self.dim)
        loadings = np.column_stack(
            [generator.uniform(0.3, 1.5, self.dim), generator.normal(0, 0.3, (self.dim, 2))]
        )
        return 1e-4 * (loadings @ loadings.T + np.diag(generator.uniform(0.4, 1.2, self.dim)))

    def draw(self, seed, rows=None):
        generator, rows = np.random.default_rng([seed, self.rows]), rows or self.rows
        if self.law == "garch":
            draws = _garch(generator, rows, self.dim)
        else:
            draws = generator.standard_normal((rows, self.dim))
        if self.law == "student_t":
            draws *= np.sqrt((DF - 2) / generator.chisquare(DF, (rows, 1)))
        index = pd.date_range("1900-01-01", periods=rows, unit="s") if self.dated else None
        return pd.DataFrame(draws @ np.linalg.cholesky(self.covariance).T, index).add_prefix("x")

    def spec(self, frame):
        """That of `assess`, less the parts that bear on no clean loss."""
        spec = covstab.assessment_spec(frame, values=self.values)
        losses = [loss for loss in spec.losses if loss.kind in ("portfolio_variance", "log_likelihood")]
        return spec.model_copy(
            update={"contaminations": [], "statistics": [], "edges": False, "losses": losses}
        )

    def true_losses(self, fits, estimators=None):
        """By estimator and loss: exact expectations over fresh samples, or for GARCH one very long walk."""
        spec = self.spec(self.draw(0)).model_dump()
        spec["estimators"] = estimators or spec["estimators"]
        (model,), (n,) = spec["models"], spec["sample_sizes"]
        if self.law == "garch":
            model["data"] = {"frame": self.draw(10**6, n + fits * model["hold"]), "values": self.values}
            return _means(spec)
        law = {"kind": "normal"} if self.law == "gaussian" else {"kind": "student_t", "df": DF}
        law["covariance"] = {"kind": "matrix", "values": self.covariance.tolist()}
        means = _means(spec | {"models": [law], "replications": fits})
        if self.values == "returns":  # A held-out variance is about the mean of its own rows.
            means["portfolio_variance"] *= 1 - 1 / model["hold"]
        return means


def _means(spec):
    return covstab.run(spec, workers=1).risk.pivot(index="estimator", columns="loss", values="mean")


def _garch(generator, rows, dim, warm_up=200):
    """Independent columns of variance 1. The first drives every variable, as a market does."""
    draws, variances = generator.standard_normal((warm_up + rows, dim)), np.ones(dim)
    for row in draws:
        row *= np.sqrt(variances)
        variances = 1 - SHOCK - MEMORY + SHOCK * row**2 + MEMORY * variances
    return draws[warm_up:]
