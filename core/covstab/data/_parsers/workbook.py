"""A worksheet of an xlsx file, as cells."""

import csv
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from io import TextIOWrapper
from itertools import islice
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import IO, Any

from covstab.data._parsers.batches import IrregularError
from covstab.data._parsers.bulk import read_bulk
from covstab.data._parsers.cells import are_numbers
from covstab.data._parsers.grid import Grid
from covstab.data._parsers.layout import find_table
from covstab.data._parsers.limits import check_room, check_room_for_cells, check_size
from covstab.data._parsers.raw import SPOOL_BYTES, RawTable, size_of
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError
from covstab.text import listing, quoted

_MAX_ROWS = 2**20  # Excel's own limit.
_HELD_WHOLE = re.compile(r"(sharedStrings|styles|workbook)\.xml")  # Sheets are read a row at a time.
_FILTERING = Lock()  # Two threads that swapped the filters of warnings at once could leave ours behind.
_AS_OBJECTS = 8  # How much larger those parts are in memory.


def read_workbook(file: IO[bytes], options: ReadOptions, max_bytes: int, notes: Notes) -> RawTable:
    """The sheet is written out as text first, so that a large one is read as a large text file is."""
    with SpooledTemporaryFile(SPOOL_BYTES) as spool, TextIOWrapper(spool, "utf-8", newline="") as text:
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        width = lines = first_widest = 0
        with _opened_sheet(file, options.sheet, max_bytes) as sheet:
            notes.understood["sheet"] = sheet.title
            for row in _rows(sheet, max_bytes, "," if options.decimal == "comma" else "."):
                lines += 1
                if len(row) > width:
                    width, first_widest = len(row), lines
                check_size(8 * width * lines, max_bytes)
                writer.writerow(row + [""] * (width - len(row)))
        text.flush()

        as_text = {"separator": "tab", "encoding": "utf-8", "decimal": options.decimal or "point"}
        with suppress(IrregularError):
            seen = Notes()
            table = read_bulk(spool, options.model_copy(update=as_text), max_bytes, seen)
            # In text, a header that is a cell short stands for R's row names. In a sheet it does not.
            if first_widest < table.lines[0] or not any(table.names):
                del seen.understood["separator"], seen.understood["encoding"]
                notes.extend(seen)
                return replace(table, unit="row")
        check_room_for_cells(size_of(spool), 2 * width * lines, lines, max_bytes)
        text.seek(0)
        grid = Grid.from_rows([_trimmed(row) for row in csv.reader(text, delimiter="\t")])
    return find_table(grid, options, max_bytes, notes)


@contextmanager
def _opened_sheet(file: IO[bytes], wanted: str | None, max_bytes: int) -> Iterator[Any]:
    import openpyxl

    # zipfile stops at a member's declared size, so a false one gains nothing.
    members = zipfile.ZipFile(file).infolist()
    check_size(sum(member.file_size for member in members), max_bytes)
    if not any(member.filename == "xl/workbook.xml" for member in members):
        raise DataError("The file is a zip archive but not an xlsx workbook. Unpack it, or save it as xlsx.")
    held = sum(member.file_size for member in members if _HELD_WHOLE.search(member.filename))
    check_room(_AS_OBJECTS * held, max(max_bytes, 2**26))

    with _FILTERING, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions that it drops.
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        if not book.worksheets:
            raise DataError(
                "The workbook has no sheet that can be read, as when it is saved as Strict Open XML. Save it "
                "as an ordinary Excel workbook, or as CSV."
            )
        yield _choose(book.worksheets, wanted, max_bytes)


def _trimmed(row: list[str]) -> list[str]:
    while row and not row[-1]:
        row.pop()
    return row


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
        row = _trimmed([_written(value, point) for value in values])
        # Empty cells and shared strings take no room in the file.
        size += 8 * len(values) + sum(map(len, row))
        check_size(size, max_bytes)
        yield row


def _written(value: object, point: str) -> str:
    if isinstance(value, float):  # It reads back exactly, with the mark of numbers that are stored as text.
        return str(value).replace(".", point)
    return "" if value is None else " ".join(str(value).splitlines())
