"""What the routes work with."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request

from covstab_client.wire import JobStatus
from covstab_service import errands
from covstab_service.helpers import Helpers
from covstab_service.settings import Settings
from covstab_service.state.folder import StateFolder
from covstab_service.supervisor import Supervisor


class Service:
    def __init__(self, settings: Settings, state: StateFolder) -> None:
        self.settings = settings
        self.state = state
        self.token = (settings.token.get_secret_value().strip() if settings.token else "") or state.token()
        self.supervisor = Supervisor(settings, state.jobs, lambda: self._loop.call_soon_threadsafe(self.wake))
        # Two sets, so that a submission never waits for a report to be drawn or a large upload to be read.
        self.quick_helpers = Helpers(3, settings.log_level)
        self.slow_helpers = Helpers(2, settings.log_level)
        self._job_ended = asyncio.Event()
        self._draining = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._loop = asyncio.get_running_loop()
        self.supervisor.start()
        try:
            self.quick_helpers.start_one(errands.import_ahead)
            yield
        finally:
            self.supervisor.stop()
            self.quick_helpers.close()
            self.slow_helpers.close()

    async def wait_for(self, id: str, seconds: float) -> JobStatus:
        """The job, once it has ended or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while seconds and not self._draining and self.state.jobs.get(id).active:
                    await self._job_ended.wait()
        return self.with_notice(self.state.jobs.get(id))

    def with_notice(self, job: JobStatus) -> JobStatus:
        if job.active:
            job.notice = self.supervisor.notice(job.id)
        return job

    def wake(self) -> None:
        """Have every long poll look at its job again."""
        self._job_ended.set()
        self._job_ended.clear()

    def drain(self) -> None:
        """Answer the long polls now, so that they do not hold up a shutdown."""
        self._draining = True
        self.wake()


async def _service(request: Request) -> Service:
    return request.app.state.service


TheService = Annotated[Service, Depends(_service)]
PageSize = Annotated[int, Query(ge=1, le=500, description="The most items in one page.")]
Cursor = Annotated[int | None, Query(ge=1, le=2**53, description="The `next_cursor` of the page before.")]


async def bounded_body(request: Request, limit: int, setting: str) -> AsyncIterator[bytes]:
    """The body in chunks, refused at once if it is declared too long, and otherwise when it turns out so."""
    too_long = HTTPException(413, f"the body is longer than {limit} bytes ({setting})")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_long
    length = 0
    async for chunk in request.stream():
        length += len(chunk)
        if length > limit:
            raise too_long
        yield chunk
