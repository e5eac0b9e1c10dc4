"""The likelihood of a correlation in a table of two items, with thresholds taken from the table's margins.

A corner is where a cut of one item meets a cut of the other. The chance of lying below a corner (a, b) is the
product of the margins at correlation 0. With the correlation written as sin(angle), its derivative is

    exp(-(a^2 + b^2 - 2 a b sin(angle)) / (2 cos(angle)^2)) / (2 pi),

so each Newton step integrates only over its own length, and no bivariate distribution function is needed.
"""

from functools import cache

import numpy as np

from covstab.arrays import Array

FAR = 10.0
"""Stands for an infinite threshold."""

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(5)
_REACH = 0.3
"""The share of the way to a right angle, where the derivative is singular, that one step may go."""
_WIDEST_ANGLE = float(np.arcsin(0.999))
_LAST_STEP = 3e-4
"""Newton's method converges quadratically, so about its square is left after a step this short."""
_MOST_STEPS = 100
_LEAST_CHANCE = 1e-9
"""Added to each cell's chance and share, since below it the integrals are mostly rounding."""
_LEAST_VARIANCE = 0.5
"""As a share of the model's own. The rows' is better calibrated, unless it is far below that."""


def normal_density(points: Array) -> Array:
    return np.exp(-0.5 * points**2) / np.sqrt(2 * np.pi)


class Crosstabs:
    """Many tables at once. The last axis of every array is the table.

    `joint` is the share of rows below each corner. `shares` and `thresholds` hold those of the first and
    of the second item, shaped (cut, table). `row_share` is the weight of one row.
    """

    def __init__(
        self, joint: Array, shares: tuple[Array, Array], thresholds: tuple[Array, Array], row_share: float
    ) -> None:
        cuts, _, tables = joint.shape
        self._thresholds = thresholds
        self._row_share = row_share
        self._to_cells = _differences(cuts)
        first, second = thresholds[0][:, None], thresholds[1][None]
        self._squares = (-0.5 * (first**2 + second**2)).reshape(-1, tables)
        self._products = (first * second).reshape(-1, tables)
        sizes = [np.diff(each, axis=0, prepend=0, append=1) for each in shares]
        self._independent = (sizes[0][:, None] * sizes[1][None]).reshape(-1, tables) + _LEAST_CHANCE
        self._excess = joint - shares[0][:, None] * shares[1][None]
        self._observed = self._cells(_with_empty_cells_filled(self._excess, shares, row_share))

    def fit(self) -> Array:
        """The correlation of greatest likelihood in each table, by Newton's method within a bracket."""
        tables = self._observed.shape[1]
        angles, moving = np.zeros(tables), np.arange(tables)
        low, high = np.full(tables, -_WIDEST_ANGLE), np.full(tables, _WIDEST_ANGLE)
        squares, products, observed = self._squares, self._products, self._observed
        chances = self._independent.copy()
        for _ in range(_MOST_STEPS):
            angle = angles[moving]
            slope, bend = self._derivatives(squares, products, observed, chances, angle)
            low, high = np.where(slope > 0, angle, low), np.where(slope < 0, angle, high)
            room = np.pi / 2 - np.abs(angle)
            # Where the likelihood is not concave, this goes uphill as far as is allowed.
            target = angle + (slope / np.maximum(-bend, 1e-12)).clip(-_REACH * room, _REACH * room)
            target = np.where((target < low) | (target > high), (low + high) / 2, target)
            angles[moving] = target
            going = np.abs(target - angle) > _LAST_STEP * room
            if not going.any():
                break
            if not going.all():
                moving, angle, target, low, high = (
                    each[going] for each in (moving, angle, target, low, high)
                )
                squares, products, observed, chances = (
                    each.compress(going, axis=1) for each in (squares, products, observed, chances)
                )
            chances += self._to_cells @ _integral(squares, products, angle, target)
        return np.sin(angles)

    def influence(self, correlations: Array) -> tuple[Array, Array]:
        """How far a row in each cell moves `fit`, times n, counting the move of the thresholds too.

        Also what must be added to the variance of that move over the rows, where they miss the cells that
        matter most.
        """
        angles = np.arcsin(correlations)
        chances = self._chances_at(angles)
        slopes = self._to_cells @ _rates(self._squares, self._products, angles) / np.cos(angles)
        size = len(self._thresholds[0]) + 1
        scores = (slopes / chances).reshape(size, size, -1)
        down = _through_thresholds(scores, *self._thresholds, correlations)
        across = _through_thresholds(scores.transpose(1, 0, 2), *self._thresholds[::-1], correlations)
        moves = (scores - down[:, None] - across[None]).reshape(chances.shape)
        # A table with no discordant rows has a flat likelihood, but no correlation has an sd above 1 / 2.
        information = np.maximum((slopes**2 / chances).sum(axis=0), 4 * self._row_share)
        moves /= information
        seen = self._cells(self._excess)
        moves -= (seen * moves).sum(axis=0)
        return moves, (_LEAST_VARIANCE / information - (seen * moves**2).sum(axis=0)).clip(0)

    def _cells(self, excess: Array) -> Array:
        """The cells' shares, from those below the corners less what independence gives."""
        return self._independent + self._to_cells @ excess.reshape(-1, excess.shape[-1])

    def _chances_at(self, angles: Array) -> Array:
        chances, reached = self._independent.copy(), np.zeros_like(angles)
        while (reached != angles).any():
            reach = _REACH * (np.pi / 2 - np.abs(reached))
            target = angles.clip(reached - reach, reached + reach)
            chances += self._to_cells @ _integral(self._squares, self._products, reached, target)
            reached = target
        return chances

    def _derivatives(
        self, squares: Array, products: Array, observed: Array, chances: Array, angle: Array
    ) -> tuple[Array, Array]:
        """The first two of the mean log-likelihood, in the angle."""
        sine, cosine = np.sin(angle), np.cos(angle)
        rates = _rates(squares, products, angle)
        growth = (products * (1 + sine**2) + squares * (2 * sine)) / cosine**3
        first, second = self._to_cells @ rates, self._to_cells @ (rates * growth)
        ratios = observed / chances
        return (ratios * first).sum(axis=0), (ratios * (second - first**2 / chances)).sum(axis=0)


