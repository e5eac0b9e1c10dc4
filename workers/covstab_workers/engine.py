"""`covstab.engine.task.Engine` on Ray. Get one from `connect`, which prepares Ray's settings.

It heals by one rule: when a task would now be placed otherwise than it was, because a node has gone silent
or the largest has gone, it is sent again. Ray does not say which tasks that node had, so the earlier attempt
goes on, and the first to end counts.
"""

import time
import uuid
from collections import deque
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import psutil
import ray
from ray import exceptions

from covstab.engine.task import Outcome, Task
from covstab_workers import worker
from covstab_workers.cluster import RETRIES, ClusterError, window_for
from covstab_workers.nodes import Watch
from covstab_workers.pickling import pickled

_SMALL_TASK_BYTES = 2**28
_CANCEL_GRACE_SECONDS = 1.25
_OVERDUE_SECONDS = 2
_DAEMON_CHECK_SECONDS = 0.25


class _Placement(NamedTuple):
    memory: int
    avoided: frozenset[str]


@dataclass
class _Shared:
    """A study's design and data, in the object store."""

    name: str
    reference: Any
    avoided: frozenset[str]

    def avoiding(self, avoided: frozenset[str]) -> Any:
        """Ray asks the nodes that hold a task's arguments for a worker, so the avoided must not hold it."""
        if avoided != self.avoided:
            self.reference, self.avoided = ray.put(ray.get(self.reference)), avoided
        return self.reference


@dataclass(eq=False)
class _Call:
    """A submitted task. It is its own ticket, and afterwards the handle on its bulky result."""

    task: Task
    shared: _Shared
    saved: Sequence[bytes]
    makers: Sequence["_Call"]
    """Of the bulky results that it takes."""
    placement: _Placement | None = None
    bulk: Any = None
    attempts: dict[Any, Any] = field(default_factory=dict)
    """Ray's references: to each attempt's bulky result, by that to its small one."""


