"""The routes under /v1/jobs/{id}/results."""

import os
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import IO, Annotated

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from covstab_client.wire import PARTIAL_HEADER, RESULT_ARCHIVE, ResultFiles
from covstab_service import rendering
from covstab_service.api.problems import documented
from covstab_service.api.service import Service, TheService
from covstab_service.state.disk import ConflictError

router = APIRouter(prefix="/v1/jobs/{id}/results", tags=["results"])

_CHUNK_BYTES = 2**20
_MEDIA_TYPES = {
    ".csv": "text/csv",
    ".html": "text/html",
    ".json": "application/json",
    ".parquet": "application/vnd.apache.parquet",
    ".svg": "image/svg+xml",
    ".zip": "application/zip",
    "": "application/octet-stream",
}
# A report holds users' text. The sandbox gives it an origin of its own, and it may load and send nothing.
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; sandbox allow-scripts"
)

Partial = Annotated[bool, Query(description="Take the finished cells of a job that has not succeeded.")]


@router.get("", responses=documented(404, 409, 507))
async def list_results(service: TheService, id: str, partial: Partial = False) -> ResultFiles:
    folder, is_partial = await _find_result(service, id, partial)
    files = await service.quick_helpers.call(rendering.list_files, folder)
    return ResultFiles(files=files, partial=is_partial)


@router.get(
    "/{name}",
    response_class=Response,
    responses={200: {"content": {kind: {} for kind in _MEDIA_TYPES.values()}}, **documented(404, 409, 507)},
)
async def get_result(service: TheService, id: str, name: str, partial: Partial = False) -> Response:
    """One file, such as `risk.csv`, `stability.json` or `report.html`."""
    folder, is_partial = await _find_result(service, id, partial)
    suffix = PurePath(name).suffix
    media_type = _MEDIA_TYPES.get(suffix, _MEDIA_TYPES[""])
    headers = {"Content-Security-Policy": _POLICY, "X-Content-Type-Options": "nosniff"}
    if is_partial:
        headers[PARTIAL_HEADER] = "true"
    if stored := await run_in_threadpool(_open_stored, folder, name):
        file, size = stored
        return StreamingResponse(_chunks(file), 200, headers | {"Content-Length": str(size)}, media_type)
    helpers = service.slow_helpers if suffix in (".html", ".svg") else service.quick_helpers
    return Response(await helpers.call(rendering.render, folder, name), 200, headers, media_type)


async def _find_result(service: Service, id: str, partial: bool) -> tuple[Path, bool]:
    """The folder that holds the job's archive, and whether that is of its finished cells so far."""
    job = service.state.jobs.get(id)
    if job.state == "succeeded":
        return service.state.jobs.folder(id), False
    if not partial:
        reason = f" ({job.error})" if job.error else ""
        raise ConflictError(
            f"job {id} has no results: its state is {job.state}{reason}; ask for partial ones to get its "
            "finished cells"
        )
    return await service.slow_helpers.call(rendering.collect_partial, id, service.settings), True


def _open_stored(folder: Path, name: str) -> tuple[IO[bytes], int] | None:
    """A file that needs no rendering, with its size: one that is kept, or a table within the archive."""
    try:
        if name in {entry.name for entry in folder.glob("[!.]*.*")}:
            file = (folder / name).open("rb")
            return file, os.fstat(file.fileno()).st_size
        if name.endswith(".parquet"):
            with zipfile.ZipFile(folder / RESULT_ARCHIVE) as archive:
                return archive.open(name), archive.getinfo(name).file_size
    except (FileNotFoundError, KeyError):
        pass  # Rendering says what is missing.
    return None


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
