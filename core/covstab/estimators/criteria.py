"""The score that `lam: ebic` minimises, for fits that were made otherwise."""

import numpy as np

from covstab.arrays import Array
from covstab.matrices import above_diagonal


def ebic(precision: Array, log_det: Array, scatter: Array, n: float) -> Array:
    """Foygel and Drton's extended Bayesian information criterion, for a stack of fits to n rows."""
    from covstab.solvers.ebic import deviance, edge_price

    edges = np.count_nonzero(above_diagonal(precision), axis=-1)
    return deviance(precision, log_det, scatter, n) + edges * edge_price(n, precision.shape[-1])
