"""Estimators that maximise a penalised or constrained Gaussian likelihood."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Discriminator, Field, Tag

from covstab.component import NonNegative, Sweep
from covstab.errors import NoSolutionError
from covstab.estimators.base import ScatterEstimator
from covstab.estimators.estimate import Estimate, constant_columns
from covstab.estimators.observed import Observed
from covstab.matrices import scales, unit_diagonal


def _rule_or_number(lam: Any) -> str:
    return "<rule>" if isinstance(lam, str) and lam.isalpha() else "<number>"


Penalty = Annotated[
    Annotated[NonNegative, Tag("<number>")] | Annotated[Literal["ebic", "cv"], Tag("<rule>")],
    Discriminator(_rule_or_number),
]


class Graphical(ScatterEstimator):
    lam: Sweep[Penalty]
    standardize: bool | None = Field(
        None, description="Fit the correlation matrix, and scale back. Default: where `lam` is tuned."
    )

    leading = ("lam", "standardize")
    attractive: ClassVar[bool] = False

    @property
    def tuning(self) -> str | None:
        return self.lam[0] if isinstance(self.lam[0], str) else None

    @property
    def penalty(self) -> float:
        return 0.0 if isinstance(self.lam[0], str) else self.lam[0]

    @property
    def standardized(self) -> bool:
        return self._resolved("standardize")

    @property
    def penalizes_diagonal(self) -> bool:
        return False

    @property
    def needs_rows(self) -> bool:
        return super().needs_rows or self.tuning == "cv"

    def variants(self) -> Iterator[Self]:
        for variant in super().variants():
            yield variant.model_copy(update={field: variant._resolved(field) for field in self._implied()})

    def fit(self, observed: Observed) -> Estimate:
        if self.tuning and observed.n == np.inf:
            raise NoSolutionError(f"lam: {self.tuning} needs rows")
        return super().fit(observed)

    def fit_scatter(self, observed: Observed) -> Estimate:
        options = {"penalize_diagonal": self.penalizes_diagonal, "attractive": self.attractive}
        if self.tuning:
            from covstab.estimators.tuning import tuned_fit

            estimate = tuned_fit(observed, self.tuning, self.standardized, **options)
        else:
            fits = observed.solve(self.penalty, self.standardized, **options)
            estimate = Estimate.of_fits(observed.mean, fits, observed.names)
        if not self.standardized:
            return estimate
        return estimate.rescaled(scales(observed.scatter), constant_columns(observed.scatter, observed.names))

    def limit(self, population: Observed) -> Estimate:
        """A tuned `lam` tends to 0."""
        if self.tuning:
            return self.model_copy(update={"lam": [0.0]}).limit(population)
        return super().limit(population)

    def seconds(self, n: int, dim: int) -> float:
        fits = {None: 1, "ebic": 15, "cv": 45}[self.tuning]
        seconds = super().seconds(n, dim) + fits * (5e-6 + dim**2 * 9e-8 + dim**3 * 7e-11)
        if self.tuning == "cv":  # The folds together take five scatters of the whole sample.
            seconds += 5 * (self.scatter_seconds(n, dim) + n * dim * (1e-8 + 3e-11 * dim))
        return seconds

    def _implied(self) -> dict[str, bool]:
        """The defaults that depend on `lam`. Tuned, they are qgraph's, under which units do not matter."""
        return {"standardize": self.tuning is not None}

    def _resolved(self, field: str) -> bool:
        given = getattr(self, field)
        return self._implied()[field] if given is None else given

    def _is_default(self, field: str, value: object) -> bool:
        return super()._is_default(field, value) or value == self._implied().get(field)


class Glasso(Graphical):
    """The graphical lasso, CXZ equation (1)."""

    kind: Literal["glasso"]
    lam: Sweep[Penalty] = Field(
        description="The l1 penalty, or `ebic` or `cv` to choose it in each fit. 0 gives the inverse."
    )
    penalize_diagonal: bool | None = Field(
        None, description="As CXZ and R do. scikit-learn and qgraph do not. Default: where `lam` is a number."
    )

    @property
    def penalizes_diagonal(self) -> bool:
        return self._resolved("penalize_diagonal")

    def lipschitz(self, matrix: str, dim: int) -> float | None:
        """CXZ Theorem 4.2."""
        plain = self.penalizes_diagonal and not self.standardized and self.uses_sample_scatter
        if matrix == "precision" and plain and self.penalty > 1e-100:
            return (dim / self.penalty) ** 2
        return None

    @property
    def selects_edges(self) -> bool:
        return self.tuning is not None or self.penalty > 0

    def _implied(self) -> dict[str, bool]:
        return super()._implied() | {"penalize_diagonal": self.tuning is None}


class Attractive(Graphical):
    lam: Sweep[Penalty] = Field(
        [0.0], description="An l1 penalty off the diagonal, or `ebic` or `cv` to choose it in each fit."
    )

    attractive = True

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

    def fit_scatter(self, observed: Observed) -> Estimate:
        full = super().fit_scatter(observed)
        kept = (-unit_diagonal(full.precision) >= self.threshold[0]) | np.eye(full.dim, dtype=bool)
        precision, everywhere = np.where(kept, full.precision, 0.0), np.ones(len(kept), dtype=bool)
        estimate = Estimate.of_either(full.mean, precision, everywhere, full.names, full.failures)
        estimate.details = full.details
        return estimate
