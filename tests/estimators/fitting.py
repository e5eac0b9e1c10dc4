"""Fitting outside a study."""

import numpy as np

from covstab.estimators import AnyEstimator
from covstab.estimators.observed import Observed
from covstab.models.sample import Sample
from tests.examples import build


def observe(rows, center=True, **options):
    stack = rows.reshape(-1, *rows.shape[-2:])
    return Observed.of_sample(Sample(stack), center, [f"v{at}" for at in range(rows.shape[-1])], **options)


def fit(entry, rows, center=True, **options):
    return build(AnyEstimator, entry).fit(observe(rows, center, **options))


def ar1(dim, rho=0.6):
    return rho ** np.abs(np.subtract.outer(np.arange(dim), np.arange(dim)))


def draw(covariance, *shape, seed=0):
    noise = np.random.default_rng(seed).standard_normal((*shape, len(covariance)))
    return noise @ np.linalg.cholesky(covariance).T
