"""Which edges the picture of a network shows."""

import pandas as pd

from covstab.report.figures.chart import Network
from covstab.report.formats import counted
from covstab.report.view import View

MOST_EDGES = 150
MOST_LONE_VARIABLES = 12
KEY = "Solid lines are positive partial correlations, dashed ones negative, and thicker ones stronger."


def trusted_network(view: View) -> Network:
    pairs, variables = view.focused("network"), view.focused("strengths")
    trusted = pairs[pairs["trusted"]]
    lone = variables.loc[variables["trusted_edges"] == 0, "variable"].tolist()
    caption = _caption(trusted, "trusted edge")
    if len(lone) > MOST_LONE_VARIABLES:
        caption += f" The {len(lone):,} variables with no such edge are left out."
        lone = []
    return Network(f"The network{view.at_focus}", caption, trusted.head(MOST_EDGES), lone)


def selected_network(view: View) -> Network:
    """For format 1, which has no test that holds: the graph that EBIC chose, or else the first."""
    edges, choices = view.focused("edges"), view.focused("selection")
    labels = [*choices.loc[choices["method"] == "ebic", "estimator"], *edges["estimator"], *view.estimators]
    edges = edges[(edges["estimator"] == labels[0]) & (edges["partial_correlation"].abs() > 0)]
    edges = edges.drop_duplicates(["source", "target"])
    edges = edges.sort_values("partial_correlation", key=abs, ascending=False)
    caption = f"{_caption(edges, 'edge')} They were selected, and some may be false."
    return Network(
        f"The graph of {view.names.estimators[labels[0]]}{view.at_focus}", caption, edges.head(MOST_EDGES)
    )


def _caption(edges: pd.DataFrame, noun: str) -> str:
    if len(edges) > MOST_EDGES:
        return f"The {MOST_EDGES} strongest of {counted(len(edges), noun)}. {KEY}"
    return f"{counted(len(edges), noun)}. {KEY}" if len(edges) else ""
