"""Beyond the answer: how every estimator did, whether ranks help, and how fast the risk falls."""

from collections.abc import Iterator
from itertools import islice
from math import isnan

import pandas as pd

from covstab.report.formats import decimals, percent, rounded
from covstab.report.names import CLEAN, bare, whole
from covstab.report.standings import WORST_CASE, Standings
from covstab.report.text.parts import Column, Excerpt, Section, ShownColumns, excerpt_of
from covstab.report.view import MOST_CONTAMINATIONS, TableRow, View
from covstab.results.rates import SweptSize
from covstab.text import listed

MOST_ESTIMATORS = 60
MOST_RATES = 3


def section(view: View, standings: Standings) -> Section:
    columns = _name_and_place(standings) | {
        _heading(each): _under(standings, each) for each in view.main_scenarios
    }
    if standings.is_volatility:
        columns["Median period"] = lambda row: percent(standings.score(row.estimator).median)
        columns["Turnover"] = lambda row: percent(standings.score(row.estimator).turnover)
    columns["Label"] = lambda row: whole(row.estimator)
    excerpt = _excerpt(standings, columns, MOST_ESTIMATORS)
    return Section(f"Every estimator{view.at_focus}", list(remedy(view, standings)), excerpt=excerpt)


def main_excerpt(view: View, standings: Standings, most: int) -> Excerpt | None:
    """Clean and at worst, as in the first figure."""

    def worst(row: TableRow) -> str:
        return _score(standings, row.estimator, standings.worst_scenario(row.estimator), interval=False)

    columns = _name_and_place(standings) | {_heading(CLEAN): _under(standings, CLEAN)}
    if view.strongest:
        columns["At worst" if standings.worst_words == WORST_CASE else _heading(standings.worst_words)] = (
            worst
        )
    return _excerpt(standings, columns, most)


def remedy(view: View, standings: Standings) -> Iterator[str]:
    """Whether the best estimators under contamination are those that start from ranks."""
    on_ranks = {each for each in view.estimators if view.parameter("estimators", each, "scatter") == "rank"}
    best = {scenario: set(standings.best(scenario)) for scenario in view.strongest}
    if not (standings.can_compare and best and on_ranks) or on_ranks == set(view.estimators):
        return
    won = [scenario for scenario, leaders in best.items() if leaders and leaders <= on_ranks]
    lost = [scenario for scenario, leaders in best.items() if leaders and not leaders & on_ranks]
    if won:
        verdict = "a remedy" if len(won) == len(best) else "a partial remedy"
        yield f"The rank scatter is {verdict}: with {_either(won)}, all of the best estimators use it."
    elif lost:
        yield f"The rank scatter is no remedy: with {_either(lost)}, none of the best estimators uses it."
    else:
        yield "The rank scatter makes no clear difference: estimators with and without it are among the best."


def _either(scenarios: list[str]) -> str:
    return " or with ".join(scenarios[:MOST_CONTAMINATIONS])


def rates(view: View, size: SweptSize) -> Iterator[str]:
    """A sentence for each of the first few losses and settings. The table has them all."""
    rows = view.rates[(view.rates["against"] == size) & view.rates["estimator"].isin(view.some_estimators(4))]
    groups = rows.assign(cell=view.name_cells(rows)).groupby(["loss", "cell"], sort=False)
    for (loss, cell), own in islice(groups, MOST_RATES):
        powers = [
            f"{_power(size, row)} for {view.names.estimators[row.estimator]}" for row in own.itertuples()
        ]
        start = f"For {cell}, the" if cell else "The"
        yield f"{start} {view.names.losses[loss]} goes like {listed(powers)}."
    if (rows["points"] == 2).any():
        yield f"An exponent from two values of {size} cannot show whether the risk is a power of it."


def _power(size: SweptSize, row: TableRow) -> str:
    text = f"{size}^{decimals(row.exponent)}"
    bends = abs(row.last_exponent - row.exponent) > 0.15
    return f"{text} ({size}^{decimals(row.last_exponent)} in the last step)" if bends else text


def _name_and_place(standings: Standings) -> ShownColumns:
    return {
        "Estimator": lambda row: bare(standings.view.names.estimators[row.estimator]),
        "Standing": lambda row: standings.places.get(row.estimator, ""),
    }


def _under(standings: Standings, scenario: str) -> Column:
    return lambda row: _score(standings, row.estimator, scenario, interval=scenario == CLEAN)


def _heading(scenario: str) -> str:
    return "Clean data" if scenario == CLEAN else f"With {scenario}"


def _score(standings: Standings, estimator: str, scenario: str, interval: bool) -> str:
    score = standings.score(estimator, scenario)
    if isnan(score.mean):
        return "failed"
    text = standings.show_with_error(score, interval=interval)
    if score.heavy_tail and not isnan(score.median) and not standings.is_volatility:
        text += f", median {rounded(score.median)}"
    return f"{text}, {score.failed:,} failed" if score.failed else text


def _excerpt(standings: Standings, columns: ShownColumns, most: int) -> Excerpt | None:
    if standings.is_volatility:
        file, note = "portfolios.csv", f"The volatility{standings.unit}, with its 95% interval."
    else:
        file, note = "risk.csv", f"The {standings.noun}, ± one standard error."
    if standings.better:
        note += f" {standings.better.capitalize()} is better."
    return excerpt_of(pd.DataFrame({"estimator": standings.order}), columns, file, most, note)
