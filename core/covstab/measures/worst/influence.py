"""The rows of a sample that move its fit most. Cheap screens propose rows, and a fit confirms each."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from covstab.arrays import Array, Indices
from covstab.estimators.base import Estimator, ScatterEstimator
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed
from covstab.estimators.robust import CLIP
from covstab.lazy import lazy
from covstab.matrices import diagonal, from_diagonal, scales, unit_diagonal
from covstab.measures.worst.limits import TIGHT
from covstab.measures.worst.masking import masking_groups
from covstab.measures.worst.search import fit_seconds
from covstab.models.sample import Sample

MOST_LISTED = 40


class Influential(NamedTuple):
    row: int
    move: float
    column: int
    masked_by: int
    """The number of other rows that hide this one."""


def influential_rows(estimator: Estimator, observed: Observed, fit: Estimate) -> list[Influential]:
    """The largest move first. `observed` is one sample, and `fit` the estimator's fit to it."""
    rows = observed.rows[0]

    def refit(some: Array) -> Estimate:
        sample = Sample(some[None])
        return estimator.fit(
            Observed.of_sample(sample, observed.center, observed.names, ordered=observed.ordered)
        )

    whole = _Base(fit)
    base, group_sizes = _unmasked(refit, rows, whole, observed.center)
    is_kept = group_sizes == 0
    deviations = rows - rows[is_kept].mean(axis=0) if observed.center else rows

    def move_of(row: int) -> float:
        """A kept row is left out of the base, and a row that was set aside is put back."""
        is_fitted = is_kept.copy()
        is_fitted[row] = not is_kept[row]
        return base.distance(refit(rows[is_fitted]))

    screens = np.array([base.screen(view) for view in _views(estimator, deviations)])
    if not isinstance(estimator, ScatterEstimator) or estimator.half_life:
        screens *= _weights_by_position(refit, rows, whole) ** 2
    fits = _affordable_fits(fit_seconds(estimator, *rows.shape), len(rows))
    moves = _confirm(screens, move_of, fits)
    # The last few that were tried are the likeliest to be beaten by a row that was not.
    listed = sorted(moves, key=lambda row: -moves[row])[: min(max(2 * fits // 3, 10), MOST_LISTED)]
    return [
        Influential(row, moves[row], base.blame(deviations[row]), max(int(group_sizes[row]) - 1, 0))
        for row in listed
    ]


class _Base:
    """The fit that others are compared with. Where either of two is singular, both are given a ridge."""

    def __init__(self, fit: Estimate) -> None:
        self._fit = fit
        self._precision = (self._ridged if fit.precision_failures else fit).precision[0]

    @lazy
    def _ridged(self) -> Estimate:
        return self._with_ridge(self._fit)

    def _with_ridge(self, fit: Estimate) -> Estimate:
        ridge = from_diagonal(0.1 * scales(self._fit.covariance) ** 2)
        return Estimate(fit.mean, fit.covariance + ridge, fit.names, fit.failures)

    def distance(self, other: Estimate) -> float:
        """The root of the sum of r + 1 / r - 2 over the fits' variance ratios r. NaN if the other failed."""
        own = self._fit
        if own.precision_failures or other.precision_failures:
            own, other = self._ridged, self._with_ridge(other)
        if other.precision_failures:
            return np.nan
        squared = np.vdot(other.covariance - own.covariance, own.precision - other.precision)
        return float(np.sqrt(abs(squared)))

    def whitened(self, deviations: Array) -> Array:
        return deviations @ np.linalg.cholesky(self._precision)

    def screen(self, deviations: Array) -> Array:
        """About each row's squared move: <E, K E K> over the support of K, where E = xx' - K^-1."""
        support = np.abs(unit_diagonal(self._precision)) > TIGHT
        terms = deviations * (deviations @ self._precision)
        return np.vecdot(terms @ support, terms) - 2 * terms.sum(axis=1) + len(support)

    def blame(self, deviation: Array) -> int:
        """The column that is furthest from what the row's other cells predict."""
        return int(np.argmax((self._precision @ deviation) ** 2 / diagonal(self._precision)))


def _unmasked(
    refit: Callable[[Array], Estimate], rows: Array, whole: _Base, center: bool
) -> tuple[_Base, Indices]:
    """The fit without the rows that mask each other, and the size of each row's group, or 0."""
    deviations = rows - rows.mean(axis=0) if center else rows
    sizes = np.zeros(len(rows), dtype=np.intp)
    for group in masking_groups(whole.whitened(deviations)):
        is_left = sizes == 0
        is_left[group] = False
        # The few rows where an indicator is 1 are no fault, and without them it would be constant.
        if np.count_nonzero(np.ptp(rows[is_left], axis=0)) == np.count_nonzero(np.ptp(rows, axis=0)):
            sizes[group] = len(group)
    if sizes.any() and not (fit := refit(rows[sizes == 0])).failures:
        return _Base(fit), sizes
    return whole, np.zeros_like(sizes)


def _views(estimator: Estimator, deviations: Array) -> Iterator[Array]:
    """The rows as the estimator may see them: as they are, with their cells clipped, or ranked."""
    scatter = estimator.scatter if isinstance(estimator, ScatterEstimator) else None
    if scatter != "rank":
        yield deviations
    if scatter == "sample":
        return
    sd = deviations.std(axis=0)
    yield deviations.clip(-CLIP * sd, CLIP * sd)
    ordered = np.sort(deviations, axis=0)
    midranks = [
        np.searchsorted(column, own, "left") + np.searchsorted(column, own, "right")
        for column, own in zip(ordered.T, deviations.T, strict=True)
    ]
    yield (np.transpose(midranks) / len(deviations) - 1) * np.sqrt(3) * sd


def _weights_by_position(refit: Callable[[Array], Estimate], rows: Array, whole: _Base) -> Array:
    """How much a row counts at each position, from the moves that one extra row causes at a few of them."""
    count = len(rows)
    distances = np.linalg.norm(whole.whitened(rows - rows.mean(axis=0)), axis=1)
    extra = rows[np.argsort(distances)[3 * count // 4]]

    def move_at(age: int) -> float:
        return float(np.nan_to_num(whole.distance(refit(np.insert(rows, count - age, extra, axis=0)))))

    newest, oldest = move_at(0), move_at(count)
    if np.isclose(newest, oldest, rtol=0.2):
        return np.ones(count)
    ages = [0, *(count // 2**power for power in range(6, 0, -1)), count]
    return np.interp(np.arange(count)[::-1], ages, [newest, *map(move_at, ages[1:-1]), oldest])


def _affordable_fits(seconds: float, count: int) -> int:
    """Every row where that is quick, and fewer the longer one fit takes."""
    if count * seconds < 0.1:
        return count
    if seconds < 0.02:
        return int(min(0.3 / seconds, 1.5 * MOST_LISTED, count))
    return int(min(np.clip(1.8 / seconds, 5, 15), count))


def _confirm(screens: Array, move_of: Callable[[int], float], fits: int) -> dict[int, float]:
    """Each next row is the best untried one of the screen whose last row moved the fit most."""
    queues = [iter(np.argsort(-screen).tolist()) for screen in screens]
    latest = np.full(len(queues), np.inf)
    moves: dict[int, float] = {}
    while len(moves) < fits:
        screen = int(latest.argmax())
        row = next(queues[screen])
        if row not in moves:
            moves[row] = move_of(row)
        latest[screen] = np.nan_to_num(moves[row])
    return {row: move for row, move in moves.items() if not np.isnan(move)}
