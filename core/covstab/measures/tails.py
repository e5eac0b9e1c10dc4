"""Tells where a few enormous values decide a mean, so that the median is the better guide."""

from typing import NamedTuple

import numpy as np

from covstab.arrays import Array, Mask
from covstab.measures.sampling import count_values, mean_values

FEWEST_VALUES = 10
SPREAD_RATIO = 3.0
"""Of the standard deviation to the one that the quartiles imply. It is 1 for a normal law."""
LARGEST_SHARE = 0.05
"""Of one value in the sum of squares. With a finite variance it vanishes as the values grow many."""

_QUARTILES_APART = 1.349


class Tails(NamedTuple):
    medians: Array
    heavy: Mask


def tails_of(values: Array) -> Tails:
    """For each row, of the values that exist."""
    counts = count_values(values)
    lower, medians, upper = _quartiles(values).T
    squares = np.nan_to_num((values - mean_values(values)[:, None]) ** 2)
    total, usual_sd = squares.sum(axis=1), (upper - lower) / _QUARTILES_APART
    wide = (usual_sd > 0) & (np.sqrt(total / (counts - 1)) > SPREAD_RATIO * usual_sd)
    dominated = squares.max(axis=1, initial=0.0) > LARGEST_SHARE * total
    return Tails(medians, wide & dominated & (counts >= FEWEST_VALUES))


def _quartiles(values: Array) -> Array:
    """`np.nanquantile` loops over the rows in Python, which a sweep of thousands of cells would feel."""
    ordered = np.sort(np.column_stack([values, np.full(len(values), np.nan)]), axis=1)
    places = (count_values(values) - 1).clip(0)[:, None] * np.array([0.25, 0.5, 0.75])
    below = np.take_along_axis(ordered, np.floor(places).astype(np.intp), axis=1)
    above = np.take_along_axis(ordered, np.ceil(places).astype(np.intp), axis=1)
    return below + (places % 1) * (above - below)
