"""Telling a file's format from its content, and opening it within a limit of size."""

import gzip
from io import BufferedIOBase, BytesIO
from mmap import ACCESS_READ, mmap
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from covstab.data._parsers.arrays import read_npy
from covstab.data._parsers.bulk import read_bulk
from covstab.data._parsers.delimited import read_text
from covstab.data._parsers.frames import from_memory
from covstab.data._parsers.gct import check_count
from covstab.data._parsers.layout import find_table
from covstab.data._parsers.parquet import read_parquet
from covstab.data._parsers.raw import RawTable, check_size
from covstab.data._parsers.variables import to_frame
from covstab.data._parsers.workbook import read_workbook
from covstab.data.notes import Notes
from covstab.data.options import ReadOptions
from covstab.data.source import Origin, is_frame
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


@np.errstate(all="ignore")
def read_frame(origin: Origin, options: ReadOptions, max_bytes: int, notes: Notes) -> pd.DataFrame:
    """The chosen variables as columns, in the table's order of rows."""
    try:
        raw = _open(origin, options, max_bytes, notes)
        if raw.declared_rows is not None:
            check_count("rows", raw.declared_rows, len(raw.lines))
        return to_frame(raw, options, max_bytes, notes)
    except (DataError, MemoryError):
        raise
    except Exception as error:
        # The parsers have no common exception for a damaged file. They see only bytes, so name no path.
        raise DataError(
            f"The file cannot be read as {notes.format or 'a table'}: {str(error)[:200]!r}"
        ) from error


def _open(path: Origin, options: ReadOptions, max_bytes: int, notes: Notes) -> RawTable:
    if not isinstance(path, str | PathLike):
        if not is_frame(path):
            raise DataError(f"Give a path, a pandas DataFrame or a NumPy array, not a {type(path).__name__}.")
        notes.format = "array" if isinstance(path, np.ndarray) else "DataFrame"
        return from_memory(path, max_bytes)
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
        return read_npy(BytesIO(content[:]), max_bytes)
    if head.startswith(b"PAR1") and b"\0" in head:  # A text file may start with the gene PAR1.
        notes.format = "parquet" + suffix
        return read_parquet(BytesIO(content[:]), max_bytes)
    if head.startswith(b"PK\x03\x04"):
        notes.format = "xlsx" + suffix
        grid = read_workbook(content[:], options, max_bytes, notes)
    else:
        notes.format = "text" + suffix
        if table := read_bulk(content, options, max_bytes, notes):
            return table
        grid = read_text(content[:], options, max_bytes, notes).grid()
    return find_table(grid, options, max_bytes, notes)


def _map(path: Path, max_bytes: int) -> Any:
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
