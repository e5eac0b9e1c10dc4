"""What qualifies the answer, and so stands beside it."""

from collections.abc import Iterator

import pandas as pd

from covstab.report.formats import counted
from covstab.report.names import short
from covstab.report.standings import Standings
from covstab.report.view import View
from covstab.text import plain

MOST_FAILING = 3


def partial(view: View) -> str:
    """It comes before everything else."""
    missing = view.archive.missing_cells
    if not missing:
        return ""
    cells = "; ".join(plain(cell, 100) for cell in missing[:3])
    if len(missing) > 3:
        cells += f"; and {len(missing) - 3:,} more"
    return f"This result is partial, and speaks of the finished cells alone. It lacks {cells}."


def warnings(view: View) -> Iterator[str]:
    files = view.archive.data
    if view.archive.format == 1 and files:
        yield (
            "An earlier covstab made this result. Its errors and ties leave out the file's own sampling "
            "error, and its trusted edges can be false. Run it again for a verdict."
        )
    for file in files:
        name = f"{short(file['name'])}: " if len(files) > 1 else ""
        gaps_are_told = any(finding["kind"] in ("gaps", "lost_rows") for finding in file["findings"])
        if file["dropped_rows"] and not gaps_are_told:
            yield f"{name}Rows dropped for gaps: {file['dropped_rows']:,}, which left {file['rows']:,}."
        for finding in file["findings"]:
            yield name + plain(finding["message"], 400)
    if view.recommendation is not None and pd.notna(reason := view.recommendation.facts["failure"]):
        yield f"The fit of the recommended estimator to the file is incomplete: {plain(reason, 200)}."


def failures(view: View, standings: Standings | None) -> Iterator[str]:
    """Of the estimators that failed most, in the loss that decides if there is one."""
    rows = view.table("failures")
    if standings is not None:
        rows = rows[rows["measure"] == standings.loss]
    groups = rows.groupby("estimator", sort=False)
    for estimator in groups["failed"].sum().nlargest(MOST_FAILING).index:
        own = groups.get_group(estimator)
        counts = own.groupby(["cell", "scenario", "measure"])["failed"].sum()
        count = counted(counts.max(), "replicate")
        if counts.nunique() > 1:
            count = f"up to {count}"
        if len(view.cells) > 1:
            count += f" {view.where(own['cell'])}"
        reason = plain(own.groupby("reason")["failed"].sum().idxmax(), 160)
        yield f"For {view.names.estimators[estimator]}, {count} failed: {reason}."
    if groups.ngroups > MOST_FAILING:
        yield f"{counted(groups.ngroups - MOST_FAILING, 'more estimator')} failed too."


def data(view: View, most: int) -> Iterator[str]:
    for file in view.archive.data[:most]:
        rows = counted(file["rows"], "row" if file["values"] == "observations" else "return")
        dates = f", from {file['first_date']} to {file['last_date']}" if file["first_date"] else ""
        yield f"{short(file['name'])} gave {rows} of {counted(file['columns'], 'variable')}{dates}."
