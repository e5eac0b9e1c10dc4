"""Which column holds the dates or the names of the rows."""

import re
from collections.abc import Callable, Set

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from covstab.arrays import Mask
from covstab.data._parsers.bookkeeping import IDENTIFIER
from covstab.data._parsers.columns import Columns
from covstab.data._parsers.dates import DATE_NAME, dates_from_numbers, dates_from_text
from covstab.data._parsers.names import find
from covstab.data.options import ReadOptions
from covstab.errors import DataError

_MOST_TRIED = 9
# In the first column these mean the same as an identifier.
_ROW_NAME = re.compile(
    IDENTIFIER.pattern + r"|#|index|row(names?)?|nr|no\.|obs|sample|subject|patient|participant|ticker"
    r"|\.\.\.1|gene|probe|id_ref",
    re.IGNORECASE,
)


def needs_dates(options: ReadOptions) -> bool:
    return bool(options.values != "observations" or options.index or options.start or options.end)


def find_index(columns: Columns, taken: Set[int], options: ReadOptions) -> tuple[int | None, pd.Index | None]:
    """The column of dates or, failing that, of row names, and what it holds."""
    raw = columns.raw
    if options.index is not None:
        candidates = find([options.index], columns.names, "index")[:1]
    else:
        dated = [number for number, name in enumerate(raw.names) if DATE_NAME.fullmatch(name)]
        likely = [*dated[:_MOST_TRIED], columns.first, *sorted(columns.text)[:_MOST_TRIED]]
        candidates = [number for number in dict.fromkeys(likely) if number not in taken]

    for number in [] if options.transpose else candidates:
        try:
            dates = read_dates(columns, number, raw.names[number], options, columns.in_use)
        except DataError:
            # Dates among the variables, such as of a last visit, need not be those of the rows.
            if needs_dates(options) or number == columns.first or number not in columns.text:
                raise
            continue
        if dates is not None:
            return number, dates.rename(raw.names[number] or None)

    for number in sorted(candidates):
        if options.index is not None or holds_row_names(columns, number, options.transpose):
            labels = pc.utf8_trim_whitespace(columns.strings(number)).to_pandas()
            return number, pd.Index(labels, name=raw.names[number] or None)
    return None, None


def read_dates(
    columns: Columns, number: int, name: str, options: ReadOptions, needed: Callable[[], Mask]
) -> pd.DatetimeIndex | None:
    """A column's dates, or None if it holds something else. A row that is `needed` must have one."""
    place = columns.raw.place
    if number in columns.text:
        stored = columns.raw.column(number)
        if pa.types.is_timestamp(stored.type) and stored.type.tz is None and not stored.null_count:
            return pd.DatetimeIndex(np.asarray(stored), copy=False).as_unit("us")
        return dates_from_text(columns.strings(number), options.date_order, place, needed)
    name = name if any(columns.raw.names) else columns.names[number]
    # Years among observations are a variable, unless they run in order.
    in_any_order = options.values != "observations" and bool(DATE_NAME.fullmatch(name))
    return dates_from_numbers(columns.values[number], name, place, needed, in_any_order)


def holds_row_names(columns: Columns, number: int, transposed: bool) -> bool:
    if number < columns.raw.labels:
        return True
    if number in columns.text:
        if number == columns.first or transposed:
            return True
        return len(pc.unique(columns.strings(number))) == columns.values.shape[1]
    if number != columns.first or len(columns.values) == 1:
        return False
    name, values = columns.names[number], columns.values[number]
    if not name or (number in columns.mixed and _ROW_NAME.fullmatch(name)):
        return True
    if _ROW_NAME.fullmatch(name):
        return columns.is_whole(number)
    if columns.raw.bare or len(values) < 8 or values[0] not in (0, 1):
        return False
    return bool(values[-1] == values[0] + len(values) - 1 and (np.diff(values) == 1).all())
