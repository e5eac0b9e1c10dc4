"""The first screen: what to use, how sure that is, and what could go wrong."""

from collections.abc import Iterator
from math import isnan
from typing import NamedTuple

import pandas as pd

from covstab.measures.ranking import CONFIDENCE
from covstab.report.formats import exact_percent
from covstab.report.names import CLEAN
from covstab.report.standings import Standings, clearly_better
from covstab.report.text import network, portfolio, stability
from covstab.report.text.parts import Remark
from covstab.report.view import TableRow, View
from covstab.text import listed

RESULT, SURENESS, DANGER = "What it gives", "How sure", "What could go wrong"


class Answer(NamedTuple):
    headline: str
    remarks: list[Remark]


def answer_of(view: View, standings: Standings | None) -> Answer:
    if standings is not None:
        return _by_risk(view, standings)
    if view.has("stability") and view.most_levels:
        headline, result, sureness, danger = stability.answer(view)
        remarks = [Remark("How far", result), Remark(SURENESS, sureness), Remark(DANGER, danger)]
        return Answer(headline, [each for each in remarks if each.text])
    if edges := network.trusted_count(view):
        return Answer("The network", [Remark("Edges", edges)])
    if view.has("stability"):
        return Answer("With no contamination, nothing moves", [])
    return Answer("This result compares no estimators", [])


def _by_risk(view: View, standings: Standings) -> Answer:
    valued = [each for each in standings.order if not isnan(standings.score(each).mean)]
    if not valued:
        return Answer(f"No estimator has a {standings.noun}{view.at_focus}", [])
    first = valued[0]
    name = view.names.estimators[first]
    if not standings.can_compare:
        headline = f"The {standings.noun} of {name}"
    elif view.recommendation is None:
        headline = f"First on clean data: {name}"
    else:
        headline = f"Use {name}"
    remarks = [
        Remark(RESULT, _result(view, standings, first)),
        Remark(SURENESS, _sureness(view, standings)),
        Remark(DANGER, _danger(view, standings, first)),
        next(_afterthoughts(view, standings), Remark("", "")),
    ]
    return Answer(headline, [each for each in remarks if each.text])


def _result(view: View, standings: Standings, estimator: str) -> str:
    score = standings.score(estimator)
    value = standings.show_with_error(score, standings.unit)
    if standings.is_volatility:
        text = f"On returns that it had not seen{view.at_focus}, its portfolio had a volatility of {value}"
    else:
        text = f"On clean data{view.at_focus}, its {standings.noun} is {value}"
    return f"{text}{_baseline(view, standings, estimator)}{_median(standings, score)}."


def _baseline(view: View, standings: Standings, estimator: str) -> str:
    """What the reader would have had with no thought."""
    kind = "equal_weight" if standings.is_volatility else "sample"
    for other in view.estimators:
        is_baseline = view.parameter("estimators", other, "kind") == kind
        if is_baseline and other != estimator and not isnan((score := standings.score(other)).mean):
            value = standings.show_with_error(score, interval=False)
            return f", against {value} for {view.names.estimators[other]}"
    return ""


def _median(standings: Standings, score: TableRow) -> str:
    if not score.heavy_tail or isnan(score.median):
        return ""
    extremes = "turbulent periods" if standings.is_volatility else "extreme replicates"
    return f"; a few {extremes} weigh on its mean, and its median is {standings.show(score.median)}"


def _sureness(view: View, standings: Standings) -> str:
    if standings.better is None:
        return "This loss has no better or worse, so it ranks nothing."
    if len(standings.order) == 1:
        return "It is the only estimator in this study."
    if not standings.can_compare:
        return "One replicate cannot tell the estimators apart."
    if view.recommendation is not None:
        return _sureness_of_choice(view, standings, view.recommendation.facts)
    tied = [view.names.estimators[each] for each in standings.best(CLEAN) if each != standings.order[0]]
    return f"It is tied with {listed(tied, 3)}." if tied else "No other estimator is tied with it."


