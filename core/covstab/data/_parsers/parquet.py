"""Parquet files, whose size is checked before they are unpacked, and which are read a piece at a time."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from covstab.arrays import Array
from covstab.data._parsers.arrow import as_floats, column_order, from_arrow, is_numeric, period_columns
from covstab.data._parsers.limits import check_room, check_width
from covstab.data._parsers.raw import RawTable

_BATCH_ROWS = 2**16
_BATCH_CELLS = 2**19
_COPIES_OF_TEXT = 4  # Made while a column is told to be labels, dates or numbers.


def read_parquet(file: IO[bytes], max_bytes: int) -> RawTable:
    parquet = pq.ParquetFile(file)
    metadata, schema = parquet.metadata, parquet.schema_arrow
    check_width(metadata.num_columns)
    order, _ = column_order(schema)
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    rows = sum(group.num_rows for group in groups)
    size = rows * sum(max(8, column.length) for column in parquet.schema)
    check_room(max(size, sum(group.total_byte_size for group in groups)), max_bytes)

    periods = period_columns(schema)
    numeric = {j for j in order if is_numeric(schema.field(j).type) and schema.field(j).name not in periods}
    others = {}
    for number in order:
        if number not in numeric:
            chunks = []
            for chunk in _chunks(file, metadata, number, max_bytes):
                size += _COPIES_OF_TEXT * _unpacked_size(chunk)
                check_room(size, max_bytes)
                chunks.append(chunk)
            others[number] = chunks

    numbers = np.empty((len(order), rows))
    places = {number: place for place, number in enumerate(order)}
    _fill(numbers, _reader(file, metadata), {number: places[number] for number in sorted(numeric)})

    def read(number: int) -> pa.ChunkedArray:
        if number in numeric:
            return pa.chunked_array([pa.array(numbers[places[number]], from_pandas=True)])
        return pa.chunked_array(others[number])

    unread = [places[number] for number in others]
    return replace(from_arrow(schema, rows, read), numbers=numbers, unread=unread)


def _reader(
    file: IO[bytes], metadata: pq.FileMetaData, dictionaries: list[int] | None = None
) -> pq.ParquetReader:
    """Unlike `ParquetFile`, its reader takes columns by place, so names may repeat."""
    return pq.ParquetFile(
        file, metadata=metadata, read_dictionary=dictionaries, buffer_size=2**16, pre_buffer=False
    ).reader


def _chunks(file: IO[bytes], metadata: pq.FileMetaData, number: int, max_bytes: int) -> Iterator[pa.Array]:
    """A column that is not numbers. Text that the file stores once stays stored once."""
    groups = range(metadata.num_row_groups)
    stored = [metadata.row_group(group).column(number) for group in groups]
    dictionaries, batch_rows = None, _BATCH_ROWS
    if any("DELTA_BYTE_ARRAY" in chunk.encodings for chunk in stored):
        # A cell may repeat the one before it, and none is longer than its chunk.
        longest = max(1, *(chunk.total_uncompressed_size for chunk in stored))
        batch_rows = int(np.clip(max_bytes // (2 * _COPIES_OF_TEXT * longest), 1, _BATCH_ROWS))
    elif any(chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page for chunk in stored):
        dictionaries = [number]
    for batch in _reader(file, metadata, dictionaries).iter_batches(batch_rows, groups, [number], False):
        yield batch.column(0)


def _unpacked_size(chunk: pa.Array) -> int:
    """As text, which a date or a truth value also becomes."""
    if pa.types.is_dictionary(chunk.type):
        lengths = pc.binary_length(chunk.dictionary.cast(pa.large_string()))
        return 8 * len(chunk) + (pc.sum(lengths.take(chunk.indices)).as_py() or 0)
    return max(8 * len(chunk), chunk.nbytes)


def _fill(numbers: Array, reader: pq.ParquetReader, places: dict[int, int]) -> None:
    """A few columns at a time, since each column that is being read holds its pages in memory."""
    columns, together = list(places), max(1, _BATCH_CELLS // max(1, numbers.shape[1]))
    for first in range(0, len(columns), together):
        some, start = columns[first : first + together], 0
        for batch in reader.iter_batches(_BATCH_ROWS, range(reader.num_row_groups), some, False):
            for number, cells in zip(some, batch.columns, strict=True):
                numbers[places[number], start : start + len(batch)] = as_floats(cells)
            start += len(batch)
        if start != numbers.shape[1]:
            raise ValueError("it holds fewer rows than it declares")
