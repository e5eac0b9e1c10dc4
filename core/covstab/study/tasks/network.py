"""A cell's rows of the tables about graphs: their size and stability, the choice of `lam`, and the edges."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from covstab.arrays import Array
from covstab.estimators.graphical import Graphical
from covstab.measures import evidence, selection
from covstab.measures.brackets import mean_of
from covstab.study.design import Cell
from covstab.study.tasks.scores import CellScores, Row
from covstab.study.tasks.setting import Setting


def network_tables(setting: Setting, cell: Cell, scores: CellScores) -> dict[str, Iterable[Row]]:
    if not setting.design.spec.edges:
        return {}
    estimators = setting.design.estimators
    sparse = [number for number, each in enumerate(estimators) if each.part.selects_edges]
    graphs = {
        (scenario, number): _describe(setting, scores, scenario, number)
        for scenario in range(len(setting.design.scenarios))
        for number in sparse
    }
    paths = defaultdict(list)
    for number in setting.fitting_order:
        if number in sparse:
            paths[estimators[number].part.fingerprint("lam")].append(number)
    choices = [choice for path in paths.values() if len(path) > 1 for choice in _choices(path, graphs)]
    # Along a path only the chosen graphs list their edges: all of them would be millions of rows.
    listed = {path[0] for path in paths.values() if len(path) == 1} | {number for _, number, _ in choices}
    return {
        "graphs": (
            {"contamination": contamination, "level": level, "estimator": estimators[number].label}
            | graphs[scenario, number]
            for contamination, level, scenario in setting.design.table_scenarios()
            for number in sparse
        ),
        "selection": (
            {
                "path": estimators[number].part.label_without("lam"),
                "method": method,
                "estimator": estimators[number].label,
                "lam": graphs[0, number]["lam"],
                "edges": graphs[0, number]["edges"],
                "grid_end": end,
            }
            for method, number, end in choices
        ),
        "edges": (row for number in sorted(listed) for row in _edge_rows(setting, scores, number)),
    }


def _describe(setting: Setting, scores: CellScores, scenario: int, number: int) -> Row:
    estimator, rows = setting.design.estimators[number].part, setting.population.rows
    frequencies, whole = scores.edge_frequencies(scenario, number), setting.limit_fits.get(number)
    edges = overlap = ebic = likelihood = None
    if whole is not None:
        edges, shared = int(whole.edges.sum()), frequencies[whole.edges[0]].sum()
        overlap = float(shared / (edges + frequencies.sum() - shared))
        if rows is not None and scenario == 0:
            ebic = selection.ebic(whole, _whole_scatter(setting, number), len(rows))
    for loss, values in zip(setting.design.losses, scores.losses[scenario, number], strict=True):
        if loss.part.kind == "log_likelihood":
            likelihood = mean_of(values).value
    return {
        "lam": estimator.penalty,
        "edges": edges,
        "mean_edges": float(frequencies.sum()),
        "overlap": overlap,
        "instability": selection.instability(frequencies),
        "ebic": ebic,
        "log_likelihood": likelihood,
    }


def _choices(path: list[int], graphs: dict[tuple[int, int], Row]) -> Iterator[tuple[str, int, str | None]]:
    """Each method's choice on the clean data, and the end of the grid that it sits on, if any."""
    likelihood, ebic, instability = (
        np.array([graphs[0, number][column] for number in path], dtype=float)
        for column in ("log_likelihood", "ebic", "instability")
    )
    places = {
        "likelihood": selection.least(-likelihood),
        "ebic": selection.least(ebic),
        "stars": selection.stars(instability),
    }
    for method, place in places.items():
        if place is not None:
            yield method, path[place], {0: "largest", len(path) - 1: "smallest"}.get(place)


def _edge_rows(setting: Setting, scores: CellScores, number: int) -> Iterator[Row]:
    """The edges of the fit to the whole population, and any that half of the replicates select."""
    design, names = setting.design, setting.population.names
    frequencies = np.array([scores.edge_frequencies(each, number) for each in range(len(design.scenarios))])
    shown = (frequencies >= 0.5).any(axis=0)
    partial = p_values = np.full(frequencies.shape[1], np.nan)
    if (whole := setting.limit_fits.get(number)) is not None:
        shown |= whole.edges[0]
        partial = np.where(whole.edges[0], whole.partial_correlations[0], 0.0)
        if (rows := setting.population.rows) is not None:
            p_values = evidence.edge_p_values(_whole_scatter(setting, number)[0], whole.edges[0], len(rows))
    trusted = evidence.trusted(frequencies, p_values)
    pairs = np.flatnonzero(shown)
    pairs = pairs[np.lexsort((-np.abs(partial[pairs]), -frequencies[0, pairs], ~trusted[pairs]))]
    first, second = np.triu_indices(len(names), 1)
    for contamination, level, scenario in design.table_scenarios():
        for pair in pairs if scenario or len(design.scenarios) == 1 else ():
            yield {
                "contamination": contamination,
                "level": level,
                "estimator": design.estimators[number].label,
                "source": names[first[pair]],
                "target": names[second[pair]],
                "partial_correlation": partial[pair],
                "frequency": frequencies[0, pair],
                "contaminated_frequency": frequencies[scenario, pair] if scenario else None,
                "p_value": p_values[pair],
                "trusted": bool(trusted[pair]),
            }


def _whole_scatter(setting: Setting, number: int) -> Array:
    estimator = setting.design.estimators[number].part
    return setting.observed.scatter_of(estimator.scatter if isinstance(estimator, Graphical) else "sample")
