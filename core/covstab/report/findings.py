"""What any study found, in sentences."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from covstab.report.rates import HELD_FIXED, fit_rates, is_swept
from covstab.report.view import CLEAN, View
from covstab.report.words import Finding, counted, measured, number, percent
from covstab.text import listed, plain

MOST_MEASURES = 3
MOST_LINES = 6
MOST_CURVES = 12


def under(scenario: str) -> str:
    return "on clean data" if scenario == CLEAN else f"under {scenario}"


def data(view: View) -> Iterator[Finding]:
    for file in view.result.data[:MOST_LINES]:
        name, noun = plain(file["name"], 100), "return" if file["values"] == "prices" else "row"
        text = f"{name} gave {counted(file['rows'], noun)} of {counted(file['columns'], 'variable')}"
        text += f", from {file['first_date']} to {file['last_date']}." if file["first_date"] else "."
        if dropped := file["dropped_rows"]:
            share = percent(dropped / (dropped + file["rows"]))
            text += f" Rows dropped for gaps: {dropped:,}, or {share} of all."
        yield Finding("Data", text, bool(dropped))
        for finding in file["findings"]:
            yield Finding("Data", f"{name}: {plain(finding['message'])}", True)


def accuracy(view: View) -> Iterator[Finding]:
    for loss in view.ranked_losses[:MOST_MEASURES]:
        yield Finding("Accuracy", f"By {loss} on clean data, {_best(view, loss, CLEAN)}")
    risk = view.focused("risk").dropna(subset="mean")
    for loss in [loss for loss in view.losses if loss not in view.ranked_losses][:MOST_MEASURES]:
        rows = risk[(risk["loss"] == loss) & (risk["scenario"] == CLEAN)].sort_values("mean")
        if len(rows) and not (view.has_graphs and loss == "risk_ratio"):
            ends = rows.iloc[[0, -1]].drop_duplicates("estimator").itertuples()
            values = " to ".join(f"{measured(row.mean, row.se)} for {row.estimator}" for row in ends)
            verb = "runs from" if len(rows) > 1 else "is"
            yield Finding("Accuracy", f"On clean data{view.at_focus}, {loss} {verb} {values}.")
    if (bounded := view.table("risk").dropna(subset=["mean", "bound"])).size:
        share = percent((bounded["mean"] / bounded["bound"]).max())
        text = f"MTP2's proved bound applies in {counted(len(bounded), 'row')}"
        text += f". The nearest reaches {share} of it."
        yield Finding("Accuracy", text)


def _best(view: View, loss: str, scenario: str) -> str:
    rows = view.table("ranking")
    rows = rows[(rows["loss"] == loss) & (rows["scenario"] == scenario)].dropna(subset="mean")
    first = rows[rows["rank"] == 1]
    if first.empty:
        return "nothing can be ranked, because the replicates failed."
    if view.spec["replications"] == 1:
        return "one replicate cannot tell the estimators apart."
    if len(view.cells) > 1:
        wins = first.groupby("estimator", sort=False)["setting"]
        verb = "best or tied for best" if first["setting"].duplicated().any() else "best"
        names = wins.size().sort_values(ascending=False, kind="stable").index
        best, *others = names[:3]
        places = [f"{best} is {verb} {view.where(wins.get_group(best))}"]
        places += [f"{name} {view.where(wins.get_group(name))}" for name in others]
        return "; ".join(places + [f"{len(names) - 3:,} more, no more often"] * (len(names) > 3)) + "."
    if view.has_graphs:
        rows = rows[~rows["estimator"].map(view.names.family).duplicated()]
    best, *others = rows.itertuples()
    if tied := [row.estimator for row in others if row.rank == 1]:
        return f"{best.estimator} is first, at {number(best.mean, 4)}, but tied with {listed(tied, 5)}."
    text = f"{best.estimator} is best, at {number(best.mean, 4)}."
    if others and others[0].gap > 0:
        text += f" Next is {others[0].estimator}, behind by {view.gap(others[0])}."
    return text


def contamination(view: View) -> Iterator[Finding]:
    if not (view.worst and view.losses):
        return
    loss, leader = (view.ranked_losses or list(view.losses))[0], view.leaders[0]
    rows = view.focused("risk").dropna(subset="mean")
    rows = rows[(rows["loss"] == loss) & (rows["estimator"] == leader)]
    if len(rows) > 1:
        values = listed((f"{number(row.mean, 4)} {under(row.scenario)}" for row in rows.itertuples()), 5)
        yield Finding("Contamination", f"The {loss} of {leader}{view.at_focus} is {values}.")
    for scenario in view.worst if view.ranked_losses else ():
        yield Finding("Contamination", f"By {loss} under {scenario}, {_best(view, loss, scenario)}")


def verdict(view: View) -> Iterator[Finding]:
    """For one setting: the estimator that never fails and whose largest gap to the best is the least."""
    if not (view.worst and view.ranked_losses and len(view.cells) == 1 and view.spec["replications"] > 1):
        return
    loss, rows = view.ranked_losses[0], view.focused("ranking")
    rows = rows[rows["loss"] == loss]
    rows = rows[rows.groupby("estimator")["failed"].transform("max") == 0].dropna(subset="gap")
    size = rows["gap"] / (rows["mean"] - rows["gap"]) if view.losses[loss].better == "lower" else rows["gap"]
    worst = rows.assign(size=size).sort_values("size").drop_duplicates("estimator", keep="last")
    for row in worst.head(1).itertuples():
        tied = rows.loc[rows["estimator"] == row.estimator, "rank"].eq(1).all()
        place = "best or tied for best" if tied else f"behind the best by no more than {view.gap(row)}"
        text = f"The safest choice by {loss} is {row.estimator}."
        yield Finding("Verdict", f"{text} Clean and under {listed(view.worst, 5)}, it is {place}.")


def stability(view: View) -> Iterator[Finding]:
    rows = view.table("stability")
    rows = rows[rows["level"] > 0].dropna(subset="distance")
    shown = view.focused("stability").dropna(subset="distance")
    shown = shown[shown["estimator"].isin(view.leaders)] if view.has_graphs else shown
    # Equal weights never move, which says nothing.
    shown = shown[
        (shown["estimator"] != "equal_weight") | ~shown["statistic"].str.startswith("portfolio_weights")
    ]
    for statistic in rows["statistic"].unique()[:MOST_MEASURES]:
        for scenario in view.worst[: MOST_LINES // min(rows["statistic"].nunique(), MOST_MEASURES)]:
            own = shown[(shown["statistic"] == statistic) & (shown["scenario"] == scenario)]
            if len(own):
                text = _movement(own.sort_values("distance", kind="stable"))
                yield Finding("Stability", f"Under {scenario}{view.at_focus}, the law of {statistic} {text}")
    if (bounded := rows[rows["bound"] > 0]).size:
        share = percent((bounded["distance"] / bounded["bound"]).max())
        text = f"A proved bound applies to {len(bounded):,} of {counted(len(rows), 'distance')}."
        yield Finding("Stability", f"{text} The nearest reaches {share} of it.")


def _movement(rows: pd.DataFrame) -> str:
    """For rows in the order of their distance."""
    least, *others = rows.itertuples()
    if not others:
        slope = f", or {number(least.slope)} per unit of input distance" if least.slope > 0 else ""
        return f"moves by {measured(least.distance, least.se)} with {least.estimator}{slope}."
    most = others[-1]
    text = f"moves least with {least.estimator}, by {number(least.distance)},"
    text += f" and most with {most.estimator}, by {number(most.distance)}."
    ceiling = least.distance + 2 * least.se
    if close := [row.estimator for row in others if not row.lower - 2 * row.lower_se > ceiling]:
        text += f" The brackets leave open that {listed(close, 3)} may move as little."
    return text


def rates(view: View) -> Iterator[Finding]:
    """A sentence for each loss, and for each model too if there are few curves. The table has them all."""
    for size in (size for size in HELD_FIXED if is_swept(view, size)):
        fits = fit_rates(view, size)
        few = fits.groupby(["loss", "model", "estimator"]).ngroups <= MOST_CURVES
        by_model = few and view.cells["model"].nunique() > 1
        groups = fits.groupby(["loss", "model"] if by_model else ["loss"], sort=False)
        for (loss, *model), own in islice(groups, MOST_LINES if few else 2):
            curves = own.groupby("estimator", sort=False)
            names = (
                own["estimator"].unique()
                if few
                else [name for name in view.leaders if name in curves.groups][:3]
            )
            powers = listed(
                (f"{_power(size, curves.get_group(name))} for {name}" for name in names), MOST_CURVES
            )
            subject = f"For {model[0]}, the" if model else "The"
            if powers:
                yield Finding("Rates", f"{subject} clean {loss} goes like {powers}.")
        if fits["points"].min() == 2:
            some = (
                "Some of these come from two values"
                if fits["points"].max() > 2
                else "These come from two values"
            )
            yield Finding("Rates", f"{some} of {size}, which cannot show whether the risk is a power of it.")


def _power(size: str, fits: pd.DataFrame) -> str:
    low, high = (f"{size}^{value:z.2f}" for value in (fits["exponent"].min(), fits["exponent"].max()))
    if ((fits["last"] - fits["exponent"]).abs() > 0.15).all() and np.ptp(fits["last"]) < 0.1:
        high += f" ({size}^{fits['last'].mean():z.2f} in the last step)"
    return high if high.startswith(low) else f"{low} to {high}"


def failures(view: View) -> Iterator[Finding]:
    groups = view.table("failures").groupby("estimator", sort=False)
    for estimator in groups["failed"].sum().nlargest(MOST_MEASURES).index:
        rows = groups.get_group(estimator)
        counts = rows.groupby(["setting", "scenario", "measure"])["failed"].sum()
        reason = plain(rows.groupby("reason")["failed"].sum().idxmax(), 200)
        share = f"{'up to ' * (counts.nunique() > 1)}{counts.max():,} of {view.spec['replications']:,}"
        place = f"{share} replicates {view.where(rows['setting'])}".strip()
        cause = f"{', mostly because' if rows['reason'].nunique() > 1 else ':'} {reason}"
        measures = listed(rows["measure"].unique(), 3)
        yield Finding("Failures", f"{estimator} has no {measures} in {place}{cause}.", True)
    if groups.ngroups:
        more = groups.ngroups - MOST_MEASURES
        text = f"{counted(more, 'more estimator')} failed too. " * (more > 0)
        yield Finding("Failures", f"{text}Means and distances leave failed replicates out.")
