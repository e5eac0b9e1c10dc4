"""What every estimator offers."""

from abc import abstractmethod
from typing import Annotated

from pydantic import Field

from covstab.component import Named, Sweep, unset_sweep
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed, ScatterKind


class Estimator(Named):
    @abstractmethod
    def fit(self, observed: Observed) -> Estimate:
        """Estimate every replicate of the stack. One that has no estimate goes into `failures`."""

    def limit(self, population: Observed) -> Estimate:
        """What the estimates tend to as n grows. Raises `NoSolutionError` if that is unknown."""
        return self.fit(population)

    def seconds(self, n: int, dim: int) -> float:
        """Roughly how long one fit takes on one core, given the sample covariance. It sizes the tasks."""
        return 1e-6 + 5e-9 * dim**2

    def lipschitz(self, matrix: str, dim: int) -> float | None:
        """A proved bound on how far its `covariance` or `precision` moves with the sample covariance."""
        return None

    @property
    def penalty(self) -> float:
        """Estimators are fitted from the largest penalty down, so that each starts from a sparser one."""
        return 0.0

    @property
    def tuning(self) -> str | None:
        """The rule by which each fit chooses its own `lam`, which it then gives in `details["lam"]`."""
        return None

    @property
    def uses_sample_scatter(self) -> bool:
        """Whether it starts from the plain sample scatter. If so, its limit depends on two moments alone."""
        return False

    @property
    def selects_edges(self) -> bool:
        return False

    @property
    def needs_rows(self) -> bool:
        """False if a sample's mean and scatter are enough for a fit."""
        return not self.uses_sample_scatter


class ScatterEstimator(Estimator):
    """An estimator that starts from a scatter matrix, which may be robust, and may let old rows fade."""

    scatter: ScatterKind = Field(
        "sample", description="`rank` is robust to bad cells. `polychoric` is for ordinal items."
    )
    half_life: Sweep[Annotated[float, Field(ge=1, le=1e12)]] = unset_sweep(
        "The age, in rows, at which a row weighs half as much as the last one. Default: equal weights."
    )

    @abstractmethod
    def fit_scatter(self, observed: Observed) -> Estimate:
        """The same as `fit`, where `observed.scatter` is the chosen matrix and `n` the effective rows."""

    def fit(self, observed: Observed) -> Estimate:
        return self.fit_scatter(self.view(observed))

    def view(self, observed: Observed) -> Observed:
        """The rows as this estimator sees them."""
        return observed.fading(self.half_life[0] if self.half_life else None).with_scatter(self.scatter)

    def seconds(self, n: int, dim: int) -> float:
        return super().seconds(n, dim) + self.scatter_seconds(n, dim)

    def scatter_seconds(self, n: int, dim: int) -> float:
        if self.uses_sample_scatter:
            return 0.0
        product = n * dim * (1e-8 + 5e-11 * dim)
        if self.scatter == "sample":
            return product
        repair = 2e-10 * dim**2 * min(dim, n) if 2 * dim > n else 0
        return 2e-5 + product + 4e-8 * n * dim + 3e-8 * dim**2 + repair

    @property
    def uses_sample_scatter(self) -> bool:
        return self.scatter == "sample" and not self.half_life
