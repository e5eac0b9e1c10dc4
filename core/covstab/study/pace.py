"""How long a task should take, given the size of the cluster and the work that is left."""

from collections.abc import Callable
from math import sqrt

from covstab.study import sizing

DRIVER_SECONDS = 2.5e-3
"""A little more than the driver spends on a task."""
DRIVER_MARGIN = 4
"""Tasks grow with the cluster, so that the driver keeps up even if they take a third of their estimate."""
TASKS_LEFT_PER_CORE = 2


class Pace:
    def __init__(self, seconds: float, cores: Callable[[], int]) -> None:
        self.unplanned_seconds = self._seconds = seconds
        self._cores = cores

    def task_seconds(self) -> float:
        """Tasks shrink towards the end, so that the cores finish together."""
        cores = max(self._cores(), 1)
        serving_all_cores = cores * DRIVER_SECONDS
        longest = max(sizing.TASK_SECONDS, DRIVER_MARGIN * serving_all_cores)
        # Shorter tasks would only wait for the driver. A small study ends soonest on fewer cores than there
        # are: when sending its tasks takes as long as running one.
        shortest = max(sizing.TASK_SECONDS / 16, min(serving_all_cores, sqrt(self._seconds * DRIVER_SECONDS)))
        fair_share = self.unplanned_seconds / (TASKS_LEFT_PER_CORE * cores)
        return min(max(fair_share, shortest), longest)

    def whole_batch_seconds(self) -> float:
        """The longest batch to keep in one task. A study with few batches splits them, to fill the cores."""
        fair_share = self._seconds / max(self._cores(), 1)
        return max(min(sizing.WHOLE_BATCH_SECONDS, fair_share), self.task_seconds(), sizing.TASK_SECONDS / 2)
