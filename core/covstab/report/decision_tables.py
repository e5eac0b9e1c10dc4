"""The short tables that answer a study with graphs: the ranking, the choice of `lam`, and the edges."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from covstab.report.decisions import trust_rule
from covstab.report.graphs import Graphs
from covstab.report.tables import TIES, distances, risks
from covstab.report.tabulate import MOST_COLUMNS, Cell, Table, by_measure, long, or_failed, wide
from covstab.report.view import CLEAN, View
from covstab.report.words import number, percent
from covstab.text import listed


def decision_tables(view: View, graphs: Graphs) -> list[Table]:
    risk = _of_leaders(view, "risk")
    made = [
        *_rankings(view),
        *risks(view, risk[~risk["loss"].isin(view.ranked_losses)]),
        *distances(_of_leaders(view, "stability")),
        _graph_sizes(view, graphs),
        _trusted_edges(view, graphs),
    ]
    return [table for table in made if table.rows]


def _rankings(view: View) -> Iterator[Table]:
    """Each `lam` path is shown by its best member in each scenario, with that `lam` on a line below."""
    rows = view.focused("ranking")
    rows = rows.assign(family=rows["estimator"].map(view.names.family), lam=float("nan"))
    rows = rows.drop_duplicates(["scenario", "loss", "family"])
    paths = rows[rows["family"].isin(list(view.names.paths))].dropna(subset="mean")
    lams = paths.assign(lam=paths["estimator"].map(view.names.lam), estimator=paths["family"] + ": its lam")
    rows = pd.concat([rows.assign(estimator=rows["family"]), lams]).sort_index(kind="stable")

    def cell(row: Any) -> str:
        if row.lam >= 0:
            return f"{row.lam:g}"
        if pd.isna(row.mean):
            return "failed"
        text = f"best: {number(row.mean, 4)}" if row.rank == 1 and row.gap == 0 else view.gap(row)
        return or_failed(text, row) + " *" * (row.rank == 1 and view.spec["replications"] > 1)

    note = f"How far each is behind the best, ± the standard error of the paired difference. {TIES}"
    for loss, own in by_measure(rows, "loss"):
        yield wide(f"Ranking by {loss}{view.at_focus}", own, cell, "ranking.csv", note, MOST_COLUMNS)


def _of_leaders(view: View, name: str) -> pd.DataFrame:
    rows = view.focused(name)
    places = rows["estimator"].map({name: place for place, name in enumerate(view.leaders)})
    return rows.assign(place=places).dropna(subset="place").sort_values("place", kind="stable")


def _graph_sizes(view: View, graphs: Graphs) -> Table:
    overlap = graphs.rows.set_index(["estimator", "scenario"])["overlap"]
    ends = set(graphs.choices.dropna(subset="grid_end")["estimator"])
    rows = graphs.rows[graphs.rows["scenario"] == CLEAN]
    rows = rows.assign(
        chosen=[
            listed(graphs.chosen_by(name)) + (" (grid end)" if name in ends else "")
            for name in rows["estimator"]
        ]
    )

    def overlap_in(scenario: str) -> Cell:
        return lambda row: f"{overlap[row.estimator, scenario]:.2f}".replace("nan", "")

    cells: dict[str, Cell] = {
        "edges": lambda row: f"{row.edges:,.0f}".replace("nan", ""),
        "trusted": lambda row: f"{graphs.trusted[row.estimator]:,}",
        **{scenario: overlap_in(scenario) for scenario in view.main_scenarios},
    }
    note = (
        "Likelihood is that of held-out rows. Edges are those of the fit to the whole file or model. The "
        "last columns give the overlap of a replicate's graph with it: edges in both over edges in either."
    )
    keys = ["estimator", *["chosen"] * len(graphs.choices[:1])]
    return long(f"Graphs and the choice of lam{view.at_focus}", rows, keys, cells, "graphs.csv", note)


def _trusted_edges(view: View, graphs: Graphs) -> Table:
    cells: dict[str, Cell] = {
        "partial correlation": lambda row: number(row.partial_correlation, 2),
        "selected, clean": lambda row: percent(row.frequency),
        "at worst, contaminated": lambda row: "" if pd.isna(row.worst) else percent(row.worst),
        "p-value": lambda row: number(row.p_value, 2) if row.p_value else "< 1e-300",
    }
    rows, title = graphs.edges[graphs.edges["trusted"]], f"Trusted edges of {graphs.featured}"
    if rows.empty:
        rows, title = graphs.edges.head(30), f"The steadiest edges of {graphs.featured}, none of them trusted"
    return long(title, rows, ["source", "target"], cells, "edges.csv", trust_rule(view, graphs))
