"""What every format is reduced to, and the limits that hold for all of them."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from mmap import mmap

import pyarrow as pa

from covstab.arrays import Array, Indices
from covstab.data.summary import Finding
from covstab.errors import DataError

MAX_COLUMNS = 200_000

Content = bytes | mmap


@dataclass(frozen=True)
class RawTable:
    """A table's columns before they are interpreted: text from CSV and xlsx, typed from Parquet and npy."""

    names: list[str]  # Empty where the file gives none.
    column: Callable[[int], pa.Array | pa.ChunkedArray]
    lines: Indices  # Each row's place in the file, from 1.
    decimal: str | None = "point"  # None: nothing in the file tells.
    unit: str = "row"
    numbers: Array | None = None  # The same columns as rows of floats, if the file is one array of numbers.

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"


@dataclass
class Notes:
    """What is learned on the way, for the summary."""

    format: str = ""
    understood: dict[str, str] = field(default_factory=dict)
    skipped: list[int] = field(default_factory=list)  # Lines with content that are not the table's.
    findings: list[Finding] = field(default_factory=list)

    def extend(self, other: "Notes") -> None:
        self.understood |= other.understood
        self.skipped += other.skipped
        self.findings += other.findings

    def warn(self, kind: str, message: str, columns: Sequence[str] = ()) -> None:
        self.findings.append(Finding(kind=kind, severity="warning", columns=tuple(columns), message=message))

    def error(self, kind: str, message: str, columns: Sequence[str] = ()) -> None:
        self.findings.append(Finding(kind=kind, severity="error", columns=tuple(columns), message=message))


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise DataError(f"The file holds more than the limit of {max_bytes:,} bytes once it is unpacked.")


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise DataError(f"The file has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")


def as_name(cell: str | None) -> str:
    """On one line, without padding, and with accents composed whichever system saved them."""
    name = " ".join(unicodedata.normalize("NFC", cell or "").split())
    # A space before the quotation marks hides them from the parser.
    return name[1:-1] if len(name) > 1 and name[0] == name[-1] == '"' else name
