"""From a file's columns to a numeric frame: which are variables, and which dates or row names."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from covstab.arrays import Array
from covstab.data._parsers import cells
from covstab.data._parsers.columns import Columns, read_columns
from covstab.data._parsers.dates import DATE_NAME, dates_from_numbers, dates_from_text
from covstab.data._parsers.raw import RawTable, as_name, numbered_apart
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError
from covstab.text import listing, quoted

_IDENTIFIER = re.compile(r"id|.*[ _.]id|(gene|sample|subject|patient)id|entrez.*|unnamed: 0", re.IGNORECASE)
_LOCUS = re.compile(r"chr|chrom|chromosome|start|end|(gene[ _]?)?length", re.IGNORECASE)
# In the first column these mean the same.
_ID_NAME = re.compile(
    _IDENTIFIER.pattern + r"|#|index|row(names?)?|nr|no\.|obs|sample|subject|patient|participant|ticker"
    r"|\.\.\.1|gene|probe|id_ref",
    re.IGNORECASE,
)


def to_frame(raw: RawTable, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """The chosen variables as columns, in the file's order of rows."""
    if not len(raw.lines):
        raise DataError("The table has column names but no rows of numbers.")
    columns = read_columns(raw, options.missing)
    names = raw.names if any(raw.names) else [f"v{j + 1}" for j in range(len(raw.names))]
    # Transposed, `columns` names rows of the file, and `exclude` rows or columns.
    excluded = set(_find(options.exclude, names, "exclude", strict=not options.transpose))
    chosen = [] if options.transpose else _find(options.columns, names, "columns")
    label, index = _find_index(columns, names, excluded | set(chosen), options)
    if label is not None:
        kind = "dates" if isinstance(index, pd.DatetimeIndex) else "row names"
        notes.understood["index"] = f"{kind} in column {label + 1} {quoted(raw.names[label])}"

    kept = [j for j in chosen or range(len(names)) if j != label and j not in excluded and j >= raw.labels]
    if ids := [j for j in kept if not chosen and _is_identifier(columns, j, options.transpose)]:
        notes.understood["identifiers"] = listing([names[j] for j in ids]) + " (left out)"
        kept = [j for j in kept if j not in ids]
    kept = _numeric_only(columns, kept, names, bool(chosen), notes)
    if unnamed := [f"v{j + 1}" for j in kept if not names[j]]:
        message = f"Columns without a name are called {listing(unnamed)}. Check that the header lines up."
        notes.warn("unnamed", message, unnamed)
    heads = [names[j] or f"v{j + 1}" for j in kept]

    contiguous = kept == list(range(kept[0], kept[-1] + 1))
    values = columns.values[kept[0] : kept[-1] + 1] if contiguous else columns.values[kept]
    if options.transpose:
        labels = columns.strings(label).to_pylist() if label is not None else [None] * len(raw.lines)
        notes.named = label is not None
        return _transposed(values, heads, labels, options, names, notes)
    notes.named = any(raw.names[j] for j in kept) and heads != list(map(str, range(len(heads))))
    if index is None:
        index, notes.numbered = pd.Index(raw.lines), True
    frame = pd.DataFrame(values.T, index=index, columns=_unique(heads, notes), copy=False)
    return frame[frame.index.notna()] if isinstance(index, pd.DatetimeIndex) and index.hasnans else frame


def _find(wanted: Sequence[str], names: Sequence[str], option: str, strict: bool = True) -> list[int]:
    """The places of names that an option gives, in another letter case if need be."""
    exact: dict[str, list[int]] = {}
    folded: dict[str, list[int]] = {}
    for number, name in enumerate(names if wanted else ()):
        exact.setdefault(name, []).append(number)
        folded.setdefault(name.casefold(), []).append(number)
    places = []
    for name in wanted:
        found = exact.get(name.strip()) or folded.get(name.strip().casefold(), [])
        if not found and strict:
            near = get_close_matches(name, names) or [other for other in names if other]
            raise DataError(
                f"`{option}` names {quoted(name)}, which is not a column. There are: {listing(near)}."
            )
        places += found
    return list(dict.fromkeys(places))


