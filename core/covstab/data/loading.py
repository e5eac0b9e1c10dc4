"""The ways to read a table: as a frame, as checked rows, or as a summary."""

from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import ValidationError

from covstab.arrays import Array, Mask
from covstab.data._parsers.formats import read_frame
from covstab.data.blocks import in_blocks
from covstab.data.calendars import in_time_order, is_dated, periods_per_year, show_date
from covstab.data.checks.declared import check_as_read
from covstab.data.checks.gaps import complete_rows, without_empty_columns
from covstab.data.checks.hazards import check_rows
from covstab.data.checks.jumps import check_jumps
from covstab.data.dataset import Dataset
from covstab.data.notes import Notes
from covstab.data.options import DEFAULTS, MAX_BYTES, ReadOptions, Suspicion
from covstab.data.returns import scale_of_returns, transformed
from covstab.data.source import Origin
from covstab.data.summary import Finding, Summary
from covstab.errors import DataError, InputError
from covstab.text import listing


def read_table(path: Origin, **options: Any) -> pd.DataFrame:
    """Read CSV, TSV, xlsx, Parquet or npy, gzipped or not, or a DataFrame or array, as a frame of numbers.

    Dates or row names become the index, the oldest date comes first, and gaps are NaN. The options are the
    fields of `ReadOptions`. No statistical check is made.
    """
    try:
        parsed = ReadOptions(**options)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, one['loc'])) or 'options'}: {one['msg']}" for one in error.errors())
        raise InputError("; ".join(problems)) from None
    notes = Notes()
    frame = _read(path, parsed, MAX_BYTES, notes)
    if notes.numbered:
        frame.index = pd.RangeIndex(len(frame))
    return transformed(frame, parsed, notes)


def load_dataset(path: Origin, options: ReadOptions = DEFAULTS, *, max_bytes: int = MAX_BYTES) -> Dataset:
    """Read and check a table. What would make results meaningless raises `DataError`."""
    dataset = _examine(path, options, max_bytes)
    if errors := dataset.summary.errors:
        raise DataError(" ".join(error.message for error in errors))
    return dataset


def describe(path: Origin, options: ReadOptions = DEFAULTS, *, max_bytes: int = MAX_BYTES) -> Summary:
    """What is understood of a table. Failed checks are findings; only an unreadable one raises."""
    return _examine(path, options, max_bytes).summary


def _read(origin: Origin, options: ReadOptions, max_bytes: int, notes: Notes) -> pd.DataFrame:
    frame = without_empty_columns(read_frame(origin, options, max_bytes, notes), notes)
    return in_time_order(frame, options, notes)


@np.errstate(all="ignore")  # Constant, empty and infinite columns are findings.
def _examine(origin: Origin, options: ReadOptions, max_bytes: int) -> Dataset:
    notes, scale = Notes(), 1.0
    frame = _read(origin, options, max_bytes, notes)
    check_as_read(frame, options, notes)
    try:
        scale = scale_of_returns(frame, options)
        frame = transformed(frame, options, notes)
    except DataError as error:
        notes.findings = [finding for finding in notes.findings if finding.kind != "not_prices"]
        notes.error("values", str(error))
    if options.values == "returns":
        notes.understood["unit"] = "percent" if scale == 100 else "fraction"

    complete = complete_rows(frame, options.values == "prices", notes)
    rows = _row_major(frame.to_numpy(), complete)
    index = frame.index if complete.all() else frame.index[complete]
    if len(rows) < 2:
        message = f"A covariance needs two complete rows or more, and there are {len(rows)}."
        notes.error("too_few_rows", message)
    elif not notes.has("values", "infinite"):
        check_rows(rows, frame.columns, options, notes)
        if options.values != "observations":
            check_jumps(rows, scale, frame.columns, index, options, notes)

    summary = _summary(frame, index, options, notes)
    return Dataset(
        rows=rows,
        names=summary.names,
        named=notes.named,
        index=index,
        ordered=is_dated(frame) or options.values != "observations",
        values=_meaning(options),
        scale=float(scale),
        periods_per_year=periods_per_year(frame.index),
        summary=summary,
    )


def _meaning(options: ReadOptions) -> Literal["observations", "simple_returns", "log_returns"]:
    if options.values == "observations":
        return "observations"
    return "log_returns" if options.transform == "log" else "simple_returns"


def _row_major(values: Array, kept: Mask) -> Array:
    whole = kept.all()
    if whole and values.flags.c_contiguous:
        values.setflags(write=True)  # pandas hands out a read-only view, and the frame is done with.
        return values
    rows = np.empty((np.count_nonzero(kept), values.shape[1]))
    places = None if whole else np.flatnonzero(kept)

    def fill(block: slice) -> None:
        rows[block] = values[block] if places is None else values[places[block]]

    in_blocks(fill, *rows.shape)
    return rows


def _summary(frame: pd.DataFrame, complete: pd.Index, options: ReadOptions, notes: Notes) -> Summary:
    first_date = last_date = None
    if is_dated(frame) and len(complete):
        first_date, last_date = show_date(complete[0]), show_date(complete[-1])
    if notes.skipped:
        notes.understood["skipped"] = f"lines {listing(notes.skipped)}"
    return Summary(
        format=notes.format,
        values=options.values,
        rows=len(complete),
        dropped_rows=len(frame) - len(complete),
        columns=frame.shape[1],
        names=tuple(frame.columns.tolist()),
        first_date=first_date,
        last_date=last_date,
        understood=notes.understood,
        findings=tuple(_judged(finding, options) for finding in notes.findings),
    )


def _judged(finding: Finding, options: ReadOptions) -> Finding:
    """A suspicion that the user has accepted only warns; any other says how to accept it."""
    if finding.severity == "warning" or finding.kind not in get_args(Suspicion):
        return finding
    if finding.kind in options.accept:
        return finding.model_copy(update={"severity": "warning"})
    message = f"{finding.message} To go on regardless, add {finding.kind} to `accept`."
    return finding.model_copy(update={"message": message})
