"""The result's tables under their own labels, for the reader who unfolds them."""

from collections.abc import Iterator

import pandas as pd

from covstab.report.formats import decimals, rounded, span, with_error
from covstab.report.movements import movements
from covstab.report.names import whole
from covstab.report.text.parts import Column, Columns, Section, grid_of
from covstab.report.text.stability import moved, sensitivity, slope
from covstab.report.view import Record, View
from covstab.results.rates import RATES

MOST_ROWS = 100

_KEYS = ("model", "dim", "n", "contamination", "level", "estimator")


def sections(view: View) -> Iterator[Section]:
    def section(title: str, file: str, rows: pd.DataFrame, columns: Columns, note: str = "") -> Section:
        if "cell" in rows and len(rows) > MOST_ROWS:
            rows = rows.sort_values("cell", key=lambda cells: cells != view.focus, kind="stable")
        return Section(title, grid=grid_of(rows, _keys(rows) | columns, file, MOST_ROWS, note))

    found = [
        section("All risks", "risk.csv", _ranked_risks(view), _RISK, _RISK_NOTE),
        section("Fitted rates", RATES, view.rates, _RATES, "The slope of the clean risk on log scales."),
        section(
            "All distances", "stability.csv", movements(view).query("level > 0"), _STABILITY, _STABILITY_NOTE
        ),
        section("The lam that was chosen in each replicate", "tuning.csv", view.table("tuning"), _TUNING),
        section("The choices of lam", "selection.csv", view.table("selection"), _SELECTION),
        section("The estimators' own graphs", "graphs.csv", view.table("graphs"), _GRAPHS, _GRAPHS_NOTE),
        section(
            "Failures",
            "failures.csv",
            view.table("failures"),
            _FAILURES,
            "Means and distances leave these out.",
        ),
    ]
    if len(view.cells) > 1:
        found.insert(
            0,
            section(
                "The choice in each setting", "recommendation.csv", view.table("recommendation"), _CHOICE
            ),
        )
    return (each for each in found if each.grid is not None)


def _ranked_risks(view: View) -> pd.DataFrame:
    keys = ["cell", "scenario", "estimator", "loss"]
    return view.table("risk").merge(
        view.table("ranking")[[*keys, "rank", "gap", "gap_se"]], on=keys, how="left"
    )


def _keys(rows: pd.DataFrame) -> Columns:
    """The estimator, and those that tell the rows apart."""
    varied = [key for key in _KEYS if key in rows and (key == "estimator" or rows[key].nunique() > 1)]
    columns = {key: _as_stored(key) for key in varied}
    if "contamination" in columns:
        columns["contamination"] = lambda row: whole(row.contamination) if row.level else "none"
    return columns


def _as_stored(column: str) -> Column:
    def show(row: Record) -> str:
        value = getattr(row, column)
        if pd.isna(value):
            return ""
        return whole(value) if isinstance(value, str) else f"{value:,.10g}"

    return show


def _stored(*columns: str) -> Columns:
    return {column: _as_stored(column) for column in columns}


def _rounded(*columns: str) -> Columns:
    def show(column: str) -> Column:
        return lambda row: rounded(getattr(row, column))

    return {column: show(column) for column in columns}


_CHOICE = _stored("sureness", "tied", "as_good", "runner_up")
_RISK: Columns = {
    **_stored("loss"),
    "mean": lambda row: with_error(row.mean, row.se),
    "median": lambda row: rounded(row.median) if row.heavy_tail else "",
    **_stored("rank"),
    "gap": lambda row: with_error(row.gap, row.gap_se),
    "failed": lambda row: f"{row.failed:,}" if row.failed else "",
    **_rounded("gamma", "bound"),
}
_RISK_NOTE = "Rank 1 is best or tied for best. A median is given where the loss has a heavy tail."
_RATES: Columns = {
    **_stored("loss", "against"),
    "exponent": lambda row: with_error(row.exponent, row.se),
    "last_exponent": lambda row: decimals(row.last_exponent),
    **_stored("points"),
}
_STABILITY: Columns = {
    **_stored("statistic"),
    "distance": moved,
    "input distance": lambda row: span(row.input_lower, row.input_distance),
    "slope": slope,
    "sensitivity": sensitivity,
    **_rounded("slope_bound", "bound"),
    "failed": lambda row: f"{row.failed:,}" if row.failed else "",
}
_STABILITY_NOTE = "A range runs from the lower to the upper estimate. One value means that they agree."
_TUNING = _rounded("least", "lower_quartile", "median", "upper_quartile", "most")
_SELECTION = _stored("method") | _rounded("lam") | _stored("edges", "grid_end")
_GRAPHS = _stored("edges") | _rounded("mean_edges", "overlap", "instability")
_GRAPHS_NOTE = (
    "These edges are selected, not tested. Overlap is 1 if every replicate has those of the whole fit."
)
_FAILURES = _stored("measure", "failed", "first_replicate", "reason")
