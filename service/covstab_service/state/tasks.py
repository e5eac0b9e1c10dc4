"""The saved tasks of one job, or of one output folder, in one file."""

import sqlite3
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from covstab.study.plan import Plan

STUDIES_KEPT = 3
_IN_GROUP = "key > :group || '/' AND key < :group || '0'"  # "0" is the character after "/".


class SqliteTaskStore:
    """A `covstab.engine.task.TaskStore` for one thread at a time.

    A saved task survives a kill. A power cut may undo the last few, which are then computed again.
    """

    def __init__(self, path: Path) -> None:
        self._connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        self._connection.executescript(
            """
            PRAGMA auto_vacuum = INCREMENTAL;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA fullfsync = ON;
            PRAGMA journal_size_limit = 16777216;
            CREATE TABLE IF NOT EXISTS tasks (key TEXT PRIMARY KEY, result BLOB NOT NULL);
            """
        )

    def __contains__(self, key: str, /) -> bool:
        return self._connection.execute("SELECT 1 FROM tasks WHERE key = ?", (key,)).fetchone() is not None

    def __getitem__(self, key: str, /) -> bytes:
        row = self._connection.execute("SELECT result FROM tasks WHERE key = ?", (key,)).fetchone()
        if row is None:
            raise KeyError(key)
        return row[0]

    def __setitem__(self, key: str, value: bytes, /) -> None:
        self._connection.execute("INSERT OR REPLACE INTO tasks VALUES (?, ?)", (key, value))

    def keys_in(self, group: str, /) -> list[str]:
        rows = self._connection.execute(f"SELECT key FROM tasks WHERE {_IN_GROUP}", {"group": group})
        return [key for (key,) in rows]

    def copy_from(self, other: Path, groups: Iterable[str]) -> None:
        """Take over these groups whole, since a summary refers to the other tasks of its group."""
        self._connection.execute("ATTACH ? AS other", (str(other),))
        try:
            with self._connection as connection:
                connection.execute("BEGIN")
                connection.executemany(
                    f"INSERT INTO main.tasks SELECT key, result FROM other.tasks AS theirs WHERE {_IN_GROUP}"
                    " AND NOT EXISTS (SELECT 1 FROM main.tasks WHERE key = theirs.key)",
                    ({"group": group} for group in groups),
                )
        finally:
            self._connection.execute("DETACH other")

    def drop_other_summaries(self, plan: "Plan") -> None:
        """Each number of replications has its own. They would pile up, and are quickly made again."""
        wanted = {key for cell in plan.cells for key in cell.summary_keys}
        saved = {key for cell in plan.cells for key in self.keys_in(f"{cell.group}/summary")}
        self._connection.executemany("DELETE FROM tasks WHERE key = ?", ((key,) for key in saved - wanted))

    def keep_recent(self, groups: Collection[str]) -> None:
        """Note that a study uses these groups, and drop those that none of the last few has used."""
        with self._connection as connection:
            connection.execute("BEGIN")
            connection.execute("CREATE TABLE IF NOT EXISTS uses (name TEXT PRIMARY KEY, study INTEGER)")
            (study,) = connection.execute("SELECT coalesce(max(study), 0) + 1 FROM uses").fetchone()
            connection.executemany("REPLACE INTO uses VALUES (?, ?)", ((group, study) for group in groups))
            recent = f"SELECT DISTINCT study FROM uses ORDER BY study DESC LIMIT {STUDIES_KEPT}"
            connection.execute(f"DELETE FROM uses WHERE study NOT IN ({recent})")
            connection.execute(
                "DELETE FROM tasks WHERE substr(key, 1, instr(key, '/') - 1) NOT IN (SELECT name FROM uses)"
            )
        self._connection.executescript("PRAGMA incremental_vacuum")

    def close(self) -> None:
        self._connection.close()
