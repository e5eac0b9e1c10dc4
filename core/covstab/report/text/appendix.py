"""The result's tables under their own labels, for the reader who unfolds them."""

from collections.abc import Iterator

import pandas as pd

from covstab.report.formats import decimals, rounded, span, with_error
from covstab.report.movements import movements
from covstab.report.names import whole
from covstab.report.text.parts import Column, Section, ShownColumns, excerpt_of
from covstab.report.text.stability import moved, sensitivity, slope
from covstab.report.view import TableRow, View

MOST_ROWS = 100

_KEYS = ("model", "dim", "n", "contamination", "level", "estimator")


def sections(view: View) -> Iterator[Section]:
    own_rows = {
        "risk": _ranked_risks(view),
        "rates": view.rates,
        "stability": movements(view).query("level > 0"),
    }
    for table, (title, columns, note) in _TABLES.items():
        rows = own_rows[table] if table in own_rows else view.table(table)
        if rows.empty or (table == "recommendation" and len(view.cells) == 1):
            continue
        if "cell" in rows and len(rows) > MOST_ROWS:
            rows = rows.sort_values("cell", key=lambda cells: cells != view.focus, kind="stable")
        yield Section(title, excerpt=excerpt_of(rows, _keys(rows) | columns, f"{table}.csv", MOST_ROWS, note))


def _ranked_risks(view: View) -> pd.DataFrame:
    keys = ["cell", "scenario", "estimator", "loss"]
    ranks = view.table("ranking")[[*keys, "rank", "gap", "gap_se"]]
    return view.table("risk").merge(ranks, on=keys, how="left")


def _keys(rows: pd.DataFrame) -> ShownColumns:
    """The estimator, and those that tell the rows apart."""
    varied = [key for key in _KEYS if key in rows and (key == "estimator" or rows[key].nunique() > 1)]
    columns = {key: _as_stored(key) for key in varied}
    if "contamination" in columns:
        columns["contamination"] = lambda row: whole(row.contamination) if row.level else "none"
    return columns


def _as_stored(column: str) -> Column:
    def show(row: TableRow) -> str:
        value = getattr(row, column)
        if pd.isna(value):
            return ""
        return whole(value) if isinstance(value, str) else f"{value:,.10g}"

    return show


def _stored(*columns: str) -> ShownColumns:
    return {column: _as_stored(column) for column in columns}


def _rounded(*columns: str) -> ShownColumns:
    def show(column: str) -> Column:
        return lambda row: rounded(getattr(row, column))

    return {column: show(column) for column in columns}


def _failed(row: TableRow) -> str:
    return f"{row.failed:,}" if row.failed else ""


_TABLES: dict[str, tuple[str, ShownColumns, str]] = {
    "recommendation": ("The choice in each setting", _stored("sureness", "tied", "as_good", "runner_up"), ""),
    "risk": (
        "All risks",
        {
            **_stored("loss"),
            "mean": lambda row: with_error(row.mean, row.se),
            "median": lambda row: rounded(row.median) if row.heavy_tail else "",
            **_stored("rank"),
            "gap": lambda row: with_error(row.gap, row.gap_se),
            "failed": _failed,
            **_rounded("gamma", "bound"),
        },
        "Rank 1 is best or tied for best. A median is given where the loss has a heavy tail.",
    ),
    "rates": (
        "Fitted rates",
        {
            **_stored("loss", "against"),
            "exponent": lambda row: with_error(row.exponent, row.se),
            "last_exponent": lambda row: decimals(row.last_exponent),
            **_stored("points"),
        },
        "The slope of the clean risk on log scales.",
    ),
    "stability": (
        "All distances",
        {
            **_stored("statistic"),
            "distance": moved,
            "input distance": lambda row: span(row.input_lower, row.input_distance),
            "slope": slope,
            "sensitivity": sensitivity,
            **_rounded("slope_bound", "bound"),
            "failed": _failed,
        },
        "A range runs from the lower to the upper estimate. One value means that they agree.",
    ),
    "tuning": (
        "The lam that was chosen in each replicate",
        _rounded("least", "lower_quartile", "median", "upper_quartile", "most"),
        "",
    ),
    "selection": (
        "The choices of lam",
        _stored("method") | _rounded("lam") | _stored("edges", "grid_end"),
        "",
    ),
    "graphs": (
        "The estimators' own graphs",
        _stored("edges") | _rounded("mean_edges", "overlap", "instability"),
        "These edges are selected, not tested. Overlap is 1 if every replicate has those of the whole fit.",
    ),
    "failures": (
        "Failures",
        _stored("measure", "failed", "first_replicate", "reason"),
        "Means and distances leave these out.",
    ),
}
"""By table: its title, its columns after the keys, and a note."""
