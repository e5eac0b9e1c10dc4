"""The last tasks of a cell: its rows of every table."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covstab.measures.brackets import mean_of
from covstab.study.design import Design
from covstab.study.tasks.accuracy import accuracy_tables
from covstab.study.tasks.network import network_tables
from covstab.study.tasks.saved import Coded, pack
from covstab.study.tasks.scores import CellScores, Row
from covstab.study.tasks.setting import Setting
from covstab.study.tasks.stability import stability_tables

Tables = dict[str, Iterable[Row] | Mapping[str, Any]]
"""By name: the rows of a table, or its columns."""


@np.errstate(all="ignore")
def run_summary(
    design: Design, cell_index: int, replications: int, blocks: list[str], *saved: bytes
) -> tuple[bytes, None]:
    """The losses of single replicates stay in the `blocks`, whose keys it passes on."""
    cell = design.cells[cell_index]
    setting = Setting.of(design, cell)
    scores = CellScores(setting, replications, saved)
    tables: Tables = {**accuracy_tables(setting, cell, scores), **stability_tables(setting, cell, scores)}
    if tuning := list(_tuning_rows(design, scores)):
        tables["tuning"] = tuning
    return _packed(tables, replications=replications, blocks=blocks), None


@np.errstate(all="ignore")
def run_graph_summary(
    design: Design, cell_index: int, replications: int, *saved: bytes
) -> tuple[bytes, None]:
    """A task of its own, since on a wide file it takes about as long as the other tables."""
    cell = design.cells[cell_index]
    setting = Setting.of(design, cell)
    return _packed({**network_tables(setting, cell, CellScores(setting, replications, saved))}), None


def _packed(tables: Tables, **facts: object) -> bytes:
    listed: dict[str, dict[str, Any]] = {}
    arrays: dict[str, NDArray[Any]] = {}
    for table, content in tables.items():
        listed[table] = {}
        for column, values in _by_column(content).items():
            if isinstance(values, Coded):
                listed[table][column], arrays[f"{table}/{column}"] = list(values.texts), values.codes
            elif isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
                listed[table][column], arrays[f"{table}/{column}"] = None, values
            else:
                listed[table][column] = list(values)
    return pack({"tables": listed, **facts}, **arrays)


def _by_column(content: Iterable[Row] | Mapping[str, Any]) -> Mapping[str, Any]:
    if isinstance(content, Mapping):
        return content
    rows = list(content)
    return {column: [row[column] for row in rows] for column in rows[0]} if rows else {}


def _tuning_rows(design: Design, scores: CellScores) -> Iterator[Row]:
    """The `lam` that each estimator chose, over the replicates in which it chose one."""
    for contamination, level, scenario in design.table_scenarios():
        for estimator, described in enumerate(design.estimators):
            chosen = scores.details.get((scenario, estimator, "lam"))
            if chosen is None or np.isnan(chosen).all():
                continue
            least, low, median, high, most = np.nanquantile(chosen, [0, 0.25, 0.5, 0.75, 1])
            average = mean_of(chosen)
            yield {
                "contamination": contamination,
                "level": level,
                "estimator": described.label,
                "lam": average.value,
                "se": average.se,
                "least": least,
                "lower_quartile": low,
                "median": median,
                "upper_quartile": high,
                "most": most,
            }
