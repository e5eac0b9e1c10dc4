"""HTTP requests that outlast a restart of the server, with error replies turned into exceptions."""

import logging
import ssl
import time
from pathlib import Path
from typing import Any

import httpx
from pydantic import ValidationError

from covstab.errors import InputError, SpecError
from covstab_client.discovery import find_token, is_loopback
from covstab_client.wire import Problem

_log = logging.getLogger("covstab_client")


class ServiceError(RuntimeError):
    """The server refused a request, or could not be reached, in which case `status` is None."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Session:
    def __init__(self, url: str, token: str | None, state: Path, patience: float) -> None:
        try:
            self.url = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise InputError(f"{url!r} is not a URL: {error}") from error
        if self.url.scheme not in ("http", "https") or not self.url.host:
            raise InputError(f"the server's URL must start with http:// or https://, and {url!r} does not")
        self.patience = patience
        self._token = token
        self._state = state
        # A proxy named in the environment cannot reach this machine's loopback, and must not see its token.
        direct = httpx.HTTPTransport() if is_loopback(self.url.host) else None
        self._http = httpx.Client(base_url=self.url, timeout=httpx.Timeout(600, connect=5), transport=direct)

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Every request of the API is safe to repeat, given that a submission carries an idempotency key."""
        deadline = None
        pause = 0.05
        while True:
            try:
                reply = self._send(method, path, **options)
                if reply.status_code not in (502, 503, 504):
                    return _checked(reply)
                fault = f"it answers {reply.status_code}"
            except httpx.TransportError as error:
                fault = str(error) or type(error).__name__
                if _is_about_certificate(error):
                    raise ServiceError(f"cannot trust {self.url}: {fault}") from error
            if deadline is None:
                deadline = time.monotonic() + self.patience
                _log.warning("cannot reach %s (%s); trying for %g s", self.url, fault, self.patience)
            if time.monotonic() >= deadline:
                raise ServiceError(f"cannot reach {self.url} ({fault}); is `covstab serve` running there?")
            time.sleep(pause)
            pause = min(2 * pause, 1)

    def _send(
        self, method: str, path: str, file: Path | None = None, key: str | None = None, **options: Any
    ) -> httpx.Response:
        # Looked up each time, since a server that is still starting has not written its token yet.
        token = (self._token or find_token(self._state, self.url.host) or "").strip()
        if not (token + (key or "")).isprintable():
            raise InputError("a token or an idempotency key cannot hold a control character")
        headers = {b"Authorization": f"Bearer {token}".encode()} if token else {}
        if key is not None:
            headers[b"Idempotency-Key"] = key.strip().encode()
        if file is None:
            return self._http.request(method, path, headers=headers, **options)
        with file.open("rb") as content:
            return self._http.request(method, path, headers=headers, content=content, **options)


def _is_about_certificate(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _checked(reply: httpx.Response) -> httpx.Response:
    if reply.is_success:
        return reply
    try:
        problem = Problem.model_validate_json(reply.content)
    except ValidationError:
        message = f"{reply.url} answers {reply.status_code} {reply.reason_phrase}"
        raise ServiceError(message, reply.status_code) from None
    if problem.errors:
        raise SpecError(*((error.field, error.message) for error in problem.errors))
    if problem.status in (413, 422):
        raise InputError(problem.detail)
    raise ServiceError(problem.detail, problem.status)
