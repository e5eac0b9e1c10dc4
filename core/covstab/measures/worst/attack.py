"""The problem that the searches for a worst row share."""

from dataclasses import dataclass

from covstab.estimators.observed import Observed
from covstab.lazy import lazy
from covstab.measures.losses.base import Reference
from covstab.measures.truth import Truth
from covstab.measures.worst.ellipsoid import Ellipsoid
from covstab.measures.worst.harms import Measure
from covstab.models.populations import Population
from covstab.models.sample import Sample
from covstab.models.streams import Streams


@dataclass(frozen=True)
class Attack:
    """Some of n rows are to be replaced by the mean plus or minus one offset from within the ellipsoid."""

    population: Population
    observed: Observed
    """The population, as an estimator sees it."""
    ellipsoid: Ellipsoid
    measure: Measure
    n: int
    level: float
    streams: Streams

    @property
    def share(self) -> float:
        """Of the rows, in a sample that has any replaced."""
        return max(self.level, 1 / self.n)

    @property
    def replaced(self) -> int:
        return round(self.share * self.n)

    def reference(self, clean: Sample) -> Reference:
        return Reference.of(self.truth, self.population, clean, self.observed.center)

    @lazy
    def truth(self) -> Truth:
        return Truth(self.population)
