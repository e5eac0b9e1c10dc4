"""Three ways to choose `lam` on a grid. Each takes scores in the order of decreasing `lam`."""

from math import log

import numpy as np

from covstab.arrays import Array
from covstab.estimators.estimate import Estimate
from covstab.matrices import inner

EBIC_GAMMA = 0.5
STARS_THRESHOLD = 0.05


def ebic(fit: Estimate, scatter: Array, rows: int) -> float:
    """The extended Bayesian information criterion of one fit to `rows` rows."""
    deviance = rows * (inner(fit.precision, scatter) - fit.log_det)
    return float(deviance[0] + fit.edges.sum() * (log(rows) + 4 * EBIC_GAMMA * log(fit.dim)))


def instability(frequencies: Array) -> float:
    """The chance that two samples disagree on a pair of variables, averaged over the pairs."""
    return float(np.mean(2 * frequencies * (1 - frequencies))) if len(frequencies) else 0.0


def least(scores: Array) -> int | None:
    return None if np.isnan(scores).all() else int(np.nanargmin(scores))


def stars(instabilities: Array) -> int | None:
    """The smallest `lam` up to which the graph stays stable, or the largest of the grid if none does."""
    if np.isnan(instabilities).all():
        return None
    return max(int(np.count_nonzero(np.maximum.accumulate(instabilities) <= STARS_THRESHOLD)) - 1, 0)
