"""The ways to read a file: as a frame, as checked rows, as a matrix, or as a summary."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, get_args

import numpy as np
import pandas as pd
from pydantic import ValidationError

from covstab.arrays import Array, Mask
from covstab.data import checks
from covstab.data.blocks import in_blocks
from covstab.data.formats import open_table
from covstab.data.gaps import complete_rows
from covstab.data.hazards import check_rows
from covstab.data.options import MAX_BYTES, ReadOptions, Suspicion
from covstab.data.raw import Notes
from covstab.data.series import in_time_order, show_date, transformed
from covstab.data.summary import Finding, Summary
from covstab.data.table import to_frame
from covstab.errors import DataError, InputError
from covstab.text import listing, quoted

Path = str | PathLike[str]
_DEFAULTS = ReadOptions()


@dataclass(frozen=True, eq=False)
class Dataset:
    """A file's complete rows, checked: returns, if it holds prices."""

    rows: Array
    names: tuple[str, ...]
    ordered: bool  # The rows are in time order.
    summary: Summary


def read_table(path: Path, **options: Any) -> pd.DataFrame:
    """Read CSV, TSV, xlsx, Parquet or npy, gzipped or not, into a frame of numbers.

    Dates or row names become the index, the oldest date comes first, and gaps are NaN. The options are the
    fields of `ReadOptions`. No statistical check is made.
    """
    try:
        parsed = ReadOptions(**options)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, one['loc'])) or 'options'}: {one['msg']}" for one in error.errors())
        raise InputError("; ".join(problems)) from None
    notes = Notes()
    return transformed(_read(path, parsed, MAX_BYTES, notes), parsed, notes)


def load_dataset(path: Path, options: ReadOptions = _DEFAULTS, *, max_bytes: int = MAX_BYTES) -> Dataset:
    """Read and check a file. What would make results meaningless raises `DataError`."""
    dataset = _examine(path, options, max_bytes)
    if errors := dataset.summary.errors:
        raise DataError(" ".join(error.message for error in errors))
    return dataset


def describe(path: Path, options: ReadOptions = _DEFAULTS, *, max_bytes: int = MAX_BYTES) -> Summary:
    """What is understood of a file. Failed checks are findings; only an unreadable file raises."""
    return _examine(path, options, max_bytes).summary


def load_matrix(
    path: Path, options: ReadOptions = _DEFAULTS, *, max_bytes: int = MAX_BYTES
) -> tuple[Array, tuple[str, ...]]:
    """Read a symmetric matrix, or one triangle of it, with or without a header and row names."""
    whole = options.model_copy(update={"columns": (), "exclude": ()})
    frame = _read(path, whole, max_bytes, Notes())
    if frame.shape[0] != frame.shape[1]:
        raise DataError(
            f"A matrix must be square, but the table has {len(frame):,} rows and {frame.shape[1]:,} columns."
        )
    if frame.index.dtype == "str" and frame.index.is_unique and not frame.index.hasnans:
        if set(frame.index) == set(frame.columns):
            frame = frame.loc[frame.columns]
        elif frame.columns[-1] in (f"v{len(frame)}", f"v{len(frame) + 1}"):
            frame.columns = frame.index
    frame.index = frame.columns
    if options.columns or options.exclude:
        if unknown := [name for name in options.columns + options.exclude if name not in frame.columns]:
            raise DataError(f"The matrix has no column {listing(unknown)}.")
        kept = [name for name in options.columns or frame.columns if name not in options.exclude]
        frame = frame.loc[kept, kept]

    values, names = frame.to_numpy(), tuple(frame.columns)
    values = np.where(np.isnan(values), values.T, values)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise DataError(
            f"The matrix has no finite value for {quoted(names[row])} and {quoted(names[column])}."
        )
    if not checks.is_symmetric(values):
        row, column = np.unravel_index(abs(values - values.T).argmax(), values.shape)
        raise DataError(
            f"The matrix is not symmetric: for {quoted(names[row])} and {quoted(names[column])} it has "
            f"{values[row, column]:g} and {values[column, row]:g}."
        )
    return np.ascontiguousarray(values / 2 + values.T / 2), names


@np.errstate(all="ignore")
def _read(path: Path, options: ReadOptions, max_bytes: int, notes: Notes) -> pd.DataFrame:
    try:
        return in_time_order(
            to_frame(open_table(path, options, max_bytes, notes), options, notes), options, notes
        )
    except (DataError, MemoryError):
        raise
    except Exception as error:
        # The parsers have no common exception for a damaged file. They see only bytes, so name no path.
        raise DataError(
            f"The file cannot be read as {notes.format or 'a table'}: {str(error)[:200]!r}"
        ) from error


@np.errstate(all="ignore")  # Constant, empty and infinite columns are findings.
def _examine(path: Path, options: ReadOptions, max_bytes: int) -> Dataset:
    notes, prices = Notes(), options.values == "prices"
    frame = _read(path, options, max_bytes, notes)
    dated = isinstance(frame.index, pd.DatetimeIndex)
    checks.check_as_read(frame, options, notes)
    try:
        frame = transformed(frame, options, notes)
    except DataError as error:
        notes.findings = [finding for finding in notes.findings if finding.kind != "not_prices"]
        notes.error("values", str(error))

    complete = complete_rows(frame, prices, notes)
    rows, index = _row_major(frame.to_numpy(), complete), frame.index[complete]
    if len(rows) < 2:
        notes.error(
            "too_few_rows", f"A covariance needs two complete rows or more, and there are {len(rows)}."
        )
    elif not any(finding.kind in ("values", "infinite") for finding in notes.findings):
        check_rows(rows, frame.columns, index, options, notes)

    names = tuple(frame.columns.tolist())
    summary = Summary(
        format=notes.format,
        values=options.values,
        rows=len(rows),
        dropped_rows=len(frame) - len(rows),
        columns=len(names),
        names=names,
        first_date=show_date(index[0]) if dated and len(rows) else None,
        last_date=show_date(index[-1]) if dated and len(rows) else None,
        understood=notes.understood
        | ({"skipped": f"lines {listing(notes.skipped)}"} if notes.skipped else {}),
        findings=tuple(_judged(finding, options) for finding in notes.findings),
    )
    return Dataset(rows, names, dated or prices, summary)


def _row_major(values: Array, kept: Mask) -> Array:
    if values.flags.c_contiguous and kept.all():
        values.setflags(write=True)  # pandas hands out a read-only view, and the frame is done with.
        return values
    rows, places, whole = np.empty((kept.sum(), values.shape[1])), np.flatnonzero(kept), kept.all()
    in_blocks(lambda block: np.copyto(rows[block], values[block if whole else places[block]]), *rows.shape)
    return rows


def _judged(finding: Finding, options: ReadOptions) -> Finding:
    """A suspicion that the user has accepted only warns; any other says how to accept it."""
    if finding.severity == "warning" or finding.kind not in get_args(Suspicion):
        return finding
    if finding.kind in options.accept:
        return finding.model_copy(update={"severity": "warning"})
    message = f"{finding.message} To go on regardless, add {finding.kind} to `accept`."
    return finding.model_copy(update={"message": message})
