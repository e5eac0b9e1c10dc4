"""The figures with lines: against a size, a level, lam or time."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from covstab.report.figures.chart import MEDIANS, MOST_LINES, MOST_PANELS, Chart, Panel, needs_log, points_of
from covstab.report.formats import spread
from covstab.report.movements import movements
from covstab.report.names import CLEAN, bare, name_paths, short
from covstab.report.standings import per_period
from covstab.report.view import View
from covstab.results.rates import CURVE, SweptSize, along, vanishing_losses

BANDS = "Bands are two standard errors."
LAM_RULES = {"likelihood": "likelihood", "ebic": "EBIC", "stars": "StARS", "cv": "cross-validation"}


def risk_by_size(view: View, size: SweptSize) -> Chart:
    rows = _risks(view, view.table("risk"))
    rows = along(rows[rows["scenario"] == CLEAN], size)
    rows = rows[rows.duplicated(CURVE, keep=False)]
    rates, caption = view.rates[view.rates["against"] == size], BANDS
    if len(rates):
        rows = rows.merge(rates[[*CURVE, "exponent"]], on=CURVE, how="left")
        caption += f" The number at the end of a line is its fitted exponent in {size}."
    rows = rows.assign(
        x=rows["size"],
        x_label="rows in a fit, n" if size == "n" else "variables, dim",
        cell=view.name_cells(rows),
        log_y=rows["loss"].isin(vanishing_losses(view.archive)),
    )
    return _by_estimator(view, f"Risk on clean data against {size}", caption, rows, log_x=True)


def risk_by_level(view: View) -> Chart:
    rows = _risks(view, view.table("risk", repeat_clean=True))
    rows = rows.assign(x=rows["level"], x_label=rows["contamination"].map(view.names.level_axis))
    return _by_estimator(view, "Risk as the contamination grows", BANDS, rows)


def distances(view: View) -> Chart:
    rows = movements(view, repeat_clean=True)
    spoiling = rows.loc[rows["level"] > 0, "contamination"]
    rows = rows[rows["contamination"].isin(spoiling)].sort_values("level", kind="stable")
    x_label = "input distance"
    if len(view.strongest) > 1:
        x_label += " of " + rows["contamination"].map(short)
    rows = rows.assign(
        y_label="move of the " + rows["statistic"].map(view.names.statistics),
        y=rows["distance"],
        y_lower=rows["lower"],
        x=rows["input_distance"],
        x_lower=rows["input_lower"],
        x_label=x_label,
    )
    caption = (
        "Markers are upper estimates and thin lines lower ones. Bands add two standard errors. The grey bars "
        "at the foot are the brackets of the input distance, one for each level."
    )
    return _by_estimator(view, "How far the contamination moves each statistic", caption, rows)


def risk_by_lam(view: View) -> Chart:
    return _along_paths(view, "Risk against lam", BANDS, _risks(view, view.table("risk")))


def overlap_by_lam(view: View) -> Chart:
    rows = view.table("graphs")
    rows = rows.assign(y_label="overlap of the edges", y=rows["overlap"])
    caption = "1 means that every replicate has the graph of the whole fit."
    return _along_paths(view, "Overlap of the graphs against lam", caption, rows)


def risk_over_time(view: View) -> Chart:
    assert view.recommendation is not None
    periods = view.focused("periods")
    periods = periods[periods["loss"] == periods["loss"].iloc[0]]
    own = periods[periods["estimator"] == view.recommendation.estimator]
    equal = periods[
        [view.parameter("estimators", each, "kind") == "equal_weight" for each in periods["estimator"]]
    ]
    parts = [
        own.assign(line="realised", y=own["volatility"]),
        own.assign(line="predicted", y=own["predicted_volatility"]),
        equal.drop_duplicates("replicate").assign(
            line="equal weights, realised", y=lambda rows: rows["volatility"]
        ),
    ]
    rows = pd.concat(parts)
    rows = rows.assign(x=rows["replicate"], y=100 * rows["y"])
    axis = f"volatility, %{per_period(view.recommendation.facts['periods_per_year'])}"
    panel = Panel("", "end of the holding period", axis, points_of(rows), x_names=own["last_row"].tolist())
    caption = "Each point is one holding period, which the fit before it had not seen."
    return Chart("Risk over time", caption, rows["line"].unique().tolist(), [panel])


def _risks(view: View, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(
        y_label=rows["loss"].map(view.names.losses),
        y=rows["mean"],
        low=rows["mean"] - 2 * rows["se"],
        high=rows["mean"] + 2 * rows["se"],
        median=rows["median"].where(rows["heavy_tail"]),
    )


def _along_paths(view: View, title: str, caption: str, rows: pd.DataFrame) -> Chart:
    """A panel for each path, and a line for each scenario."""
    words = name_paths({path[0]: view.archive.components["estimators"][path[0]] for path in view.paths})
    path_names = {label: bare(words[path[0]]) for path in view.paths for label in path}
    rows = rows[rows["estimator"].isin(list(path_names)) & rows["scenario"].isin(view.main_scenarios)]
    rows = rows.assign(
        x=[view.parameter("estimators", label, "lam") for label in rows["estimator"]],
        x_label="lam",
        line=rows["scenario"],
        heading=rows["cell"],
    )
    if len(view.paths) > 1:
        rows["heading"] = (rows["estimator"].map(path_names) + ", " + rows["cell"]).str.removesuffix(", ")
    choices = view.table("selection")
    rules = choices.assign(mark=choices["method"].map(LAM_RULES)).groupby(["cell", "estimator"])["mark"]
    rows = rows.join(rules.agg(", ".join), on=["cell", "estimator"])
    return _chart(title, caption, rows, view.main_scenarios, log_x=rows["x"].min() > 0)


def _by_estimator(view: View, title: str, caption: str, rows: pd.DataFrame, log_x: bool = False) -> Chart:
    """A line for each estimator and a panel for each cell. With one estimator, a line for each cell."""
    if len(view.estimators) == 1 and rows["cell"].nunique() > 1:
        lines = spread(rows["cell"].unique(), MOST_LINES)
        return _chart(title, caption, rows.assign(line=rows["cell"], heading=""), lines, log_x)
    names = {label: bare(view.names.estimators[label]) for label in view.estimators}
    lines = [names[label] for label in view.some_estimators(MOST_LINES)]
    return _chart(
        title, caption, rows.assign(line=rows["estimator"].map(names), heading=rows["cell"]), lines, log_x
    )


def _chart(title: str, caption: str, rows: pd.DataFrame, lines: Sequence[str], log_x: bool) -> Chart:
    """A panel for each pair of axes and `heading`. Past the cap, they are taken from across the sweep."""
    keys = ["y_label", "x_label", "heading"]
    rows = rows.assign(panel=rows.groupby(keys, sort=False).ngroup())
    measures, panels = rows["y_label"].unique()[:MOST_PANELS], []
    for measure in measures:
        of_measure = rows[(rows["y_label"] == measure) & rows["line"].isin(lines)]
        for place in spread(of_measure["panel"].unique(), MOST_PANELS // len(measures)):
            panels.append(_panel(of_measure[of_measure["panel"] == place], log_x))
    if any(panel.points["median"].notna().any() for panel in panels):
        caption += MEDIANS
    counts = (len(panels), rows["panel"].nunique(), "panels"), (len(lines), rows["line"].nunique(), "lines")
    if cuts := [f"{shown} of {total:,} {what}" for shown, total, what in counts if shown < total]:
        caption += f" {' and '.join(cuts)} are drawn, and the CSV file has the rest."
    return Chart(title, caption, lines, panels)


def _panel(rows: pd.DataFrame, log_x: bool) -> Panel:
    first = rows.iloc[0]
    moved = rows[rows["y"].ne(0) | (rows["level"] > 0)]  # A distance is 0 at level 0, which is no reason.
    has_rate = first.get("log_y", False) and rows["y"].min() > 0
    log_y = bool(has_rate) or needs_log(moved, "estimator")
    panel = Panel(first["heading"], first["x_label"], first["y_label"], points_of(rows), log_x, log_y)
    if "mark" in rows:
        return replace(panel, marks=dict(rows[["x", "mark"]].dropna().to_numpy()))
    return panel
