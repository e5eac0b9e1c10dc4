"""The worst row for any estimator, found by fitting it to samples with that row in them."""

import numpy as np

from covstab.arrays import Array
from covstab.errors import NoSolutionError
from covstab.estimators.base import Estimator
from covstab.estimators.estimate import Estimate
from covstab.estimators.observed import Observed
from covstab.lazy import lazy
from covstab.matrices import scales
from covstab.measures.statistics import Statistic
from covstab.measures.worst.ascent import unit
from covstab.measures.worst.attack import Attack
from covstab.measures.worst.harms import Harm, stand_in
from covstab.models.sample import Sample
from covstab.models.streams import Streams


class Trial:
    """Fixed clean samples, with fixed rows to replace, so that offsets are compared without fresh noise."""

    def __init__(
        self,
        attack: Attack,
        estimator: Estimator,
        clean: Sample,
        streams: Streams,
        fit: Estimate | None = None,
    ) -> None:
        """`streams` has one stream for each replicate, and `clean` a sample for each, or one for all.

        `fit` is the fit to `clean`, where that is at hand.
        """
        self._attack = attack
        self._estimator = estimator
        self._clean = clean
        self._streams = streams
        self._given_fit = fit
        count = attack.replaced
        self._replaced = np.array([generator.choice(attack.n, count, replace=False) for generator in streams])
        self._signs = np.where(np.arange(count) % 2, -1.0, 1.0)[:, None]

    @classmethod
    def drawn(cls, attack: Attack, estimator: Estimator, replicates: int, name: str) -> "Trial":
        streams = Streams(f"{attack.streams.name}/{name}", range(replicates))
        clean = attack.population.draw_independent(streams.child("rows"), attack.n)
        return cls(attack, estimator, Sample(clean.rows), streams)

    @lazy
    def clean_fit(self) -> Estimate:
        return self._given_fit or self._fit(self._clean)

    @lazy
    def harm(self) -> Harm:
        """Raises `NoSolutionError` if the clean fits cannot be measured."""
        measure, reference = self._attack.measure, self._attack.reference(self._clean)
        try:
            return Harm(measure, self.clean_fit, reference)
        except NoSolutionError:  # As with a loss that needs a walk forward.
            if isinstance(measure, Statistic):
                raise
            return Harm(stand_in(measure), self.clean_fit, reference)

    def harms(self, place: Array) -> Array:
        """Of rows at the z of `place`, which is shaped (rank,), or (replicates, 1, rank) for one in each."""
        count = len(self._streams)
        rows = np.broadcast_to(self._clean.rows, (count, *self._clean.shape[1:])).copy()
        offset = place @ self._attack.ellipsoid.root.T
        rows[np.arange(count)[:, None], self._replaced] = self._attack.population.mean + self._signs * offset
        return self.harm.of(self._fit(Sample(rows)))

    def height(self, place: Array) -> float:
        harms = self.harms(place)
        harms = harms[np.isfinite(harms)]
        return float(harms.mean()) if len(harms) else -np.inf

    def _fit(self, sample: Sample) -> Estimate:
        population, center = self._attack.population, self._attack.observed.center
        return self._estimator.fit(
            Observed.of_sample(sample, center, population.names, self._streams, population.ordered)
        )


def worst_by_trial(attack: Attack, trial: Trial, check: Trial, guesses: Array, tries: int) -> Array:
    """The best of the guesses and of other likely places, improved by steps at random.

    The steps can fit the noise of the trial's samples, so the samples of `check` have the last word.
    """
    generator = next(iter(attack.streams.child("steps")))
    others = _likely_places(attack, guesses, generator, max(tries // 3, 4))
    places = np.vstack([guesses, others])[:tries]
    heights = np.array([trial.height(place) for place in places])
    leaders = np.argsort(-heights, kind="stable")
    left = tries - len(places)
    if left < 10:
        return places[leaders[0]]
    # In few dimensions a climb is short, so there are tries for a second.
    climbs = 2 if left > 30 * attack.ellipsoid.rank else 1
    finalists = [places[heights[: len(guesses)].argmax()]]
    for leader in leaders[:climbs]:
        finalists.append(_climb(trial, places[leader], heights[leader], places, generator, left // climbs))
    return max(finalists, key=check.height)


def _likely_places(attack: Attack, guesses: Array, generator: np.random.Generator, count: int) -> Array:
    """Variations on the first guess, eigenvectors across the spectrum, single variables, then any."""
    covariance, ellipsoid = attack.population.covariance, attack.ellipsoid
    dim = len(covariance)
    picks = np.unique(np.linspace(0, dim - 1, max(count // 5, 2)).round().astype(int))
    vectors = np.linalg.eigh(covariance)[1].T[picks]
    # A rank counts a large cell no more than a moderate one, so the same signs at even sizes can do more.
    guess, sd = ellipsoid.root @ guesses[0], scales(covariance)
    caps = np.quantile(np.abs(guess) / sd, [0.75, 0.0, 0.95])[:, None] * sd
    evened = guess.clip(-caps, caps)
    variables = generator.permutation(dim)[: count // 3]
    offsets = np.vstack([evened, vectors[::-1], np.eye(dim)[variables]])
    inside = guesses[0] * np.array([[0.7], [0.4], [0.0]])
    random = unit(generator.normal(size=(count, ellipsoid.rank)))
    return np.vstack([ellipsoid.towards(offsets), inside, random])[:count]


def _climb(
    trial: Trial, place: Array, height: float, places: Array, generator: np.random.Generator, tries: int
) -> Array:
    """Each step turns towards one of `places` or at random, or changes the distance from the mean."""
    stride = 0.5
    for step in range(tries):
        length = np.linalg.norm(place)
        if step % 6 == 5:
            tried = unit(place) * np.clip(length + stride * generator.normal() / 2, 0, 1)
        else:
            way = places[generator.integers(len(places))] if step % 2 else generator.normal(size=len(place))
            tried = length * unit(unit(place) + stride * generator.choice([-1, 1]) * unit(way))
        if np.array_equal(tried, place):
            continue
        reached = trial.height(tried)
        if reached > height:
            place, height, stride = tried, reached, min(1.5 * stride, 1.0)
        else:
            stride = max(0.93 * stride, 0.05)
    return place
