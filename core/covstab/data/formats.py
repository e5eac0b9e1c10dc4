"""Telling a file's format from its content, and opening it within a limit of size."""

import gzip
import math
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from covstab.data.bulk import read_bulk
from covstab.data.delimited import read_text
from covstab.data.layout import find_table
from covstab.data.options import ReadOptions
from covstab.data.raw import Notes, RawTable, check_size, check_width
from covstab.data.workbook import read_workbook
from covstab.errors import DataError

_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password",
    b"\x89HDF": "an HDF5 file",
    b"%PDF": "a PDF document",
    b"ARROW1": "a Feather file",
    b"X\n\0\0": "an R data file",
    b"RDX3\n": "an R data file",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
}


def open_table(path: str | PathLike[str], options: ReadOptions, max_bytes: int, notes: Notes) -> RawTable:
    try:
        size = Path(path).stat().st_size
        check_size(size, max_bytes)
        with Path(path).open("rb") as file:
            content = file.read(size) if size else _read_within(file, max_bytes)  # A pipe has no size.
    except OSError as error:
        raise DataError(f"The file cannot be opened: {error.strerror}.") from error

    notes.format, suffix = "gzip", ""
    if content.startswith(b"\x1f\x8b"):
        content, suffix = _read_within(gzip.open(BytesIO(content)), max_bytes), "+gzip"  # type: ignore[arg-type]
    for magic, kind in _UNSUPPORTED.items():
        if content.startswith(magic):
            raise DataError(f"The file is {kind}. Save it as CSV, xlsx, Parquet or npy.")

    if content.startswith(b"\x93NUMPY"):
        notes.format = "npy" + suffix
        return _read_npy(content, max_bytes)
    # A CSV file may well start with the gene PAR1.
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or b"\0" in content[:1000]):
        notes.format = "parquet" + suffix
        return _read_parquet(content, max_bytes)
    if content.startswith(b"PK\x03\x04"):
        notes.format = "xlsx" + suffix
        return find_table(read_workbook(content, options.sheet, max_bytes, notes), options, max_bytes, notes)
    notes.format = "text" + suffix
    text = read_text(content, options, max_bytes, notes)
    return read_bulk(text, options, max_bytes, notes) or find_table(text.grid(), options, max_bytes, notes)


def _read_within(file: IO[bytes], max_bytes: int) -> bytes:
    content = BytesIO()
    while block := file.read(2**20):
        check_size(content.tell() + len(block), max_bytes)
        content.write(block)
    return content.getvalue()


def _read_npy(content: bytes, max_bytes: int) -> RawTable:
    file, npy = BytesIO(content), np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject or (dtype.kind not in "biuf" and not dtype.names):
        raise DataError(f"The array holds values of type {dtype.name}. Save it as an array of real numbers.")
    if len(shape) not in (1, 2) or 0 in shape:
        raise DataError(f"The array has shape {shape}, but a table has rows and columns.")
    check_size(math.prod(shape) * max(8, dtype.itemsize), max_bytes)
    if math.prod(shape) * dtype.itemsize > len(content) - file.tell():
        raise DataError(f"The file is cut short: it does not hold the array of shape {shape} that it names.")

    array = np.load(BytesIO(content), allow_pickle=False)
    lines = np.arange(1, len(array) + 1)
    if fields := dtype.names:
        return RawTable(list(fields), lambda number: pa.array(array[fields[number]]), lines)
    matrix = array.reshape(len(array), -1)
    check_width(matrix.shape[1])
    return RawTable([""] * matrix.shape[1], lambda number: pa.array(matrix[:, number].astype(float)), lines)


def _read_parquet(content: bytes, max_bytes: int) -> RawTable:
    import pyarrow.parquet as pq

    first = pq.ParquetFile(pa.BufferReader(content))
    metadata, schema = first.metadata, first.schema_arrow
    check_width(metadata.num_columns)
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    check_size(8 * metadata.num_columns * sum(group.num_rows for group in groups), max_bytes)
    check_size(sum(group.total_byte_size for group in groups), max_bytes)
    if any(pa.types.is_nested(field.type) for field in schema):
        raise DataError("The file has columns of lists or records. Save one number to a cell.")

    # Repeated text stays in its dictionary until its full size is known.
    table = pq.ParquetFile(pa.BufferReader(content), metadata=metadata, read_dictionary=schema.names).read()
    size = 0
    for chunk in (chunk for column in table.columns for chunk in column.chunks):
        if pa.types.is_dictionary(chunk.type):
            lengths = pc.binary_length(chunk.dictionary.cast(pa.large_binary()))
            size += pc.sum(lengths.take(chunk.indices)).as_py() or 0
    check_size(size, max_bytes)

    # pandas stores its index last. It is put first, as in a CSV file.
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if name in schema.names]
    order = sorted(range(len(schema)), key=lambda number: schema.field(number).name not in index)
    names = ["" if name.startswith("__index_level_") else name for name in table.select(order).column_names]
    lines = np.arange(1, table.num_rows + 1)
    return RawTable(names, lambda number: table.column(order[number]).combine_chunks(), lines)
