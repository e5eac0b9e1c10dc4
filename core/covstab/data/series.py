"""Rows in time order, and prices as returns."""

import numpy as np
import pandas as pd

from covstab.arrays import Mask
from covstab.data.blocks import in_blocks
from covstab.data.dates import DATE_NAME
from covstab.data.options import ReadOptions
from covstab.data.raw import Notes
from covstab.errors import DataError
from covstab.text import listing, quoted


def show_date(date: pd.Timestamp) -> str:
    return str(date.date()) if date == date.normalize() else date.isoformat()


def in_time_order(frame: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Oldest first, from `start` to `end`."""
    if not isinstance(frame.index, pd.DatetimeIndex):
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


def transformed(frame: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """What `values` and `transform` ask for."""
    if options.values == "prices":
        return _returns(frame, options.transform == "log", notes)
    if options.transform == "none":
        return frame
    floor, fix = (0, " For counts, set it to log1p.") if options.transform == "log" else (-1, "")
    if low := list(frame.columns[(frame.to_numpy() <= floor).any(axis=0)]):
        raise DataError(
            f"`transform` is {options.transform}, but {listing(low)} fall to {floor} or below.{fix}"
        )
    notes.understood["transform"] = options.transform
    return np.log(frame) if options.transform == "log" else np.log1p(frame)


def _returns(frame: pd.DataFrame, log: bool, notes: Notes) -> pd.DataFrame:
    prices, dated = frame.to_numpy(), isinstance(frame.index, pd.DatetimeIndex)
    if low := list(frame.columns[np.fmin.reduce(prices, axis=0) <= 0]):
        raise DataError(
            f"`values` is prices, but there are values <= 0 in {listing(low)}, down to "
            f"{np.nanmin(prices):g}. If these are returns, set `values` to observations. If such a value "
            "marks a gap, add it to `missing`."
        )
    if dated and frame.index.has_duplicates:
        date = show_date(frame.index[frame.index.duplicated()][0])
        raise DataError(
            f"The date {date} occurs more than once. Prices need one row for each date and one column for "
            "each asset."
        )
    if not dated and frame.index.dtype == "str" and DATE_NAME.fullmatch(frame.index.name or ""):
        raise DataError(
            f"{quoted(frame.index[0])} is not a date that can be read. Write dates as 2024-01-31 or, if the "
            f"oldest row comes first, add {quoted(frame.index.name)} to `exclude`."
        )
    if not dated:
        notes.warn("undated", "No dates were found, so the prices are taken to run from oldest to newest.")

    returns = np.empty(prices[1:].shape)

    @np.errstate(all="ignore")  # Infinite prices are reported elsewhere.
    def fill(block: slice) -> None:
        ratios = np.divide(prices[1:][block], prices[:-1][block], out=returns[block])
        if log:
            np.log(ratios, out=ratios)
        else:
            ratios -= 1

    in_blocks(fill, *returns.shape)
    if dated and len(returns) and (breaks := _breaks(frame.index)).any():
        returns[breaks] = np.nan
        ends = [show_date(date) for date in frame.index[1:][breaks][:10_000]]
        notes.warn(
            "breaks", f"Returns across a break in the dates were dropped: those to {listing(ends, 4)}."
        )
    if log:
        notes.understood["transform"] = "log returns"
    return pd.DataFrame(returns, index=frame.index[1:], columns=frame.columns, copy=False)


def _breaks(dates: pd.DatetimeIndex) -> Mask:
    """The steps that span several periods."""
    days = np.diff(dates.to_numpy()) / np.timedelta64(1, "D")
    usual = np.median(days)
    if usual < 0.9:
        return days > 5 * usual
    # Weekends and holidays close a market for up to a week.
    return days > max(7.5, 1.6 * usual)
