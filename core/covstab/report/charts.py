"""Which figures a result has, and what is in each. Nothing here draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import pandas as pd

from covstab.report.graphs import Graphs
from covstab.report.rates import HELD_FIXED, errors_of, fit_rates, is_swept
from covstab.report.view import CLEAN, View
from covstab.report.words import spread

MOST_PANELS = 12
MOST_LINES = 10
MOST_DOTS = 24
BAND = "Bands are two standard errors."


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    points: pd.DataFrame
    """With `line`, `x`, `y`, `low` and `high`, and perhaps `x_low` and `exponent`."""
    log_x: bool = False
    log_y: bool = False
    marks: dict[float, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    lines: list[str]
    panels: list[Panel]
    names: Sequence[str] = ()
    """The rows of a dot plot, whose `x` is a place among them."""


def plan_charts(view: View) -> dict[str, Callable[[], Chart]]:
    """Deciding on the names is cheap. Each chart is made when it is called for."""
    has_risk = not view.result.risk.empty
    sizes = [size for size in HELD_FIXED if has_risk and is_swept(view, size)]
    levels = view.scenarios["contamination"].value_counts().max() - 1
    has_path = any(len(path) > 2 for path in view.names.paths.values())
    wanted: list[tuple[str, object, Callable[[], Chart]]] = [
        ("risk", has_risk and (levels == 1 or not (sizes or levels)), partial(_risk_dots, view)),
        *((f"risk-{size}", True, partial(_risk_by_size, view, size)) for size in sizes),
        ("risk-level", has_risk and levels > 1, partial(_risk_by_level, view)),
        ("distance", levels and not view.result.stability.empty, partial(_distances, view, levels == 1)),
        ("risk-lam", has_risk and has_path, partial(_along_paths, view, "risk")),
        ("overlap-lam", view.has_graphs and has_path, partial(_along_paths, view, "graphs")),
    ]
    return {name: make for name, needed, make in wanted if needed}


def _risks(rows: pd.DataFrame) -> pd.DataFrame:
    error = 2 * rows["se"]
    return rows.assign(
        measure=rows["loss"], y=rows["mean"], low=rows["mean"] - error, high=rows["mean"] + error
    )


def _risk_dots(view: View) -> Chart:
    caption = "Bars are two standard errors. The ranking is paired, so it can separate bars that overlap."
    return _dots(view, "Risk of each estimator", caption, _risks(view.table("risk")))


def _risk_by_size(view: View, size: str) -> Chart:
    rows = _risks(view.table("risk"))
    keys = ["loss", *HELD_FIXED[size], "estimator"]
    rates = fit_rates(view, size)[[*keys, "exponent"]].astype(rows.dtypes[keys])
    rows = rows[rows["scenario"] == CLEAN].merge(rates, on=keys, how="left")
    rows = rows[rows.duplicated(keys, keep=False)]
    caption = BAND + f" The number at the end of a line is its fitted exponent in {size}." * bool(len(rates))
    rows = rows.assign(x=rows[size], x_label=size, log_y=rows["loss"].isin(errors_of(view)))
    facets = ["series"] if size == "n" else ["model", "n"]
    return _lines(view, f"Clean risk against {size}", caption, rows, facets, log_x=True)


def _risk_by_level(view: View) -> Chart:
    rows = _risks(view.table("risk", repeat_clean=True))
    rows = rows.assign(x=rows["level"], x_label="level of " + rows["contamination"])
    return _lines(view, "Risk against the level of contamination", BAND, rows, ["x_label", "setting"])


def _distances(view: View, dots: bool) -> Chart:
    rows = view.table("stability", repeat_clean=not dots)
    rows = rows.assign(
        measure="distance: " + rows["statistic"],
        y=rows["distance"],
        low=(rows["lower"] - 2 * rows["lower_se"].fillna(0)).clip(lower=0),
        high=rows["distance"] + 2 * rows["se"].fillna(0),
    )
    title = "How far the contamination moves each statistic"
    caption = (
        "The points are upper estimates of the distance between the statistic's laws with and without "
        f"contamination. Each {'bar' if dots else 'band'} runs down to the lower estimate, and adds two "
        "standard errors"
    )
    if dots:
        return _dots(view, title, f"{caption}.", rows[rows["level"] > 0])
    rows = rows.assign(x=rows["input_distance"], x_low=rows["input_lower"], x_label="input distance")
    caption += ". The grey bars below are the brackets of the input distance, one for each level."
    return _lines(view, title, caption, rows, ["contamination", "setting"])


def _along_paths(view: View, table: str) -> Chart:
    rows = view.table(table)
    if table == "risk":
        title, caption, rows = "Risk along lam", BAND, _risks(rows)
    else:
        title, caption = (
            "Overlap of the graphs along lam",
            "1 means that every replicate has the graph of the whole fit.",
        )
        rows = rows.assign(
            measure="edge overlap", y=rows["overlap"], low=rows["overlap"], high=rows["overlap"]
        )
    rows = rows.assign(x=rows["estimator"].map(view.names.lam), x_label="lam", line=rows["scenario"])
    rows["path"] = rows["estimator"].map(view.names.family)
    rows = rows[rows["path"].isin(list(view.names.paths)) & rows["line"].isin(view.main_scenarios)]
    chart = _chart(title, caption, rows, ["path", "setting"], view.main_scenarios, log_x=rows["x"].min() > 0)
    if view.has_graphs:
        choices = Graphs(view).choices
        for panel in chart.panels:
            own = choices.merge(panel.points[["setting", "estimator"]].drop_duplicates())
            panel.marks.update(own.groupby("lam")["method"].agg(", ".join))
    return chart


def _lines(
    view: View, title: str, caption: str, rows: pd.DataFrame, facets: list[str], log_x: bool = False
) -> Chart:
    """A line for each estimator or, if there is only one, for each setting."""
    if len(view.names.short) == 1 and rows[facets[-1]].nunique() > 1:
        rows = rows.assign(line=_words(rows, facets[-1]))
        return _chart(title, caption, rows, facets[:-1], spread(rows["line"].unique(), MOST_LINES), log_x)
    return _chart(title, caption, rows.assign(line=rows["estimator"]), facets, _pick(view, MOST_LINES), log_x)


def _pick(view: View, most: int) -> list[str]:
    """The leaders, then as many others as there is room for, in the order of the spec."""
    kept = set(view.leaders[:most])
    kept |= set(spread([name for name in view.names.family if name not in kept], most - len(kept)))
    return [name for name in view.names.family if name in kept]


def _dots(view: View, title: str, caption: str, rows: pd.DataFrame) -> Chart:
    shown = view.leaders[:MOST_DOTS] if view.has_graphs else _pick(view, MOST_DOTS)
    if len(shown) < len(view.names.short):
        caption += (
            f" {len(shown)} of the {len(view.names.short):,} estimators are drawn, the best among them."
        )
    rows = rows[rows["estimator"].isin(shown)].assign(x_label="", line=rows["scenario"])
    rows = rows.assign(x=rows["estimator"].map(shown.index))
    return replace(_chart(title, caption, rows, ["setting"], view.main_scenarios), names=shown)


def _chart(
    title: str, caption: str, rows: pd.DataFrame, facets: Sequence[str], lines: list[str], log_x: bool = False
) -> Chart:
    """A panel for each measure and facet. Past the cap, each measure keeps panels from across the sweep."""
    measures = rows["measure"].unique()[:MOST_PANELS]
    panel_numbers = rows.groupby(["measure", *facets], sort=False).ngroup()
    named = [key for key in facets if key == "path" or (key != "x_label" and rows[key].nunique() > 1)]
    panels = []
    for measure in measures:
        numbers = panel_numbers[rows["measure"] == measure].unique()
        for number in spread(numbers, MOST_PANELS // len(measures)):
            own = rows[panel_numbers == number]
            heading = ", ".join(filter(None, (_words(own[:1], key).iloc[0] for key in named)))
            x_label, own = own["x_label"].iloc[0], own[own["line"].isin(lines)]
            panels.append(Panel(heading, x_label, measure, own, log_x, _needs_log(own)))
    every_line = set(rows["line"].unique())
    counts = [
        (len(panels), panel_numbers.max() + 1, "panels"),
        (len(every_line & set(lines)), len(every_line), "lines"),
    ]
    if cuts := [f"{shown} of {total:,} {what}" for shown, total, what in counts if shown < total]:
        caption += f" {' and '.join(cuts)} are drawn; the CSV has the rest."
    return Chart(title, caption, lines, panels)


def _words(rows: pd.DataFrame, key: str) -> pd.Series:
    return "n = " + rows[key].astype(str) if key == "n" else rows[key]


def _needs_log(points: pd.DataFrame) -> bool:
    """For rates, and where one line would flatten the others. A distance of 0 at level 0 does not count."""
    values = points.loc[points["y"].ne(0) | points["level"].gt(0), "y"].dropna()
    if values.empty or values.min() <= 0:
        return False
    tops = values.groupby(points["estimator"]).max()
    return bool(("log_y" in points and points["log_y"].any()) or tops.max() > 20 * tops.min())
