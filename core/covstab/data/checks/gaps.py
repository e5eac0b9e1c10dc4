"""Rows lost to gaps, and the choice of dates or columns that would keep more."""

import numpy as np
import pandas as pd

from covstab.arrays import Mask
from covstab.data.notes import Notes
from covstab.text import listing


def without_empty_columns(frame: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    values = frame.to_numpy()
    empty = np.isnan(values[:1]).all(axis=0) & np.isnan(values[-1:]).all(axis=0)
    empty[empty] = np.isnan(values[:, empty]).all(axis=0)
    if not empty.any() or empty.all():
        return frame
    names = list(frame.columns[empty])
    notes.warn("empty", f"Columns without any value were left out: {listing(names)}.", names)
    return frame.loc[:, ~empty]


def complete_rows(frame: pd.DataFrame, prices: bool, notes: Notes) -> Mask:
    """Which rows have no gap. Losing some is a warning, and losing most an error."""
    gaps = np.isnan(frame.to_numpy())
    complete = ~gaps.any(axis=1)
    if complete.all() or notes.has("lost_rows"):
        return complete

    # A row without any value, such as a holiday, is no loss and no column's fault.
    in_use = ~gaps.all(axis=1)
    counts = gaps.sum(axis=0) - (~in_use).sum()
    worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    names = list(frame.columns[worst])
    message = f"{(~complete).sum():,} of {len(frame):,} rows were dropped for gaps"
    if names:
        tallies = [f"{name} ({count:,})" for name, count in zip(names, counts[worst], strict=True)]
        message += f", in {listing(tallies)}"
    if 2 * complete.sum() >= in_use.sum():
        notes.warn("gaps", message + ".", names)
        return complete

    remedies = [_by_dates(frame, complete, in_use, prices), _by_columns(frame, gaps, list(worst))]
    advice = "".join(f" {remedy}" for remedy in remedies if remedy)
    notes.error("lost_rows", f"{message}.{advice}", names)
    return complete


def _by_dates(frame: pd.DataFrame, complete: Mask, in_use: Mask, prices: bool) -> str:
    kept = np.flatnonzero(complete)
    if not isinstance(frame.index, pd.DatetimeIndex) or len(kept) < 2:
        return ""
    first, last = kept[[0, -1]]
    if 2 * len(kept) < in_use[first : last + 1].sum():
        return ""
    bounds = []
    if first:
        start = first - 1 if prices else first  # A return needs the price before it.
        bounds.append(f"`start` to {frame.index[start].date()}")
    if in_use[last + 1 :].any():
        bounds.append(f"`end` to {frame.index[last].date()}")
    return f"For all {frame.shape[1]:,} columns over {len(kept):,} rows, set {' and '.join(bounds)}."


def _by_columns(frame: pd.DataFrame, gaps: Mask, worst: list[int]) -> str:
    """Leave out the columns with the most gaps, as many as keeps the most cells."""
    # A row is complete once the last of its gaps, in that order of columns, is gone.
    needed = np.zeros(len(gaps), dtype=np.intp)
    for rank, column in enumerate(worst, 1):
        needed[gaps[:, column]] = rank
    in_use = ~gaps.all(axis=1)
    rows = np.cumsum(np.bincount(needed[in_use], minlength=len(worst) + 1))
    columns = frame.shape[1] - np.arange(len(rows))
    cells = np.where((2 * rows >= in_use.sum()) & (columns >= 2), rows * columns, 0)
    if not cells.any():
        return "Too few columns have values in the same rows. Choose some that do with `columns`."
    best = int(cells.argmax())
    names = listing(list(frame.columns[worst[:best]]), 30)
    return f"For {columns[best]:,} columns over {rows[best]:,} rows, add to `exclude`: {names}."