@cache
def _differences(cuts: int) -> Array:
    """Turns amounts below the corners into amounts in the cells, where the margins are zero."""
    along = np.eye(cuts + 1, cuts) - np.eye(cuts + 1, cuts, -1)
    return np.kron(along, along)


def _with_empty_cells_filled(excess: Array, shares: tuple[Array, Array], row_share: float) -> Array:
    """Put half a row into the empty cell of a 2 x 2 table, whose correlation would otherwise be 1 or -1.

    `excess` is over independence. The margins stay, and the cell gets no more than independence gives it.
    """
    binary = (shares[0][1:] == 1).all(axis=0) & (shares[1][1:] == 1).all(axis=0)
    if binary.any():
        excess = excess.copy()
        first, second = shares[0][0, binary], shares[1][0, binary]
        least = np.maximum(first + second - 1, 0) - first * second + row_share / 2
        most = np.minimum(first, second) - first * second - row_share / 2
        excess[0, 0, binary] = excess[0, 0, binary].clip(np.minimum(least, 0), np.maximum(most, 0))
    return excess


def _through_thresholds(scores: Array, own: Array, other: Array, correlations: Array) -> Array:
    """For each category of the first item, how a row in it moves the mean score by moving the thresholds."""
    from scipy.special import ndtr

    below = ndtr((other[None] - correlations * own[:, None]) / np.sqrt(1 - correlations**2))
    at_threshold = np.diff(below, axis=1, prepend=0, append=1)
    jumps = (at_threshold * (scores[:-1] - scores[1:])).sum(axis=1)
    return sums_above(np.where(own < FAR, jumps, 0))


def sums_above(at_cuts: Array) -> Array:
    """For each category, the sum over the cuts above it. The first axis is the cut."""
    return np.cumulative_sum(at_cuts[::-1], axis=0, include_initial=True)[::-1]


def _rates(squares: Array, products: Array, angle: Array) -> Array:
    """The module's derivative at each corner."""
    rates = products * np.sin(angle)
    rates += squares
    rates *= np.cos(angle) ** -2
    rates -= np.log(2 * np.pi)
    return np.exp(rates, out=rates)


def _integral(squares: Array, products: Array, start: Array, end: Array) -> Array:
    middle, half = (start + end) / 2, (end - start) / 2
    rates = _rates(squares, products, (middle + _NODES[:, None] * half)[:, None])
    return np.tensordot(_NODE_WEIGHTS, rates, 1) * half
