"""All the small results of one cell, put back together."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from covstab.arrays import Array
from covstab.measures.brackets import Measured, bracket, pooled
from covstab.measures.input_distance import InputDistance
from covstab.study.tasks.saved import unpack
from covstab.study.tasks.setting import Setting

Row = dict[str, Any]
"""One row of a table, by column."""


class CellScores:
    """Arrays are shaped (scenario, estimator, measure, replicate), with NaN for a failure."""

    def __init__(
        self, setting: Setting, blocks: Sequence[bytes], transports: Sequence[bytes], inputs: Sequence[bytes]
    ) -> None:
        design = setting.design
        fits, count = (len(design.scenarios), len(design.estimators)), design.spec.replications
        self.replications = count
        self._setting = setting
        self.losses = np.empty((*fits, len(design.losses), count))
        self.scalars = np.empty((*fits, len(setting.statistics), count))
        self.limit_distances = np.empty_like(self.scalars)
        self.moment_errors = np.empty((2, count))
        self.graphs = np.zeros(fits)
        self.failures: Counter[tuple[int, int, str, str]] = Counter()
        self.first_failures: dict[tuple[int, int, str, str], int] = {}
        self._pairs = setting.population.dim * (setting.population.dim - 1) // 2
        self._edges: defaultdict[tuple[int, int], list[Array]] = defaultdict(list)
        for block in blocks:
            self._add_block(block)
        self._batches: defaultdict[tuple[int, ...], list[Array]] = defaultdict(list)
        for transport in transports:
            for row in unpack(transport)[1]["batches"]:
                self._batches[tuple(map(int, row[:3]))].append(row[3:])
        self.inputs = [InputDistance(), *(InputDistance(*unpack(saved)[0]) for saved in inputs)]

    def bracket(self, scenario: int, estimator: int, statistic: int) -> tuple[Measured, Measured]:
        """The upper and lower estimate of a statistic's distance."""
        if self._setting.statistics[statistic].size(self._setting.population.dim) == 1:
            clean, spoiled = self.scalars[[0, scenario], estimator, statistic]
            return bracket(clean[:, None], spoiled[:, None], [slice(None)])
        batches = np.array(self._batches[scenario, estimator, statistic])
        return pooled(batches[:, :3]), pooled(batches[:, 3:])

    def input_distance(self, scenario: int, estimator: int) -> InputDistance:
        return self.inputs[scenario]

    def edge_frequencies(self, scenario: int, estimator: int) -> Array:
        """For each pair of variables, the share of the fitted graphs that join it."""
        pairs, counts = np.vstack([np.empty((0, 2), dtype=int), *self._edges[scenario, estimator]]).T
        return np.bincount(pairs, counts, self._pairs) / self.graphs[scenario, estimator]

    def _add_block(self, saved: bytes) -> None:
        facts, arrays = unpack(saved)
        scenarios, replicates = slice(*facts["scenarios"]), slice(*facts["replicates"])
        self.losses[scenarios, ..., replicates] = arrays["losses"]
        self.scalars[scenarios, ..., replicates] = arrays["scalars"]
        self.limit_distances[scenarios, ..., replicates] = arrays["limit_distances"]
        if scenarios.start == 0 and arrays["moment_errors"].size:
            self.moment_errors[:, replicates] = arrays["moment_errors"]
        self.graphs[scenarios] += arrays["graphs"]
        for scenario, estimator, measure, reason, count, first in facts["failures"]:
            self.failures[scenario, estimator, measure, reason] += count
            self.first_failures.setdefault((scenario, estimator, measure, reason), first)
        edges = arrays["edges"]
        for own in np.split(edges, 1 + np.flatnonzero(np.diff(edges[:, :2], axis=0).any(axis=1))):
            if len(own):
                self._edges[int(own[0, 0]), int(own[0, 1])].append(own[:, 2:])
