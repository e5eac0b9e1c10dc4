"""The derivative of each statistic in the mean and the covariance of an estimate."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covstab.arrays import Array, Mask
from covstab.errors import NoSolutionError
from covstab.estimators.estimate import Estimate
from covstab.matrices import from_diagonal, outer, packed, scales, symmetrized
from covstab.measures.statistics import (
    Eigenvalue,
    MeanCovariance,
    OptimalPortfolio,
    Spectrum,
    Statistic,
    WholeMatrix,
)
from covstab.measures.worst.limits import TIGHT, MatrixDerivative, rescaling, rescaling_adjoint


class Derivative(NamedTuple):
    """A linear map from stacks of means and of symmetric matrices to a stack of points."""

    forward: Callable[[Array, Array], Array]
    adjoint: Callable[[Array], tuple[Array, Array]]
    kink: bool = False

    def after(self, first: MatrixDerivative) -> "Derivative":
        """The chain rule, where `first` is the derivative of the matrix that this one is given."""

        def adjoint(slopes: Array) -> tuple[Array, Array]:
            in_mean, in_matrix = self.adjoint(slopes)
            return in_mean, first.adjoint(in_matrix)

        return Derivative(
            lambda mean, matrix: self.forward(mean, first.forward(matrix)), adjoint, self.kink or first.kink
        )


def statistic_derivative(statistic: Statistic, estimate: Estimate) -> Derivative:
    """At each member of a stack, or at one for all. Raises `NoSolutionError` where there is none."""
    match statistic:
        case WholeMatrix():
            return _of_matrix(statistic.kind, estimate)
        case MeanCovariance():
            dim = estimate.dim
            return Derivative(
                lambda mean, matrix: np.hstack([mean, packed(matrix)]),
                lambda slopes: (slopes[:, :dim], _unpacked(slopes[:, dim:], dim)),
            )
        case Spectrum() | Eigenvalue():
            return _of_eigenvalues(_eigenvalue_weights(statistic, estimate.dim), estimate)
        case OptimalPortfolio():
            return _of_portfolio(statistic, estimate)
    raise NoSolutionError(f"the derivative of {statistic.label} is unknown")


def _of_matrix(kind: str, estimate: Estimate) -> Derivative:
    dim = estimate.dim
    entries = Derivative(
        lambda mean, matrix: packed(matrix),
        lambda slopes: (np.zeros((len(slopes), dim)), _unpacked(slopes, dim)),
    )
    if kind == "covariance":
        return entries
    if kind == "precision":
        return entries.after(_inversion(estimate))
    if kind == "inverse_correlation":
        entries = entries.after(_inversion(estimate.correlation))
    return entries.after(standardisation(estimate))


def _inversion(estimate: Estimate) -> MatrixDerivative:
    def sandwich(matrices: Array) -> Array:
        return -estimate.precision @ matrices @ estimate.precision

    return MatrixDerivative(sandwich, sandwich)


def standardisation(estimate: Estimate) -> MatrixDerivative:
    covariance, correlation = estimate.covariance, estimate.correlation.covariance
    units = outer(scales(covariance))
    return MatrixDerivative(
        lambda change: change / units - rescaling(change, covariance, correlation),
        lambda gradient: gradient / units - rescaling_adjoint(gradient, covariance, correlation),
    )


def _unpacked(points: Array, dim: int) -> Array:
    """The inverse of `packed`, which is also its adjoint."""
    rows, columns = np.triu_indices(dim)
    matrices = np.empty((len(points), dim, dim))
    matrices[:, rows, columns] = matrices[:, columns, rows] = points / np.where(
        rows == columns, 1, np.sqrt(2)
    )
    return matrices


def _eigenvalue_weights(statistic: Spectrum | Eigenvalue, dim: int) -> Array:
    """The statistic is this matrix times the eigenvalues, largest first."""
    picks = np.eye(dim)
    if isinstance(statistic, Eigenvalue):
        return picks[[statistic.index[0] - 1]]
    if statistic.kind == "spectral_gap":
        return picks[:1] - picks[1:2]
    return picks[: statistic.size(dim)]


def _of_eigenvalues(weights: Array, estimate: Estimate) -> Derivative:
    """An eigenvalue moves by q'Eq, where q is its eigenvector."""
    values, vectors = np.linalg.eigh(estimate.covariance)
    values, vectors = values[:, ::-1], vectors[:, :, ::-1]
    is_used = np.abs(weights).sum(axis=0) > 0
    ties_next = -np.diff(values) <= TIGHT * (values[:, 1:] + TIGHT * values[:, :1])
    kink = bool((ties_next & (is_used[:-1] | is_used[1:])).any())
    weights, vectors = weights[:, is_used], vectors[:, :, is_used]

    def forward(mean: Array, matrix: Array) -> Array:
        return np.vecdot(vectors.mT, vectors.mT @ matrix) @ weights.T

    def adjoint(slopes: Array) -> tuple[Array, Array]:
        return np.zeros((len(slopes), estimate.dim)), vectors * (slopes @ weights)[:, None] @ vectors.mT

    return Derivative(forward, adjoint, kink)


