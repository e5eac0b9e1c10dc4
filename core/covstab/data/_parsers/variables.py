"""From a file's columns to a frame of its variables, whichever way the table is laid out."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from covstab.arrays import Array
from covstab.data._parsers import cells
from covstab.data._parsers.bookkeeping import COUNTERS, IDENTIFIER, LOCUS, STATISTICS, SURVEYS, members
from covstab.data._parsers.closes import closes_by_asset
from covstab.data._parsers.columns import Columns, read_columns
from covstab.data._parsers.dates import dates_from_numbers, dates_from_text
from covstab.data._parsers.gct import check_shape
from covstab.data._parsers.index import find_index, holds_row_names, needs_dates
from covstab.data._parsers.long_form import pivoted
from covstab.data._parsers.names import choose, find, unique
from covstab.data._parsers.raw import WORDS_ADVICE, RawTable, as_name
from covstab.data._parsers.side_by_side import Series, find_series, joined
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError
from covstab.text import listing, quoted


def to_frame(raw: RawTable, options: ReadOptions, max_bytes: int, notes: Notes) -> pd.DataFrame:
    """The chosen variables as columns, in the file's order of rows."""
    if not len(raw.lines) or not raw.names:
        raise DataError("The table has no rows of numbers.")
    columns = read_columns(raw, options.missing)
    if raw.declared_shape:
        check_shape(columns, raw.declared_shape)
    if options.transpose:
        return _variables_in_rows(columns, options, notes)

    taken = set(find(options.exclude + options.columns, columns.names))
    bookkeeping = members(columns.names, SURVEYS + COUNTERS)
    if not needs_dates(options):  # The times at which a survey was answered do not make it a time series.
        taken.update(bookkeeping)
    if series := find_series(columns, taken, options):
        return _each_on_its_dates(columns, series, options, max_bytes, notes)
    label, index = _index(columns, taken, options, notes)
    if (wide := pivoted(columns, label, index, options, max_bytes, notes)) is not None:
        return wide

    names = dict(enumerate(columns.names))
    kept, heads = _variables(columns, names, {label}, bookkeeping, options, notes)
    if index is None:
        index, notes.numbered = pd.Index(raw.lines), True
    frame = pd.DataFrame(_rows(columns.values, kept).T, index=index, columns=heads, copy=False)
    return frame[index.notna()] if isinstance(index, pd.DatetimeIndex) and index.hasnans else frame


def _index(
    columns: Columns, taken: set[int], options: ReadOptions, notes: Notes
) -> tuple[int | None, pd.Index | None]:
    label, index = find_index(columns, taken, options)
    if label is not None:
        kind = "dates" if isinstance(index, pd.DatetimeIndex) else "row names"
        notes.understood["index"] = f"{kind} in column {label + 1} {quoted(columns.raw.names[label])}"
    return label, index


def _each_on_its_dates(
    columns: Columns, series: list[Series], options: ReadOptions, max_bytes: int, notes: Notes
) -> pd.DataFrame:
    labels = [one.label for one in series]
    notes.understood["index"] = f"dates in columns {listing([label + 1 for label in labels])}, joined"
    names = dict(enumerate(columns.names))
    for one in series:  # An asset's name may stand above its dates.
        names[one.members[0]] = names[one.members[0]] or names[one.label]
    if holds_row_names(columns, columns.first, transposed=False):
        labels.append(columns.first)
    kept, heads = _variables(columns, names, set(labels), [], options, notes)
    return joined(columns, series, kept, max_bytes).set_axis(heads, axis="columns")


def _variables(
    columns: Columns,
    names: dict[int, str],
    labels: set[int | None],
    bookkeeping: list[int],
    options: ReadOptions,
    notes: Notes,
) -> tuple[list[int], list[str]]:
    """The columns to keep, and their names."""
    file_names = list(names.values())
    left_out = labels | set(range(columns.raw.labels)) | set(find(options.exclude, file_names))
    if options.values == "prices" and not find(options.columns, file_names):
        numeric = {j: names[j] for j in names if j not in left_out and not columns.is_empty(j)}
        assets, other_fields = closes_by_asset(numeric)
        if assets:
            notes.understood["closes"] = listing([names[number] for number in sorted(assets)])
        names = names | assets
        left_out.update(other_fields)

    chosen = choose(list(names.values()), options.columns, options, file_names)
    kept = [number for number in chosen if number not in left_out]
    if not options.columns:
        kept = _without(kept, bookkeeping, file_names, notes)
        kept = _without_identifiers(columns, kept, False, notes)
    elif worded := [names[number] for number in kept if number in columns.text]:
        raise DataError(f"`columns` names {quoted(worded[0])}, which holds text and not numbers.")
    kept = _numeric_only(columns, kept, notes)
    heads = _heads(kept, [names[number] for number in kept], notes)
    notes.named = any(columns.raw.names) and heads != list(map(str, range(len(heads))))
    return kept, unique(heads, notes)


