"""What a block of replicates scored, as it is collected and saved."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from covstab.arrays import Array
from covstab.errors import NoSolutionError
from covstab.estimators.estimate import Estimate, Failures
from covstab.estimators.observed import Observed
from covstab.matrices import inner
from covstab.measures.losses.base import Reference
from covstab.study.tasks.contaminating import Aims
from covstab.study.tasks.saved import pack
from covstab.study.tasks.setting import Setting

Points = dict[tuple[int, int, int], Array]
"""The samples of vector statistics, shaped (replicates, size), by scenario, estimator and statistic."""
Comparison = tuple[float, ...]
"""A scenario, an estimator and a statistic, and then the upper and the lower `Measured` of one batch."""


@dataclass(frozen=True)
class Block:
    """Some replicates of a cell, under some of its scenarios."""

    cell: int
    replicates: range
    scenarios: range


class Record:
    """The numbers of a block, shaped (scenario, estimator, measure, replicate). NaN marks a failure."""

    def __init__(self, setting: Setting, block: Block) -> None:
        self.setting = setting
        self._block = block
        design, count = setting.design, len(block.replicates)
        fits = len(block.scenarios), len(design.estimators)
        self._losses = np.full((*fits, len(design.losses), count), np.nan)
        self._scalars = np.full((*fits, len(setting.statistics), count), np.nan)
        self._limit_distances = self._scalars.copy()
        self._moment_errors = np.zeros((2, count if setting.statistics else 0))
        self._failures: Counter[tuple[int, int, str, str]] = Counter()
        self._first_failures: dict[tuple[int, int, str, str], int] = {}
        self._edges: dict[tuple[int, int], Array] = {}
        self._graphs = np.zeros(fits, dtype=np.int64)
        self._chances = np.ones(len(block.scenarios))
        self._details: dict[tuple[int, int, str], Array] = {}
        self.collect_points(range(0))

    def collect_points(self, replicates: range) -> None:
        """Drop the samples that are held, and hold those of these replicates as they are added."""
        self.points: Points = {}
        self._pointed = replicates

    def add_chances(self, n: int, aims: Aims) -> None:
        for row, scenario in enumerate(self._block.scenarios):
            if scenario > 0:
                coupling = self.setting.coupling(scenario, aims.get((scenario, 0)))
                self._chances[row] = coupling.chance(self.setting.design.scenarios[scenario].level, n)

    def add_moment_errors(self, replicates: range, clean: Observed) -> None:
        """How far the clean sample's moments are from the population's, for `limit_bound`."""
        place = _place(replicates, self._block.replicates)
        error = clean.scatter - self.setting.observed.scatter
        self._moment_errors[0, place] = np.sqrt(inner(error, error))
        self._moment_errors[1, place] = _norm(clean.mean - self.setting.observed.mean)

    def add(
        self, scenario: int, estimator: int, replicates: range, estimate: Estimate, reference: Reference
    ) -> None:
        design, row = self.setting.design, scenario - self._block.scenarios.start
        place = _place(replicates, self._block.replicates)
        details = dict(estimate.details)
        for index, loss in enumerate(design.losses):
            try:
                values, failures = loss.part.score(estimate, reference)
                own = loss.part.details(estimate, reference)
            except NoSolutionError as error:
                values, own = np.zeros(len(replicates)), {}
                failures = dict.fromkeys(range(len(values)), str(error))
            self._blank(values, failures, (scenario, estimator, loss.label), replicates)
            self._losses[row, estimator, index, place] = values
            details |= {f"{loss.label}/{name}": values for name, values in own.items()}
        for name, values in details.items():
            key = scenario, estimator, name
            if key not in self._details:
                self._details[key] = np.full((len(self._block.replicates), *values.shape[1:]), np.nan)
            self._details[key][place] = values
        self._add_statistics(scenario, estimator, replicates, estimate)
        if design.spec.edges and design.estimators[estimator].part.selects_edges:
            # A failed fit holds the identity, so it selects nothing.
            self._edges[row, estimator] = self._edges.get((row, estimator), 0) + estimate.edges.sum(axis=0)
            self._graphs[row, estimator] += len(estimate.mean) - len(estimate.precision_failures)

    def _add_statistics(self, scenario: int, estimator: int, replicates: range, estimate: Estimate) -> None:
        setting, row = self.setting, scenario - self._block.scenarios.start
        place = _place(replicates, self._block.replicates)
        for index, (statistic, label) in enumerate(zip(setting.statistics, setting.labels, strict=True)):
            points, failures = statistic.evaluate(estimate)
            self._blank(points, failures, (scenario, estimator, label), replicates)
            # A vector's first entry stands in for it here, and shows whether it exists.
            self._scalars[row, estimator, index, place] = points[:, 0]
            if (limit := setting.limit_points.get((estimator, index))) is not None:
                gaps = points - limit
                distances = sum(_norm(gaps[:, part]) for part in statistic.parts(estimate.dim))
                self._limit_distances[row, estimator, index, place] = distances
            if points.shape[1] > 1 and len(setting.design.scenarios) > 1:
                key = scenario, estimator, index
                if key not in self.points:
                    self.points[key] = np.empty((len(self._pointed), points.shape[1]))
                self.points[key][_place(replicates, self._pointed)] = points

    def _blank(
        self, values: Array, failures: Failures, where: tuple[int, int, str], replicates: range
    ) -> None:
        """Set the values of failed replicates to NaN, and count them by reason."""
        first = values if values.ndim == 1 else values[:, 0]
        overflowed = dict.fromkeys(np.flatnonzero(~np.isfinite(first)).tolist(), "the value is not finite")
        for at, reason in sorted((overflowed | failures).items()):
            values[at] = np.nan
            self._failures[*where, reason] += 1
            self._first_failures.setdefault((*where, reason), replicates[at])

    def saved(self, batches: list[Comparison]) -> bytes:
        edges = [np.empty((0, 4), dtype=np.int32)]
        for (row, estimator), counts in self._edges.items():
            pairs = np.flatnonzero(counts)
            columns = np.broadcast_arrays(self._block.scenarios[row], estimator, pairs, counts[pairs])
            edges.append(np.column_stack(columns).astype(np.int32))
        return pack(
            {
                "kind": "block",
                "details": list(self._details),
                "replicates": [self._block.replicates.start, self._block.replicates.stop],
                "scenarios": [self._block.scenarios.start, self._block.scenarios.stop],
                "failures": [
                    [*key, count, self._first_failures[key]] for key, count in self._failures.items()
                ],
            },
            losses=self._losses,
            scalars=self._scalars,
            limit_distances=self._limit_distances,
            moment_errors=self._moment_errors,
            graphs=self._graphs,
            edges=np.vstack(edges),
            chances=self._chances,
            batches=np.array(batches),
            **{f"detail {index}": values for index, values in enumerate(self._details.values())},
        )


def _place(some: range, among: range) -> slice:
    return slice(some.start - among.start, some.stop - among.start)


def _norm(rows: Array) -> Array:
    return np.sqrt(np.vecdot(rows, rows))
