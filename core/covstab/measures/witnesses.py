"""Test functions for the order-2 Fortet-Mourier distance. The mean of one moves by no more than the distance.

A function is admissible if its gradient at x is no longer than max(1, |x|). Take any function h of the row
that is homogeneous and 1-Lipschitz, such as a projection. The angle a = arcsin(h(x) / |x|) then changes no
faster than the direction of x does, so for any phase p both of these are admissible:

    R(|x|) cos(a - p), where R(r) is the cost of the path from the origin, and |x|^2 / 2 cos(2 a - p).

The first is at its best inside the unit ball, and the second outside. Each is the real part of a complex
feature turned by p, so the best phase is that of the feature's mean change.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from covstab.arrays import Array

MOST_FOR_AXES = 500
"""In more dimensions, the eigenvectors would cost more than the rest of the input distance."""


class Witnesses:
    """A family of test functions that suit one change of the mean and of the second moment."""

    def __init__(self, mean_gap: Array, before: Array, after: Array) -> None:
        self._direction = mean_gap / (np.linalg.norm(mean_gap) or 1)
        self._axes = _axes_of_change(before, after) if 1 < len(mean_gap) <= MOST_FOR_AXES else []

    def best(self, clean: Array, spoiled: Array, rows_to_come: int) -> Callable[[Array], Array]:
        """The one that tells these coupled rows apart most surely. It must be scored on other rows."""
        changes = self._features(spoiled) - self._features(clean)
        turns = np.exp(-1j * np.angle(changes.mean(axis=0)))
        gains = (changes * turns).real
        chosen = np.argmax(gains.mean(axis=0) - 3 * gains.std(axis=0) / np.sqrt(rows_to_come))
        return lambda rows: (self._features(rows)[:, chosen] * turns[chosen]).real

    def _features(self, rows: Array) -> NDArray[np.complex128]:
        norms = np.linalg.norm(rows, axis=1, keepdims=True)
        sines = (self._heights(rows) / np.where(norms > 0, norms, 1)).clip(-1, 1)
        angles = np.sqrt(1 - sines**2) + 1j * sines
        path = np.where(norms <= 1, norms, (norms**2 + 1) / 2)
        return np.hstack([path * angles, norms**2 / 2 * angles**2])

    def _heights(self, rows: Array) -> Array:
        """A column for each h: 0, the largest cell, along the mean's change, and within the leading axes."""
        heights = [np.zeros(len(rows)), np.abs(rows).max(axis=1), rows @ self._direction]
        dim = rows.shape[1]
        few = 2 ** np.arange(int(np.log2(dim)))
        counts = np.union1d(few, dim - few)
        for axes in self._axes:
            squares = np.square(rows @ axes).cumsum(axis=1)
            heights.append(np.sqrt(squares[:, counts - 1]))
        return np.column_stack(heights)


def _axes_of_change(before: Array, after: Array) -> list[Array]:
    """The axes along which a few rows would jump, and those along which all rows would stretch.

    The first are the eigenvectors of the change. The second are those of the M that solves
    M S + S M = the change, for the second moment S halfway.
    """
    change = after - before
    values, vectors = np.linalg.eigh((before + after) / 2)
    sums = values[:, None] + values
    stretch = np.divide(
        vectors.T @ change @ vectors, sums, out=np.zeros_like(sums), where=sums > 1e-12 * values[-1]
    )
    return [np.linalg.eigh(change)[1], vectors @ np.linalg.eigh(stretch)[1]]
