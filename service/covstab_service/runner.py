"""The runner: Ray's driver, in a process of its own. It takes jobs from the database and sees them through.

It holds nothing that is not also on disk, so the answer to every fault of the cluster is to start it again.
"""

import time
from collections import Counter
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from covstab.engine.run import Run
from covstab.engine.scheduler import Scheduler, Status
from covstab.errors import CovstabError, StudyError
from covstab_service.logs import configure_logs, log
from covstab_service.settings import Settings
from covstab_service.state.disk import is_disk_full
from covstab_service.state.folder import StateFolder
from covstab_service.state.reuse import reuse_earlier_jobs
from covstab_service.state.tasks import SqliteTaskStore
from covstab_workers.cluster import ClusterError, connect

if TYPE_CHECKING:
    from covstab.study.plan import Plan
    from covstab_workers.engine import RayEngine

_TICK_SECONDS = 0.01
_BUSY_TICK_SECONDS = 0.1
"""While only Ray has work, a task's end wakes the runner, and each other turn takes time from the workers."""
_PROGRESS_SECONDS = 0.5
_HEARTBEAT_SECONDS = 2
_FULL_DISK_PAUSE_SECONDS = 2
_SMALL_JOB_TASKS = 100


@dataclass(frozen=True)
class RunnerStatus:
    """What the runner tells its supervisor, whenever any of it changes, and every few seconds."""

    cores: int = 0
    notice: str | None = None
    """Why the runner cannot work."""
    handling: frozenset[str] = frozenset()
    """The jobs whose data or results it is loading, which are to blame if it dies."""
    ended: int = 0
    silent: tuple[str, ...] = ()
    """The addresses of nodes that have stopped answering."""
    stalled: dict[str, int] = field(default_factory=dict)
    """For each job that has stalled, the seconds since one of its tasks ended."""


@dataclass
class _Job:
    """A job is planned, run and concluded. The first and last can be slow, so they have a `thread`."""

    id: str
    small: bool
    thread: futures.Future[None] | None = None
    plan: "Plan | None" = None
    store: SqliteTaskStore | None = None
    run: Run | None = None
    stalled_seconds: int = 0


def main(supervisor: "Connection[Any, Any]", settings: Settings) -> None:
    configure_logs(settings.log_level)
    # The runner of a killed server may still be on its way out.
    with FileLock(settings.state / "runner.lock"):
        try:
            engine = connect(settings.ray, Path.cwd(), settings.cores)
            engine.warm_up()
            Runner(settings, engine, supervisor.send).work()
        except ClusterError as error:
            supervisor.send(RunnerStatus(notice=str(error)))
        except Exception:
            log.exception("runner failed")


