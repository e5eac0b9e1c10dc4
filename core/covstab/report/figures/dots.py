"""The dot plots: a lane for each estimator, statistic or contamination."""

from dataclasses import replace

import pandas as pd

from covstab.report.figures.chart import MEDIANS, Chart, Lane, Panel, needs_log, points_of
from covstab.report.formats import spread
from covstab.report.movements import main_movements
from covstab.report.names import CLEAN, bare
from covstab.report.standings import Standings
from covstab.report.view import MOST_CONTAMINATIONS, View
from covstab.text import listed

MOST_LANES = 14
MOST_STATISTICS = 4
MOST_SLOPE_LINES = 4
BRACKETS = "A thick bar joins the lower and the upper estimate. Thin bars add two standard errors."

_CEILINGS = {"sensitivity": "sensitivity: the worst small contamination", "slope_bound": "proved bound"}


def risks(standings: Standings) -> Chart:
    view, shown = standings.view, standings.order[:MOST_LANES]
    worst = standings.worst_words
    scores = []
    for place, estimator in enumerate(shown):
        scores.append(standings.score(estimator)._asdict() | {"x": place, "line": CLEAN})
        if view.strongest:
            score = standings.score(estimator, standings.worst_scenario(estimator))
            scores.append(score._asdict() | {"x": place, "line": worst})
    rows = pd.DataFrame(scores).rename(columns={"mean": "y"})
    rows["median"] = rows["median"].where(rows["heavy_tail"])
    axis = standings.noun
    if standings.is_volatility:
        rows[["y", "low", "high", "median"]] *= 100
        axis += f", %{standings.unit}"
    if standings.better:
        axis += f" ({standings.better} is better)"

    caption = "Bars are 95% intervals."
    if standings.can_compare:
        caption += " All are scored on the same rows, so bars can overlap where one is clearly better."
    if rows["median"].notna().any():
        caption += MEDIANS
    if len(shown) < len(standings.order):
        caption += f" These are the first {len(shown)} of {len(standings.order):,} estimators."
    lanes = [
        Lane(
            bare(view.names.estimators[each]),
            standings.places.get(each, ""),
            stressed=place == 0 and standings.can_compare,
        )
        for place, each in enumerate(shown)
    ]
    log = standings.better == "lower" and needs_log(rows, "y")
    panel = Panel("", "", axis, points_of(rows), log_y=log)
    return Chart(f"The estimators{view.at_focus}", caption, rows["line"].unique().tolist(), [panel], lanes)


def first_movement(view: View) -> Chart:
    """Of the first statistic or, with one estimator, of each statistic."""
    if len(view.estimators) > 1:
        return distances(view, most_statistics=1)
    rows = _main_brackets(view)
    shown = rows["statistic"].unique().tolist()[:MOST_LANES]
    panel = _panel(rows, "statistic", shown, "distance moved")
    lanes = [Lane(view.names.statistics[label]) for label in shown]
    return Chart(
        f"How far each statistic moves{view.at_focus}", _moves_caption(view), _lines(rows), [panel], lanes
    )


def distances(view: View, most_statistics: int = MOST_STATISTICS) -> Chart:
    rows, shown, panels = _main_brackets(view), view.some_estimators(MOST_LANES), []
    for label in rows["statistic"].unique()[:most_statistics]:
        axis = f"move of the {view.names.statistics[label]}"
        panels.append(_panel(rows[rows["statistic"] == label], "estimator", shown, axis))
    lanes = [Lane(bare(view.names.estimators[label])) for label in shown]
    return Chart(
        f"How far each estimator moves{view.at_focus}", _moves_caption(view), _lines(rows), panels, lanes
    )


def slopes(view: View) -> Chart:
    """What each contamination does for its size, beside what any could do and what is proved."""
    rows = view.focused("stability")
    rows = rows[rows["estimator"].isin(view.some_estimators(MOST_SLOPE_LINES)) & (rows["level"] > 0)]
    rows = rows.assign(line=rows["estimator"].map(view.names.estimators).map(bare))
    lanes = [Lane(scenario) for scenario in spread(rows["scenario"].unique(), MOST_LANES - len(_CEILINGS))]
    lanes += [Lane(name, stressed=True) for name in _CEILINGS.values()]
    points, panels = _slope_points(rows), []
    for label in rows["statistic"].unique()[:MOST_STATISTICS]:
        own, axis = points[points["statistic"] == label], f"slope of the {view.names.statistics[label]}"
        panel = _panel(own, "lane", [lane.name for lane in lanes], axis)
        panels.append(replace(panel, log_y=bool(own["y"].max() > 0)))
    caption = f"A slope is the move per unit of input distance, on a log scale. {BRACKETS}"
    if kinked := rows.loc[rows["kink"].eq(True), "line"].unique().tolist():
        caption += f" Read a sensitivity as a least value where the fit has a kink: {listed(kinked)}."
    title = f"From named contaminations to the worst case{view.at_focus}"
    return Chart(title, caption, _lines(rows), panels, lanes)


def _slope_points(rows: pd.DataFrame) -> pd.DataFrame:
    measured = rows.assign(
        lane=rows["scenario"],
        y=rows["slope_upper"],
        y_lower=rows["slope_lower"],
        low=rows["slope_lower"] - 2 * rows["slope_lower_se"],
        high=rows["slope_upper"] + 2 * rows["slope_upper_se"],
    )
    largest = rows.groupby(["statistic", "line"], sort=False, as_index=False)[list(_CEILINGS)].max()
    ceilings = [largest.assign(lane=name, y=largest[column]) for column, name in _CEILINGS.items()]
    return pd.concat([measured, *ceilings]).dropna(subset="y")


def _main_brackets(view: View) -> pd.DataFrame:
    rows = main_movements(view)
    rows = rows[rows["scenario"].isin(rows["scenario"].unique()[:MOST_CONTAMINATIONS])]
    return rows.assign(line=rows["scenario"], y=rows["distance"], y_lower=rows["lower"])


def _moves_caption(view: View) -> str:
    count = len(view.strongest)
    if count <= MOST_CONTAMINATIONS:
        return BRACKETS
    return f"{BRACKETS} Of {count:,} contaminations, the {MOST_CONTAMINATIONS} that move most are drawn."


def _lines(rows: pd.DataFrame) -> list[str]:
    return rows["line"].unique().tolist()


def _panel(rows: pd.DataFrame, key: str, shown: list[str], axis: str) -> Panel:
    rows = rows[rows[key].isin(shown)]
    rows = rows.assign(x=[shown.index(each) for each in rows[key]])
    return Panel("", "", axis, points_of(rows), log_y=needs_log(rows, "y"))
