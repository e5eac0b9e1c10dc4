"""Jobs: queued, then running, then in a final state that never changes."""

import json
import secrets
import shutil
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO

from covstab.engine.scheduler import Status
from covstab.study.limits import Size
from covstab_client.wire import RESULT_ARCHIVE, JobState, JobStatus, Page
from covstab_service.state.database import Database, now
from covstab_service.state.disk import ConflictError, NotFoundError, sync, writing

_ACTIVE = "state IN ('queued', 'running')"


class QueueFullError(RuntimeError):
    """As many jobs are waiting as the server allows."""


@dataclass(frozen=True)
class Submission:
    """A spec that has passed every check."""

    spec: str
    size: Size
    total: int
    datasets: frozenset[str]


class Jobs:
    def __init__(self, database: Database, results: Path, tasks: Path) -> None:
        self._database = database
        self._results = results
        self._tasks = tasks

    def add(self, submission: Submission, key: str | None, max_queued: int) -> JobStatus:
        execute = self._database.execute
        with self._database.transaction():
            if earlier := execute("SELECT id FROM jobs WHERE idempotency_key = ?", key).fetchone():
                if self.spec(earlier["id"]) != submission.spec:
                    raise ConflictError("this Idempotency-Key was used for another spec; send a new key")
                return self.get(earlier["id"])
            if execute("SELECT count(*) FROM jobs WHERE state = 'queued'").fetchone()[0] >= max_queued:
                raise QueueFullError(f"{max_queued} jobs are queued (max_queued_jobs); submit later")
            id = secrets.token_hex(8)
            execute(
                "INSERT INTO jobs (id, idempotency_key, state, size, total, created_at)"
                " VALUES (?, ?, 'queued', ?, ?, ?)",
                *(id, key, submission.size.model_dump_json(), submission.total, now()),
            )
            execute("INSERT INTO specs VALUES (?, ?)", id, submission.spec)
            try:
                for dataset in submission.datasets:
                    execute("INSERT INTO holds VALUES (?, ?)", id, dataset)
            except sqlite3.IntegrityError:
                raise ConflictError(f"dataset {dataset} has just been deleted; upload it again") from None
            return self.get(id)

    def get(self, id: str) -> JobStatus:
        return _status(self._row("SELECT * FROM jobs WHERE id = ?", id))

    def spec(self, id: str) -> str:
        return self._row("SELECT spec FROM specs WHERE job = ?", id)["spec"]

    def page(self, limit: int, cursor: int | None, state: JobState | None) -> Page[JobStatus]:
        rows, following = self._database.page("jobs", limit, cursor, **({"state": state} if state else {}))
        return Page[JobStatus](items=[_status(row) for row in rows], next_cursor=following)

    def active(self) -> dict[str, int]:
        """The number of tasks of each job that has not ended, oldest first."""
        query = f"SELECT id, json_extract(size, '$.tasks') FROM jobs WHERE {_ACTIVE} ORDER BY number"
        return dict(self._database.execute(query).fetchall())

    def ids(self) -> set[str]:
        return {id for (id,) in self._database.execute("SELECT id FROM jobs")}

    def counts(self) -> dict[JobState, int]:
        return dict(self._database.execute("SELECT state, count(*) FROM jobs GROUP BY state").fetchall())

    def start(self, id: str) -> None:
        self._database.execute(
            "UPDATE jobs SET state = 'running', started_at = ? WHERE id = ? AND state = 'queued'", now(), id
        )

    def advance(self, id: str, status: Status) -> None:
        finish = None
        if status.seconds_left is not None:
            finish = (datetime.now(UTC) + timedelta(seconds=min(status.seconds_left, 1e9))).isoformat()
        # A resumed job finds its saved tasks bit by bit, and should not seem to go backwards meanwhile.
        self._database.execute(
            "UPDATE jobs SET done = min(max(done, ?), ?), total = ?, fraction = max(fraction, ?),"
            " estimated_finish = ? WHERE id = ? AND state = 'running'",
            *(status.done, status.total, status.total, status.fraction, finish, id),
        )

    def succeed(self, id: str, write_archive: Callable[[IO[bytes]], object]) -> None:
        if id not in self.active():
            return
        self.folder(id).mkdir(exist_ok=True)
        with writing(self.folder(id) / RESULT_ARCHIVE) as file:
            write_archive(file)
        sync(self._results)
        succeeded = self._end(id, "succeeded")
        shutil.rmtree(self.partials(id) if succeeded else self.folder(id), ignore_errors=True)

    def fail(self, id: str, error: str) -> None:
        self._end(id, "failed", error=error)

    def cancel(self, id: str) -> JobStatus:
        self._end(id, "cancelled")
        return self.get(id)

    def delete(self, id: str) -> None:
        if (job := self.get(id)).active:
            raise ConflictError(f"job {id} is {job.state}; cancel it first")
        self._remove_files(id)  # They go first, since on a full disk the commit needs room.
        self._database.execute("DELETE FROM jobs WHERE id = ?", id)

    def sweep(self, id: str) -> None:
        """Call this after writing a job's files, in case the job was deleted meanwhile."""
        if self._database.execute("SELECT 1 FROM jobs WHERE id = ?", id).fetchone() is None:
            self._remove_files(id)

    def folder(self, id: str) -> Path:
        """Where a job's result is, with the files rendered from it."""
        return self._results / id

    def partials(self, id: str) -> Path:
        """Holds a folder for each recent partial result."""
        return self.folder(id) / "partial"

    def tasks_file(self, id: str) -> Path:
        return self._tasks / id / "tasks.sqlite"

    def _remove_files(self, id: str) -> None:
        for folder in (self.folder(id), self._tasks / id):
            shutil.rmtree(folder, ignore_errors=True)

    def _end(self, id: str, state: JobState, error: str | None = None) -> bool:
        execute = self._database.execute
        with self._database.transaction():
            execute("DELETE FROM holds WHERE job = ?", id)
            if state == "succeeded":
                execute(f"UPDATE jobs SET done = total, fraction = 1 WHERE id = ? AND {_ACTIVE}", id)
            changed = execute(
                "UPDATE jobs SET state = ?, error = ?, finished_at = ?, estimated_finish = NULL"
                f" WHERE id = ? AND {_ACTIVE}",
                *(state, error, now(), id),
            )
            return changed.rowcount == 1

    def _row(self, query: str, id: str) -> sqlite3.Row:
        if (row := self._database.execute(query, id).fetchone()) is None:
            raise NotFoundError(f"there is no job {id!r}")
        return row


def _status(row: sqlite3.Row) -> JobStatus:
    columns = dict(row)
    if row["estimated_finish"]:
        left = datetime.fromisoformat(row["estimated_finish"]) - datetime.now(UTC)
        columns["seconds_left"] = round(max(left.total_seconds(), 0), 1)
    return JobStatus.model_validate({**columns, "progress": columns, "size": json.loads(row["size"])})
