"""Which search an estimator gets, and how much of it."""

from contextlib import suppress

import numpy as np

from covstab.arrays import Array
from covstab.errors import NoSolutionError
from covstab.estimators.base import Estimator, ScatterEstimator
from covstab.estimators.closed_form import SampleCovariance
from covstab.estimators.estimate import Estimate
from covstab.estimators.graphical import Attractive, Glasso, Mtp2
from covstab.measures.worst.attack import Attack
from covstab.measures.worst.by_gradient import step_seconds, worst_for_limit
from covstab.measures.worst.by_trial import Trial, worst_by_trial
from covstab.measures.worst.harms import Measure, has_gradient, stand_in
from covstab.measures.worst.limits import has_derivative

_OWN_LIMITS = ("sample", "diagonal", "equal_weight", "glasso", "mtp2")
"""With a fixed `lam`, these apply to a sample the function that gives their limit. Shrinkage does not."""

_FEWEST_TRIES, _MOST_TRIES = 6, 240
_MOST_FITS = 3000


def worst_place(attack: Attack, estimator: Estimator, seconds: float) -> Array:
    """The z of the worst offset found. `seconds` is counted in stated costs, never by a clock."""
    measure = attack.measure
    is_own_limit = estimator.kind in _OWN_LIMITS and has_derivative(estimator) and not estimator.tuning
    if isinstance(estimator, ScatterEstimator) and is_own_limit and has_gradient(measure):
        with suppress(NoSolutionError):
            return worst_for_limit(attack, estimator, measure, seconds)

    fits = min(int(seconds / 2 / fit_seconds(estimator, attack.n, attack.population.dim)), _MOST_FITS)
    replicates = int(np.clip(min(fits // 60, 20_000 // attack.n), 1, 48))
    trial = Trial.drawn(attack, estimator, replicates, "trial")
    guides = _guides(with_lam_held(estimator, trial.clean_fit) if estimator.tuning else estimator)
    guesses = _guesses(attack, guides, measure if has_gradient(measure) else stand_in(measure), seconds / 2)
    tries = min(fits // replicates, _MOST_TRIES)
    if tries >= _FEWEST_TRIES:
        with suppress(NoSolutionError):  # The replicates will then fail too, and say why.
            check = Trial.drawn(attack, estimator, 4 * replicates, "check")
            return worst_by_trial(attack, trial, check, guesses, tries)
    return guesses[0]


def fit_seconds(estimator: Estimator, n: int, dim: int) -> float:
    """Of one fit from its rows, with the inverse that measuring it takes."""
    seconds = 2e-5 + estimator.seconds(n, dim) + n * dim * (1e-8 + 3e-11 * dim) + 1e-10 * dim**3
    # A user's function may be far slower than it is taken to be, so it gets hundreds of fits at most.
    return seconds if isinstance(estimator, ScatterEstimator) else max(seconds, 5e-3)


def with_lam_held(estimator: Estimator, fits: Estimate) -> Estimator:
    """A tuned estimator with the `lam` that its fits chose."""
    if not estimator.tuning:
        return estimator
    chosen = fits.details["lam"]
    chosen = chosen[np.isfinite(chosen)]
    return estimator.model_copy(update={"lam": [float(np.median(chosen)) if len(chosen) else 0.0]})


def _guides(estimator: Estimator) -> list[ScatterEstimator]:
    """Estimators with a derivative whose worst rows are worth trying, the most alike first."""
    sample, sparse = SampleCovariance(kind="sample"), Glasso(kind="glasso", lam=[0.2], standardize=True)
    if not isinstance(estimator, ScatterEstimator):
        return [sample, sparse, sample.model_copy(update={"scatter": "rank"})]
    alike: ScatterEstimator = sample
    if isinstance(estimator, Glasso):
        alike = estimator
    elif isinstance(estimator, Attractive):
        alike = Mtp2(kind="mtp2", lam=estimator.lam, standardize=estimator.standardized)
    plain = [alike.model_copy(update={"scatter": "sample"}), sparse if alike is sample else sample]
    if estimator.scatter == "sample":
        return plain
    return [alike.model_copy(update={"scatter": "rank"}), *plain]


def _guesses(attack: Attack, guides: list[ScatterEstimator], measure: Measure, seconds: float) -> Array:
    """Where the time is too short for all guides to climb, the first that has an answer gets it all."""
    is_short = seconds < 6 * sum(step_seconds(guide, attack.population.dim) for guide in guides)
    share = seconds if is_short else seconds / len(guides)
    guesses = []
    for guide in guides:
        with suppress(NoSolutionError):
            guesses.append(worst_for_limit(attack, guide, measure, share))
            if is_short:
                break
    return np.array(guesses) if guesses else np.eye(1, attack.ellipsoid.rank)
