"""What every format is reduced to."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import IO

import pyarrow as pa

from covstab.arrays import Array, Indices

SPOOL_BYTES = 2**22  # Unpacked content beyond this waits in a temporary file.
WORDS_ADVICE = "If answers are written as words, such as 'Agree', export them as numbers."


@dataclass(frozen=True)
class RawTable:
    """A table's columns before they are interpreted: text from CSV and xlsx, typed from Parquet and npy."""

    names: list[str]  # Empty where the file gives none.
    column: Callable[[int], pa.Array | pa.ChunkedArray]
    lines: Indices | range  # Each row's place in the file.
    decimal: str | None = "point"  # None: nothing in the file tells.
    unit: str = "row"
    labels: int = 0  # How many of the first columns are known to describe the rows, and are no variables.
    bare: bool = False  # An array, which holds nothing but its variables.
    declared_shape: tuple[int, int] | None = None  # Of the numbers, as line 2 of a GCT file gives it.
    numbers: Array | None = None  # The same columns as rows of floats, if the format gives them so.
    unread: Sequence[int] = ()  # The columns that `numbers` leaves to be filled in.

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"


def size_of(file: IO[bytes]) -> int:
    """Leaves the file at its start."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size


def as_name(cell: str | None) -> str:
    """On one line, without padding, and with accents composed whichever system saved them."""
    name = " ".join(unicodedata.normalize("NFC", cell or "").split())
    # A space before the quotation marks hides them from the parser.
    return name[1:-1] if len(name) > 1 and name[0] == name[-1] == '"' else name


def numbered_apart(names: list[str]) -> list[str]:
    """A name that repeats becomes `name (2)`, `name (3)` and so on."""
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        unique = name
        if seen[name] > 1:
            while (unique := f"{name} ({seen[name]})") in taken:
                seen[name] += 1
        result.append(unique)
    return result
