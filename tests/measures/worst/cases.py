"""Populations and parts of a spec, as the searches take them."""

import numpy as np

from covstab.estimators import AnyEstimator
from covstab.measures.statistics import AnyStatistic
from covstab.models.populations import LocationScale
from tests.examples import build

GLASSO = {"kind": "glasso", "lam": 0.1}
STANDARDISED = {"kind": "glasso", "lam": 0.2, "standardize": True, "penalize_diagonal": False}


def estimator_of(entry):
    return next(build(AnyEstimator, entry).variants())


def statistic_of(entry):
    return next(build(AnyStatistic, entry).variants())


def ar1(dim, rho=0.7):
    return LocationScale(np.zeros(dim), rho ** np.abs(np.subtract.outer(range(dim), range(dim))))


def generic(dim, seed, mean=0.0):
    """Unequal variances, correlations of both signs, and no ties."""
    generator = np.random.default_rng(seed)
    root = generator.normal(0.2, 1, size=(dim, 2 * dim + 2)) * generator.uniform(0.7, 1.5, size=(dim, 1))
    return LocationScale(mean * generator.normal(size=dim), root @ root.T / root.shape[1])


def directions(count, dim, seed=0):
    vectors = np.random.default_rng(seed).normal(size=(count, dim))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
