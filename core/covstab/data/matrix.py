"""Reading a symmetric matrix, or one triangle of it, with or without a header and row names."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from covstab.arrays import Array
from covstab.data._parsers.formats import read_frame
from covstab.data.checks.declared import is_symmetric
from covstab.data.notes import Notes
from covstab.data.options import DEFAULTS, MAX_BYTES, ReadOptions
from covstab.data.source import Origin
from covstab.errors import DataError
from covstab.text import listing, quoted


class NamedMatrix(NamedTuple):
    values: Array
    names: tuple[str, ...]
    named: bool  # False where the names are stand-ins, such as v1 and v2.


def load_matrix(
    path: Origin, options: ReadOptions = DEFAULTS, *, max_bytes: int = MAX_BYTES
) -> tuple[Array, tuple[str, ...]]:
    """A symmetric matrix and its names."""
    matrix = read_matrix(path, options, max_bytes=max_bytes)
    return matrix.values, matrix.names


def read_matrix(path: Origin, options: ReadOptions = DEFAULTS, *, max_bytes: int = MAX_BYTES) -> NamedMatrix:
    """As `load_matrix`, and whether the names are the table's own."""
    notes = Notes()
    frame = read_frame(path, options.model_copy(update={"columns": (), "exclude": ()}), max_bytes, notes)
    if frame.shape[0] != frame.shape[1]:
        raise DataError(
            f"A matrix must be square, but the table has {len(frame):,} rows and {frame.shape[1]:,} columns."
        )
    if frame.index.dtype == "str" and frame.index.is_unique and not frame.index.hasnans:
        if set(frame.index) == set(frame.columns):
            frame = frame.loc[frame.columns]
        elif not notes.named:
            frame.columns = frame.index
            notes.named = not frame.index.str.isdecimal().all()
    frame.index = frame.columns
    frame = _chosen(frame, options)
    names = tuple(frame.columns)
    return NamedMatrix(_symmetric(frame.to_numpy(), names), names, notes.named)


def _chosen(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    if not options.columns and not options.exclude:
        return frame
    if unknown := [name for name in options.columns + options.exclude if name not in frame.columns]:
        raise DataError(f"The matrix has no column {listing(unknown)}.")
    kept = [name for name in options.columns or frame.columns if name not in options.exclude]
    return frame.loc[kept, kept]


@np.errstate(all="ignore")
def _symmetric(values: Array, names: tuple[str, ...]) -> Array:
    values = np.where(np.isnan(values), values.T, values)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise DataError(
            f"The matrix has no finite value for {quoted(names[row])} and {quoted(names[column])}."
        )
    if not is_symmetric(values):
        row, column = np.unravel_index(abs(values - values.T).argmax(), values.shape)
        raise DataError(
            f"The matrix is not symmetric: for {quoted(names[row])} and {quoted(names[column])} it has "
            f"{values[row, column]:g} and {values[column, row]:g}."
        )
    return np.ascontiguousarray(values / 2 + values.T / 2)
