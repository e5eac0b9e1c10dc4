"""Each replicate's own choice of `lam`: go down a grid from the empty graph until a score has turned."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from covstab.arrays import Array, Indices
from covstab.estimators.criteria import deviance, ebic
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed
from covstab.matrices import above_diagonal, diagonal, from_diagonal, outer, scales, unit_diagonal

if TYPE_CHECKING:
    from covstab.solvers import Fits

# Each is a share of the least `lam` that gives the empty graph.
EBIC_GRID = np.logspace(0, -2, 100)
CV_GRID = np.logspace(0, -2, 21)
EXTENSION = np.logspace(-2.1, -6, 40)

FOLDS = 5
LEAST_ROWS = 4
"""Two folds of two rows."""

_CLEAR_RISE = 20.0
"""In units of deviance."""
_CV_TOLERANCE = 1e-3
"""Of the fits to the folds, which are only compared."""

Score = Callable[[Indices, Array], tuple[Array, Array | float]]
"""For some members and a `lam` for each: their scores, and how much a smaller `lam` might yet win back."""


def solve_each(matrices, lams, start=None, **options):
    from covstab.solvers import Fits, solve_stack

    unit = np.where(
        lams > 0, lams, np.where(matrices.max(axis=(1, 2)) > 0, matrices.max(axis=(1, 2)), 1) * 1e-12
    )[:, None, None]
    if start is not None:
        start = Fits(start.precision * unit, start.covariance / unit, start.log_det, {})
    fits = solve_stack(matrices / unit, 1.0, start=start, **options)
    log_det = fits.log_det - matrices.shape[-1] * np.log(unit[:, 0, 0])
    return Fits(fits.precision / unit, fits.covariance * unit, log_det, fits.failures)


def tuned_fit(observed: Observed, rule: str, standardize: bool, **options: bool) -> Estimate:
    """The fit of the scatter, or of its correlation matrix, at the `lam` that the rule chooses."""
    matrices = unit_diagonal(observed.scatter) if standardize else observed.scatter
    if observed.n < LEAST_ROWS:
        failures = dict.fromkeys(range(len(matrices)), f"choosing lam takes at least {LEAST_ROWS} rows")
        return Estimate(
            observed.mean, matrices, observed.names, failures, details={"lam": np.full(len(matrices), np.nan)}
        )
    if rule == "ebic":
        lams = by_ebic(matrices, observed.n, **options)
    else:
        lams = by_cross_validation(observed, standardize, **options)
    fits = solve_each(matrices, lams, names=observed.names, **options)
    estimate = Estimate.of_fits(observed.mean, fits, observed.names)
    lams[list(fits.failures)] = np.nan
    estimate.details["lam"] = lams
    return estimate


def by_ebic(matrices: Array, n: float, **options: bool) -> Array:
    """The `lam` of least EBIC for each matrix, on the grid of R's qgraph."""
    path, previous = _Path(matrices, **options), np.full(len(matrices), np.inf)

    def score(members: Indices, lams: Array) -> tuple[Array, Array]:
        fits, own = path.fit(members, lams), matrices[members]
        misfit = deviance(fits.precision, fits.log_det, own, n)
        # Edges are paid for as they enter, and repay only as they grow. So the score can rise far and still
        # fall below its start, by an amount that shows in how fast the deviance falls with log(lam).
        slope = (previous[members] - misfit) / np.log(EBIC_GRID[0] / EBIC_GRID[1])
        previous[members] = misfit
        return ebic(fits.precision, fits.log_det, own, n), REPAY * slope

    return _descend(score, _emptying_lam(matrices, **options), EBIC_GRID)


REPAY = 2


def by_cross_validation(observed: Observed, standardize: bool, **options: bool) -> Array:
    """The `lam` of greatest Gaussian likelihood on held-out folds, for each replicate."""
    whole = observed.scatter
    folds = []
    for fitted, held_out in observed.folds(min(FOLDS, int(observed.n) // 2)):
        training, test = fitted.scatter, held_out.scatter
        # A column that varies within the fold alone would leave no fit at all.
        training = training + from_diagonal(np.where(diagonal(training) > 0, 0, diagonal(whole)))
        units = outer(scales(training))
        if observed.scatter_kind != "sample":
            # The few rows of a fold give such correlations, but no variance that resists bad cells.
            test = unit_diagonal(test) * units
        if standardize:
            training, test = training / units, test / units
        folds.append((_Path(training, tol=_CV_TOLERANCE, **options), test))

    def score(members: Indices, lams: Array) -> tuple[Array, float]:
        total = np.zeros(len(members))
        for path, test in folds:
            fits = path.fit(members, lams)
            total += deviance(fits.precision, fits.log_det, test[members], observed.n / len(folds))
        return total, 0.0

    return _descend(score, _emptying_lam(unit_diagonal(whole) if standardize else whole, **options), CV_GRID)


def _emptying_lam(matrices: Array, attractive: bool = False, **_: bool) -> Array:
    pairs = above_diagonal(matrices)
    return (pairs if attractive else np.abs(pairs)).max(axis=-1, initial=0.0)


def _descend(score: Score, largest: Array, grid: Array) -> Array:
    """The `lam` of least score for each member. One leaves the descent when it turns or its fit fails."""
    chosen, best = largest.copy(), np.full(len(largest), np.inf)
    members = np.flatnonzero(largest > 0)
    for share in np.concatenate([grid, EXTENSION]):
        if not len(members):
            break
        lams = share * largest[members]
        scores, recoverable = score(members, lams)
        improved = scores < best[members]
        chosen[members[improved]], best[members[improved]] = lams[improved], scores[improved]
        if share > grid[-1]:
            members = members[scores <= best[members] + _CLEAR_RISE + recoverable]
        else:
            members = members[improved]
    return chosen


class _Path:
    """Fits of fewer and fewer members of a stack, each of which starts from its last one."""

    def __init__(self, matrices: Array, **options: float) -> None:
        self._matrices = matrices
        self._options = options
        self._members = np.arange(len(matrices))
        self._fits: Fits | None = None

    def fit(self, members: Indices, lams: Array) -> "Fits":
        from covstab.solvers import Fits

        start = self._fits
        if len(members) < len(self._members):
            kept = np.searchsorted(self._members, members)
            self._members, self._matrices = members, self._matrices[kept]
            start = start and Fits(start.precision[kept], start.covariance[kept], start.log_det[kept], {})
        self._fits = solve_each(self._matrices, lams, start=start, **self._options)
        return self._fits
