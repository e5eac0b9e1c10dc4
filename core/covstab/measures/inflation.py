"""By what factor a partial correlation varies more than it would in independent Gaussian rows.

For residuals u and v of variance 1 and correlation r, a row moves r by `u v - r (u^2 + v^2) / 2`. In Gaussian
rows that has the variance `(1 - r^2)^2`. Residuals are shaped (dim, n), and factors (dim, dim). Where each
residual is that of all other columns, `basis` is an orthonormal one of the columns, shaped like them.
"""

import numpy as np

from covstab.arrays import Array
from covstab.estimators.polychoric import Latent
from covstab.estimators.polychoric_influence import LatentInfluence
from covstab.matrices import above_diagonal, outer, unit_diagonal
from covstab.measures.partials import Partials

_ENTRIES_AT_ONCE = 2_000_000


def for_tails(residuals: Array, basis: Array | None = None) -> Array:
    """The factor of the typical pair, or a pair's own where that is larger by more than its noise."""
    dim, n = residuals.shape
    r = residuals @ residuals.T / n
    if basis is not None:
        # A residual adds to its own row's leverage. In Gaussian rows this cancels the effect of that.
        own_share = min(4 / (n - dim), 1)
        residuals = residuals * np.sqrt((1 - own_share) * _unshrinking(np.square(basis).sum(axis=0)))
    squares = residuals**2
    cubes, fourths = (squares * residuals) @ residuals.T / n, np.vecdot(squares, squares) / n
    variances = squares @ squares.T / n * (1 + r**2 / 2) - r * (cubes + cubes.T)
    variances += r**2 / 4 * (fourths[:, None] + fourths)
    own = _over_gaussian(variances, r)
    return np.maximum(own / (1 + np.sqrt(8 / n)), max(above_diagonal(own).mean(), 1))


def for_dependence(residuals: Array, basis: Array | None = None) -> Array:
    """Bartlett's `1 + 2 sum_k r_i(k) r_j(k)`, and no less than the typical pair's.

    The sum runs to twice the last lag at which any residual, or their mean, is clearly autocorrelated.
    """
    dim, n = residuals.shape
    spectra, most_lags = _spectra(residuals), max(n // 4, 1)
    # Centring alone gives each lag a correlation of -1 / n.
    standard = (np.fft.irfft(spectra, n)[:, 1 : most_lags + 1] + 1 / n) * np.sqrt(n)
    largest = np.maximum(np.abs(standard).max(axis=0), np.abs(standard.sum(axis=0)) / np.sqrt(dim))
    clear = np.flatnonzero(largest**2 > 2 * np.log(10 * dim * most_lags))
    if not len(clear):
        return np.ones((dim, dim))
    if basis is not None:
        spectra *= _unshrinking(_spectra(basis).sum(axis=0))
    kept = np.fft.irfft(spectra, n)[:, : min(2 * (clear[-1] + 1), most_lags) + 1]
    own = 2 * kept @ kept.T - outer(kept[:, 0])
    return np.maximum(own, max(float(np.median(above_diagonal(own))), 1))


def for_items(latent: Latent, partials: Partials) -> Array:
    """In place of `for_tails` where some columns are ordinal, whose latent residuals are never seen."""
    from scipy.sparse import csr_array

    dim, n = latent.scores.shape
    influence, weights = LatentInfluence(latent), partials.weights
    halves = unit_diagonal(weights @ latent.correlation @ weights.T).astype(np.float32)[:, :, None] / 2
    mixing = weights.astype(np.float32)
    if np.count_nonzero(weights) < dim**2 / 20:
        mixing = csr_array(mixing)
    sums, squares, step = np.zeros((dim, dim)), np.zeros((dim, dim)), max(_ENTRIES_AT_ONCE // dim**2, 8)
    for start in range(0, n, step):
        moves = influence.of_rows(slice(start, start + step))
        for _ in range(2):  # From the left, and then from the right.
            moves = (mixing @ moves.transpose(1, 0, 2).reshape(dim, -1)).reshape(moves.shape)
        own = moves[np.diag_indices(dim)]
        moves -= halves * (own[:, None] + own[None])
        sums += np.einsum("ijt->ij", moves)
        squares += np.einsum("ijt,ijt->ij", moves, moves)
    unseen = weights**2 @ influence.unseen_variance @ (weights**2).T
    factors = _over_gaussian(squares / n - (sums / n) ** 2 + unseen, partials.values)
    return np.where(np.isnan(partials.values), np.inf, np.maximum(factors, 1))


def _over_gaussian(variances: Array, r: Array) -> Array:
    gaussian = (1 - r**2) ** 2
    return np.divide(variances, gaussian, out=np.ones_like(r), where=gaussian > 1e-12)


def _spectra(series: Array) -> Array:
    transforms = np.fft.rfft(series)
    return (transforms.real**2 + transforms.imag**2) / series.shape[1]


def _unshrinking(leverages: Array) -> Array:
    """A fit shrinks the residuals of the rows, or the frequencies, of high leverage. This evens that out."""
    left = np.maximum(1 - leverages, 0.01)
    return left.mean() / left
