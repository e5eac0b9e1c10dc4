"""Scores of a stack of precision matrices, in units of deviance. Lower is better."""

from math import log

import numpy as np

from covstab.arrays import Array
from covstab.matrices import inner

EBIC_GAMMA = 0.5


def deviance(precision: Array, log_det: Array, scatter: Array, n: float) -> Array:
    """Minus twice the Gaussian log-likelihood of n rows with this scatter, up to a constant."""
    return n * (inner(precision, scatter) - log_det)


def ebic(precision: Array, log_det: Array, scatter: Array, n: float) -> Array:
    """Foygel and Drton's extended Bayesian information criterion."""
    dim = precision.shape[-1]
    edges = (np.count_nonzero(precision, axis=(-2, -1)) - dim) / 2
    return deviance(precision, log_det, scatter, n) + edges * (log(n) + 4 * EBIC_GAMMA * log(dim))
