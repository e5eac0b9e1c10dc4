"""NumPy arrays and npy files."""

import math
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from covstab.data._parsers.limits import check_room, check_width
from covstab.data._parsers.raw import RawTable, size_of
from covstab.errors import DataError


def read_npy(file: IO[bytes], max_bytes: int) -> RawTable:
    npy, size = np.lib.format, size_of(file)
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    check_array(shape, dtype, max_bytes)
    if math.prod(shape) * dtype.itemsize > size - file.tell():
        raise DataError(f"The file is cut short: it does not hold the array of shape {shape} that it names.")
    file.seek(0)
    return from_array(np.load(file, allow_pickle=False), copy=False)


def check_array(shape: tuple[int, ...], dtype: np.dtype[Any], max_bytes: int | None = None) -> None:
    if dtype.hasobject or (dtype.kind not in "biuf" and not dtype.names):
        raise DataError(f"The array holds values of type {dtype.name}. Give an array of real numbers.")
    if len(shape) not in (1, 2) or 0 in shape:
        raise DataError(f"The array has shape {shape}, but a table has rows and columns.")
    check_width(math.prod(shape[1:]))
    if max_bytes is not None:
        fields = len(dtype.names) if dtype.names else 1
        check_room(math.prod(shape) * max(8 * fields, dtype.itemsize), max_bytes)


def from_array(array: NDArray[Any], copy: bool) -> RawTable:
    lines = range(1, len(array) + 1)
    if fields := array.dtype.names:
        return RawTable(list(fields), lambda number: pa.array(array[fields[number]]), lines)
    numbers = array.reshape(len(array), -1).astype(float, copy=copy).T
    names = [""] * len(numbers)
    return RawTable(names, lambda number: pa.array(numbers[number]), lines, bare=True, numbers=numbers)
