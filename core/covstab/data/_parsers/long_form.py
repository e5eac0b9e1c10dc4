"""Tables with a row for each date and asset, pivoted to a column for each asset."""

import re
from collections.abc import Set
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from covstab.arrays import Indices
from covstab.data._parsers.bookkeeping import IDENTIFIER
from covstab.data._parsers.closes import best_field
from covstab.data._parsers.columns import Columns
from covstab.data._parsers.limits import check_room, check_width
from covstab.data._parsers.names import choose, find, unique
from covstab.data._parsers.raw import as_name
from covstab.data.calendars import show_date
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError
from covstab.text import listing, quoted

_ASSET = re.compile(
    r"(.*[ _.])?(ticker|tic|symbol|isin|cusip|sedol|ric|permno|gvkey|code|id)|asset|security|instrument",
    re.IGNORECASE,
)
_TIME = re.compile(r"\d\d?:\d\d")


class _Key(NamedTuple):
    """A column that may say which asset a row is of. The best key sorts first."""

    clashes: int  # Rows that have the date and the asset of an earlier one.
    unlikely: bool  # Its name does not say so.
    number: int
    codes: Indices
    assets: list[str]


def pivoted(
    columns: Columns,
    label: int | None,
    index: pd.Index | None,
    options: ReadOptions,
    max_bytes: int,
    notes: Notes,
) -> pd.DataFrame | None:
    """The wide table, or None if the table is not in long form. `index` is from the column `label`."""
    names, excluded = columns.names, set(find(options.exclude, columns.names))
    if index is None or not (isinstance(index, pd.DatetimeIndex) or options.index):
        _refuse_undated(columns, excluded, options)
        return None
    key = _best_key(columns, index, excluded | {label}, options)
    if key is None:
        return None
    value = _value_column(columns, excluded | {label, key.number}, key, options)
    if value is None:
        return None
    columns.check_numbers(value)
    notes.understood["long form"] = f"{quoted(names[value])} for each {quoted(names[key.number])}"

    wanted = [name for name in options.columns if not find([name], [names[value]])]
    kept = choose(key.assets, wanted, options, names)
    check_width(len(kept))
    check_room(8 * len(kept) * index.nunique(), max_bytes)
    cells = pd.DataFrame({"row": index, "asset": key.codes, "value": columns.values[value]})
    cells = cells[cells["asset"].isin(kept) & index.notna()]
    if key.clashes:
        cells = _without_repeats(cells, columns, key)
    wide = cells.pivot(index="row", columns="asset", values="value").reindex(columns=kept)
    if not isinstance(index, pd.DatetimeIndex):
        wide = wide.reindex(cells["row"].unique())  # In the file's order.
    assets = [key.assets[code] or "unnamed" for code in kept]
    return wide.set_axis(unique(assets, notes), axis="columns").rename_axis(index.name)


def _assets(columns: Columns, number: int) -> tuple[Indices, list[str]]:
    cells = pc.utf8_trim_whitespace(columns.strings(number)).fill_null("")
    distinct = pc.unique(cells)
    if 2 * len(distinct) > len(cells) + 2:
        return np.empty(0, np.intp), []  # Labels of rows.
    codes, names = pd.factorize(pd.Index([as_name(spelling) for spelling in distinct.to_pylist()]))
    return codes[np.asarray(pc.index_in(cells, distinct))], names.tolist()


def _named_as_assets(columns: Columns) -> set[int]:
    named = (number for number, name in enumerate(columns.names) if _ASSET.fullmatch(name))
    # Whole numbers that move like prices are prices, whatever their name.
    return {number for number in named if number in columns.text or _few_whole_numbers(columns, number)}


def _few_whole_numbers(columns: Columns, number: int) -> bool:
    values = columns.values[number]
    return columns.is_whole(number) and 2 * len(pd.unique(values)) <= len(values)


def _best_key(columns: Columns, index: pd.Index, taken: Set[int | None], options: ReadOptions) -> _Key | None:
    worded = (columns.text | set(columns.mixed) | set(range(columns.raw.labels))) - taken
    named = _named_as_assets(columns) - taken
    if not worded and not named:
        return None
    rows, dates = pd.factorize(index)
    dates_repeat = len(index) >= 1.5 * len(dates)
    keys = []
    for number in sorted(named | worded if dates_repeat else named & worded)[:20]:
        codes, assets = _assets(columns, number)
        if len(assets) > 1 and not _TIME.match(assets[0]):
            clashes = len(rows) - len(pd.unique(rows * len(assets) + codes))
            keys.append(_Key(clashes, number not in named, number, codes, assets))
    key = min(keys, key=lambda key: key[:3], default=None)
    if key is None:
        return None
    # A doubtful key has to explain why the dates repeat.
    doubtful = key.unlikely or options.values == "observations"
    if doubtful and (not dates_repeat or key.clashes > 0.01 * len(rows)):
        return None
    return key


def _value_column(columns: Columns, taken: Set[int | None], key: _Key, options: ReadOptions) -> int | None:
    names = columns.names
    fields = {
        number: names[number]
        for number in find(options.columns, names) or range(columns.raw.labels, len(names))
        if number not in taken and number not in columns.text
    }
    if len(fields) > 1:
        fields = {number: name for number, name in fields.items() if name and not IDENTIFIER.fullmatch(name)}
    if len(fields) <= 1:
        return next(iter(fields), None)
    if options.values == "observations" and (key.unlikely or options.columns):
        return None  # Several measurements of each site or subject.
    best = best_field(fields, options.values)
    if best is None and options.values != "observations":
        raise DataError(
            f"The table has a row for each date and {quoted(names[key.number])}. Set `columns` to the one "
            f"that holds the {options.values}: {listing(list(fields.values()))}. If each of those is an "
            f"asset, add {quoted(names[key.number])} to `exclude`."
        )
    return best


def _without_repeats(cells: pd.DataFrame, columns: Columns, key: _Key) -> pd.DataFrame:
    """Rows that say the same twice, as where two downloads overlap, count once."""
    cells = cells.dropna().drop_duplicates()
    clashes = cells[cells.duplicated(["row", "asset"])]
    if len(clashes):
        row, when, code = clashes.index[0], clashes["row"].iloc[0], clashes["asset"].iloc[0]
        raise DataError(
            f"In {columns.raw.place(row)}, {quoted(key.assets[code])} has a second value for "
            f"{show_date(when) if isinstance(when, pd.Timestamp) else quoted(when)}. Remove one of the rows, "
            "or add that name to `exclude`."
        )
    return cells


def _refuse_undated(columns: Columns, excluded: Set[int], options: ReadOptions) -> None:
    if options.values == "observations":
        return
    for number in sorted(_named_as_assets(columns) - excluded):
        if len(_assets(columns, number)[1]) > 1:
            raise DataError(
                f"The rows are of several assets, by {quoted(columns.names[number])}, and no dates were "
                "found. Set `index` to the column that says when, or add that column to `exclude`."
            )
