"""The saved tasks of one study, in a file that is thrown away when the study has its result."""

import sqlite3
from pathlib import Path


class SqliteTaskStore:
    """A `covstab.engine.task.TaskStore` for one thread at a time.

    A saved task survives a kill. A power cut may undo the last few, which are then computed again.
    """

    def __init__(self, path: Path) -> None:
        self._connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        self._connection.executescript(
            """
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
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
        query = "SELECT key FROM tasks WHERE key > ? AND key < ?"  # "0" is the character after "/".
        return [key for (key,) in self._connection.execute(query, (f"{group}/", f"{group}0"))]

    def close(self) -> None:
        self._connection.close()
