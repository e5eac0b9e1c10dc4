"""The SQLite file of a state folder, and the migrations that give the folder its format version."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from covstab_service.state.disk import StateError

# The format version is the number of migrations applied. Add to the end, and never edit one that has shipped.
MIGRATIONS = (
    """
    CREATE TABLE jobs (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        idempotency_key TEXT UNIQUE,
        state TEXT NOT NULL,
        size TEXT NOT NULL,
        done INTEGER NOT NULL DEFAULT 0,
        total INTEGER NOT NULL,
        error TEXT,
        files TEXT,
        created_at TEXT NOT NULL,
        started_at TEXT,
        estimated_finish TEXT,
        finished_at TEXT
    );
    CREATE INDEX jobs_by_state ON jobs (state, number);
    -- Apart from the jobs, since a spec can be large and a job's row is rewritten as it progresses.
    CREATE TABLE specs (
        job TEXT PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE,
        spec TEXT NOT NULL
    );
    CREATE TABLE datasets (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL,
        size_bytes INTEGER NOT NULL,
        summary TEXT NOT NULL,
        created_at TEXT NOT NULL
    );
    -- The datasets that active jobs need.
    CREATE TABLE holds (
        job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
        dataset TEXT NOT NULL REFERENCES datasets (id),
        PRIMARY KEY (job, dataset)
    );
    """,
    """
    ALTER TABLE jobs ADD COLUMN fraction REAL NOT NULL DEFAULT 0;
    -- A result's files are now listed from its archive. Older SQLite cannot drop a column.
    UPDATE jobs SET fraction = 1.0 * done / max(total, 1), files = NULL;
    -- The groups of keys that each job's saved tasks fall into.
    CREATE TABLE task_groups (
        name TEXT NOT NULL,
        job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
        PRIMARY KEY (name, job)
    ) WITHOUT ROWID;
    CREATE INDEX task_groups_by_job ON task_groups (job);
    """,
)


class Database:
    """Each thread has its own connection. Readers never wait, and a commit survives a power cut."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()

    def execute(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        return self._connection.execute(statement, parameters)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._connection:
            self.execute("BEGIN IMMEDIATE")
            yield

    def page(
        self, table: str, limit: int, cursor: int | None, **equal: object
    ) -> tuple[list[sqlite3.Row], int | None]:
        """Rows older than `cursor`, newest first, and the cursor that follows them."""
        conditions = "".join(f" AND {column} = ?" for column in equal)
        rows = self.execute(
            f"SELECT * FROM {table} WHERE number < ?{conditions} ORDER BY number DESC LIMIT ?",
            *(cursor or float("inf"), *equal.values(), limit + 1),
        ).fetchall()
        return rows[:limit], rows[limit - 1]["number"] if len(rows) > limit else None

    def copy_to(self, other: sqlite3.Connection) -> None:
        self._connection.backup(other)

    def migrate(self) -> None:
        (version,) = self.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise StateError(
                f"{self.path.parent} has format version {version}, and this covstab reads up to "
                f"{len(MIGRATIONS)}; upgrade covstab"
            )
        self.execute("PRAGMA journal_mode = WAL")
        for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
            with self._connection as connection:
                connection.executescript(f"BEGIN; {script} PRAGMA user_version = {number};")

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            connection = sqlite3.connect(self.path, timeout=30, isolation_level=None)
            connection.row_factory = sqlite3.Row
            connection.executescript(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;"
            )
            self._local.connection = connection
        return self._local.connection


def now() -> str:
    return datetime.now(UTC).isoformat()