def _of_portfolio(statistic: OptimalPortfolio, estimate: Estimate) -> Derivative:
    """Weights at a bound stay there. The others keep S w = a + b m, with their sum and their return fixed."""
    dim, covariance = estimate.dim, estimate.covariance
    weights = np.nan_to_num(statistic.portfolios(estimate).weights)
    is_free = np.ones(weights.shape, dtype=bool) if statistic.short else weights > TIGHT / dim
    if statistic.max_weight is not None:
        is_free &= np.abs(weights) < statistic.max_weight * (1 - TIGHT)
    constraints = np.ones((len(weights), 1, dim))
    if statistic.target is not None:
        constraints = np.hstack([constraints, estimate.mean[:, None] - statistic.target])
    inverse = _inverse_of_conditions(covariance, constraints, is_free)
    response, by_constraints = inverse[:, :dim, :dim], inverse[:, dim:, :dim]

    marginal = np.matvec(covariance, weights)
    multipliers = np.matvec(by_constraints, marginal)
    slack = np.abs(marginal - np.vecmat(multipliers, constraints))
    kink = bool((~is_free & (slack < TIGHT * np.vecdot(weights, marginal)[:, None])).any())
    # The price of return, and the weights' response to a higher target.
    price, by_target = multipliers[:, -1:], by_constraints[:, -1]
    if statistic.target is None:
        price, by_target = np.zeros_like(price), np.zeros_like(by_target)

    def forward(mean: Array, matrix: Array) -> Array:
        pull, gain = np.matvec(matrix, weights), np.vecdot(mean, weights)[:, None]
        if statistic.kind == "portfolio_value":
            return np.vecdot(pull, weights)[:, None] / 2 - price * gain
        return np.matvec(response, price * mean - pull) - by_target * gain

    def adjoint(slopes: Array) -> tuple[Array, Array]:
        if statistic.kind == "portfolio_value":
            return -slopes * price * weights, slopes[:, :, None] * outer(weights) / 2
        pulled = np.matvec(response, slopes)
        in_mean = price * pulled - np.vecdot(by_target, slopes)[:, None] * weights
        return in_mean, -symmetrized(pulled[:, :, None] * weights[:, None])

    return Derivative(forward, adjoint, kink)


def _inverse_of_conditions(covariance: Array, constraints: Array, is_free: Mask) -> Array:
    """The inverse of [[S, C'], [C, 0]] on the free weights, with zeros for the others."""
    count, dim = is_free.shape
    size = dim + constraints.shape[1]
    system = np.zeros((count, size, size))
    system[:, :dim, :dim] = covariance
    system[:, dim:, :dim] = constraints
    system[:, :dim, dim:] = constraints.mT
    is_kept = np.hstack([is_free, np.repeat(is_free.any(axis=1, keepdims=True), size - dim, axis=1)])
    # In units of each asset's risk, with constraints of length 1, a small eigenvalue means singular.
    risks = scales(covariance)
    lengths = np.linalg.norm(constraints * (is_free / risks)[:, None], axis=-1)
    factors = outer(is_kept / np.hstack([risks, np.where(lengths > 0, lengths, 1.0)]))
    values, vectors = np.linalg.eigh(system * factors + from_diagonal(~is_kept))
    if np.abs(values).min() < TIGHT**2 * size:
        raise NoSolutionError("the optimal portfolio can jump")
    return vectors / values[:, None] @ vectors.mT * factors
