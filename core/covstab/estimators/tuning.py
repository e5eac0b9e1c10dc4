"""Each replicate's own choice of `lam`, by EBIC or by cross-validation.

It imports the compiled solvers, so it is itself imported only for a fit.
"""

import numpy as np

from covstab.arrays import Array, Mask
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed
from covstab.matrices import diagonal, from_diagonal, outer, scales, unit_diagonal
from covstab.solvers import Fits, ebic_stack, solve_stack
from covstab.solvers.ebic import deviance, emptying_lam

# Each value is a share of the least `lam` that gives the empty graph.
GRID = np.logspace(0, -2, 21)
EXTENSION = np.logspace(-2.1, -6, 40)

FOLDS = 5
LEAST_ROWS = 4
"""Two folds of two rows."""

_CLEAR_RISE = 20.0
"""A held-out deviance this far above the best has turned."""


def tuned_fit(observed: Observed, rule: str, standardize: bool, **options: bool) -> Estimate:
    """The fit of the scatter, or of its correlation matrix, at the `lam` that the rule chooses."""
    matrices = unit_diagonal(observed.scatter) if standardize else observed.scatter
    if observed.n < LEAST_ROWS:
        failures = dict.fromkeys(range(len(matrices)), f"choosing lam takes at least {LEAST_ROWS} rows")
        unchosen = np.full(len(matrices), np.nan)
        return Estimate(observed.mean, matrices, observed.names, failures, details={"lam": unchosen})
    if rule == "ebic":
        fits, lams = ebic_stack(matrices, observed.n, names=observed.names, **options)
    else:
        folds = [
            _Fold(*_matrices(observed, fitted, held_out, standardize), options)
            for fitted, held_out in observed.folds(min(FOLDS, int(observed.n) // 2))
        ]
        lams = _cross_validated(folds, emptying_lam(matrices, options["attractive"]), observed.n)
        fits = solve_stack(matrices, lams, names=observed.names, start=None, **options)
        lams[list(fits.failures)] = np.nan
    estimate = Estimate.of_fits(observed.mean, fits, observed.names)
    estimate.details["lam"] = lams
    return estimate


def _matrices(
    whole: Observed, fitted: Observed, held_out: Observed, standardize: bool
) -> tuple[Array, Array]:
    """What one fold fits, and what it scores that fit on."""
    # A column that varies within the held-out rows alone would leave no fit at all.
    missing_variances = np.where(diagonal(fitted.scatter) > 0, 0, diagonal(whole.scatter))
    training, test = fitted.scatter + from_diagonal(missing_variances), held_out.scatter
    units = outer(scales(training))
    if whole.scatter_kind != "sample":
        # The few rows of a fold give such correlations, but no variance that resists bad cells.
        test = unit_diagonal(test) * units
    return (training / units, test / units) if standardize else (training, test)


class _Fold:
    """One fold of fewer and fewer members of a stack. Each fit starts from that member's last one."""

    def __init__(self, training: Array, test: Array, options: dict[str, bool]) -> None:
        self._training, self._test, self._options = training, test, options
        self._fits: Fits | None = None

    def mean_deviance(self, lams: Array) -> Array:
        """Of a held-out row. It is NaN where the fit fails."""
        tol = 1e-3 if self._training.shape[-1] <= 100 else 1e-2  # These fits are only compared.
        self._fits = solve_stack(self._training, lams, start=self._fits, names=None, tol=tol, **self._options)
        return deviance(self._fits.precision, self._fits.log_det, self._test, 1)

    def keep(self, members: Mask) -> None:
        assert self._fits is not None
        self._training, self._test, last = self._training[members], self._test[members], self._fits
        self._fits = Fits(last.precision[members], last.covariance[members], last.log_det[members], {})


def _cross_validated(folds: list[_Fold], largest: Array, n: float) -> Array:
    """Go down from the empty graph. A member leaves the descent when its score turns or its fit fails."""
    chosen, best, members = largest.copy(), np.full(len(largest), np.inf), np.arange(len(largest))
    for share in np.concatenate([GRID, EXTENSION]):
        lams = share * largest[members]
        scores = n * np.mean([fold.mean_deviance(lams) for fold in folds], axis=0)
        improved = scores < best[members]
        chosen[members[improved]], best[members[improved]] = lams[improved], scores[improved]
        going_on = scores <= best[members] + _CLEAR_RISE if share > GRID[-1] else improved
        if not going_on.any():
            break
        if not going_on.all():
            members = members[going_on]
            for fold in folds:
                fold.keep(going_on)
    return chosen
