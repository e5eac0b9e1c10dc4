"""The dot plots: a lane for each estimator, statistic or contamination."""

import pandas as pd

from covstab.report.figures.chart import MEDIANS, Chart, Lane, Panel, needs_log, points_of
from covstab.report.formats import spread
from covstab.report.movements import main_movements
from covstab.report.names import CLEAN, bare
from covstab.report.standings import Standings
from covstab.report.view import MOST_CONTAMINATIONS, View

MOST_LANES = 14
MOST_STATISTICS = 4
BRACKETS = "A thick bar joins the lower and the upper estimate. Thin bars add two standard errors."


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
        return movements(view, most_statistics=1)
    rows = _main_brackets(view)
    shown = rows["statistic"].unique().tolist()[:MOST_LANES]
    panel = _panel(rows, "statistic", shown, "distance moved")
    lanes = [Lane(view.names.statistics[label]) for label in shown]
    return Chart(f"How far each statistic moves{view.at_focus}", BRACKETS, _lines(rows), [panel], lanes)


def movements(view: View, most_statistics: int = MOST_STATISTICS) -> Chart:
    rows, shown = _main_brackets(view), view.some_estimators(MOST_LANES)
    panels = [
        _panel(
            rows[rows["statistic"] == label],
            "estimator",
            shown,
            f"move of the {view.names.statistics[label]}",
        )
        for label in rows["statistic"].unique()[:most_statistics]
    ]
    lanes = [Lane(bare(view.names.estimators[label])) for label in shown]
    return Chart(f"How far each estimator moves{view.at_focus}", BRACKETS, _lines(rows), panels, lanes)


def slopes(view: View) -> Chart:
    """What each contamination does for its size, below what any could do and what is proved."""
    rows = view.focused("stability")
    rows = rows[rows["estimator"].isin(view.some_estimators(MOST_CONTAMINATIONS)) & (rows["level"] > 0)]
    rows = rows.assign(line=rows["estimator"].map(view.names.estimators).map(bare))
    measured = rows.assign(
        lane=rows["scenario"],
        y=rows["slope_upper"],
        y_lower=rows["slope_lower"],
        low=rows["slope_lower"] - 2 * rows["slope_lower_se"],
        high=rows["slope_upper"] + 2 * rows["slope_upper_se"],
    )
    lanes = [Lane(scenario) for scenario in spread(rows["scenario"].unique(), MOST_LANES - 2)]
    parts = [measured]
    for column, name in (
        ("sensitivity", "sensitivity: the most for any small one"),
        ("slope_bound", "proved bound"),
    ):
        largest = rows.groupby(["statistic", "line"], sort=False, as_index=False)[column].max()
        parts.append(largest.assign(lane=name, y=largest[column]).dropna(subset="y"))
        lanes.append(Lane(name, stressed=True))
    points, shown = pd.concat(parts), [lane.name for lane in lanes]
    panels = [
        _panel(
            points[points["statistic"] == label],
            "lane",
            shown,
            f"slope of the {view.names.statistics[label]}",
            log=True,
        )
        for label in rows["statistic"].unique()[:MOST_STATISTICS]
    ]
    caption = f"A slope is the move per unit of input distance, on a log scale. {BRACKETS}"
    return Chart(
        f"From named contaminations to the worst case{view.at_focus}", caption, _lines(rows), panels, lanes
    )


def _main_brackets(view: View) -> pd.DataFrame:
    rows = main_movements(view)
    rows = rows[rows["scenario"].isin(rows["scenario"].unique()[:MOST_CONTAMINATIONS])]
    return rows.assign(line=rows["scenario"], y=rows["distance"], y_lower=rows["lower"])


def _lines(rows: pd.DataFrame) -> list[str]:
    return rows["line"].unique().tolist()


def _panel(rows: pd.DataFrame, key: str, shown: list[str], axis: str, log: bool = False) -> Panel:
    rows = rows[rows[key].isin(shown)]
    rows = rows.assign(x=[shown.index(each) for each in rows[key]])
    log = bool((rows["y"] > 0).any()) if log else needs_log(rows, "y")
    return Panel("", "", axis, points_of(rows), log_y=log)
