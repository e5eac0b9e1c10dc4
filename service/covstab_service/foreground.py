"""A study run from the command line: no server, and its saved tasks beside its results."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from threading import Thread

from covstab.engine.driving import follow
from covstab.engine.scheduler import describe_holdup
from covstab.engine.task import Engine
from covstab.engine.threads import ThreadEngine
from covstab.errors import CovstabError, StudyError
from covstab.result import Result
from covstab.running import result_of
from covstab.study.plan import Plan
from covstab_client.ownership import belongs_to_another
from covstab_client.progress import ProgressBar
from covstab_service.settings import Settings
from covstab_service.state.disk import StateError, exclusive
from covstab_service.state.tasks import SqliteTaskStore

TASKS_FOLDER = ".covstab-tasks"
RAY_REPAYS_SECONDS = 30
"""Ray and its workers take some five seconds to start, which it wins back only on this much work."""


def run_resumably(plan: Plan, out: Path, origin: str | None, settings: Settings, local: bool) -> Result:
    """Save the result in `out`. If some cells fail, save the others, and raise."""
    with _saved_tasks(out, plan) as store:
        try:
            with ProgressBar() as bar, _engine(plan, store, settings, local, bar) as engine:
                for status in follow(plan, engine, store):
                    notice = describe_holdup(engine.cores, engine.silent, status.stalled_seconds)
                    bar.show(status.fraction, status.seconds_left, notice)
            result = result_of(plan, store)
            result.save(out, origin)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note("The same command resumes the study.")
            raise
        except (CovstabError, StudyError) as error:
            finished = sum(cell.is_finished(store) for cell in plan.cells)
            if 0 < finished < len(plan.cells):
                result_of(plan, store).save(out, origin)
                error.add_note(f"A partial result, of {finished:,} of {len(plan.cells):,} cells, is in {out}")
            raise
    return result


@contextmanager
def _saved_tasks(out: Path, plan: Plan) -> Iterator[SqliteTaskStore]:
    folder = out / TASKS_FOLDER
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if belongs_to_another(folder) and folder.lstat().st_uid != out.stat().st_uid:
        raise StateError(f"{folder} belongs to another user; give this run its own --out")
    with (
        exclusive(folder / "lock", f"another run is writing to {out}; give this one its own --out"),
        closing(SqliteTaskStore(folder / "tasks.sqlite")) as store,
    ):
        store.keep_recent(plan.groups)
        store.drop_other_summaries(plan)
        yield store


@contextmanager
def _engine(
    plan: Plan, store: SqliteTaskStore, settings: Settings, local: bool, bar: ProgressBar
) -> Iterator[Engine]:
    seconds = sum(cell.seconds for cell in plan.cells if not cell.is_finished(store))
    if local or (settings.ray is None and (seconds < RAY_REPAYS_SECONDS or sys.platform == "win32")):
        with ThreadEngine(settings.cores) as threads:
            yield threads
        return
    from covstab_workers.detached import DetachedEngine

    bar.show(0, None, "starting Ray")
    # Ray's start is mostly waiting, which is time enough to import what the figures need.
    Thread(target=import_module, args=["covstab.report.figures.draw_chart"], daemon=True).start()
    with DetachedEngine(settings.ray, settings.cores) as ray:
        yield ray
