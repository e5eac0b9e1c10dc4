"""What the loop asks of whatever runs its tasks: threads in this process, or Ray."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Task:
    """A pure computation, named by a hash of everything that decides its result.

    `function(shared, *args, *inputs)` returns a pair: a small result, as bytes, which the driver saves, and a
    bulky one, which stays with the engine. `shared` is the study's design and data, the same for every task.
    `inputs` are the saved results of the tasks named in `reads`, then the bulky results of those in `takes`.
    """

    key: str
    function: Callable[..., tuple[bytes, Any]]
    args: tuple[Any, ...] = ()
    reads: tuple[str, ...] = ()
    takes: tuple[str, ...] = ()
    memory: int = 0
    """Bytes that the task needs at its peak."""
    work: int = 0
    """Its share of the study's progress, in fits."""
    seconds: float = 0.0
    """An estimate of its time."""


@dataclass(frozen=True)
class Outcome:
    """How a submitted task ended. `error` is set once the engine has given up on it."""

    ticket: Hashable
    saved: bytes = b""
    bulk: object = None
    """The engine's handle on the bulky result. Dropping it frees the memory."""
    error: BaseException | None = None


class EngineRestarted(Exception):
    """An engine has lost all that it was given, and is ready to be given it again."""


class Engine(Protocol):
    """Runs tasks. It retries faults of the infrastructure, a bounded number of times, and nothing else."""

    @property
    def cores(self) -> int: ...

    @property
    def silent(self) -> tuple[str, ...]:
        """The addresses of nodes that have stopped answering."""

    @property
    def window(self) -> int:
        """How many tasks to keep in flight. It changes as nodes come and go."""

    def share(self, value: object) -> object:
        """Send a study's design and data to the workers, and return a handle for `submit`."""

    def submit(self, task: Task, shared: object, saved: Sequence[bytes], bulk: Sequence[object]) -> Hashable:
        """Start a task, and return the ticket that its outcome will carry."""

    def wait(self, timeout: float) -> list[Outcome]:
        """Return as soon as some tasks have ended, or with none after `timeout` seconds."""

    def cancel(self, ticket: Hashable) -> None:
        """Stop a task. It yields no outcome."""


class TaskStore(Protocol):
    """The small results of finished tasks, by key. A durable one makes a study resumable."""

    def __contains__(self, key: str, /) -> bool: ...

    def __getitem__(self, key: str, /) -> bytes: ...

    def __setitem__(self, key: str, value: bytes, /) -> None: ...

    def keys_in(self, group: str, /) -> list[str]:
        """The keys that start with `group` and a slash."""
