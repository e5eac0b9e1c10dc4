"""What rows at an offset x do to a scatter matrix, and the offset that does most by a given gradient.

An offset is `root @ z`. A share e of such rows turns the scatter Sigma into (1 - e) Sigma + e effect(x).
"""

import numpy as np

from covstab.arrays import Array
from covstab.estimators.robust import CLIP
from covstab.matrices import from_diagonal, outer, scales
from covstab.measures.worst.ascent import unit
from covstab.measures.worst.limits import rescaling

_STEEPNESS = 0.85


class PlainEffect:
    """On the sample scatter it is xx'. So the gain is x'Mx, which an eigenvector maximises."""

    def __init__(self, root: Array) -> None:
        self._root = root

    def of(self, places: Array) -> Array:
        return outer(places @ self._root.T)

    def strongest(self, gradients: Array, near: Array) -> Array:
        top = np.linalg.eigh(self._root.T @ gradients @ self._root)[1][:, :, -1]
        return np.where(np.vecdot(top, near)[:, None] < 0, -top, top)


class RankEffect:
    """On the rank scatter, roughly: a cell enters the correlations by its rank, and the variances clipped.

    That bounds what one cell can do, so the worst offset is spread over more variables.
    """

    def __init__(self, root: Array, covariance: Array) -> None:
        self._root = root
        self._covariance = covariance
        self._sd = scales(covariance)

    def of(self, places: Array) -> Array:
        ranked, clipped = self._seen(places)
        return outer(ranked) + rescaling(
            from_diagonal(clipped**2 - ranked**2), self._covariance, self._covariance
        )

    def strongest(self, gradients: Array, near: Array) -> Array:
        """By ever shorter steps uphill from `near`."""
        in_variances = np.vecdot(gradients, self._covariance) / self._sd**2
        places = near
        for stride in np.geomspace(0.7, 0.03, 20):
            ranked, clipped = self._seen(places)
            by_rank = np.matvec(gradients, ranked) - in_variances * ranked
            rank_slopes = np.sqrt(3) * _STEEPNESS * (1 - (ranked / self._sd) ** 2 / 3)
            by_variance = in_variances * clipped * (np.abs(clipped) < CLIP * self._sd)
            uphill = (by_rank * rank_slopes + by_variance) @ self._root
            places = unit(places + stride * unit(uphill - np.vecdot(uphill, places)[:, None] * places))
        return places

    def _seen(self, places: Array) -> tuple[Array, Array]:
        """A normal cell's rank, scaled to the cell's variance, is close to a hyperbolic tangent."""
        cells = places @ self._root.T / self._sd
        return np.sqrt(3) * np.tanh(_STEEPNESS * cells) * self._sd, cells.clip(-CLIP, CLIP) * self._sd
