"""The rows of the stability table that the report features."""

import pandas as pd

from covstab.report.view import View

ROUNDING = 1e-12
"""A move this small, in something that has no units, is none."""


def movements(view: View, repeat_clean: bool = False) -> pd.DataFrame:
    """The table, with each bracket widened by two standard errors to `low` and `high`."""
    rows = view.table("stability", repeat_clean)
    of_weights = rows["statistic"].isin(_statistics_of_kind(view, "portfolio_weights"))
    rows = rows.copy()
    rows.loc[of_weights & (rows["distance"] < ROUNDING), ["distance", "se", "lower", "lower_se"]] = 0.0
    return rows.assign(
        low=(rows["lower"] - 2 * rows["lower_se"].fillna(0)).clip(lower=0),
        high=rows["distance"] + 2 * rows["se"].fillna(0),
    )


def main_movements(view: View) -> pd.DataFrame:
    """At the focus, under each contamination's highest level. The one with the largest sure move is first."""
    rows = movements(view)
    rows = rows[(rows["cell"] == view.focus) & rows["scenario"].isin(view.strongest)]
    first_statistic = rows[rows["statistic"].isin(rows["statistic"].head(1))]
    reach = first_statistic.groupby("scenario")["lower"].max()
    return rows.join(reach.rename("reach"), on="scenario").sort_values(
        "reach", ascending=False, kind="stable"
    )


def _statistics_of_kind(view: View, kind: str) -> list[str]:
    statistics = view.archive.components["statistics"]
    return [label for label, fields in statistics.items() if fields["kind"] == kind]
