"""The counts at the top of a GCT file, which say where its numbers are.

Line 1 is the version. Line 2 counts the rows and columns of data and, in version 1.3, the columns and rows
of metadata. Line 3 is the header. The rows of metadata follow it, and the data are in the last columns.
"""

from typing import NamedTuple

import numpy as np

from covstab.arrays import Mask
from covstab.data._parsers.columns import Columns
from covstab.data._parsers.grid import Grid
from covstab.data._parsers.header import Line
from covstab.errors import DataError

HEADER_ROW = 2
_COUNTS = {"#1.2": 2, "#1.3": 4}


class Gct(NamedTuple):
    rows: int
    columns: int
    labels: int  # The columns before the data.
    first_row: int  # Of data.


def read_counts(grid: Grid, filled: Mask) -> Gct | None:
    """None if the file is not GCT. `filled` says which lines are not empty."""
    version = Line(grid, 0).texts[0]
    if version not in _COUNTS:
        return None
    below = np.flatnonzero(filled[HEADER_ROW + 1 :]) + HEADER_ROW + 1
    if not len(below):
        raise DataError("The GCT file has no rows of numbers.")
    counts = " ".join(Line(grid, 1).filled).split()
    if len(counts) not in (2, _COUNTS[version]) or not all(count.isdecimal() for count in counts):
        raise DataError(f"Line 2 of a GCT file {version} must hold {_COUNTS[version]} counts. Correct it.")
    if len(counts) == 4:
        rows, columns, metadata_columns, metadata_rows = map(int, counts)
        first_row = int(below[metadata_rows]) if metadata_rows < len(below) else len(grid)
        return Gct(rows, columns, 1 + metadata_columns, first_row)
    rows, columns = map(int, counts)
    # Some programs leave out the column of descriptions.
    header = Line(grid, HEADER_ROW)
    described = "description" in map(str.lower, header.texts[:2]) or len(header.filled) > columns + 1
    return Gct(rows, columns, 2 if described else 1, int(below[0]))


def check_shape(columns: Columns, declared: tuple[int, int]) -> None:
    data = range(columns.raw.labels, len(columns.names))
    found = len(columns.raw.lines), sum(j not in columns.text and not columns.is_unused(j) for j in data)
    if found != declared:
        raise DataError(
            f"Line 2 of the GCT file counts {declared[0]:,} rows and {declared[1]:,} columns of data, but "
            f"there are {found[0]:,} and {found[1]:,}. If none is lost, correct line 2."
        )
