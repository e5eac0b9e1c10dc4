"""Where compiled kernels are kept between runs, and when they may be trusted.

numba's own cache is keyed on one file's source, loads from any folder, and lets a damaged file or a full
disk end the program. This one only ever saves time: whatever goes wrong with it, the kernel is compiled.
"""

import ast
import hashlib
import inspect
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock
from numba.core import caching

_LOCATORS = caching.UserProvidedCacheLocator, caching.InTreeCacheLocator, caching.UserWideCacheLocator
_LOCK_SECONDS = 60  # A process that holds the lock for longer is taken to be stuck.


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """The files of one kernel. It raises RuntimeError if it has no folder that is safe to use."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        source = Path(inspect.getfile(function))
        self._folder = _private_folder(function)
        self._prefix = f"{source.stem}.{function.__name__}.{sys.implementation.cache_tag}-"
        self._stem = self._prefix + _digest(source, function.__module__)
        self._cache_path = str(self._folder)
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, self._stem, self._stem)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait while another process compiles, so as to load what it saves."""
        with ExitStack() as held:
            with suppress(OSError):  # A timeout is one too.
                held.enter_context(_lock(self._folder))
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not _is_private(self._folder):
            self.disable()
        try:  # numba would first import all that it can compile, of which machine code needs nothing.
            return self._load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            self._discard(keep_current=False)
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            self._save_overload(signature, compiled)
        except OSError:
            self._discard(keep_current=False)
        else:
            self._discard(keep_current=True)

    def _discard(self, keep_current: bool) -> None:
        with suppress(OSError):
            for path in self._folder.glob(f"{self._prefix}*"):
                if not (keep_current and path.name.startswith(self._stem)):
                    path.unlink()


@cache
def _lock(folder: Path) -> FileLock:
    # One object for each folder, since a kernel compiles its callees while it holds the lock.
    return FileLock(folder / "compile.lock", timeout=_LOCK_SECONDS)


def _private_folder(function: Callable[..., Any]) -> Path:
    """A folder of this user's own, in the first of numba's places where one can be had."""
    for kind in _LOCATORS:
        if locator := kind.from_function(function, inspect.getfile(function)):
            user = os.geteuid() if os.name == "posix" else 0
            folder = Path(locator.get_cache_path()).resolve() / f"kernels-{user}"
            with suppress(OSError):
                folder.mkdir(mode=0o700, exist_ok=True)
            if _is_private(folder):
                return folder
    raise RuntimeError("no folder is safe for compiled code")


def _is_private(folder: Path) -> bool:
    """Whether no other user can write in the folder, and it is in none where anybody could replace it."""
    if os.name != "posix":  # Windows has access lists, of which the mode says nothing.
        return folder.is_dir()
    try:
        status, above = folder.lstat(), [parent.stat().st_mode for parent in folder.parents]
    except OSError:
        return False
    if any(mode & stat.S_IWOTH and not mode & stat.S_ISVTX for mode in above):
        return False
    shared = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid() and not shared


@cache
def _digest(source: Path, module: str) -> str:
    """Of all that a kernel can reach: its module, and what that imports from its tree, directly or not."""
    root = source.parents[module.count(".")]
    reached, pending = set(), [source]
    while pending:
        path = pending.pop()
        if path not in reached:
            reached.add(path)
            pending += _imported_files(path, root)
    contents = b"\0".join(path.read_bytes() for path in sorted(reached))
    return hashlib.sha256(contents).hexdigest()[:16]


@cache
def _imported_files(source: Path, root: Path) -> list[Path]:
    """Only imports at the top of a module count, since a kernel sees no others."""
    modules = []
    for statement in ast.parse(source.read_bytes()).body:
        if isinstance(statement, ast.Import):
            modules += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            modules += [statement.module, *(f"{statement.module}.{alias.name}" for alias in statement.names)]
    paths = [root.joinpath(*module.split(".")) for module in modules]
    files = [file for path in paths for file in (path.with_suffix(".py"), path / "__init__.py")]
    return [file for file in files if file.is_file()]
