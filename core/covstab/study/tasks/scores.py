"""All the small results of one cell, put back together."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from covstab.arrays import Array
from covstab.measures.brackets import Measured, bracket, pooled
from covstab.measures.input_distance import InputDistance
from covstab.study.design import Design
from covstab.study.tasks.contaminating import Aims
from covstab.study.tasks.saved import unpack
from covstab.study.tasks.setting import Setting

Row = dict[str, Any]
"""One row of a table, by column."""


class CellLosses:
    """`losses` is shaped (scenario, estimator, loss, replicate), with NaN for a failure.

    A rare scenario is drawn given that something is spoiled, which has the chance `chances[scenario]`. The
    loss of a replicate is then the mean of that loss and the clean one, weighted by their chances.
    """

    def __init__(self, design: Design, replications: int, saved: Iterable[bytes]) -> None:
        self.replications = replications
        self.losses = np.empty(
            (len(design.scenarios), len(design.estimators), len(design.losses), replications)
        )
        self.chances = np.ones(len(design.scenarios))
        self.details: dict[tuple[int, int, str], Array] = {}
        """By scenario, estimator and name, as they were drawn. The first axis is the replicate."""
        for facts, arrays in map(unpack, saved):
            self._add(facts, arrays)
        self._link_chained_losses(design)
        self._mix(self.losses)

    def mixed(self, clean: Array, spoiled: Array, scenario: int) -> Array:
        chance = self.chances[scenario]
        return spoiled if chance == 1 else (1 - chance) * clean + chance * spoiled

    def _mix(self, by_scenario: Array) -> None:
        for scenario in np.flatnonzero(self.chances < 1).tolist():
            by_scenario[scenario] = self.mixed(by_scenario[0], by_scenario[scenario], scenario)

    def _add(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        if facts["kind"] != "block":
            return
        scenarios, replicates = slice(*facts["scenarios"]), slice(*facts["replicates"])
        self.losses[scenarios, ..., replicates] = arrays["losses"]
        self.chances[scenarios] = arrays["chances"]
        for index, (scenario, estimator, name) in enumerate(facts["details"]):
            values, key = arrays[f"detail {index}"], (scenario, estimator, name)
            if key not in self.details:
                self.details[key] = np.full((self.replications, *values.shape[1:]), np.nan)
            self.details[key][replicates] = values

    def _link_chained_losses(self, design: Design) -> None:
        """Such a loss needs the replicate before, which may have been in another block."""
        for index, loss in enumerate(design.losses):
            if not loss.part.chained:
                continue
            prefix, by_fit = f"{loss.label}/", defaultdict[tuple[int, int], dict[str, Array]](dict)
            for (scenario, estimator, name), values in self.details.items():
                if name.startswith(prefix):
                    by_fit[scenario, estimator][name.removeprefix(prefix)] = values
            for (scenario, estimator), details in by_fit.items():
                self.losses[scenario, estimator, index] = loss.part.link(details)


class CellScores(CellLosses):
    """`scalars` and `limit_distances` are shaped like the losses. `scalars` are as they were drawn."""

    def __init__(self, setting: Setting, replications: int, saved: Iterable[bytes]) -> None:
        design, dim = setting.design, setting.population.dim
        fits = len(design.scenarios), len(design.estimators)
        self.scalars = np.empty((*fits, len(setting.statistics), replications))
        self.limit_distances = np.empty_like(self.scalars)
        self.moment_errors = np.empty((2, replications if setting.statistics else 0))
        self.graphs = np.zeros(fits)
        self.failures: Counter[tuple[int, int, str, str]] = Counter()
        self.first_failures: dict[tuple[int, int, str, str], int] = {}
        self.aims: Aims = {}
        self.sensitivities: dict[int, Array] = {}
        self._is_scalar = [statistic.size(dim) == 1 for statistic in setting.statistics]
        self._pairs = dim * (dim - 1) // 2
        self._edges: defaultdict[tuple[int, int], list[Array]] = defaultdict(list)
        self._batches: defaultdict[tuple[int, ...], list[Array]] = defaultdict(list)
        self._inputs: dict[tuple[int, int | None], InputDistance] = {(0, None): InputDistance()}
        super().__init__(design, replications, saved)
        self._mix(self.limit_distances)

    def bracket(self, scenario: int, estimator: int, statistic: int) -> tuple[Measured, Measured]:
        """The upper and lower estimate of a statistic's distance.

        The distance depends on the difference of the two laws alone, so a scenario's chance multiplies it.
        """
        if self._is_scalar[statistic]:
            clean, spoiled = self.scalars[[0, scenario], estimator, statistic]
            upper, lower = bracket(clean[:, None], spoiled[:, None], [slice(None)])
        else:
            batches = np.array(self._batches[scenario, estimator, statistic])
            upper, lower = pooled(batches[:, :3]), pooled(batches[:, 3:])
        chance = float(self.chances[scenario])
        return _scaled(upper, chance), _scaled(lower, chance)

    def input_distance(self, scenario: int, estimator: int) -> InputDistance:
        return self._inputs[scenario, estimator if (scenario, estimator) in self.aims else None]

    def edge_frequencies(self, scenario: int, estimator: int) -> Array:
        """For each pair of variables, the share of the fitted graphs that join it."""
        pairs, counts = np.vstack([np.empty((0, 2), dtype=int), *self._edges[scenario, estimator]]).T
        drawn = np.bincount(pairs, counts, self._pairs) / self.graphs[scenario, estimator]
        if self.chances[scenario] == 1:
            return drawn
        return self.mixed(self.edge_frequencies(0, estimator), drawn, scenario)

    def _add(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        super()._add(facts, arrays)
        for row in arrays.get("batches", ()):
            self._batches[tuple(map(int, row[:3]))].append(row[3:])
        if facts["kind"] == "block":
            self._add_block(facts, arrays)
        elif facts["kind"] == "aim":
            self.aims[facts["scenario"], facts["estimator"]] = arrays["point"]
        elif facts["kind"] == "sensitivity":
            self.sensitivities.update(enumerate(arrays["values"], facts["first"]))
        elif facts["kind"] == "input":
            self._inputs[facts["scenario"], facts["estimator"]] = InputDistance(*facts["distance"])

    def _add_block(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        scenarios, replicates = slice(*facts["scenarios"]), slice(*facts["replicates"])
        self.scalars[scenarios, ..., replicates] = arrays["scalars"]
        self.limit_distances[scenarios, ..., replicates] = arrays["limit_distances"]
        if scenarios.start == 0 and arrays["moment_errors"].size:
            self.moment_errors[:, replicates] = arrays["moment_errors"]
        self.graphs[scenarios] += arrays["graphs"]
        for scenario, estimator, measure, reason, count, first in facts["failures"]:
            self.failures[scenario, estimator, measure, reason] += count
            self.first_failures.setdefault((scenario, estimator, measure, reason), first)
        edges = arrays["edges"]
        changes = np.flatnonzero(np.diff(edges[:, :2], axis=0).any(axis=1))
        for own in np.split(edges, changes + 1):
            if len(own):
                self._edges[int(own[0, 0]), int(own[0, 1])].append(own[:, 2:])


def _scaled(measured: Measured, factor: float) -> Measured:
    return Measured(factor * measured.value, factor**2 * measured.variance, measured.replicates)