class RayEngine:
    """Small results come back to the driver. Bulky ones stay in their node's object store."""

    def __init__(self) -> None:
        self._daemons = [p for p in psutil.Process().children() if p.name() in ("gcs_server", "raylet")]
        self._next_daemon_check = 0.0
        self._watch = Watch()
        self._survey = self._watch.latest()
        self._submitted: dict[_Call, float] = {}  # When, oldest first.
        self._awaited: dict[Any, _Call] = {}
        self._abandoned: deque[tuple[float, Any]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.close()
        for attempt in [*self._awaited, *(attempt for _, attempt in self._abandoned)]:
            ray.cancel(attempt, force=True)

    @property
    def cores(self) -> int:
        return self._survey.cores

    @property
    def silent(self) -> tuple[str, ...]:
        return self._survey.silent

    @property
    def window(self) -> int:
        return window_for(self.cores)

    def share(self, value: object) -> object:
        return self.share_pickled(pickled(value))

    def share_pickled(self, value: bytes) -> object:
        # As an array of bytes it reaches each node once, and a worker that has it unpickled pays no copy.
        return _Shared(uuid.uuid4().hex, ray.put(np.frombuffer(value, np.uint8)), self._survey.avoided)

    def submit(self, task: Task, shared: Any, saved: Sequence[bytes], bulk: Sequence[Any]) -> Hashable:
        call = _Call(task, shared, saved, bulk)
        self._submitted[call] = time.monotonic()
        self._place(call)
        return call

    def wait(self, timeout: float) -> list[Outcome]:
        self.tend()
        ready, others = ray.wait(list(self._awaited), timeout=timeout)
        if ready and others:
            ready += ray.wait(others, num_returns=len(others), timeout=0)[0]
        # An attempt is no longer awaited once another at its task has ended.
        outcomes = (self._outcome(attempt) for attempt in ready if attempt in self._awaited)
        return [outcome for outcome in outcomes if outcome is not None]

    def cancel(self, ticket: Hashable) -> None:
        # Only killing its worker stops compiled code. Most tasks end within the grace, and keep theirs warm.
        assert isinstance(ticket, _Call)
        del self._submitted[ticket]
        for attempt in ticket.attempts:
            del self._awaited[attempt]
            self._abandoned.append((time.monotonic() + _CANCEL_GRACE_SECONDS, attempt))
        ticket.attempts.clear()

    def warm_up(self) -> None:
        """Have the workers import and compile now, so that the first job does not wait for that."""
        for _ in range(self.cores):
            ray.remote(worker.warm_up).remote()

    def tend(self) -> None:
        """Stop cancelled tasks and follow the nodes. `wait` does this; call it also while idle."""
        now = time.monotonic()
        while self._abandoned and self._abandoned[0][0] <= now:
            ray.cancel(self._abandoned.popleft()[1], force=True)
        self._watch.suspicious = now - next(iter(self._submitted.values()), now) > _OVERDUE_SECONDS
        earlier, self._survey = self._survey, self._watch.latest()
        if now >= self._next_daemon_check:  # By the clock, since no survey ends once the head is dead.
            self._next_daemon_check = now + _DAEMON_CHECK_SECONDS
            self._check_daemons()
        if (earlier.avoided, earlier.largest_memory) != (self._survey.avoided, self._survey.largest_memory):
            for call in self._submitted:
                self._place(call)

    def _place(self, call: _Call) -> None:
        """Send a task, unless it has been sent under the present placement."""
        placement = _Placement(self._memory_to_declare(call.task), self._survey.avoided)
        if placement == call.placement:
            return
        for maker in call.makers:  # Its bulky result may be on a node that is lost.
            self._place(maker)
        task, shared = call.task, (call.shared.name, call.shared.avoiding(placement.avoided))
        inputs = (*call.saved, *(maker.bulk for maker in call.makers))
        attempt, call.bulk = _remote(placement).remote(
            task.function, worker.own_version(), *shared, *task.args, *inputs
        )
        call.placement = placement
        if call in self._submitted:
            call.attempts[attempt] = call.bulk
            self._awaited[attempt] = call

    def _memory_to_declare(self, task: Task) -> int:
        """Ray reuses a worker only between tasks that ask for the same, so requests come in few sizes.

        A request that no node can meet would wait for ever. Such a task gets the largest node to itself.
        """
        if task.memory <= _SMALL_TASK_BYTES:
            return 0
        return min(-(-task.memory // _SMALL_TASK_BYTES) * _SMALL_TASK_BYTES, self._survey.largest_memory)

    def _outcome(self, attempt: Any) -> Outcome | None:
        """None if this attempt failed, and a later one is under way."""
        call = self._awaited.pop(attempt)
        bulk = call.attempts.pop(attempt)
        try:
            outcome = Outcome(call, ray.get(attempt), call)
        except (exceptions.LocalRayletDiedError, exceptions.OwnerDiedError) as error:
            raise ClusterError("the driver has lost its own Ray node") from error
        except exceptions.RayError as error:
            self._check_daemons()  # If the cluster is what failed, the task is not to blame.
            if bulk is not call.bulk:
                return None
            outcome = Outcome(call, error=_explain(error))
        call.bulk = bulk
        self.cancel(call)
        return outcome

    def _check_daemons(self) -> None:
        if not all(map(_is_alive, self._daemons)):
            raise ClusterError("Ray's head or raylet has died")


@cache
def _execute() -> Any:
    options = {"num_returns": 2, "max_retries": RETRIES, "enable_task_events": False}
    return ray.remote(num_cpus=1, **options)(worker.execute)  # type: ignore[call-overload]


@lru_cache(64)
def _remote(placement: _Placement) -> Any:
    """Ray queues tasks by what they ask for, so these do not wait behind any that a lost node holds up."""
    options: dict[str, Any] = {}
    if placement.memory:
        options["memory"] = placement.memory
    if placement.avoided:
        options["label_selector"] = {"ray.io/node-id": f"!in({','.join(sorted(placement.avoided))})"}
    return _execute().options(**options) if options else _execute()


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def _explain(error: BaseException) -> BaseException:
    """The task's own exception, or one line in place of the page that Ray writes."""
    while isinstance(error, exceptions.RayTaskError):
        error = error.cause
    if isinstance(error, exceptions.OutOfMemoryError):
        return MemoryError(f"its node ran out of memory, in each of {RETRIES + 1} attempts")
    if isinstance(error, exceptions.WorkerCrashedError | exceptions.NodeDiedError):
        return RuntimeError(f"its worker crashed or ran out of memory, in each of {RETRIES + 1} attempts")
    if isinstance(error, exceptions.RayError):
        return RuntimeError(str(error).strip().partition("\n")[0])
    return error
