"""A study run from the command line: no server, and its saved tasks beside its results."""

import shutil
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covstab.engine.scheduler import drive
from covstab.errors import CovstabError, StudyError
from covstab.spec.spec import Spec
from covstab.study.plan import Plan
from covstab_client.progress import ProgressBar
from covstab_service.settings import Settings
from covstab_service.state.folder import exclusive
from covstab_service.state.tasks import SqliteTaskStore
from covstab_workers import ClusterError, connect
from covstab_workers.child import Child, ChildDiedError

if TYPE_CHECKING:
    from covstab.result import Result

_ATTEMPTS = 3


def run_resumably(spec: Spec, out: Path, settings: Settings, local: bool) -> "Result":
    plan = Plan(spec, limits=settings.limits)
    folder = out.absolute() / ".unfinished"
    folder.mkdir(parents=True, exist_ok=True)
    tasks = folder / "tasks.sqlite"
    with exclusive(folder / "lock", f"another run is writing to {out}; give this one its own --out"):
        with closing(SqliteTaskStore(tasks)) as store:
            try:
                with ProgressBar() as bar:
                    if local:
                        _in_threads(plan, store, settings, bar)
                    else:
                        _on_ray(plan, tasks, settings, bar)
                from covstab.running import result_of

                result = result_of(plan, store)
                result.save(out)
            except KeyboardInterrupt as interrupt:
                interrupt.add_note("The same command resumes the study.")
                raise
        shutil.rmtree(folder, ignore_errors=True)
    return result


def _in_threads(plan: Plan, store: SqliteTaskStore, settings: Settings, bar: ProgressBar) -> None:
    from covstab.engine.threads import ThreadEngine

    with ThreadEngine(settings.cores) as engine:
        drive(plan, engine, store, bar.show)


def _on_ray(plan: Plan, tasks: Path, settings: Settings, bar: ProgressBar) -> None:
    """Ray's driver is a child, which is replaced if it dies, for as long as that leads anywhere."""
    furthest, attempts_left, fault = 0, _ATTEMPTS, "Ray's driver was killed, or lost its cluster"
    while attempts_left:
        attempts_left -= 1
        bar.show(furthest, plan.total, "starting Ray")
        with Child(_drive, plan, tasks, settings, quiet=True) as child, suppress(ChildDiedError):
            _import_ahead()
            while isinstance(message := child.receive(), int):
                if message > furthest:
                    furthest, attempts_left = message, _ATTEMPTS
                bar.show(furthest, plan.total)
            if message is None:
                return
            if not isinstance(message, ClusterError):
                raise message
            fault = str(message)
    raise StudyError(fault)


def _import_ahead() -> None:
    """Ray's start is mostly waiting, which is time enough to import what the tables and figures need."""
    import covstab.report.drawing
    import covstab.results.collect  # noqa: F401


def _drive(parent: "Connection[Any, Any]", plan: Plan, tasks: Path, settings: Settings) -> None:
    """Sends the work done so far, again and again, and at last None or an error."""
    try:
        try:
            engine = connect(settings.ray, Path.cwd(), settings.cores)
        except ClusterError as error:
            raise StudyError(str(error)) from error  # Trying again would only delay the message.
        with closing(SqliteTaskStore(tasks)) as store:
            drive(plan, engine, store, lambda done, _: parent.send(done))
    except (CovstabError, StudyError, ClusterError) as error:
        parent.send(error)
    except Exception as error:
        parent.send(StudyError(f"{type(error).__name__}: {error}"))
    else:
        parent.send(None)
