"""Which edges to trust.

A selection frequency is conditional on the file: a chance correlation in it, or one that shrinkage leaves
unexplained, is selected in every subsample. So a trusted edge must also pass a test.
"""

import numpy as np

from covstab.arrays import Array, Mask
from covstab.matrices import above_diagonal, diagonal, unit_diagonal

TRUSTED_FREQUENCY = 0.9
FALSE_EDGE_CHANCE = 0.05


def edge_p_values(scatter: Array, edges: Mask, rows: int) -> Array:
    """For each pair of variables, the p-value of its edge, or 1 if it has none or cannot be tested.

    Each variable is regressed on its neighbours with no penalty. An edge takes the larger p-value of its two
    coefficients.
    """
    from scipy.special import stdtr

    dim, correlation = len(scatter), unit_diagonal(scatter)
    joined = np.zeros((dim, dim), dtype=bool)
    joined[np.triu_indices(dim, 1)] = edges
    joined |= joined.T
    p_values = np.ones((dim, dim))
    for variable in np.flatnonzero(joined.any(axis=1)):
        neighbours = np.flatnonzero(joined[variable])
        family, freedom = [variable, *neighbours], rows - len(neighbours) - 1
        values, vectors = np.linalg.eigh(correlation[np.ix_(family, family)])
        if freedom > 0 and values[0] > 1e-12:
            inverse = (vectors / values) @ vectors.T
            squared = inverse[0, 1:] ** 2 / (inverse[0, 0] * diagonal(inverse)[1:])
            p_values[variable, neighbours] = 2 * stdtr(freedom, -np.sqrt(freedom * squared / (1 - squared)))
    return above_diagonal(np.maximum(p_values, p_values.T))


def trusted(frequencies: Array, p_values: Array) -> Mask:
    """Nearly always selected in every scenario, and significant after Bonferroni's correction over all pairs.

    `frequencies` is shaped (scenario, pair). Where there is no file, p-values are NaN and do not count.
    """
    return (frequencies >= TRUSTED_FREQUENCY).all(axis=0) & ~(p_values * len(p_values) > FALSE_EDGE_CHANCE)
