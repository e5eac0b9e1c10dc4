"""What `values` and `transform` ask for: prices as returns, the unit of returns, and logarithms."""

import numpy as np
import pandas as pd

from covstab.arrays import Array, Indices
from covstab.data._parsers.dates import DATE_NAME
from covstab.data.blocks import in_blocks
from covstab.data.calendars import (
    closed_dates,
    is_dated,
    longest_step,
    periods_per_year,
    show_date,
)
from covstab.data.checks.gaps import complete_rows
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError
from covstab.text import listing, quoted


def transformed(frame: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    if options.values == "observations":
        return _logarithms(frame, options.transform, notes)
    if options.values == "prices":
        _check_positive(frame)
    _check_order(frame, options.values, notes)
    log = options.transform == "log"
    if log:
        notes.understood["transform"] = "log returns"
    if options.values == "prices":
        return _from_prices(frame, log, notes)
    return _log_returns(frame, scale_of_returns(frame, options)) if log else frame


def scale_of_returns(frame: pd.DataFrame, options: ReadOptions) -> float:
    """How the table writes a return of 100%: as 1, or as 100."""
    if options.values != "returns" or options.unit == "fraction":
        return 1
    if options.unit == "percent":
        return 100
    sample = frame.to_numpy()[:: frame.size // 100_000 + 1]
    moves = sample[np.isfinite(sample) & (sample != 0)]
    if not len(moves):
        return 1
    # Few assets have a volatility above 200% a year, or below 4%. Undated rows are taken as weekly.
    deviation = 1.4826 * np.median(abs(moves))
    volatility = deviation * np.sqrt(periods_per_year(frame.index) or 52)
    if volatility > 4 or (moves < -1).mean() > 0.005:  # Nothing loses more than all of its value.
        return 100
    if volatility < 2:
        return 1
    raise DataError(
        f"A typical return of {deviation:.2g} may mean {deviation:.0%} or {deviation:.2g}%. Set `unit` to "
        "fraction or percent."
    )


def _logarithms(frame: pd.DataFrame, transform: str, notes: Notes) -> pd.DataFrame:
    if transform == "none":
        return frame
    floor, fix = (0, "For counts, set it to log1p.") if transform == "log" else (-1, "Leave it unset.")
    if low := _reaching(frame, floor):
        raise DataError(f"`transform` is {transform}, but {listing(low)} fall to {floor} or below. {fix}")
    notes.understood["transform"] = transform
    return np.log(frame) if transform == "log" else np.log1p(frame)


def _log_returns(frame: pd.DataFrame, scale: float) -> pd.DataFrame:
    if low := _reaching(frame, -scale):
        raise DataError(
            f"Returns in {listing(low)} reach -100%, which has no logarithm. Leave `transform` unset, or add "
            "the value to `missing` if it marks a gap."
        )
    values = frame.to_numpy() / scale
    np.log1p(values, out=values)
    values *= scale
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)


def _reaching(frame: pd.DataFrame, floor: float) -> list[str]:
    """The columns that fall to the floor or below."""
    return list(frame.columns[np.fmin.reduce(frame.to_numpy(), axis=0) <= floor])


def _check_order(frame: pd.DataFrame, values: str, notes: Notes) -> None:
    index = frame.index
    if is_dated(frame):
        if index.has_duplicates:
            raise DataError(
                f"The date {show_date(index[index.duplicated()][0])} occurs more than once, with different "
                f"{values} for one asset. Remove one of the rows, or write each row's full date and time in "
                "one column."
            )
    elif index.dtype == "str" and DATE_NAME.fullmatch(index.name or ""):
        raise DataError(
            f"{quoted(index[0])} is not a date that can be read. Write dates as 2024-01-31 or, if the "
            f"oldest row comes first, add {quoted(index.name)} to `exclude`."
        )
    else:
        notes.warn("undated", f"No dates were found, so the {values} are taken to run from oldest to newest.")


def _check_positive(frame: pd.DataFrame) -> None:
    if low := _reaching(frame, 0):
        raise DataError(
            f"`values` is prices, but there are values <= 0 in {listing(low)}, down to "
            f"{np.nanmin(frame.to_numpy()):g}. If these are returns or other observations, set `values` to "
            "returns or observations. If such a value marks a gap, add it to `missing`."
        )


def _from_prices(frame: pd.DataFrame, log: bool, notes: Notes) -> pd.DataFrame:
    rows = _open_rows(frame, notes) if is_dated(frame) else None
    index = frame.index if rows is None else frame.index[rows]
    breaks = _breaks(index, notes)
    returns = _changes(frame.to_numpy(), rows, log)
    returns[breaks] = np.nan
    return pd.DataFrame(returns, index=index[1:], columns=frame.columns, copy=False)


def _breaks(index: pd.Index, notes: Notes) -> Indices:
    """The returns that would span several periods."""
    if not isinstance(index, pd.DatetimeIndex) or len(index) < 2:
        return np.empty(0, np.intp)
    breaks = np.flatnonzero(np.diff(index.to_numpy()) > longest_step(index))
    if len(breaks):
        ends = [show_date(date) for date in index[breaks[:10_000] + 1]]
        notes.warn(
            "breaks", f"Returns across a break in the dates were dropped: those to {listing(ends, 4)}."
        )
    return breaks


def _open_rows(frame: pd.DataFrame, notes: Notes) -> Indices | None:
    """The rows between which returns are taken, unless they are all."""
    gaps = np.isnan(frame.to_numpy())
    if not gaps.any():
        return None
    closed, empty = closed_dates(gaps, frame.index), gaps.all(axis=1)
    partly = closed & ~empty
    if 2 * partly.sum() > (~empty).sum():
        complete_rows(frame, False, notes)  # Reports the loss, and the columns that cause it.
    elif closed.any():
        absent = list(frame.columns[gaps[partly].any(axis=0)])
        which = (
            f"some assets have no price, such as {listing(absent, 4)}" if absent else "there are no prices"
        )
        notes.warn("calendar", f"Returns are taken across {closed.sum():,} dates on which {which}.", absent)
    return np.flatnonzero(~closed)


def _changes(prices: Array, rows: Indices | None, log: bool) -> Array:
    count = len(prices if rows is None else rows)
    returns = np.empty((max(0, count - 1), prices.shape[1]))

    @np.errstate(all="ignore")  # Infinite prices are reported elsewhere.
    def fill(block: slice) -> None:
        span = slice(block.start, block.stop + 1)
        some = prices[span] if rows is None else prices[rows[span]]
        ratios = np.divide(some[1:], some[:-1], out=returns[block])
        if log:
            np.log(ratios, out=ratios)
        else:
            ratios -= 1

    in_blocks(fill, *returns.shape)
    return returns
