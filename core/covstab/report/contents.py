"""Everything that the report of one result says, each part made once and only when it is asked for."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from covstab.lazy import lazy
from covstab.report import decisions, findings
from covstab.report.charts import plan_charts
from covstab.report.decision_tables import decision_tables
from covstab.report.graphs import Graphs
from covstab.report.tabulate import Table
from covstab.report.view import View
from covstab.report.words import Finding, counted
from covstab.text import plain

if TYPE_CHECKING:
    from covstab.report.canvas import Picture
    from covstab.results.archive import Archive

NETWORK = "network"
MOST_EDGES = 400
FILLED_TO = (60, 180)
"""Other edges fill the picture up to one for each variable, within this range."""


class Illustration(NamedTuple):
    title: str
    caption: str
    svg: str


class Contents:
    def __init__(self, result: "Archive") -> None:
        self.view = view = View(result)
        self.title = plain(view.spec["title"] or "A covstab study")
        self._charts = plan_charts(view) if len(view.cells) else {}
        self.figure_names = [*[NETWORK] * view.has_graphs, *self._charts]
        self._illustrations: dict[str, Illustration] = {}

    @lazy
    def graphs(self) -> Graphs:
        return Graphs(self.view)

    @lazy
    def findings(self) -> dict[str, list[Finding]]:
        """By topic. Trouble with the data comes first, since it qualifies the rest."""
        view = self.view
        if view.cells.empty:
            return {"Results": [Finding("Results", "This study has no rows.")]}
        data = [*findings.data(view), *decisions.scope(view)]
        found = [
            *(data if any(each.warning for each in data) else []),
            *findings.verdict(view),
            *findings.accuracy(view),
            *decisions.portfolio(view),
            *findings.contamination(view),
            *findings.stability(view),
            *(decisions.penalties(view, self.graphs) if view.has_graphs else ()),
            *(decisions.edges(view, self.graphs) if view.has_graphs else ()),
            *decisions.remedy(view),
            *(decisions.remedy_for_edges(view, self.graphs) if view.has_graphs else ()),
            *findings.rates(view),
            *findings.failures(view),
            *data,
        ]
        by_topic: dict[str, list[Finding]] = {}
        for each in dict.fromkeys(found):
            by_topic.setdefault(each.topic, []).append(each)
        return by_topic or {"Results": [Finding("Results", "With no contamination, every distance is 0.")]}

    @lazy
    def decision_tables(self) -> list[Table]:
        return decision_tables(self.view, self.graphs) if self.view.has_graphs else []

    def figure(self, name: str) -> tuple[str, str, "Picture"]:
        """A new figure, with its title and caption."""
        from covstab.report.canvas import styled

        with styled():
            if name == NETWORK:
                return self._network()
            from covstab.report.drawing import draw

            chart = self._charts[name]()
            return chart.title, chart.caption, draw(chart)

    def illustration(self, name: str) -> Illustration:
        if name not in self._illustrations:
            title, caption, figure = self.figure(name)
            self._illustrations[name] = Illustration(title, caption, figure._repr_svg_())
        return self._illustrations[name]

    def _network(self) -> tuple[str, str, "Picture"]:
        from covstab.report.network import draw_network

        edges = self.graphs.edges
        trusted = int(edges["trusted"].sum())
        if trusted:
            variables = edges[["source", "target"]][:trusted].to_numpy().ravel()
            edges = edges[edges["source"].isin(variables) | edges["target"].isin(variables)]
        filled = np.clip(edges["dim"].max() if len(edges) else 0, *FILLED_TO)
        drawn = edges.head(min(max(trusted, filled), MOST_EDGES))
        caption = counted(trusted, "trusted edge")
        if len(drawn) < trusted:
            caption = f"The {len(drawn)} strongest of {caption}"
        elif len(drawn) > trusted:
            whose = " of their variables" if trusted else ""
            caption += f", and the {len(drawn) - trusted} steadiest other edges{whose}"
        caption += (
            ". Width shows the partial correlation. Variables with none of these edges are left out, and so "
            "are names that find no room; edges.csv has them all."
        )
        return f"The network of {self.graphs.featured}{self.view.at_focus}", caption, draw_network(drawn)
