"""The tables of the edge test: the network, its strengths, and what spoiled or lost rows do to them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from covstab.arrays import Array
from covstab.estimators.estimate import Estimate
from covstab.measures.evidence import EdgeTest
from covstab.measures.strengths import least_agreement, order_agreement, strength_interval, strengths, totals
from covstab.models.populations import LocationScale
from covstab.models.sample import Sample
from covstab.models.streams import Streams
from covstab.study.design import Cell
from covstab.study.tasks.saved import Coded
from covstab.study.tasks.scores import Row
from covstab.study.tasks.setting import Setting

DROPPED_SHARES = (0.1, 0.25, 0.5, 0.75)
STABLE_CORRELATION = 0.7
"""As in Epskamp, Borsboom and Fried's coefficient, it must be reached in 95% of the draws."""


class TestedNetwork:
    """The test of a whole file or, for a simulated model, of the clean sample of its first replicate."""

    def __init__(self, setting: Setting, cell: Cell) -> None:
        self._setting = setting
        self._cell = cell
        population, design = setting.population, setting.design
        self._stream_name = f"{design.spec.seed}/{cell.model.stream}"
        self.truth = _true_network(setting)
        if population.rows is None:
            self._rows = population.draw(Streams(design.stream_name(cell)), cell.n).rows[0]
        else:
            self._rows = population.rows
        self._test = EdgeTest(self._rows)
        self.evidence = self._test.evidence

    def tables(self) -> dict[str, Any]:
        of_sample = self._setting.population.rows is None
        if not of_sample and self._cell.n != max(self._setting.design.spec.sample_sizes):
            return {}  # A file's network is the same in all its cells, so it stands once.
        tables = {"network": self._network(), "strengths": self._strengths()}
        if of_sample:
            return tables
        return tables | {"survival": self._survival(), "strength_stability": self._strength_stability()}

    def _network(self) -> dict[str, Any]:
        evidence, names = self.evidence, self._setting.population.names
        low, high = evidence.interval
        columns = {
            "partial_correlation": evidence.partial_correlations,
            "low": low,
            "high": high,
            "p_value": evidence.p_values,
            "q_value": evidence.q_values,
            "trusted": evidence.trusted,
            "given": evidence.given,
            "effective_rows": evidence.effective_rows,
        }
        if self.truth is not None:
            columns |= {"true_partial_correlation": exact_zeros(self.truth), "true_edge": self.truth.edges[0]}
        order = np.lexsort((-np.abs(evidence.partial_correlations), ~evidence.trusted))
        first, second = (ends[order].astype(np.int32) for ends in np.triu_indices(len(names), 1))
        in_order = {column: values[order] for column, values in columns.items()}
        return {"source": Coded(first, names), "target": Coded(second, names), **in_order}

    def _strengths(self) -> dict[str, Any]:
        evidence = self.evidence
        low, high = strength_interval(evidence)
        columns = {
            "strength": strengths(evidence),
            "low": low,
            "high": high,
            "trusted_edges": totals(evidence.trusted.astype(float), evidence.dim).astype(int),
        }
        if self.truth is not None:
            columns["true_strength"] = totals(np.abs(exact_zeros(self.truth)), evidence.dim)
        order = np.argsort(-columns["strength"], kind="stable")
        in_order = {column: values[order] for column, values in columns.items()}
        return {"variable": Coded(order, self._setting.population.names), **in_order}

    def _survival(self) -> Iterator[Row]:
        """An aimed contamination has no rows here, since it is made for one estimator."""
        design, names = self._setting.design, self._setting.population.names
        pairs, draws = np.flatnonzero(self.evidence.trusted), self._affordable_draws(most=20)
        pairs = pairs[np.argsort(-np.abs(self.evidence.partial_correlations[pairs]), kind="stable")]
        first, second = (ends[pairs] for ends in np.triu_indices(len(names), 1))
        for contamination, level, scenario in design.table_scenarios():
            if not (scenario and len(pairs)) or design.scenarios[scenario].aimed:
                continue
            moved, survival = self._under_contamination(scenario, draws)
            for pair, source, target in zip(pairs, first, second, strict=True):
                yield {
                    "contamination": contamination,
                    "level": level,
                    "source": names[source],
                    "target": names[target],
                    "partial_correlation": self.evidence.partial_correlations[pair],
                    "contaminated_partial_correlation": moved[pair],
                    "survival": survival[pair],
                    "survives": survival[pair] >= 0.5,
                    "draws": draws,
                }

    def _under_contamination(self, scenario: int, draws: int) -> tuple[Array, Array]:
        """Each pair's mean partial correlation, and its chance of being trusted with the sign that it had."""
        described, coupling = self._setting.design.scenarios[scenario], self._setting.coupling(scenario)
        assert described.contamination is not None
        clean = self.evidence.partial_correlations
        moves, losses = np.zeros_like(clean), np.zeros_like(clean)
        for draw in range(draws):
            streams = Streams(
                f"{self._stream_name}/survival/{described.contamination.stream}", range(draw, draw + 1)
            )
            spoiled = EdgeTest(
                coupling.spoil(Sample(self._rows[None]), streams)(described.level).rows[0]
            ).evidence
            moves += spoiled.partial_correlations - clean
            losses += ~(spoiled.trusted & (spoiled.partial_correlations * clean > 0))
        chance = coupling.chance(described.level, len(self._rows))
        return clean + chance * moves / draws, 1 - chance * losses / draws

    def _strength_stability(self) -> Iterator[Row]:
        if np.ptp(strengths(self.evidence)) == 0:
            return
        draws, stable = self._affordable_draws(most=100), True
        for dropped in DROPPED_SHARES:
            kept = max(round((1 - dropped) * len(self._rows)), 1)
            streams = Streams(f"{self._stream_name}/dropped/{dropped}", range(draws))
            correlations = order_agreement(self._test, kept, streams)
            low = least_agreement(correlations, self.evidence.dim)
            stable = stable and low >= STABLE_CORRELATION
            yield {
                "dropped": dropped,
                "rows": kept,
                "correlation": correlations.mean(),
                "low": low,
                "stable": stable,
                "draws": draws,
            }

    def _affordable_draws(self, most: int) -> int:
        """Fewer for a large file, where a draw costs more and differs less from the next."""
        n, dim = self._rows.shape
        return int(np.clip(most * 40_000 // (dim * (n + 5 * dim)), 1, most))


def _true_network(setting: Setting) -> Estimate | None:
    """The test sees through each column's margin, so a lognormal's network is that of its logarithms."""
    population, truth = setting.population, setting.truth.exact
    if population.rows is not None:
        return None
    if isinstance(population, LocationScale):
        truth = Estimate(population.location[None], population.dispersion[None], population.names)
    return None if truth.precision_failures else truth


def exact_zeros(fit: Estimate) -> Array:
    """The partial correlations of one fit, without the rounding where it has no edge."""
    return np.where(fit.edges[0], fit.partial_correlations[0], 0.0)