def _find_index(
    columns: Columns, names: list[str], taken: set[int], options: ReadOptions
) -> tuple[int | None, pd.Index | None]:
    """The column of dates or, failing that, of row names."""
    raw = columns.raw
    if options.index is not None:
        candidates = _find([options.index], names, "index")[:1]
    else:
        dated = [number for number, name in enumerate(raw.names) if DATE_NAME.fullmatch(name)]
        candidates = [
            j for j in dict.fromkeys([*dated[:9], columns.first, *sorted(columns.text)[:9]]) if j not in taken
        ]

    for number in [] if options.transpose else candidates:
        try:
            if number in columns.text:
                dates = dates_from_text(
                    columns.strings(number), options.date_order, raw.place, columns.in_use
                )
            else:
                dates = dates_from_numbers(columns.values[number], names[number], raw.place)
        except DataError:
            # Dates among the variables, such as of a last visit, need not be those of the rows.
            wanted = options.values == "prices" or options.index or options.start or options.end
            if wanted or number == columns.first or number not in columns.text:
                raise
            continue
        if dates is not None:
            return number, dates.rename(raw.names[number] or None)

    for number in sorted(candidates):
        if (
            options.index is not None
            or number < raw.labels
            or _holds_row_names(columns, number, names[number], options.transpose)
        ):
            labels = pc.utf8_trim_whitespace(columns.strings(number)).to_pandas()
            return number, pd.Index(labels, name=raw.names[number] or None)
    return None, None


def _holds_row_names(columns: Columns, number: int, name: str, transposed: bool) -> bool:
    if number in columns.text:
        return (
            number == columns.first
            or transposed
            or len(pc.unique(columns.strings(number))) == columns.values.shape[1]
        )
    if number != columns.first or len(columns.values) == 1:
        return False
    values = columns.values[number]
    if not name or (number in columns.mixed and _ID_NAME.fullmatch(name)):
        return True
    if (values % 1 > 0).any():
        return False
    counts = len(values) >= 8 and values[0] in (0, 1) and (np.diff(values) == 1).all()
    # An npy array holds nothing but its variables.
    counts = counts and (any(columns.raw.names) or columns.raw.column(number).type == pa.large_string())
    return bool(counts or _ID_NAME.fullmatch(name))


def _is_identifier(columns: Columns, number: int, transposed: bool) -> bool:
    """Whole numbers that name or locate a row, and measure nothing."""
    name = columns.raw.names[number]
    if not (_IDENTIFIER.fullmatch(name) or (transposed and _LOCUS.fullmatch(name))):
        return False
    return number not in columns.text and not (columns.values[number] % 1 > 0).any()


def _numeric_only(
    columns: Columns, kept: list[int], names: list[str], chosen: bool, notes: Notes
) -> list[int]:
    text = columns.text
    for number in kept:
        if chosen and number in text:
            raise DataError(f"`columns` names {quoted(names[number])}, which holds text and not numbers.")
        if number in columns.mixed:
            row = columns.mixed[number]
            cell = columns.strings(number)[row : row + 1]
            fix = (
                "Set `decimal` to point or comma, and use one of them throughout."
                if cells.are_numbers(cell)[0]
                else "Correct it, add it to `missing` if it marks a gap, or add the column to `exclude`."
            )
            raise DataError(
                f"In {columns.raw.place(row)}, column {quoted(names[number] or number + 1)}, "
                f"{quoted(cell[0])} cannot be read as a number. {fix}"
            )
    if words := [names[number] or f"v{number + 1}" for number in kept if number in text]:
        notes.warn("text", f"Columns of text were left out: {listing(words)}.", words)
    kept = [number for number in kept if number not in text and not columns.is_unused(number)]
    if not kept:
        raise DataError("No column of numbers is left. Check `columns`, `exclude` and `separator`.")
    return kept


def _transposed(
    values: Array,
    heads: list[str],
    labels: list[str | None],
    options: ReadOptions,
    file_names: list[str],
    notes: Notes,
) -> pd.DataFrame:
    names = [as_name(label) or f"v{number}" for number, label in enumerate(labels, 1)]
    _find(options.exclude, names + file_names, "exclude")
    excluded = set(_find(options.exclude, names, "exclude", strict=False))
    kept = [j for j in _find(options.columns, names, "columns") or range(len(names)) if j not in excluded]
    if not kept:
        raise DataError("No variable is left. Check `columns` and `exclude`.")

    header = pa.array(heads, pa.large_string())
    dates = dates_from_text(
        header, options.date_order, lambda _: "the header", lambda: np.ones(len(heads), bool)
    )
    if dates is None and cells.are_numbers(header).all():
        dates = dates_from_numbers(cells.to_numbers(header, "point", ())[0], "period", lambda _: "the header")
    return pd.DataFrame(
        values if kept == list(range(len(names))) else values[:, kept],
        index=heads if dates is None else dates,
        columns=_unique([names[number] for number in kept], notes),
        copy=False,
    )


def _unique(names: list[str], notes: Notes) -> list[str]:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        notes.warn("repeated_name", f"Names that repeat were numbered: {listing(repeated)}.", repeated)
        return numbered_apart(names)
    return names
