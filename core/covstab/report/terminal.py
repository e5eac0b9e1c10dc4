"""The summary for a terminal."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest

import pandas as pd

from covstab.report import tables
from covstab.report.contents import Contents
from covstab.report.tabulate import Table
from covstab.report.view import View
from covstab.text import plain

WIDTH = 100
INDENT = 16
MOST_ROWS = 12
MOST_COLUMNS = 4


def summarise(contents: Contents) -> str:
    lines = [*textwrap.wrap(contents.title, WIDTH), ""]
    for topic, findings in contents.findings.items():
        for number, finding in enumerate(findings):
            first = ("" if number else topic).ljust(INDENT - 2) + ("! " if finding.warning else "- ")
            lines += _wrap(finding.text, first, " " * INDENT)
    shown = _main_tables(contents)
    for table in shown:
        lines += ["", *_wrap(table.title), *_table_lines(table)]
    notes = " ".join([*dict.fromkeys(table.note for table in shown[:1]), contents.view.names.note])
    return "\n".join([*lines, "", *_wrap(notes)]).rstrip()


def _main_tables(contents: Contents) -> list[Table]:
    view = contents.view
    if view.has_graphs:
        wanted = ("ranking.csv", "graphs.csv", "risk.csv")
        first = {table.file: table for table in reversed(contents.decision_tables)}
        return [first[file] for file in wanted if file in first][:2]
    risk, stability = (_main_rows(view, name) for name in ("risk", "stability"))
    made = [
        *islice(tables.risks(view, risk, MOST_COLUMNS), 2),
        *islice(tables.distances(stability, MOST_COLUMNS), 2),
    ]
    return [replace(table, title=table.title + view.at_focus * _is_crowded(view)) for table in made[:3]]


def _is_crowded(view: View) -> bool:
    """Whether the rows of one setting would leave no room for those of the others."""
    return len(view.names.short) > MOST_COLUMNS + 1 or len(view.cells) > 100


def _main_rows(view: View, name: str) -> pd.DataFrame:
    rows = view.focused(name) if _is_crowded(view) else view.table(name)
    return rows[rows["scenario"].isin(view.main_scenarios)]


def _wrap(text: str, first: str = "", later: str = "") -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False)


def _table_lines(table: Table) -> Iterator[str]:
    """Headings wrap, long names lose their middle, and columns that still do not fit are left out."""
    rows, header = table.rows[:MOST_ROWS], [heading.replace("_", "_ ") for heading in table.header]
    widths = [
        max(*(len(row[at]) for row in rows), *(min(len(word), 22) for word in heading.split() or [""]))
        for at, heading in enumerate(header)
    ]
    while sum(widths) + 2 * len(widths) > WIDTH:
        if (widest := max(widths[: table.labels])) > 24 or len(widths) == table.labels + 1:
            widths[widths.index(widest)] -= 1
        else:
            widths.pop()
    headings = [
        [line.replace("_ ", "_") for line in textwrap.wrap(heading, max(width, 1))]
        for heading, width in zip(header, widths, strict=False)
    ]
    for row in [*zip_longest(*headings, fillvalue=""), *rows]:
        cells = (plain(text, width).ljust(width) for text, width in zip(row, widths, strict=False))
        yield f"  {'  '.join(cells)}".rstrip()
    if len(rows) < table.total or len(widths) < len(table.header):
        yield f"  ... the rest is in {table.file}"
