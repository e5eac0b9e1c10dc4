"""The state folder: all that a server knows.

covstab.sqlite   jobs, specs and the list of datasets; its `user_version` is the folder's format version
datasets/ID      uploaded files
results/ID/      a job's result.zip, and the files rendered from it so far
tasks/ID/        a job's saved tasks, for resuming it, for its partial result, and for later jobs
uploads/         files on their way in
token, url       for clients on this machine
"""

import secrets
import shutil
import sqlite3
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from covstab_client.discovery import TOKEN_FILE
from covstab_client.ownership import belongs_to_another, others_can_write
from covstab_service.state.database import Database
from covstab_service.state.datasets import Datasets
from covstab_service.state.disk import StateError, exclusive, write_atomically
from covstab_service.state.jobs import Jobs

if TYPE_CHECKING:
    from covstab.study.limits import Limits
    from covstab.study.plan import Plan

_DATABASE = "covstab.sqlite"
_SUBFOLDERS = ("datasets", "results", "tasks", "uploads")


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.tasks = path / "tasks"
        self.uploads = path / "uploads"
        self.database = Database(path / _DATABASE)
        self.jobs = Jobs(self.database, path / "results", self.tasks)
        self.datasets = Datasets(self.database, path / "datasets")

    @contextmanager
    def owned(self) -> Iterator[None]:
        """Be the folder's only server: create or upgrade it, and clear away what a kill left half done."""
        self._make_private()
        with exclusive(
            self.path / "server.lock", f"another server is using {self.path}; give this one its own --state"
        ):
            if not self.database.path.exists():
                self._refuse_foreign_files()
                self.database.path.touch(mode=0o600)
            try:
                self.database.migrate()
            except sqlite3.DatabaseError as error:
                raise StateError(f"cannot open {self.database.path}: {error}") from error
            for subfolder in _SUBFOLDERS:
                (self.path / subfolder).mkdir(mode=0o700, exist_ok=True)
            _keep_only((), self.uploads)
            _keep_only(self.jobs.ids(), self.tasks)
            yield

    def plan(self, id: str, limits: "Limits") -> "Plan":
        from covstab.spec.spec import Spec
        from covstab.study.plan import Plan

        return Plan(Spec.model_validate_json(self.jobs.spec(id)), self.datasets.locate, limits)

    def token(self) -> str:
        file = self.path / TOKEN_FILE
        self._make_private()
        with FileLock(self.path / "token.lock"):  # `covstab token` may be asking at the same moment.
            if not file.exists() or not file.read_text().strip():
                write_atomically(file, f"{secrets.token_hex(32)}\n".encode())
        return file.read_text().strip()

    def _make_private(self) -> None:
        """Create the folder, or check that no other user can change it or has left anything in it."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        trusted = [self.path.resolve(), *(self.path / name for name in (_DATABASE, TOKEN_FILE, *_SUBFOLDERS))]
        for path in filter(Path.exists, trusted):
            if belongs_to_another(path):
                raise StateError(f"{path} belongs to another user; give --state a folder of your own")
            if others_can_write(path):
                fix = f"run `chmod -R go-w {self.path}`, or give --state a new folder"
                raise StateError(f"other users can write to {path}; {fix}")

    def _refuse_foreign_files(self) -> None:
        # The server deletes in these folders, so it must not adopt someone's own.
        for subfolder in _SUBFOLDERS:
            if any((self.path / subfolder).glob("*")):
                raise StateError(
                    f"{self.path} holds {subfolder}/ but no {_DATABASE}; give --state a new folder"
                )


def _keep_only(names: Container[str], folder: Path) -> None:
    for entry in folder.iterdir():
        if entry.name not in names:
            shutil.rmtree(entry, ignore_errors=True)
