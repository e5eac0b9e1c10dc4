"""The summary for a terminal: the page's answer, and the numbers of its first figure."""

import io
from collections.abc import Sequence

from rich.console import Console, RenderableType
from rich.table import Column, Table

from covstab.report.contents import Contents
from covstab.report.text import cautions
from covstab.report.text.parts import Excerpt, Remark
from covstab.text import plain

WIDTH = 100
MOST_LINES = 37
"""With the command's own last lines, that is 40."""
MOST_WARNINGS = 3
MOST_ROWS = 14


def summarise(contents: Contents) -> str:
    """The answer always fits. Then come the command, the table and the notes, as far as there is room."""
    partial = cautions.partial(contents.view)
    lines = _lines(partial) if partial else []
    lines += [*_lines(contents.title), "", *_lines(contents.answer.headline), ""]
    lines += _remark_lines([*contents.answer.remarks, *_warnings(contents)])
    ending = ["", *_lines(contents.label_note), *_command_lines(contents)]
    for most in range(MOST_ROWS, 1, -2):
        excerpt = contents.main_excerpt(most)
        table = ["", *_excerpt_lines(excerpt)] if excerpt else []
        if len(lines) + len(table) + len(ending) <= MOST_LINES:
            lines += table
            break
    lines += ending
    for note in map(_lines, _notes(contents)):
        if len(lines) + len(note) <= MOST_LINES:
            lines += note
    return "\n".join(lines[:MOST_LINES]).rstrip()


def _warnings(contents: Contents) -> list[Remark]:
    warnings = list(cautions.warnings(contents.view))
    if len(warnings) > MOST_WARNINGS:
        warnings[MOST_WARNINGS - 1 :] = [f"The report has {len(warnings) - MOST_WARNINGS + 1:,} more."]
    return [Remark("Warning", warning) for warning in warnings]


def _notes(contents: Contents) -> list[str]:
    notes = list(cautions.failures(contents.view, contents.standings))
    if contents.subject and not contents.view.archive.data:
        notes += contents.subject[0].sentences
    return notes


def _command_lines(contents: Contents) -> list[str]:
    """It stays on one line, to be pasted."""
    recommendation = contents.view.recommendation
    if recommendation is None or recommendation.command is None:
        return []
    return [f"To repeat its fit: {plain(recommendation.command)}"]


def _remark_lines(remarks: Sequence[Remark]) -> list[str]:
    table = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for remark in remarks:
        table.add_row(*remark)
    return _lines(table)


def _excerpt_lines(excerpt: Excerpt) -> list[str]:
    table = Table(*(Column(heading, overflow="fold") for heading in excerpt.header), box=None, pad_edge=False)
    for row in excerpt.rows:
        table.add_row(*map(str, row))
    note = excerpt.note
    if excerpt.total > len(excerpt.rows):
        note += f" {excerpt.file} has {excerpt.total - len(excerpt.rows):,} more."
    return [*_lines(table), *_lines(note.strip())]


def _lines(content: RenderableType) -> list[str]:
    """As plain text, whatever the terminal is and whatever marks a name holds."""
    buffer = io.StringIO()
    console = Console(
        file=buffer,
        width=WIDTH,
        color_system=None,
        force_jupyter=False,
        force_terminal=False,
        legacy_windows=False,
        markup=False,
        emoji=False,
        highlight=False,
    )
    console.print(content)
    return [line.rstrip() for line in buffer.getvalue().rstrip().splitlines()]
