"""Standard normal samples whose mean and scatter are drawn directly, at a cost that does not grow with n."""

import numpy as np

from covstab.arrays import Array
from covstab.lazy import lazy
from covstab.models.sample import DerivedSample, Sample
from covstab.models.streams import Streams
from covstab.roots import Root


def pays_off(n: int, dim: int) -> bool:
    """With fewer rows little is saved, and a study that needs the rows would pay several dim^3 for them."""
    return n >= 8 * dim + 100


class ScatterFirst(DerivedSample):
    """The rows are drawn only if they are asked for, given the moments, so asking changes no moment.

    The deviations of a normal sample are H R', where R is the Cholesky factor of their covariance, and H is
    any white sample of mean 0, each as likely as the next. The mean, R and H are independent.
    """

    def __init__(self, streams: Streams, n: int, dim: int) -> None:
        super().__init__((len(streams), n, dim))
        self._streams = streams

    @lazy
    def mean(self) -> Array:
        _, n, dim = self.shape
        return self._streams.child("mean").normal(1, dim)[:, 0] / np.sqrt(n)

    @lazy
    def root(self) -> Root:
        """Bartlett's decomposition of a Wishart matrix with n - 1 degrees of freedom."""
        count, n, dim = self.shape
        below = self._streams.child("below").normal(dim * (dim - 1) // 2, 1)[..., 0]
        squares = self._streams.child("diagonal").chi_square(n - 1 - np.arange(dim), dim)
        values = np.zeros((count, dim, dim))
        values[:, np.tri(dim, k=-1, dtype=bool)] = below
        values[:, np.arange(dim), np.arange(dim)] = np.sqrt(squares)
        values /= np.sqrt(n)
        return Root(values, lower=True)

    @lazy
    def covariance(self) -> Array:
        return self.root.squared()

    @lazy
    def variances(self) -> Array:
        return np.vecdot(self.root.values, self.root.values)

    def variance_along(self, direction: Array) -> Array:
        return np.square(direction @ self.root.values).sum(axis=1)

    @lazy
    def deviations(self) -> Array:
        return self.mapped_deviations(Root(np.ones(self.shape[2])))

    def mapped_deviations(self, factor: Root) -> Array:
        fresh, correction = self._fresh
        return factor.times(correction).apply(fresh)

    @lazy
    def _fresh(self) -> tuple[Array, Root]:
        """The deviations of another normal sample, and the map that whitens them to H and then applies R."""
        fresh = Sample(self._streams.child("rows").normal(*self.shape[1:]))
        return fresh.deviations, self.root.times(fresh.root.inverse())
