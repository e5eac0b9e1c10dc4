"""The graphs that a study selected, and the one that the report features."""

import numpy as np
import pandas as pd

from covstab.lazy import lazy
from covstab.report.view import CELL, View

METHODS = {"likelihood": "likelihood", "ebic": "EBIC", "stars": "StARS"}


class Graphs:
    """Those of the focus whose edges are listed: each choice of `lam`, and each estimator with no path."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.choices = view.focused("selection")
        self.choices = self.choices.assign(
            method=self.choices["method"].map(METHODS),
            family=self.choices["estimator"].map(view.names.family),
        )
        alone = [name for name, family in view.names.family.items() if family not in view.names.paths]
        rows = view.focused("graphs")
        self.rows = rows[rows["estimator"].isin([*self.choices["estimator"], *alone])]

    @lazy
    def _edges(self) -> pd.DataFrame:
        """One row for each edge of each graph, with its `worst` frequency under any contamination."""
        view, rows = self._view, self._view.result.edges
        cell = view.cells[view.cells["setting"] == view.focus].iloc[0]
        rows = rows[np.logical_and.reduce([rows[key] == cell[key] for key in CELL])]
        keys = ["estimator", "source", "target"]
        rows = rows.assign(worst=rows.groupby(keys)["contaminated_frequency"].transform("min"))
        rows = rows.drop_duplicates(keys)
        return rows.assign(estimator=rows["estimator"].map(view.names.short))

    @lazy
    def trusted(self) -> pd.Series:
        """How many edges of each graph are trusted."""
        counts = self._edges.groupby("estimator")["trusted"].sum()
        return counts.reindex(self.rows["estimator"].unique(), fill_value=0)

    @lazy
    def featured(self) -> str:
        """The one with the most trusted edges. A chosen `lam` goes first, as MTP2 sees no negative edge."""
        chosen = self.trusted[self.trusted.index.isin(self.choices["estimator"])]
        return (
            chosen if chosen.any() else self.trusted if len(self.trusted) else pd.Series({"": 0})
        ).idxmax()

    @lazy
    def edges(self) -> pd.DataFrame:
        """Of the featured graph: the trusted by strength, then the rest by how often they are selected."""
        rows = self._edges[self._edges["estimator"] == self.featured]
        steadiness = np.where(rows["trusted"], 2, np.fmin(rows["frequency"], rows["worst"]))
        return rows.iloc[np.lexsort((-rows["partial_correlation"].abs(), -steadiness))]

    def chosen_by(self, estimator: str) -> list[str]:
        return self.choices.loc[self.choices["estimator"] == estimator, "method"].tolist()
