"""What a study of a user's file means for a portfolio or a network, in sentences."""

from collections.abc import Iterator

from covstab.measures.evidence import FALSE_EDGE_CHANCE
from covstab.report.findings import under
from covstab.report.graphs import Graphs
from covstab.report.view import CLEAN, View
from covstab.report.words import LONGEST_NAME, Finding, counted, number, percent
from covstab.text import listed, plain

MOST_PATHS = 4
# By the rank scatter's worst and best outcome under a contamination: it wins (1), ties (0) or loses (-1).
_VERDICTS = {
    (1, 1): "is a remedy",
    (0, 0): "makes no clear difference under contamination",
    (-1, 0): "is no remedy",
    (-1, -1): "is no remedy",
}


def scope(view: View) -> Iterator[Finding]:
    if any(model["kind"] in ("holdout", "bootstrap") for model in view.spec["models"]):
        text = "Replicates reuse the file's rows, so errors, ties and frequencies are conditional on it."
        if view.has_graphs and view.names.paths and view.ranked_losses:
            text += " A path's best lam is picked on the rows that score it, which flatters it a little."
        yield Finding("Data", text)


def portfolio(view: View) -> Iterator[Finding]:
    rows = view.focused("ranking").dropna(subset="mean")
    rows = rows[(rows["loss"] == "portfolio_variance") & (rows["scenario"] == CLEAN)]
    if rows.empty:
        return
    best = next(rows.itertuples())
    show = "{:.2%}".format if any(file["values"] == "prices" for file in view.result.data) else number
    for equal in rows[rows["estimator"] == "equal_weight"].itertuples():
        if equal.rank > 1 and equal.gap > 0:
            text = (
                f"On new rows{view.at_focus} the portfolio of {best.estimator} has "
                f"{percent(equal.gap / equal.mean)} less variance than equal weights: a standard deviation "
                f"of {show(best.mean**0.5)} a row, against {show(equal.mean**0.5)}."
            )
        else:
            text = f"No estimator's portfolio has clearly less variance than equal weights{view.at_focus}."
        yield Finding("Portfolio", text)
    risk = view.focused("risk").dropna(subset="mean")
    ratios = risk[(risk["loss"] == "risk_ratio") & (risk["estimator"] == best.estimator)]
    if len(ratios):
        values = listed((f"{row.mean:.2f} {under(row.scenario)}" for row in ratios.itertuples()), 5)
        text = f"Realised over predicted risk, for {best.estimator}, averages {values}."
        yield Finding("Portfolio", f"{text} Above 1, the estimate understates the risk.")


def remedy(view: View) -> Iterator[Finding]:
    """Compares the best estimator that uses the rank scatter with the best that does not."""
    if not (view.worst and view.ranked_losses and view.names.rank_based) or view.spec["replications"] == 1:
        return
    loss, rows = view.ranked_losses[0], view.focused("ranking").dropna(subset="mean")
    rows = rows[rows["loss"] == loss].assign(robust=rows["estimator"].isin(view.names.rank_based))
    outcomes, wins = {}, []
    for scenario, own in rows.drop_duplicates(["scenario", "robust"]).groupby("scenario", sort=False):
        if len(own) == 2:
            first, second = own.itertuples()
            win = 0 if second.rank == first.rank else 1 if first.robust else -1
            margin = f" by {view.gap(second)}" if second.gap > 0 else ""
            loser = "without" if first.robust else "with"
            outcomes[scenario] = f"the one {loser} it loses{margin}" if win else "they are tied"
            wins += [win] * (scenario != CLEAN)
    if wins:
        verdict = _VERDICTS.get((min(wins), max(wins)), "is a partial remedy")
        details = "; ".join(f"{under(scenario)} {outcome}" for scenario, outcome in outcomes.items())
        text = f"By {loss}{view.at_focus} the rank scatter {verdict}."
        yield Finding("Remedy", f"{text} Of the best fits with and without it, {details}.")


def penalties(view: View, graphs: Graphs) -> Iterator[Finding]:
    for family in graphs.choices["family"].unique()[:MOST_PATHS]:
        rows = graphs.choices[graphs.choices["family"] == family]
        picks = listed(
            f"{row.method} picks {row.lam:g}"
            + (f" ({counted(int(row.edges), 'edge')})" if row.edges >= 0 else "")
            for row in rows.itertuples()
        )
        ends = [f"{listed(own['method'])} at the {end} lam" for end, own in rows.groupby("grid_end")]
        flag = f" At an end of the grid, so a better lam may lie beyond: {'; '.join(ends)}." if ends else ""
        yield Finding("Choice of lam", f"For {family}{view.at_focus}, {picks}.{flag}", bool(ends))


def trust_rule(view: View, graphs: Graphs) -> str:
    return f"A trusted edge is significant at {percent(FALSE_EDGE_CHANCE)} after Bonferroni's correction."


def edges(view: View, graphs: Graphs) -> Iterator[Finding]:
    if not graphs.featured:
        return
    trusted = graphs.edges[graphs.edges["trusted"]]
    if trusted.empty:
        yield Finding("Edges", f"No edge can be trusted{view.at_focus}. {trust_rule(view, graphs)}", True)
    else:
        methods = listed(graphs.chosen_by(graphs.featured))
        pairs = (
            f"{plain(row.source, LONGEST_NAME)} ~ {plain(row.target, LONGEST_NAME)}"
            for row in trusted.head(3).itertuples()
        )
        text = f"{graphs.featured}{f', the choice of {methods},' if methods else ''} has "
        text += f"{counted(len(trusted), 'trusted edge')}{view.at_focus}, led by {listed(pairs)}."
        yield Finding("Edges", f"{text} {trust_rule(view, graphs)}")
    rows = view.focused("graphs").dropna(subset="overlap")
    if len(own := rows[rows["estimator"] == graphs.featured]):
        values = listed((f"{row.overlap:.2f} {under(row.scenario)}" for row in own.itertuples()), 5)
        text = f"The edge overlap of a replicate with the whole fit of {graphs.featured} is {values}."
        yield Finding("Edges", text)


def remedy_for_edges(view: View, graphs: Graphs) -> Iterator[Finding]:
    """Compares the featured graph with that of the same estimator on the other scatter."""
    rows = view.focused("graphs").dropna(subset="overlap")
    least = rows[rows["scenario"] != CLEAN].groupby("estimator")["overlap"].min()
    if graphs.featured in least and (twin := view.names.twin(graphs.featured)) in least:
        usual, robust = sorted([graphs.featured, str(twin)], key=view.names.rank_based.__contains__)
        text = (
            f"For the edges of {usual}, the rank scatter takes the overlap under the worst contamination "
            f"from {least[usual]:.2f} to {least[robust]:.2f}."
        )
        yield Finding("Remedy", text)
