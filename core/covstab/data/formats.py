"""Telling a file's format from its content, and opening it within a limit of size."""

import gzip
import math
from io import BufferedIOBase, BytesIO
from mmap import ACCESS_READ, mmap
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa

from covstab.data.bulk import read_bulk
from covstab.data.delimited import read_text
from covstab.data.layout import find_table
from covstab.data.options import ReadOptions
from covstab.data.raw import Content, Notes, RawTable, check_size, check_width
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
    content, suffix = _map(Path(path), max_bytes), ""
    if content[:2] == b"\x1f\x8b":
        notes.format, suffix = "gzip", "+gzip"
        if int.from_bytes(content[-4:], "little") > max_bytes:  # The size that it declares.
            raise DataError(f"The gzip file is cut short, or unpacks past the limit of {max_bytes:,} bytes.")
        content = _read_within(gzip.GzipFile(fileobj=BytesIO(content)), max_bytes)
    head = content[:1000]
    for magic, kind in _UNSUPPORTED.items():
        if head.startswith(magic):
            raise DataError(f"The file is {kind}. Save it as CSV, xlsx, Parquet or npy.")

    if head.startswith(b"\x93NUMPY"):
        notes.format = "npy" + suffix
        return _read_npy(content[:], max_bytes)
    if head.startswith(b"PAR1") and b"\0" in head:  # A text file may start with the gene PAR1.
        notes.format = "parquet" + suffix
        return _read_parquet(content[:], max_bytes)
    if head.startswith(b"PK\x03\x04"):
        notes.format = "xlsx" + suffix
        grid = read_workbook(content[:], options, max_bytes, notes)
    else:
        notes.format = "text" + suffix
        if table := read_bulk(content, options, max_bytes, notes):
            return table
        grid = read_text(content[:], options, max_bytes, notes).grid()
    return find_table(grid, options, max_bytes, notes)


def _map(path: Path, max_bytes: int) -> Content:
    try:
        with path.open("rb") as file:
            check_size(size := path.stat().st_size, max_bytes)
            # A pipe has no size and cannot be mapped.
            return (
                mmap(file.fileno(), 0, access=ACCESS_READ) if size > 2**20 else _read_within(file, max_bytes)
            )
    except OSError as error:
        raise DataError(f"The file cannot be opened: {error.strerror}.") from error


def _read_within(file: BufferedIOBase, max_bytes: int) -> bytes:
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
    columns = array.reshape(len(array), -1).T
    check_width(len(columns))
    numbers = columns.astype(float, copy=False)
    return RawTable([""] * len(numbers), lambda number: pa.array(numbers[number]), lines, numbers=numbers)


def _read_parquet(content: bytes, max_bytes: int) -> RawTable:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(content))
    metadata, schema = file.metadata, file.schema_arrow
    check_width(metadata.num_columns)
    if any(pa.types.is_nested(field.type) for field in schema):
        raise DataError("The file has columns of lists or records. Save one number to a cell.")
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    size = sum(max(8, column.length) for column in file.schema) * sum(group.num_rows for group in groups)
    check_size(max(size, sum(group.total_byte_size for group in groups)), max_bytes)

    # Repeated text is stored once, so its full size is known only by reading it, a safe amount at a time.
    for number, group in enumerate(groups):
        chunks = [group.column(column) for column in range(group.num_columns)]
        if text := [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]:
            safe = max(1, max_bytes // max(1, sum(chunk.total_uncompressed_size for chunk in text)))
            for batch in file.iter_batches(
                min(safe, 2**16), [number], [chunk.path_in_schema for chunk in text]
            ):
                check_size(size := size + batch.nbytes, max_bytes)
    table = file.read()

    # pandas stores its index last. It is put first, as in a CSV file.
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if name in schema.names]
    order = sorted(range(len(schema)), key=lambda number: schema.field(number).name not in index)
    names = ["" if name.startswith("__index_level_") else name for name in table.select(order).column_names]
    lines = np.arange(1, table.num_rows + 1)
    return RawTable(names, lambda number: table.column(order[number]).combine_chunks(), lines)
