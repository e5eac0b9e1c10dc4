"""Estimators that maximise a penalised or constrained Gaussian likelihood."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from covstab.component import NonNegative, Sweep
from covstab.estimators.base import Estimator
from covstab.estimators.estimate import Estimate, constant_columns
from covstab.estimators.observed import Observed, ScatterKind
from covstab.matrices import scales, unit_diagonal


class Graphical(Estimator):
    lam: Sweep[NonNegative]
    standardize: bool = Field(False, description="Fit the correlation matrix, and scale back.")
    scatter: ScatterKind = Field("sample", description="`rank` fits a robust, rank-based scatter matrix.")

    iterative = True

    @property
    def penalty(self) -> float:
        return self.lam[0]

    @property
    def uses_sample_scatter(self) -> bool:
        return self.scatter == "sample"

    def seconds(self, n: int, dim: int) -> float:
        return 5e-6 + dim**2 * 5e-8 + dim**3 * 5e-10

    def _solve(self, observed: Observed, **options: bool) -> Estimate:
        fits = observed.solve(self.penalty, self.scatter, self.standardize, **options)
        estimate = Estimate.of_fits(observed.mean, fits, observed.names)
        if not self.standardize:
            return estimate
        scatter = observed.scatter_of(self.scatter)
        return estimate.rescaled(scales(scatter), constant_columns(scatter, observed.names))


class Glasso(Graphical):
    """The graphical lasso, CXZ equation (1)."""

    kind: Literal["glasso"]
    lam: Sweep[NonNegative] = Field(description="The l1 penalty. 0 gives the sample precision.")
    penalize_diagonal: bool = Field(True, description="As CXZ and R do. scikit-learn does not.")

    def fit(self, observed: Observed) -> Estimate:
        return self._solve(observed, penalize_diagonal=self.penalize_diagonal)

    def lipschitz(self, matrix: str, dim: int) -> float | None:
        """CXZ Theorem 4.2."""
        plain = self.penalize_diagonal and not self.standardize and self.scatter == "sample"
        return (
            (dim / self.penalty) ** 2 if matrix == "precision" and plain and self.penalty > 1e-100 else None
        )

    @property
    def selects_edges(self) -> bool:
        return self.penalty > 0


class Attractive(Graphical):
    lam: Sweep[NonNegative] = Field([0.0], description="An l1 penalty off the diagonal.")

    def fit(self, observed: Observed) -> Estimate:
        return self._solve(observed, penalize_diagonal=False, attractive=True)

    @property
    def selects_edges(self) -> bool:
        return True


class Mtp2(Attractive):
    """Maximum likelihood with no negative partial correlation, SGJ equation (3)."""

    kind: Literal["mtp2"]


class ThresholdedMtp2(Attractive):
    """The MTP2 precision with its weak edges set to zero, which leaves it a positive definite M-matrix."""

    kind: Literal["thresholded_mtp2"]
    threshold: Sweep[Annotated[float, Field(ge=0, le=1)]] = Field(
        description="The least partial correlation that is kept."
    )

    def fit(self, observed: Observed) -> Estimate:
        full = super().fit(observed)
        kept = (-unit_diagonal(full.precision) >= self.threshold[0]) | np.eye(full.dim, dtype=bool)
        # Taking the precision as a covariance inverts it with the usual check.
        mirror = Estimate(full.mean, np.where(kept, full.precision, 0.0), full.names, full.failures)
        inverse = mirror.covariance, -mirror.log_det
        return Estimate(full.mean, mirror.precision, full.names, mirror.precision_failures, inverse)
