"""The counts at the top of a GCT file, which say where its numbers are.

Line 1 is the version. Line 2 counts the rows and columns of data and, in version 1.3, the columns and rows
of metadata. Line 3 is the header. The rows of metadata follow it, and the data are in the last columns.
"""

from typing import NamedTuple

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


def check_count(what: str, declared: int, found: int) -> None:
    if found != declared:
        raise DataError(
            f"Line 2 of the GCT file counts {declared:,} {what} of data, but there are {found:,}. If none is "
            "lost, correct line 2."
        )


def read_counts(grid: Grid) -> Gct | None:
    """None if the file is not GCT."""
    if len(grid) <= HEADER_ROW + 1 or grid.row(0)[:1].to_pylist() not in (["#1.2"], ["#1.3"]):
        return None
    version, counts = Line(grid, 0).filled[0], " ".join(Line(grid, 1).filled).split()
    if len(counts) not in (2, _COUNTS[version]) or not all(count.isdecimal() for count in counts):
        raise DataError(f"Line 2 of a GCT file {version} must hold {_COUNTS[version]} counts. Correct it.")
    if len(counts) == 4:
        rows, columns, metadata_columns, metadata_rows = map(int, counts)
        return Gct(rows, columns, 1 + metadata_columns, HEADER_ROW + 1 + metadata_rows)
    described = [name.lower() for name in Line(grid, HEADER_ROW).texts[1:2]] == ["description"]
    rows, columns = map(int, counts)
    labels = 2 if described or len(Line(grid, HEADER_ROW).filled) >= columns + 2 else 1
    return Gct(rows, columns, labels, HEADER_ROW + 1)
