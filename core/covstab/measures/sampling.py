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
MOST_PERSISTENCE = 0.7
"""Of the correlation between neighbouring stretches of time, which ten of them give only roughly."""
ROWS_FLOOR = 1.5
"""Under heavy tails, two standard errors from the scores alone cover too seldom without it."""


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

    def steadied(self, differences: Array, totals: Array) -> Array | None:
        """Differences of two losses, weighted so that the pieces of the study are about equally noisy.

        `totals` are the sums of the two. None where the pieces are alike as they are.
        """
        return None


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

    def __init__(self, split: Split, n: int, shares: Array, contaminated: bool, is_variance: bool) -> None:
        """`shares` are those of `SplitSample`, for every replicate."""
        self._ordered, self._is_variance = split.ordered, is_variance
        self._scored, fitted = shares[:, 0], shares[:, 1]
        self._fit_weight = split.fit_weight(n)
        # If the luck of a single fit outweighs that of the scored rows, no group is evidence of its own.
        self._one_fit = self._fit_weight > 2 and split.spans(n)[0] < 2 * n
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
        by_group = residuals.sum(axis=1) / count_values(values)[:, None]
        by_rows = np.vecdot(by_group, by_group) * groups / (groups - 1)
        if self._ordered:
            by_rows *= _persistence(by_group)
        # Where a stretch of time spans many replicates, it holds their own scatter already.
        scatter = min(self._fit_weight, 1) * _variance_of_mean(values)
        variances = by_rows + np.fmax(self._fit_weight * by_rows, scatter)
        if self._influence is not None:
            complete = ~np.isnan(values).any(axis=1)
            variances = np.where(complete, self._influence.variance(residuals, by_rows), variances)
        return np.sqrt(variances) * stdtrit(groups - 1, (1 + COVERAGE) / 2) / 2

    def freedom(self, parts: Array) -> float:
        return np.inf  # The errors allow for it already.

    def units(self, parts: Array) -> Array:
        return parts[:, :0, 0] if self._one_fit else self._group_means(parts)

    def steadied(self, differences: Array, totals: Array) -> Array | None:
        """A turbulent year swells every portfolio's variance, and the gaps between them alike."""
        if not self._is_variance:
            return None
        levels = self._group_means(totals)
        return differences / np.where(levels > 0, levels, np.inf)[:, None]

    def _group_means(self, parts: Array) -> Array:
        shares = np.where(np.isnan(parts), 0.0, self._scored)
        return np.nansum(parts, axis=1) / shares.sum(axis=1)


class _Influence:
    """Least squares for: the loss of group g in a replicate = a[g] + the mean of b over its fitted rows."""

    def __init__(self, scored: Array, fitted: Array) -> None:
        self._scored, self._fitted = scored, fitted - fitted.mean(axis=0)
        cross = scored.T @ self._fitted
        normal = np.block([[np.diag(scored.sum(axis=0)), cross], [cross.T, self._fitted.T @ self._fitted]])
        self._inverse = np.linalg.pinv(normal, rtol=1e-10, hermitian=True)

    def variance(self, residuals: Array, by_rows: Array) -> Array:
        """That of a + b. The noise in b is taken out, but not so far as to fall below what the rows show."""
        replicates, groups = self._scored.shape
        effects = self._effects_of_each(residuals).sum(axis=1, keepdims=True)
        as_scored, as_fitted = np.split(effects, 2, axis=2)
        explained = self._scored * (as_scored + np.vecdot(as_fitted, self._fitted)[:, :, None])
        unexplained = (residuals - explained) * np.sqrt(replicates / (replicates - groups))
        whole = self._variance(effects)
        noise = self._variance(self._effects_of_each(unexplained))
        monte_carlo = _variance_of_mean(unexplained.sum(axis=2))
        return np.maximum(whole - noise + monte_carlo, np.minimum(whole, ROWS_FLOOR * by_rows))

    def _effects_of_each(self, parts: Array) -> Array:
        """What each replicate adds to a and b, side by side."""
        return (
            np.concatenate([parts, parts.sum(axis=2, keepdims=True) * self._fitted], axis=2) @ self._inverse
        )

    def _variance(self, effects: Array) -> Array:
        """That of the mean of a + b over the groups, summed over the second axis."""
        as_scored, as_fitted = np.split(effects, 2, axis=2)
        both = (as_scored + as_fitted)[:, :, self._scored.any(axis=0)]
        return both.var(axis=2, ddof=1).sum(axis=1) / both.shape[2]


def _persistence(deviations: Array) -> Array:
    """How much more the mean of a series varies than that of independent values, if the series is AR(1)."""
    lagged = np.vecdot(deviations[:, 1:], deviations[:, :-1]) / np.vecdot(deviations, deviations)
    # Deviations from their own mean correlate less than the values do.
    correlation = np.nan_to_num(lagged + 1 / deviations.shape[1]).clip(0, MOST_PERSISTENCE)
    return (1 + correlation) / (1 - correlation)


def count_values(values: Array) -> Indices:
    """For each row, how many values exist."""
    return np.count_nonzero(~np.isnan(values), axis=1)


def mean_values(values: Array) -> Array:
    """For each row, the mean of the values that exist."""
    return np.nansum(values, axis=1) / count_values(values)


def _variance_of_mean(values: Array) -> Array:
    counts = count_values(values)
    return np.nansum((values - mean_values(values)[:, None]) ** 2, axis=1) / (counts - 1).clip(0) / counts
