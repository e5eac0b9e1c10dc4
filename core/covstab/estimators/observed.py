"""What an estimator is given, and the work that several estimators of one sample can share."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from covstab.arrays import Array, Indices
from covstab.errors import InputError, NoSolutionError
from covstab.estimators.polychoric import polychoric_scatter
from covstab.estimators.robust import rank_scatter
from covstab.estimators.weights import WeightedSample, effective_rows, fading_weights, runs_of_equal_weight
from covstab.lazy import lazy
from covstab.matrices import diagonal, unit_diagonal
from covstab.models.populations import Population
from covstab.models.sample import Moments, Sample, second_moment
from covstab.models.streams import Streams, fixed_generator

if TYPE_CHECKING:
    from covstab.solvers import Fits

ScatterKind = Literal["sample", "rank", "polychoric"]

_OTHER_SCATTERS = {"rank": rank_scatter, "polychoric": polychoric_scatter}


class Observed:
    """A stack of samples of n rows. With n infinite it is the population, and a fit is a limit.

    `streams` has one stream for each replicate. `ordered` says that the rows are a series, oldest first.
    """

    def __init__(
        self,
        moments: Moments | Sample,
        sample: Sample | None,
        n: float,
        center: bool,
        names: Sequence[str],
        streams: Streams | None = None,
        ordered: bool = False,
    ) -> None:
        self.mean = moments.mean
        self.n = n
        self.center = center
        self.names = names
        self.ordered = ordered
        self.weights = sample.weights if isinstance(sample, WeightedSample) else None
        self.scatter_kind: ScatterKind = "sample"
        self._streams = streams
        self._moments = moments
        self._sample = sample
        self._views: dict[ScatterKind | float, Observed] = {}
        self._last_fits: dict[tuple[object, ...], tuple[float, Fits]] = {}

    @classmethod
    def of_sample(
        cls,
        sample: Sample,
        center: bool,
        names: Sequence[str],
        streams: Streams | None = None,
        ordered: bool = False,
    ) -> "Observed":
        n = effective_rows(sample.weights) if isinstance(sample, WeightedSample) else sample.shape[1]
        return cls(sample, sample, n, center, names, streams, ordered)

    @classmethod
    def of_population(cls, population: Population, center: bool) -> "Observed":
        whole = None if population.rows is None else Sample(population.rows[None])
        moments = Moments(population.mean[None], population.covariance[None])
        return cls(moments, whole, np.inf, center, population.names)

    def copy(self) -> "Observed":
        """The same samples in arrays of their own, for code that might write to them."""
        sample = None if self._sample is None else Sample(self.rows.copy())
        if sample is not None and self._moments is self._sample:
            return Observed.of_sample(sample, self.center, self.names, self._streams, self.ordered)
        moments = Moments(self.mean.copy(), self._moments.covariance.copy())
        return Observed(moments, sample, self.n, self.center, self.names, self._streams, self.ordered)

    @property
    def dim(self) -> int:
        return self.mean.shape[-1]

    @lazy
    def scatter(self) -> Array:
        """The second moment, about the mean if `center` is set."""
        covariance = self._moments.covariance
        scatter = covariance if self.center else second_moment(self.mean, covariance)
        _check_range(diagonal(scatter))
        return scatter

    @lazy
    def variances(self) -> Array:
        """The diagonal of the scatter, at a fraction of its cost."""
        variances = self._moments.variances + (0 if self.center else self.mean**2)
        _check_range(variances)
        return variances

    @property
    def total(self) -> Array:
        """The sum of the scatter's entries, likewise."""
        if self._moments is not self._sample:
            return self.scatter.sum(axis=(1, 2))
        return self._moments.variance_along(np.ones(self.dim)) + (
            0 if self.center else self.mean.sum(axis=1) ** 2
        )

    @lazy
    def spectrum(self) -> tuple[Array, Array]:
        """The scatter's eigenvalues, largest first, and eigenvectors as columns. Zeros may be left out."""
        if self._moments is not self._sample or 2 * self._with_rows.shape[1] > self.dim:
            values, vectors = np.linalg.eigh(self.scatter)
            return values[:, ::-1], vectors[:, :, ::-1]
        weights = 1 / self.n if self.weights is None else self.weights
        vectors, lengths, _ = np.linalg.svd(self.deviations.mT * np.sqrt(weights), full_matrices=False)
        return lengths**2, vectors

    @property
    def rows(self) -> Array:
        return self._with_rows.rows

    @property
    def deviations(self) -> Array:
        """The rows whose second moment is the sample scatter."""
        return self._with_rows.deviations if self.center else self.rows

    @property
    def _with_rows(self) -> Sample:
        if self._sample is None:
            raise NoSolutionError("the estimator needs rows, so its limit is unknown")
        return self._sample

    def fading(self, half_life: float | None) -> "Observed":
        """The same rows as a series in which older ones weigh less. Its n is the effective number of rows."""
        if half_life is None:
            return self
        if self.n == np.inf:
            raise NoSolutionError("with a half_life the estimator needs rows, and has no limit")
        if half_life not in self._views:
            sample = WeightedSample(self.rows, fading_weights(self.rows.shape[1], half_life))
            self._views[half_life] = Observed.of_sample(sample, self.center, self.names, self._streams, True)
        return self._views[half_life]

    def with_scatter(self, kind: ScatterKind) -> "Observed":
        """The same rows with another scatter matrix. All but `sample` are always centred."""
        if kind == self.scatter_kind:
            return self
        if kind not in self._views:
            moments = Moments(self.mean, _OTHER_SCATTERS[kind](self.rows, self.weights))
            view = Observed(moments, self._sample, self.n, True, self.names, self._streams, self.ordered)
            view.scatter_kind = kind
            self._views[kind] = view
        return self._views[kind]

    def generators(self, purpose: str) -> Iterator[np.random.Generator]:
        """A generator for each replicate in turn, valid until the next is taken.

        One `purpose` always gives the same draws, so no estimator's draws depend on which others there are.
        """
        if self._streams is not None:
            yield from self._streams.child(f"estimator/{purpose}")
            return
        for _ in self.mean:
            yield fixed_generator("estimator", purpose)

    def folds(self, count: int) -> Iterator[tuple["Observed", "Observed"]]:
        """For each fold, the other rows and its own. Ordered rows are cut into runs, and others at random."""
        replicates, n, _ = self._with_rows.shape
        if self.ordered:
            positions = np.broadcast_to(np.arange(n), (replicates, n))
        else:
            positions = np.array([generator.permutation(n) for generator in self.generators("folds")])
        if self.weights is None:
            runs = np.array_split(np.arange(n), count)
        else:
            runs = runs_of_equal_weight(self.weights, count)
        for run in runs:
            yield self._part(np.delete(positions, run, axis=1)), self._part(positions[:, run])

    def _part(self, positions: Indices) -> "Observed":
        rows = self.rows[np.arange(len(positions))[:, None], positions]
        if self.weights is None:
            sample = Sample(rows)
        else:
            weights = self.weights[positions[0]]  # Weighted rows are ordered, so all replicates split alike.
            sample = WeightedSample(rows, weights / weights.sum())
        part = Observed.of_sample(sample, self.center, self.names, self._streams, self.ordered)
        return part.with_scatter(self.scatter_kind)

    def solve(self, lam: float, standardize: bool, **options: bool) -> "Fits":
        """Solve the log-determinant problem, starting from the last solution that differs only in `lam`."""
        from covstab.solvers import solve_stack

        path = (standardize, *sorted(options.items()))
        last_lam, fits = self._last_fits.get(path, (None, None))
        if fits is None or lam != last_lam:
            matrices = unit_diagonal(self.scatter) if standardize else self.scatter
            fits = solve_stack(matrices, lam, start=fits, names=self.names, **options)
            self._last_fits[path] = lam, fits
        return fits


def _check_range(variances: Array) -> None:
    if not variances.max() < 1e150:
        raise InputError("the rows are too large for float64 arithmetic; use smaller units or parameters")
