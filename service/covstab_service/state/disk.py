"""Writes that a crash or a full disk cannot leave half done."""

import errno
import os
import sqlite3
import sys
import tempfile
from contextlib import suppress
from pathlib import Path


class StateError(RuntimeError):
    """A state folder cannot be used."""


class NotFoundError(LookupError):
    """No job, dataset or file has this name."""


class ConflictError(RuntimeError):
    """The request does not fit the state that its subject is in."""


def write_atomically(path: Path, content: bytes) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        move_durably(Path(name), path)
    finally:
        Path(name).unlink(missing_ok=True)


def move_durably(source: Path, target: Path) -> None:
    sync(source)
    source.replace(target)
    sync(target.parent)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":  # Its fsync leaves the data in the drive's cache.
            import fcntl

            with suppress(OSError):  # Not every file system has this.
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, sqlite3.OperationalError):
        # SQLite calls it an I/O error when the space runs out on a quota, or while it opens a journal.
        code = error.sqlite_errorcode & 0xFF
        return code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
