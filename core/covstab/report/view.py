"""A result as the report sees it: its tables under short, printable names, and what the study varies."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import pandas as pd

from covstab.lazy import lazy
from covstab.report.names import EstimatorNames
from covstab.report.words import distinct, measured
from covstab.text import listed

if TYPE_CHECKING:
    from covstab.results.archive import Archive

CELL = ["model", "dim", "n"]
CLEAN = "clean"
MOST_CONTAMINATIONS = 4
_SHARES = ("outlier_cells", "outlier_rows", "heavy_tails", "mixture")


class View:
    """A setting is a model at one dim and n. A scenario is `clean`, or a contamination at one level."""

    def __init__(self, result: "Archive") -> None:
        self.result = result
        self.spec = result.spec
        self.has_graphs = "graphs" in result.tables and not result.graphs.empty
        tables = (result.table(name) for name in ("risk", "stability", "graphs") if name in result.tables)
        self._keys = next((table for table in tables if len(table)), result.risk)
        self.names = EstimatorNames(self._keys["estimator"].unique().tolist())
        self._tables: dict[str, tuple[pd.DataFrame, pd.DataFrame]] = {}

    def table(self, name: str, repeat_clean: bool = False) -> pd.DataFrame:
        """With `setting`, `series` and `scenario`. Every contamination repeats the clean rows at level 0."""
        if name not in self._tables:
            rows = self._labelled(self.result.table(name))
            self._tables[name] = (rows[~rows["repeat"]] if "repeat" in rows else rows, rows)
        return self._tables[name][repeat_clean]

    def _labelled(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.merge(self.cells, on=CELL, how="left")
        short = {"model": self._models, "estimator": self.names.short}
        if "level" in rows:
            rows = rows.merge(self.scenarios, on=["contamination", "level"], how="left")
            short["contamination"] = self._contaminations
        if "statistic" in rows:  # Weights have no units, so this much is rounding.
            still = rows["statistic"].str.startswith("portfolio_weights") & (rows["distance"] < 1e-12)
            rows.loc[still, ["distance", "se", "lower", "lower_se", "slope"]] = 0.0
        return rows.assign(**{column: rows[column].map(names) for column, names in short.items()})

    @lazy
    def cells(self) -> pd.DataFrame:
        """`setting` names a cell by what varies. `series` names the cells that differ in n alone."""
        cells = self._keys[CELL].drop_duplicates().reset_index(drop=True)
        follows_n = cells.groupby(["model", "n"])["dim"].transform("size").eq(1)
        follows_n &= cells.groupby("model")["dim"].transform("nunique").gt(1)
        parts = {
            "model": cells["model"].map(self._models).astype(str),
            "dim": "dim = " + cells["dim"].astype(str),
            "n": "n = " + cells["n"].astype(str),
        }
        varying = {key: part for key, part in parts.items() if cells[key].nunique() > 1}
        fixed_dim = {"dim": parts["dim"].mask(follows_n, "")} if "dim" in varying else {}
        blank = [""] * len(cells)
        for column, own in (("setting", varying), ("series", varying | fixed_dim | {"n": blank})):
            cells[column] = [
                ", ".join(filter(None, words)) for words in zip(blank, *own.values(), strict=True)
            ]
        return cells.astype({"setting": str, "series": str})

    @lazy
    def scenarios(self) -> pd.DataFrame:
        scenarios = self._keys[["contamination", "level"]].drop_duplicates().reset_index(drop=True)
        shares = tuple(
            each["name"] or each["kind"] for each in self.spec["contaminations"] if each["kind"] in _SHARES
        )

        def describe(label: str, level: float) -> str:
            name = self._contaminations[label]
            if level == 0:
                return CLEAN
            return (
                f"{100 * level:.10g}% {name}" if label.startswith(shares) else f"{name} at level {level:.10g}"
            )

        scenarios["scenario"] = pd.Series([describe(*each) for each in scenarios.to_numpy()], dtype=str)
        scenarios["repeat"] = scenarios["scenario"].duplicated()
        return scenarios

    @lazy
    def worst(self) -> list[str]:
        """The highest level of each of the first few contaminations."""
        last = self.scenarios.groupby("contamination", sort=False)["scenario"].last()
        return [scenario for scenario in last if scenario != CLEAN][:MOST_CONTAMINATIONS]

    @property
    def main_scenarios(self) -> list[str]:
        return [CLEAN, *self.worst]

    @lazy
    def focus(self) -> str:
        """The setting that stands for the others where there is room for one: the first model's largest."""
        first = self.cells[self.cells["model"] == self.cells["model"].iloc[0]]
        return first.sort_values(["dim", "n"])["setting"].iloc[-1]

    @property
    def at_focus(self) -> str:
        return f" ({self.focus})" if self.focus else ""

    def focused(self, name: str) -> pd.DataFrame:
        """The rows of the focus, in the main scenarios."""
        rows = self.table(name)
        rows = rows[rows["setting"] == self.focus]
        return rows[rows["scenario"].isin(self.main_scenarios)] if "scenario" in rows else rows

    @lazy
    def losses(self) -> dict[str, Any]:
        return {
            label: SimpleNamespace(**fields) for label, fields in self.result.components["losses"].items()
        }

    @property
    def ranked_losses(self) -> list[str]:
        """The first is the one that decides, where one has to."""
        return (
            [] if self.result.ranking.empty else [name for name, loss in self.losses.items() if loss.better]
        )

    @lazy
    def leaders(self) -> list[str]:
        """The estimators in order of merit on clean data, with each `lam` path cut to its best members."""
        if not self.ranked_losses:
            return list(self.names.family)
        rows = self.focused("ranking")
        rows = rows[rows["loss"] == self.ranked_losses[0]]
        clean = rows.loc[rows["scenario"] == CLEAN, "estimator"]
        winners = rows.drop_duplicates("scenario")["estimator"]
        return clean[~clean.map(self.names.family).duplicated() | clean.isin(winners)].tolist()

    def gap(self, row: Any) -> str:
        """How far a row of the ranking is behind the best: as a share of its loss, where 0 is perfect."""
        best = row.mean - row.gap
        if self.losses[row.loss].better == "higher" or not best > 0:
            return measured(row.gap, row.gap_se)
        return measured(100 * row.gap / best, 100 * row.gap_se / best).replace(" ±", "% ±") + "%"

    def where(self, settings: pd.Series) -> str:
        """Some of the settings in words, by their model, dim or n if that tells them from the rest."""
        own = self.cells["setting"].isin(settings)
        if own.all():
            return {1: "", 2: "in both settings"}.get(len(own), f"in all {len(own):,} settings")
        for key in CELL:
            values = self.cells.loc[own, key].unique()
            if len(values) <= 3 and own.equals(self.cells[key].isin(values)):
                return (
                    f"for {listed(map(self._models.get, values))}"
                    if key == "model"
                    else f"at {key} = {listed(values)}"
                )
        return f"in {own.sum():,} of {len(own):,} settings"

    @lazy
    def _models(self) -> dict[str, str]:
        return distinct({label: label for label in self._keys["model"].unique()})

    @lazy
    def _contaminations(self) -> dict[str, str]:
        return distinct({label: label for label in self._keys["contamination"].unique()})
