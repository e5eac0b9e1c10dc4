"""What any study found, in sentences."""

from collections.abc import Iterator

import pandas as pd

from covstab.report.rates import HELD_FIXED, fit_rates, is_swept
from covstab.report.view import CLEAN, View
from covstab.report.words import Finding, counted, listed, measured, number, percent, plain

MOST_MEASURES = 3
MOST_LINES = 6


def under(scenario: str) -> str:
    return "on clean data" if scenario == CLEAN else f"under {scenario}"


def data(view: View) -> Iterator[Finding]:
    for file in view.result.data[:MOST_LINES]:
        name, noun = plain(file["name"], 100), "return" if file["values"] == "prices" else "row"
        text = f"{name} gave {counted(file['rows'], noun)} of {counted(file['columns'], 'variable')}"
        text += f", from {file['first_date']} to {file['last_date']}." if file["first_date"] else "."
        if dropped := file["dropped_rows"]:
            text += f" Gaps cost it {counted(dropped, 'row')}, {percent(dropped / (dropped + file['rows']))} of all."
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
        text = f"MTP2's proved bound applies in {counted(len(bounded), 'row')}. The risk is at most {share} of it."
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
        places = [f"{name} {view.where(wins.get_group(name))}" for name in names[:4]]
        places[0] = f"{names[0]} is {verb}{places[0].removeprefix(names[0])}"
        return "; ".join(places + [f"{len(names) - 4:,} more in no more settings"] * (len(names) > 4)) + "."
    if view.has_graphs:
        rows = rows[~rows["estimator"].map(view.names.family).duplicated()]
    best, *others = rows.itertuples()
    if tied := [row.estimator for row in others if row.rank == 1]:
        return f"{best.estimator} ({number(best.mean, 4)}) is tied for best with {listed(tied, 5)}."
    text = f"{best.estimator} is best ({number(best.mean, 4)})."
    if others and others[0].gap > 0:
        text += f" Next is {others[0].estimator}, {measured(others[0].gap, others[0].gap_se)} behind."
    return text


def contamination(view: View) -> Iterator[Finding]:
    risk = view.focused("risk").dropna(subset="mean")
    for loss in (view.ranked_losses or list(view.losses))[:1]:
        means = risk[risk["loss"] == loss].set_index(["estimator", "scenario"])["mean"]
        for scenario in view.worst:
            texts = (
                [f"Under {scenario}, by {loss}, {_best(view, loss, scenario)}"] if view.ranked_losses else []
            )
            leader = view.leaders[0]
            if (leader, CLEAN) in means and (leader, scenario) in means:
                before, after = (number(means[leader, each], 4) for each in (CLEAN, scenario))
                subject = f"It takes {leader}" if texts else f"{scenario} takes the {loss} of {leader}"
                texts.append(
                    f"{subject} from {before} to {after}{view.at_focus}.".replace(
                        "It takes", "The contamination takes", 1
                    )
                )
            if texts:
                yield Finding("Contamination", " ".join(texts))
    if view.worst and view.ranked_losses and len(view.cells) == 1 and view.spec["replications"] > 1:
        yield from _safest(view, view.ranked_losses[0])


def _safest(view: View, loss: str) -> Iterator[Finding]:
    rows = view.focused("ranking")
    rows = rows[rows["loss"] == loss].assign(
        share=lambda rows: rows["gap"] / rows["mean"].sub(rows["gap"]).abs()
    )
    own = rows.groupby("estimator", sort=False)
    gaps = own["gap"].max()[own["failed"].max() == 0]
    if len(gaps := gaps.dropna()):
        safest = own.get_group(gaps.idxmin())
        cost = (
            f"{percent(safest['share'].max())}" if view.losses[loss].better == "lower" else number(gaps.min())
        )
        behind = "best or tied for best" if safest["rank"].eq(1).all() else f"at most {cost} behind the best"
        text = f"If you cannot rule these out, the safest by {loss} is {gaps.idxmin()}: clean or not, it is {behind}."
        yield Finding("Contamination", text)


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
                yield Finding("Stability", f"Under {scenario}{view.at_focus}, {statistic} {text}")
    if (bounded := rows[rows["bound"] > 0]).size:
        share = percent((bounded["distance"] / bounded["bound"]).max())
        text = f"A proved bound applies to {len(bounded):,} of {counted(len(rows), 'distance')}."
        yield Finding("Stability", f"{text} None is more than {share} of its bound.")


def _movement(rows: pd.DataFrame) -> str:
    """For rows in the order of their distance."""
    least, *others = rows.itertuples()
    if not others:
        slope = f", or {number(least.slope)} per unit of input distance" if least.slope > 0 else ""
        return f"moves by {measured(least.distance, least.se)} with {least.estimator}{slope}."
    most = others[-1]
    text = f"moves least with {least.estimator} ({number(least.distance)})"
    text += f" and most with {most.estimator} ({number(most.distance)})."
    ceiling = least.distance + 2 * least.se
    if close := [row.estimator for row in others if not row.lower - 2 * row.lower_se > ceiling]:
        text += f" Within its bracket, {listed(close, 3)} may move as little."
    return text


def rates(view: View) -> Iterator[Finding]:
    for size in (size for size in HELD_FIXED if is_swept(view, size)):
        fits = fit_rates(view, size)
        by_model = view.cells["model"].nunique() > 1 and fits.groupby(["loss", "model"]).ngroups <= MOST_LINES
        groups = fits.groupby(["loss", "model"] if by_model and size == "n" else ["loss"], sort=False)
        for _, ((loss, *model), own) in zip(range(MOST_LINES), groups, strict=False):
            curves = zip(range(5), own.groupby("estimator", sort=False), strict=False)
            powers = listed((f"{_power(size, rows)} for {name}" for _, (name, rows) in curves), 5)
            subject = f"{loss} for {model[0]}" if model else loss
            caveat = " Two sizes cannot show whether it is a power law." if own["points"].max() == 2 else ""
            yield Finding("Rates", f"The clean {subject} goes like {powers}.{caveat}")


def _power(size: str, fits: pd.DataFrame) -> str:
    low, high = (f"{size}^{value:z.2f}" for value in (fits["exponent"].min(), fits["exponent"].max()))
    bend = fits["last"] - fits["exponent"]
    if len(fits) == 1 and abs(bend.iloc[0]) > 0.15:
        return f"{low} ({size}^{fits['last'].iloc[0]:z.2f} in the last step)"
    return low if low == high else f"{low} to {high}"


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
