"""The application: routes, the token, and the OpenAPI schema."""

import secrets
from functools import cache
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic.json_schema import models_json_schema
from starlette.exceptions import HTTPException as StarletteHTTPException

import covstab
from covstab.spec.spec import Spec
from covstab_client.wire import Problem
from covstab_service.api import datasets, jobs, operations, results
from covstab_service.api.problems import documented, reply_to
from covstab_service.api.service import Service, TheService

_BEARER = HTTPBearer(auto_error=False, description="What `covstab token` prints on the server's machine.")


def create_app(service: Service) -> FastAPI:
    app = FastAPIOffline(
        title="covstab",
        version=covstab.__version__,
        summary="Monte Carlo risk and stability of covariance and precision estimators",
        redoc_url=None,
        lifespan=lambda _: service.running(),
        exception_handlers={StarletteHTTPException: reply_to, RequestValidationError: reply_to},
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
    )
    app.state.service = service
    app.state.metrics = operations.Metrics(service)
    app.add_middleware(operations.Observer, metrics=app.state.metrics)
    for router in (jobs.router, results.router, datasets.router):
        app.include_router(router, dependencies=[Depends(_authenticate)], responses=documented(401, 422))
    app.include_router(operations.router)
    from_routes = app.openapi
    app.openapi = cache(lambda: _with_models(from_routes()))  # type: ignore[method-assign]
    return app


async def _authenticate(
    service: TheService, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> None:
    # Starlette decodes headers as Latin-1, so this restores the bytes that were sent.
    if given is None or not secrets.compare_digest(
        given.credentials.encode("latin-1"), service.token.encode()
    ):
        detail = "the bearer token is missing or wrong; `covstab token` prints it on the server's machine"
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _with_models(schema: dict[str, Any]) -> dict[str, Any]:
    """Add the models that FastAPI does not see, since the routes handle their JSON themselves."""
    _, models = models_json_schema(
        [(Spec, "validation"), (Problem, "serialization")], ref_template="#/components/schemas/{model}"
    )
    schema["components"]["schemas"].update(models["$defs"])
    return schema
