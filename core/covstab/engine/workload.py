"""The scheduler's view of a study: parts that each yield their tasks, and may wait for the results."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from covstab.engine.task import Task, TaskStore


@dataclass(frozen=True)
class Wait:
    """The part goes on once the store holds these keys, so that what it does next may depend on them."""

    keys: tuple[str, ...]


@dataclass(frozen=True)
class Spared:
    """Work that no task has to do: it was saved earlier, or has turned out not to be needed."""

    work: int
    seconds: float


Step = list[Task] | Wait | Spared
"""A task comes after those that it reads. One that takes a bulky result is in the same list as its maker."""


@dataclass(frozen=True, eq=False)
class Part:
    """What fails as a whole, and leaves the other parts to finish."""

    label: str
    steps: Iterator[Step]


class Workload(Protocol):
    @property
    def shared(self) -> object:
        """What every task gets as its first argument."""

    @property
    def total(self) -> int:
        """The work of all tasks together."""

    @property
    def seconds(self) -> float:
        """Their estimated time on one core."""

    def parts(self, store: TaskStore, cores: Callable[[], int]) -> Iterator[Part]:
        """Lazily, what `store` leaves to do. `cores` gives the present size of the engine."""
