"""A cell's tables about graphs. Here are those of the estimators: their size, their `lam` and their edges."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from covstab.estimators.base import ScatterEstimator
from covstab.estimators.criteria import ebic
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed
from covstab.lazy import lazy
from covstab.measures import selection
from covstab.measures.brackets import mean_of
from covstab.models.sample import Sample
from covstab.study.design import Cell
from covstab.study.tasks.recommended import whole_fit
from covstab.study.tasks.scores import CellScores, Row
from covstab.study.tasks.setting import Setting
from covstab.study.tasks.tested import TestedNetwork, exact_zeros

Choice = tuple[str, int, str | None]
"""A method, the estimator that it chose, and the end of the grid that the choice sits on, if any."""


def network_tables(setting: Setting, cell: Cell, scores: CellScores) -> dict[str, Any]:
    graphs = _Graphs(setting, scores)
    tables = {"graphs": graphs.sizes(), "selection": graphs.choices(), "edges": []}
    if cell.dim == 1:
        return tables
    tested = TestedNetwork(setting, cell)
    return tables | {"edges": graphs.edges(tested)} | tested.tables()


class _Graphs:
    """Those of the estimators that select edges."""

    def __init__(self, setting: Setting, scores: CellScores) -> None:
        self._setting = setting
        self._scores = scores
        self._estimators = setting.design.estimators
        sparse = [index for index, each in enumerate(self._estimators) if each.part.selects_edges]
        self._whole = {index: self._whole_fit(index) for index in sparse}
        self._described = {
            (scenario, index): self._describe(scenario, index)
            for scenario in range(len(setting.design.scenarios))
            for index in sparse
        }
        paths = defaultdict(list)
        for index in setting.fitting_order:
            if index in sparse and not self._estimators[index].part.tuning:
                paths[self._estimators[index].part.fingerprint("lam")].append(index)
        grids = [path for path in paths.values() if len(path) > 1]
        self._choices = [choice for path in grids for choice in self._choose(path)]
        self._choices += [
            (rule, index, None) for index in sparse if (rule := self._estimators[index].part.tuning)
        ]
        # Along a grid only the chosen graphs list their edges: all of them would be millions of rows.
        self._listed = sorted(set(sparse).difference(*grids) | {index for _, index, _ in self._choices})

    def sizes(self) -> Iterator[Row]:
        for contamination, level, scenario in self._setting.design.table_scenarios():
            for index in self._whole:
                key = {
                    "contamination": contamination,
                    "level": level,
                    "estimator": self._estimators[index].label,
                }
                yield key | self._described[scenario, index]

    def choices(self) -> Iterator[Row]:
        for method, index, end in self._choices:
            yield {
                "path": self._estimators[index].part.label_without("lam"),
                "method": method,
                "estimator": self._estimators[index].label,
                "lam": self._described[0, index]["lam"],
                "edges": self._described[0, index]["edges"],
                "grid_end": end,
            }

    def edges(self, tested: TestedNetwork) -> Iterator[Row]:
        for index in self._listed:
            yield from self._edges_of(index, tested)

    @lazy
    def _file(self) -> Observed:
        population = self._setting.population
        assert population.rows is not None
        return Observed.of_sample(
            Sample(population.rows[None]), self._setting.design.spec.center, population.names
        )

    def _whole_fit(self, index: int) -> Estimate | None:
        """To a whole file, or else the limit as n grows. A tuned `lam` would only repeat the truth."""
        if self._setting.population.rows is None:
            return None if self._estimators[index].part.tuning else self._setting.limit_fits.get(index)
        fit = whole_fit(self._setting, index)
        return None if fit.precision_failures else fit

    def _describe(self, scenario: int, index: int) -> Row:
        frequencies, whole = self._scores.edge_frequencies(scenario, index), self._whole[index]
        likelihood = None
        for loss, values in zip(
            self._setting.design.losses, self._scores.losses[scenario, index], strict=True
        ):
            if loss.part.kind == "log_likelihood":
                likelihood = mean_of(values).value
        return {
            "lam": self._lam(index),
            "edges": None if whole is None else int(whole.edges.sum()),
            "mean_edges": float(frequencies.sum()),
            "overlap": None if whole is None else selection.overlap(frequencies, whole.edges[0]),
            "instability": selection.instability(frequencies),
            "ebic": self._ebic(index) if scenario == 0 else None,
            "log_likelihood": likelihood,
        }

    def _lam(self, index: int) -> float | None:
        """Where it is tuned: the choice on the whole file, or else the median of the clean replicates'."""
        estimator, whole = self._estimators[index].part, self._whole[index]
        if not estimator.tuning:
            return estimator.penalty
        if whole is not None:
            return float(whole.details["lam"][0])
        chosen = self._scores.details[0, index, "lam"]
        return None if np.isnan(chosen).all() else float(np.nanmedian(chosen))

    def _ebic(self, index: int) -> float | None:
        estimator, whole = self._estimators[index].part, self._whole[index]
        if (
            whole is None
            or self._setting.population.rows is None
            or not isinstance(estimator, ScatterEstimator)
        ):
            return None
        seen = estimator.view(self._file)
        return float(ebic(whole.precision, whole.log_det, seen.scatter, seen.n)[0])

    def _choose(self, path: list[int]) -> Iterator[Choice]:
        """By each method, on the clean data."""
        likelihood, criterion, instability = (
            np.array([self._described[0, index][column] for index in path], dtype=float)
            for column in ("log_likelihood", "ebic", "instability")
        )
        places = {
            "likelihood": selection.least(-likelihood),
            "ebic": selection.least(criterion),
            "stars": selection.stars(instability),
        }
        for method, place in places.items():
            if place is not None:
                yield method, path[place], {0: "largest", len(path) - 1: "smallest"}.get(place)

    def _edges_of(self, index: int, tested: TestedNetwork) -> Iterator[Row]:
        """The edges of the whole fit, and any that half of the replicates select."""
        design, names, evidence = self._setting.design, self._setting.population.names, tested.evidence
        scenarios = range(len(design.scenarios))
        frequencies = np.array([self._scores.edge_frequencies(scenario, index) for scenario in scenarios])
        shown, partial = (frequencies >= 0.5).any(axis=0), np.full(frequencies.shape[1], np.nan)
        if (whole := self._whole[index]) is not None:
            shown |= whole.edges[0]
            partial = exact_zeros(whole)
        pairs = np.flatnonzero(shown)
        pairs = pairs[np.lexsort((-np.abs(partial[pairs]), -frequencies[0, pairs], ~evidence.trusted[pairs]))]
        first, second = np.triu_indices(len(names), 1)
        for contamination, level, scenario in design.table_scenarios():
            if scenario == 0 and len(scenarios) > 1:
                continue  # The clean frequency is in every row.
            for pair in pairs:
                yield {
                    "contamination": contamination,
                    "level": level,
                    "estimator": self._estimators[index].label,
                    "source": names[first[pair]],
                    "target": names[second[pair]],
                    "partial_correlation": partial[pair],
                    "frequency": frequencies[0, pair],
                    "contaminated_frequency": frequencies[scenario, pair] if scenario else None,
                    "p_value": evidence.p_values[pair],
                    "trusted": evidence.trusted[pair],
                    "true_edge": None if tested.truth is None else tested.truth.edges[0, pair],
                }
