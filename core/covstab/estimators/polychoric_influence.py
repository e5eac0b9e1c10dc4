"""How far each row moves the latent correlations. Their sampling error follows from it."""

import numpy as np

from covstab.arrays import Array
from covstab.estimators.polychoric import Latent
from covstab.estimators.polychoric_tables import sums_above


class LatentInfluence:
    """The influence function of `latent.correlation`, for a sample with at least one item.

    For two items it is looked up in their table. Otherwise it is `w_a w_b + rho (h_a + h_b)`, where w are the
    scores, and h is the effect of estimating a column's margin: `-w^2 / 2` in a continuous column.
    `unseen_variance` is what the rows miss of each correlation's variance, where a table has empty cells.
    """

    def __init__(self, latent: Latent) -> None:
        self._latent = latent
        dim, items, size = len(latent.ordinal), latent.items, latent.category_scores.shape[1]
        self.unseen_variance = np.zeros((dim, dim))
        self._first, self._second = np.triu_indices(len(items), 1)
        self._tables = np.empty((len(self._first), size, size), dtype=np.float32)
        done = 0
        for first, second, crosstabs in latent.crosstabs():
            pairs = items[first], items[second]
            moves, unseen = crosstabs.influence(latent.correlation[pairs])
            self.unseen_variance[pairs] = self.unseen_variance[pairs[::-1]] = unseen
            self._tables[done : done + len(first)] = moves.T.reshape(-1, size, size)
            done += len(first)
        jumps = np.where(latent.shares < 1, latent.thresholds * np.diff(latent.category_scores), 0)
        self._margins = -0.5 * latent.scores**2
        self._margins[items] = np.take_along_axis(sums_above(jumps.T).T, latent.categories, axis=1)

    def of_rows(self, rows: slice) -> Array:
        """Shaped (dim, dim, row), and right up to a constant that is the same for all rows."""
        latent = self._latent
        scores, margins = (each[:, rows].astype(np.float32) for each in (latent.scores, self._margins))
        dim, count = scores.shape
        if latent.ordinal.all():
            moves = np.empty((dim, dim, count), dtype=np.float32)
        else:
            moves = margins[:, None] + margins[None]
            moves *= latent.correlation[:, :, None]
            moves += scores[:, None] * scores[None]
        size, categories = self._tables.shape[1], latent.categories[:, rows]
        cells = (categories * size)[self._first] + categories[self._second]
        cells += np.arange(len(cells))[:, None] * size**2
        pairs = latent.items[self._first], latent.items[self._second]
        moves[pairs] = moves[pairs[::-1]] = self._tables.take(cells)
        moves[np.diag_indices(dim)] = 0
        return moves
