"""A cell's tables on the rows that do most harm."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from covstab.arrays import Array
from covstab.errors import NoSolutionError
from covstab.estimators.observed import Observed
from covstab.measures.statistics import WholeMatrix
from covstab.measures.worst.harms import stand_in
from covstab.measures.worst.influence import influential_rows
from covstab.measures.worst.of_sample import LEVEL, MAX_DIM, worst_case
from covstab.measures.worst.search import with_lam_held
from covstab.models.held_out import Split
from covstab.models.sample import Sample
from covstab.models.streams import Streams
from covstab.study.design import Cell
from covstab.study.tasks.recommended import Recommended, recommended_fit
from covstab.study.tasks.scores import CellScores, Row
from covstab.study.tasks.setting import Setting

OF_RECOMMENDATION = "worst rows for the recommendation"


def worst_tables(setting: Setting, cell: Cell, scores: CellScores) -> dict[str, list[Row]]:
    tables: defaultdict[str, list[Row]] = defaultdict(list)
    if scores.aims:
        tables["worst_points"] += _aimed_points(setting, scores)
    recommended = recommended_fit(setting, cell, scores)
    if recommended is None or recommended.estimate.failures:
        return tables
    of_file = _RecommendedFit(setting, recommended)
    tables["influence"] = list(of_file.influence())
    # The search would be most of the time of a short study that asks about no contamination.
    if setting.design.contaminations and cell.dim <= MAX_DIM:
        with suppress(NoSolutionError):  # The fit has no portfolio.
            row, points = of_file.worst_case(Streams(f"{setting.design.stream_name(cell)}/worst case"))
            tables["worst_case"] = [row]
            tables["worst_points"] += points
    return tables


class _RecommendedFit:
    """A tuned `lam` is held at the fit's own, so that no move is a mere step along its grid."""

    def __init__(self, setting: Setting, recommended: Recommended) -> None:
        assert isinstance(setting.population, Split)
        self._split = setting.population
        self._recommended = recommended
        described = setting.design.estimators[recommended.estimator]
        self._label = described.label
        self._estimator = with_lam_held(described.part, recommended.estimate)
        sample, center = Sample(self._split.rows[None, recommended.rows]), setting.design.spec.center
        self._observed = Observed.of_sample(sample, center, self._split.names, ordered=recommended.ordered)

    def influence(self) -> Iterator[Row]:
        places = range(len(self._split.rows))[self._recommended.rows]
        for found in influential_rows(self._estimator, self._observed, self._recommended.estimate):
            yield {
                "estimator": self._label,
                "row": self._split.label(places[found.row]),
                "move": found.move,
                "column": self._split.names[found.column],
                "masked_by": found.masked_by,
            }

    def worst_case(self, streams: Streams) -> tuple[Row, Iterator[Row]]:
        """Its row of `worst_case`, and its rows of `worst_points`."""
        fit, portfolio = self._recommended.estimate, self._recommended.portfolio
        if portfolio is not None:
            statistic = stand_in(portfolio)
        else:
            statistic = WholeMatrix(kind="correlation" if fit.precision_failures else "inverse_correlation")
        found = worst_case(self._estimator, self._observed, fit, statistic, streams)
        key = {"contamination": OF_RECOMMENDATION, "level": LEVEL, "estimator": self._label}
        row = key | {
            "statistic": statistic.label,
            "replaced": found.replaced,
            "radius": found.radius,
            "move": found.move.value,
            "se": found.move.se,
            "relative_move": found.move.value / found.size,
            "random_move": found.random_move.value,
            "random_se": found.random_move.se,
            "replications": found.move.replicates,
        }
        return row, _point_rows(key, found.offset, self._observed.rows[0].std(axis=0), self._split.names)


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
