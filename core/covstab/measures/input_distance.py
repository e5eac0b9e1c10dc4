"""The order-2 Fortet-Mourier distance between a model P and its contamination Q."""

from typing import NamedTuple

import numpy as np

from covstab.arguments import as_floats
from covstab.arrays import Array
from covstab.matrices import diagonal, is_diagonal
from covstab.measures.brackets import by_matching, mean_of, pooled
from covstab.measures.witnesses import Witnesses
from covstab.models.contaminations import Coupling
from covstab.models.populations import Population
from covstab.models.sample import Sample, second_moment
from covstab.models.streams import Streams

BATCH = 128
PILOT = 512
"""Rows that choose the test function."""


class InputDistance(NamedTuple):
    distance: float = 0.0
    se: float = 0.0
    lower: float = 0.0
    mean_norm: float = 0.0
    """The larger of E|x| under P and under Q, which enters the bounds."""


class _Pairs(NamedTuple):
    """Coupled rows. They stand for `share` of all rows, and the others stay as they are."""

    clean: Array
    spoiled: Array
    share: float


def batches_for(replications: int) -> int:
    """More replications ask for more precision here too."""
    return min(max(16, replications // 64), 256)


def input_distance(
    population: Population, coupling: Coupling, level: float, streams: Streams
) -> InputDistance:
    """From above by transport of coupled batches, one for each stream, and from below by test functions.

    The distance depends on P - Q alone, so rows that stay as they are cancel. Drawing only rows that change
    keeps the relative error small however rare they are.
    """
    from covstab.distances import fortet_mourier_costs

    share, batches, norms = 1.0, [], []
    for batch in streams.replicates:
        clean, spoiled, share = _draw_pairs(population, coupling, level, streams.child(batch), BATCH)
        batches.append(by_matching(fortet_mourier_costs(clean, spoiled, 2.0)))
        norms.append(np.linalg.norm([clean, spoiled], axis=-1))
    before, after = np.hstack(norms)
    upper, lower = pooled(batches), _lower_bound(population, coupling, level, streams)
    return InputDistance(
        # Where the lower bound is tight, chance can put the sampled upper one below it.
        distance=max(share * upper.value, lower),
        se=share * upper.se,
        lower=lower,
        mean_norm=before.mean() + share * max((after - before).mean(), 0.0),
    )


def _draw_pairs(population: Population, coupling: Coupling, level: float, streams: Streams, n: int) -> _Pairs:
    single = Streams(streams.name)
    clean = population.draw_independent(single, n)
    if coupling.spoil_surely is None:
        share, spoiled = 1.0, coupling.spoil(clean, single.child("spoil"))(level)
    else:
        share, spoiled = coupling.spoil_surely(clean, single.child("spoil"), level)
    return _Pairs(np.ascontiguousarray(clean.rows[0]), np.ascontiguousarray(spoiled.rows[0]), share)


def _lower_bound(population: Population, coupling: Coupling, level: float, streams: Streams) -> float:
    """The best of three kinds of test function. A sampled mean counts less three of its standard errors."""
    pilot = _draw_pairs(population, coupling, level, streams.child("pilot"), PILOT)
    if coupling.moments is None:
        moments = Sample(np.stack([pilot.clean, pilot.spoiled]))
        means, covariances = moments.mean, moments.covariance
    else:
        mean, covariance = coupling.moments(level)
        means, covariances = np.stack([population.mean, mean]), np.stack([population.covariance, covariance])
    mean_gap, (before, after) = means[1] - means[0], second_moment(means, covariances)
    exact = 0.0 if coupling.moments is None else _moment_bound(mean_gap, after - before)

    count = min(max((1 << 17) // population.dim, 1024), 8192)
    witness = Witnesses(mean_gap, before, after).best(pilot.clean, pilot.spoiled, count)
    clean, spoiled, share = _draw_pairs(population, coupling, level, streams.child("lower"), count)
    sampled = [_surely_above(witness(spoiled) - witness(clean)), _distance_from_file(population, spoiled)]
    return max(exact, share * max(sampled))


def _moment_bound(mean_gap: Array, gap: Array) -> float:
    """The best of the test functions u'x with |u| <= 1 and x'Ax / 2 with ||A||_2 <= 1."""
    eigenvalues = diagonal(gap) if is_diagonal(gap) else np.linalg.eigvalsh(gap)
    return float(max(np.linalg.norm(mean_gap), np.abs(eigenvalues).sum() / 2))


def _distance_from_file(population: Population, spoiled: Array) -> float:
    """The distance to the nearest row of a file is a test function, which is 0 for every clean row."""
    from covstab.distances import fortet_mourier_costs

    if population.rows is None:
        return 0.0
    affordable = min((1 << 26) // (len(population.rows) * (population.dim + 30)), 1024)
    if affordable < 32:
        return 0.0
    costs = fortet_mourier_costs(spoiled[:affordable], as_floats(population.rows, "the rows"), 2.0)
    return _surely_above(costs.min(axis=1))


def _surely_above(gains: Array) -> float:
    mean = mean_of(gains)
    return mean.value - 3 * mean.se
