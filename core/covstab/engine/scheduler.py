"""The loop that serves `covstab.run`, the command line and the server: submit, wait, save."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import Protocol

from covstab.engine.task import Engine, Outcome, Task, TaskStore
from covstab.errors import CovstabError, StudyError


class Workload(Protocol):
    """The loop's view of a study."""

    @property
    def shared(self) -> object:
        """What every task gets as its first argument."""

    @property
    def total(self) -> int:
        """The work of all tasks together."""

    def stages(self, store: TaskStore) -> Iterator[list[Task] | int]:
        """Lazily, the tasks that `store` leaves to do, each after those that it needs.

        A bulky result is taken only within its own stage. A number is work that was done earlier.
        """


class Run:
    """One study on its way through the loop."""

    def __init__(self, plan: Workload, store: TaskStore) -> None:
        self.plan = plan
        self.store = store
        self.done = 0
        self.error: Exception | None = None
        self._stages: Iterator[list[Task] | int] | None = plan.stages(store)
        self._waiting: list[Task] = []
        self._unfinished: set[str] = set()
        self._bulk: dict[str, object] = {}
        self._takers: Counter[str] = Counter()

    @property
    def finished(self) -> bool:
        return self.error is not None or (self._stages is None and not self._unfinished)

    def next_task(self) -> tuple[Task, list[bytes], list[object]] | None:
        """The earliest task that can start, with its inputs. Earliest first frees bulky results soonest."""
        position = 0
        while position < len(self._waiting) or self._plan_further():
            task = self._waiting[position]
            if self._unfinished.isdisjoint(task.reads) and self._unfinished.isdisjoint(task.takes):
                del self._waiting[position]
                return task, [self.store[key] for key in task.reads], [self._bulk[key] for key in task.takes]
            position += 1
        return None

    def record(self, task: Task, outcome: Outcome) -> None:
        if isinstance(outcome.error, CovstabError):
            raise outcome.error
        if outcome.error is not None:
            raise StudyError(f"{task.label} failed: {outcome.error}") from outcome.error
        self.store[task.key] = outcome.saved
        self.done += task.work
        self._unfinished.remove(task.key)
        if task.key in self._takers:
            self._bulk[task.key] = outcome.bulk
        for key in task.takes:
            self._takers[key] -= 1
            if not self._takers[key]:
                del self._takers[key], self._bulk[key]

    def _plan_further(self) -> bool:
        for stage in self._stages or ():
            if isinstance(stage, int):
                self.done += stage
            elif stage:
                self._waiting += stage
                self._unfinished.update(task.key for task in stage)
                self._takers.update(key for task in stage for key in task.takes)
                return True
        self._stages = None
        return False


class Scheduler:
    """Shares an engine between runs: a free place goes to the run with the fewest tasks in flight."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._shared: dict[Run, object] = {}
        self._queue: list[Run] = []
        self._in_flight: dict[Hashable, tuple[Run, Task]] = {}
        self._load: Counter[Run] = Counter()

    def add(self, run: Run) -> None:
        self._shared[run] = self.engine.share(run.plan.shared)
        self._queue.insert(0, run)

    def remove(self, run: Run) -> None:
        """Forget a run, and stop its tasks."""
        for ticket in [ticket for ticket, (owner, _) in self._in_flight.items() if owner is run]:
            del self._in_flight[ticket]
            self.engine.cancel(ticket)
        self._queue.remove(run)
        del self._shared[run], self._load[run]

    def step(self, timeout: float) -> list[Run]:
        """Fill the window, wait for a task, and save it. Returns the runs that ended, now removed."""
        self._fill()
        if self._in_flight and not any(run.finished for run in self._queue):
            for outcome in self.engine.wait(timeout):
                run, task = self._in_flight.pop(outcome.ticket)
                self._load[run] -= 1
                try:
                    run.record(task, outcome)
                except Exception as error:  # One study's fault must not stop the others.
                    run.error = run.error or error
        ended = [run for run in self._queue if run.finished]
        for run in ended:
            self.remove(run)
        return ended

    def _fill(self) -> None:
        willing = [run for run in self._queue if not run.finished]
        while willing and len(self._in_flight) < self.engine.window:
            run = min(willing, key=self._load.__getitem__)
            try:
                ready = run.next_task()
            except Exception as error:
                run.error, ready = error, None
            if ready is None:
                willing.remove(run)
                continue
            task, saved, bulk = ready
            self._in_flight[self.engine.submit(task, self._shared[run], saved, bulk)] = run, task
            self._load[run] += 1
            self._queue.remove(run)  # Ties go to the run that has waited longest.
            self._queue.append(run)


def drive(
    plan: Workload, engine: Engine, store: TaskStore, progress: Callable[[int, int], object] | None = None
) -> None:
    """Run one study until `store` holds all of it. `progress` is told the work done and the total."""
    run = Run(plan, store)
    scheduler = Scheduler(engine)
    scheduler.add(run)
    while not run.finished:
        scheduler.step(timeout=0.2)
        if progress is not None:
            progress(run.done, plan.total)
    if run.error is not None:
        raise run.error
