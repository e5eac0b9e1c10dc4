"""Dates as people write them."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from covstab.arrays import Array, Mask
from covstab.data._parsers.cells import are_missing, spread, tidy
from covstab.errors import DataError
from covstab.text import quoted

_SURELY = r"(data|trade)?dates?|datetime|timestamp|datum|fecha"
SURELY_DATES = re.compile(rf"(.*[ _.])?({_SURELY})", re.IGNORECASE)
DATE_NAME = re.compile(rf"(.*[ _.])?({_SURELY}|data|time|day|month|year|period|yyyymm(dd)?)", re.IGNORECASE)
_CORRECT = "Correct it, or add the column to `exclude`."
_PUNCTUATION = r"[-/., ]+"
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?")
_QUARTER = re.compile(r"(\d{4})[- ]?Q([1-4])")
_OFFSET = r"(?:Z| ?[-+]\d\d:?\d\d)$"
# With their punctuation turned into spaces.
_DAYS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %b %d", "%Y%m%d"]
_DAYS += [day.replace("%b", month) for day in ("%d %b %Y", "%b %d %Y", "%d %b %y") for month in ("%b", "%B")]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S %f", " %I:%M %p", " %I:%M:%S %p"]
_FORMATS = [day + time for day in _DAYS for time in _TIMES]
_FORMATS += ["%d%b%Y", "%Y %m", "%m %Y", "%YM%m", "%b %Y", "%B %Y", "%Y %b", "%b %y"]


def _formats(text: str) -> list[str]:
    if len(text) > 40 or not re.search(r"\d\d", text) or re.fullmatch(r"[-+]?\d*[.,]?\d*", text):
        return []
    spaced, formats = re.sub(_PUNCTUATION, " ", text), []
    for candidate in _FORMATS:
        if all(candidate.count(mark) == spaced.count(mark) for mark in " :"):
            with suppress(ValueError):
                if datetime.strptime(spaced, candidate).year in range(1600, 2200):
                    formats.append(candidate)
    return formats


def looks_like_date(text: str) -> bool:
    return bool(_ISO.fullmatch(text) or _QUARTER.fullmatch(text) or _formats(text))


def dates_from_text(
    cells: pa.Array, order: str | None, place: Callable[[int], str], needed: Callable[[], Mask]
) -> pd.DatetimeIndex | None:
    """The column's dates, or None if it holds something else. A row that is `needed` must have one."""
    probe = tidy(spread(cells, 10))
    texts = probe.filter(~are_missing(probe)).to_pylist()
    dated = [text for text in texts if looks_like_date(text)]
    if 2 * len(dated) <= len(texts):
        return None

    if _ISO.fullmatch(dated[0]):
        readings = {"ISO": _iso(cells)}
    elif _QUARTER.fullmatch(dated[0]):
        months = (
            tidy(cells).to_pandas().str.replace(_QUARTER, lambda m: f"{m[1]} {3 * int(m[2]) - 2}", regex=True)
        )
        readings = {"quarters": pd.to_datetime(months, format="%Y %m", errors="coerce")}
    else:
        spaced = pc.replace_substring_regex(tidy(cells), _PUNCTUATION, " ").to_pandas()
        formats = dict.fromkeys(candidate for text in dated for candidate in _formats(text))
        ruled_out = {"day_first": "%m %d", "month_first": "%d %m", None: "-"}[order]
        candidates = [one for one in formats if not one.startswith(ruled_out)] or list(formats)
        if candidates[0].startswith(ruled_out):
            raise DataError(f"{quoted(dated[0])} cannot be a date if `date_order` is {order}.")
        readings = {one: pd.to_datetime(spaced, format=one, errors="coerce") for one in candidates}

    best = max(readings, key=lambda one: readings[one].count())
    dates = pd.DatetimeIndex(readings[best])
    if dates.hasnans and len(undated := np.flatnonzero(dates.isna() & needed())):
        raise DataError(
            f"In {place(undated[0])}, {quoted(cells[undated[0]].as_py() or '')} is not a date like the "
            f"others, such as {quoted(dated[0])}. {_CORRECT}"
        )
    for other in readings.values():
        differs = np.flatnonzero(dates.notna() & (other.to_numpy() != dates.to_numpy()))
        if other.count() == readings[best].count() and len(differs):
            raise DataError(
                f"In {place(differs[0])}, {quoted(cells[differs[0]])} may have the day or the month first. "
                "Set `date_order` to day_first or month_first."
            )
    if "%y" in best and (abs(np.diff(dates.dropna().year)) > 90).any():
        raise DataError("The years have two digits and span 1968 and 1969. Save them with four digits.")
    return dates


def _iso(cells: pa.Array) -> pd.Series:
    with suppress(pa.ArrowInvalid):
        pc.cast(cells[:64], pa.timestamp("us"))
        return pc.cast(cells, pa.timestamp("us")).to_pandas()
    text = tidy(cells).to_pandas()
    utc = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    wall = text.str.replace(_OFFSET, "", regex=True)
    local = pd.to_datetime(wall, format="ISO8601", errors="coerce", utc=True)
    # A trading day keeps its local date. UTC serves where clocks going back would repeat an hour.
    return (local if local.nunique() == utc.nunique() else utc).dt.tz_localize(None)


def dates_from_numbers(
    values: Array, name: str, place: Callable[[int], str], needed: Callable[[], Mask], any_order: bool = False
) -> pd.DatetimeIndex | None:
    """20240131, 202401, 2024, spreadsheet serials and Unix times, in a column that may hold dates."""
    surely = bool(SURELY_DATES.fullmatch(name))
    if not (surely or any_order or (values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all()):
        return None
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    named, whole, middle = bool(DATE_NAME.fullmatch(name)), not (known % 1).any(), np.median(known)

    layouts = {"%Y%m%d": 1e4}
    if named or not name:
        layouts |= {"%Y%m": 1e2, "%Y": 1}
    layout = next((layout for layout, scale in layouts.items() if 1700 <= middle / scale < 2200), None)
    if layout and whole:
        digits = np.nan_to_num(values).astype(np.int64).astype(str)
        dates = pd.to_datetime(digits, format=layout, errors="coerce")
    elif surely and 3000 <= middle < 80_000:
        dates = pd.to_datetime(values, unit="D", origin="1899-12-30", errors="coerce").round("s")
    elif named and (1e8 <= middle < 5e9 or 1e11 <= middle < 5e12):
        dates = pd.to_datetime(values, unit="s" if middle < 5e9 else "ms", errors="coerce")
    else:
        return None
    if not dates.hasnans:
        return dates
    if not surely:
        return None
    if len(undated := np.flatnonzero(dates.isna() & needed())):
        row = int(undated[0])
        raise DataError(f"In {place(row)}, {values[row]:.15g} is not a date like the others. {_CORRECT}")
    return dates
