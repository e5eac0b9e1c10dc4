"""`covstab.engine.task.Engine` on Ray. Get one from `connect`, which prepares Ray's settings."""

import pickle
import time
import uuid
from collections import deque
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import psutil
import ray
from ray import exceptions

from covstab.engine.task import Outcome, Task
from covstab_workers import worker
from covstab_workers.cluster import RETRIES, ClusterError

_SMALL_TASK_BYTES = 2**28
_CANCEL_GRACE_SECONDS = 1.25
_SURVEY_SECONDS = 0.5


class RayEngine:
    """Small results come back to the driver. Bulky ones stay in their node's object store."""

    def __init__(self) -> None:
        self.cores = 0
        self._node_memory = 0
        self._node = ray.get_runtime_context().get_node_id()
        self._daemons = [p for p in psutil.Process().children() if p.name() in ("gcs_server", "raylet")]
        self._bulk: dict[Any, Any] = {}  # By the reference to the small result, which is the ticket.
        self._cancelled: deque[tuple[float, Any]] = deque()
        self._next_survey = 0.0
        self.tend()

    @property
    def window(self) -> int:
        # A second task for each core hides the round trip, and shows an autoscaler that there is more to do.
        return 2 * max(self.cores, 1)

    def share(self, value: object) -> object:
        # As an array of bytes it reaches each node once, and a worker that has it unpickled pays no copy.
        pickled = np.frombuffer(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), np.uint8)
        return uuid.uuid4().hex, ray.put(pickled)

    def submit(self, task: Task, shared: Any, saved: Sequence[bytes], bulk: Sequence[object]) -> Hashable:
        ticket, bulky = _remote(self._memory_to_declare(task)).remote(
            task.function, worker.own_version(), *shared, *task.args, *saved, *bulk
        )
        self._bulk[ticket] = bulky
        return ticket

    def wait(self, timeout: float) -> list[Outcome]:
        self.tend()
        tickets = list(self._bulk)
        ready, others = ray.wait(tickets, timeout=timeout)
        if ready and others:
            ready += ray.wait(others, num_returns=len(others), timeout=0)[0]
        return [self._outcome(ticket) for ticket in ready]

    def cancel(self, ticket: Hashable) -> None:
        # Only killing its worker stops compiled code. Most tasks end within the grace, and keep theirs warm.
        del self._bulk[ticket]
        self._cancelled.append((time.monotonic() + _CANCEL_GRACE_SECONDS, ticket))

    def warm_up(self) -> None:
        """Have the workers import and compile now, so that the first job does not wait for that."""
        for _ in range(self.cores):
            ray.remote(worker.warm_up).remote()

    def tend(self) -> None:
        """Stop cancelled tasks and count the nodes. `wait` does this; call it also while there is no work."""
        now = time.monotonic()
        while self._cancelled and self._cancelled[0][0] <= now:
            ray.cancel(self._cancelled.popleft()[1], force=True)
        if now >= self._next_survey:
            self._next_survey = now + _SURVEY_SECONDS
            self._survey()

    def _survey(self) -> None:
        # Ray tells a driver late, or never, that its head or its own node is gone.
        if not all(map(_is_alive, self._daemons)):
            raise ClusterError("Ray's head or raylet has died")
        nodes = {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}  # type: ignore[no-untyped-call]
        if self._node not in nodes:
            raise ClusterError("the driver's own Ray node has died")
        working = [resources for resources in nodes.values() if resources.get("CPU")]
        self.cores = sum(int(resources["CPU"]) for resources in working)
        self._node_memory = int(max((resources.get("memory", 0) for resources in working), default=0))

    def _memory_to_declare(self, task: Task) -> int:
        """Ray reuses a worker only between tasks that ask for the same, so requests come in few sizes.

        A request that no node can meet would wait for ever. Such a task gets the largest node to itself.
        """
        if task.memory <= _SMALL_TASK_BYTES:
            return 0
        return min(-(-task.memory // _SMALL_TASK_BYTES) * _SMALL_TASK_BYTES, self._node_memory)

    def _outcome(self, ticket: Any) -> Outcome:
        bulk = self._bulk.pop(ticket)
        try:
            return Outcome(ticket, ray.get(ticket), bulk)
        except (exceptions.LocalRayletDiedError, exceptions.OwnerDiedError) as error:
            raise ClusterError("the driver has lost its own Ray node") from error
        except exceptions.RayError as error:
            self._survey()  # If the cluster is what failed, the task is not to blame.
            return Outcome(ticket, error=_explain(error))


@cache
def _remote(memory: int) -> Any:
    options = {"num_returns": 2, "max_retries": RETRIES, "enable_task_events": False}
    return ray.remote(num_cpus=1, memory=memory or None, **options)(worker.execute)  # type: ignore[call-overload]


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
