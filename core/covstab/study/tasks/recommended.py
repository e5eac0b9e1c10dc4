"""The recommended estimator of a cell, fitted to the file as it was assessed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from covstab.arrays import Array
from covstab.estimators.base import Estimator
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed
from covstab.measures.losses.new_rows import PortfolioLoss
from covstab.models.held_out import Split
from covstab.models.sample import Sample
from covstab.study.design import Cell
from covstab.study.tasks.choice import choose
from covstab.study.tasks.portfolios import HeldPortfolio
from covstab.study.tasks.sampled import SampledLoss, sampled_losses
from covstab.study.tasks.scores import CellScores, Row
from covstab.study.tasks.setting import Setting

_fits: WeakKeyDictionary[Setting, dict[tuple[int, int], Estimate]] = WeakKeyDictionary()

_FIT_COLUMNS = (
    *("rows", "first_row", "last_row", "lam", "failure", "target", "short", "max_weight", "periods_per_year"),
    *("predicted_volatility", "risk_ratio", "corrected_volatility", "corrected_low", "corrected_high"),
)


@dataclass(frozen=True)
class Recommended:
    estimator: int
    estimate: Estimate
    """A stack of one. It may have failed."""
    rows: slice
    """Those of the file that it was fitted to: the latest window of a series, or else all."""
    ordered: bool
    portfolio: PortfolioLoss | None
    """The first loss that scores a portfolio, whose terms its weights keep to."""


def fit_rows(
    estimator: Estimator, rows: Array, names: Sequence[str], center: bool, ordered: bool
) -> Estimate:
    """One fit that depends on nothing but its arguments, so that `covstab fit` repeats it."""
    return estimator.fit(Observed.of_sample(Sample(rows[None]), center, names, ordered=ordered))


def whole_fit(setting: Setting, estimator: int, first_row: int = 0) -> Estimate:
    """The fit to the rows of the model's file from `first_row` on. It is made once."""
    fits, population = _fits.setdefault(setting, {}), setting.population
    if (estimator, first_row) not in fits:
        assert population.rows is not None
        fits[estimator, first_row] = fit_rows(
            setting.design.estimators[estimator].part,
            population.rows[first_row:],
            population.names,
            setting.design.spec.center,
            isinstance(population, Split) and population.table.ordered,
        )
    return fits[estimator, first_row]


def recommended_fit(setting: Setting, cell: Cell, scores: CellScores) -> Recommended | None:
    """None unless the cell holds out rows of a file, and has a choice."""
    if not isinstance(setting.population, Split):
        return None
    choice = choose(sampled_losses(setting, cell.n, scores))
    return None if choice is None else _fit(setting, setting.population, cell.n, choice.estimator)


def recommendation_tables(
    setting: Setting, n: int, losses: Sequence[SampledLoss]
) -> dict[str, Iterable[Row] | Mapping[str, Any]]:
    design, split, choice = setting.design, setting.population, choose(losses)
    if choice is None:
        return {}
    row = choice.row(design) | dict.fromkeys(_FIT_COLUMNS)
    tables: dict[str, Iterable[Row] | Mapping[str, Any]] = {
        "recommendation": [row],
        "candidates": choice.candidate_rows(design),
    }
    if not isinstance(split, Split):
        return tables
    fit = _fit(setting, split, n, choice.estimator)
    row |= _describe(split, fit)
    if fit.estimate.failures:
        return tables
    weights = np.full(split.dim, np.nan)
    if fit.portfolio is not None:
        held = HeldPortfolio(split, n, fit.portfolio, losses)
        (weights,), (variance,), failures = fit.portfolio.holdings(fit.estimate)
        row |= held.terms() | held.forecast(fit.estimator, variance)
        row["failure"] = failures.get(0, row["failure"])
    (covariance,), (precision,) = fit.estimate.covariance, fit.estimate.precision
    tables["recommended_fit"] = {
        "variable": list(split.names),
        "weight": weights,
        "covariance": covariance,
        "precision": np.full_like(precision, np.nan) if fit.estimate.precision_failures else precision,
    }
    return tables


def _fit(setting: Setting, split: Split, n: int, estimator: int) -> Recommended:
    first_row = len(split.rows) - n if split.ordered else 0
    portfolios = (each.part for each in setting.design.losses if isinstance(each.part, PortfolioLoss))
    estimate = whole_fit(setting, estimator, first_row)
    return Recommended(
        estimator, estimate, slice(first_row, None), split.table.ordered, next(portfolios, None)
    )


def _describe(split: Split, fit: Recommended) -> Row:
    rows, lams = range(len(split.rows))[fit.rows], fit.estimate.details.get("lam")
    return {
        "rows": len(rows),
        "first_row": split.label(rows[0]),
        "last_row": split.label(rows[-1]),
        "lam": None if lams is None else lams[0],
        "failure": fit.estimate.precision_failures.get(0),
    }
