"""The tables of the page and of the terminal, as text of bounded size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from covstab.measures.ranking import CONFIDENCE
from covstab.report.decisions import trust_rule
from covstab.report.graphs import Graphs
from covstab.report.rates import HELD_FIXED, fit_rates, is_swept
from covstab.report.view import CELL, CLEAN, View
from covstab.report.words import LONGEST_NAME, measured, number, percent
from covstab.text import listed, plain

MOST_ROWS = 400
MOST_COLUMNS = 6
MOST_TABLES = 12
TIES = f"* best, or tied for best in a paired test at {percent(CONFIDENCE)}."

Cell = Callable[[Any], str]
_KEYS = [*CELL, "scenario", "estimator"]


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    total: int
    """Rows before the cap."""
    file: str
    """The CSV that has them all, if one does."""
    note: str = ""
    labels: int = 1
    """How many of the first columns are names and not numbers."""


def long(
    title: str, rows: pd.DataFrame, keys: Sequence[str], cells: dict[str, Cell], file: str, note: str = ""
) -> Table:
    """A line for each row. A column that is empty throughout is left out."""
    shown = list(rows.head(MOST_ROWS).itertuples())
    columns = {key: [plain(getattr(row, key), 2 * LONGEST_NAME) for row in shown] for key in keys}
    columns |= {name: texts for name, cell in cells.items() if any(texts := [cell(row) for row in shown])}
    lines = [list(line) for line in zip(*columns.values(), strict=True)]
    return Table(title, list(columns), lines, len(rows), file, note, len(keys))


def wide(title: str, rows: pd.DataFrame, cell: Cell, file: str, note: str, most_columns: int) -> Table:
    """With a column for each estimator, scenario or n: the first of them that fits."""
    keys = _varying(rows)
    order = (
        ["scenario", "estimator"]
        if set(keys) == {"scenario", "estimator"}
        else ["estimator", "scenario", "n"]
    )
    across = next(
        (key for key in order if key in keys[len(keys) < 2 :] and rows[key].nunique() <= most_columns), None
    )
    if across is None:
        return long(title, rows, keys, {"value": cell}, file, note)
    keys.remove(across)
    numbers = rows.groupby(keys, sort=False).ngroup()
    lines: dict[tuple[str, ...], dict[object, str]] = {}
    for row in rows[numbers < MOST_ROWS].itertuples():
        lines.setdefault(tuple(str(getattr(row, key)) for key in keys), {})[getattr(row, across)] = cell(row)
    columns = rows[across].unique()
    header = keys + [f"n = {each}" if across == "n" else each for each in columns]
    texts = [[*key, *(line.get(each, "") for each in columns)] for key, line in lines.items()]
    return Table(title, header, texts, int(numbers.max()) + 1, file, note, len(keys))


def _varying(rows: pd.DataFrame) -> list[str]:
    return [key for key in _KEYS if rows[key].nunique() > 1] or ["estimator"]


def _by(rows: pd.DataFrame, measure: str) -> Iterator[tuple[str, pd.DataFrame]]:
    for name in rows[measure].unique()[:MOST_TABLES]:
        yield name, rows[rows[measure] == name]


def _or_failed(text: str, row: Any) -> str:
    return "failed" if not text else f"{text} ({row.failed:,} failed)" if row.failed else text


def risks(view: View, rows: pd.DataFrame, most_columns: int = MOST_COLUMNS) -> Iterator[Table]:
    keys = ["setting", "scenario", "estimator", "loss"]
    ranking = view.table("ranking")
    first = ranking[(ranking["rank"] == 1) & (view.spec["replications"] > 1)].dropna(subset="mean")
    rows = rows.assign(best=pd.MultiIndex.from_frame(rows[keys]).isin(pd.MultiIndex.from_frame(first[keys])))

    def cell(row: Any) -> str:
        return _or_failed(measured(row.mean, row.se), row) + " *" * row.best

    for loss, own in _by(rows, "loss"):
        note = "Mean ± standard error."
        if loss in view.ranked_losses:
            note += f" {str(view.losses[loss].better).capitalize()} is better. {TIES}"
        yield wide(loss, own, cell, "risk.csv", note, most_columns)


def distances(rows: pd.DataFrame, most_columns: int = MOST_COLUMNS) -> Iterator[Table]:
    def cell(row: Any) -> str:
        return _or_failed(measured(row.distance, row.se), row)

    note = "Distance ± standard error, between its laws with and without the contamination."
    for statistic, own in _by(rows[rows["level"] > 0], "statistic"):
        yield wide(f"Movement of {statistic}", own, cell, "stability.csv", note, most_columns)


def brackets(view: View) -> Iterator[Table]:
    cells: dict[str, Cell] = {
        "distance": lambda row: _or_failed(measured(row.distance, row.se), row),
        "lower": lambda row: measured(row.lower, row.lower_se),
        "input distance": lambda row: measured(row.input_distance, row.input_se),
        "input lower": lambda row: number(row.input_lower),
        "slope": lambda row: number(row.slope),
        "bound": lambda row: number(row.bound),
    }
    rows = view.table("stability")
    note = "Each true distance lies between its lower estimate and the distance, up to their standard errors."
    for statistic, own in _by(rows[rows["level"] > 0], "statistic"):
        yield long(f"Stability of {statistic}", own, _varying(own), cells, "stability.csv", note)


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
        yield long("MTP2's gamma and proved bound", rows, [*_varying(rows), "loss"], cells, "risk.csv", note)


def failures(view: View) -> Table:
    rows = view.table("failures")
    cells: dict[str, Cell] = {
        "failed": lambda row: f"{row.failed:,}",
        "first replicate": lambda row: str(row.first_replicate),
    }
    keys = dict.fromkeys([*_varying(rows), "estimator", "measure", "reason"])
    return long("Failures", rows, list(keys), cells, "failures.csv")


def rankings(view: View) -> Iterator[Table]:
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
        return _or_failed(text, row) + " *" * (row.rank == 1 and view.spec["replications"] > 1)

    note = f"How far each is behind the best, ± the standard error of the paired difference. {TIES}"
    for loss, own in _by(rows, "loss"):
        yield wide(f"Ranking by {loss}{view.at_focus}", own, cell, "ranking.csv", note, MOST_COLUMNS)


def of_leaders(view: View, name: str) -> pd.DataFrame:
    rows = view.focused(name)
    places = rows["estimator"].map({name: place for place, name in enumerate(view.leaders)})
    return rows.assign(place=places).dropna(subset="place").sort_values("place", kind="stable")


def graph_sizes(view: View, graphs: Graphs) -> Table:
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


def trusted_edges(view: View, graphs: Graphs) -> Table:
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
