"""A variable's strength, which is the sum of the sizes of its partial correlations, and how sure it is."""

from collections.abc import Iterable
from statistics import NormalDist

import numpy as np

from covstab.arrays import Array
from covstab.estimators.robust import midranks
from covstab.matrices import unit_diagonal
from covstab.measures.evidence import Z_95, EdgeTest, Evidence, pair_matrix


def totals(of_pairs: Array, dim: int) -> Array:
    """For each variable, the sum over its pairs."""
    return pair_matrix(of_pairs, dim).sum(axis=1)


def strengths(evidence: Evidence) -> Array:
    """Over the discovered pairs. All pairs would add noise, and the trusted alone leave out too much."""
    return totals(np.abs(np.where(evidence.discovered, evidence.partial_correlations, 0)), evidence.dim)


def strength_interval(evidence: Evidence) -> tuple[Array, Array]:
    """At 95%, for the sum over all of a variable's true edges, however weak.

    Resampling does not cover, since a size is biased upwards near zero and a selected graph downwards. Each
    end is made to rest on one of the two: the low end on the trusted edges, and the high end on all pairs.
    """
    dim, values = evidence.dim, np.nan_to_num(evidence.partial_correlations)
    low, high = evidence.interval
    signed_errors = np.copysign((high - low) / (2 * Z_95), values)
    trusted = np.where(evidence.trusted, values, 0)
    # The errors of a variable's edges to j and to k are correlated as the residuals of j and k are.
    residual_correlations = np.eye(dim) - pair_matrix(trusted, dim)

    def reach(of_pairs: Array) -> Array:
        errors = pair_matrix(of_pairs, dim)
        return Z_95 * np.sqrt(np.vecdot(errors @ residual_correlations, errors).clip(0))

    least = totals(np.abs(trusted), dim) - reach(signed_errors * evidence.trusted)
    return least.clip(0), totals(np.abs(values), dim) + reach(signed_errors)


def order_agreement(test: EdgeTest, kept: int, generators: Iterable[np.random.Generator]) -> Array:
    """For each generator, Spearman's correlation of the strengths in `kept` of the rows with those in all.

    It is 0 where all strengths are equal. Dependent rows are dropped as one run, since dropping scattered
    ones would lose almost nothing.
    """
    n, whole = test.evidence.rows, strengths(test.evidence)
    parts = []
    for generator in generators:
        if test.evidence.dependent_rows:
            picks = (generator.integers(n) + np.arange(kept)) % n
        else:
            picks = generator.choice(n, kept, replace=False)
        parts.append(strengths(test.on_part(picks)))
    return unit_diagonal(np.cov(midranks(np.array([whole, *parts]))))[0, 1:]


def least_agreement(correlations: Array, dim: int) -> float:
    """What 95% of all draws would reach.

    Too few draws to show that get Fisher's bound, on half the variables since an edge moves both its ends.
    """
    least = float(np.quantile(correlations, 0.05, method="lower"))
    if len(correlations) >= 20:
        return least
    reach = NormalDist().inv_cdf(0.95) * np.sqrt((1 + 1 / len(correlations)) * 2 / dim)
    return min(least, float(np.tanh(np.arctanh(correlations.mean().clip(-0.9999, 0.9999)) - reach)))
