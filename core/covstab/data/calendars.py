"""The order and spacing of dated rows."""

import numpy as np
import pandas as pd

from covstab.arrays import Array
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError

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
    chosen = frame.loc[options.start : options.end]
    if not len(chosen):
        first, last = (show_date(date) for date in frame.index[[0, -1]])
        raise DataError(f"No row lies between `start` and `end`. The dates run from {first} to {last}.")
    return chosen


def steps_in_days(dates: pd.DatetimeIndex) -> Array:
    return np.diff(dates.to_numpy()) / np.timedelta64(1, "D")


def longest_step(dates: pd.DatetimeIndex) -> float:
    """The most days between two rows that still count as one period. A longer step is a break."""
    usual = float(np.median(steps_in_days(dates)))
    if usual < 0.9:
        return 5 * usual
    # Weekends and holidays close a market for up to a week.
    return max(7.5, 1.6 * usual)


def periods_per_year(index: pd.Index) -> float | None:
    """How many rows a year without gaps would have."""
    if not isinstance(index, pd.DatetimeIndex):
        return None
    dates = index[-20_000:].unique()
    if len(dates) < 2:
        return None
    usual = float(np.median(steps_in_days(dates)))
    if usual > 4:
        periods = _YEAR / usual
        return next((float(whole) for whole in (52, 26, 12, 4, 2, 1) if 0.9 < periods / whole < 1.1), periods)
    days = 365 if (dates.day_of_week >= _SATURDAY).mean() > 0.25 else 252
    return days * float(np.median(dates.normalize().value_counts()))
