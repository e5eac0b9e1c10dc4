"""The order and spacing of dated rows."""

import numpy as np
import pandas as pd

from covstab.arrays import Mask
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError

_DAY = np.timedelta64(1, "D")
_YEAR = 365.25
_SATURDAY = 5


def show_date(date: pd.Timestamp) -> str:
    return str(date.date()) if date == date.normalize() else date.isoformat(timespec="seconds")


def is_dated(frame: pd.DataFrame) -> bool:
    return isinstance(frame.index, pd.DatetimeIndex)


def in_time_order(frame: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Oldest first, from `start` to `end`."""
    if not is_dated(frame):
        if options.start or options.end:
            raise DataError("`start` and `end` need dates, and none were found. Set `index` to their column.")
        return frame
    if not frame.index.is_monotonic_increasing:
        notes.understood["order"] = "sorted to oldest first"
        frame = frame.sort_index(kind="stable")
    if options.values != "observations":
        frame = _one_row_a_date(frame, notes)
    chosen = frame.loc[options.start : options.end]
    if not len(chosen):
        first, last = (show_date(date) for date in frame.index[[0, -1]])
        raise DataError(f"No row lies between `start` and `end`. The dates run from {first} to {last}.")
    return chosen


def _one_row_a_date(frame: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Join the rows of one date, and daily rows that are stamped at each market's own time."""
    if frame.index.has_duplicates and (merged := _merged(frame, frame.index)) is not None:
        notes.understood["calendar"] = "rows of the same date joined"
        frame = merged
    priced = frame.index[:1000][~np.isnan(frame.to_numpy()[:1000, 0])]
    intraday = all(days.has_duplicates for days in _days(priced))
    if intraday or frame.index.is_normalized:
        return frame
    readings = [frame, *(_merged(frame, days) for days in _days(frame.index))]
    best = max((reading for reading in readings if reading is not None), key=_shared_dates)
    if len(best) == len(frame):
        return frame
    notes.understood["calendar"] = "rows of the same day joined"
    return best


def _days(stamps: pd.DatetimeIndex) -> list[pd.DatetimeIndex]:
    """The day of each stamp, read as a closing time or as a local midnight in UTC.

    Midnight in Auckland is 11:00 on the day before, and in Honolulu 10:00 on the day itself.
    """
    return [stamps.normalize(), (stamps + pd.Timedelta(hours=13.5)).normalize()]


def _merged(frame: pd.DataFrame, dates: pd.DatetimeIndex) -> pd.DataFrame | None:
    """One row for each of the rows' dates, or None if two rows disagree."""
    grouped = frame.groupby(dates)
    lowest = grouped.min()
    return None if (lowest.to_numpy() < grouped.max().to_numpy()).any() else lowest


def _shared_dates(frame: pd.DataFrame) -> tuple[int, int]:
    """How many rows are complete, and how many of those are on weekdays."""
    shared = frame.index[~np.isnan(frame.to_numpy()).any(axis=1)]
    return len(shared), int((shared.day_of_week < _SATURDAY).sum())


def closed_dates(gaps: Mask, dates: pd.DatetimeIndex) -> Mask:
    """The rows without any price, and those where an asset has none for so short a time that it is no break.

    A return is taken across them. Longer gaps, as before a listing, leave the dates to the others.
    """
    closed, complete = np.logical_and.reduce(gaps, axis=1), ~gaps.any(axis=1)
    calendar = dates[complete if complete.sum() > 2 else ~closed]
    if len(calendar) < 2:
        return closed
    longest, stamps = longest_step(calendar), dates.to_numpy()
    edges = np.zeros(len(dates), int)  # Up by one where a short gap begins, and down where it ends.
    for column in np.flatnonzero(gaps.any(axis=0)):
        priced = np.flatnonzero(~gaps[:, column])
        short = np.flatnonzero((np.diff(priced) > 1) & (np.diff(stamps[priced]) <= longest))
        edges[priced[short] + 1] += 1
        edges[priced[short + 1]] -= 1
    return closed | (np.cumsum(edges) > 0)


def usual_step(dates: pd.DatetimeIndex) -> float:
    """In days."""
    stamps, stride = dates.to_numpy(), len(dates) // 100_000 + 1
    return float(np.median((stamps[1::stride] - stamps[:-1:stride]) / _DAY))


def longest_step(dates: pd.DatetimeIndex) -> np.timedelta64:
    """The most time between two rows that still counts as one period. A longer step is a break."""
    usual = usual_step(dates)
    # Weekends and holidays close a market for up to a week.
    days = 5 * usual if usual < 0.9 else max(7.5, 1.6 * usual)
    return np.timedelta64(round(days * 86_400e6), "us")


def periods_per_year(index: pd.Index) -> float | None:
    """How many rows a year without gaps would have."""
    if not isinstance(index, pd.DatetimeIndex):
        return None
    dates = index[-20_000:].unique()
    if len(dates) < 2:
        return None
    usual = usual_step(dates)
    if usual > 4:
        periods = _YEAR / usual
        return next((float(whole) for whole in (52, 26, 12, 4, 2, 1) if 0.9 < periods / whole < 1.1), periods)
    days = 365 if (dates.day_of_week >= _SATURDAY).mean() > 0.25 else 252
    return days * float(np.median(dates.normalize().value_counts()))
