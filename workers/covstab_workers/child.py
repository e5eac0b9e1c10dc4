"""A child process that leaves nothing behind, whichever side is killed.

The child leads a process group, which holds whatever it starts. The parent ends that group when it is done
with the child, or finds it dead. When the parent dies its pipes close, and then both the child and a shell
that waits beside it end the group, so that any two of the three can be killed at once.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, Self

# Ray adds about 70 characters to make the path of a socket, and macOS allows 103.
_LONGEST_TEMP_DIR = 16
_CLEAN_UP = 'read _; kill -s KILL -- "-$1"; rm -rf "$2" || rm -rf "$2"'


class ChildDiedError(RuntimeError):
    """The child has ended, and has nothing more to say."""


class Child:
    """Runs `function(connection, *arguments)` in a new interpreter, in an empty folder of its own.

    It imports from where this process does, and not from that folder.
    """

    def __init__(self, function: Callable[..., object], *arguments: object, quiet: bool = False) -> None:
        parent = tempfile.gettempdir()
        self._scratch = tempfile.mkdtemp(
            prefix="covstab-", dir=parent if len(parent) <= _LONGEST_TEMP_DIR else "/tmp"
        )
        self._connection, theirs = Pipe()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import main; main({theirs.fileno()})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL if quiet else None,
            pass_fds=[theirs.fileno()],
            cwd=self._scratch,
            env=_environment(),
            start_new_session=True,
        )
        theirs.close()
        self._closing = threading.Lock()
        self.pid = self._process.pid
        self._cleaner = subprocess.Popen(
            ["/bin/sh", "-c", _CLEAN_UP, "sh", str(self.pid), self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.send((function, arguments))

    def send(self, message: object) -> None:
        with suppress(OSError):  # If the child is dead, `receive` says so.
            self._connection.send(message)

    def receive(self) -> Any:
        try:
            return self._connection.recv()
        except (EOFError, OSError) as error:
            raise ChildDiedError("the process was killed, crashed or ran out of memory") from error

    def close(self) -> None:
        """End the child and all that it started. Any thread may call this, and more than once."""
        with self._closing:
            if self._process.returncode is None:
                # Until the child is reaped, no other process can be given its number.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self.pid, signal.SIGKILL)
                self._cleaner.communicate()
                self._process.communicate()
                shutil.rmtree(self._scratch, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _environment() -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name != "COVSTAB_TOKEN"}
    return environment | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


def main(descriptor: int) -> None:
    import fcntl  # Windows has none, and may import this module for all that.

    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.set_inheritable(descriptor, False)
    fcntl.flock(os.open(".", os.O_RDONLY), fcntl.LOCK_SH)  # systemd-tmpfiles spares a locked folder.
    connection: Connection[Any, Any] = Connection(descriptor)
    try:
        function, arguments = connection.recv()
        function(connection, *arguments)
    except (EOFError, BrokenPipeError, ConnectionResetError):
        pass  # The parent is gone.
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os.killpg(0, signal.SIGKILL)


def _end_with_parent() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)
