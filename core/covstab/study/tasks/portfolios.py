"""A cell's tables on portfolios that were held over a file's rows, in a desk's units."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from covstab.arrays import Array
from covstab.measures.losses.new_rows import PortfolioLoss
from covstab.measures.sampling import mean_values
from covstab.measures.tails import tails_of
from covstab.models.held_out import Split, Walk
from covstab.study.design import Design
from covstab.study.tasks.sampled import SampledLoss
from covstab.study.tasks.scores import Row


class HeldPortfolio:
    """The losses that score the portfolio of one set of terms, on held-out rows."""

    def __init__(self, split: Split, n: int, loss: PortfolioLoss, losses: Sequence[SampledLoss]) -> None:
        self.loss = loss
        self.by_kind = {
            each.loss.kind: each
            for each in losses
            if isinstance(each.loss, PortfolioLoss) and each.loss.terms == loss.terms
        }
        self._split = split
        self._n = n

    def volatility(self, variance: Array) -> Array:
        """A year's, as a fraction. Without dates it is a row's."""
        table = self._split.table
        return np.sqrt(variance * (table.periods_per_year or 1)) / (
            table.returns.scale if table.returns else 1
        )

    def realised_volatility(self, variance: Array) -> Array:
        """The same for a variance about the held-out rows' own mean, which falls short by one row."""
        rows = self._split.scored_rows(self._n)
        return self.volatility(variance * rows / (rows - 1))

    def rows(self, design: Design) -> Iterator[Row]:
        variance = self.by_kind["portfolio_variance"]

        @cache
        def columns(scenario: int) -> dict[str, Array]:
            means = mean_values(variance.values[scenario])
            # Two standard errors of the logarithm of the square root.
            volatility, reach = self.realised_volatility(means), np.exp(variance.errors(scenario) / means)
            own = {"volatility": volatility, "low": volatility / reach, "high": volatility * reach}
            own["median"] = self.realised_volatility(tails_of(variance.values[scenario]).medians)
            return own | {kind: self._means(kind, scenario) for kind in ("risk_ratio", "turnover")}

        for contamination, level, scenario in design.table_scenarios():
            for index, estimator in enumerate(design.estimators):
                yield {
                    "contamination": contamination,
                    "level": level,
                    "estimator": estimator.label,
                    "loss": variance.label,
                    **self.terms(),
                    **{name: values[index] for name, values in columns(scenario).items()},
                }

    def period_rows(self, design: Design) -> Iterator[Row]:
        """Of a walk forward on the clean rows."""
        variance, hold = self.by_kind["portfolio_variance"], self._split.scored_rows(self._n)
        realised = self.realised_volatility(variance.values[0])
        predicted = np.where(np.isnan(realised), np.nan, self.volatility(variance.detail(0, "predicted")))
        turnover = np.full(realised.shape, np.nan)
        if "turnover" in self.by_kind:
            turnover[:, 1:] = self.by_kind["turnover"].values[0]
        for index, estimator in enumerate(design.estimators):
            for window in range(realised.shape[1]):
                first = self._n + window * hold
                yield {
                    "estimator": estimator.label,
                    "loss": variance.label,
                    "replicate": window,
                    "first_row": self._split.label(first),
                    "last_row": self._split.label(first + hold - 1),
                    "volatility": realised[index, window],
                    "predicted_volatility": predicted[index, window],
                    "turnover": turnover[index, window],
                }

    def terms(self) -> Row:
        return {
            "target": self.loss.target,
            "short": self.loss.short,
            "max_weight": self.loss.max_weight,
            "periods_per_year": self._split.table.periods_per_year,
        }

    def forecast(self, estimator: int, variance: Array) -> Row:
        """The risk that a fit predicts, and what became of that estimator's past predictions."""
        row = {"predicted_volatility": float(self.volatility(variance))}
        if "risk_ratio" not in self.by_kind:
            return row
        ratios = self.by_kind["risk_ratio"].values[0, estimator]
        ratios = ratios[~np.isnan(ratios)]
        if not len(ratios):
            return row
        outcomes = self.realised_volatility(variance) * ratios
        low, high = np.quantile(outcomes, [0.05, 0.95])
        corrected = {"corrected_volatility": outcomes.mean(), "corrected_low": low, "corrected_high": high}
        return row | {"risk_ratio": ratios.mean()} | corrected

    def _means(self, kind: str, scenario: int) -> Array:
        if kind not in self.by_kind:
            return np.full(self.by_kind["portfolio_variance"].values.shape[1], np.nan)
        return mean_values(self.by_kind[kind].values[scenario])


def portfolio_tables(
    design: Design, split: Split, n: int, losses: Sequence[SampledLoss]
) -> dict[str, list[Row]]:
    held = [
        HeldPortfolio(split, n, each.loss, losses)
        for each in losses
        if isinstance(each.loss, PortfolioLoss) and each.loss.kind == "portfolio_variance"
    ]
    if not held:
        return {}
    tables = {"portfolios": [row for each in held for row in each.rows(design)]}
    if isinstance(split, Walk):
        tables["periods"] = [row for each in held for row in each.period_rows(design)]
    return tables
