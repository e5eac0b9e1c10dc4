"""The tables that any study has, for the page and the terminal."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from covstab.measures.ranking import CONFIDENCE
from covstab.report.rates import HELD_FIXED, fit_rates, is_swept
from covstab.report.tabulate import MOST_COLUMNS, Cell, Table, by_measure, long, or_failed, varying, wide
from covstab.report.view import View
from covstab.report.words import measured, number, percent

TIES = f"* best, or tied for best in a paired test at {percent(CONFIDENCE)}."


def risks(view: View, rows: pd.DataFrame, most_columns: int = MOST_COLUMNS) -> Iterator[Table]:
    keys = ["setting", "scenario", "estimator", "loss"]
    ranking = view.table("ranking")
    first = ranking[(ranking["rank"] == 1) & (view.spec["replications"] > 1)].dropna(subset="mean")
    rows = rows.assign(best=pd.MultiIndex.from_frame(rows[keys]).isin(pd.MultiIndex.from_frame(first[keys])))

    def cell(row: Any) -> str:
        return or_failed(measured(row.mean, row.se), row) + " *" * row.best

    for loss, own in by_measure(rows, "loss"):
        note = "Mean ± standard error."
        if loss in view.ranked_losses:
            note += f" {str(view.losses[loss].better).capitalize()} is better. {TIES}"
        yield wide(loss, own, cell, "risk.csv", note, most_columns)


def distances(rows: pd.DataFrame, most_columns: int = MOST_COLUMNS) -> Iterator[Table]:
    def cell(row: Any) -> str:
        return or_failed(measured(row.distance, row.se), row)

    note = "Distance ± standard error, between its laws with and without the contamination."
    for statistic, own in by_measure(rows[rows["level"] > 0], "statistic"):
        yield wide(f"Movement of {statistic}", own, cell, "stability.csv", note, most_columns)


def brackets(view: View) -> Iterator[Table]:
    cells: dict[str, Cell] = {
        "distance": lambda row: or_failed(measured(row.distance, row.se), row),
        "lower": lambda row: measured(row.lower, row.lower_se),
        "input distance": lambda row: measured(row.input_distance, row.input_se),
        "input lower": lambda row: number(row.input_lower),
        "slope": lambda row: number(row.slope),
        "bound": lambda row: number(row.bound),
    }
    rows = view.table("stability")
    note = "Each true distance lies between its lower estimate and the distance, up to their standard errors."
    for statistic, own in by_measure(rows[rows["level"] > 0], "statistic"):
        yield long(f"Stability of {statistic}", own, varying(own), cells, "stability.csv", note)


def rates(view: View) -> Iterator[Table]:
    cells: dict[str, Cell] = {
        "exponent": lambda row: measured(row.exponent, row.se),
        "in the last step": lambda row: f"{row.last:z.2f}",
        "sizes": lambda row: str(row.points),
    }
    for size, fixed in HELD_FIXED.items():
        if is_swept(view, size) and len(fits := fit_rates(view, size).rename(columns={"series": "setting"})):
            keys = ["loss", *(["setting"] if size == "n" else fixed), "estimator"]
            note = f"The slope of the clean risk against {size}, both on log scales."
            keys = [key for key in keys if key == "estimator" or fits[key].ne("").any()]
            yield long(f"Fitted rates in {size}", fits, keys, cells, "", note)


def bounds(view: View) -> Iterator[Table]:
    cells: dict[str, Cell] = {
        "risk": lambda row: measured(row.mean, row.se),
        "gamma": lambda row: number(row.gamma),
        "bound": lambda row: number(row.bound),
    }
    note = "It holds for Gaussian rows of known mean, once n is at least 576 gamma^2 log(dim)."
    if len(rows := view.table("risk").dropna(subset="gamma")):
        yield long("MTP2's gamma and proved bound", rows, [*varying(rows), "loss"], cells, "risk.csv", note)


def failures(view: View) -> Table:
    rows = view.table("failures")
    cells: dict[str, Cell] = {
        "failed": lambda row: f"{row.failed:,}",
        "first replicate": lambda row: str(row.first_replicate),
    }
    keys = dict.fromkeys([*varying(rows), "estimator", "measure", "reason"])
    return long("Failures", rows, list(keys), cells, "failures.csv")
