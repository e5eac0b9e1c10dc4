"""The ground cost of the Fortet-Mourier linear program: the shortest path through sample points only."""

import numpy as np

from covstab.arrays import Array, Mask
from covstab.compiled import kernel
from covstab.distances.euclidean import euclidean_costs, norms


def support_costs(points: Array, starts: Mask, ends: Mask, order: float) -> Array:
    """From each start to each end, where a hop from x to y costs max(1, |x|, |y|)^(order - 1) |x - y|."""
    densities = np.maximum(1, norms(points)) ** (order - 1)
    outwards = densities.argsort()
    lengths = euclidean_costs(points[outwards], points[outwards])
    _shorten(lengths, densities[outwards], np.empty(len(points)))
    ranks = outwards.argsort()
    return lengths[np.ix_(ranks[starts], ranks[ends])]


@kernel()
def _shorten(lengths: Array, densities: Array, hops: Array) -> None:
    """Turn the distances between points, in order of density, into the lengths of their shortest paths.

    A stop that is as dense as both of its neighbours saves nothing. So a new point changes no path between
    earlier ones, and its own paths are one hop to an earlier point followed by a path already known.
    """
    for k in range(len(densities)):
        best = lengths[k]
        for j in range(k):
            hops[j] = best[j] = densities[k] * best[j]
        for stop in range(k):
            hop, onwards = hops[stop], lengths[stop]
            if densities[stop] < densities[k] and hop <= best[stop]:  # Otherwise a detour beats this hop.
                for j in range(k):
                    best[j] = min(best[j], hop + onwards[j])
        for j in range(k):
            lengths[j, k] = best[j]
