"""One study alone on an engine, as `covstab.run` and the command line have it."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from covstab.engine.run import Run
from covstab.engine.scheduler import Scheduler, Status
from covstab.engine.task import Engine, EngineRestarted, TaskStore
from covstab.engine.workload import Workload


def follow(plan: Workload, engine: Engine, store: TaskStore) -> Iterator[Status]:
    """Run a study until `store` holds all of it, and say several times a second how far it is."""
    while True:
        run, scheduler = Run(plan, store), Scheduler(engine)
        scheduler.add(run)
        with suppress(EngineRestarted):
            while not scheduler.step(timeout=0.2):
                yield scheduler.status(run)
            break
    yield Status(run.done, plan.total, run.fraction)
    if run.error is not None:
        raise run.error


def drive(
    plan: Workload, engine: Engine, store: TaskStore, progress: Callable[[int, int], object] | None = None
) -> None:
    """`progress` is told the work done and the total."""
    for status in follow(plan, engine, store):
        if progress is not None:
            progress(status.done, status.total)
