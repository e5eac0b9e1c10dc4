"""The standard error of a mean loss, or of a mean difference of losses, under each way of sampling.

Losses come as `parts`, shaped (estimator, replicate, group). A replicate's parts sum to its loss, and are NaN
where it failed. There is one group, unless the loss is a mean over held-out rows of a file.
"""

from abc import ABC, abstractmethod

import numpy as np

from covstab.arrays import Array, Indices
from covstab.models.held_out import Split

COVERAGE = 0.95
"""Of two standard errors, where these come from the few groups of a file."""


class Sampling(ABC):
    @abstractmethod
    def errors(self, parts: Array) -> Array:
        """The standard error of each estimator's mean."""

    def freedom(self, parts: Array) -> Indices | float:
        """The degrees of freedom of `errors`."""
        return count_values(parts.sum(axis=2)) - 1

    def units(self, parts: Array) -> Array:
        """The losses of the most nearly independent pieces of the study, shaped (estimator, piece)."""
        return parts.sum(axis=2)


class Independent(Sampling):
    """Replicates that are drawn afresh. If they are `chained`, each shares a draw with its neighbours."""

    def __init__(self, chained: bool = False) -> None:
        # Neighbours then correlate by at most a half, which at most doubles the variance.
        self._factor = 2 if chained else 1

    def errors(self, parts: Array) -> Array:
        return np.sqrt(self._factor * _variance_of_mean(parts.sum(axis=2)))


class FittedRows(Sampling):
    """A loss that depends on the fit alone, where the fits share rows of a file: the delete-d jackknife."""

    def __init__(self, split: Split, n: int) -> None:
        fitted, _ = split.spans(n)
        self._overlap = n / (fitted - n) if fitted > n else np.nan

    def errors(self, parts: Array) -> Array:
        values = parts.sum(axis=2)
        return np.sqrt(_variance_of_mean(values) * (1 + self._overlap * count_values(values)))


class HeldOutRows(Sampling):
    """A mean over held-out rows, whose error is that of the file as a sample from its source.

    A group of rows moves the mean twice: where it is scored, and through the fits that it is in. The two may
    cancel or add up. Where the replicates show both, their sum gives the error, as in a jackknife of the
    whole procedure. Elsewhere the second is taken to be independent of the first and, row for row, as large.
    """

    def __init__(self, split: Split, n: int, shares: Array, contaminated: bool) -> None:
        """`shares` are those of `SplitSample`, for every replicate."""
        self._scored, fitted = shares[:, 0], shares[:, 1]
        self._fit_weight = split.fit_weight(n)
        self._influence = None
        # The draws of a contamination would drown the effect of a group on the fits.
        if split.shows_fit_effects(n, len(shares)) and not contaminated:
            self._influence = _Influence(self._scored, fitted)

    def errors(self, parts: Array) -> Array:
        from scipy.special import stdtrit

        values = parts.sum(axis=2)
        shares = np.where(np.isnan(values)[:, :, None], 0.0, self._scored)
        residuals = np.nan_to_num(parts - mean_values(values)[:, None, None] * shares)
        groups = np.count_nonzero(shares.sum(axis=1), axis=1)
        by_rows = np.square(residuals.sum(axis=1)).sum(axis=1) / count_values(values) ** 2
        by_rows *= groups / (groups - 1)
        # Where a stretch of time spans many replicates, it holds their own scatter already.
        scatter = min(self._fit_weight, 1) * _variance_of_mean(values)
        variances = by_rows + np.fmax(self._fit_weight * by_rows, scatter)
        if self._influence is not None:
            complete = ~np.isnan(values).any(axis=1)
            variances = np.where(complete, self._influence.variance(residuals), variances)
        return np.sqrt(variances) * stdtrit(groups - 1, (1 + COVERAGE) / 2) / 2

    def freedom(self, parts: Array) -> float:
        return np.inf  # The errors allow for it already.

    def units(self, parts: Array) -> Array:
        shares = np.where(np.isnan(parts), 0.0, self._scored)
        return np.nansum(parts, axis=1) / shares.sum(axis=1)


class _Influence:
    """Least squares for: the loss of group g in a replicate = a[g] + the mean of b over its fitted rows."""

    def __init__(self, scored: Array, fitted: Array) -> None:
        self._present = scored.any(axis=0)
        self._fitted = fitted - fitted.mean(axis=0)
        cross = scored.T @ self._fitted
        normal = np.block([[np.diag(scored.sum(axis=0)), cross], [cross.T, self._fitted.T @ self._fitted]])
        to_a, to_b = np.split(np.linalg.pinv(normal, rtol=1e-10, hermitian=True), 2)
        self._to_influence = (to_a + to_b)[self._present]

    def variance(self, residuals: Array) -> Array:
        products = np.hstack([residuals.sum(axis=1), residuals.sum(axis=2) @ self._fitted])
        return _variance_of_mean(products @ self._to_influence.T)


def count_values(values: Array) -> Indices:
    """For each row, how many values exist."""
    return np.count_nonzero(~np.isnan(values), axis=1)


def mean_values(values: Array) -> Array:
    """For each row, the mean of the values that exist."""
    return np.nansum(values, axis=1) / count_values(values)


def _variance_of_mean(values: Array) -> Array:
    counts = count_values(values)
    return np.nansum((values - mean_values(values)[:, None]) ** 2, axis=1) / (counts - 1).clip(0) / counts
