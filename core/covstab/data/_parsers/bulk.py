"""The route for large text files, which holds little more than their numbers.

The encoding and the layout are found in the file's two ends. The lines between them are counted, and then
converted in batches on several cores. A file with any surprise in between is left to the general route.
"""

from dataclasses import replace
from threading import Lock
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from covstab.arrays import Array, Indices, Mask
from covstab.data._parsers import cells
from covstab.data._parsers.batches import DATE, NUMBER, TEXT, IrregularError, Parser
from covstab.data._parsers.delimited import read_text
from covstab.data._parsers.layout import find_table
from covstab.data._parsers.limits import check_room, check_size
from covstab.data._parsers.raw import RawTable, size_of
from covstab.data.blocks import in_threads
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.errors import DataError

END_BYTES = 2**18
BATCH_BYTES = 2**21
_LONGEST_LINE = 2**23
_ISO_DATE = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?$"
_CODE = r"^ *(0\d|\d{16})\d* *$"  # Digits that a number would not keep, as in 007.


class _Span(NamedTuple):
    """Whole lines of the file."""

    offset: int
    size: int
    first: int  # Counted from the table's first line.
    lines: int


def read_bulk(file: IO[bytes], options: ReadOptions, max_bytes: int, notes: Notes) -> RawTable:
    """Raises `IrregularError` for a file that is small, or not one plain table."""
    head, tail = _ends(file)
    seen = Notes()
    try:
        text = read_text(b"".join(head + tail), options, max_bytes, seen)
        grid = text.grid()
        ends = find_table(grid, options, max_bytes, seen)
    except DataError as error:
        raise IrregularError(f"In its first and last lines alone: {error}") from None
    rows = np.asarray(ends.lines) - 1
    first, last = int(rows[0]), int(rows[-1])
    one_table = "table" not in seen.understood and not any(first < line <= last for line in seen.skipped)
    spans_both_ends = first + 2 < len(head) <= last
    whole_lines = len(grid) == len(head) + len(tail) and text.encoding in ("utf_8", "cp1252")
    if not (one_table and spans_both_ends and whole_lines):
        raise IrregularError

    width = int(grid.widths[first])
    sample = grid.take(rows[:: len(rows) // 200 + 1, None], np.arange(width))
    types, plain = _types(sample, width, ends.decimal, options)
    parser = Parser(text.separator, text.encoding, ends.decimal, options.missing, types, plain)
    if not parser.numeric or width < len(ends.names):
        raise IrregularError
    start = sum(map(len, head[:first]))
    stop = size_of(file) - sum(map(len, tail[last + 1 - len(head) :]))
    spans = _spans(file, start, stop, 8 * width, max_bytes)
    numbers, labels, kept = _convert(file, spans, parser, first + 1)
    if any(label >= len(ends.names) for label in labels) or not np.isnan(numbers[len(ends.names) :]).all():
        raise IrregularError("A line has more fields than the table has columns.")

    count = spans[-1].first + spans[-1].lines
    unseen = count - (last + 1 - first)  # The lines between the two ends.
    seen.skipped = [line + unseen if line > len(head) else line for line in seen.skipped]
    notes.extend(seen)

    def column(number: int) -> pa.Array | pa.ChunkedArray:
        return labels[number] if number in labels else pa.array(numbers[number], from_pandas=True)

    return replace(
        ends,
        column=column,
        lines=range(first + 1, first + 1 + count) if kept is None else kept,
        numbers=numbers[: len(ends.names)],
        unread=list(labels),
    )


def _ends(file: IO[bytes]) -> tuple[list[bytes], list[bytes]]:
    """The first and the last lines: enough of them however long they are."""
    size = size_of(file)
    file.seek(size // 2)
    file.readline(_LONGEST_LINE)
    reach = max(END_BYTES, 8 * len(file.readline(_LONGEST_LINE)))
    if size < 4 * reach:
        raise IrregularError
    file.seek(0)
    head = file.read(reach) + file.readline(_LONGEST_LINE)
    file.seek(size - reach // 2)
    file.readline(_LONGEST_LINE)
    if not head.endswith(b"\n") or len(head) > size // 2:
        raise IrregularError
    return head.splitlines(keepends=True), file.read().splitlines(keepends=True)


def _types(
    sample: pa.Array, width: int, decimal: str | None, options: ReadOptions
) -> tuple[list[pa.DataType], bool]:
    """What each column holds in a sample of rows, and whether its numbers are plain."""
    gaps = cells.are_missing(sample, options.missing)

    def in_every_row(flags: Mask) -> Mask:
        return np.logical_and.reduce(flags.reshape(-1, width), axis=0)

    def matching(pattern: str) -> Mask:
        return cells.mask(pc.match_substring_regex(sample, pattern))

    point = "," if decimal == "comma" else "."
    plain = in_every_row(gaps | matching(rf"^ *[-+]?\d*[{point}]?\d+([eE][-+]?\d+)? *$"))
    # A few columns of spelled numbers, such as 5%, can wait as text. Many would outweigh the numbers.
    numeric = plain if plain.mean() >= 0.5 else in_every_row(gaps | cells.are_numbers(sample))
    numeric = numeric & in_every_row(~matching(_CODE))
    types = [NUMBER if is_number else TEXT for is_number in numeric]
    if not options.transpose:
        for number in np.flatnonzero(~numeric & in_every_row(gaps | matching(_ISO_DATE))):
            types[number] = DATE
    return types, bool(plain[numeric].all())


def _spans(file: IO[bytes], start: int, stop: int, row_bytes: int, max_bytes: int) -> list[_Span]:
    spans, lines = [], 0
    while start < stop:
        file.seek(start)
        text = file.read(min(BATCH_BYTES, stop - start))
        count, size = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))), len(text)
        if not text.endswith(b"\n"):
            rest = file.readline(_LONGEST_LINE)
            if not text or len(rest) == _LONGEST_LINE:
                raise IrregularError
            count, size = count + 1, size + len(rest)
        spans.append(_Span(start, size, lines, count))
        start, lines = start + size, lines + count
        check_size(row_bytes * lines, max_bytes)
    check_room(row_bytes * lines, max_bytes)
    return spans


def _convert(
    file: IO[bytes], spans: list[_Span], parser: Parser, first_line: int
) -> tuple[Array, dict[int, pa.ChunkedArray], Indices | None]:
    """The numbers, the other columns, and each row's line unless every line has a row."""
    numbers, reading = np.empty((len(parser.types), spans[-1].first + spans[-1].lines)), Lock()
    numeric = np.array(parser.numeric)

    def fill(span: _Span) -> tuple[list[pa.ChunkedArray], Indices | None]:
        with reading:
            file.seek(span.offset)
            text = file.read(span.size)
        batch = parser.parse(
            text if text.endswith(b"\n") else text + b"\n", first_line + span.first, span.lines
        )
        count = batch.numbers.shape[1]
        numbers[numeric, span.first : span.first + count] = batch.numbers
        return batch.labels, None if count == span.lines else batch.rows

    batches = in_threads(fill, spans)
    labels = {
        number: pa.chunked_array([chunk for columns, _ in batches for chunk in columns[place].chunks])
        for place, number in enumerate(parser.labels)
    }
    if all(rows is None for _, rows in batches):
        return numbers, labels, None

    lines, done = np.empty(numbers.shape[1], np.intp), 0
    for span, (_, rows) in zip(spans, batches, strict=True):
        kept = np.arange(span.lines) if rows is None else rows
        numbers[:, done : done + len(kept)] = numbers[:, span.first : span.first + len(kept)]
        lines[done : done + len(kept)] = first_line + span.first + kept
        done += len(kept)
    return numbers[:, :done], labels, lines[:done]
