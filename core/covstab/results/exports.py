"""Tables as text files."""

import json
import re

import pandas as pd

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
    finite = table.notna() & ~table.isin([float("inf"), -float("inf")])
    columns = [table[column].astype(object).where(finite[column], None).tolist() for column in table]
    return json.dumps([dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]).encode()


EXPORTS = {"csv": to_csv, "json": to_json}