def _sureness_of_choice(view: View, standings: Standings, facts: pd.Series) -> str:
    names = view.names.estimators
    if facts["sureness"] == "clear":
        return (
            f"A clear choice: at {exact_percent(CONFIDENCE)} confidence it is the best of the "
            f"{facts['candidates']:,} on clean data, and next comes {names[facts['runner_up']]}."
        )
    tie = "the estimators are all tied on clean data"
    if facts["tied"] < facts["candidates"]:
        tie = f"{facts['tied']:,} of the {facts['candidates']:,} estimators are tied on clean data"
    if facts["sureness"] == "safest":
        return f"The safest of a tie: {tie}, and of those it clearly copes best with bad data."
    rows = standings.candidates
    as_good = listed(
        (names[each] for each in rows.loc[rows["as_good"] & ~rows["recommended"], "estimator"]), 3
    )
    if not view.strongest:
        return f"A close call: {as_good} may be just as good."
    return f"A close call: {tie}, and {as_good} may be just as good with bad data too."


def _danger(view: View, standings: Standings, estimator: str) -> str:
    if not view.strongest:
        return f"No contamination was tried, so this says nothing about bad data{_dissent(view, standings)}."
    scenario = standings.worst_scenario(estimator)
    if scenario == CLEAN:
        return f"None of the faults tried made its {standings.noun} worse: {listed(view.strongest)}."
    score = standings.score(estimator, scenario)
    if standings.better and len(view.strongest) > 1:
        text = f"Of {len(view.strongest):,} kinds of fault tried, the worst for it is {scenario}: it then"
    else:
        text = f"With {scenario}, it"
    if isnan(score.mean):
        return f"{text} fails in every replicate."
    value = standings.show_with_error(score, standings.unit, interval=False)
    if standings.is_volatility:  # Its turbulent periods have been remarked on.
        is_unchanged = standings.show(score.mean) == standings.show(standings.score(estimator).mean)
        text += f" {'keeps' if is_unchanged else 'has'} a volatility of {value}"
    else:
        text += f" scores {value}{_median(standings, score)}"
    if score.failed:
        text += f"; it fails in {score.failed:,} of {score.replications:,} replicates"
    if better := clearly_better(standings.ranking[standings.ranking["scenario"] == scenario], estimator):
        its_value = standings.show_with_error(
            standings.score(better, scenario), standings.unit, interval=False
        )
        if its_value != value:
            text += f"; there {view.names.estimators[better]} does better, at {its_value}"
    return f"{text}."


def _dissent(view: View, standings: Standings) -> str:
    """Another loss by which the first estimator is clearly not the best."""
    if not standings.can_compare:
        return ""
    for loss, rows in view.focused("ranking").groupby("loss", sort=False):
        if loss != standings.loss and (better := clearly_better(rows, standings.order[0])):
            return f"; and by the {view.names.losses[loss]}, {view.names.estimators[better]} does better"
    return ""


def _afterthoughts(view: View, standings: Standings) -> Iterator[Remark]:
    """What else the reader came for, the most pressing first. There is room for one."""
    if standings.can_compare and view.recommendation and len(view.cells) > 1:
        yield Remark("Elsewhere", _choices_elsewhere(view))
    if view.holds_portfolios:
        yield Remark("What to expect", portfolio.forecast(view))
    yield Remark("The network", network.trusted_count(view))


def _choices_elsewhere(view: View) -> str:
    cells = view.table("recommendation").groupby("estimator", sort=False)["cell"]
    if cells.ngroups == 1:
        return f"It is the choice {view.where(view.table('recommendation')['cell'])}."
    commonest = cells.size().nlargest(3).index
    choices = [f"{view.names.estimators[each]} {view.where(cells.get_group(each))}" for each in commonest]
    if cells.ngroups > len(commonest):
        choices.append("others in the rest")
    return f"The choice depends on the setting: {'; '.join(choices)}."
