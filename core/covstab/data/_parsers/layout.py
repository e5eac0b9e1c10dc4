"""Finding the table among titles, comments, footers and other tables."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from covstab.arrays import Indices, Mask
from covstab.data._parsers import cells, gct
from covstab.data._parsers.dates import looks_like_date
from covstab.data._parsers.grid import Grid
from covstab.data._parsers.header import Line, is_numbered_header, worded_header
from covstab.data._parsers.limits import check_size
from covstab.data._parsers.raw import WORDS_ADVICE, RawTable
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError
from covstab.text import listing, quoted

_REACH = 200  # The most lines of preamble or footer, and the most stacked tables.
_TOTAL = re.compile(r"(grand )?totals?|sum|summe|gesamt|mean|average|avg|median", re.IGNORECASE)
_STATISTIC = re.compile(
    r"min(imum)?|max(imum)?|sd|se|st(d|andard)?\.? ?(dev\w*)?|var\w*|count|n", re.IGNORECASE
)


@dataclass(frozen=True)
class _Head:
    """Where a table begins."""

    row: int | None  # Of the header.
    names: list[str]
    start: int  # The first row that may be data.


def find_table(grid: Grid, options: ReadOptions, max_bytes: int, notes: Notes) -> RawTable:
    numeric = grid.any(np.arange(len(grid)), cells.are_numbers)
    filled = numeric.copy()
    filled[~numeric] = grid.any(np.flatnonzero(~numeric), cells.are_filled)
    if not numeric.any():
        raise DataError(
            f"The file holds no numbers. {WORDS_ADVICE}" if filled.any() else "The file is empty."
        )

    counts = gct.read_counts(grid, filled) if options.header is None else None
    if counts:
        heads = [_Head(gct.HEADER_ROW, Line(grid, gct.HEADER_ROW).names, counts.first_row)]
    else:
        heads = [_first_head(grid, numeric, options.header)]
    repeats = _add_later_heads(grid, numeric, filled, heads)
    number = _choose(grid, heads, options.table)
    head = heads[number]
    end = len(grid) if head is heads[-1] else heads[number + 1].row
    rows = _data_rows(grid, head, head.start + np.flatnonzero(filled[head.start : end]), numeric, notes)
    others = rows[~numeric[rows]]
    comments = others[cells.mask(pc.starts_with(grid.take(others, np.array([0])), "# "))]
    rows = rows[~np.isin(rows, [*repeats, *comments])]

    unit = "line" if grid.separator else "row"
    notes.understood["header"] = "none" if head.row is None else f"{unit} {head.row + 1}"
    if len(heads) > 1:
        notes.understood["table"] = f"{number + 1} of {len(heads)}: {_title(grid, head)}"
    else:
        filled[rows] = False
        if head.row is not None:
            filled[head.row] = False
        notes.skipped = (np.flatnonzero(filled) + 1).tolist()

    names = _fit_names(grid, head, rows, numeric)
    check_size(8 * len(rows) * len(names), max_bytes)
    decimal = options.decimal or cells.decimal_mark(_sample(grid, rows, len(names)), grid.separator)
    if decimal == "comma":
        notes.understood["decimal"] = decimal
    table = RawTable(names, grid.columns(rows), rows + 1, decimal, unit)
    if counts is None:
        return table
    notes.understood["layout"] = "GCT"
    return replace(table, labels=counts.labels, declared_shape=(counts.rows, counts.columns))


def _lines_above(grid: Grid, row: int, first: int) -> list[Line]:
    return [Line(grid, above) for above in range(max(first, row - _REACH), row)]


def _first_head(grid: Grid, numeric: Mask, header: int | None) -> _Head:
    if header:
        if header > len(grid):
            raise DataError(f"`header` is {header}, but the file has {len(grid)} lines.")
        return _Head(header - 1, Line(grid, header - 1).names, header)

    rows = np.flatnonzero(numeric)[: 2 * _REACH]
    width = int(np.median(grid.widths[rows]))

    def is_note(line: Line) -> bool:
        """Such as 'Rows, 250' or 'Prices, 1990, 2022'."""
        odd = len(line.texts) != width and len(line.numbers) <= 2
        return line.is_comment or (width > 2 and (odd or (len(line.filled) == 2 and 0 in line.words)))

    preamble = list(takewhile(is_note, (Line(grid, int(row)) for row in rows)))
    # If every line looks like a note, none is.
    data = Line(grid, int(rows[len(preamble)] if len(preamble) < len(rows) else rows[0]))
    # A table whose first rows are mostly gaps looks like a preamble at first.
    sparse = takewhile(lambda line: not line.is_comment and len(line.texts) == width, reversed(preamble))
    start = min([data.row, *(line.row for line in sparse)])
    above = [line for line in _lines_above(grid, data.row, 0) if not numeric[line.row]]
    if start < data.row - _REACH:
        above = _lines_above(grid, start, 0)

    if header is None:
        if found := worded_header(above, data):
            return _Head(*found, found[0] + 1)
        below = [Line(grid, int(row)) for row in rows[rows > data.row][:10]]
        if is_numbered_header(data, below):
            return _Head(data.row, data.names, data.row + 1)
        if above and (last := above[-1]).row == start - 1 and len(last.words) > 1 and not last.is_comment:
            raise DataError(
                f"Line {start} has {len(last.filled)} names, but the next has {len(data.texts)} fields. Set "
                "`separator` if that is wrong, or `header` to the line of the names (0 if there is none)."
            )
    # Rows of gaps above the first number belong to the table.
    while start and (line := Line(grid, start - 1)).filled and len(line.texts) == width:
        if line.words[line.words > 0].size or (line.words.size and not looks_like_date(line.texts[0])):
            break
        start -= 1
    return _Head(None, [], start)


def _add_later_heads(grid: Grid, numeric: Mask, filled: Mask, heads: list[_Head]) -> list[int]:
    """Append the heads of further tables. Return the rows that only repeat a header, as in joined files."""
    rows = np.flatnonzero(numeric[heads[0].start :]) + heads[0].start
    if not len(rows):
        return []
    # A header has a word where the data have a number; a row of gaps does not.
    others, column = np.flatnonzero(filled & ~numeric), Line(grid, rows[0]).numbers[-1]
    worded = others[~cells.are_missing(grid.take(others, np.minimum(grid.widths[others] - 1, column)))]
    repeats = []
    for following in np.unique(np.searchsorted(rows, worded))[:_REACH]:
        # One row of numbers at the very end is a footnote.
        if not 0 < following < len(rows) - 1:
            continue
        above = _lines_above(grid, rows[following], rows[following - 1] + 1)
        if found := worded_header(above, Line(grid, rows[following])):
            if len(above) > 1:
                heads.append(_Head(*found, found[0] + 1))
            elif found[1] == heads[-1].names:
                repeats.append(found[0])
    return repeats


def _title(grid: Grid, head: _Head) -> str:
    above = Line(grid, head.row - 1).filled if head.row else []
    return quoted(" ".join(above) if above else ", ".join(filter(None, head.names[:9])))


def _choose(grid: Grid, heads: list[_Head], wanted: int | None) -> int:
    if wanted is None and len(heads) == 1:
        return 0
    if wanted is not None and wanted <= len(heads):
        return wanted - 1
    if len(heads) == 1:
        raise DataError(f"`table` is {wanted}, but the file holds one table.")
    titles = "; ".join(f"{number} for {_title(grid, head)}" for number, head in enumerate(heads[:20], 1))
    raise DataError(f"The file holds {len(heads)} tables. Set `table` to {titles}.")


def _data_rows(grid: Grid, head: _Head, rows: Indices, numeric: Mask, notes: Notes) -> Indices:
    """Without units above, and notes or totals below."""
    if not numeric[rows].any():
        raise DataError("The table has column names but no rows of numbers.")
    first, last = np.flatnonzero(numeric[rows])[[0, -1]]
    data = Line(grid, rows[first])

    dated = [column for column in data.words[:9] if looks_like_date(data.texts[column])]

    def is_text(line: Line) -> bool:
        if dated and len(line.texts) == len(data.texts) and looks_like_date(line.texts[dated[0]]):
            return False  # A row of the table, whatever else it holds.
        if line.is_comment or len(line.texts) != len(data.texts) or np.isin(line.words, data.numbers).any():
            return True
        if 0 in data.words and not line.texts[0]:  # Such as dashes for units, where the data have a label.
            return True
        return len(line.filled) == len(line.words) == 1 and not looks_like_date(line.filled[0])

    def is_footnote(line: Line) -> bool:
        if not line.numbers.size or line.is_comment:
            return is_text(line)
        # 'Rows, 250' differs from a row that was cut short by the empty line above it.
        apart = line.row > 0 and not Line(grid, line.row - 1).filled and 0 in line.words
        return apart and len(line.filled) <= 2 < len(data.texts) and not looks_like_date(line.texts[0])

    def is_summary(line: Line) -> bool:
        label = line.filled[0].rstrip(":") if line.filled else ""
        return bool(_TOTAL.fullmatch(label) or _STATISTIC.fullmatch(label)) and label not in head.names

    units = [index for index in range(min(first, _REACH)) if is_text(Line(grid, rows[index]))]
    tail_start = max(first, last - _REACH, len(rows) - 2 * _REACH - 1) + 1
    tail = [Line(grid, row) for row in reversed(rows[tail_start:])]
    footer = list(takewhile(is_footnote, tail))
    totals = list(takewhile(is_summary, tail[len(footer) :]))
    # MAX is also a gene, so the lesser statistics go only in the company of a total or a mean.
    if any(_TOTAL.fullmatch(line.filled[0].rstrip(":")) for line in totals):
        labels = [line.filled[0] for line in reversed(totals)]
        notes.warn("totals", f"The summary below the table was left out: {listing(labels)}.")
        footer += totals
    return np.delete(rows[: len(rows) - len(footer)], units)


def _fit_names(grid: Grid, head: _Head, rows: Indices, numeric: Mask) -> list[str]:
    """A name for each column in use, having checked that every row has those columns."""
    widths, names = grid.widths[rows], list(head.names)
    while names and not names[-1]:
        names.pop()
    if not grid.separator:
        return names + [""] * (widths.max() - len(names))

    usual = int(np.median(widths[numeric[rows]]))
    last_in_use = cells.are_filled(grid.take(rows[:10_000], np.array([usual - 1]))).any()
    # R leaves out the name above the row names, which are words or whole numbers.
    if head.names and len(head.names) == usual - 1 and last_in_use:
        labels = grid.take(rows[:100], np.array([0])).to_pylist()
        counted = usual > 2 and len(set(labels)) == len(labels) and all(str(x).isdecimal() for x in labels)
        if counted or not cells.are_numbers(pa.array(labels, pa.string())).all():
            names.insert(0, "")
    width = max(len(names), len(head.names)) if head.names else usual
    wrong = (widths < min(width, max(len(names), usual))) | grid.any(rows, cells.are_filled, first=width)
    # A line of nothing but gaps may have any length.
    wrong[wrong] = grid.any(rows[wrong], lambda some: ~cells.are_missing(some))
    if wrong.any():
        row = rows[wrong][0]
        raise DataError(
            f"Line {row + 1} has {grid.widths[row]} fields, but the table has {width} columns. Correct the "
            f"line; or, if fields are not separated by a {grid.separator}, set `separator`."
        )
    return names + [""] * (width - len(names))


def _sample(grid: Grid, rows: Indices, width: int) -> pa.Array:
    """Cells from all over the table."""
    size = len(rows) * width
    positions = np.arange(size) if size <= 5000 else np.random.default_rng(0).integers(size, size=5000)
    return grid.take(rows[positions // width], positions % width)
