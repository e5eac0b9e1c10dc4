"""Health, readiness and metrics. They need no token, and show nothing of any job."""

import logging
import time
from collections.abc import Iterator
from http import HTTPMethod
from typing import get_args

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from covstab_client.wire import JobState
from covstab_service.api.problems import documented, reply_to
from covstab_service.api.service import Service, TheService
from covstab_service.logs import log

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The server answers, and accepts jobs."""
    return {"status": "ok"}


@router.get("/readyz", responses=documented(503))
async def readiness(service: TheService) -> dict[str, str | int]:
    """The runner is connected to Ray, can save its work, and has no job stalled for want of nodes."""
    if obstacle := service.supervisor.obstacle():
        raise HTTPException(503, obstacle)
    return {"status": "ready", "cores": service.supervisor.status.cores}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> Response:
    """In Prometheus's text format."""
    content = generate_latest(request.app.state.metrics.registry)
    return Response(content, media_type="text/plain; version=0.0.4")


class Metrics:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        labels = ["method", "route", "status"]
        self.requests = Histogram("covstab_request_seconds", "Time to answer", labels, registry=self.registry)

    def collect(self) -> Iterator[Metric]:
        supervisor, counts = self._service.supervisor, self._service.state.jobs.counts()
        jobs = GaugeMetricFamily("covstab_jobs", "Stored jobs", labels=["state"])
        for state in get_args(JobState):
            jobs.add_metric([state], counts.get(state, 0))
        yield jobs
        yield GaugeMetricFamily("covstab_ready", "1 if the runner can work", not supervisor.obstacle())
        yield GaugeMetricFamily("covstab_cores", "Cores in the cluster", supervisor.status.cores)
        silent = len(supervisor.status.silent)
        yield GaugeMetricFamily("covstab_silent_nodes", "Nodes that have stopped answering", silent)
        yield GaugeMetricFamily("covstab_stalled_seconds", "The longest stall", supervisor.stalled_seconds)
        yield CounterMetricFamily("covstab_runner_restarts", "Deaths of the runner", supervisor.restarts)


class Observer:
    """Answers errors, and logs and times each request: by its route, since a URL can hold anything."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), 0

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, watched)
        except Exception as error:
            if status:
                raise
            await (await reply_to(Request(scope), error))(scope, receive, watched)
        seconds = time.perf_counter() - began
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(method, route, status).observe(seconds)
        fields = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
        routine = method == "GET" and (status < 400 or route == "/readyz")
        client = (scope.get("client") or [None])[0]
        log.log(logging.DEBUG if routine else logging.INFO, "request", extra={**fields, "client": client})
