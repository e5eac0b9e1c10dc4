"""The loop that serves `covstab.run`, the command line and the server: submit, wait, save."""

from collections import Counter
from collections.abc import Callable, Hashable

from covstab.engine.run import Run
from covstab.engine.task import Engine, Task, TaskStore
from covstab.engine.workload import Workload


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
            run.cores = self.engine.cores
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
