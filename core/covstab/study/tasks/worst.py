"""A cell's tables on the rows that do most harm."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from covstab.arrays import Array
from covstab.study.design import Cell
from covstab.study.tasks.scores import CellScores, Row
from covstab.study.tasks.setting import Setting


def worst_tables(setting: Setting, cell: Cell, scores: CellScores) -> dict[str, Iterable[Row]]:
    return {"worst_points": list(_aimed_points(setting, scores))}


def _aimed_points(setting: Setting, scores: CellScores) -> Iterator[Row]:
    design, population = setting.design, setting.population
    for contamination, level, scenario in design.table_scenarios():
        for estimator, described in enumerate(design.estimators):
            if (offset := scores.aims.get((scenario, estimator))) is not None:
                key = {"contamination": contamination, "level": level, "estimator": described.label}
                yield from _point_rows(key, offset, population.sd, population.names)


def _point_rows(key: Row, offset: Array, sd: Array, names: Sequence[str]) -> Iterator[Row]:
    """The most involved variable first. The point's sign means nothing, so that one is made positive."""
    sds = np.divide(offset, sd, out=np.zeros(len(sd)), where=sd > 0)
    order = np.argsort(-np.abs(sds), kind="stable")
    sign, total = np.copysign(1, sds[order[0]]), sds @ sds
    for variable in order.tolist():
        yield key | {
            "variable": names[variable],
            "offset": sign * offset[variable],
            "sds": sign * sds[variable],
            "share": sds[variable] ** 2 / total if total else 0.0,
        }
