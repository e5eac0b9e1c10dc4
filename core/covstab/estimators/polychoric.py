"""The correlations of the normal variables that ordinal items are taken to be cut from."""

from collections.abc import Iterator

import numpy as np

from covstab.arrays import Array, Indices, Mask
from covstab.estimators.definite import semidefinite
from covstab.estimators.polychoric_tables import FAR, Crosstabs, normal_density
from covstab.lazy import lazy
from covstab.matrices import outer, symmetrized

MOST_CATEGORIES = 11
"""Those of a scale from 0 to 10."""
_MOST_CORRELATION = 0.999
_CORNERS_AT_ONCE = 100_000


def ordinal_columns(rows: Array) -> Mask:
    """Which columns of an (n, dim) array hold only whole numbers, and from 2 to 11 different ones."""
    return _ordinal_cuts(rows.T)[0]


def polychoric_scatter(rows: Array, weights: Array | None = None) -> Array:
    """Latent correlations, made semidefinite, and scaled by the columns' standard deviations.

    `rows` is shaped (replicates, n, dim), and `weights` sum to 1 over the n rows. Two ordinal columns get a
    polychoric correlation, one gets a polyserial, and none gets Pearson's. Each replicate is read on its own.
    """
    scatters = np.empty((len(rows), rows.shape[-1], rows.shape[-1]))
    for replicate, sample in enumerate(rows):
        latent = Latent(sample, weights)
        scatters[replicate] = semidefinite(latent.correlation) * outer(latent.sd)
    return scatters


class Latent:
    """One sample, seen as normal variables of which some were cut into categories: the items.

    `below` says if each answer is at most each of its item's cuts, and is shaped (item, cut, row). `shares`
    and `thresholds` are shaped (item, cut). An item with fewer cuts is padded with some above all its rows.
    """

    def __init__(self, rows: Array, weights: Array | None = None) -> None:
        from scipy.special import ndtri

        columns, n = np.ascontiguousarray(rows.T), len(rows)
        self._weights = np.full(n, 1 / n) if weights is None else weights
        self._weighted = weights is not None
        self.ordinal, cuts = _ordinal_cuts(columns)
        self.items = np.flatnonzero(self.ordinal)
        self._deviations = columns - (columns @ self._weights)[:, None]
        self.sd = np.sqrt(np.square(self._deviations) @ self._weights) * (np.ptp(columns, axis=1) > 0)
        self.below = columns[self.items, None] <= cuts[:, :, None]
        # Single precision counts exactly up to 2 ** 24, at twice the speed.
        self._indicators: Array = self.below.astype(np.float64 if self._weighted or n > 2**24 else np.float32)
        everyone = np.ones((1, n), self._indicators.dtype)
        self.shares = self._share_of_both(self._indicators.reshape(-1, n), everyone).reshape(cuts.shape)
        self.shares[np.isinf(cuts)] = 1
        self.thresholds = ndtri(self.shares.clip(0, 1)).clip(-FAR, FAR)

    @lazy
    def correlation(self) -> Array:
        """It need not be semidefinite, since each pair is estimated on its own."""
        dim, others = len(self.ordinal), np.flatnonzero(~self.ordinal)
        correlation = np.zeros((dim, dim))
        if len(others):
            # An item's score regresses on its latent variable with slope 1, so this is Olsson's polyserial.
            products = (self.scores[others] * self._weights) @ self.scores.T
            products[:, self.items] = products[:, self.items].clip(-_MOST_CORRELATION, _MOST_CORRELATION)
            correlation[others], correlation[:, others] = products, products.T
        for first, second, crosstabs in self.crosstabs():
            pairs = self.items[first], self.items[second]
            correlation[pairs] = correlation[pairs[::-1]] = crosstabs.fit()
        np.fill_diagonal(correlation, 1)
        return symmetrized(correlation)

    @lazy
    def categories(self) -> Indices:
        """Each answer's category, counted from 0, and shaped (item, row)."""
        return self.below.shape[1] - self.below.sum(axis=1)

    @lazy
    def category_scores(self) -> Array:
        """The latent mean of each category, over the variance of these means. Shaped (item, category)."""
        sizes = np.diff(self.shares, prepend=0, append=1)
        totals = -np.diff(normal_density(self.thresholds), prepend=0, append=0)
        means = np.divide(totals, sizes, out=np.zeros_like(totals), where=sizes > 0)
        variances = np.vecdot(sizes, means**2)[:, None]
        return np.divide(means, variances, out=np.zeros_like(means), where=variances > 0)

    @lazy
    def scores(self) -> Array:
        """Shaped (column, row): the category's score in an item, and the standardised value elsewhere."""
        scores = self._deviations / np.where(self.sd > 0, self.sd, np.inf)[:, None]
        scores[self.items] = np.take_along_axis(self.category_scores, self.categories, axis=1)
        return scores

    def crosstabs(self) -> Iterator[tuple[Indices, Indices, Crosstabs]]:
        """The table of each pair of items, in batches, with the places of its two items among the items."""
        count, cuts, n = self.below.shape
        step = max(1, _CORNERS_AT_ONCE // max(count * cuts**2, 1))
        for start in range(0, count - 1, step):
            some, later = self._indicators[start : start + step], self._indicators[start:]
            both = self._share_of_both(some.reshape(-1, n), later.reshape(-1, n))
            first, second = np.triu_indices(len(some), 1, len(later))
            joint = both.reshape(len(some), cuts, len(later), cuts)[first, :, second].transpose(1, 2, 0)
            first, second = first + start, second + start
            shares = self.shares[first].T, self.shares[second].T
            thresholds = self.thresholds[first].T, self.thresholds[second].T
            yield first, second, Crosstabs(joint, shares, thresholds, float(self._weights @ self._weights))

    def _share_of_both(self, left: Array, right: Array) -> Array:
        if self._weighted:
            return (left * self._weights) @ right.T
        return np.divide(left @ right.T, len(self._weights), dtype=float)


def _ordinal_cuts(columns: Array) -> tuple[Mask, Array]:
    """Which columns are ordinal, and for each of those its values but the largest, padded with infinity."""
    ordinal = (columns == np.rint(columns)).all(axis=1)
    ordered = np.sort(columns[ordinal], axis=1)
    rises = ordered[:, 1:] != ordered[:, :-1]
    counts = np.count_nonzero(rises, axis=1)
    few = (counts > 0) & (counts < MOST_CATEGORIES)
    ordinal[ordinal] = few
    real = np.arange(counts[few].max(initial=0)) < counts[few, None]
    cuts = np.full(real.shape, np.inf)
    cuts[real] = ordered[:, :-1][rises & few[:, None]]
    return ordinal, cuts
