"""Contaminations that are chosen against one estimator."""

from abc import abstractmethod

from covstab.arrays import Array
from covstab.estimators.base import Estimator
from covstab.estimators.observed import Observed
from covstab.models.contaminations import Contamination, Coupling
from covstab.models.inputs import Tables
from covstab.models.populations import Population
from covstab.models.streams import Streams


class Aimed(Contamination):
    """A search finds its point for each estimator, n and level. The replicates score it on fresh draws."""

    aimed = True

    @abstractmethod
    def aim(
        self,
        population: Population,
        observed: Observed,
        estimator: Estimator,
        n: int,
        level: float,
        streams: Streams,
    ) -> Array:
        """The point, shaped (dim,). `observed` is the population, and `streams` are the search's own."""

    @abstractmethod
    def couple_to(self, population: Population, point: Array) -> Coupling: ...

    def couple(self, population: Population, tables: Tables) -> Coupling:
        raise TypeError(f"{self.label} has a coupling for each estimator; use couple_to")
