"""Transport between two samples of equal size and weights, with each pair's influence on the result."""

import math
from dataclasses import dataclass

import numpy as np

from covstab.arrays import Array, Indices
from covstab.compiled import kernel

_ROUNDING = 1e-14


@dataclass(frozen=True)
class Matching:
    """An optimal assignment of the points x[i] to the points y[j]."""

    distance: float
    """The least mean cost."""
    influence: Array
    """f[i] + g[i] for optimal dual potentials f and g. Its mean is `distance`."""
    variance: float
    """The estimated variance of `distance`, if the pairs (x[i], y[i]) are i.i.d. It is NaN for one pair.

    It is var(influence) / n, corrected where many points change partner. Like the jackknife, the influences
    count twice the variance that comes from pairs meeting each other, which makes the plain standard error
    up to 40% too large for loosely coupled samples of nearly one law in few dimensions. That part doubles
    when the sample is halved, so solving each half measures it.
    """


def assign(costs: Array) -> Matching:
    """Solve the assignment problem for a trusted square matrix of finite costs."""
    n, half = len(costs), len(costs) // 2
    distance, influence = _solve(costs)
    variance = float(influence.var(ddof=1)) if n > 1 else math.nan
    if not np.array_equal(influence, costs.diagonal()):
        in_halves = np.concatenate([_solve(costs[:half, :half])[1], _solve(costs[half:, half:])[1]])
        variance -= min(variance, float((in_halves - influence).var())) / 2
    return Matching(distance, influence, variance / n)


def _solve(costs: Array) -> tuple[float, Array]:
    """The least mean cost, and the influences."""
    own, rows = costs.diagonal(), np.arange(len(costs))
    partners = rows if (own <= costs.min(axis=1)).all() else optimal_partners(costs)
    matched = costs[rows, partners]
    # Among equally good assignments keep the coupling, also when another wins by rounding alone.
    if own.sum() - matched.sum() <= _ROUNDING * abs(own.sum()):
        return float(own.mean()), own.copy()
    # f = matched / 2 + h is optimal if and only if h[i] - h[k] <= detours[i, k] for all i and k. A solver's
    # own h is an arbitrary corner of that set. Midway between the greatest h <= 0 and the least h >= 0 is
    # central, and favours neither sample.
    detours = np.ascontiguousarray(costs[:, partners] - (matched[:, None] + matched) / 2)
    f = (matched + _shortest_walks(np.ascontiguousarray(detours.T)) - _shortest_walks(detours)) / 2
    g = np.empty_like(f)
    g[partners] = matched - f
    return float(matched.mean()), f + g


def optimal_partners(costs: Array) -> Indices:
    """For each row, its column in an assignment of least cost."""
    from scipy.optimize import linear_sum_assignment

    # A constant taken from a column changes no assignment. Taking its mean stops all the rows from competing
    # for the same few columns, which is several times as fast, but rounds away costs far below the mean.
    means = costs.mean(axis=0)
    rows, partners = linear_sum_assignment(costs - means)
    if costs[rows, partners].mean() < 1e-4 * means.mean():
        partners = linear_sum_assignment(costs)[1]
    return partners


def _shortest_walks(lengths: Array) -> Array:
    """The length of the shortest walk that ends at each node, from any start (Bellman-Ford)."""
    best = np.zeros(len(lengths))
    _shorten_walks(lengths, best, np.ones(len(lengths)))
    return best


@kernel()
def _shorten_walks(lengths: Array, best: Array, scanned: Array) -> None:
    """`scanned` holds each node's `best` as it was when the steps from it were last tried."""
    n = len(lengths)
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
