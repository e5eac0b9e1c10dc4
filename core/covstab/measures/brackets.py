"""Upper and lower estimates of the Kantorovich distance between two laws, from coupled samples.

Row i of `clean` and of `spoiled` come from the same random draws, and the pairs are independent.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covstab.arrays import Array


class Measured(NamedTuple):
    """A Monte Carlo estimate, its variance, and the number of replicates behind it."""

    value: float
    variance: float
    replicates: int

    @property
    def se(self) -> float:
        return float(np.sqrt(self.variance))


NOTHING = Measured(np.nan, np.nan, 0)


def mean_of(values: Array) -> Measured:
    """The mean of the values that exist."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Measured(float(values[0]), np.nan, 1) if len(values) else NOTHING
    return Measured(float(values.mean()), float(values.var(ddof=1)) / len(values), len(values))


def pooled(batches: Array | Sequence[Measured]) -> Measured:
    """The weighted mean of independent batches."""
    table = np.array(batches, dtype=float).reshape(-1, 3)
    values, variances, counts = table[table[:, 2] > 0].T
    if not len(counts):
        return NOTHING
    known = ~np.isnan(variances)  # A batch of one takes the spread of the others.
    spread = np.average((variances * counts)[known], weights=counts[known]) if known.any() else np.nan
    return Measured(float(np.average(values, weights=counts)), spread / counts.sum(), int(counts.sum()))


def bracket(clean: Array, spoiled: Array, parts: Sequence[slice]) -> tuple[Measured, Measured]:
    """The transport distance and the projection bound, over the replicates that exist on both sides."""
    both = ~np.isnan(clean[:, 0] + spoiled[:, 0])
    if not both.any():
        return NOTHING, NOTHING
    if not both.all():
        clean, spoiled = clean[both], spoiled[both]
    lower = _projection(spoiled - clean, parts)
    if clean.shape[1] == 1:
        return _by_sorting(clean[:, 0], spoiled[:, 0]), lower
    from covstab.distances import euclidean_costs

    costs = [
        euclidean_costs(*(np.ascontiguousarray(side[:, part]) for side in (clean, spoiled))) for part in parts
    ]
    return by_matching(np.sum(costs, axis=0)), lower


def by_matching(costs: Array) -> Measured:
    """The transport distance between two coupled samples, given the cost of every pair."""
    from covstab.distances import assign

    matching = assign(costs)
    return Measured(matching.distance, matching.variance, len(costs))


def _by_sorting(clean: Array, spoiled: Array) -> Measured:
    """The area between two distribution functions. Its influence function is the optimal test function."""
    count = len(clean)
    points = np.concatenate([clean, spoiled])
    order = points.argsort()
    lead = np.cumsum(np.where(order < count, 1, -1))[:-1]
    potential = np.zeros(2 * count)
    potential[order[1:]] = np.cumsum(np.sign(lead) * np.diff(points[order]))
    distance = np.abs(np.sort(clean) - np.sort(spoiled)).mean()
    return Measured(float(distance), mean_of(potential[count:] - potential[:count]).variance, count)


def _projection(differences: Array, parts: Sequence[slice]) -> Measured:
    """The mean difference along a direction that the other replicates choose.

    A projection is 1-Lipschitz and the direction is independent of the pair that it is used on, so the
    expectation is never above the distance.
    """
    count = len(differences)
    if count < 3:
        return Measured(0.0, np.nan, count)
    lengths, influence = np.zeros(count), np.zeros(count)
    for part in parts:
        own_lengths, gain = _along_the_others(differences[:, part])
        lengths += own_lengths
        influence += gain * own_lengths
    return Measured(float(lengths.mean()), mean_of(influence).variance, count)


def _along_the_others(differences: Array) -> tuple[Array, float]:
    """Each row's length along the sum of the other rows, and the factor on their plain standard error.

    The lengths are not independent. Their mean is about U / sqrt(U + noise), where U is the U-statistic for
    the squared norm of the mean, and the factor comes from the delta method on that.
    """
    count, size = differences.shape
    total = np.ones(count) @ differences
    squares, with_total = np.vecdot(differences, differences), differences @ total
    with_others = with_total - squares
    others = np.sqrt((total @ total - with_total - with_others).clip(0))
    lengths = np.divide(with_others, others, out=np.zeros(count), where=others > 0)
    lengths = lengths.clip(-np.sqrt(squares), np.sqrt(squares))
    spread = with_others.var(ddof=1) / (count - 1) ** 2
    if spread == 0:
        return lengths, 1.0
    signal = max(with_others.mean() / (count - 1), 0.0)
    noise = (squares.mean() - signal) / count
    # The part of `spread` that pairs of rows cause is counted twice in a U-statistic's plain variance.
    deviations = differences - total / count
    gram = deviations.T @ deviations if size < count else deviations @ deviations.T
    between = (np.vdot(gram, gram) - np.square(np.vecdot(deviations, deviations)).sum()) / (
        count * (count - 1)
    )
    twice = min(max(between, 0.0) / count / spread, 1.0)
    return lengths, float((signal + 2 * noise) / (signal + noise) * np.sqrt(1 - twice / 2))
