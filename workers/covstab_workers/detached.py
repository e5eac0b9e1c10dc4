"""The Ray engine in a child process, so that neither Ray's settings nor its exits touch the caller's."""

import weakref
from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

from covstab.engine.task import EngineRestarted, Outcome, Task
from covstab.errors import CovstabError, StudyError
from covstab_workers.child import Child, ChildDiedError
from covstab_workers.cluster import ClusterError, connect
from covstab_workers.pickling import pickled

_RESTARTS = 3
"""How often in a row a driver is replaced, with no task finished in between."""


@dataclass(frozen=True)
class _Bulk:
    """Stands for the child's handle on a bulky result."""

    ticket: Hashable


class DetachedEngine:
    """Orders are collected, and go to the child with each `wait`."""

    def __init__(self, address: str | None, cores: int | None) -> None:
        self.cores = self.window = 0
        self.silent: tuple[str, ...] = ()
        self._arguments = address, cores
        self._orders: deque[tuple[Any, ...]] = deque()
        self._numbers = count()
        self._restarts_left = _RESTARTS

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._child.close()

    def share(self, value: object) -> object:
        number = next(self._numbers)
        self._orders.append(("share", number, pickled(value)))
        return number

    def submit(self, task: Task, shared: object, saved: Sequence[bytes], bulk: Sequence[Any]) -> Hashable:
        number = next(self._numbers)
        self._orders.append(("submit", number, task, shared, saved, [each.ticket for each in bulk]))
        return number

    def cancel(self, ticket: Hashable) -> None:
        self._orders.append(("cancel", ticket))

    def wait(self, timeout: float) -> list[Outcome]:
        orders = [self._orders.popleft() for _ in range(len(self._orders))]
        self._child.send((orders, timeout))
        try:
            outcomes = self._receive()
        except ClusterError as error:
            self._restart(error)
            raise EngineRestarted from error
        if outcomes:
            self._restarts_left = _RESTARTS
        return [replace(outcome, bulk=self._stand_in(outcome.ticket)) for outcome in outcomes]

    def _start(self) -> None:
        self._orders.clear()
        self._child = Child(_serve, *self._arguments, quiet=True)
        try:
            self._receive()
        except BaseException:
            self._child.close()
            raise

    def _restart(self, fault: ClusterError) -> None:
        self._child.close()
        while self._restarts_left:
            self._restarts_left -= 1
            try:
                return self._start()
            except ClusterError as error:
                fault = error
        raise fault

    def _receive(self) -> list[Outcome]:
        try:
            message = self._child.receive()
        except ChildDiedError:
            raise ClusterError("Ray's driver was killed, or lost its cluster") from None
        if isinstance(message, Exception):
            raise message
        outcomes, self.cores, self.window, self.silent = message
        return outcomes

    def _stand_in(self, ticket: Hashable) -> _Bulk:
        bulk = _Bulk(ticket)
        weakref.finalize(bulk, self._orders.append, ("drop", ticket))
        return bulk


def _serve(parent: "Connection[Any, Any]", address: str | None, cores: int | None) -> None:
    try:
        driver = _Driver(address, cores)
        outcomes: list[Outcome] = []
        while True:
            parent.send((outcomes, driver.engine.cores, driver.engine.window, driver.engine.silent))
            orders, timeout = parent.recv()
            for name, *arguments in orders:
                getattr(driver, name)(*arguments)
            outcomes = driver.wait(timeout)
    except ClusterError as error:
        parent.send(error)
    except Exception as error:
        parent.send(StudyError(f"Ray's driver failed: {type(error).__name__}: {error}"))


class _Driver:
    """The child's side, which knows the engine's handles by the parent's numbers."""

    def __init__(self, address: str | None, cores: int | None) -> None:
        self.engine = connect(address, Path.cwd(), cores)
        self._handles: dict[int, Any] = {}
        self._numbers: dict[Hashable, int] = {}

    def share(self, number: int, value: bytes) -> None:
        self._handles[number] = self.engine.share_pickled(value)

    def submit(self, number: int, task: Task, shared: int, saved: list[bytes], bulk: list[int]) -> None:
        makers = [self._handles[each] for each in bulk]
        ticket = self._handles[number] = self.engine.submit(task, self._handles[shared], saved, makers)
        self._numbers[ticket] = number

    def cancel(self, number: int) -> None:
        ticket = self._handles.pop(number)
        del self._numbers[ticket]
        self.engine.cancel(ticket)

    def drop(self, number: int) -> None:
        self._handles.pop(number, None)  # It may be from an earlier driver.

    def wait(self, timeout: float) -> list[Outcome]:
        outcomes = []
        for outcome in self.engine.wait(timeout):
            number, error = self._numbers.pop(outcome.ticket), outcome.error
            self._handles[number] = outcome.bulk
            if error is not None and not isinstance(error, CovstabError):
                error = RuntimeError(str(error))  # Its class may be one that pickle cannot name.
            outcomes.append(Outcome(number, outcome.saved, error=error))
        return outcomes
