"""The routes under /v1/datasets."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from covstab.data.options import ReadOptions
from covstab_client.wire import Page, StoredDataset
from covstab_service import errands
from covstab_service.api.problems import documented
from covstab_service.api.service import Cursor, PageSize, TheService, bounded_body

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])

_FILE: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
            "text/csv": {"schema": {"type": "string"}, "example": "a,b\n1.5,2\n0.5,-1\n2,0.25\n-1,1\n"},
        },
    }
}


class UploadQuery(ReadOptions):
    name: str = Field("data", min_length=1, max_length=255, description="A name to show for the file.")


@router.post("", status_code=201, responses=documented(413, 507), openapi_extra=_FILE)
async def upload(
    service: TheService, request: Request, response: Response, query: Annotated[UploadQuery, Query()]
) -> StoredDataset:
    """Store a table for specs to name as `data: {id: ...}`. The same bytes always get the same id."""
    settings, digest = service.settings, hashlib.sha256()
    options = ReadOptions(**query.model_dump(exclude={"name"}, exclude_unset=True))
    with TemporaryDirectory(dir=service.state.uploads) as folder:
        path = Path(folder) / "uploaded-file"
        with path.open("wb") as file:
            async for chunk in bounded_body(request, settings.max_upload_bytes, "max_upload_bytes"):
                digest.update(chunk)
                await run_in_threadpool(file.write, chunk)
        summary = await service.slow_helpers.call(
            errands.describe_upload, path, query.name, options, settings.max_data_bytes
        )
        add = service.state.datasets.add
        dataset = await run_in_threadpool(add, path, digest.hexdigest(), query.name, summary)
    response.headers["Location"] = f"/v1/datasets/{dataset.id}"
    return dataset


@router.get("")
def list_datasets(service: TheService, limit: PageSize = 50, cursor: Cursor = None) -> Page[StoredDataset]:
    return service.state.datasets.page(limit, cursor)


@router.get("/{id}", responses=documented(404))
def get_dataset(service: TheService, id: str) -> StoredDataset:
    return service.state.datasets.get(id)


@router.delete("/{id}", status_code=204, responses=documented(404, 409, 507))
def delete_dataset(service: TheService, id: str) -> None:
    """Remove a file that no active job needs. Results computed from it stay."""
    service.state.datasets.delete(id)
