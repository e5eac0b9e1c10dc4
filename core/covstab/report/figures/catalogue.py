"""Which figures a result has. Deciding is cheap, and each is worked out only when it is called for."""

from collections.abc import Callable
from functools import partial

from covstab.report.figures import curves, dots, graph
from covstab.report.figures.chart import Chart, Network
from covstab.report.standings import Standings
from covstab.report.view import View
from covstab.results.rates import SIZES, is_swept

FIGURE_NAMES = (
    *("risk", "movement", "risk-time", "network", "slopes"),
    *("risk-n", "risk-dim", "risk-level", "distance", "risk-lam", "overlap-lam"),
)
"""Every name that a figure can have. A server keeps them with old jobs, so none may go."""

Catalogue = dict[str, Callable[[], Chart | Network]]


def catalogue_of(view: View) -> Catalogue:
    figures: Catalogue = {}
    if view.has("risk"):
        figures["risk"] = lambda: dots.risks(Standings(view))
        for size in SIZES:
            if is_swept(view.cells, size):
                figures[f"risk-{size}"] = partial(curves.risk_by_size, view, size)
        if view.most_levels > 1:
            figures["risk-level"] = partial(curves.risk_by_level, view)
        if view.paths:
            figures["risk-lam"] = partial(curves.risk_by_lam, view)
    if view.has("stability") and view.most_levels:
        figures["distance"] = partial(curves.distances if view.most_levels > 1 else dots.distances, view)
        if not view.has("risk"):
            figures["movement"] = partial(dots.first_movement, view)
        if _has_worst_rows(view) and view.focused("stability")["sensitivity"].notna().any():
            figures["slopes"] = partial(dots.slopes, view)
    if view.holds_portfolios and view.recommendation and len(view.focused("periods")):
        figures["risk-time"] = partial(curves.risk_over_time, view)
    if len(view.focused("strengths")):
        figures["network"] = partial(graph.trusted_network, view)
    elif view.has("graphs") and view.archive.format == 1:
        figures["network"] = partial(graph.selected_network, view)
    if view.has("graphs") and view.paths:
        figures["overlap-lam"] = partial(curves.overlap_by_lam, view)
    return {name: figures[name] for name in sorted(figures, key=FIGURE_NAMES.index)}


def _has_worst_rows(view: View) -> bool:
    return any(each["kind"] == "worst_rows" for each in view.archive.components["contaminations"].values())
