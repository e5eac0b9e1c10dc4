"""The rows of a file that move the recommended fit most, and the worst that could be added."""

from collections.abc import Iterator

import pandas as pd

from covstab.report.formats import counted, percent, rounded, with_error
from covstab.report.movements import ROUNDING
from covstab.report.names import short
from covstab.report.text.parts import Section, ShownColumns, excerpt_of
from covstab.report.view import View
from covstab.text import listed

MOST_ROWS = 8


def sections(view: View) -> Iterator[Section]:
    rows = view.focused("influence")
    if rows.empty:
        return
    is_daily = view.holds_portfolios and view.focused("recommendation")["periods_per_year"].max() > 200
    noun = "day" if is_daily else "row"
    columns: ShownColumns = {
        noun.capitalize(): lambda row: short(row.row),
        "Move": lambda row: rounded(row.move, 2),
        "Most to blame": lambda row: short(row.column),
        "Hidden by": lambda row: counted(row.masked_by, "other") if row.masked_by else "",
    }
    note = (
        f"The move is how far that one {noun} changes the recommended fit. At 0.1, no combination of the "
        "variables changes its variance by more than about 10%."
    )
    excerpt = excerpt_of(rows, columns, "influence.csv", MOST_ROWS, note)
    sentences = [*_masked(rows, noun), *_worst_case(view, noun)]
    yield Section(f"The {noun}s that matter most", sentences, excerpt=excerpt)


def _masked(rows: pd.DataFrame, noun: str) -> Iterator[str]:
    masked = [short(row) for row in rows.loc[rows["masked_by"] > 0, "row"]]
    if masked:
        yield f"Some {noun}s are hidden by others like them, and were judged without those: {listed(masked)}."


def _worst_case(view: View, noun: str) -> Iterator[str]:
    cases = view.focused("worst_case")
    for case in cases[cases["relative_move"] > ROUNDING].itertuples():
        moved, its = ("the weights", "their") if view.holds_portfolios else ("the fit", "its")
        yield (
            f"Just {counted(case.replaced, f'harmful {noun}')} that an outlier screen would pass can "
            f"move {moved} by {percent(case.relative_move)} of {its} size. That is a distance of "
            f"{with_error(case.move, case.se)}, against {with_error(case.random_move, case.random_se)} for "
            f"random {noun}s as extreme."
        )
        points = view.focused("worst_points")
        variables = points.loc[points["contamination"] == case.contamination, "variable"]
        yield f"They stand out most in {listed(map(short, variables.head(3)))}."
