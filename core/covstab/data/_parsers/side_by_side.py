"""Series that each have a column of dates, joined by date."""

import re
from collections.abc import Set
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from covstab.data._parsers import cells
from covstab.data._parsers.columns import Columns
from covstab.data._parsers.dates import SURELY_DATES, looks_like_date
from covstab.data._parsers.index import read_dates
from covstab.data._parsers.limits import check_room
from covstab.data.calendars import show_date
from covstab.data.options import ReadOptions
from covstab.errors import DataError
from covstab.text import quoted

_NUMBERING = re.compile(r"[ _.]*\(?\d+\)?$")  # Date.1, Date...3 and Date (2).


class Series(NamedTuple):
    label: int  # The column of its dates.
    dates: pd.DatetimeIndex  # Missing past its end.
    members: list[int]  # Its columns of numbers.


def find_series(columns: Columns, excluded: Set[int], options: ReadOptions) -> list[Series]:
    """Two or more series, or none if one column dates the whole table."""
    if options.index is not None:
        return []
    labels = [j for j in range(len(columns.names)) if j not in excluded and _may_hold_dates(columns, j)]
    if len(labels) < 2:
        return []
    between = [
        [j for j in range(left + 1, right) if j not in columns.text and not columns.is_unused(j)]
        for left, right in pairwise([-1, *labels, len(columns.names)])
    ]
    # Dates come before their numbers, unless the table begins with numbers and ends with dates.
    dates_follow = not between[-1] and any(columns.names[number] for number in between[0])
    found = []
    for label, members in zip(labels, between[:-1] if dates_follow else between[1:], strict=True):
        if members and (series := _series(columns, label, members, options)):
            found.append(series)
        elif members and found:
            found[-1].members.extend(members)
    if len(found) < 2 or (options.values == "observations" and not _run_together(found)):
        return []
    return found


def joined(columns: Columns, found: list[Series], kept: list[int], max_bytes: int) -> pd.DataFrame:
    """The kept columns, each on its own dates, under their numbers."""
    own = {member: series for series in found for member in series.members}
    parts = []
    for number in kept:
        if number not in own:
            raise DataError(
                f"The series have their own dates, but {quoted(columns.names[number])} has none. Add it to "
                "`exclude` or, if one column dates all of the rows, set `index` to it."
            )
        series = own[number]
        part = pd.Series(columns.values[number], series.dates, name=number).dropna()
        part = part[part.index.notna()]
        if part.index.has_duplicates:
            raise DataError(
                f"The date {show_date(part.index[part.index.duplicated()][0])} occurs more than once in "
                f"column {series.label + 1}, which dates {quoted(columns.names[number])}. Remove one of the "
                "two or, if one column dates all of the rows, set `index` to it."
            )
        parts.append(part)
    dates = pd.unique(np.concatenate([series.dates.as_unit("us") for series in found]))
    check_room(8 * len(dates) * len(kept), max_bytes)
    return pd.DataFrame(pd.concat(parts, axis="columns", sort=True))


def _may_hold_dates(columns: Columns, number: int) -> bool:
    if number not in columns.text:
        name = columns.names[number]
        return bool(SURELY_DATES.match(name) and SURELY_DATES.fullmatch(_NUMBERING.sub("", name)))
    stored = columns.raw.column(number)
    if pa.types.is_timestamp(stored.type):
        return True
    parts = (stored[:3], stored[-3:])
    ends = [text for part in parts for text in cells.tidy(part.cast(pa.large_string())).to_pylist()]
    return any(looks_like_date(text) for text in ends if text)


def _series(columns: Columns, label: int, members: list[int], options: ReadOptions) -> Series | None:
    name = _NUMBERING.sub("", columns.names[label])
    try:
        dates = read_dates(columns, label, name, options, lambda: columns.in_use(members))
    except DataError:
        if options.values != "observations":
            raise
        return None
    return None if dates is None else Series(label, dates, members)


def _run_together(found: list[Series]) -> bool:
    """Series of observations are in order and start or end together. Dates of patients' visits are not."""
    calendars = [series.dates.dropna() for series in found]
    for dates in calendars:
        if not dates.is_unique or not (dates.is_monotonic_increasing or dates.is_monotonic_decreasing):
            return False
    first = calendars[0]
    if any(len(dates) != len(first) for dates in calendars):
        return True
    return all(dates[0] == first[0] or dates[-1] == first[-1] for dates in calendars)
