"""The model that takes a fit to a file as the truth, and draws new files with that file's margins."""

from math import ceil, log
from typing import Literal

import numpy as np
from pydantic import Field

from covstab.arrays import Array
from covstab.data.source import DataSource
from covstab.errors import NoSolutionError, SpecError
from covstab.estimators import AnyEstimator
from covstab.estimators.base import Estimator
from covstab.estimators.estimate import constant_columns
from covstab.estimators.graphical import Glasso
from covstab.estimators.observed import Observed
from covstab.estimators.polychoric import ordinal_columns
from covstab.estimators.polychoric_tables import normal_density
from covstab.matrices import above_diagonal, outer, symmetrized, unit_diagonal
from covstab.measures.normal_scores import normal_scores
from covstab.models.answers import AnswerScale
from covstab.models.families import Model
from covstab.models.inputs import Table, Tables
from covstab.models.populations import Population
from covstab.models.sample import Sample
from covstab.models.streams import Streams
from covstab.roots import square_root
from covstab.text import listing

_MOST_TERMS = 5000


def network_estimator(rows: Array) -> Glasso:
    """Glasso tuned by EBIC, on the scatter matrix that suits these columns."""
    return Glasso(
        kind="glasso", lam=["ebic"], scatter="polychoric" if ordinal_columns(rows).any() else "rank"
    )


class Fitted(Model):
    """New rows with a file's own margins, and the correlations of a fit to it. That fit is the truth."""

    kind: Literal["fitted"]
    data: DataSource = Field(description="The file.")
    estimator: AnyEstimator | None = Field(
        None, description="Default: glasso with `lam: ebic`, on the polychoric or else the rank scatter."
    )

    def dimension(self, tables: Tables, n: int) -> int:
        return len(tables[self.data.id].names)

    def check(self, dim: int, n: int, tables: Tables) -> None:
        table = tables[self.data.id]
        if constant := [table.names[column] for column in np.flatnonzero(np.ptp(table.values, axis=0) == 0)]:
            raise SpecError(("data", f"leave out {listing(constant)}: a constant column has no correlation"))

    def build(self, dim: int, tables: Tables, role: str = "model") -> Population:
        table = tables[self.data.id]
        if self.estimator is not None:
            return Copula(_covariance_of_fit(self.estimator, table.values, table), table)
        # Skew would shrink a polyserial correlation here, and then again through the margins.
        scores = normal_scores(table.values)
        correlation = unit_diagonal(_covariance_of_fit(network_estimator(scores), scores, table))
        return Copula(correlation * outer(table.values.std(axis=0)), table)


def _covariance_of_fit(estimator: Estimator, rows: Array, table: Table) -> Array:
    fit = estimator.fit(Observed.of_sample(Sample(rows[None]), True, table.names, ordered=table.ordered))
    if failures := (fit.precision_failures or constant_columns(fit.covariance, table.names)):
        raise NoSolutionError(f"{estimator.label} cannot be the truth of this file: {failures[0]}")
    # Inverting the precision keeps its zeros to rounding, and not just to the solver's tolerance.
    return symmetrized(np.linalg.inv(fit.precision[0]))


class Copula(Population):
    """Gaussian variables, each replaced by the value at the same quantile of a file's column.

    `covariance` is that of these rows, as for any population. Estimates are scored against the Gaussian's.
    """

    def __init__(self, latent_covariance: Array, table: Table) -> None:
        from scipy.special import ndtri

        self.names, self.returns = table.names, table.returns
        self._latent_covariance = latent_covariance
        self._ordered = np.sort(table.values, axis=0)
        self._thresholds = ndtri(np.arange(1, len(self._ordered)) / len(self._ordered))
        correlation = unit_diagonal(latent_covariance)
        self._factor = square_root(correlation)
        self.mean, self.covariance = self._ordered.mean(axis=0), self._covariance_of_rows(correlation)

    @property
    def true_covariance(self) -> Array:
        return self._latent_covariance

    def draw_independent(self, streams: Streams, n: int) -> Sample:
        from scipy.special import ndtr

        count = len(self._ordered)
        places = (count * ndtr(self._factor.apply(streams.normal(n, self.dim)))).astype(np.intp)
        return Sample(self._ordered[np.minimum(places, count - 1), np.arange(self.dim)])

    def answer_scale(self) -> AnswerScale:
        return AnswerScale.of_rows(self._ordered)

    def _covariance_of_rows(self, correlation: Array) -> Array:
        """Mehler's series `sum_k rho^k c_ik c_jk`, in each margin's coefficients on Hermite's polynomials."""
        largest = np.abs(above_diagonal(correlation)).max(initial=0).clip(1e-3, 1 - 1e-9)
        jumps, points = np.diff(self._ordered, axis=0), self._thresholds
        earlier, hermite = np.zeros_like(points), normal_density(points)  # Normalised, times the density.
        total, power = np.zeros_like(correlation), np.ones_like(correlation)
        for order in range(1, min(ceil(log(1e-10) / log(largest)), _MOST_TERMS) + 1):
            power *= correlation
            total += power * outer(hermite @ jumps / order**0.5)
            earlier, hermite = hermite, (points * hermite - (order - 1) ** 0.5 * earlier) / order**0.5
        np.fill_diagonal(total, self._ordered.var(axis=0))
        return total