def _variables_in_rows(columns: Columns, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """`columns` names rows of the file, and `exclude` rows or columns."""
    file_names, excluded = columns.names, set(find(options.exclude, columns.names))
    label, labels = _index(columns, excluded, options, notes)
    samples = [j for j in range(columns.raw.labels, len(file_names)) if j != label and j not in excluded]
    samples = _without(samples, members(file_names, STATISTICS), file_names, notes)
    samples = _numeric_only(columns, _without_identifiers(columns, samples, True, notes), notes)
    heads = _heads(samples, [file_names[number] for number in samples], notes)

    notes.named = labels is not None
    written = [""] * len(columns.raw.lines) if labels is None else labels.fillna("").tolist()
    names = [as_name(name) or f"v{number}" for number, name in enumerate(written, 1)]
    kept = choose(names, options.columns, options, file_names)
    if not options.columns:
        kept = _without(kept, members(names, COUNTERS), names, notes)
    dates = _dates_across(heads, options)
    return pd.DataFrame(
        _rows(_rows(columns.values, samples).T, kept).T,
        index=heads if dates is None else dates,
        columns=unique([names[number] for number in kept], notes),
        copy=False,
    )


def _dates_across(heads: list[str], options: ReadOptions) -> pd.DatetimeIndex | None:
    header, everywhere = pa.array(heads, pa.large_string()), np.ones(len(heads), bool)
    if not cells.are_numbers(header).all():
        return dates_from_text(header, options.date_order, lambda _: "the header", lambda: everywhere)
    values, _ = cells.to_numbers(header, "point", ())
    return dates_from_numbers(values, "period", lambda _: "the header", lambda: everywhere)


def _rows(values: Array, kept: list[int]) -> Array:
    """A view where one will do."""
    if kept and kept == list(range(kept[0], kept[-1] + 1)):
        return values[kept[0] : kept[-1] + 1]
    return values[kept]


def _without(kept: list[int], bookkeeping: Iterable[int], names: list[str], notes: Notes) -> list[int]:
    found = set(bookkeeping).intersection(kept)
    if not found:
        return kept
    shown = [names[number] for number in sorted(found)]
    message = (
        f"These are bookkeeping or statistics, not measurements, and were left out: {listing(shown, 20)}."
    )
    if len(found) == len(kept):
        raise DataError(f"{message} Nothing else is left. To keep them, rename them.")
    notes.warn("bookkeeping", message, shown)
    return [number for number in kept if number not in found]


def _without_identifiers(columns: Columns, kept: list[int], transposed: bool, notes: Notes) -> list[int]:
    """Whole numbers that name or locate a row measure nothing."""

    def is_identifier(number: int) -> bool:
        name = columns.raw.names[number]
        named = IDENTIFIER.fullmatch(name) or (transposed and LOCUS.fullmatch(name))
        return bool(named) and number not in columns.text and columns.is_whole(number)

    identifiers = [number for number in kept if is_identifier(number)]
    if identifiers:
        notes.understood["identifiers"] = listing([columns.names[j] for j in identifiers]) + " (left out)"
    left_out = set(identifiers)
    return [number for number in kept if number not in left_out]


def _numeric_only(columns: Columns, kept: list[int], notes: Notes) -> list[int]:
    for number in kept:
        columns.check_numbers(number)
    words = [columns.names[number] or f"v{number + 1}" for number in kept if number in columns.text]
    if words:
        notes.warn("text", f"Columns of text were left out: {listing(words)}.", words)
    kept = [number for number in kept if number not in columns.text and not columns.is_unused(number)]
    if not kept:
        advice = f" {WORDS_ADVICE}" if words else ""
        raise DataError(f"No column of numbers is left. Check `columns`, `exclude` and `separator`.{advice}")
    return kept


def _heads(kept: list[int], names: list[str], notes: Notes) -> list[str]:
    if unnamed := [f"v{number + 1}" for number, name in zip(kept, names, strict=True) if not name]:
        message = f"Columns without a name are called {listing(unnamed)}. Check that the header lines up."
        notes.warn("unnamed", message, unnamed)
    return [name or f"v{number + 1}" for number, name in zip(kept, names, strict=True)]
