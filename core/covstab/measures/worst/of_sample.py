"""The worst rows for one fit, such as that to a user's file."""

from typing import NamedTuple

import numpy as np

from covstab.arrays import Array
from covstab.estimators.base import Estimator
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed
from covstab.measures.brackets import Measured, mean_of
from covstab.measures.statistics import Statistic
from covstab.measures.worst.ascent import unit
from covstab.measures.worst.attack import Attack
from covstab.measures.worst.by_trial import Trial
from covstab.measures.worst.ellipsoid import Ellipsoid
from covstab.measures.worst.search import fit_seconds, worst_place
from covstab.models.populations import Empirical
from covstab.models.sample import Sample
from covstab.models.streams import Streams

LEVEL = 0.02
MAX_DIM = 1000
"""Beyond it, even the shortest search would take longer than the assessment that it is part of."""


class WorstCase(NamedTuple):
    offset: Array
    replaced: int
    radius: float
    size: float
    """The norm of the clean statistic."""
    move: Measured
    random_move: Measured
    """With the rows at a random point of the same radius."""


def worst_case(
    estimator: Estimator, observed: Observed, fit: Estimate, statistic: Statistic, streams: Streams
) -> WorstCase:
    """`observed` is one sample, and `fit` the estimator's fit to it. Raises `NoSolutionError` if that has no
    such statistic. The point is scored by replacing rows that the search did not choose."""
    rows = observed.rows[0]
    population = Empirical(rows, observed.names)
    whole, ellipsoid = Observed.of_population(population, observed.center), Ellipsoid(population)
    attack = Attack(population, whole, ellipsoid, statistic, len(rows), LEVEL, streams)
    draws = int(np.clip(0.05 / fit_seconds(estimator, *rows.shape), 2, 20))
    scoring = Streams(f"{streams.name}/scoring", range(draws))
    trial = Trial(attack, estimator, Sample(rows[None]), scoring, fit)
    size = float(statistic.norm(trial.harm.clean[0], observed.dim))
    place = worst_place(attack, estimator, seconds=0.3 + observed.dim / 400)
    random = unit(scoring.child("random").normal(1, ellipsoid.rank))
    move, random_move = (mean_of(trial.harms(each)) for each in (place, random))
    return WorstCase(ellipsoid.root @ place, attack.replaced, ellipsoid.radius, size, move, random_move)
