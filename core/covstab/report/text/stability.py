"""How far contamination moves each estimator. A distance is a bracket, and both of its ends count."""

from collections.abc import Iterator
from itertools import islice

import pandas as pd

from covstab.report.formats import bracket, rounded, span
from covstab.report.movements import main_movements, movements
from covstab.report.names import bare, short
from covstab.report.text.parts import Excerpt, ShownColumns, excerpt_of
from covstab.report.view import TableRow, View
from covstab.text import listed

MOST_SENTENCES = 3


def moved(row: TableRow) -> str:
    return bracket(row.lower, row.lower_se, row.distance, row.se)


def slope(row: TableRow) -> str:
    return bracket(row.slope_lower, row.slope_lower_se, row.slope_upper, row.slope_upper_se)


def sensitivity(row: TableRow) -> str:
    """At a kink of the fit, the table's value is only a lower one."""
    return f"at least {rounded(row.sensitivity)}" if row.kink is True else rounded(row.sensitivity)


def answer(view: View) -> tuple[str, str, str, str]:
    """For a study with no loss: a headline, how far things move, how sure that is, and the danger."""
    rows = main_movements(view).dropna(subset="distance")
    if rows.empty:
        return f"No distance could be measured{view.at_focus}", "", "", ""
    rows = _comparable(rows, rows["statistic"].iloc[0])
    least = next(rows.itertuples())
    statistic, name = view.names.statistics[least.statistic], view.names.estimators[least.estimator]
    if len(rows) == 1:
        headline = f"The {statistic} moves by {span(least.lower, least.distance)}"
        sureness = "That distance between its two laws is estimated from below and from above."
    elif rivals := _rivals(view, rows):
        headline = f"No estimator's {statistic} clearly moves least"
        sureness = f"The range of {name} overlaps that of {listed(rivals, 3)}, so any of them may move least."
    else:
        headline = f"The {statistic} moves least with {name}"
        sureness = "Clear for that contamination: its upper estimate is below every other's lower one."
    accuracy = "An estimator can move little and yet be far from the truth, which was not measured."
    danger = next(_worst_case(view, least.statistic, least.estimator), accuracy)
    return headline, _moves(view, rows), sureness, danger


def comparisons(view: View) -> Iterator[str]:
    """For each of the first statistics, under the contamination that moves most."""
    rows = main_movements(view).dropna(subset="distance")
    # Equal weights never move, which says nothing.
    rows = rows[[view.parameter("estimators", each, "kind") != "equal_weight" for each in rows["estimator"]]]
    for statistic in rows["statistic"].unique()[:MOST_SENTENCES] if len(rows) else ():
        own = _comparable(rows, statistic)
        text = _moves(view, own)
        if rivals := _rivals(view, own):
            text += f" The brackets leave open that {listed(rivals, 3)} may move less than the first."
        yield text


def sharpness(view: View) -> Iterator[str]:
    """How near the contaminations come to the sensitivity, and that to the proved bound."""
    rows = view.focused("stability").dropna(subset="sensitivity")
    for statistic in rows["statistic"].unique()[:1]:
        for estimator in view.some_estimators(MOST_SENTENCES):
            yield from _worst_case(view, statistic, estimator)
    points = view.focused("worst_points").groupby(["contamination", "level", "estimator"], sort=False)
    for (_, _, estimator), variables in islice(points["variable"], 1):
        names = listed(map(short, variables.head(3)))
        yield f"The worst rows for {view.names.estimators[estimator]} are most extreme in {names}."


def main_excerpt(view: View, most: int) -> Excerpt | None:
    """Under the contamination that moves most."""
    rows = main_movements(view)
    if rows.empty:
        return None
    scenario = rows["scenario"].iloc[0]
    columns: ShownColumns = {
        "Estimator": lambda row: bare(view.names.estimators[row.estimator]),
        "Statistic": lambda row: view.names.statistics[row.statistic],
        "Move": moved,
        "Slope": slope,
        "Sensitivity": sensitivity,
    }
    return excerpt_of(rows[rows["scenario"] == scenario], columns, "stability.csv", most, f"With {scenario}.")


def _comparable(rows: pd.DataFrame, statistic: str) -> pd.DataFrame:
    """Those of one statistic in the first scenario, the least move first."""
    rows = rows[rows["statistic"] == statistic]
    return rows[rows["scenario"] == rows["scenario"].iloc[0]].sort_values("distance", kind="stable")


def _moves(view: View, rows: pd.DataFrame) -> str:
    ends = list(rows.iloc[[0, -1]].drop_duplicates("estimator").itertuples())
    moves = ", and ".join(f"by {moved(row)} for {view.names.estimators[row.estimator]}" for row in ends)
    statistic = view.names.statistics[ends[0].statistic]
    return f"With {ends[0].scenario}{view.at_focus}, the {statistic} moves {moves}."


def _rivals(view: View, rows: pd.DataFrame) -> list[str]:
    """Those whose bracket does not lie wholly above the first one's."""
    others = rows.iloc[1:]
    unsure = ~(others["low"] > rows["high"].iloc[0]) | others["se"].isna()
    return [view.names.estimators[each] for each in others.loc[unsure, "estimator"]]


def _worst_case(view: View, statistic: str, estimator: str) -> Iterator[str]:
    rows = movements(view).dropna(subset=["sensitivity", "slope_lower"])
    rows = rows[(rows["cell"] == view.focus) & (rows["distance"] > 0)]
    rows = rows[(rows["statistic"] == statistic) & (rows["estimator"] == estimator)]
    for steepest in rows.nlargest(1, "slope_lower").itertuples():
        text = (
            f"For {view.names.estimators[estimator]}, the steepest contamination tried moves the "
            f"{view.names.statistics[statistic]} by {slope(steepest)} per unit of its size, and the worst "
            f"small one would, as n grows, by {sensitivity(steepest)}"
        )
        if steepest.slope_bound > 0:
            text += f"; the proved bound is {rounded(steepest.slope_bound)}"
        yield f"{text}."
