"""A table's columns, read as numbers as far as they go."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from covstab.arrays import Array, Mask
from covstab.data._parsers import cells
from covstab.data._parsers.arrow import as_floats, is_numeric
from covstab.data._parsers.raw import RawTable
from covstab.data.blocks import blocks, in_blocks
from covstab.errors import DataError
from covstab.text import quoted


@dataclass(frozen=True)
class Columns:
    raw: RawTable
    values: Array  # One row for each of the file's columns.
    text: set[int] = field(default_factory=set)  # The columns of words or dates.
    mixed: dict[int, int] = field(default_factory=dict)  # Columns of numbers, and a bad cell's row.

    @cached_property
    def names(self) -> list[str]:
        names = self.raw.names
        return names if any(names) else [f"v{number + 1}" for number in range(len(names))]

    @cached_property
    def first(self) -> int:
        return next((number for number in range(len(self.values)) if not self.is_unused(number)), 0)

    def in_use(self, numbers: Sequence[int] | slice = slice(None)) -> Mask:
        """The rows that have a value in one of these columns."""
        return np.logical_or.reduce(~np.isnan(self.values[numbers]), axis=0)

    def strings(self, number: int) -> pa.Array:
        column = self.raw.column(number)
        if pa.types.is_floating(column.type):
            with suppress(pa.ArrowInvalid):  # A whole number is a label, to be written in full.
                column = column.cast(pa.int64())
        return column.cast(pa.large_string())

    def is_empty(self, number: int) -> bool:
        """Of numbers, as a column of text is."""
        values = self.values[number]
        return bool(np.isnan(values[0]) and np.isnan(values).all())

    def is_unused(self, number: int) -> bool:
        """A margin, or a separator at the end of each line, makes a column without name or values."""
        return not self.raw.names[number] and number not in self.text and self.is_empty(number)

    def is_whole(self, number: int) -> bool:
        values = self.values[number]
        return not any((values[block] % 1 > 0).any() for block in blocks(len(values), 1))

    def check_numbers(self, number: int) -> None:
        """Refuse a column of numbers that has a word in it."""
        if number not in self.mixed:
            return
        row = self.mixed[number]
        cell = self.strings(number)[row : row + 1]
        fix = "Correct it, add it to `missing` if it marks a gap, or add the column to `exclude`."
        if cells.are_numbers(cell)[0]:
            fix = "Set `decimal` to point or comma, and use one of them throughout."
        raise DataError(
            f"In {self.raw.place(row)}, column {quoted(self.names[number] or number + 1)}, "
            f"{quoted(cell[0])} cannot be read as a number. {fix}"
        )


def read_columns(raw: RawTable, marks: Sequence[str]) -> Columns:
    if raw.numbers is None:
        columns = Columns(raw, np.empty((len(raw.names), len(raw.lines))))
        _convert(columns, range(len(raw.names)), marks)
    else:
        columns = Columns(raw, raw.numbers)
        _convert(columns, raw.unread, marks)
    for mark in marks:
        with suppress(ValueError):
            columns.values[columns.values == float(mark.replace(",", "."))] = np.nan
    return columns


def _convert(columns: Columns, numbers: Sequence[int], marks: Sequence[str]) -> None:
    def fill(block: slice) -> None:
        written = {}
        for number in numbers[block]:
            column = columns.raw.column(number)
            if is_numeric(column.type):
                columns.values[number] = as_floats(column)
            elif pa.types.is_timestamp(column.type):
                columns.values[number] = np.nan
                columns.text.add(number)
            else:
                written[number] = column.cast(pa.large_string())
        if written:
            _read_written(columns, written, marks)

    in_blocks(fill, len(numbers), columns.values.shape[1])


def _read_written(columns: Columns, written: dict[int, pa.Array], marks: Sequence[str]) -> None:
    """Several columns at once, since each call of Arrow has a price that a wide table would multiply."""
    numbers, decimal = list(written), columns.raw.decimal
    joined = pa.chunked_array(chunk for one in written.values() for chunk in getattr(one, "chunks", [one]))
    if (plain := cells.plain_numbers(joined, decimal)) is not None:
        columns.values[numbers] = plain.reshape(len(numbers), -1)
        return
    if len(numbers) > 1 and columns.values.shape[1] > 2000:  # Most will be plain by themselves.
        for number, column in written.items():
            _read_written(columns, {number: column}, marks)
        return
    # A long column of dates or labels shows what it is in a sample.
    if len(numbers) == 1 and _are_text(cells.spread(joined, 200), 1, marks)[0]:
        columns.values[numbers] = np.nan
        columns.text.update(numbers)
        return

    values, unread = cells.to_numbers(joined, decimal, marks)
    columns.values[numbers] = values.reshape(len(numbers), -1)
    if len(unread):
        text = _are_text(joined, len(numbers), marks)
        places, rows = np.divmod(unread, columns.values.shape[1])
        for place, first in zip(*np.unique(places, return_index=True), strict=True):
            if text[place]:
                columns.values[numbers[place]] = np.nan
                columns.text.add(numbers[place])
            else:
                columns.mixed[numbers[place]] = int(rows[first])


def _are_text(joined: pa.Array, count: int, marks: Sequence[str]) -> Mask:
    """Which columns have more distinct words than numbers. A measurement that is mostly 'n.d.' has not."""
    distinct = pc.unique(joined)
    votes = np.where(cells.are_numbers(distinct), -1, 1)
    votes[cells.are_missing(distinct, marks)] = 0
    codes = np.sort(np.asarray(pc.index_in(joined, distinct)).reshape(count, -1), axis=1)
    is_new = np.diff(codes, axis=1, prepend=-1) > 0
    return (votes[codes] * is_new).sum(axis=1) > 0
