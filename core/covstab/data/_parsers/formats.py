"""Telling a table's format from its content, and opening it within a limit of size."""

import gzip
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from covstab.data._parsers.arrays import read_npy
from covstab.data._parsers.batches import IrregularError
from covstab.data._parsers.bulk import read_bulk
from covstab.data._parsers.delimited import count_lines, read_text
from covstab.data._parsers.frames import from_memory
from covstab.data._parsers.layout import find_table
from covstab.data._parsers.limits import TooIrregularError, check_room_for_cells, check_size
from covstab.data._parsers.parquet import read_parquet
from covstab.data._parsers.raw import SPOOL_BYTES, RawTable, size_of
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
        if isinstance(origin, str | PathLike):
            with _opened(Path(origin), max_bytes, notes) as file:
                raw = _read_file(file, options, max_bytes, notes)
        elif is_frame(origin):
            notes.format = "array" if isinstance(origin, np.ndarray) else "DataFrame"
            raw = from_memory(origin, max_bytes)
        else:
            raise DataError(f"Give a path, a pandas DataFrame or a NumPy array, not {type(origin).__name__}.")
        frame = to_frame(raw, options, max_bytes, notes)
        del raw
        pa.default_memory_pool().release_unused()  # NumPy, which does the rest, cannot use Arrow's memory.
        return frame
    except (DataError, MemoryError):
        raise
    except Exception as error:
        # The parsers have no common exception for a damaged file. They see only bytes, so name no path.
        raise DataError(
            f"The file cannot be read as {notes.format or 'a table'}: {str(error)[:200]!r}"
        ) from error


@contextmanager
def _opened(path: Path, max_bytes: int, notes: Notes) -> Iterator[IO[bytes]]:
    """The content, unpacked, in a file that can be read more than once."""
    with ExitStack() as stack:

        def spooled(source: IO[bytes] | gzip.GzipFile) -> IO[bytes]:
            copy = stack.enter_context(SpooledTemporaryFile(SPOOL_BYTES))
            while block := source.read(2**20):
                check_size(copy.tell() + len(block), max_bytes)
                copy.write(block)
            return copy

        try:
            file: IO[bytes] = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise DataError(f"The file cannot be opened: {error.strerror}.") from error
        if not path.is_file():  # Such as a pipe.
            file = spooled(file)
        check_size(size := size_of(file), max_bytes)
        if file.read(2) == b"\x1f\x8b":
            notes.format = "gzip"
            file.seek(max(0, size - 4))
            if int.from_bytes(file.read(), "little") > max_bytes:  # The size that it declares.
                raise DataError(
                    f"The gzip file is cut short, or unpacks past the limit of {max_bytes:,} bytes."
                )
            file.seek(0)
            file = spooled(gzip.GzipFile(fileobj=file))
        file.seek(0)
        yield file


def _read_file(file: IO[bytes], options: ReadOptions, max_bytes: int, notes: Notes) -> RawTable:
    head, suffix = file.read(1000), "+gzip" if notes.format else ""
    file.seek(0)
    for magic, kind in _UNSUPPORTED.items():
        if head.startswith(magic):
            raise DataError(f"The file is {kind}. Save it as CSV, xlsx, Parquet or npy.")
    if head.startswith(b"\x93NUMPY"):
        notes.format = "npy" + suffix
        return read_npy(file, max_bytes)
    if head.startswith(b"PAR1") and b"\0" in head:  # A text file may start with the gene PAR1.
        notes.format = "parquet" + suffix
        return read_parquet(file, max_bytes)
    if head.startswith(b"PK\x03\x04"):
        notes.format = "xlsx" + suffix
        return read_workbook(file, options, max_bytes, notes)
    notes.format = "text" + suffix
    return _read_delimited(file, options, max_bytes, notes)


def _read_delimited(file: IO[bytes], options: ReadOptions, max_bytes: int, notes: Notes) -> RawTable:
    try:
        return read_bulk(file, options, max_bytes, notes)
    except IrregularError as error:
        cause = str(error)
    try:
        lines = _count_lines(file)
        check_room_for_cells(size_of(file), lines, lines, max_bytes)  # Before its width is known.
        grid = read_text(file.read(), options, max_bytes, notes).grid()
    except TooIrregularError as error:
        raise DataError(f"{cause} {error}".strip()) from None
    return find_table(grid, options, max_bytes, notes)


def _count_lines(file: IO[bytes]) -> int:
    file.seek(0)
    return sum(map(count_lines, iter(lambda: file.read(2**20), b"")))
