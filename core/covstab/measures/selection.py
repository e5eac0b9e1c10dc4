"""How steady a graph is, and the choice of `lam` on a grid, from scores in the order of decreasing `lam`."""

import numpy as np

from covstab.arrays import Array, Mask

STARS_THRESHOLD = 0.05


def overlap(frequencies: Array, edges: Mask) -> float:
    """Jaccard's index of a replicate's edges and these, as a ratio of means. NaN if there are none at all."""
    shared = frequencies[edges].sum()
    either = edges.sum() + frequencies.sum() - shared
    return float(shared / either) if either else np.nan


def instability(frequencies: Array) -> float:
    """The chance that two samples disagree on a pair of variables, averaged over the pairs."""
    return float(np.mean(2 * frequencies * (1 - frequencies))) if len(frequencies) else 0.0


def least(scores: Array) -> int | None:
    return None if np.isnan(scores).all() else int(np.nanargmin(scores))


def stars(instabilities: Array) -> int | None:
    """The smallest `lam` up to which the graph stays stable, or the largest of the grid if none does."""
    if np.isnan(instabilities).all():
        return None
    return max(int(np.count_nonzero(np.maximum.accumulate(instabilities) <= STARS_THRESHOLD)) - 1, 0)
