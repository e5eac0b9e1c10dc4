"""Keeps a runner alive, from a thread of the HTTP process."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from covstab.engine.scheduler import STALL_SECONDS, describe_holdup
from covstab_service import runner
from covstab_service.logs import log
from covstab_service.runner import RunnerStatus
from covstab_service.settings import Settings
from covstab_service.state.jobs import Jobs
from covstab_workers.child import Child, ChildDiedError

STRIKES = 4
"""A job fails when the runner has died this often while loading its data or its results."""


class Supervisor:
    def __init__(self, settings: Settings, jobs: Jobs, on_end: Callable[[], object]) -> None:
        """`on_end` is called, in the supervisor's thread, when a job may have ended."""
        self.status = RunnerStatus(notice="Ray is starting")
        self.restarts = 0
        self._heard_at = time.monotonic()
        self._settings = settings
        self._jobs = jobs
        self._on_end = on_end
        self._strikes: Counter[str] = Counter()
        self._child: Child | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._supervise, daemon=True)

    @property
    def stalled_seconds(self) -> int:
        """The longest that a stalled job has waited, or that the runner has been quiet."""
        return max([self._quiet_seconds, *self.status.stalled.values()])

    def obstacle(self) -> str | None:
        """Why no job can advance."""
        status = self.status
        if status.notice is not None:
            return status.notice
        if self._quiet_seconds:
            return f"the runner has not answered for {self._quiet_seconds} s"
        if status.stalled and (status.silent or not status.cores):
            return describe_holdup(status.cores, status.silent, max(status.stalled.values()))
        return None

    def notice(self, id: str) -> str | None:
        """What holds this job up."""
        status = self.status
        return self.obstacle() or describe_holdup(status.cores, status.silent, status.stalled.get(id, 0))

    @property
    def _quiet_seconds(self) -> int:
        quiet = int(time.monotonic() - self._heard_at)
        return quiet if quiet > STALL_SECONDS else 0

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Kill the runner. It has saved every finished task, so there is nothing to wait for."""
        self._stopping.set()
        while self._thread.is_alive():
            if self._child is not None:
                self._child.close()
            self._thread.join(0.05)

    def _supervise(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            pause = min(2 * pause + 0.1, 5)
            try:
                with Child(runner.main, self._settings) as self._child, suppress(ChildDiedError):
                    log.info("runner started", extra={"pid": self._child.pid})
                    while True:
                        self._hear(self._child.receive())
                        if self.status.notice is None:
                            pause = 0.1
                if not self._stopping.is_set():
                    self._after_death()
            except Exception:  # A full disk, say. Giving up would leave every job waiting for ever.
                log.exception("cannot restart the runner")

    def _hear(self, status: RunnerStatus) -> None:
        earlier, self.status, self._heard_at = self.status, status, time.monotonic()
        if status.silent != earlier.silent and status.notice is None:
            log.warning("silent nodes changed", extra={"silent": status.silent})
        if status.ended != earlier.ended:
            self._on_end()

    def _after_death(self) -> None:
        last, self.status = self.status, RunnerStatus(notice=self.status.notice or "Ray is restarting")
        self.restarts += 1
        log.warning("runner died", extra={"reason": last.notice})
        self._strikes.update(last.handling)
        for id in last.handling:
            if self._strikes[id] >= STRIKES:
                self._jobs.fail(id, f"loading its data or results killed the runner {STRIKES} times")
        self._on_end()
