"""What a figure shows, apart from how it is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

MOST_PANELS = 12
MOST_LINES = 10
MEDIANS = " A cross is the median, where a few extreme replicates weigh on the mean."

_POINT_COLUMNS = ["line", "x", "y", "y_lower", "low", "high", "x_lower", "median", "exponent"]


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    points: pd.DataFrame
    """From `points_of`."""
    log_x: bool = False
    log_y: bool = False
    marks: Mapping[float, str] = field(default_factory=dict)
    """Values of x to point out."""
    x_names: Sequence[str] = ()
    """What the whole values of x stand for, such as dates."""


@dataclass(frozen=True)
class Lane:
    """A row of a dot plot."""

    name: str
    remark: str = ""
    stressed: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    lines: Sequence[str]
    """In the order of the legend."""
    panels: Sequence[Panel]
    lanes: Sequence[Lane] = ()
    """They make it a dot plot: x is a place among them, and y runs across the page."""


@dataclass(frozen=True)
class Network:
    title: str
    caption: str
    edges: pd.DataFrame
    """With `source`, `target` and `partial_correlation`."""
    lone_variables: Sequence[str] = ()


def points_of(rows: pd.DataFrame) -> pd.DataFrame:
    """Each point is on a `line`, at `x` and `y`, with an interval from `low` to `high`.

    Where x or y is the upper end of a bracket, `x_lower` or `y_lower` is the other. A `median` is marked, and
    an `exponent` is written at the end of its line.
    """
    numbers = rows.reindex(columns=_POINT_COLUMNS[1:]).astype(float)
    return numbers.where(numbers.abs() < float("inf")).assign(line=rows["line"])


def needs_log(rows: pd.DataFrame, by: str) -> bool:
    """Where the values of one group would flatten those of the others."""
    rows = rows.dropna(subset="y")
    if rows.empty or rows["y"].min() <= 0:
        return False
    tops = rows.groupby(by)["y"].max()
    return bool(tops.max() > 20 * tops.min())
