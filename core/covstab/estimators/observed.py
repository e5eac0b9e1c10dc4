"""What an estimator is given, and the work that several estimators of one sample can share."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from covstab.arrays import Array, Indices
from covstab.errors import InputError, NoSolutionError
from covstab.estimators.robust import rank_scatter
from covstab.lazy import lazy
from covstab.matrices import diagonal, unit_diagonal
from covstab.models.populations import Population
from covstab.models.sample import Moments, Sample, second_moment
from covstab.models.streams import Streams, fixed_generator

if TYPE_CHECKING:
    from covstab.solvers import Fits

ScatterKind = Literal["sample", "rank"]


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
        self._streams = streams
        self._moments = moments
        self._sample = sample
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
        return cls(sample, sample, sample.shape[1], center, names, streams, ordered)

    @classmethod
    def of_population(cls, population: Population, center: bool) -> "Observed":
        whole = None if population.rows is None else Sample(population.rows[None])
        moments = Moments(population.mean[None], population.covariance[None])
        return cls(moments, whole, np.inf, center, population.names)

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
        return self._moments.variance_along(np.ones(self.dim)) + (
            0 if self.center else self.mean.sum(axis=1) ** 2
        )

    @property
    def rows(self) -> Array:
        return self._with_rows.rows

    @property
    def deviations(self) -> Array:
        """The rows whose second moment is the scatter."""
        return self._with_rows.deviations if self.center else self.rows

    @property
    def _with_rows(self) -> Sample:
        if self._sample is None:
            raise NoSolutionError("the estimator needs rows, so its limit is unknown")
        return self._sample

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
        for fold in np.array_split(np.arange(n), count):
            yield self._part(np.delete(positions, fold, axis=1)), self._part(positions[:, fold])

    def _part(self, positions: Indices) -> "Observed":
        rows = self.rows[np.arange(len(positions))[:, None], positions]
        return Observed.of_sample(Sample(rows), self.center, self.names, self._streams, self.ordered)

    def scatter_of(self, kind: ScatterKind) -> Array:
        return self.scatter if kind == "sample" else self._rank_scatter

    @lazy
    def _rank_scatter(self) -> Array:
        return rank_scatter(self.rows)

    def solve(self, lam: float, scatter: ScatterKind, standardize: bool, **options: bool) -> "Fits":
        """Solve the log-determinant problem, starting from the last solution that differs only in `lam`."""
        from covstab.solvers import solve_stack

        path = (scatter, standardize, *sorted(options.items()))
        last_lam, fits = self._last_fits.get(path, (None, None))
        if fits is None or lam != last_lam:
            matrices = unit_diagonal(self.scatter_of(scatter)) if standardize else self.scatter_of(scatter)
            fits = solve_stack(matrices, lam, start=fits, names=self.names, **options)
            self._last_fits[path] = lam, fits
        return fits


def _check_range(variances: Array) -> None:
    if not variances.max() < 1e150:
        raise InputError("the rows are too large for float64 arithmetic; use smaller units or parameters")
