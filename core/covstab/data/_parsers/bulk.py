"""The fast route for large text files.

The encoding and the layout are found in the file's two ends, and Arrow converts the rows straight to numbers
on every core. A file with any surprise in between is left to the general route.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from covstab.data._parsers.cells import GAPS, mask
from covstab.data._parsers.delimited import read_text
from covstab.data._parsers.layout import find_table
from covstab.data._parsers.raw import RawTable
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError

END_BYTES = 2**19


def read_bulk(content: bytes, options: ReadOptions, max_bytes: int, notes: Notes) -> RawTable | None:
    head_end, tail_start = content.find(b"\n", END_BYTES) + 1, content.rfind(b"\n", 0, -END_BYTES) + 1
    if not 0 < 2 * head_end < tail_start or options.table:
        return None
    head, tail = content[:head_end].splitlines(True), content[tail_start:].splitlines(True)
    seen = Notes()
    try:
        text = read_text(b"".join(head + tail), options, max_bytes, seen)
        grid = text.grid()
        ends = find_table(grid, options, max_bytes, seen)
    except DataError:
        return None
    rows = ends.lines - 1
    unbroken = len(grid) == len(head) + len(tail) and (np.diff(rows) == 1).all()
    if not unbroken or not rows[0] + 2 < len(head) <= rows[-1] or text.encoding not in ("utf_8", "cp1252"):
        return None

    width, point = int(grid.widths[rows[0]]), "," if ends.decimal == "comma" else "."
    gaps = [*GAPS, *options.missing]
    cells = grid.take(rows[:: len(rows) // 200 + 1, None], np.arange(width))
    plain = mask(pc.match_substring_regex(cells, rf"^ *[-+]?\d*[{point}]?\d+([eE][-+]?\d+)? *$"))
    plain |= mask(pc.is_in(cells, pa.array([*gaps, None], cells.type)))
    # The first column stays text if it may hold labels, such as 007.
    numeric = np.logical_and.reduce(plain.reshape(-1, width), axis=0)
    numeric[0] &= mask(pc.match_substring(cells[::width], point)).any()
    if not numeric.any():
        return None

    start = sum(map(len, head[: rows[0]]))
    stop = len(content) - sum(map(len, tail[rows[-1] + 1 - len(head) :]))
    try:
        table = text.rows(pa.py_buffer(content)[start:stop], numeric.tolist(), point, gaps)
    except (pa.ArrowInvalid, UnicodeDecodeError):
        return None
    beyond = table.columns[len(ends.names) :]
    if _has_empty_row(table) or any(column.null_count < len(table) for column in beyond):
        return None

    seen.skipped = [line + (len(table) - len(rows)) * (line > len(head)) for line in seen.skipped]
    notes.extend(seen)
    return replace(ends, column=table.column, lines=np.arange(rows[0] + 1, rows[0] + 1 + len(table)))


def _has_empty_row(table: pa.Table) -> bool:
    empty = np.ones(len(table), dtype=bool)
    for column in reversed(table.columns):
        empty &= mask(column.is_null() if column.type == pa.float64() else pc.equal(column, ""))
        if not empty.any():
            return False
    return True
