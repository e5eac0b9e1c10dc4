"""The routes under /v1/jobs, but for the results."""

from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from covstab.study.limits import Size
from covstab_client.wire import JobState, JobStatus, Page
from covstab_service import errands
from covstab_service.api.problems import documented
from covstab_service.api.service import Cursor, PageSize, TheService, bounded_body
from covstab_service.logs import log

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

_LONGEST_WAIT_SECONDS = 60
_SPEC = {"schema": {"$ref": "#/components/schemas/Spec"}}
_EXAMPLE = {
    "seed": 7,
    "replications": 100,
    "sample_sizes": [100],
    "models": [{"kind": "normal", "dim": 10, "covariance": {"kind": "ar1", "rho": 0.7}}],
    "contaminations": [{"kind": "outlier_cells", "levels": [0.02], "size": 6}],
    "estimators": [{"kind": "sample"}, {"kind": "glasso", "lam": 0.1}],
}
_SUBMISSION: dict[str, Any] = {
    "requestBody": {"required": True, "content": {"application/json": {**_SPEC, "example": _EXAMPLE}}}
}


@router.post(
    "",
    status_code=201,
    response_model=JobStatus,
    responses={200: {"model": Size, "description": "Valid"}, **documented(409, 413, 429, 507)},
    openapi_extra=_SUBMISSION,
)
async def submit(
    service: TheService,
    request: Request,
    validate_only: Annotated[bool, Query(description="Check and size the spec, and store nothing.")] = False,
    idempotency_key: Annotated[str | None, Header(max_length=255)] = None,
) -> Response:
    """Start a study. Sending the same `Idempotency-Key` and spec again returns the same job.

    The spec may also be YAML, sent as `application/yaml`.
    """
    settings = service.settings
    is_yaml = "yaml" in request.headers.get("content-type", "").lower()
    limit = (
        (settings.max_yaml_bytes, "max_yaml_bytes")
        if is_yaml
        else (settings.max_body_bytes, "max_body_bytes")
    )
    body = b"".join([chunk async for chunk in bounded_body(request, *limit)])
    submission = await service.quick_helpers.call(errands.check_spec, body, is_yaml, settings)
    if validate_only:
        return Response(submission.size.model_dump_json(), media_type="application/json")
    job = await run_in_threadpool(
        service.state.jobs.add, submission, idempotency_key or None, settings.max_queued_jobs
    )
    log.info("job accepted", extra={"job": job.id, "fits": job.size.fits})
    location = {"Location": f"/v1/jobs/{job.id}"}
    return Response(service.with_notice(job).model_dump_json(), 201, location, "application/json")


@router.get("")
def list_jobs(
    service: TheService, limit: PageSize = 50, cursor: Cursor = None, state: JobState | None = None
) -> Page[JobStatus]:
    page = service.state.jobs.page(limit, cursor, state)
    page.items = [service.with_notice(job) for job in page.items]
    return page


@router.get("/{id}", responses=documented(404))
async def get_job(
    service: TheService, id: str, wait: Annotated[float, Query(ge=0, allow_inf_nan=False)] = 0
) -> JobStatus:
    """With `wait`, the reply comes when the job ends, or after that many seconds (60 at most)."""
    return await service.wait_for(id, min(wait, _LONGEST_WAIT_SECONDS))


@router.get("/{id}/spec", responses={200: {"content": {"application/json": _SPEC}}, **documented(404)})
def get_spec(service: TheService, id: str) -> Response:
    """The job's spec, with every default filled in."""
    return Response(service.state.jobs.spec(id), media_type="application/json")


@router.post("/{id}/cancel", responses=documented(404, 507))
async def cancel(service: TheService, id: str) -> JobStatus:
    """Stop a job. One that has already ended stays as it is."""
    job = await run_in_threadpool(service.state.jobs.cancel, id)
    service.wake()
    return job


@router.delete("/{id}", status_code=204, responses=documented(404, 409, 507))
def delete_job(service: TheService, id: str) -> None:
    """Remove a job that has ended, with its results and its saved tasks."""
    service.state.jobs.delete(id)
