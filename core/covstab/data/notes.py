"""What is learned while a table is read and checked."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from covstab.data.summary import Finding


@dataclass
class Notes:
    format: str = ""
    named: bool = True  # The table names its variables.
    numbered: bool = False  # Its rows have no labels, so they go by their place in the file.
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

    def has(self, *kinds: str) -> bool:
        return any(finding.kind in kinds for finding in self.findings)
