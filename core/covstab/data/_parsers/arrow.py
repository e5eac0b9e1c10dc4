"""Typed columns, from Parquet or a DataFrame, with what pandas has recorded about them."""

import ast
from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa

from covstab.arrays import Array
from covstab.data._parsers.raw import RawTable, as_name
from covstab.errors import DataError
from covstab.text import quoted

_NUMERIC = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal)


def is_numeric(kind: pa.DataType) -> bool:
    return any(test(kind) for test in _NUMERIC)


def as_floats(column: pa.ChunkedArray) -> Array:
    floats = column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)
    return floats.to_numpy(zero_copy_only=False)


def column_order(schema: pa.Schema) -> tuple[list[int], int]:
    """The columns to read, and how many are pandas' index: it is stored last, and put first as in CSV."""
    stored = _metadata(schema).get("index_columns", [])
    index: list[int] = []
    others: list[int] = []
    for number, field in enumerate(schema):
        nested = pa.types.is_nested(getattr(field.type, "storage_type", field.type))
        if field.name in stored:
            if not nested:  # Such as intervals.
                index.append(number)
        elif nested:
            raise DataError(f"Column {quoted(field.name)} holds lists or records. Save one number to a cell.")
        else:
            others.append(number)
    return index + others, len(index)


def period_columns(schema: pa.Schema) -> dict[str, str]:
    """The names and types of pandas' periods, which are stored as whole numbers."""
    described = _metadata(schema).get("columns", [])
    return {one["field_name"]: one["numpy_type"] for one in described if "period[" in str(one["numpy_type"])}


def from_arrow(schema: pa.Schema, rows: int, read: Callable[[int], pa.ChunkedArray]) -> RawTable:
    """`read` gives a column by its place in the schema."""
    order, labels = column_order(schema)
    periods, stored_names = period_columns(schema), schema.names
    levels = len(_metadata(schema).get("column_indexes", []))

    def column(number: int) -> pa.Array | pa.ChunkedArray:
        cells, period = read(order[number]), periods.get(stored_names[order[number]])
        if period is None:
            return cells
        ordinals = cells.combine_chunks()
        ordinals = getattr(ordinals, "storage", ordinals).fill_null(pd.NaT.value).to_numpy()
        return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=pd.PeriodDtype(period).freq).start_time)

    names = [_name(stored_names[number], levels) for number in order]
    return RawTable(names, column, _row_numbers(schema, rows), labels=labels)


def _metadata(schema: pa.Schema) -> dict[str, Any]:
    return schema.pandas_metadata or {}


def _name(stored: str, levels: int) -> str:
    if stored.startswith("__index_level_"):
        return ""
    if levels > 1 and stored.startswith("("):  # Several levels of names are stored as a tuple's text.
        return as_name(" ".join(map(str, ast.literal_eval(stored))))
    return stored


def _row_numbers(schema: pa.Schema, rows: int) -> range:
    """A RangeIndex is stored as its bounds alone."""
    for index in _metadata(schema).get("index_columns", []):
        if isinstance(index, dict):
            numbers = range(index["start"], index["stop"], index["step"])
            if len(numbers) == rows:
                return numbers
    return range(1, rows + 1)
