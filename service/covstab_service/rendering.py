"""What helpers make of a job's archive and of its saved tasks. The runner draws nothing."""

import shutil
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from covstab.errors import CovstabError
from covstab_client.wire import RESULT_ARCHIVE
from covstab_service.logs import log
from covstab_service.settings import Settings
from covstab_service.state.disk import ConflictError, NotFoundError, StateError, write_atomically, writing
from covstab_service.state.folder import StateFolder
from covstab_service.state.tasks import SqliteTaskStore

if TYPE_CHECKING:
    from covstab.result import Result

_PARTIALS_KEPT = 2
"""A request may still be reading the one before the newest."""


def list_files(folder: Path) -> list[str]:
    return _files(_open(folder))


def render(folder: Path, name: str) -> bytes:
    """One of a result's files, which is kept for the next request if there is room."""
    from covstab.results.files import archive_files

    result = _open(folder)
    if name not in archive_files(result) and name not in (files := result.files()):
        raise NotFoundError(f"the job has no file {name!r}; it has {', '.join(files)}")
    try:
        content = result.render(name)
    except CovstabError as error:  # The request had no part in it.
        raise StateError(f"cannot render {name}") from error
    with suppress(OSError):
        write_atomically(folder / name, content)
    return content


def collect_partial(id: str, settings: Settings) -> Path:
    """Archive the cells that a job has finished, and return the archive's folder."""
    from covstab.running import result_of

    state = StateFolder(settings.state)
    ended, partials = not state.jobs.get(id).active, state.jobs.partials(id)
    if (partials / "last" / RESULT_ARCHIVE).exists():
        return partials / "last"
    no_cell = ConflictError(f"job {id} has finished no cell")
    if not state.jobs.tasks_file(id).exists():
        raise no_cell
    try:
        plan = state.plan(id, settings.limits)
    except CovstabError as error:  # Such as a dataset that has been deleted.
        raise ConflictError(f"the cells of job {id} cannot be collected: {error}") from None
    with closing(SqliteTaskStore(state.jobs.tasks_file(id))) as store:
        finished = sum(cell.is_finished(store) for cell in plan.cells)
        if not finished:
            raise no_cell
        folder = partials / ("last" if ended else f"{finished:09}")
        if not (folder / RESULT_ARCHIVE).exists():
            result = result_of(plan, store)
            folder.mkdir(parents=True, exist_ok=True)
            with writing(folder / RESULT_ARCHIVE) as file:
                result.write_archive(file)
    for earlier in sorted(partials.glob("*"))[:-_PARTIALS_KEPT]:
        shutil.rmtree(earlier, ignore_errors=True)
    state.jobs.sweep(id)
    return folder


def _open(folder: Path) -> "Result":
    from covstab.result import Result

    try:
        return Result((folder / RESULT_ARCHIVE).open("rb"))
    except FileNotFoundError:
        raise NotFoundError("the job's results have been deleted") from None
    except CovstabError as error:
        raise StateError(f"{folder / RESULT_ARCHIVE} is damaged") from error


def _files(result: "Result") -> list[str]:
    """The tables are listed even if the report cannot be drawn."""
    from covstab.results.files import archive_files

    try:
        return result.files()
    except Exception:
        log.exception("cannot plan the report")
        return list(archive_files(result))
