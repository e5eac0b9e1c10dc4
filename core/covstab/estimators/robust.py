"""A scatter matrix that a few bad cells cannot move far."""

from statistics import NormalDist

import numpy as np

from covstab.arrays import Array
from covstab.matrices import outer, symmetrized, unit_diagonal
from covstab.models.sample import Sample

_NORMAL = NormalDist()
_BULK = 0.85
_BULK_REACH = _NORMAL.inv_cdf((1 + _BULK) / 2)
_CLIP = 2.5
_CLIPPED_VARIANCE = 1 + 2 * (_CLIP**2 - 1) * _NORMAL.cdf(-_CLIP) - 2 * _CLIP * _NORMAL.pdf(_CLIP)


def rank_scatter(rows: Array) -> Array:
    """Spearman correlations and winsorised standard deviations, both consistent for Gaussian rows.

    `rows` is shaped (replicates, n, dim). The correlation is `2 sin(pi rho / 6)`, with negative eigenvalues
    set to zero and the unit diagonal restored.
    """
    columns = np.ascontiguousarray(rows.mT)
    order = columns.argsort(axis=-1)
    ordered = np.take_along_axis(columns, order, axis=-1)
    ranks = np.empty_like(columns)
    np.put_along_axis(ranks, order, _midranks(ordered), axis=-1)
    correlation = 2 * np.sin(np.pi / 6 * unit_diagonal(Sample(ranks.mT).covariance))
    return np.stack([_semidefinite(each) for each in correlation]) * outer(_winsorised_sd(ordered))


def _midranks(ordered: Array) -> Array:
    """The ranks of sorted values, where ties share the mean of theirs."""
    n = ordered.shape[-1]
    starts = np.ones(ordered.shape, dtype=bool)
    starts[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    first = np.flatnonzero(starts)
    lengths = np.diff(first, append=starts.size)
    return np.repeat(first % n + (lengths - 1) / 2, lengths).reshape(ordered.shape)


def _semidefinite(correlation: Array) -> Array:
    try:
        np.linalg.cholesky(correlation)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(correlation)
        return unit_diagonal(symmetrized((vectors * values.clip(0)) @ vectors.T))
    return correlation


def _winsorised_sd(ordered: Array) -> Array:
    """The standard deviation after clipping at `_CLIP` of a first, robust guess at it.

    That guess leaves out the values that equal the median. Otherwise a stale price or a sparse count would
    get a variance near zero, and a portfolio would put everything into it.
    """
    n = ordered.shape[-1]
    deviations = ordered - ordered[..., n // 2, None]
    ties = np.count_nonzero(deviations == 0, axis=-1, keepdims=True)
    place = np.minimum(ties + (_BULK * (n - ties)).astype(int), n - 1)
    guess = np.take_along_axis(np.sort(np.abs(deviations)), place, axis=-1) / _BULK_REACH
    return deviations.clip(-_CLIP * guess, _CLIP * guess).std(axis=-1) / np.sqrt(_CLIPPED_VARIANCE)
