"""Uploaded files, kept as they came and named by their SHA-256."""

import json
import sqlite3
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from covstab.errors import DataError
from covstab_client.wire import Page, StoredDataset
from covstab_service.state.database import Database, now
from covstab_service.state.disk import ConflictError, NotFoundError, StateError, move_durably

if TYPE_CHECKING:
    from covstab.data.source import DataSource


class Datasets:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder
        self._changing = threading.Lock()  # A row and its file come and go together.

    def add(self, upload: Path, id: str, name: str, summary: str) -> StoredDataset:
        size = upload.stat().st_size
        with self._changing:
            move_durably(upload, self._folder / id)
            self._database.execute(
                "INSERT INTO datasets (id, name, size_bytes, summary, created_at) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT (id) DO UPDATE SET name = excluded.name, summary = excluded.summary",
                *(id, name, size, summary, now()),
            )
            return self.get(id)

    def get(self, id: str) -> StoredDataset:
        if (row := self._database.execute("SELECT * FROM datasets WHERE id = ?", id).fetchone()) is None:
            raise NotFoundError(f"there is no dataset {id!r}")
        return _dataset(row)

    def page(self, limit: int, cursor: int | None) -> Page[StoredDataset]:
        rows, following = self._database.page("datasets", limit, cursor)
        return Page[StoredDataset](items=[_dataset(row) for row in rows], next_cursor=following)

    def delete(self, id: str) -> None:
        with self._changing, self._database.transaction():
            self.get(id)
            try:
                self._database.execute("DELETE FROM datasets WHERE id = ?", id)
            except sqlite3.IntegrityError:
                raise ConflictError(f"dataset {id} is needed by a job that has not ended") from None
            (self._folder / id).unlink(missing_ok=True)  # On a full disk the commit needs the room.

    def locate(self, source: "DataSource") -> Path:
        """The only way from a spec to a file: an id that is in the table."""
        try:
            file = self._folder / self.get(source.id or "").id
        except NotFoundError as error:
            raise DataError(
                f"{error}; upload the file to /v1/datasets, and give the id in the reply"
            ) from None
        if not file.exists():
            raise StateError(f"the file of dataset {source.id} is missing from the state folder")
        return file


def _dataset(row: sqlite3.Row) -> StoredDataset:
    return StoredDataset.model_validate({**dict(row), "summary": json.loads(row["summary"])})
