"""Transport between two samples of equal size and weights, with each pair's influence on the result."""

from dataclasses import dataclass

import numpy as np

from covstab.arrays import Array, Indices
from covstab.compiled import kernel


@dataclass(frozen=True)
class Matching:
    """An optimal assignment of the points x[i] to the points y[j]."""

    distance: float
    """The least mean cost."""
    influence: Array
    """f[i] + g[i] for optimal dual potentials f and g. Its mean is `distance`."""


def assign(costs: Array) -> Matching:
    """Solve the assignment problem for a trusted square matrix of finite costs."""
    own = costs.diagonal()
    if (own <= costs.min(axis=1)).all():
        return Matching(float(own.mean()), own.copy())
    partners = optimal_partners(costs)
    matched = costs[np.arange(len(costs)), partners]
    detours = np.ascontiguousarray(costs[:, partners] - matched)
    f = (_shortest_walks(np.ascontiguousarray(detours.T)) - _shortest_walks(detours)) / 2
    g = np.empty_like(f)
    g[partners] = matched - f
    return Matching(float(matched.mean()), f + g)


def optimal_partners(costs: Array) -> Indices:
    """For each row, its column in an assignment of least cost."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(costs)[1]


@kernel()
def _shortest_walks(lengths: Array) -> Array:
    n = len(lengths)
    best = np.zeros(n)
    scanned = np.ones(n)
    for _ in range(n):
        settled = True
        for i in range(n):
            start = best[i]
            if start < scanned[i]:
                scanned[i] = start
                settled = False
                for j in range(n):
                    best[j] = min(best[j], start + lengths[i, j])
        if settled:
            break
    return best
