"""The fast route for large text files.

The layout is found in the file's two ends, and Arrow converts the rows straight to numbers on every core.
A file with any surprise in between is left to the general route, which gives the same table or the error.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from covstab.data.cells import MISSING, mask
from covstab.data.delimited import Text
from covstab.data.layout import find_table
from covstab.data.options import ReadOptions
from covstab.data.raw import Notes, RawTable
from covstab.errors import DataError

END_BYTES = 2**19
_GAPS = sorted({spell(mark) for mark in MISSING for spell in (str.lower, str.upper)} | {"NaN", "None"})


def read_bulk(text: Text, options: ReadOptions, max_bytes: int, notes: Notes) -> RawTable | None:
    data = text.data
    head_end, tail_start = data.find(b"\n", END_BYTES) + 1, data.rfind(b"\n", 0, -END_BYTES) + 1
    if not 0 < 2 * head_end < tail_start or options.table:
        return None
    head, tail = data[:head_end].splitlines(True), data[tail_start:].splitlines(True)
    seen = Notes()
    try:
        grid = replace(text, data=b"".join(head + tail)).grid()
        ends = find_table(grid, options, max_bytes, seen)
    except DataError:
        return None
    rows = ends.lines - 1
    unbroken = len(grid) == len(head) + len(tail) and (np.diff(rows) == 1).all()
    if not unbroken or not rows[0] + 2 < len(head) <= rows[-1]:
        return None

    # The first column stays text, since it may hold labels such as 007.
    width, point = int(grid.widths[rows[0]]), "," if ends.decimal == "comma" else "."
    gaps = [*_GAPS, *options.missing]
    cells = grid.take(rows[:, None], np.arange(width))
    plain = mask(pc.match_substring_regex(cells, rf"^ *[-+]?\d*[{point}]?\d+([eE][-+]?\d+)? *$"))
    plain |= mask(pc.is_in(cells, pa.array([*gaps, None], cells.type)))
    numeric = np.flatnonzero(plain.reshape(-1, width).all(axis=0)[1:]) + 1
    start, stop = sum(map(len, head[: rows[0]])), len(data) - sum(map(len, tail[rows[-1] + 1 - len(head) :]))
    if not len(numeric):
        return None
    try:
        table = text.parse(
            pa.py_buffer(data)[start:stop], width, numeric=numeric, decimal_point=point, null_values=gaps
        )
    except pa.ArrowInvalid:
        return None
    if width != len(ends.names) and table.column(width - 1).null_count < len(table):
        return None
    if _has_empty_row(table):
        return None

    lines = np.arange(len(table)) + rows[0] + 1
    seen.skipped = [line + (len(table) - len(rows)) * (line > len(head)) for line in seen.skipped]
    notes.extend(seen)
    return replace(ends, column=lambda number: _whole(table.column(number)), lines=lines)


def _whole(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return column if column.type == pa.float64() else column.combine_chunks()


def _has_empty_row(table: pa.Table) -> bool:
    empty = np.ones(len(table), dtype=bool)
    for column in table.itercolumns():
        empty &= mask(column.is_null() if column.type == pa.float64() else pc.equal(column, ""))
        if not empty.any():
            return False
    return True
