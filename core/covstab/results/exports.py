"""Tables as text files."""

import re

import pandas as pd
import pyarrow as pa
import pydantic_core

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def as_text(cells: "pd.Series | pd.Index") -> "pd.Series | pd.Index":
    """An apostrophe before whatever a spreadsheet would run as a formula."""
    formulas = [text for text in cells.dropna().unique() if isinstance(text, str) and _FORMULA.match(text)]
    if not formulas:
        return cells
    escaped = {text: f"'{text}" for text in formulas}
    return cells.map(lambda cell: escaped.get(cell, cell))


def to_csv(table: pd.DataFrame) -> bytes:
    safe = table.copy(deep=False)
    for column in table.select_dtypes(exclude=["number", "bool"]):
        safe[column] = as_text(table[column])
    safe.columns = as_text(table.columns)
    return safe.to_csv(index=False, lineterminator="\r\n").encode()


def to_json(table: pd.DataFrame) -> bytes:
    """A list of rows, with null for an empty value. pandas' own writer would round the numbers."""
    rows = pa.Table.from_pandas(table, preserve_index=False).to_pylist()
    return pydantic_core.to_json(rows, inf_nan_mode="null")


EXPORTS = {"csv": to_csv, "json": to_json}
