"""Processes that parse, read and draw for the HTTP process, whose GIL and memory stay free for answering.

They are `Child`ren, and no library's pool, so that a death costs one request a retry and no other anything,
none sees the token, and even a busy one ends when the server is killed.
"""

from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, ParamSpec, TypeVar

import anyio.to_thread
from anyio import CapacityLimiter

from covstab.errors import CovstabError
from covstab_service.logs import configure_logs, log
from covstab_service.state.disk import ConflictError, NotFoundError, is_disk_full
from covstab_workers.child import Child, ChildDiedError

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


class HelperError(RuntimeError):
    """A helper failed in a way that it could not put down to the request. The message is for the client."""


class Helpers:
    """Up to `count` processes, started as they are needed."""

    def __init__(self, count: int, log_level: str) -> None:
        self._limiter = CapacityLimiter(count)
        self._log_level = log_level
        self._all: set[Child] = set()
        self._idle: list[Child] = []
        self._closed = False

    def start_one(self, prepare: Callable[[], object]) -> None:
        self._idle.append(self._start(prepare))

    async def call(
        self, function: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Value:
        return await anyio.to_thread.run_sync(self._call, (function, args, kwargs), limiter=self._limiter)

    def close(self) -> None:
        self._closed = True
        for child in list(self._all):
            child.close()

    def _start(self, prepare: Callable[[], object] | None = None) -> Child:
        child = Child(_serve, self._log_level, prepare)
        self._all.add(child)
        return child

    def _idle_or_new(self) -> Child:
        with suppress(IndexError):
            return self._idle.pop()
        return self._start()

    def _call(self, request: object) -> Any:
        # An idle helper may have been killed. If a new one dies too, the request is the cause.
        for take in (self._idle_or_new, self._start):
            child = take()
            try:
                child.send(request)
                value, error = child.receive()
            except ChildDiedError:
                child.close()
                self._all.discard(child)
                if self._closed:
                    raise
                continue
            self._idle.append(child)
            if error is not None:
                raise error
            return value
        raise HelperError("the server crashed or ran out of memory on this request, twice")


def _serve(parent: "Connection[Any, Any]", log_level: str, prepare: Callable[[], object] | None) -> None:
    configure_logs(log_level)
    if prepare is not None:
        prepare()
    while True:
        parent.send(_attempt(*parent.recv()))


def _attempt(function: Callable[..., object], args: Any, kwargs: Any) -> tuple[object, Exception | None]:
    try:
        return function(*args, **kwargs), None
    except Exception as error:
        if isinstance(error, CovstabError | NotFoundError | ConflictError) or is_disk_full(error):
            return None, error
        log.exception("helper failed")
        return None, HelperError(f"the server failed ({type(error).__name__}); its log has the cause")
