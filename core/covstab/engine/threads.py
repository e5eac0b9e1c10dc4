"""Runs tasks in this process, on a thread for each core. The solvers and BLAS release the GIL."""

import os
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from threading import Condition, Event
from typing import Any, Self

from threadpoolctl import ThreadpoolController

from covstab.engine.stopping import stop_if_asked, stop_signal
from covstab.engine.task import Outcome, Task
from covstab.errors import InputError
from covstab.memory import available_memory


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, and only a loaded one can be limited.

    return ThreadpoolController()


class _MemoryBudget:
    def __init__(self, total: int) -> None:
        self._total = self._free = max(total, 1)
        self._changed = Condition()

    @contextmanager
    def reserved(self, amount: int) -> Iterator[None]:
        """Wait until there is that much. Whoever asks for more than there is gets all of it."""
        amount = min(amount, self._total)
        with self._changed:
            self._changed.wait_for(lambda: self._free >= amount)
            self._free -= amount
        try:
            yield
        finally:
            with self._changed:
                self._free += amount
                self._changed.notify_all()


class ThreadEngine:
    """No more tasks run at once than the memory allows."""

    silent: tuple[str, ...] = ()

    def __init__(self, workers: int | None = None) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"workers must be at least 1, not {workers}")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.cores = workers or cores
        self._running: dict[Future[tuple[bytes, Any]], Event] = {}

    def __enter__(self) -> Self:
        self._one_blas_thread = _thread_pools().limit(limits=1, user_api="blas")
        self._memory = _MemoryBudget(available_memory())
        self._pool = ThreadPoolExecutor(self.cores, "covstab")
        return self

    def __exit__(self, *_: object) -> None:
        for ticket in list(self._running):
            self.cancel(ticket)
        self._pool.shutdown(wait=False)
        self._one_blas_thread.restore_original_limits()

    @property
    def window(self) -> int:
        return 2 * self.cores

    def share(self, value: object) -> object:
        return value

    def submit(self, task: Task, shared: object, saved: Sequence[bytes], bulk: Sequence[object]) -> Hashable:
        signal = Event()

        def work() -> tuple[bytes, Any]:
            stop_signal.set(signal)
            with self._memory.reserved(task.memory):
                stop_if_asked()
                return task.function(shared, *task.args, *saved, *bulk)

        future = self._pool.submit(work)
        self._running[future] = signal
        return future

    def wait(self, timeout: float) -> list[Outcome]:
        outcomes = []
        for future in wait(self._running, timeout, FIRST_COMPLETED).done:
            del self._running[future]
            error = future.exception()
            outcomes.append(Outcome(future, error=error) if error else Outcome(future, *future.result()))
        return outcomes

    def cancel(self, ticket: Hashable) -> None:
        assert isinstance(ticket, Future)
        ticket.cancel()
        self._running.pop(ticket).set()
