"""The local Lipschitz constant of a statistic's limit, in the order-2 Fortet-Mourier distance.

To first order, a linear function of the statistic is the mean of g(x) = (x - m)'M(x - m) + b'x, where m is
the centre and (b, M) is the adjoint of the derivative. By duality its constant is the largest |grad g(x)| /
max(1, |x|), which is met on the unit sphere. So the worst contamination is a *push*: some mass at a unit
vector u moves along a unit vector v. The search alternates between the push and the linear function.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from covstab.arrays import Array
from covstab.errors import CovstabError, NoSolutionError
from covstab.estimators.base import Estimator
from covstab.estimators.observed import Observed
from covstab.lazy import lazy
from covstab.matrices import diagonal, inner, symmetrized
from covstab.measures.statistics import Statistic
from covstab.measures.worst.ascent import ascend, unit
from covstab.measures.worst.derivatives import Derivative, statistic_derivative
from covstab.measures.worst.limits import has_derivative, limit_at, limit_derivative
from covstab.models.populations import Population
from covstab.models.streams import fixed_generator

MAX_DIM = 700
MAX_DIM_HELD_OUT = 50
"""A study of held-out rows has few fits, so on a wide file the search would be most of its time."""

_WIDE = 150
"""Above this dimension the search has fewer starts and steps, and rougher derivatives."""

_NUDGE = 1e-4
"""The relative step that leaves a kink for the smooth piece beside it."""


def sensitivities(
    population: Population, observed: Observed, estimator: Estimator, statistics: Sequence[Statistic]
) -> Array:
    """For each statistic, its constant or NaN, and 1 if the limit has a kink there or else 0."""
    found = np.full((len(statistics), 2), [np.nan, 0.0])
    max_dim = MAX_DIM if population.independent_rows else MAX_DIM_HELD_OUT
    if not has_derivative(estimator) or population.dim > max_dim:
        return found
    with np.errstate(all="ignore"), suppress(CovstabError):
        limit = _Limit(estimator, observed)
        for index, statistic in enumerate(statistics):
            with suppress(CovstabError, np.linalg.LinAlgError):  # The second comes of an overflow.
                found[index] = limit.sensitivity(statistic)
    found[~np.isfinite(found)] = np.nan
    return found


class _Effort(NamedTuple):
    starts: int
    """Of each kind."""
    steps: int


class _Limit:
    """One estimator's limit at one population. A stack of pushes is shaped (pushes, 2, dim): u, then v."""

    def __init__(self, estimator: Estimator, observed: Observed) -> None:
        self._estimator = estimator
        self._scatter = observed.scatter
        self._dim = observed.dim
        self._centre = observed.mean[0] if observed.center else np.zeros(observed.dim)
        self._fit = limit_at(estimator, observed.mean, observed.scatter, observed.names)
        if self._fit.failures:
            raise NoSolutionError(self._fit.failures[0])
        self._is_wide = observed.dim > _WIDE
        tol = 1e-2 if self._is_wide else 1e-4
        self._derivative = limit_derivative(estimator, self._scatter, self._fit, tol, reused=True)

    def sensitivity(self, statistic: Statistic) -> tuple[float, bool]:
        if failures := statistic.evaluate(self._fit)[1]:
            raise NoSolutionError(failures[0])
        derivative = statistic_derivative(statistic, self._fit).after(self._derivative)
        effort = self._effort(derivative)

        def respond(pushes: Array) -> tuple[Array, Array]:
            piece = self._beside(statistic, pushes) if derivative.kink else derivative
            moves = piece.forward(*self._change(pushes))
            slopes = np.hstack([unit(moves[:, part]) for part in statistic.parts(self._dim)])
            return statistic.norm(moves, self._dim), self._steepest(*piece.adjoint(slopes), pushes)

        if statistic.size(self._dim) > 1:
            starts = self._starts(statistic, derivative, effort.starts)
            return ascend(respond, starts, effort.steps)[0], derivative.kink
        # A scalar has one linear function, so a smooth piece needs no search.
        push = self._steepest(*derivative.adjoint(np.ones((1, 1))), np.ones((1, 2, self._dim)))
        slope = abs(derivative.forward(*self._change(push)).item())
        if derivative.kink:
            slope = max(slope, ascend(respond, _with_reverses(push), effort.steps)[0])
        return slope, derivative.kink

    def _effort(self, derivative: Derivative) -> _Effort:
        if self._is_wide:
            return _Effort(starts=1, steps=24)
        if derivative.kink:  # Each step then takes a fit.
            return _Effort(starts=3, steps=120)
        return _Effort(starts=6, steps=200)

    def _change(self, pushes: Array) -> tuple[Array, Array]:
        """Of the mean and the scatter, for each unit of input distance."""
        offsets, directions = pushes[:, 0] - self._centre, pushes[:, 1]
        return directions, 2 * symmetrized(offsets[:, :, None] * directions[:, None])

    def _beside(self, statistic: Statistic, pushes: Array) -> Derivative:
        """The derivative on the smooth piece that each push leads into."""
        in_mean, in_scatter = self._change(pushes)
        relative = self._metric @ in_scatter
        sizes = np.sqrt(inner(relative, relative.mT) + np.vecdot(in_mean @ self._metric, in_mean))
        steps = _NUDGE / sizes[:, None]
        scatter = self._scatter + steps[:, None] * in_scatter
        fits = limit_at(self._estimator, self._fit.mean + steps * in_mean, scatter, self._fit.names)
        if failures := statistic.evaluate(fits)[1]:
            raise NoSolutionError(next(iter(failures.values())))
        return statistic_derivative(statistic, fits).after(
            limit_derivative(self._estimator, scatter, fits, tol=1e-2)
        )

    @lazy
    def _metric(self) -> Array:
        """What makes a change relative."""
        if self._fit.precision_failures:
            return np.eye(self._dim) / (diagonal(self._scatter).mean() or 1.0)
        return self._fit.precision[0]

    def _steepest(self, in_mean: Array, in_scatter: Array, near: Array) -> Array:
        """The push that gains most by each gradient. Of two alike, the one on the side of `near`."""
        values, vectors = np.linalg.eigh(2 * in_scatter)
        offsets = np.vecmat(in_mean, vectors) - values * (self._centre @ vectors)
        place = _farthest(values, offsets, np.vecmat(near[:, 0], vectors))
        gradient = values * place + offsets
        direction = np.where(gradient.any(axis=1, keepdims=True), unit(gradient), place)
        return np.stack([place, direction], axis=1) @ vectors.mT

    def _starts(self, statistic: Statistic, derivative: Derivative, count: int) -> Array:
        """Pushes along the extreme eigenvectors, along axes, at random, and steepest for random functions."""
        dim, generator = self._dim, fixed_generator("sensitivity")
        extremes = np.linalg.eigh(self._fit.covariance[0])[1].T[[0, -1]]
        axes = np.eye(dim)[np.argsort(-diagonal(self._metric))[:count]]
        # One variable against all the others, as a portfolio's weights and MTP2's signs favour.
        against = np.vstack([axes[:1], np.eye(dim)[generator.permutation(dim)[: count - 1]]])
        contrasts = unit(against - 1 / np.sqrt(dim + 1))
        directions = np.vstack([extremes, axes, contrasts, unit(generator.normal(size=(count // 2, dim)))])
        places: Array = directions
        if self._centre.any():
            places = unit(directions * np.copysign(1, -directions @ self._centre)[:, None] - self._centre)
        random = generator.normal(size=(count, statistic.size(dim)))
        slopes = derivative.forward(*derivative.adjoint(random))
        steepest = self._steepest(*derivative.adjoint(unit(slopes)), np.ones((count, 2, dim)))
        pushes = np.vstack([np.stack([places, directions], axis=1), steepest])
        return _with_reverses(pushes) if derivative.kink else pushes


def _with_reverses(pushes: Array) -> Array:
    """At a kink, a push and its reverse have different slopes."""
    return np.vstack([pushes, pushes * [[1], [-1]]])


def _farthest(scales: Array, offsets: Array, near: Array) -> Array:
    """For each row, the unit vector u that maximises |scales * u + offsets|: a trust-region problem.

    It is `scales * offsets / (shift + gaps)`, for the shift >= 0 that gives length 1. If even the shift 0
    leaves it shorter, the rest goes on the largest scale. Newton's method on 1 / length climbs to the root.
    """
    size = np.maximum(np.abs(scales).max(axis=1, keepdims=True), np.finfo(float).tiny ** 0.25)
    squares, pulls = (scales / size) ** 2, scales * offsets / size**2
    gaps = squares.max(axis=1, keepdims=True) - squares
    shift = (np.abs(pulls) - gaps).max(axis=1, keepdims=True).clip(1e-14)
    for _ in range(50):
        place = pulls / (shift + gaps)
        length = np.linalg.norm(place, axis=1, keepdims=True)
        is_long = length > 1 + 1e-10
        if not is_long.any():
            break
        rate = (place**2 / (shift + gaps)).sum(axis=1, keepdims=True)
        shift += np.where(is_long, (length - 1) * length**2 / rate, 0.0)
    top = np.arange(len(scales)), squares.argmax(axis=1)
    is_short = length[:, 0] < 1 - 1e-10
    rest = np.sqrt((1 - length[:, 0] ** 2 + place[top] ** 2).clip(0))
    place[top] = np.where(is_short, np.copysign(rest, near[top]), place[top])
    return unit(place)
