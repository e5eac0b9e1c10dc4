"""CSV, TSV and other delimited text, split into cells."""

import csv
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from covstab.data._parsers.cells import are_numbers
from covstab.data._parsers.grid import Grid
from covstab.data._parsers.limits import check_room_for_cells, check_size, check_width
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_SAMPLE_BYTES = 2**21
_MAX_ODD_ROWS = 200_000


@dataclass(frozen=True)
class DelimitedText:
    data: bytes  # In UTF-8.
    encoding: str  # The file's.
    separator: str
    width: int  # Of most lines.

    def grid(self) -> Grid:
        """Arrow parses the rows of the usual width. Titles, footers and other odd rows are put back."""
        odd: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            odd[row.number - 1] = row.text
            return "skip" if len(odd) <= _MAX_ODD_ROWS else "error"

        types = dict.fromkeys(map(str, range(self.width)), pa.large_string())
        block_size = int(np.clip(2**13 * self.width, 2**21, 2**25))  # Each block costs time for every column.
        table = pa.csv.read_csv(
            pa.BufferReader(self.data),
            # Odd rows are numbered only on one thread.
            pa.csv.ReadOptions(column_names=list(types), block_size=block_size, use_threads=False),
            pa.csv.ParseOptions(
                delimiter=DELIMITERS[self.separator],
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pa.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        )
        extra = Grid.from_rows(_split(odd.values(), DELIMITERS[self.separator]))
        check_width(extra.widths.max(initial=0))
        usual, places = len(table), np.fromiter(odd, np.intp) - np.arange(len(odd))
        grid = Grid(
            pa.concat_arrays([*(chunk for column in table.columns for chunk in column.chunks), extra.cells]),
            np.insert(np.arange(usual), places, usual * self.width + extra.starts),
            np.insert(np.full(usual, usual), places, 1),
            np.insert(np.full(usual, self.width), places, extra.widths),
            self.separator,
        )
        last_cell = grid.row(len(grid) - 1)[-1].as_py() or ""
        if "\n" in last_cell.strip() and not self.data[-99:].rstrip().endswith(b'"'):
            raise DataError(f"Line {len(grid)} opens a quotation mark that is never closed.")
        return grid


def read_text(content: bytes, options: ReadOptions, max_bytes: int, notes: Notes) -> DelimitedText:
    data, encoding = _to_utf8(content, options.encoding, notes)
    lines = _sample_lines(data)
    scores = {name: _score(lines, delimiter) for name, delimiter in DELIMITERS.items()}
    likeliest = max(scores, key=scores.__getitem__)
    separator: str = options.separator or likeliest
    notes.understood["separator"] = separator
    if separator == "space":
        data = single_spaced(data)

    widths = Counter(len(row) for row in _split(lines, DELIMITERS[separator]))
    # Lines of one field are titles, unless there are no others.
    width = max((width for width in widths if width > 1), key=lambda width: (widths[width], width), default=1)
    check_width(width)
    # Arrow pads an empty line to the full width.
    count = count_lines(data)
    check_size(8 * width * count, max_bytes)
    check_room_for_cells(len(data), width * count, count, max_bytes)
    return DelimitedText(data, encoding, separator, width)


def count_lines(text: bytes) -> int:
    return max(text.count(b"\n"), text.count(b"\r"))


def single_spaced(text: bytes) -> bytes:
    """Columns that were aligned with spaces or tabs, one space apart."""
    text = text.replace(b"\r\n", b"\n").translate(bytes.maketrans(b"\t\r", b" \n"))
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def _to_utf8(content: bytes, encoding: str | None, notes: Notes) -> tuple[bytes, str]:
    # What spreadsheets write. With a sample of one character, the first of these that decodes the file is
    # taken: the library's statistics of language say little about a table of numbers.
    candidates = [encoding.removesuffix("-sig")] if encoding else ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=1, cp_isolation=candidates, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise DataError(
            f"The file is not xlsx, Parquet, npy, or text in {encoding or 'UTF-8, UTF-16 or Windows-1252'} "
            "without NUL characters. If it is text, set `encoding`."
        )
    notes.understood["encoding"] = match.encoding.replace("_", "-")
    if match.encoding == "cp1252" and not encoding:
        notes.warn("encoding", "The text was read as Windows-1252. If names look wrong, set `encoding`.")
    return str(match).encode(), match.encoding


def _sample_lines(data: bytes) -> list[str]:
    """Whole lines, spread far enough to get past a long preamble."""
    lines = data[:_SAMPLE_BYTES].splitlines()
    if len(data) > _SAMPLE_BYTES and len(lines) > 1:
        lines.pop()
    lines = [line for line in lines if line.strip()]
    if not lines:
        raise DataError("The file is empty.")
    return [line.decode(errors="replace") for line in lines[:: max(1, len(lines) // 40)]]


def _split(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    if delimiter == " ":
        lines = [" ".join(line.split()) for line in lines]
    # One reader to a line, so that a stray quotation mark spoils only its own.
    return [next(csv.reader([line], delimiter=delimiter), []) for line in lines]


def _score(lines: list[str], delimiter: str) -> float:
    """How much of the text a separator turns into numbers."""
    rows = [row for row in _split([line[:2000] for line in lines], delimiter) if len(row) > 1]
    if 2 * len(rows) < len(lines) or (delimiter == " " and len(rows) < 2):
        return 0
    cells = pa.array([cell.strip() for row in rows for cell in row], pa.string())
    characters = pc.sum(pc.utf8_length(cells.filter(are_numbers(cells)))).as_py() or 0
    # Spaces also occur within dates, names and numbers.
    return characters / 2 if delimiter == " " else characters + 0.1
