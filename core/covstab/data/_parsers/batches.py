"""A few megabytes of a large table's lines, converted straight to numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from covstab.arrays import Array, Indices
from covstab.data._parsers import cells
from covstab.data._parsers.delimited import DELIMITERS, single_spaced
from covstab.text import quoted

NUMBER, DATE, TEXT = pa.float64(), pa.timestamp("us"), pa.large_string()
_WIDE = 300


class IrregularError(Exception):
    """The file has to be read cell by cell. The message says why, if a line is the cause."""


class Batch(NamedTuple):
    numbers: Array  # One row for each numeric column.
    labels: list[pa.ChunkedArray]  # The other columns.
    rows: Indices | None = None  # The lines that they came from, counted from 0, unless from all.


@dataclass(frozen=True)
class Parser:
    """What the ends of a file have shown of its lines."""

    separator: str
    encoding: str
    decimal: str | None
    marks: tuple[str, ...]  # The user's marks of a gap.
    types: list[pa.DataType]
    plain: bool  # The numbers have no signs of currency, percent or grouping.

    @cached_property
    def numeric(self) -> list[int]:
        return [number for number, kind in enumerate(self.types) if kind == NUMBER]

    @cached_property
    def labels(self) -> list[int]:
        return [number for number, kind in enumerate(self.types) if kind != NUMBER]

    def parse(self, text: bytes, first_line: int, lines: int) -> Batch:
        """`text` ends with a line end."""
        batch = self._as_plain(text) if self.plain else None
        if batch is not None and batch.numbers.shape[1] == lines and not _has_empty_row(batch):
            return batch
        try:
            return self._tidied(text, first_line)
        except (pa.ArrowInvalid, UnicodeDecodeError):
            where = f"lines {first_line:,} to {first_line + lines - 1:,}"
            raise IrregularError(f"One of the {where} is unlike the rest.") from None

    def _as_plain(self, text: bytes) -> Batch | None:
        try:
            if len(self.numeric) >= _WIDE and self.numeric[0] == len(self.labels):
                return self._as_one_column(text)
            table = self._read(text, self.types)
        except (pa.ArrowInvalid, UnicodeDecodeError):
            return None
        numbers = np.empty((len(self.numeric), len(table)))
        for row, number in zip(numbers, self.numeric, strict=True):
            row[:] = table.column(number).to_numpy()
        return Batch(numbers, [table.column(number) for number in self.labels])

    def _as_one_column(self, text: bytes) -> Batch | None:
        """Arrow has a price for each column, which a wide table would pay again in every batch."""
        delimiter, count = DELIMITERS[self.separator].encode(), len(self.labels)
        lines = [line.split(delimiter, count) for line in text.splitlines()]
        if any(len(line) <= count or line[-1].count(delimiter) != len(self.numeric) - 1 for line in lines):
            return None
        stacked = b"\n".join([*(line[-1] for line in lines), b""]).translate(
            bytes.maketrans(delimiter, b"\n")
        )
        numbers = self._read(stacked, [NUMBER]).column(0).to_numpy().reshape(len(lines), -1)
        if not count:
            return Batch(numbers.T, [])
        labels = b"".join(delimiter.join(line[:count]) + b"\n" for line in lines)
        return Batch(numbers.T, self._read(labels, self.types[:count]).columns)

    def _tidied(self, text: bytes, first_line: int) -> Batch:
        """Without empty lines, and with the numbers in any spelling."""
        lines = (single_spaced(text) if self.separator == "space" else text).split(b"\n")
        padding = f' \t\r"{DELIMITERS[self.separator]}'.encode()
        rows = np.flatnonzero([bool(line.strip(padding)) for line in lines])
        if not len(rows):
            return Batch(
                np.empty((len(self.numeric), 0)),
                [pa.chunked_array([], self.types[j]) for j in self.labels],
                rows,
            )
        text = b"\n".join([lines[row].rstrip(b"\r") for row in rows.tolist()])
        table = self._read(text, [TEXT if kind == NUMBER else kind for kind in self.types])
        if len(table) != len(rows):
            raise pa.ArrowInvalid("a cell spans lines")

        written = pa.concat_arrays([chunk for j in self.numeric for chunk in table.column(j).chunks])
        numbers = cells.plain_numbers(written, self.decimal)
        if numbers is None:
            numbers, unread = cells.to_numbers(written, self.decimal, self.marks)
            if len(unread):
                line = first_line + rows[unread[0] % len(rows)]
                raise IrregularError(f"In line {line:,}, {quoted(written[unread[0]])} is not a number.")
        labels = [table.column(number) for number in self.labels]
        return Batch(numbers.reshape(-1, len(rows)), labels, rows)

    def _read(self, text: bytes, types: list[pa.DataType]) -> pa.Table:
        names = [str(number) for number in range(len(types))]
        return pa.csv.read_csv(
            pa.BufferReader(text),
            pa.csv.ReadOptions(
                column_names=names,
                block_size=len(text) + 1,
                encoding="utf8" if self.encoding == "utf_8" else self.encoding,
                use_threads=False,
            ),
            pa.csv.ParseOptions(
                delimiter=DELIMITERS[self.separator],
                quote_char='"' if b'"' in text else False,  # Lines without quotes are parsed faster.
                ignore_empty_lines=False,
            ),
            pa.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                decimal_point="," if self.decimal == "comma" else ".",
                null_values=[*cells.GAPS, *self.marks],
            ),
        )


def _has_empty_row(batch: Batch) -> bool:
    empty = np.isnan(batch.numbers[-1])
    if not empty.any():
        return False
    for column in batch.labels:
        empty &= cells.mask(pc.equal(column, "") if column.type == TEXT else column.is_null())
    return bool(np.isnan(batch.numbers[:, empty]).all(axis=0).any())
