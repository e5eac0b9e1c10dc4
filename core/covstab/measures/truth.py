"""What the estimates of a model are scored against."""

from math import log, sqrt
from typing import Literal

import numpy as np

from covstab.errors import NoSolutionError
from covstab.estimators.estimate import NO_EDGE, Estimate
from covstab.lazy import lazy
from covstab.matrices import above_diagonal, unit_diagonal
from covstab.models.populations import Population

Target = Literal["truth", "attractive", "correlation"]


class Truth:
    """A population's covariance and its relatives, each as a stack of one estimate."""

    def __init__(self, population: Population) -> None:
        self.exact = Estimate(population.mean[None], population.true_covariance[None], population.names)

    @lazy
    def attractive(self) -> Estimate:
        """The nearest model with no negative partial correlation, SGJ Theorem 7."""
        from covstab.solvers import solve_stack

        fits = solve_stack(self.exact.covariance, 0.0, attractive=True, names=self.exact.names)
        return Estimate.of_fits(self.exact.mean, fits, self.exact.names)

    def target(self, target: Target, needs_precision: bool = False) -> Estimate:
        """Raises `NoSolutionError` where the target does not exist."""
        found = self.attractive if target == "attractive" else self.exact
        found = found.correlation if target == "correlation" else found
        if failures := (found.precision_failures if needs_precision else found.failures):
            raise NoSolutionError(f"the model itself has no such target: {failures[0]}")
        return found

    def gamma(self, target: Target = "truth") -> float:
        """SGJ (8): one over the gap between the largest correlation and 1, and never below 1."""
        largest = above_diagonal(unit_diagonal(self.target(target).covariance)).max(initial=0.0)
        return 1 / (1 - largest) if largest < 1 else np.nan

    def mtp2_bound(self, target: Target, n: int) -> float | None:
        """SGJ Theorems 1 and 7 with the corrected condition, for Gaussian rows of known mean 0.

        The symmetrized Stein loss of MTP2 is below this with probability at least 1 - 2 / dim^2.
        """
        dim = self.exact.dim
        if target == "correlation" or dim < 2 or self.exact.precision_failures:
            return None
        if target == "truth" and self.exact.partial_correlations.min() < -NO_EDGE:
            return None
        gamma = self.gamma(target)
        return 28 * gamma * sqrt(2 * log(dim) / n) if n >= 576 * gamma**2 * log(dim) else None
