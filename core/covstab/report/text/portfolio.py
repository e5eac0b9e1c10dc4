"""For a file of returns: the risk over time, the weights and the trading."""

from collections.abc import Iterator

import pandas as pd

from covstab.report.formats import counted, decimals, exact_percent, percent
from covstab.report.names import CLEAN, short
from covstab.report.standings import per_period
from covstab.report.text.parts import Section, ShownColumns, bars, excerpt_of
from covstab.report.view import View

MOST_WEIGHTS = 15
_HELD = 5e-5
"""A smaller weight would be shown as 0."""


def forecast(view: View) -> str:
    if view.recommendation is None or pd.isna(view.recommendation.facts["predicted_volatility"]):
        return ""
    facts = view.recommendation.facts
    predicted = percent(facts["predicted_volatility"]) + per_period(facts["periods_per_year"])
    text = f"Its fit to {_fitted_rows(facts)} predicts {predicted}"
    if pd.notna(facts["corrected_volatility"]):
        text += f"; going by how its past predictions missed, expect {percent(facts['corrected_volatility'])}"
    if facts["corrected_low"] < facts["corrected_high"]:
        usual = f"{percent(facts['corrected_low'])} to {percent(facts['corrected_high'])}"
        text += f" (the middle 90% of those misses give {usual})"
    return f"{text}."


def sections(view: View) -> Iterator[Section]:
    if view.recommendation is None:
        return
    facts = view.recommendation.facts
    if len(view.focused("periods")):
        yield Section("Risk over time", list(_past_risk(view, facts)), figure="risk-time")
    if (weights := view.recommendation.weights) is None:
        return
    held = weights[weights.abs() >= _HELD].sort_values(key=abs, ascending=False)
    held = pd.DataFrame({"asset": held.index, "weight": held.to_numpy(), "zero": 0.0})
    columns: ShownColumns = {
        "Asset": lambda row: short(row.asset),
        "Weight": lambda row: percent(row.weight),
        "": bars(held, "zero", "weight", "weight"),
    }
    sentences = [
        f"Fitted to {_fitted_rows(facts)}, it holds {len(held):,} of the {counted(len(weights), 'asset')}.",
        _constraints(facts),
        *_turnover(view, facts),
    ]
    yield Section("The weights", sentences, excerpt=excerpt_of(held, columns, "weights.csv", MOST_WEIGHTS))


def _fitted_rows(facts: pd.Series) -> str:
    return f"the latest {facts['n']:,} returns" if facts["rows"] == facts["n"] else "the whole file"


def _past_risk(view: View, facts: pd.Series) -> Iterator[str]:
    periods = view.focused("periods")
    own = periods[(periods["estimator"] == facts["estimator"]) & (periods["loss"] == periods["loss"].iloc[0])]
    row = "" if facts["periods_per_year"] > 0 else "row "
    unit = per_period(facts["periods_per_year"])
    for worst in own.dropna(subset="volatility").nlargest(1, "volatility").itertuples():
        yield (
            f"The worst of its {counted(len(own), 'holding period')} ran from {row}{short(worst.first_row)} "
            f"to {short(worst.last_row)}, at {percent(worst.volatility)}{unit} where it had predicted "
            f"{percent(worst.predicted_volatility)}."
        )
    if pd.notna(facts["risk_ratio"]):
        yield f"On average its realised risk was {decimals(facts['risk_ratio'])} times what it had predicted."


def _constraints(facts: pd.Series) -> str:
    goal = "the least variance"
    if pd.notna(facts["target"]):
        goal += f" at a mean return of {facts['target']:.10g} a row"
    sales = "short sales allowed" if facts["short"] else "no short sales"
    cap = "no cap on a weight"
    if pd.notna(facts["max_weight"]):
        cap = f"no weight larger than {exact_percent(facts['max_weight'])}"
    return f"It is fully invested for {goal}, with {sales} and {cap}."


def _turnover(view: View, facts: pd.Series) -> Iterator[str]:
    rows = view.focused("portfolios")
    rows = rows[(rows["estimator"] == facts["estimator"]) & (rows["scenario"] == CLEAN)].head(1)
    for turnover in rows["turnover"].dropna():
        yield f"Its turnover is {percent(turnover)} at each rebalancing, counting purchases and sales."
