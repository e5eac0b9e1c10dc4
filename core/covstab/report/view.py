"""A result as the report sees it: its tables with words for their keys, and what the study varies."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from covstab.lazy import lazy
from covstab.report.formats import spread
from covstab.report.names import CLEAN, Names, distinct, short
from covstab.results.archive import Archive
from covstab.results.rates import rates_of
from covstab.results.recommendation import Recommendation, recommendation_of
from covstab.results.schemas import SCHEMAS
from covstab.text import listed

TableRow = Any
"""A row of a table, with its columns as attributes."""

CELL = ["model", "dim", "n"]
MOST_CONTAMINATIONS = 4


class View:
    """A cell is a model at one dim and n. A scenario is clean data, or a contamination at one level."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.names = Names(archive.components)
        self._tables: dict[str, pd.DataFrame] = {}

    def has(self, table: str) -> bool:
        return table in self.archive.tables and self.archive.count_rows(table) > 0

    def stored(self, table: str) -> pd.DataFrame:
        """With every column of today's schema, whichever the result has."""
        if table not in self.archive.tables:
            return SCHEMAS[table].empty_table().to_pandas()
        rows = self.archive.table(table)
        absent = [column for column in SCHEMAS[table].names if column not in rows]
        return rows.assign(**{column: False if column == "heavy_tail" else float("nan") for column in absent})

    def table(self, table: str, repeat_clean: bool = False) -> pd.DataFrame:
        """With `cell` and `scenario` in words. As stored, each contamination repeats the clean rows."""
        if table not in self._tables:
            rows = self.stored(table).merge(self.cells, on=CELL, how="left")
            if "level" in rows:
                rows = rows.merge(self.scenarios, on=["contamination", "level"], how="left")
            self._tables[table] = rows
        rows = self._tables[table]
        return rows if repeat_clean or "repeat" not in rows else rows[rows["repeat"].ne(True)]

    def focused(self, table: str) -> pd.DataFrame:
        rows = self.table(table)
        return rows[rows["cell"] == self.focus]

    @lazy
    def cells(self) -> pd.DataFrame:
        cells = self._distinct_keys(CELL, "risk", "stability", "graphs", "strengths")
        return cells.assign(cell=pd.Series(distinct(_name_cells(cells, cells)), dtype=str))

    def name_cells(self, rows: pd.DataFrame) -> list[str]:
        """By those of model, dim and n that the study varies and the row gives."""
        return _name_cells(rows, self.cells)

    @lazy
    def scenarios(self) -> pd.DataFrame:
        scenarios = self._distinct_keys(["contamination", "level"], "risk", "stability", "graphs", "survival")
        words = pd.Series([self.names.scenario(*each) for each in scenarios.to_numpy()], dtype=str)
        spoiled = scenarios["level"] > 0
        words[spoiled] = distinct(words[spoiled].tolist())
        return scenarios.assign(scenario=words, repeat=words.duplicated())

    def scenario(self, contamination: str, level: float) -> str:
        if level == 0:
            return CLEAN
        rows = self.scenarios
        return rows.loc[(rows["contamination"] == contamination) & (rows["level"] == level), "scenario"].iloc[
            0
        ]

    @lazy
    def strongest(self) -> list[str]:
        """The scenario with the highest level of each contamination."""
        spoiled = self.scenarios[self.scenarios["level"] > 0]
        highest = spoiled.groupby("contamination", sort=False)["level"].idxmax()
        return spoiled.loc[highest, "scenario"].tolist()

    @property
    def main_scenarios(self) -> list[str]:
        return [CLEAN, *self.strongest[:MOST_CONTAMINATIONS]]

    @lazy
    def most_levels(self) -> int:
        """Of any one contamination, 0 aside."""
        spoiled = self.scenarios[self.scenarios["level"] > 0]
        return max(spoiled["contamination"].value_counts(), default=0)

    @lazy
    def recommendation(self) -> Recommendation | None:
        return recommendation_of(self.archive) if self.has("recommendation") else None

    @lazy
    def focus(self) -> str:
        """The cell that stands for the others: the recommendation's, or else the first model's largest."""
        cells = self.cells
        if cells.empty:
            return ""
        if self.recommendation is not None:
            return cells.loc[(cells[CELL] == self.recommendation.facts[CELL]).all(axis=1), "cell"].iloc[0]
        first_model = cells[cells["model"] == cells["model"].iloc[0]]
        return first_model.sort_values(["dim", "n"])["cell"].iloc[-1]

    @property
    def at_focus(self) -> str:
        return f" ({self.focus})" if self.focus else ""

    def where(self, cells: Iterable[str]) -> str:
        """Some of the cells in words, by their model, dim or n if that tells them from the rest."""
        chosen = self.cells["cell"].isin(cells)
        if chosen.all():
            return f"in all {len(chosen):,} settings" if len(chosen) > 2 else "in both settings"
        for key in CELL:
            values = self.cells.loc[chosen, key].unique()
            most = 1 if key == "model" else 3  # A model's label is long.
            if len(values) <= most and chosen.equals(self.cells[key].isin(values)):
                return (
                    f"for {listed(map(short, values))}" if key == "model" else f"at {key} = {listed(values)}"
                )
        return f"in {chosen.sum():,} of {len(chosen):,} settings"

    @lazy
    def estimators(self) -> list[str]:
        return self._distinct_keys(["estimator"], "risk", "stability", "graphs")["estimator"].tolist()

    def some_estimators(self, most: int) -> list[str]:
        """In the order of the spec: the recommended one, and others from across the list."""
        chosen = [self.recommendation.estimator] if self.recommendation else []
        others = [label for label in self.estimators if label not in chosen]
        kept = {*chosen, *spread(others, most - len(chosen))}
        return [label for label in self.estimators if label in kept]

    def parameter(self, field: str, label: str, name: str) -> Any:
        """Such as `parameter("estimators", label, "lam")`. None where there is none."""
        return self.archive.components[field].get(label, {}).get(name)

    @lazy
    def paths(self) -> list[list[str]]:
        """Groups of three or more estimators that differ in a fixed `lam` alone."""
        groups = defaultdict(list)
        for label, fields in self.archive.components["estimators"].items():
            if isinstance(fields.get("lam"), int | float):
                others = {name: value for name, value in fields.items() if name not in ("lam", "name")}
                groups[repr(others)].append(label)
        return [labels for labels in groups.values() if len(labels) > 2]

    @lazy
    def rates(self) -> pd.DataFrame:
        return rates_of(self.archive)

    @lazy
    def holds_portfolios(self) -> bool:
        """Whether portfolios were held over a file of prices or returns."""
        return self.has("portfolios") and any(file["values"] != "observations" for file in self.archive.data)

    def _distinct_keys(self, columns: list[str], *tables: str) -> pd.DataFrame:
        """From the first of the tables that has rows."""
        table = next(filter(self.has, tables), tables[0])
        return self.stored(table)[columns].drop_duplicates().reset_index(drop=True)


def _name_cells(rows: pd.DataFrame, cells: pd.DataFrame) -> list[str]:
    varied = [key for key in CELL if cells[key].nunique() > 1]
    names = []
    for row in rows[CELL].to_dict("records"):
        given = [key for key in varied if pd.notna(row[key])]
        names.append(
            ", ".join(short(row[key]) if key == "model" else f"{key} = {row[key]:,}" for key in given)
        )
    return names
