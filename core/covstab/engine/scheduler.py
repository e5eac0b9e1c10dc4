"""The loop that serves `covstab.run`, the command line and the server: submit, wait, save."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from covstab.engine.forecast import Forecast
from covstab.engine.run import Run
from covstab.engine.task import Engine, Task
from covstab.text import listed

STALL_SECONDS = 10
"""A run has stalled if no task has ended for this long, and for three times its longest task besides."""


@dataclass(frozen=True)
class Status:
    done: int
    total: int
    fraction: float
    """Of the estimated time."""
    seconds_left: float | None = None
    stalled_seconds: int = 0


@dataclass
class _Account:
    """What the scheduler knows of a run."""

    shared: object
    forecast: Forecast
    last_outcome: float
    in_flight: int = 0
    longest_task: float = 0.0


class Scheduler:
    """Shares an engine between runs: a free place goes to the run with the fewest tasks in flight."""

    def __init__(self, engine: Engine, clock: Callable[[], float] = time.monotonic) -> None:
        self.engine = engine
        self._clock = clock
        self._accounts: dict[Run, _Account] = {}
        """The run that has waited longest comes first, and wins a tie."""
        self._in_flight: dict[Hashable, tuple[Run, Task]] = {}

    def add(self, run: Run) -> None:
        now = self._clock()
        self._accounts = {
            run: _Account(self.engine.share(run.plan.shared), Forecast(now), now),
            **self._accounts,
        }

    def remove(self, run: Run) -> None:
        """Forget a run, and stop its tasks."""
        for ticket in [ticket for ticket, (owner, _) in self._in_flight.items() if owner is run]:
            del self._in_flight[ticket]
            self.engine.cancel(ticket)
        del self._accounts[run]

    def step(self, timeout: float) -> list[Run]:
        """Fill the window, wait for a task, and save it. Returns the runs that ended, now removed."""
        self._fill()
        if self._in_flight and not any(run.finished for run in self._accounts):
            self._record(timeout)
        ended = [run for run in self._accounts if run.finished]
        for run in ended:
            self.remove(run)
        return ended

    def status(self, run: Run) -> Status:
        account = self._accounts[run]
        quiet = self._clock() - account.last_outcome
        if quiet > STALL_SECONDS + 3 * account.longest_task:
            return Status(run.done, run.plan.total, run.fraction, stalled_seconds=int(quiet))
        return Status(run.done, run.plan.total, run.fraction, account.forecast.seconds_left)

    def _fill(self) -> None:
        willing = [run for run in self._accounts if not run.finished]
        while willing and len(self._in_flight) < self.engine.window:
            run = min(willing, key=lambda run: self._accounts[run].in_flight)
            run.cores = self.engine.cores
            try:
                ready = run.next_task()
            except Exception as error:
                run.error, ready = error, None
            if ready is None:
                willing.remove(run)
                continue
            task, saved, bulk = ready
            account = self._accounts[run] = self._accounts.pop(run)
            self._in_flight[self.engine.submit(task, account.shared, saved, bulk)] = run, task
            account.in_flight += 1
            account.longest_task = max(account.longest_task, task.seconds)

    def _record(self, timeout: float) -> None:
        advanced = set()
        for outcome in self.engine.wait(timeout):
            run, task = self._in_flight.pop(outcome.ticket)
            self._accounts[run].in_flight -= 1
            advanced.add(run)
            try:
                run.record(task, outcome)
            except Exception as error:  # One study's fault must not stop the others.
                run.error = run.error or error
        for run in advanced:
            account = self._accounts[run]
            account.last_outcome = self._clock()
            account.forecast.note(run.fraction, self.engine.cores, account.last_outcome)


def describe_holdup(cores: int, silent: tuple[str, ...], stalled_seconds: int) -> str | None:
    """What a user should know of a run on an engine with these `cores` and `silent` nodes."""
    reasons = []
    if silent:
        reasons.append(f"no answer from {listed(silent)}, whose tasks go to other nodes")
    if not cores:
        reasons.append("the cluster has no workers")
    elif stalled_seconds:
        reasons.append(f"no task has ended for {stalled_seconds} s")
    return "; ".join(reasons) or None
