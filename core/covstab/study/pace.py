"""How long a task should take, given the size of the cluster and the work that is left."""

from collections.abc import Callable

from covstab.study import sizing

CORES_AT_SHORTEST = 100
"""The driver spends about 2 ms on a task. Beyond this many cores tasks grow, so that it keeps up."""
TASKS_LEFT_PER_CORE = 4


class Pace:
    def __init__(self, seconds: float, cores: Callable[[], int]) -> None:
        self.unplanned_seconds = self._seconds = seconds
        self._cores = cores

    def task_seconds(self) -> float:
        """Tasks shrink towards the end, so that the cores finish together."""
        cores = max(self._cores(), 1)
        longest = sizing.TASK_SECONDS * max(cores / CORES_AT_SHORTEST, 1)
        fair_share = self.unplanned_seconds / (TASKS_LEFT_PER_CORE * cores)
        return min(max(fair_share, longest / 16), longest)

    def whole_batch_seconds(self) -> float:
        """The longest batch to keep in one task. A study with few batches splits them, to fill the cores."""
        fair_share = self._seconds / max(self._cores(), 1)
        return max(min(sizing.WHOLE_BATCH_SECONDS, fair_share), self.task_seconds(), sizing.TASK_SECONDS / 2)
