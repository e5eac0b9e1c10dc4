"""Numbers that stand for a gap, such as -99.99, or 8 and 9 on a scale of 1 to 5."""

from collections import defaultdict

import numpy as np
import pandas as pd

from covstab.arrays import Array, Indices, Mask
from covstab.data.notes import Notes
from covstab.text import listed, listing

_FRACTIONS = (-99.99, -999.99, -99.9, -999.9)
_COMMON = (*_FRACTIONS, -9, -99, -999, -9999, -99999, 99, 999, 9999, 99999)
# Surveys tell "refused" from "does not know" by neighbours of those, or by another repeated digit.
_LONG = [
    code
    for nines in (99, 999, 9999, 99999)
    for code in (*range(nines - 4, nines + 1), *(nines // 9 * digit for digit in (6, 7, 8)))
]
_CONSPICUOUS = np.unique([*_COMMON, *_LONG, *(-code for code in _LONG)])
_CODES = np.union1d(_CONSPICUOUS, [*range(-9, 0), 7, 8, 9])
_CHANCE = 1e-3  # Of calling a measurement a code, over the whole table.
_UP, _DOWN = 1, -1


def check_codes(values: Array, names: pd.Index, low: Array, high: Array, notes: Notes) -> None:
    """`low` and `high` are each column's extremes, where any code must be."""
    found: dict[int, set[float]] = defaultdict(set)
    # The items of a survey share a scale, and together they show what none does alone.
    for side, extremes, scales in (
        (_UP, high, [(low >= 0) & (high <= 9), (low >= 0) & (high <= 99)]),
        (_DOWN, low, [(low >= -9) & (high <= 10)]),
    ):
        suspect = np.isin(extremes, _CODES) & (side * extremes > 0)
        for column in np.flatnonzero(suspect).tolist():
            distinct, counts = _tally(_thinned(values[:, column], extremes[column]))
            found[column].update(_far_apart(distinct, counts, side, len(names)))
            found[column].update(_piled_up(distinct, counts, side, _CHANCE / len(names)))
        for items in scales:
            if items.sum() > 1 and suspect[items].any():
                for column, code in _shared_codes(values, items, side):
                    found[column].add(code)

    if columns := list(names[sorted(column for column, codes in found.items() if codes)]):
        shown = [f"{code:g}" for code in sorted(set().union(*found.values()))]
        codes, where = listed(shown, 20), listing(columns)
        sign = f"The values {codes} in {where} look like codes"
        if len(shown) == 1:
            sign = f"The value {codes} in {where} looks like a code"
        notes.error("codes", f"{sign} for a gap. Add {codes} to `missing`.", columns)


def _thinned(series: Array, extreme: float) -> Array:
    stride = len(series) // 200_000 + 1
    return series if stride == 1 else np.append(series[::stride], extreme)


def _tally(values: Array) -> tuple[Array, Indices]:
    return np.unique(values[~np.isnan(values)], return_counts=True)


def _shared_codes(values: Array, items: Mask, side: int) -> list[tuple[int, float]]:
    columns = np.flatnonzero(items)
    answers = values[:: len(values) * len(columns) // 200_000 + 1, columns]
    codes = _piled_up(*_tally(answers), side, _CHANCE)
    return [(column, code) for code in codes for column in columns[(answers == code).any(axis=0)]]


def _far_apart(distinct: Array, counts: Indices, side: int, width: int) -> list[float]:
    """The codes that lie much further from the other values than those do from each other."""
    coded = np.isin(distinct, _CONSPICUOUS)
    found = list(distinct[coded & (distinct % 1 > 0) & (counts > 1)])
    rest = side * distinct[~coded]
    if len(rest) < 2 or counts[~coded].sum() < 5:
        return found
    # Measurements have longer tails upwards.
    apart = side * distinct - rest.max() > (5 if side == _UP else 1) * np.ptp(rest)
    # One count of 99 among thousands of genes is chance, and so is one of 88 anywhere.
    once_is_enough = side == _DOWN or width <= 100
    if counts[apart].sum() > 1 or (once_is_enough and np.isin(distinct[apart], _COMMON).any()):
        found += list(distinct[apart])
    return found


def _piled_up(distinct: Array, counts: Indices, side: int, chance: float) -> list[float]:
    """The codes that follow a stretch of unused values at one end of a scale of whole numbers.

    A tail that thins out puts no more on a run of k values than on the g values skipped before it. So it
    puts all m answers of that stretch on the run with a chance of at most (k / (k + g)) ** m.
    """
    if (distinct % 1).any():
        return []
    at_this_end = ~np.isin(distinct, _CONSPICUOUS) | (side * distinct > 0)
    outwards, counts = side * distinct[at_this_end][::side], counts[at_this_end][::side]
    ordinary = np.flatnonzero(~np.isin(side * outwards, _CODES) | (outwards <= 0))
    if not len(ordinary):
        return []
    after_skips = np.flatnonzero(np.diff(outwards) > 1) + 1
    starts = after_skips[after_skips > ordinary[-1]].tolist()
    for start, end in zip(starts, [*starts[1:], len(outwards)], strict=False):
        run, skipped = end - start, outwards[start] - outwards[start - 1] - 1
        improbable = (run / (run + skipped)) ** counts[start:end].sum() < chance
        rare = counts[start:].sum() <= 0.3 * counts.sum()
        if improbable and rare and _ends_a_scale(outwards[:start], outwards[-1], side):
            return list(side * outwards[start:])
    return []


def _ends_a_scale(scale: Array, furthest: float, side: int) -> bool:
    """Doses of 0, 1, 2, 4 are no scale. Cylinders go on from 6 to 8, and some answers from 1 to -1."""
    points = float(np.ptp(scale)) + 1
    if len(scale) < max(2, points if points <= 11 else points / 2):
        return False
    if side == _UP:
        return bool(furthest >= 9 or furthest - scale[-1] > 2)
    return bool(furthest != -scale[0])
