"""The JSON that the service sends. A client ignores fields that it does not know."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from covstab.study.limits import Size

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Item = TypeVar("Item")

RESULT_ARCHIVE = "result.zip"
PARTIAL_HEADER = "Covstab-Partial"


class Progress(BaseModel):
    done: int = Field(description="Fits.")
    total: int
    fraction: float = Field(default=0, description="Of the estimated time, from 0 to 1.")
    seconds_left: float | None = None
    estimated_finish: datetime | None = None


class JobStatus(BaseModel):
    id: str
    state: JobState
    progress: Progress
    error: str | None = Field(description="Why the job failed.")
    notice: str | None = Field(default=None, description="What holds the job up. It resumes by itself.")
    size: Size
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


class StoredDataset(BaseModel):
    id: str = Field(description="The SHA-256 of the file.")
    name: str
    size_bytes: int
    created_at: datetime
    summary: dict[str, Any] = Field(description="What was read.")


class Page(BaseModel, Generic[Item]):
    """Part of a list, newest first."""

    items: list[Item]
    next_cursor: int | None = Field(description="The `cursor` of the next page, or null on the last.")


class ResultFiles(BaseModel):
    files: list[str]
    partial: bool = Field(default=False, description="Whether they hold only the cells finished so far.")


class FieldProblem(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    """An error, in the form of RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[FieldProblem] = []
