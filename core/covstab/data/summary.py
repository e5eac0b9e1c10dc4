"""What was understood of a file, and what the checks found."""

import textwrap
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from covstab.data.options import Values
from covstab.text import listing, plain


class Finding(BaseModel):
    """The outcome of one check. An error makes results meaningless; a warning qualifies them."""

    model_config = ConfigDict(frozen=True)

    kind: str = Field(description="The check, such as constant, duplicate, mostly_zeros or lost_rows.")
    severity: Literal["warning", "error"]
    columns: tuple[str, ...] = Field(default=(), description="Every column concerned.")
    message: str


class Summary(BaseModel):
    """How a file was read. `str(summary)` is text for a terminal."""

    model_config = ConfigDict(frozen=True)

    format: str = Field(
        description="text, xlsx, parquet or npy, with +gzip if compressed; or DataFrame or array."
    )
    values: Values
    rows: int = Field(description="Complete rows: returns, if the file holds prices.")
    dropped_rows: int = Field(description="Rows left out because of gaps.")
    columns: int
    names: tuple[str, ...]
    first_date: str | None = Field(default=None, description="Of the complete rows, in ISO 8601.")
    last_date: str | None = None
    understood: dict[str, str] = Field(default={}, description="Separator, header, skipped lines and so on.")
    findings: tuple[Finding, ...] = ()

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "warning")

    def __str__(self) -> str:
        rows = f"{self.rows:,} {'observations' if self.values == 'observations' else 'returns'}"
        facts = [
            ("format", self.format),
            ("rows", rows + (f" ({self.dropped_rows:,} dropped for gaps)" if self.dropped_rows else "")),
            ("columns", f"{self.columns:,}: {listing(self.names)}"),
        ]
        if self.first_date:
            facts.append(("dates", f"{self.first_date} to {self.last_date}"))
        facts += self.understood.items()
        facts += [(finding.severity, finding.message) for finding in self.errors + self.warnings]
        return "\n".join(
            textwrap.fill(
                plain(text),  # A file's control characters must not reach the terminal.
                width=100,
                initial_indent=f"{topic:<14}",
                subsequent_indent=" " * 14,
                break_on_hyphens=False,
            )
            for topic, text in facts
        )
