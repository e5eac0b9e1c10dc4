"""A cell's rows of the stability table."""

from collections.abc import Iterable, Iterator

import numpy as np

from covstab.measures.bounds import lipschitz, moment_constant
from covstab.measures.brackets import NOTHING, Measured, mean_of
from covstab.measures.statistics import MeanCovariance
from covstab.study.design import Cell
from covstab.study.tasks.scores import CellScores, Row
from covstab.study.tasks.setting import Setting, point_of


def stability_tables(setting: Setting, cell: Cell, scores: CellScores) -> dict[str, Iterable[Row]]:
    return {"stability": _stability_rows(setting, scores)}


def _stability_rows(setting: Setting, scores: CellScores) -> Iterator[Row]:
    design, dim = setting.design, setting.population.dim
    truths = [point_of(statistic, setting.truth.exact) for statistic in setting.statistics]
    for contamination, level, scenario in design.table_scenarios():
        for estimator, described in enumerate(design.estimators):
            for number, statistic in enumerate(setting.statistics):
                upper, lower = _distance(setting, scores, scenario, estimator, number)
                given = scores.input_distance(scenario, estimator)
                to_limit = mean_of(scores.limit_distances[scenario, estimator, number])
                bias = setting.limit_points.get((estimator, number), np.nan) - truths[number]
                bound, limit_bound = _bounds(setting, scores, scenario, estimator, number)
                yield {
                    "contamination": contamination,
                    "level": level,
                    "estimator": described.label,
                    "statistic": setting.labels[number],
                    "distance": upper.value,
                    "se": upper.se,
                    "lower": float(np.clip(lower.value, 0, upper.value)),
                    "lower_se": lower.se,
                    "input_distance": given.distance,
                    "input_se": given.se,
                    "input_lower": given.lower,
                    "slope": upper.value / given.distance if given.distance > 0 else None,
                    "bound": bound,
                    "replications": scores.replications,
                    "failed": scores.replications - upper.replicates,
                    "limit_distance": to_limit.value,
                    "limit_se": to_limit.se,
                    "limit_bound": limit_bound,
                    "limit_bias": float(sum(np.linalg.norm(bias[part]) for part in statistic.parts(dim))),
                }


def _distance(
    setting: Setting, scores: CellScores, scenario: int, estimator: int, number: int
) -> tuple[Measured, Measured]:
    clean = scores.scalars[0, estimator, number]
    if scenario == 0:  # The two samples are one and the same.
        existing = int(np.count_nonzero(~np.isnan(clean)))
        same = Measured(0.0, 0.0, existing) if existing else NOTHING
        return same, same
    upper, projected = scores.bracket(scenario, estimator, number)
    # The distance to the limit is 1-Lipschitz too, and it sees a change of spread, which no projection does.
    before, after = scores.limit_distances[[0, scenario], estimator, number]
    radial = mean_of(after - before)
    radial = radial._replace(value=abs(radial.value))
    return upper, radial if radial.value > projected.value else projected


def _bounds(
    setting: Setting, scores: CellScores, scenario: int, estimator: int, number: int
) -> tuple[float | None, float | None]:
    """On the distance between the two laws, and on that to the limit: CXZ (20c), (23a), (25c), (26)."""
    design, statistic, given = (
        setting.design,
        setting.statistics[number],
        scores.input_distance(scenario, estimator),
    )
    constant = lipschitz(design.estimators[estimator].part, statistic, setting.population.dim)
    if constant is None or not setting.population.independent_rows:
        return None, None
    bound = constant * moment_constant(statistic, design.spec.center, given.mean_norm) * given.distance
    scatter_error, mean_error = scores.moment_errors.mean(axis=1)
    return bound, bound + constant * (scatter_error + mean_error * isinstance(statistic, MeanCovariance))
