"""The one place where errors become HTTP replies."""

from collections.abc import Iterable, Mapping
from http import HTTPStatus
from itertools import islice
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from covstab.errors import CovstabError, SpecError
from covstab_client.wire import FieldProblem, Problem
from covstab_service.helpers import HelperError
from covstab_service.logs import log
from covstab_service.state.disk import ConflictError, NotFoundError, is_disk_full
from covstab_service.state.jobs import QueueFullError
from covstab_workers.child import ChildDiedError

MEDIA_TYPE = "application/problem+json"
_MOST_FIELDS = 20
_LONGEST_MESSAGE = 2000


async def reply_to(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException(status_code=405):
            # Starlette names the methods of only the first route that has the path.
            methods = request.app.openapi()["paths"].get(getattr(request.scope.get("route"), "path", ""))
            allowed = ", ".join(methods or ["get"]).upper()
            return problem(405, f"use {allowed}", headers={"Allow": allowed})
        case HTTPException():
            return problem(error.status_code, error.detail, headers=error.headers)
        case RequestValidationError():
            return _invalid((".".join(map(str, each["loc"][1:])), each["msg"]) for each in error.errors())
        case SpecError():
            return _invalid(error.problems)
        case CovstabError():
            return problem(422, _quotable(str(error)))
        case NotFoundError():
            return problem(404, str(error))
        case ConflictError():
            return problem(409, str(error))
        case QueueFullError():
            return problem(429, str(error), headers={"Retry-After": "10"})
        case ClientDisconnect():
            return problem(400, "the body was cut short")
        case HelperError():
            return problem(500, str(error))
        case ChildDiedError():
            return problem(503, "the server is shutting down")
    log.error("request failed", exc_info=error)
    if is_disk_full(error):
        return problem(507, "the server's disk is full or failing, so nothing was stored")
    return problem(500, "the server failed; its log has the cause")


def problem(
    status: int, detail: str, errors: Iterable[FieldProblem] = (), headers: Mapping[str, str] | None = None
) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=list(errors))
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route, for the OpenAPI schema."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}


def _invalid(problems: Iterable[tuple[str, str]]) -> Response:
    first = [(_quotable(field), _quotable(message)) for field, message in islice(problems, _MOST_FIELDS)]
    errors = [FieldProblem(field=field, message=message) for field, message in first]
    return problem(422, str(SpecError(*first)), errors)


def _quotable(text: str) -> str:
    """A message may quote the input, which can be huge or hold half a surrogate pair."""
    return text[:_LONGEST_MESSAGE].encode(errors="replace").decode()
