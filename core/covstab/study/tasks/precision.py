"""The stopping rule of `target_error`: how many replicates a cell needs, judged by those that it has."""

from collections.abc import Iterator
from itertools import product
from math import ceil

import numpy as np

from covstab.measures.brackets import Measured, mean_of
from covstab.study.design import Design
from covstab.study.tasks.scores import CellScores
from covstab.study.tasks.setting import Setting

FIRST_ROUND = 100
"""Fewer would often stop on a standard error that is small by chance. Every batch size divides it."""
MOST_GROWTH = 8
MARGIN = 1.1
"""A round aims a little beyond the target, so that it is usually the last."""
ROUNDING = 1e-9
"""A value this small, beside the statistic itself, is what the arithmetic leaves of 0."""


@np.errstate(all="ignore")
def run_precision_check(
    design: Design, cell: int, replications: int, target_error: float, *saved: bytes
) -> tuple[bytes, None]:
    """Saves the number of replicates to have next, which is `replications` if those are enough."""
    setting = Setting.of(design, design.cells[cell])
    scores = CellScores(setting, replications, saved)
    errors = [
        each.se / abs(each.value) if each.value else np.inf
        for each in _estimates(setting, scores)
        if each.se > 0
    ]
    shortfall = (max(errors, default=0.0) / target_error) ** 2
    wanted = replications
    if shortfall > 1:
        wanted = FIRST_ROUND * ceil(replications * min(MARGIN * shortfall, MOST_GROWTH) / FIRST_ROUND)
    return str(wanted).encode(), None


def _estimates(setting: Setting, scores: CellScores) -> Iterator[Measured]:
    for values in scores.losses.reshape(-1, scores.replications):
        yield mean_of(values)
    scenarios, estimators, statistics, _ = scores.scalars.shape
    for scenario, estimator, statistic in product(range(1, scenarios), range(estimators), range(statistics)):
        distance, _ = scores.bracket(scenario, estimator, statistic)
        scale = mean_of(np.abs(scores.scalars[0, estimator, statistic])).value
        if distance.value > ROUNDING * scale * scores.chances[scenario]:
            yield distance
