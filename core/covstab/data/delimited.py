"""CSV, TSV and other delimited text, split into cells."""

import csv
import re
from collections import Counter

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from covstab.data.cells import are_numbers
from covstab.data.grid import Grid
from covstab.data.options import ReadOptions
from covstab.data.raw import Notes, check_size, check_width
from covstab.errors import DataError

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_SAMPLE_BYTES = 2**21
_MAX_ODD_ROWS = 200_000


def read_delimited(raw: bytes, options: ReadOptions, max_bytes: int, notes: Notes) -> Grid:
    data = _to_utf8(raw, options.encoding, notes)
    lines = _sample_lines(data)
    separator = options.separator or max(SEPARATORS, key=lambda name: _score(lines, SEPARATORS[name]))
    notes.understood["separator"] = separator
    if separator == "space":
        data = b"\n".join(b" ".join(line.split()) for line in data.splitlines())

    widths = Counter(len(row) for row in _split(lines, SEPARATORS[separator]))
    width = max(widths, key=lambda width: (widths[width] * (width > 1), width))
    check_width(width)
    # Arrow pads an empty line to the full width.
    check_size(8 * (width * (data.count(b"\n") or data.count(b"\r")) - len(data)), max_bytes)
    return _parse(data, separator, width)


def _to_utf8(raw: bytes, encoding: str | None, notes: Notes) -> bytes:
    # What spreadsheets write. A sample of one character takes the first of these that decodes the file:
    # the library's statistics of language say little about a table of numbers.
    candidates = [encoding.removesuffix("-sig")] if encoding else ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(
        raw, steps=1, chunk_size=1, cp_isolation=candidates, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise DataError(
            f"The file is not xlsx, Parquet, npy, or text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "If it is text, set `encoding`."
        )
    notes.understood["encoding"] = match.encoding.replace("_", "-")
    if match.encoding == "cp1252" and not encoding:
        notes.warn("encoding", "The text was read as Windows-1252. If names look wrong, set `encoding`.")
    return str(match).encode()


def _sample_lines(data: bytes) -> list[str]:
    """Whole lines from the top and, to get past a long preamble, from further down."""
    end = re.compile(rb"[\r\n]|\Z").search(data, min(_SAMPLE_BYTES, len(data)))
    lines = [line for line in data[: end.start() if end else None].splitlines() if line.strip()]
    if not lines:
        raise DataError("The file is empty.")
    return [line.decode() for line in lines[:: max(1, len(lines) // 40)]]


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    if delimiter == " ":
        lines = [" ".join(line.split()) for line in lines]
    # The csv module refuses a field this long, which a wide line is under a wrong separator.
    return [
        next(csv.reader([line if delimiter in line[:100_000] else line[:100_000]], delimiter=delimiter), [])
        for line in lines
    ]


def _score(lines: list[str], delimiter: str) -> float:
    """How much of the text a separator turns into numbers."""
    rows = _split([line[:2000] for line in lines], delimiter)
    split = [row for row in rows if len(row) > 1]
    if 2 * len(split) < len(rows):
        return 0
    cells = pa.array([cell.strip() for row in split for cell in row], pa.string())
    characters = pc.sum(pc.utf8_length(cells.filter(are_numbers(cells)))).as_py() or 0
    # Spaces also occur within dates, names and numbers.
    return characters / 2 if delimiter == " " else characters + 0.1


def _parse(data: bytes, separator: str, width: int) -> Grid:
    """Arrow parses the rows of the usual width; titles, footers and other odd rows are put back in place."""
    odd: dict[int, str] = {}

    def set_aside(row: pa.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip" if len(odd) <= _MAX_ODD_ROWS else "error"

    names = [str(number) for number in range(width)]
    table = pa.csv.read_csv(
        pa.BufferReader(data),
        # Rows are numbered only on one thread. Each block costs time for every column.
        pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=max(2**22, 2**11 * width)),
        pa.csv.ParseOptions(
            delimiter=SEPARATORS[separator],
            newlines_in_values=b'"' in data,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pa.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            check_utf8=False,
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    extra = Grid.from_rows([_split([text], SEPARATORS[separator])[0] for text in odd.values()])
    check_width(extra.widths.max(initial=0))
    usual, places = table.num_rows, np.fromiter(odd, np.intp) - np.arange(len(odd))
    grid = Grid(
        pa.concat_arrays([*(chunk for column in table.columns for chunk in column.chunks), extra.cells]),
        np.insert(np.arange(usual), places, usual * width + extra.starts),
        np.insert(np.full(usual, usual), places, 1),
        np.insert(np.full(usual, width), places, extra.widths),
        separator,
    )
    if "\n" in (grid.row(len(grid) - 1)[-1].as_py() or "").strip() and not data[-99:].rstrip().endswith(b'"'):
        raise DataError(f"Line {len(grid)} opens a quotation mark that is never closed.")
    return grid
