"""The pieces that a page and a terminal summary are put together from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from covstab.report.view import TableRow


class Remark(NamedTuple):
    """A sentence under a few words that say what it is about."""

    topic: str
    text: str


class Bar(NamedTuple):
    """A value with its interval, drawn within a table. Each is a share of the column's width."""

    zero: float
    low: float
    value: float
    high: float


Column = Callable[[TableRow], str | Bar]
ShownColumns = dict[str, Column]
"""By heading, what a row shows there."""


@dataclass(frozen=True)
class Excerpt:
    """Some rows of a table, as they are shown."""

    header: list[str]
    rows: list[list[str | Bar]]
    total: int
    file: str
    """Where all the rows are."""
    note: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    sentences: Sequence[str] = ()
    figure: str | None = None
    excerpt: Excerpt | None = None


def excerpt_of(
    rows: pd.DataFrame, columns: ShownColumns, file: str, most: int, note: str = ""
) -> Excerpt | None:
    """Of the first rows, without the columns that have nothing to show."""
    if rows.empty:
        return None
    records = list(rows.head(most).itertuples())
    shown = {heading: list(map(show, records)) for heading, show in columns.items()}
    shown = {heading: entries for heading, entries in shown.items() if any(entries)}
    return Excerpt(
        list(shown), [list(row) for row in zip(*shown.values(), strict=True)], len(rows), file, note
    )


def bars(rows: pd.DataFrame, low: str, value: str, high: str) -> Callable[[TableRow], Bar]:
    """For a column of `excerpt_of`, on a scale that holds 0 and all of these rows."""
    ends = rows[[low, value, high]]
    least, most = min(0.0, ends.min(axis=None)), max(0.0, ends.max(axis=None))
    width = (most - least) or 1.0

    def bar(row: TableRow) -> Bar:
        own = 0.0, getattr(row, low), getattr(row, value), getattr(row, high)
        return Bar(*((end - least) / width for end in own))

    return bar
