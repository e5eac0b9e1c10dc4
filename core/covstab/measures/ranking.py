"""Ranks estimators by paired differences, so that what all of them share in a replicate cancels.

Losses are the `parts` of `sampling`, and lower is better. Rank 1 is a confidence set: the best estimator
leaves it only if one of its rivals beats it by chance, and their chances add up to at most 5%.
"""

from typing import NamedTuple

import numpy as np

from covstab.arrays import Array, Indices, Mask
from covstab.measures.sampling import Sampling, count_values, mean_values

CONFIDENCE = 0.95
FAILURE_MARGIN = 0.05
NEARLY_ALL = 0.9
SOLVER_TOLERANCE = 1e-6


class Gaps(NamedTuple):
    """How much worse each estimator is than one of them."""

    means: Array
    errors: Array
    beaten: Mask


def best_first(values: Array) -> Indices:
    """The rows by their mean, but those that fail clearly more often last. NaN is a failure."""
    failed = np.isnan(values).sum(axis=1)
    unreliable = failed > failed.min() + FAILURE_MARGIN * values.shape[1]
    return np.lexsort((mean_values(values), failed * unreliable))


def ranks(parts: Array, sampling: Sampling) -> Indices:
    """For each estimator, one more than the number that beat it."""
    return 1 + np.sum([gaps_from(rival, parts, sampling).beaten for rival in range(len(parts))], axis=0)


def gaps_from(rival: int, parts: Array, sampling: Sampling) -> Gaps:
    """`rival` beats those that fail clearly more often, or as often and with a clearly higher loss."""
    from scipy.special import stdtrit

    values, differences = parts.sum(axis=2), parts - parts[rival]
    means, errors = mean_values(differences.sum(axis=2)), sampling.errors(differences)
    rounding = SOLVER_TOLERANCE * mean_values(np.abs(values))
    # With one rival the test is two-sided, so that a gap within two standard errors is always a tie.
    level = (1 - CONFIDENCE) / max(len(parts) - 1, 2)
    critical = stdtrit(sampling.freedom(differences), 1 - level)
    higher = means > critical * errors
    if (steadied := sampling.steadied(differences, parts + parts[rival])) is not None:
        higher |= mean_values(steadied.sum(axis=2)) > critical * sampling.errors(steadied)
    # Enormous losses swell their own standard error, but cannot hide from a count of signs.
    higher |= _nearly_always_lost(sampling.units(differences), rounding, level)
    more_failures = np.isnan(values).mean(axis=1) - np.isnan(values[rival]).mean()
    beaten = np.where(np.abs(more_failures) > FAILURE_MARGIN, more_failures > 0, higher & (means > rounding))
    return Gaps(means, errors, beaten)


def _nearly_always_lost(units: Array, rounding: Array, level: float) -> Mask:
    from scipy.special import bdtrc

    lost, count = np.count_nonzero(units > rounding[:, None], axis=1), count_values(units)
    return (lost >= NEARLY_ALL * count) & (bdtrc(lost - 1, count, 0.5) < level)
