"""A cell's rows of the stability table."""

from collections.abc import Iterable, Iterator

import numpy as np

from covstab.measures.bounds import lipschitz, moment_constant
from covstab.measures.brackets import NOTHING, Measured, mean_of
from covstab.measures.statistics import MeanCovariance
from covstab.study.design import Cell
from covstab.study.tasks.scores import CellScores, Row
from covstab.study.tasks.setting import Setting, point_of
from covstab.study.tasks.worst import worst_tables


def stability_tables(setting: Setting, cell: Cell, scores: CellScores) -> dict[str, Iterable[Row]]:
    return {"stability": _stability_rows(setting, scores), **worst_tables(setting, cell, scores)}


def _stability_rows(setting: Setting, scores: CellScores) -> Iterator[Row]:
    design, dim = setting.design, setting.population.dim
    truths = [point_of(statistic, setting.truth.exact) for statistic in setting.statistics]
    for contamination, level, scenario in design.table_scenarios():
        for estimator, described in enumerate(design.estimators):
            for index, statistic in enumerate(setting.statistics):
                upper, lower = _distance(setting, scores, scenario, estimator, index)
                given = scores.input_distance(scenario, estimator)
                to_limit = mean_of(scores.limit_distances[scenario, estimator, index])
                bias = setting.limit_points.get((estimator, index), np.nan) - truths[index]
                slope_lower, slope_lower_se = _slope(lower, given.distance, given.se)
                slope_upper, slope_upper_se = _slope(upper, given.lower, 0.0)
                sensitivity, kink = scores.sensitivities[estimator][index]
                yield {
                    "contamination": contamination,
                    "level": level,
                    "estimator": described.label,
                    "statistic": setting.labels[index],
                    "distance": upper.value,
                    "se": upper.se,
                    "lower": lower.value,
                    "lower_se": lower.se,
                    "input_distance": given.distance,
                    "input_se": given.se,
                    "input_lower": given.lower,
                    "slope": _slope(upper, given.distance, given.se)[0],
                    "slope_lower": slope_lower,
                    "slope_lower_se": slope_lower_se,
                    "slope_upper": slope_upper,
                    "slope_upper_se": slope_upper_se,
                    "sensitivity": sensitivity,
                    "kink": None if np.isnan(sensitivity) else bool(kink),
                    "replications": scores.replications,
                    "failed": scores.replications - upper.replicates,
                    "limit_distance": to_limit.value,
                    "limit_se": to_limit.se,
                    "limit_bias": float(statistic.norm(bias, dim)),
                    **_bounds(setting, scores, scenario, estimator, index),
                }


def _distance(
    setting: Setting, scores: CellScores, scenario: int, estimator: int, statistic: int
) -> tuple[Measured, Measured]:
    """The upper and the lower estimate."""
    clean = scores.scalars[0, estimator, statistic]
    if scenario == 0:  # The two samples are one and the same.
        existing = int(np.count_nonzero(~np.isnan(clean)))
        same = Measured(0.0, 0.0, existing) if existing else NOTHING
        return same, same
    upper, projected = scores.bracket(scenario, estimator, statistic)
    # The distance to the limit is 1-Lipschitz too, and it sees a change of spread, which no projection does.
    before, after = scores.limit_distances[[0, scenario], estimator, statistic]
    radial = mean_of(after - before)
    radial = radial._replace(value=abs(radial.value))
    lower = radial if radial.value > projected.value else projected
    return upper, lower._replace(value=float(np.clip(lower.value, 0, upper.value)))


def _slope(moved: Measured, given: float, given_se: float) -> tuple[float | None, float | None]:
    """The ratio of two independent estimates, and its standard error."""
    if not given > 0:
        return None, None
    slope = moved.value / given
    return slope, float(np.hypot(moved.se, slope * given_se)) / given


def _bounds(setting: Setting, scores: CellScores, scenario: int, estimator: int, index: int) -> Row:
    """On the distance between the two laws, and on that to the limit: CXZ (20c), (23a), (25c), (26)."""
    design, statistic = setting.design, setting.statistics[index]
    constant = lipschitz(design.estimators[estimator].part, statistic, setting.population.dim)
    if constant is None or not _has_independent_rows(setting, scores, scenario, estimator):
        return dict.fromkeys(("bound", "slope_bound", "limit_bound"))
    given = scores.input_distance(scenario, estimator)
    slope_bound = constant * moment_constant(statistic, design.spec.center, given.mean_norm)
    bound = slope_bound * given.distance
    scatter_error, mean_error = scores.moment_errors.mean(axis=1)
    moment_error = scatter_error + mean_error if isinstance(statistic, MeanCovariance) else scatter_error
    return {
        "bound": bound,
        "slope_bound": slope_bound if scenario else None,
        "limit_bound": bound + constant * moment_error,
    }


def _has_independent_rows(setting: Setting, scores: CellScores, scenario: int, estimator: int) -> bool:
    if not setting.population.independent_rows:
        return False
    return (
        scenario == 0 or setting.coupling(scenario, scores.aims.get((scenario, estimator))).independent_rows
    )
