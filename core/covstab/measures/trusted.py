"""The edge test as an estimator, so that a study can measure what it finds."""

from typing import Literal

import numpy as np

from covstab.arrays import Array
from covstab.errors import NoSolutionError
from covstab.estimators.base import Estimator
from covstab.estimators.definite import semidefinite
from covstab.estimators.estimate import Estimate, constant_columns
from covstab.estimators.observed import Observed
from covstab.matrices import scales
from covstab.measures.evidence import EdgeTest, pair_matrix

_FORBIDDEN = 2.0
"""No two correlations differ by as much, so this penalty keeps a pair at zero."""


class TrustedEdges(Estimator):
    """The latent correlations of greatest likelihood with the trusted edges alone, scaled to the columns."""

    kind: Literal["trusted_edges"]

    def fit(self, observed: Observed) -> Estimate:
        from covstab.solvers import solve_stack

        fits = []
        for rows in observed.rows:
            correlation, penalty = _problem(rows)
            fits.append(solve_stack(correlation[None], penalty, names=observed.names))
        failures = {at: fit.failures[0] for at, fit in enumerate(fits) if fit.failures}
        covariance, precision, log_det = (
            np.concatenate([getattr(fit, part) for fit in fits])
            for part in ("covariance", "precision", "log_det")
        )
        estimate = Estimate(observed.mean, covariance, observed.names, failures, (precision, log_det))
        return estimate.rescaled(scales(observed.scatter), constant_columns(observed.scatter, observed.names))

    def limit(self, population: Observed) -> Estimate:
        raise NoSolutionError("the edge test needs rows, so its limit is unknown")

    def seconds(self, n: int, dim: int) -> float:
        return 1e-3 + 1.5e-7 * n * dim + 4e-9 * n * dim**2 + 1e-6 * dim**2

    @property
    def selects_edges(self) -> bool:
        return True


def _problem(rows: Array) -> tuple[Array, Array]:
    """The matrix to fit, and the penalty on each of its entries."""
    dim = rows.shape[1]
    if dim == 1:
        return np.ones((1, 1)), np.zeros((1, 1))
    test = EdgeTest(rows)
    return semidefinite(test.latent.correlation), pair_matrix(_FORBIDDEN * ~test.evidence.trusted, dim)
