"""The network: its trusted edges, what contamination does to them, and the variables' strengths."""

from collections.abc import Iterator

import pandas as pd

from covstab.measures.evidence import FALSE_EDGE_CHANCE
from covstab.report.formats import counted, decimals, exact_percent
from covstab.report.names import short
from covstab.report.text.parts import Section, ShownColumns, bars, excerpt_of
from covstab.report.view import View
from covstab.text import listed

MOST_EDGES = 20
MOST_STRENGTHS = 25


def trusted_count(view: View) -> str:
    """Where the truth is known, the count comes with it."""
    pairs = view.focused("network")
    if pairs.empty:
        return ""
    trusted = pairs[pairs["trusted"]]
    sample = f"In one simulated sample{view.at_focus}, the edge test finds"
    if pairs["true_edge"].notna().all():
        found, true = int(trusted["true_edge"].sum()), counted(int(pairs["true_edge"].sum()), "true edge")
        return f"{sample} {found:,} of the {true}, and {counted(len(trusted) - found, 'false one')}."
    if not view.archive.data:
        return f"{sample} {counted(len(trusted), 'edge')}."
    of_all = f"the {counted(len(pairs), 'pair')} of variables"
    if trusted.empty:
        return f"None of {of_all} is an edge that can be trusted."
    text = (
        f"Of {of_all}, {len(trusted):,} can be trusted as directly linked, by a test that allows a "
        f"{exact_percent(FALSE_EDGE_CHANCE)} chance of any false link"
    )
    for scenario, fewest in _survivors(view).nsmallest(1).items():
        text += f"; with {scenario}, {fewest:,} of them would remain"
    return f"{text}."


def sections(view: View) -> Iterator[Section]:
    pairs = view.focused("network")
    if pairs.empty:
        return
    yield Section(
        "The network", [trusted_count(view), *_survival(view), *_evidence(view, pairs)], figure="network"
    )
    yield _edges(view, pairs)
    if pairs["trusted"].any():
        yield _strengths(view)


def _evidence(view: View, pairs: pd.DataFrame) -> Iterator[str]:
    """What the count of trusted edges rests on."""
    trusted, likely = int(pairs["trusted"].sum()), int((pairs["q_value"] <= FALSE_EDGE_CHANCE).sum())
    if likely > trusted:
        share = exact_percent(FALSE_EDGE_CHANCE)
        yield f"If {share} of the edges may be false, there are {likely:,} in place of {trusted:,}."
    if (pairs["given"] < pairs["dim"] - 2).any():
        yield "With so few rows, a pair is tested given its neighbours alone, which assumes a sparse network."
    files, most = view.archive.data, pairs["effective_rows"].max()
    if len(files) == 1 and most < files[0]["rows"] / 2:
        yield f"For this test the rows are worth at most {most:,.0f} independent ones."
    if files and trusted < pairs["dim"].iloc[0] / 2:
        yield "The command covstab plan says how many rows it would take to find more."


def _survival(view: View) -> Iterator[str]:
    survivors = _survivors(view)
    if len(survivors) > 1:
        counts = (f"{count:,} with {scenario}" for scenario, count in survivors.items())
        yield f"The trusted edges that are kept: {listed(counts)}."


def _survivors(view: View) -> pd.Series:
    """For each scenario, how many of the trusted edges stay so."""
    return view.focused("survival").groupby("scenario", sort=False)["survives"].sum().astype(int)


def _edges(view: View, pairs: pd.DataFrame) -> Section:
    rows, title, sentences = pairs[pairs["trusted"]], "The trusted edges", []
    if rows.empty:
        rows, title = pairs.nsmallest(MOST_EDGES // 2, "p_value"), "The likeliest edges"
        sentences = ["None is trusted: among so many pairs, chance alone could give these."]
    survival = view.focused("survival")
    fates = (
        survival.groupby(["source", "target"])["survives"].all().map({True: "kept", False: "lost"}).to_dict()
    )
    columns: ShownColumns = {
        "Edge": lambda row: f"{short(row.source)} \N{EN DASH} {short(row.target)}",
        "Partial correlation": lambda row: _with_interval(row.partial_correlation, row.low, row.high),
        "": bars(rows.head(MOST_EDGES), "low", "partial_correlation", "high"),
        "Truth": lambda row: decimals(row.true_partial_correlation),
        "With bad data": lambda row: fates.get((row.source, row.target), ""),
    }
    note = "How two variables move together when the others are held fixed, with a 95% interval."
    if fates:
        note += " An edge is lost if any one of the contaminations mostly leaves it untrusted."
    return Section(title, sentences, excerpt=excerpt_of(rows, columns, "network.csv", MOST_EDGES, note))


def _strengths(view: View) -> Section:
    rows = view.focused("strengths").query("strength > 0")
    columns: ShownColumns = {
        "Variable": lambda row: short(row.variable),
        "Strength": lambda row: _with_interval(row.strength, row.low, row.high),
        "": bars(rows.head(MOST_STRENGTHS), "low", "strength", "high"),
        "Trusted edges": lambda row: f"{row.trusted_edges:,}",
        "Truth": lambda row: decimals(row.true_strength),
    }
    note = "The sum of the sizes of a variable's likely edges. The 95% interval allows for those not found."
    excerpt = excerpt_of(rows, columns, "strengths.csv", MOST_STRENGTHS, note)
    return Section("The strength of each variable", list(_order_stability(view)), excerpt=excerpt)


def _order_stability(view: View) -> Iterator[str]:
    """At the largest share of dropped rows that the order stands, or else at the smallest that was tried."""
    rows = view.focused("strength_stability")
    if rows.empty:
        return
    stable = rows[rows["stable"]]
    row = stable.iloc[-1] if len(stable) else rows.iloc[0]
    verdict = "is stable with up to" if len(stable) else "is not stable even with"
    yield f"This order {verdict} {exact_percent(row['dropped'])} of the rows dropped."
    text = f"Its rank correlation with the order from the other rows is then {decimals(row['correlation'])}"
    if row["draws"] == 1:
        yield f"{text}, in a single draw."
    else:
        yield f"{text} on average, and at least {decimals(row['low'])} in 95% of {row['draws']:,} draws."


def _with_interval(value: float, low: float, high: float) -> str:
    return f"{decimals(value)} ({decimals(low)} to {decimals(high)})"
