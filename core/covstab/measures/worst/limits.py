"""An estimator's limit as a function of the population's moments, and its derivative in the scatter."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from covstab.arrays import Array
from covstab.estimators.base import Estimator
from covstab.estimators.estimate import Estimate
from covstab.estimators.graphical import Glasso, Mtp2
from covstab.estimators.observed import Observed
from covstab.matrices import diagonal, from_diagonal, outer, scales, unit_diagonal
from covstab.measures.worst.support import conjugate_gradients, factored, is_worth_factoring
from covstab.models.sample import Moments

TIGHT = 1e-6
"""A slack or a gap this small, relative to its scale, is zero to the accuracy of a fit."""

_PROJECTIONS = ("sample", "ledoit_wolf", "oas", "bayes", "nonlinear_shrinkage", "diagonal", "equal_weight")
"""The limit of each is an orthogonal projection of the scatter, and so its own derivative and adjoint."""


class MatrixDerivative(NamedTuple):
    """A linear map between stacks of symmetric matrices."""

    forward: Callable[[Array], Array]
    adjoint: Callable[[Array], Array]
    kink: bool = False
    """Whether several smooth pieces meet at the point, of which this is the derivative of one."""


def has_derivative(estimator: Estimator) -> bool:
    is_known = isinstance(estimator, Glasso | Mtp2) or estimator.kind in _PROJECTIONS
    return is_known and estimator.uses_sample_scatter


def limit_at(estimator: Estimator, mean: Array, scatter: Array, names: Sequence[str]) -> Estimate:
    """For a stack of scatters. They are taken as they are, so `center` has had its effect by now."""
    means = np.broadcast_to(mean, scatter.shape[:2])
    return estimator.limit(Observed(Moments(means, scatter), None, np.inf, True, names))


def limit_derivative(
    estimator: Estimator, scatter: Array, limit: Estimate, tol: float, reused: bool = False
) -> MatrixDerivative:
    """Of the limit's covariance, at each scatter of a stack, to the relative accuracy `tol`.

    `reused` says that there is one scatter, whose derivative will be applied to many matrices.
    """
    if isinstance(estimator, Mtp2) or (isinstance(estimator, Glasso) and estimator.penalty > 0):
        return _graphical_derivative(estimator, scatter, limit, tol, reused)

    project = partial(_projected, estimator.kind)
    return MatrixDerivative(project, project)


def _projected(kind: str, matrices: Array) -> Array:
    if kind == "diagonal":
        return from_diagonal(diagonal(matrices))
    if kind == "equal_weight":
        on_diagonal = np.eye(matrices.shape[-1], dtype=bool)
        projected = np.empty(matrices.shape)
        for entries in (on_diagonal, ~on_diagonal):
            projected[:, entries] = matrices[:, entries].sum(axis=1, keepdims=True) / max(entries.sum(), 1)
        return projected
    return matrices


def _graphical_derivative(
    estimator: Glasso | Mtp2, scatter: Array, limit: Estimate, tol: float, reused: bool
) -> MatrixDerivative:
    """On the support of the precision, W - S is the penalty, so there W moves as S does.

    A standardised fit has the penalty `lam * sqrt(S_ii S_jj)`, which moves with the variances as well.
    """
    covariance, precision = limit.covariance, limit.precision
    excess = covariance - scatter
    support = precision != 0
    if reused:  # At a kink, rounding decides which of the idle edges are not quite zero.
        support = np.abs(unit_diagonal(precision)) > TIGHT
    if reused and is_worth_factoring(support[0]):
        solve = factored(covariance[0], support[0])
    else:
        solve = partial(conjugate_gradients, covariance, precision, support, tol=tol)

    def forward(change: Array) -> Array:
        if estimator.standardized:
            change = change + rescaling(change, scatter, excess)
        return covariance @ solve(change) @ covariance

    def adjoint(gradient: Array) -> Array:
        pulled = solve(covariance @ gradient @ covariance)
        if estimator.standardized:
            pulled += rescaling_adjoint(pulled, scatter, excess)
        return pulled

    penalty = estimator.penalty * (outer(scales(scatter)) if estimator.standardized else 1.0)
    slack = penalty + excess if isinstance(estimator, Mtp2) else penalty - np.abs(excess)
    is_tight = slack < TIGHT * outer(scales(covariance))
    # Among many thousands of pairs a few are tight by chance, and those make no difference.
    return MatrixDerivative(forward, adjoint, bool((is_tight & ~support).mean() > 1e-4))


def rescaling(change: Array, scatter: Array, scaled: Array) -> Array:
    """How a matrix whose entries are multiples of `sqrt(S_ii S_jj)` moves with a change in S."""
    growth = diagonal(change) / diagonal(scatter) / 2
    return (growth[:, :, None] + growth[:, None, :]) * scaled


def rescaling_adjoint(gradient: Array, scatter: Array, scaled: Array) -> Array:
    return from_diagonal(np.vecdot(gradient, scaled) / diagonal(scatter))
