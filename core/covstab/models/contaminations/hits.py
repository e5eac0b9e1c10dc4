"""Which rows, cells or prices are spoiled, given that at least one is.

A sample in which nothing is spoiled is the clean one, and tells nothing new. Leaving those out makes a rare
contamination as precise as a common one. Whoever scores the samples weights them by `chance_of_any`.
"""

from math import expm1, log1p

import numpy as np

from covstab.arrays import Mask
from covstab.models.streams import Streams


def chance_of_any(level: float, count: int) -> float:
    """That at least one of `count` things is hit, if each is with the chance `level`."""
    return 1.0 if level == 1 else -expm1(count * log1p(-level))


class Hits:
    """A grid of n by `width` things for each replicate, with a hit in the grid or, if asked, in each row.

    A thing is hit if its uniform threshold is below the level, so the condition is on the lowest threshold
    alone. That one is drawn below the level, and the others are uniform above it. The same draws serve every
    level, and what is hit at one level is hit at all higher ones.
    """

    def __init__(self, streams: Streams, n: int, width: int, *, in_each_row: bool = False) -> None:
        groups, self._count = (n, width) if in_each_row else (1, n * width)
        self._lowest_quantile = streams.child("lowest").uniform(groups, 1)
        self._quantiles = streams.child("others").uniform(n, width)
        places = (streams.child("place").uniform(groups, 1)[..., 0] * self._count).astype(int)
        rows, columns = (np.arange(n), places) if in_each_row else np.divmod(places, width)
        self._quantiles[np.arange(len(streams))[:, None], rows, columns] = -np.inf

    def at(self, level: float) -> Mask:
        if level in (0, 1):
            return np.full(self._quantiles.shape, level == 1)
        # With m the lowest threshold, another is below the level with the chance 1 - (1 - level) / (1 - m).
        log_above_lowest = np.log1p(-self._lowest_quantile * chance_of_any(level, self._count)) / self._count
        return self._quantiles < -np.expm1(log1p(-level) - log_above_lowest)
