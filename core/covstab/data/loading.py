"""From a file to the rows that a study draws from."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from covstab.arrays import Array
from covstab.data.options import MAX_BYTES, ReadOptions
from covstab.data.summary import Summary

Path = str | PathLike[str]
DEFAULTS = ReadOptions()


@dataclass(frozen=True, eq=False)
class Dataset:
    rows: Array
    names: tuple[str, ...]
    ordered: bool
    summary: Summary


def _read(path: Path, options: ReadOptions) -> pd.DataFrame:
    frame = pd.read_csv(path)
    if frame.columns[0].lower() == "date":
        frame = frame.set_index(pd.DatetimeIndex(frame.pop(frame.columns[0]))).sort_index()
    frame = frame.loc[options.start : options.end, list(options.columns or frame.columns)]
    frame = frame.drop(columns=list(options.exclude)).astype(float)
    return frame.pct_change().iloc[1:] if options.values == "prices" else frame


def read_table(path: Path, **options: Any) -> pd.DataFrame:
    return _read(path, ReadOptions(**options))


def load_dataset(path: Path, options: ReadOptions = DEFAULTS, *, max_bytes: int = MAX_BYTES) -> Dataset:
    frame = _read(path, options)
    rows, names = np.ascontiguousarray(frame.dropna()), tuple(frame.columns)
    summary = Summary(
        format="text",
        values=options.values,
        rows=len(rows),
        dropped_rows=len(frame) - len(rows),
        columns=len(names),
        names=names,
    )
    ordered = options.values == "prices" or isinstance(frame.index, pd.DatetimeIndex)
    return Dataset(rows, names, ordered, summary)


def load_matrix(
    path: Path, options: ReadOptions = DEFAULTS, *, max_bytes: int = MAX_BYTES
) -> tuple[Array, tuple[str, ...]]:
    dataset = load_dataset(path, options, max_bytes=max_bytes)
    return dataset.rows, dataset.names


def describe(path: Path, options: ReadOptions = DEFAULTS, *, max_bytes: int = MAX_BYTES) -> Summary:
    return load_dataset(path, options, max_bytes=max_bytes).summary
