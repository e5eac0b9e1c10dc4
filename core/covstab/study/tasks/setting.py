"""What all replicates of a model share. Each worker works it out once, and keeps the last few."""

from threading import Lock

import numpy as np

from covstab.arrays import Array
from covstab.errors import NoSolutionError
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed
from covstab.lazy import lazy
from covstab.measures.statistics import Statistic
from covstab.measures.truth import Truth
from covstab.measures.worst.aimed import Aimed
from covstab.models.contaminations import Coupling
from covstab.study.design import Cell, Design

_KEPT = 2
_lock = Lock()


class Setting:
    def __init__(self, design: Design, cell: Cell) -> None:
        self.design = design
        self.population = cell.model.part.build(cell.dim, design.tables)
        self.statistics = design.statistics(cell.dim)
        self.labels = [statistic.label for statistic in self.statistics]
        self.truth = Truth(self.population)
        self._couplings: dict[str, Coupling] = {}
        self._fitting = Lock()

    @staticmethod
    def of(design: Design, cell: Cell) -> "Setting":
        recent, key = design.recent_settings, cell.population
        with _lock:
            recent[key] = recent.pop(key) if key in recent else Setting(design, cell)
            if len(recent) > _KEPT:
                del recent[next(iter(recent))]
            return recent[key]

    def coupling(self, scenario: int, point: Array | None = None) -> Coupling:
        """Of the scenario's contamination. An aimed one needs its `point`."""
        contamination = self.design.scenarios[scenario].contamination
        assert contamination is not None
        if isinstance(contamination.part, Aimed):
            assert point is not None
            return contamination.part.couple_to(self.population, point)
        if contamination.identity not in self._couplings:
            self._couplings[contamination.identity] = contamination.part.couple(
                self.population, self.design.tables
            )
        return self._couplings[contamination.identity]

    @lazy
    def observed(self) -> Observed:
        """The population, as an estimator sees it."""
        return self.fresh_observed()

    def fresh_observed(self) -> Observed:
        """The same with no earlier fit to start from, so that no other task bears on the result."""
        return Observed.of_population(self.population, self.design.spec.center)

    @lazy
    def fitting_order(self) -> list[int]:
        estimators = self.design.estimators
        return sorted(range(len(estimators)), key=lambda number: -estimators[number].part.penalty)

    @property
    def limit_fits(self) -> dict[int, Estimate]:
        """Each estimator's limit as n grows, where it has one."""
        with self._fitting:  # Otherwise one thread's fits would start from another's.
            return self._limit_fits

    @lazy
    def _limit_fits(self) -> dict[int, Estimate]:
        limits, exact = {}, self.truth.exact
        for number in self.fitting_order:
            try:
                limit = self.design.estimators[number].part.limit(self.observed)
            except NoSolutionError:
                continue
            if not limit.failures:  # The truth keeps its inverse and eigenvalues, for all that tend to it.
                limits[number] = exact if np.array_equal(limit.covariance, exact.covariance) else limit
        return limits

    @lazy
    def limit_points(self) -> dict[tuple[int, int], Array]:
        """The statistics of those limits, by estimator and statistic."""
        points = {
            (estimator, number): point_of(statistic, limit)
            for estimator, limit in self.limit_fits.items()
            for number, statistic in enumerate(self.statistics)
        }
        return {key: point for key, point in points.items() if not np.isnan(point).any()}


def point_of(statistic: Statistic, single: Estimate) -> Array:
    """The statistic of one estimate, or NaN if it has none."""
    points, failures = statistic.evaluate(single)
    return np.full_like(points[0], np.nan) if failures else points[0]
