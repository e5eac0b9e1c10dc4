"""DataFrames and arrays. Each is read as the Parquet or npy file that holds it would be."""

from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from covstab.data._parsers.arrays import check_array, from_array
from covstab.data._parsers.arrow import from_arrow
from covstab.data._parsers.limits import check_room, check_width
from covstab.data._parsers.raw import RawTable, numbered_apart
from covstab.data.source import Frame


def from_memory(frame: Frame, max_bytes: int) -> RawTable:
    """The table shares no numbers with the caller's, which are never changed."""
    if isinstance(frame, np.ndarray):
        check_array(frame.shape, frame.dtype, max_bytes)
        return replace(from_array(_unmasked(frame), copy=True), lines=range(len(frame)))
    check_width(frame.shape[1])
    check_room(8 * frame.size, max_bytes)
    table = _as_arrow(frame)
    raw = from_arrow(table.schema, table.num_rows, table.column)
    if not isinstance(frame.index, pd.RangeIndex):
        raw = replace(raw, lines=range(len(frame)))
    return raw


def to_bytes(frame: Frame) -> bytes:
    """A DataFrame as a Parquet file, or an array as npy, which reads back as the frame itself does."""
    import pyarrow.parquet as pq

    file = BytesIO()
    if isinstance(frame, np.ndarray):
        check_array(frame.shape, frame.dtype)
        np.save(file, _unmasked(frame), allow_pickle=False)
    else:
        pq.write_table(_as_arrow(frame), file, use_dictionary=False)
    return file.getvalue()


def _unmasked(array: NDArray[Any]) -> NDArray[Any]:
    if isinstance(array, np.ma.MaskedArray):
        return np.ma.filled(array.astype(float), np.nan)
    return np.asarray(array)


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    frame = frame.set_axis(numbered_apart([name.strip() for name in names]), axis="columns")
    # Arrow takes one type to a column. Text is read as a file's would be.
    for name, dtype in frame.dtypes.items():
        if pd.api.types.is_object_dtype(dtype):
            frame[name] = frame[name].astype("str")
        elif isinstance(dtype, pd.SparseDtype):
            frame[name] = frame[name].sparse.to_dense()
    if frame.index.nlevels == 1 and pd.api.types.is_object_dtype(frame.index):
        frame.index = frame.index.astype("str")
    frame.attrs = {}
    return pa.Table.from_pandas(frame, nthreads=1)
