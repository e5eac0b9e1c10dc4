"""The `lam` of least EBIC (Foygel and Drton) on the grid of R's qgraph, from a fraction of the grid's fits.

    EBIC = deviance + price * edges

The search goes down the grid in long strides, and then bisects each stretch that could hold a better fit.
Within a stretch the deviance is at least that of its lower end, since it never rises as `lam` falls. And an
edge that has one sign at both ends is taken to be there throughout. That is no theorem, but it takes an edge
that leaves and returns within one stride to break it, and the first bound nearly always has room for that.
"""

import math
from collections import deque
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from covstab.arguments import Names
from covstab.arrays import Array, Indices, Mask
from covstab.matrices import above_diagonal, diagonal, inner
from covstab.solvers.fits import Fits
from covstab.solvers.stack import solve_stack

GAMMA = 0.5

# qgraph's grid falls by equal ratios, from the lam of the empty graph at place 0 to 1% of it at the last.
_LAST = 99
_RATIO = 0.01 ** (1 / _LAST)
_FURTHEST = 3 * _LAST
_STRIDE = 9
_WORST_INFLATION = 1e6  # A variance inflation factor beyond this counts as a singular matrix.


def deviance(precision: Array, log_det: Array, scatter: Array, n: float) -> Array:
    """Minus twice the Gaussian log-likelihood of n rows with this scatter, up to a constant."""
    return n * (inner(precision, scatter) - log_det)


def edge_price(n: float, dim: int) -> float:
    """What EBIC adds to the deviance for each edge."""
    return math.log(n) + 4 * GAMMA * math.log(dim)


def emptying_lam(scatters: Array, attractive: bool) -> Array:
    """The least `lam` at which the graph is empty."""
    pairs = above_diagonal(scatters)
    return (pairs if attractive else np.abs(pairs)).max(axis=-1, initial=0.0)


def ebic_stack(
    scatters: Array,
    n: float,
    *,
    penalize_diagonal: bool = False,
    attractive: bool = False,
    names: Names = None,
) -> tuple[Fits, Array]:
    """For each of a stack of scatter matrices of n rows, the fit of least EBIC and its `lam`.

    While the best `lam` is the grid's last, and the scatter is regular, the grid goes on, down to a millionth
    of its top. No member's result depends on the others. A failed member's `lam` is NaN.
    """
    search = _Search(scatters, n, penalize_diagonal, attractive)
    points = search.descend()
    search.bisect(points)
    search.extend(points[-1])
    lams = search.lams_at(search.places, np.arange(len(scatters)))
    fits = solve_stack(
        scatters,
        lams,
        penalize_diagonal=penalize_diagonal,
        attractive=attractive,
        start=search.best,
        names=names,
    )
    lams[list(fits.failures)] = np.nan
    return fits, lams


class _Point(NamedTuple):
    """The fits of some members at one place of the grid. A fit that failed has a NaN deviance."""

    place: int
    members: Indices
    precision: Array
    covariance: Array
    signs: NDArray[np.int8]
    deviances: Array
    scores: Array

    def only(self, kept: Mask | Indices) -> "_Point":
        by_member: tuple[Any, ...] = self[1:]
        return _Point(self.place, *(field[kept] for field in by_member))

    def as_start(self) -> Fits:
        return Fits(self.precision, self.covariance, np.empty(0), {})


def _between(upper: _Point, lower: _Point, place: int) -> Fits:
    """A start that is linear in `lam`. As a mix of two solutions, it is definite and within its bounds."""
    high, wanted, low = _RATIO ** np.array([upper.place, place, lower.place])
    share = (wanted - low) / (high - low)
    precision = lower.precision + share * (upper.precision - lower.precision)
    covariance = lower.covariance + share * (upper.covariance - lower.covariance)
    return Fits(precision, covariance, np.empty(0), {})


