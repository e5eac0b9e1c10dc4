"""The runner: Ray's driver, in a process of its own. It takes jobs from the database and sees them through.

It holds nothing that is not also on disk, so the answer to every fault of the cluster is to start it again.
"""

import shutil
import time
from collections import Counter
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from covstab.engine.run import Run
from covstab.engine.scheduler import Scheduler
from covstab.errors import CovstabError, StudyError
from covstab_service.logs import configure_logs, log
from covstab_service.settings import Settings
from covstab_service.state.disk import is_disk_full
from covstab_service.state.folder import StateFolder, keep_only
from covstab_service.state.tasks import SqliteTaskStore
from covstab_workers import ClusterError, connect

if TYPE_CHECKING:
    from covstab.study.plan import Plan
    from covstab_workers.engine import RayEngine

_TICK_SECONDS = 0.01
_BUSY_TICK_SECONDS = 0.1
"""While only Ray has work, a task's end wakes the runner, and each other turn takes time from the workers."""
_PROGRESS_SECONDS = 0.5
_FULL_DISK_PAUSE_SECONDS = 2
_SMALL_JOB_TASKS = 100


@dataclass(frozen=True)
class Report:
    """What the runner tells its supervisor, whenever any of it changes."""

    cores: int = 0
    notice: str | None = None
    """Why the runner cannot work."""
    handling: frozenset[str] = frozenset()
    """The jobs whose data or results it is loading, which are to blame if it dies."""
    ended: int = 0


@dataclass
class _Job:
    """A job is planned, run and concluded. The first and last can be slow, so they have a `thread`."""

    id: str
    small: bool
    thread: futures.Future[None] | None = None
    plan: "Plan | None" = None
    store: SqliteTaskStore | None = None
    run: Run | None = None
    first_seen: tuple[float, int] | None = None


def main(supervisor: "Connection[Any, Any]", settings: Settings) -> None:
    configure_logs(settings.log_level)
    # The runner of a killed server may still be on its way out.
    with FileLock(settings.state / "runner.lock"):
        try:
            engine = connect(settings.ray, Path.cwd(), settings.cores)
            engine.warm_up()
            Runner(settings, engine, supervisor.send).work()
        except ClusterError as error:
            supervisor.send(Report(notice=str(error)))
        except Exception:
            log.exception("runner failed")


class Runner:
    def __init__(self, settings: Settings, engine: "RayEngine", tell: Callable[[Report], None]) -> None:
        self._settings = settings
        self._state = StateFolder(settings.state)
        self._engine = engine
        self._scheduler = Scheduler(engine)
        self._threads = futures.ThreadPoolExecutor(4)
        self._jobs: dict[str, _Job] = {}
        self._tell = tell
        self._told: Report | None = None
        self._ended = 0
        self._seen: tuple[int, int] | None = None
        self._next_progress = 0.0
        self._paused_until = 0.0

    def work(self) -> None:
        import covstab.result  # noqa: F401  Now, so that the first job does not wait for the imports.

        keep_only(self._state.jobs.active(), self._state.tasks)
        while True:
            try:
                self.turn()
            except Exception as error:
                if not is_disk_full(error):
                    raise
                self._pause(error)
            self._report()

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
        self._report()  # Names the job before it has the chance to kill this process.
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
        from covstab.spec.spec import Spec
        from covstab.study.plan import Plan

        self._state.jobs.start(job.id)
        log.info("job started", extra={"job": job.id})
        spec = Spec.model_validate_json(self._state.jobs.spec(job.id))
        (self._state.tasks / job.id).mkdir(exist_ok=True)
        job.store = SqliteTaskStore(self._state.tasks / job.id / "tasks.sqlite")
        job.plan = Plan(spec, self._state.datasets.locate, self._settings.limits)

    def _conclude(self, job: _Job) -> None:
        assert job.plan is not None and job.run is not None
        if job.run.error is not None:
            raise job.run.error
        from covstab.running import result_of

        result = result_of(job.plan, job.run.store)
        self._state.jobs.succeed(job.id, result.to_bytes(), result.files())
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
                done, total = job.run.done, job.run.plan.total
                since, done_then = job.first_seen = job.first_seen or (now, done)
                finish = None
                if done > done_then:
                    left = (now - since) * (total - done) / (done - done_then)
                    finish = datetime.now(UTC) + timedelta(seconds=min(left, 1e9))
                self._state.jobs.advance(job.id, done, total, finish)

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
        shutil.rmtree(self._state.tasks / job.id, ignore_errors=True)
        self._ended += 1

    def _report(self) -> None:
        # The notice outlasts the pause, so that it does not flicker between one attempt and the next.
        full = time.monotonic() < self._paused_until + 1
        notice = "the state folder's disk is full or failing" if full else None
        handling = frozenset(job.id for job in self._jobs.values() if job.thread is not None)
        report = Report(self._engine.cores, notice, handling, self._ended)
        if report != self._told:
            self._told = report
            self._tell(report)
