"""A worksheet of an xlsx file, as cells."""

import warnings
import zipfile
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any

from covstab.data._parsers.cells import are_numbers
from covstab.data._parsers.grid import Grid
from covstab.data._parsers.raw import check_size
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError
from covstab.text import listing, quoted

_MAX_ROWS = 2**20  # Excel's own limit.


def read_workbook(content: bytes, options: ReadOptions, max_bytes: int, notes: Notes) -> Grid:
    import openpyxl

    members = zipfile.ZipFile(BytesIO(content)).infolist()
    # zipfile stops at a member's declared size, so a false one gains nothing.
    check_size(sum(member.file_size for member in members), max_bytes)
    if not any(member.filename == "xl/workbook.xml" for member in members):
        raise DataError("The file is a zip archive but not an xlsx workbook. Unpack it, or save it as xlsx.")

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions that it drops.
        book = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=True, keep_links=False)
        if not book.worksheets:
            raise DataError(
                "The workbook has no sheet that can be read, as when it is saved as Strict Open XML. Save it "
                "as an ordinary Excel workbook, or as CSV."
            )
        sheet = _choose(book.worksheets, options.sheet, max_bytes)
        notes.understood["sheet"] = sheet.title
        return Grid.from_rows(list(_rows(sheet, max_bytes, "," if options.decimal == "comma" else ".")))


def _choose(sheets: list[Any], wanted: str | None, max_bytes: int) -> Any:
    if wanted is None:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        sheets = [sheet for sheet in visible if _holds_numbers(sheet, max_bytes)] or sheets[:1]
        if len(sheets) == 1:
            return sheets[0]
        problem = "Several sheets hold numbers"
    else:
        known = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        known |= {sheet.title.casefold(): sheet for sheet in sheets}
        if wanted.casefold() in known:
            return known[wanted.casefold()]
        problem = f"There is no sheet {quoted(wanted)}"
    raise DataError(f"{problem}. Set `sheet` to one of: {listing([sheet.title for sheet in sheets], 20)}.")


def _holds_numbers(sheet: Any, max_bytes: int) -> bool:
    """More of them than a cover sheet has."""
    return bool(are_numbers(Grid.from_rows(list(islice(_rows(sheet, max_bytes), 100))).cells).sum() >= 4)


def _rows(sheet: Any, max_bytes: int, point: str = ".") -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs declare a wrong extent.
    size = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True)):
        if number == _MAX_ROWS:
            raise DataError(f"The sheet has more than {_MAX_ROWS:,} rows.")
        # Stored numbers read back exactly, with the decimal mark of those that are stored as text.
        row = [
            str(x).replace(".", point) if isinstance(x, float) else "" if x is None else str(x)
            for x in values
        ]
        # Empty cells and shared strings take no room in the file.
        size += 8 * len(row) + sum(map(len, row))
        check_size(size, max_bytes)
        yield row
