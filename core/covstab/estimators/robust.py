"""A scatter matrix that a few bad cells cannot move far."""

from statistics import NormalDist

import numpy as np

from covstab.arrays import Array
from covstab.estimators.definite import semidefinite, semidefinite_near
from covstab.estimators.weights import WeightedSample
from covstab.matrices import outer, unit_diagonal
from covstab.models.sample import Sample

_NORMAL = NormalDist()
_BULK = 0.85
_BULK_REACH = _NORMAL.inv_cdf((1 + _BULK) / 2)
CLIP = 2.5
_CLIPPED_VARIANCE = 1 + 2 * (CLIP**2 - 1) * _NORMAL.cdf(-CLIP) - 2 * CLIP * _NORMAL.pdf(CLIP)


def rank_scatter(rows: Array, weights: Array | None = None) -> Array:
    """Spearman correlations and winsorised standard deviations, both consistent for Gaussian rows.

    `rows` is shaped (replicates, n, dim). The correlation is `2 sin(pi rho / 6)`, with negative eigenvalues
    set to zero and the unit diagonal restored. With `weights`, every rank, quantile and moment is weighted.
    """
    ranks, ordered, ordered_weights = _ranked(np.ascontiguousarray(rows.mT), weights)
    ranked = Sample(ranks.mT) if weights is None else WeightedSample(ranks.mT, weights)
    correlation = 2 * np.sin(np.pi / 6 * unit_diagonal(ranked.covariance))
    repaired = [_repaired(*each) for each in zip(correlation, ranked.deviations, strict=True)]
    sd = _winsorised_sd(ordered) if ordered_weights is None else _weighted_sd(ordered, ordered_weights)
    return np.stack(repaired) * outer(sd)


def midranks(columns: Array) -> Array:
    """Ranks along the last axis, from 0. Ties share the mean of theirs."""
    return _ranked(columns, None)[0]


def _ranked(columns: Array, weights: Array | None) -> tuple[Array, Array, Array | None]:
    """The ranks, and then the values and their weights in sorted order."""
    order = columns.argsort(axis=-1)
    ordered = np.take_along_axis(columns, order, axis=-1)
    ordered_weights = None if weights is None else weights[order]
    ranks = np.empty_like(columns)
    np.put_along_axis(ranks, order, _ranks_of_sorted(ordered, ordered_weights), axis=-1)
    return ranks, ordered, ordered_weights


def _ranks_of_sorted(ordered: Array, weights: Array | None) -> Array:
    """A weighted rank is the weight of the smaller values, and half that of the equal ones."""
    starts = np.ones(ordered.shape, dtype=bool)
    starts[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    first = np.flatnonzero(starts)
    lengths = np.diff(first, append=starts.size)
    if weights is None:
        middles = first % ordered.shape[-1] + (lengths - 1) / 2
    else:
        through = weights.cumsum(axis=-1).ravel()
        middles = (through[first] - weights.ravel()[first] + through[first + lengths - 1]) / 2
    return np.repeat(middles, lengths).reshape(ordered.shape)


def _repaired(correlation: Array, ranks: Array) -> Array:
    n, dim = ranks.shape
    if dim < max(4 * n, 200):
        return semidefinite(correlation)
    # The sine is nearly linear, and what it takes away is nearly semidefinite. So the positive part stays
    # close to the span of the ranks, which is all that Spearman's matrix has.
    return semidefinite_near(correlation, ranks.T)


def _winsorised_sd(ordered: Array) -> Array:
    """The standard deviation after clipping at `CLIP` of a first, robust guess at it.

    That guess leaves out the values that equal the median. Otherwise a stale price or a sparse count would
    get a variance near zero, and a portfolio would put everything into it.
    """
    n = ordered.shape[-1]
    deviations = ordered - ordered[..., n // 2, None]
    ties = np.count_nonzero(deviations == 0, axis=-1, keepdims=True)
    place = np.minimum(ties + (_BULK * (n - ties)).astype(int), n - 1)
    guess = np.take_along_axis(np.sort(np.abs(deviations)), place, axis=-1) / _BULK_REACH
    return deviations.clip(-CLIP * guess, CLIP * guess).std(axis=-1) / np.sqrt(_CLIPPED_VARIANCE)


def _weighted_sd(ordered: Array, weights: Array) -> Array:
    """The same with weighted quantiles and moments. The weights are in the order of the values."""
    deviations = ordered - _quantile(ordered, weights, 0.5)
    tied = np.sum(weights, axis=-1, where=deviations == 0, keepdims=True)
    by_size = np.abs(deviations).argsort(axis=-1)
    sizes, size_weights = (np.take_along_axis(each, by_size, -1) for each in (np.abs(deviations), weights))
    guess = _quantile(sizes, size_weights, tied + _BULK * (1 - tied)) / _BULK_REACH
    clipped = deviations.clip(-CLIP * guess, CLIP * guess)
    clipped -= np.vecdot(weights, clipped)[..., None]
    return np.sqrt(np.vecdot(weights, clipped**2) / _CLIPPED_VARIANCE)


def _quantile(ordered: Array, weights: Array, share: Array | float) -> Array:
    """The first sorted value at which the weight so far exceeds `share`."""
    place = np.count_nonzero(weights.cumsum(axis=-1)[..., :-1] <= share, axis=-1, keepdims=True)
    return np.take_along_axis(ordered, place, axis=-1)
