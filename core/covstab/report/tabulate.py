"""Lays out rows as a table of text, of bounded size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from covstab.report.view import CELL
from covstab.report.words import LONGEST_NAME
from covstab.text import plain

MOST_ROWS = 400
MOST_COLUMNS = 6
MOST_TABLES = 12
Cell = Callable[[Any], str]
_KEYS = [*CELL, "scenario", "estimator"]


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    total: int
    """Rows before the cap."""
    file: str
    """The CSV that has them all, if one does."""
    note: str = ""
    labels: int = 1
    """How many of the first columns are names and not numbers."""


def long(
    title: str, rows: pd.DataFrame, keys: Sequence[str], cells: dict[str, Cell], file: str, note: str = ""
) -> Table:
    """A line for each row. A column that is empty throughout is left out."""
    shown = list(rows.head(MOST_ROWS).itertuples())
    columns = {key: [plain(getattr(row, key), 2 * LONGEST_NAME) for row in shown] for key in keys}
    columns |= {name: texts for name, cell in cells.items() if any(texts := [cell(row) for row in shown])}
    lines = [list(line) for line in zip(*columns.values(), strict=True)]
    return Table(title, list(columns), lines, len(rows), file, note, len(keys))


def wide(title: str, rows: pd.DataFrame, cell: Cell, file: str, note: str, most_columns: int) -> Table:
    """With a column for each estimator, scenario or n: the first of them that fits."""
    keys = varying(rows)
    order = (
        ["scenario", "estimator"]
        if set(keys) == {"scenario", "estimator"}
        else ["estimator", "scenario", "n"]
    )
    across = next(
        (key for key in order if key in keys[len(keys) < 2 :] and rows[key].nunique() <= most_columns), None
    )
    if across is None:
        return long(title, rows, keys, {"value": cell}, file, note)
    keys.remove(across)
    numbers = rows.groupby(keys, sort=False).ngroup()
    lines: dict[tuple[str, ...], dict[object, str]] = {}
    for row in rows[numbers < MOST_ROWS].itertuples():
        lines.setdefault(tuple(str(getattr(row, key)) for key in keys), {})[getattr(row, across)] = cell(row)
    columns = rows[across].unique()
    header = keys + [f"n = {each}" if across == "n" else each for each in columns]
    texts = [[*key, *(line.get(each, "") for each in columns)] for key, line in lines.items()]
    return Table(title, header, texts, int(numbers.max()) + 1, file, note, len(keys))


def varying(rows: pd.DataFrame) -> list[str]:
    return [key for key in _KEYS if rows[key].nunique() > 1] or ["estimator"]


def by_measure(rows: pd.DataFrame, measure: str) -> Iterator[tuple[str, pd.DataFrame]]:
    for name in rows[measure].unique()[:MOST_TABLES]:
        yield name, rows[rows[measure] == name]


def or_failed(text: str, row: Any) -> str:
    return "failed" if not text else f"{text} ({row.failed:,} failed)" if row.failed else text