class _Search:
    """Keeps each member's best fit so far, and its place on the grid."""

    def __init__(self, scatters: Array, n: float, penalize_diagonal: bool, attractive: bool) -> None:
        count, self._dim, _ = scatters.shape
        self._scatters, self._n, self._price = scatters, n, edge_price(n, self._dim)
        # These fits are only compared. In a small graph one miscounted edge could change the choice.
        tol = 1e-5 if self._dim <= 100 else 1e-3
        self._solve = partial(
            solve_stack, penalize_diagonal=penalize_diagonal, attractive=attractive, tol=tol
        )
        self._tops = np.nan_to_num(emptying_lam(scatters, attractive), nan=0.0, posinf=0.0)
        self._floors = self._least_deviances()
        self.best = self._solve(scatters, self._tops)
        empty = self._scored(0, np.arange(count), self.best)
        self.places, self._scores = np.zeros(count, dtype=np.intp), empty.scores
        self._top = empty.only(np.isfinite(empty.scores) & (self._tops > 0))

    def lams_at(self, places: int | Indices, members: Indices) -> Array:
        return self._tops[members] * _RATIO ** np.asarray(places)

    def descend(self) -> list[_Point]:
        """Every stride's point down to the last place. A member leaves when its score has turned for good."""
        points, start = [self._top], self._top
        while len(start.members) and start.place < _LAST:
            point = self._visit(start.place + _STRIDE, start.members, start.as_start())
            points.append(point)
            start = point.only(np.isfinite(point.scores) & ~self._has_turned(start, point))
        return points

    def extend(self, end: _Point) -> None:
        """Go on below the grid, for the regular members whose best place is the last one visited."""
        while _LAST <= end.place < _FURTHEST:
            start = end.only((self.places[end.members] == end.place) & np.isfinite(self._floors[end.members]))
            if not len(start.members):
                return
            end = self._visit(start.place + _STRIDE, start.members, start.as_start())
            self.bisect([start, end])

    def bisect(self, points: list[_Point]) -> None:
        """Visit the places between neighbouring points, for the members that could do better there."""
        stretches = deque(pairwise(points))
        while stretches:
            upper, lower = stretches.popleft()
            if lower.place - upper.place < 2:
                continue
            above = np.searchsorted(upper.members, lower.members)
            lasting_edges = (upper.signs[above] * lower.signs > 0).sum(axis=1)
            hopeful = lower.deviances + self._price * lasting_edges < self._scores[lower.members]
            if hopeful.any():
                upper, lower = upper.only(above[hopeful]), lower.only(hopeful)
                place = (upper.place + lower.place) // 2
                middle = self._visit(place, upper.members, _between(upper, lower, place))
                stretches += (upper, middle), (middle, lower)

    def _visit(self, place: int, members: Indices, start: Fits) -> _Point:
        """Fit some members at a place, and keep the fits that are their best yet."""
        fits = self._solve(self._scatters[members], self.lams_at(place, members), start=start)
        point = self._scored(place, members, fits)
        if (better := point.scores < self._scores[members]).any():
            improved = members[better]
            self.places[improved], self._scores[improved] = place, point.scores[better]
            self.best.precision[improved] = fits.precision[better]
            self.best.covariance[improved] = fits.covariance[better]
        return point

    def _scored(self, place: int, members: Indices, fits: Fits) -> _Point:
        pairs = above_diagonal(fits.precision)
        signs = (pairs > 0).view(np.int8) - (pairs < 0).view(np.int8)
        deviances = deviance(fits.precision, fits.log_det, self._scatters[members], self._n)
        scores = deviances + self._price * np.count_nonzero(signs, axis=1)
        return _Point(place, members, fits.precision, fits.covariance, signs, deviances, scores)

    def _least_deviances(self) -> Array:
        """Those of the inverses, or minus infinity for a singular scatter."""
        if self._n <= self._dim:
            return np.full(len(self._scatters), -np.inf)
        inverses = solve_stack(self._scatters, 0.0)
        inflations = (diagonal(inverses.precision) * diagonal(self._scatters)).max(axis=1)
        return np.where(inflations < _WORST_INFLATION, self._n * (self._dim - inverses.log_det), -np.inf)

    def _has_turned(self, previous: _Point, point: _Point) -> Mask:
        """Whether the score has risen, and no smaller `lam` will bring it back.

        A rise alone says little: a common factor's edges are paid for as they enter, and repay only as they
        grow. But once `lam` is below the sampling noise of a partial covariance, edges only flood in.
        """
        members = point.members
        relative_lams = self.lams_at(point.place, members) * diagonal(point.precision).mean(axis=1)
        flooding = relative_lams < math.sqrt(math.log(self._dim) / self._n)
        floors = self._floors[members]
        # The deviance can still fall to its floor, and an edge or two may vanish as they change sign.
        recoverable = np.where(np.isfinite(floors), point.deviances - floors, 0) + 2 * self._price
        return (
            flooding & (point.scores > previous.scores) & (point.scores - recoverable > self._scores[members])
        )
