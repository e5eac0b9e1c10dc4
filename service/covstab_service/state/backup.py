"""A copy of a state folder that a server can start from, taken while the server runs."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from covstab_client.wire import RESULT_ARCHIVE
from covstab_service.state.disk import StateError, sync
from covstab_service.state.folder import StateFolder


def back_up(state: StateFolder, target: Path) -> None:
    """Copy the jobs, datasets and results into the new folder `target`, which appears whole or not at all."""
    if not state.database.path.exists():
        raise StateError(f"{state.path} is not a server's state folder; name one with --state")
    if target.exists():
        raise StateError(f"{target} exists; name a new folder for the backup")
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".") as staging:
        copy = StateFolder(Path(staging) / "state")
        copy.path.mkdir(mode=0o700)
        copy.database.path.touch(mode=0o600)
        # The database goes first. Files are written before their rows, so all that it lists are there.
        with closing(sqlite3.connect(copy.database.path)) as database:
            state.database.copy_to(database)
            with database:
                _copy_files(state.path, copy.path, database)
        for path in [*copy.path.rglob("*"), copy.path]:
            sync(path)
        copy.path.rename(target)
    sync(target.parent)


def _copy_files(source: Path, target: Path, database: sqlite3.Connection) -> None:
    """What has been deleted since `database` was copied leaves the copy too."""
    database.execute("PRAGMA foreign_keys = ON")
    for (id,) in database.execute("SELECT id FROM jobs WHERE state = 'succeeded'").fetchall():
        if not _copy(source, target, Path("results", id, RESULT_ARCHIVE)):
            database.execute("DELETE FROM jobs WHERE id = ?", (id,))
    for (id,) in database.execute("SELECT id FROM datasets").fetchall():
        if not _copy(source, target, Path("datasets", id)):
            database.execute("DELETE FROM holds WHERE dataset = ?", (id,))
            database.execute("DELETE FROM datasets WHERE id = ?", (id,))


def _copy(source: Path, target: Path, file: Path) -> bool:
    (target / file.parent).mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        shutil.copy(source / file, target / file)
    except FileNotFoundError:
        return False
    return True
