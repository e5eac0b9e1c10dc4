"""What every estimator offers."""

from abc import abstractmethod
from typing import ClassVar

from covstab.component import Named
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed


class Estimator(Named):
    iterative: ClassVar[bool] = False
    """Whether a fit costs much more than an inverse. It sizes the tasks."""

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
    def revision(self) -> str:
        """Identifies code from outside covstab, whose change must invalidate saved tasks."""
        return ""
