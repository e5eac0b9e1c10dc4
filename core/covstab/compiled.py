"""The one way in which covstab compiles a function.

numba's disk cache does not notice a change in another file, so kernels that call each other share a file.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from filelock import FileLock

from covstab.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` that releases the GIL, and compiles once for all the processes of a machine."""

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(**{"nogil": True, "error_model": "numpy", **options})(function)
        try:
            dispatcher.enable_caching()
        except RuntimeError:  # No folder is writable, so each process compiles for itself.
            return dispatcher
        compile_or_load = dispatcher.compile

        def compile_in_turn(signature: object) -> object:
            with _lock(dispatcher.stats.cache_path):
                return compile_or_load(signature)

        dispatcher.compile = compile_in_turn
        return dispatcher

    return decorate


def read_only(values: Array) -> Array:
    """A contiguous view. numba would otherwise compile again for each layout, and for writable arrays."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


@cache
def _lock(folder: str) -> FileLock:
    # One object for each folder, since a kernel compiles its callees while it holds the lock.
    return FileLock(Path(folder) / "compile.lock")
