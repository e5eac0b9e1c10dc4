"""What the worst rows maximise: the move of a statistic, or the worsening of a loss."""

import numpy as np

from covstab.arrays import Array
from covstab.errors import NoSolutionError
from covstab.estimators.estimate import Estimate
from covstab.matrices import outer, packed
from covstab.measures.losses.base import Loss, Reference
from covstab.measures.losses.matrices import Divergence, Norm, TopEigenvalueError
from covstab.measures.mandate import Mandated
from covstab.measures.statistics import OptimalPortfolio, Spectrum, Statistic, WholeMatrix
from covstab.measures.worst.ascent import unit
from covstab.measures.worst.derivatives import standardisation, statistic_derivative

Measure = Statistic | Loss


class Harm:
    """Compares estimates with clean ones: member by member, or all with one.

    Raises `NoSolutionError` if no clean estimate can be measured.
    """

    def __init__(self, measure: Measure, clean: Estimate, reference: Reference) -> None:
        self._measure = measure
        self._reference = reference
        self.clean = self._values(clean)
        if np.isnan(self.clean).all() or (isinstance(measure, Loss) and measure.chained):
            raise NoSolutionError(f"the clean estimate has no {measure.label}")

    def of(self, estimate: Estimate) -> Array:
        """One number for each member, which is NaN where either estimate failed."""
        moves = self._values(estimate) - self.clean
        if isinstance(self._measure, Statistic):
            return self._measure.norm(moves, estimate.dim)
        if self._measure.better is None:
            return np.abs(moves)
        return moves if self._measure.better == "lower" else -moves

    def gradient(self, estimate: Estimate) -> Array:
        """In each member's covariance, up to a positive factor, for a measure that `has_gradient`."""
        measure, moves = self._measure, np.nan_to_num(self._values(estimate) - self.clean)
        if isinstance(measure, Statistic):
            return statistic_derivative(measure, estimate).adjoint(unit(moves))[1]
        gradient = _loss_gradient(measure, estimate, self._reference)
        return gradient * np.sign(moves)[:, None, None] if measure.better is None else gradient

    def _values(self, estimate: Estimate) -> Array:
        if isinstance(self._measure, Statistic):
            values, failures = self._measure.evaluate(estimate)
        else:
            values, failures = self._measure.score(estimate, self._reference)
        values[list(failures)] = np.nan
        return values


def has_gradient(measure: Measure) -> bool:
    is_smooth = isinstance(measure, Statistic | Divergence | Norm | TopEigenvalueError)
    return is_smooth or measure.kind in ("log_likelihood", "portfolio_variance")


def stand_in(measure: Measure) -> Statistic:
    """A statistic that moves when the measure does, to aim at where the measure itself cannot be."""
    if isinstance(measure, Mandated):
        mandate = measure.model_dump(include={"target", "short", "max_weight"})
        return OptimalPortfolio(kind="portfolio_weights", **mandate)
    return WholeMatrix(kind="inverse_correlation")


def _loss_gradient(loss: Loss, estimate: Estimate, reference: Reference) -> Array:
    """Of the loss, or of its negative where higher is better."""
    if isinstance(loss, Divergence | Norm | TopEigenvalueError):
        truth = reference.truth.target(loss.target, loss.needs_precision)
        if loss.target == "correlation":
            return standardisation(estimate).adjoint(_comparison_gradient(loss, estimate.correlation, truth))
        return _comparison_gradient(loss, estimate, truth)
    covariance, second_moment = reference.new_rows()
    if isinstance(loss, Mandated):
        marginal = np.matvec(covariance, np.nan_to_num(loss.portfolios(estimate).weights))
        return statistic_derivative(stand_in(loss), estimate).adjoint(marginal)[1]
    return _misfit_gradient(estimate, second_moment)


def _comparison_gradient(
    loss: Divergence | Norm | TopEigenvalueError, estimate: Estimate, truth: Estimate
) -> Array:
    if isinstance(loss, TopEigenvalueError):
        top = statistic_derivative(Spectrum(kind="top_eigenvalue"), estimate)
        return top.adjoint(np.ones((len(estimate.mean), 1)))[1]
    if isinstance(loss, Norm):
        norm, matrix = loss.kind.split("_")
        slopes = packed(_norm_gradient(norm, getattr(estimate, matrix) - getattr(truth, matrix)))
        return statistic_derivative(WholeMatrix.model_validate({"kind": matrix}), estimate).adjoint(slopes)[1]
    stein, entropy = _misfit_gradient(estimate, truth.covariance), truth.precision - estimate.precision
    if loss.kind == "symmetrized_stein":
        return stein + entropy
    return stein if loss.kind == "stein" else entropy


def _misfit_gradient(estimate: Estimate, scatter: Array) -> Array:
    """Of tr(K S) - log det K in the inverse of K."""
    return estimate.precision - estimate.precision @ scatter @ estimate.precision


def _norm_gradient(norm: str, errors: Array) -> Array:
    if norm == "frobenius":
        return errors
    if norm == "max":
        return errors * (np.abs(errors) == np.abs(errors).max(axis=(1, 2), keepdims=True))
    values, vectors = np.linalg.eigh(errors)
    members, largest = np.arange(len(errors)), np.abs(values).argmax(axis=1)
    return values[members, largest, None, None] * outer(vectors[members, :, largest])
