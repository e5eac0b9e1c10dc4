"""One study on its way through the scheduler: which task can start, and what each outcome sets free."""

import heapq
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from itertools import count

from covstab.engine.task import Outcome, Task, TaskStore
from covstab.engine.workload import Part, Spared, Wait, Workload
from covstab.errors import CovstabError, InputError, StudyError

MOST_FAILED_PARTS = 100
"""So many have a common cause, such as a broken worker, and the run gives up."""
MOST_NAMED = 3


@dataclass(order=True)
class _Pending:
    """A task, or with none a part's `Wait`, and how many keys it still needs."""

    order: int
    part: Part = field(compare=False)
    task: Task | None = field(compare=False)
    needs: int = field(default=0, compare=False)


class Run:
    def __init__(self, plan: Workload, store: TaskStore) -> None:
        self.plan = plan
        self.store = store
        self.cores = 1
        self.done = 0
        self.error: Exception | None = None
        """Set when the run ends, unless every part succeeded."""
        self._parts = plan.parts(store, lambda: self.cores)
        self._all_parts_opened = False
        self._seconds_behind = 0.0
        self._open: deque[Part] = deque()
        self._order = count()
        self._ready: list[_Pending] = []
        self._unfinished: dict[str, Part] = {}
        self._dependants: defaultdict[str, list[_Pending]] = defaultdict(list)
        self._bulk: dict[str, object] = {}
        self._takers: Counter[str] = Counter()
        self._failed_keys: dict[str, BaseException] = {}
        self._failed_parts: dict[Part, BaseException] = {}

    @property
    def finished(self) -> bool:
        return self.error is not None or self._nothing_left

    @property
    def fraction(self) -> float:
        """Of the plan's estimated seconds, the part that is behind."""
        if self._nothing_left and not self._failed_parts:
            return 1.0
        return min(self._seconds_behind / self.plan.seconds, 1.0)

    def next_task(self) -> tuple[Task, list[bytes], list[object]] | None:
        """The earliest task that can start, with its inputs. Earliest first frees bulky results soonest."""
        while not self._ready:
            if not self._take_step():
                self._conclude()
                return None
        task = heapq.heappop(self._ready).task
        assert task is not None
        return task, [self.store[key] for key in task.reads], [self._bulk[key] for key in task.takes]

    def record(self, task: Task, outcome: Outcome) -> None:
        if outcome.error is not None:
            self._fail(task, outcome.error)
        else:
            self.store[task.key] = outcome.saved
            self.done += task.work
            self._seconds_behind += task.seconds
            if task.key in self._takers:
                self._bulk[task.key] = outcome.bulk
            self._retire(task)
            for pending in self._dependants.pop(task.key, []):
                pending.needs -= 1
                if pending.needs == 0:
                    self._set_free(pending)
        self._conclude()

    @property
    def _nothing_left(self) -> bool:
        return self._all_parts_opened and not self._open and not self._unfinished

    def _take_step(self) -> bool:
        """Plan a little further, in the earliest part that is not waiting. False if there is none."""
        if not self._open:
            part = next(self._parts, None)
            if part is None:
                self._all_parts_opened = True
                return False
            self._open.append(part)
        part = self._open[0]
        step = None if part in self._failed_parts else next(part.steps, None)
        if step is None:
            self._open.popleft()
        elif isinstance(step, Spared):
            self.done += step.work
            self._seconds_behind += step.seconds
        elif isinstance(step, Wait):
            self._open.popleft()
            self._add(part, None, step.keys)
        else:
            # Parts may share a task.
            tasks = [
                task for task in step if not (task.key in self._unfinished or task.key in self._failed_keys)
            ]
            self._unfinished.update((task.key, part) for task in tasks)
            self._takers.update(key for task in tasks for key in task.takes)
            for task in tasks:
                self._add(part, task, (*task.reads, *task.takes))
        return True

    def _add(self, part: Part, task: Task | None, keys: tuple[str, ...]) -> None:
        pending = _Pending(next(self._order), part, task)
        if not self._failed_keys.keys().isdisjoint(keys):
            self._give_up(pending, next(self._failed_keys[key] for key in keys if key in self._failed_keys))
            return
        for key in keys:
            if key in self._unfinished:
                pending.needs += 1
                self._dependants[key].append(pending)
        if pending.needs == 0:
            self._set_free(pending)

    def _set_free(self, pending: _Pending) -> None:
        if pending.task is None:
            self._open.append(pending.part)
        else:
            heapq.heappush(self._ready, pending)

    def _fail(self, task: Task, error: BaseException) -> None:
        """Its part plans nothing more, and whatever needs its result fails with it."""
        self._failed_keys[task.key] = error
        self._failed_parts.setdefault(self._unfinished[task.key], error)
        self._retire(task)
        for pending in self._dependants.pop(task.key, []):
            self._give_up(pending, error)

    def _give_up(self, pending: _Pending, error: BaseException) -> None:
        """It never gets the failed key, so `needs` never reaches 0."""
        self._failed_parts.setdefault(pending.part, error)
        if pending.task is not None and pending.task.key in self._unfinished:
            self._fail(pending.task, error)

    def _retire(self, task: Task) -> None:
        del self._unfinished[task.key]
        for key in task.takes:
            self._takers[key] -= 1
            if not self._takers[key]:
                del self._takers[key]
                self._bulk.pop(key, None)

    def _conclude(self) -> None:
        failed = self._failed_parts
        if not failed or not (self._nothing_left or len(failed) >= MOST_FAILED_PARTS):
            return
        lines = [f"{part.label} failed: {error}" for part, error in list(failed.items())[:MOST_NAMED]]
        if len(failed) > MOST_NAMED:
            lines.append(f"{len(failed) - MOST_NAMED:,} more failed too")
        users_fault = all(isinstance(error, CovstabError) for error in failed.values())
        self.error = (InputError if users_fault else StudyError)("; ".join(lines))
        self.error.__cause__ = next(iter(failed.values()))
