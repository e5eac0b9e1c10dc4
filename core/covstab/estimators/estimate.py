"""The estimates of a stack of replicates, with what losses and statistics derive from them, computed once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from covstab.arrays import Array, Mask
from covstab.lazy import lazy
from covstab.matrices import above_diagonal, diagonal, outer, scales, unit_diagonal

if TYPE_CHECKING:
    from covstab.solvers import Fits
    from covstab.solvers.portfolio import Portfolios

Failures = dict[int, str]
"""The reason for each replicate that has no value, by its place in the stack."""

NO_EDGE = 1e-10
"""A partial correlation this small is the rounding left by inverting a matrix twice."""


class Estimate:
    """Covariances shaped (replicates, dim, dim). A failed one is the identity, so that algebra goes on.

    `details` holds what else the fit found, such as the `lam` that it chose, by replicate. `inverse` is
    the precision and its log determinant, if they are known, and `singular` the replicates that it lacks.
    """

    def __init__(
        self,
        mean: Array,
        covariance: Array,
        names: Sequence[str],
        failures: Failures | None = None,
        inverse: "tuple[Array, Array] | None" = None,
        details: dict[str, Array] | None = None,
        singular: Failures | None = None,
    ) -> None:
        self.mean = mean
        self.names = names
        self.failures = failures or {}
        self.covariance = _patched(covariance, self.failures)
        self.details = details or {}
        self._given_inverse = inverse
        self._singular = singular or {}
        self._portfolios: dict[tuple[float | None, bool, float | None], Portfolios] = {}

    @classmethod
    def of_fits(cls, mean: Array, fits: "Fits", names: Sequence[str]) -> "Estimate":
        return cls(mean, fits.covariance, names, fits.failures, (fits.precision, fits.log_det))

    @classmethod
    def of_either(
        cls, mean: Array, matrices: Array, is_precision: Mask, names: Sequence[str], failures: Failures
    ) -> "Estimate":
        """From covariances and precisions in one stack. A precision keeps its exact zeros."""
        given = cls(mean, matrices, names, failures)
        if not is_precision.any():
            return given
        # Taking a precision as a covariance inverts it with the usual check.
        swap, singular = is_precision[:, None, None], given.precision_failures
        covariance = np.where(swap, given.precision, given.covariance)
        precision = np.where(swap, given.covariance, given.precision)
        indefinite = {at: "the precision is not positive definite" for at in singular if is_precision[at]}
        log_det = np.where(is_precision, -given.log_det, given.log_det)
        return cls(mean, covariance, names, indefinite | failures, (precision, log_det), singular=singular)

    @property
    def dim(self) -> int:
        return self.covariance.shape[-1]

    @property
    def precision(self) -> Array:
        return self._inverse[0]

    @property
    def log_det(self) -> Array:
        """Of the precision."""
        return self._inverse[1]

    @property
    def precision_failures(self) -> Failures:
        return self._inverse[2]

    @lazy
    def _inverse(self) -> tuple[Array, Array, Failures]:
        if self._given_inverse is not None:
            precision, log_det = self._given_inverse
            failures = self._singular | self.failures
            return _patched(precision, failures), log_det, failures
        from covstab.solvers import solve_stack

        fits = solve_stack(self.covariance, 0.0, names=self.names)
        return _patched(fits.precision, fits.failures), fits.log_det, fits.failures | self.failures

    @lazy
    def eigenvalues(self) -> Array:
        """Of the covariance, largest first."""
        return np.linalg.eigvalsh(self.covariance)[:, ::-1]

    @lazy
    def partial_correlations(self) -> Array:
        """One for each pair of variables."""
        return -above_diagonal(unit_diagonal(self.precision))

    @lazy
    def edges(self) -> Mask:
        return np.abs(self.partial_correlations) > NO_EDGE

    @lazy
    def correlation(self) -> "Estimate":
        """The same estimate in units of its own standard deviations."""
        return self.rescaled(1 / scales(self.covariance), constant_columns(self.covariance, self.names))

    def rescaled(self, factors: Array, failures: Failures) -> "Estimate":
        """The estimate for variables that are each multiplied by a factor."""
        both, inverse = outer(factors), None
        if self._given_inverse is not None:
            inverse = self.precision / both, self.log_det - 2 * np.log(factors).sum(axis=-1)
        covariance, failures = self.covariance * both, self.failures | failures
        return Estimate(self.mean, covariance, self.names, failures, inverse, self.details, self._singular)

    def portfolios(
        self, target: float | None, short: bool = False, max_weight: float | None = None
    ) -> "Portfolios":
        from covstab.solvers.portfolio import markowitz_stack

        mandate = target, short, max_weight
        if mandate not in self._portfolios:
            self._portfolios[mandate] = markowitz_stack(
                self.mean, self.covariance, target, short=short, max_weight=max_weight
            )
        return self._portfolios[mandate]


def constant_columns(covariances: Array, names: Sequence[str]) -> Failures:
    """The replicates that cannot be standardised."""
    constant = np.argwhere(diagonal(covariances) <= 0)
    return {int(at): f"column {names[column]} is constant" for at, column in constant}


def _patched(matrices: Array, failures: Failures) -> Array:
    if failures:
        matrices = matrices.copy()
        matrices[list(failures)] = np.eye(matrices.shape[-1])
    return matrices
