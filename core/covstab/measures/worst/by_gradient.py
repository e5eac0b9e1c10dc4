"""The worst row for an estimator's limit, found by its derivative."""

import numpy as np

from covstab.arrays import Array
from covstab.errors import NoSolutionError
from covstab.estimators.base import Estimator, ScatterEstimator
from covstab.estimators.estimate import Estimate
from covstab.matrices import diagonal
from covstab.measures.worst.ascent import ascend, unit
from covstab.measures.worst.attack import Attack
from covstab.measures.worst.effects import PlainEffect, RankEffect
from covstab.measures.worst.harms import Harm, Measure
from covstab.measures.worst.limits import limit_at, limit_derivative
from covstab.models.sample import Sample

_MOST_STEPS = 300
_INSIDE = np.array([1.0, 0.75, 0.5, 0.25, 0.0])
"""Shares of the radius. Rows near the mean shrink the covariance, which can harm more than any far row."""


def worst_for_limit(attack: Attack, estimator: ScatterEstimator, measure: Measure, seconds: float) -> Array:
    """The z of the worst offset. Raises `NoSolutionError` if the clean limit cannot be measured.

    Each step fits the contaminated population, and moves to the offset that does most by the gradient there.
    An estimator with a robust scatter is taken with the plain one, on which rows act as on the rank scatter.
    """
    observed, covariance, root = attack.observed, attack.population.covariance, attack.ellipsoid.root
    effect = PlainEffect(root) if estimator.scatter == "sample" else RankEffect(root, covariance)
    estimator = estimator.model_copy(update={"scatter": "sample", "half_life": []})
    clean = limit_at(estimator, observed.mean, observed.scatter, observed.names)
    harm = Harm(measure, clean, attack.reference(Sample(observed.mean[None])))

    steps = int(np.clip(seconds / step_seconds(estimator, observed.dim), 2, _MOST_STEPS))
    is_hurried = steps < 20
    tol = 0.1 if is_hurried else 0.01

    def fit(places: Array) -> tuple[Array, Estimate]:
        scatter = observed.scatter + attack.share * (effect.of(places) - covariance)
        return scatter, limit_at(estimator, observed.mean, scatter, observed.names)

    def respond(states: Array) -> tuple[Array, Array]:
        scatter, fits = fit(states[:, 0])
        gradients = limit_derivative(estimator, scatter, fits, tol).adjoint(harm.gradient(fits))
        return harm.of(fits), effect.strongest(np.nan_to_num(gradients), states[:, 0])[:, None]

    height, state = ascend(respond, _starts(attack, clean, steps // 8)[:, None], steps)
    if not np.isfinite(height):
        raise NoSolutionError(f"no contaminated limit has a {measure.label}")
    if is_hurried:
        return state[0]
    places = _INSIDE[:, None] * state
    return places[np.nanargmax(harm.of(fit(places)[1]))]


def step_seconds(estimator: Estimator, dim: int) -> float:
    """A fit, an eigenvector, and for a sparse fit about ten steps of conjugate gradients."""
    return 2e-4 + estimator.seconds(dim, dim) + dim**3 * (3e-9 if estimator.selects_edges else 1e-9)


def _starts(attack: Attack, clean: Estimate, count: int) -> Array:
    """The most promising first: the extreme eigenvectors, and single variables, among random directions."""
    covariance, ellipsoid = attack.population.covariance, attack.ellipsoid
    random = unit(attack.streams.child("starts").normal(16, ellipsoid.rank)[0])
    if count <= 1:
        return random[:1]
    vectors = np.linalg.eigh(clean.covariance[0])[1].T
    tightest = np.argsort(-diagonal(clean.precision[0]))[:4]
    widest = np.argsort(-diagonal(covariance))[:2]
    extremes = ellipsoid.towards(vectors[[0, -1]])
    singles = ellipsoid.towards(np.vstack([np.eye(len(covariance))[tightest], covariance[widest]]))
    return np.vstack([random[:1], extremes, singles[:1], random[1:3], singles[1:], random[3:]])[:count]
