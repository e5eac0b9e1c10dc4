"""The check that every portfolio must pass."""

import numpy as np

from covstab.arrays import Array

TOLERANCE = 1e-10
ROUNDING = 4 * np.finfo(np.float64).eps

UNCERTIFIED = "the portfolio solver could not certify its answer"


def certified_values(covariances: Array, excess: Array, weights: Array) -> Array:
    """Half the variance of each feasible portfolio that is optimal, and NaN for the others.

    It is optimal if some multiplier nu makes (covariance w)[i] - variance + nu excess[i] >= 0 for every
    asset i. Each asset bounds nu on one side, so the solver's own multipliers are not needed.
    """
    risks = risks_of(covariances)
    marginal = (covariances @ weights[:, :, None])[:, :, 0]
    variance = (marginal * weights).sum(axis=1, keepdims=True)
    unhedged = (risks * weights).sum(axis=1, keepdims=True)
    slack = marginal - variance + TOLERANCE * (unhedged * risks + variance) + 4 * ROUNDING * unhedged**2
    bounds = slack / np.abs(excess)
    room = np.where(excess > 0, bounds, np.inf).min(axis=1) + np.where(excess < 0, bounds, np.inf).min(axis=1)
    optimal = (room >= 0) & ((slack >= 0) | (excess != 0)).all(axis=1)
    return np.where(optimal, np.maximum(variance[:, 0], 0) / 2, np.nan)


def risks_of(covariances: Array) -> Array:
    return np.sqrt(np.maximum(covariances.diagonal(axis1=-2, axis2=-1), 0))