class Runner:
    def __init__(self, settings: Settings, engine: "RayEngine", tell: Callable[[RunnerStatus], None]) -> None:
        self._settings = settings
        self._state = StateFolder(settings.state)
        self._engine = engine
        self._scheduler = Scheduler(engine)
        self._threads = futures.ThreadPoolExecutor(4)
        self._jobs: dict[str, _Job] = {}
        self._tell = tell
        self._told: RunnerStatus | None = None
        self._ended = 0
        self._seen: tuple[int, int] | None = None
        self._next_progress = 0.0
        self._next_heartbeat = 0.0
        self._paused_until = 0.0

    def work(self) -> None:
        import covstab.running  # noqa: F401  Now, so that the first job does not wait for the imports.

        while True:
            try:
                self.turn()
            except Exception as error:
                if not is_disk_full(error):
                    raise
                self._pause(error)
            self._tell_status()

    def turn(self) -> None:
        self._follow_queue()
        for job in list(self._jobs.values()):
            if job.thread is not None and job.thread.done():
                self._after_thread(job, job.thread)
        running = {job.run: job for job in self._jobs.values() if job.run and job.thread is None}
        if running:
            tick = _BUSY_TICK_SECONDS if len(running) == len(self._jobs) else _TICK_SECONDS
            for run in self._scheduler.step(tick):
                self._in_thread(self._conclude, running[run])
            self._save_progress()
            return
        self._engine.tend()
        if busy := [job.thread for job in self._jobs.values() if job.thread]:
            futures.wait(busy, _TICK_SECONDS, futures.FIRST_COMPLETED)
        else:
            time.sleep(2 * _TICK_SECONDS)

    def _follow_queue(self) -> None:
        """Drop the jobs that were cancelled, and start those that have a place."""
        seen = self._state.database.execute("PRAGMA data_version").fetchone()[0], self._ended
        if seen == self._seen:
            return
        active = self._state.jobs.active()
        for job in list(self._jobs.values()):
            if job.id not in active and job.thread is None:
                self._stop(job)
                self._forget(job)
        if time.monotonic() < self._paused_until:
            return
        # Small jobs have places of their own, so that none waits for a queue of sweeps.
        taken = Counter(job.small for job in self._jobs.values())
        for id, tasks in active.items():
            small = tasks <= _SMALL_JOB_TASKS
            if id not in self._jobs and taken[small] < self._settings.max_running_jobs:
                taken[small] += 1
                self._jobs[id] = _Job(id, small)
                self._in_thread(self._plan, self._jobs[id])
        self._seen = seen

    def _in_thread(self, step: Callable[[_Job], None], job: _Job) -> None:
        job.thread = futures.Future()
        self._tell_status()  # Names the job before it has the chance to kill this process.
        job.thread = self._threads.submit(self._or_fail, step, job)

    def _or_fail(self, step: Callable[[_Job], None], job: _Job) -> None:
        try:
            step(job)
        except Exception as error:
            if is_disk_full(error):
                raise
            explained = isinstance(error, CovstabError | StudyError)
            reason = str(error) if explained else f"{type(error).__name__}: {error}"
            log.warning("job failed", extra={"job": job.id, "error": reason}, exc_info=not explained)
            job.plan = None
            self._state.jobs.fail(job.id, reason)

    def _plan(self, job: _Job) -> None:
        self._state.jobs.start(job.id)
        log.info("job started", extra={"job": job.id})
        job.plan = self._state.plan(job.id, self._settings.limits)
        tasks = self._state.jobs.tasks_file(job.id)
        tasks.parent.mkdir(exist_ok=True)
        job.store = SqliteTaskStore(tasks)
        reuse_earlier_jobs(self._state, job.id, job.plan, job.store)

    def _conclude(self, job: _Job) -> None:
        assert job.plan is not None and job.run is not None
        if job.run.error is not None:
            self._state.jobs.advance(job.id, Status(job.run.done, job.plan.total, job.run.fraction))
            raise job.run.error
        from covstab.running import result_of

        self._state.jobs.succeed(job.id, result_of(job.plan, job.run.store).write_archive)
        log.info("job succeeded", extra={"job": job.id})

    def _after_thread(self, job: _Job, thread: futures.Future[None]) -> None:
        self._seen = None  # It may have been cancelled meanwhile.
        if (error := thread.exception()) is not None:
            self._release(job)
            raise error
        if job.plan is None or job.store is None or job.run is not None:
            self._forget(job)
        else:
            job.thread, job.run = None, Run(job.plan, job.store)
            self._scheduler.add(job.run)

    def _save_progress(self) -> None:
        now = time.monotonic()
        if now < self._next_progress:
            return
        self._next_progress = now + _PROGRESS_SECONDS
        for job in self._jobs.values():
            if job.run is not None and job.thread is None:
                status = self._scheduler.status(job.run)
                job.stalled_seconds = status.stalled_seconds
                self._state.jobs.advance(job.id, status)

    def _pause(self, error: Exception) -> None:
        """Put the jobs down as they are. They are taken up again, from their saved tasks, after a while."""
        log.error("cannot write to the state folder", extra={"error": str(error)})
        self._paused_until = time.monotonic() + _FULL_DISK_PAUSE_SECONDS
        self._seen = None
        for job in list(self._jobs.values()):
            if job.thread is None:
                self._stop(job)
                self._release(job)

    def _stop(self, job: _Job) -> None:
        if job.run is not None:
            self._scheduler.remove(job.run)

    def _release(self, job: _Job) -> None:
        del self._jobs[job.id]
        if job.store is not None:
            job.store.close()

    def _forget(self, job: _Job) -> None:
        self._release(job)
        self._state.jobs.sweep(job.id)
        self._ended += 1

    def _tell_status(self) -> None:
        # The notice outlasts the pause, so that it does not flicker between one attempt and the next.
        full = time.monotonic() < self._paused_until + 1
        notice = "the state folder's disk is full or failing" if full else None
        handling = frozenset(job.id for job in self._jobs.values() if job.thread is not None)
        running = (job for job in self._jobs.values() if job.thread is None)
        stalled = {job.id: job.stalled_seconds for job in running if job.stalled_seconds}
        status = RunnerStatus(self._engine.cores, notice, handling, self._ended, self._engine.silent, stalled)
        if status != self._told or time.monotonic() >= self._next_heartbeat:
            self._told, self._next_heartbeat = status, time.monotonic() + _HEARTBEAT_SECONDS
            self._tell(status)
