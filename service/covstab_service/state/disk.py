"""Writes that a crash or a full disk cannot leave half done, and locks that a crash cannot leave held."""

import errno
import os
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout


class StateError(RuntimeError):
    """A state folder cannot be used."""


class NotFoundError(LookupError):
    """No job, dataset or file has this name."""


class ConflictError(RuntimeError):
    """The request does not fit the state that its subject is in."""


def write_atomically(path: Path, content: bytes) -> None:
    with writing(path) as file:
        file.write(content)


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all, and only its owner can read it."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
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


@contextmanager
def exclusive(lock_file: Path, complaint: str) -> Iterator[None]:
    """Hold a lock that the system releases if this process is killed."""
    try:
        held = FileLock(lock_file).acquire(timeout=0)
    except Timeout:
        raise StateError(complaint) from None
    with held:
        yield


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, sqlite3.OperationalError):
        # SQLite calls it an I/O error when the space runs out on a quota, or while it opens a journal.
        code = error.sqlite_errorcode & 0xFF
        return code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
