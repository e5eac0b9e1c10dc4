"""Ranks estimators by paired differences, so that what all of them share in a replicate cancels."""

from typing import NamedTuple

import numpy as np

from covstab.arrays import Array, Mask
from covstab.measures.brackets import Measured, mean_of

CONFIDENCE = 0.99
FAILURE_MARGIN = 0.05
SOLVER_TOLERANCE = 1e-6


class Place(NamedTuple):
    estimator: int
    rank: int
    """One more than the number of estimators that beat it. All of rank 1 are tied for best."""
    mean: float
    gap: Measured
    """How much worse it is than the first in the list."""
    failed: int


def rank(losses: Array) -> list[Place]:
    """Best first, for losses shaped (estimator, replicate), where lower is better and NaN is a failure."""
    means = np.array([mean_of(values).value for values in losses])
    failed = np.isnan(losses).sum(axis=1)
    ranks = [1 + int(_beaten_by(own, losses, failed).sum()) for own in range(len(losses))]
    unreliable = failed > failed.min() + FAILURE_MARGIN * losses.shape[1]
    order = np.lexsort(np.array([means, failed * unreliable])).tolist()
    return [
        Place(own, ranks[own], means[own], mean_of(losses[own] - losses[order[0]]), int(failed[own]))
        for own in order
    ]


def _beaten_by(own: int, losses: Array, failed: Array) -> Mask:
    """The estimators that fail clearly less often, or as often and with a clearly lower loss."""
    from scipy.special import stdtrit

    differences = losses[own] - losses
    counts = (~np.isnan(differences)).sum(axis=1)
    gaps = np.nansum(differences, axis=1) / counts
    errors = np.sqrt(np.nansum((differences - gaps[:, None]) ** 2, axis=1) / (counts - 1) / counts)
    rounding = SOLVER_TOLERANCE * np.nansum(np.abs(losses[own])) / counts
    clearly_worse = gaps > stdtrit(counts - 1, (1 + CONFIDENCE) / 2) * errors + rounding
    more_failures = (failed[own] - failed) / losses.shape[1]
    return np.where(np.abs(more_failures) > FAILURE_MARGIN, more_failures > 0, clearly_worse)
