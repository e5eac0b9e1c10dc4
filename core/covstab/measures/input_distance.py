"""The order-2 Fortet-Mourier distance between a model P and its contamination Q."""

from typing import NamedTuple

import numpy as np

from covstab.arrays import Array
from covstab.matrices import diagonal, is_diagonal
from covstab.measures.brackets import by_matching, mean_of, pooled
from covstab.models.contaminations import Coupling
from covstab.models.populations import Population
from covstab.models.sample import second_moment
from covstab.models.streams import Streams

BATCH = 128


class InputDistance(NamedTuple):
    distance: float = 0.0
    se: float = 0.0
    lower: float = 0.0
    mean_norm: float = 0.0
    """The larger of E|x| under P and under Q, which enters the bounds."""


def batches_for(replications: int) -> int:
    """More replications ask for more precision here too."""
    return min(max(16, replications // 64), 256)


def input_distance(
    population: Population, coupling: Coupling, level: float, streams: Streams
) -> InputDistance:
    """Transport coupled batches of rows, one for each stream.

    The distance depends on P - Q alone, so rows that stay as they are cancel. Drawing only rows that change
    keeps the relative error small however rare they are.
    """
    from covstab.distances import fortet_mourier_costs

    share, batches, norms = 1.0, [], []
    for batch in streams.replicates:
        own = Streams(streams.name, range(batch, batch + 1))
        clean = population.draw_independent(own, BATCH)
        if coupling.spoil_surely is None:
            spoiled = coupling.spoil(clean, own.child("spoil"))(level)
        else:
            share, spoiled = coupling.spoil_surely(clean, own.child("spoil"), level)
        x, y = (np.ascontiguousarray(sample.rows[0]) for sample in (clean, spoiled))
        batches.append(by_matching(fortet_mourier_costs(x, y, 2.0)))
        norms.append(np.linalg.norm([x, y], axis=-1))
    before, after = np.hstack(norms)
    upper = pooled(batches)
    radial = mean_of(_radial_cost(after) - _radial_cost(before))
    exact = _moment_bound(population, *coupling.moments(level)) if coupling.moments else 0.0
    return InputDistance(
        # Where the exact lower bound is tight, chance can put the sampled upper one below it.
        distance=max(share * upper.value, exact),
        se=share * upper.se,
        lower=max(share * (abs(radial.value) - 3 * radial.se), exact),
        mean_norm=before.mean() + share * max((after - before).mean(), 0.0),
    )


def _radial_cost(norms: Array) -> Array:
    """The cost of the straight path from the origin, an admissible test function."""
    return np.where(norms <= 1, norms, (norms**2 + 1) / 2)


def _moment_bound(population: Population, mean: Array, covariance: Array) -> float:
    """The best of the test functions u'x with |u| <= 1 and x'Ax / 2 with ||A||_2 <= 1."""
    gap = second_moment(mean, covariance) - second_moment(population.mean, population.covariance)
    eigenvalues = diagonal(gap) if is_diagonal(gap) else np.linalg.eigvalsh(gap)
    return float(max(np.linalg.norm(mean - population.mean), np.abs(eigenvalues).sum() / 2))
