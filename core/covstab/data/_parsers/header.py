"""Which line holds the column names."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covstab.arrays import Indices, Mask
from covstab.data._parsers import cells
from covstab.data._parsers.dates import SURELY_DATES, looks_like_date
from covstab.data._parsers.grid import Grid
from covstab.data._parsers.raw import as_name
from covstab.errors import DataError

_COMMENT = re.compile(r"#(?!\d|[A-Z/0]+[!?]|N/A)|!|//|```")


@dataclass(frozen=True)
class Line:
    """One row of a grid, looked at closely."""

    grid: Grid
    row: int

    @cached_property
    def texts(self) -> list[str]:
        return [as_name(cell) for cell in self.grid.row(self.row).to_pylist()] or [""]

    @cached_property
    def numbers(self) -> Indices:
        return np.flatnonzero(cells.are_numbers(self.grid.row(self.row)))

    @cached_property
    def words(self) -> Indices:
        return np.setdiff1d(np.flatnonzero(~cells.are_missing(self.grid.row(self.row))), self.numbers)

    @cached_property
    def filled(self) -> list[str]:
        return [text for text in self.texts if text]

    @property
    def is_comment(self) -> bool:
        return bool(_COMMENT.match(self.texts[0]))

    @property
    def names(self) -> list[str]:
        """Its cells, less the comment sign that numpy.savetxt writes before a header."""
        first = self.texts[0].removeprefix("# ")
        return self.texts[1:] if first == "#" and self.grid.separator == "space" else [first, *self.texts[1:]]

    def heads(self, data: "Line") -> bool:
        """Whether it has words above most of a data row's numbers."""
        if self.texts[0].startswith("{"):  # Settings in JSON.
            return False
        numbers = data.numbers[1:] if len(data.numbers) > 1 and data.numbers[0] == 0 else data.numbers
        shifted = len(self.texts) == len(data.texts) - 1  # R writes no name above the row names.
        above = np.isin(numbers, self.words) | (shifted & np.isin(numbers - 1, self.words))
        fits = 0 <= len(data.texts) - len(self.names) <= 1
        return bool(above.mean() > 0.5) and (fits or not self.is_comment)


def worded_header(above: list[Line], data: Line) -> tuple[int, list[str]] | None:
    """The row and the names of the header among the lines above a data row: not a title, groups or units."""
    block: list[Line] = []
    for line in reversed(above):
        if not line.filled and any(other.heads(data) for other in block):
            break
        block.insert(0, line)

    def merit(line: Line) -> tuple[bool, bool, int, int]:
        distinct = len({line.texts[column] for column in line.words})
        fits = abs(len(line.texts) - len(data.texts)) <= 1
        # Of two such lines, the upper is a title in a narrow table. In a wide one, the lower holds units.
        position = line.row if len(data.texts) <= 2 else -line.row
        return fits, not line.is_comment, distinct, position

    best = max((line for line in block if line.heads(data)), key=merit, default=None)
    if best is None:
        return None
    names = best.names
    variables = [name for name in best.filled if not SURELY_DATES.fullmatch(name)]
    if len(set(variables)) < len(variables):
        beside = [line for line in block if abs(line.row - best.row) == 1 and len(line.texts) == len(names)]
        if groups := next((line for line in beside if len(line.words) > 1), None):
            names = _with_groups(best, groups, data)
    # Under several lines of names, pandas writes that of the index on a line of its own.
    last = block[-1]
    if last.row > best.row and last.filled == last.texts[:1] and SURELY_DATES.fullmatch(last.texts[0]):
        names = [last.texts[0], *names[1:]]
    return best.row, names


def _with_groups(header: Line, groups: Line, data: Line) -> list[str]:
    """Names that repeat, each with its group's name: Close and Volume above the same tickers."""
    names, group = list(header.names), ""
    dates = {column for column, name in enumerate(names) if SURELY_DATES.fullmatch(name)}
    labels = dates | set(data.words.tolist())
    # Where each group has its own column of dates, the group's name may stand above that.
    own_dates = len(dates) > 1
    columns = range(len(names))
    for column in reversed(columns) if own_dates and columns[-1] in dates else columns:
        name, text = names[column], groups.texts[column]
        is_variable = name and column not in labels
        if text and (is_variable or own_dates):
            group = text
        if is_variable:
            names[column] = (f"{group} {name}" if groups.row < header.row else f"{name} {text}").strip()
    return names


def is_numbered_header(line: Line, below: list[Line]) -> bool:
    """Whether a first line that holds numbers (years, gene ids, pandas' 0, 1, 2) is the header."""
    if not below:
        return False
    width, corner = len(line.texts), line.texts[0]

    def share(columns: list[Indices]) -> Mask:
        return np.bincount(np.concatenate(columns), minlength=width)[:width] > len(below) / 2

    if all(looks_like_date(other.texts[0]) for other in below) and not re.search(r"\d", corner):
        return True
    numbers = [line.texts[column] for column in line.numbers]
    whole = all(text.isdecimal() and len(text) < 19 for text in numbers) and len(set(numbers)) == len(numbers)
    named = share([other.numbers for other in below])[line.words].sum()
    if named and (whole or named > len(numbers)):
        return True
    if not whole or len(numbers) < 2:
        return False
    if not corner and len(line.filled) == width - 1 and all(other.texts[0] for other in below):
        return True

    counts = bool((np.diff([int(text) for text in numbers]) == 1).all())
    fractions = [
        np.flatnonzero([bool(re.search(r"\d[.,]\d", text)) for text in other.texts]) for other in below
    ]
    unlike = share(fractions)[line.numbers].all()
    if counts and (unlike or len(numbers) >= 6 or int(numbers[0]) > 1800):
        return True
    if len(numbers) >= 3 and (unlike or counts):
        raise DataError(
            f"Line {line.row + 1} may hold column names or data. Set `header` to {line.row + 1} if it "
            "holds names, or to 0 if the table has none."
        )
    return False
