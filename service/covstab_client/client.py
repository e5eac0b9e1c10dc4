"""Submit a spec, wait for it, and get the same `Result` as from `covstab.run`."""

from __future__ import annotations

import time
import uuid
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from covstab.errors import DataError, InputError, StudyError
from covstab.study.limits import Size
from covstab_client import discovery
from covstab_client.session import Session
from covstab_client.wire import RESULT_ARCHIVE, JobState, JobStatus, ResultFiles, StoredDataset

if TYPE_CHECKING:
    from covstab.data.source import DataSource, Origin
    from covstab.result import Result
    from covstab.spec.spec import Spec

    AnySpec = Spec | dict[str, Any] | str | Path


class Client:
    """A connection to `covstab serve`.

    `url` and `token` default to `COVSTAB_URL` and `COVSTAB_TOKEN`, and then to what a server on this machine
    has left in its `state` folder. While the server is away, a request is repeated for `patience` seconds.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        state: str | PathLike[str] | None = None,
        patience: float = 60,
    ) -> None:
        folder = Path(state) if state else discovery.default_state()
        self.session = Session(url or discovery.find_url(folder), token, folder, patience)

    def submit(self, spec: AnySpec, *, idempotency_key: str | None = None) -> Job:
        """Upload the spec's data files and start it. The same key and spec give the same job."""
        key = idempotency_key or uuid.uuid4().hex
        reply = self.session.request("POST", "/v1/jobs", json=self._portable(spec), key=key)
        return Job(self.session, JobStatus.model_validate_json(reply.content))

    def validate(self, spec: AnySpec) -> Size:
        """Upload the spec's data files, and have the server check and size it without running it."""
        body = self._portable(spec)
        reply = self.session.request("POST", "/v1/jobs", json=body, params={"validate_only": True})
        return Size.model_validate_json(reply.content)

    def job(self, id: str) -> Job:
        reply = self.session.request("GET", f"/v1/jobs/{_segment(id)}")
        return Job(self.session, JobStatus.model_validate_json(reply.content))

    def jobs(self, state: JobState | None = None) -> Iterator[Job]:
        """All jobs, newest first."""
        for item in self._pages("/v1/jobs", {"state": state} if state else {}):
            yield Job(self.session, JobStatus.model_validate(item))

    def upload(self, data: Origin, **options: Any) -> StoredDataset:
        """Store a file, a DataFrame or an array. `options` are those of `covstab.read_table`, and `name`."""
        body: dict[str, Any]
        if isinstance(data, str | PathLike):
            name, body = Path(data).name, {"file": Path(data)}
        else:
            from covstab.data import to_bytes

            name, body = "data", {"content": to_bytes(data)}
        try:
            reply = self.session.request("POST", "/v1/datasets", params={"name": name, **options}, **body)
        except OSError as error:
            raise DataError(f"cannot read {data}: {error.strerror}") from error
        except InputError as error:
            raise DataError(str(error)) from None
        return StoredDataset.model_validate_json(reply.content)

    def datasets(self) -> Iterator[StoredDataset]:
        """All stored files, newest first."""
        return map(StoredDataset.model_validate, self._pages("/v1/datasets", {}))

    def delete_dataset(self, id: str) -> None:
        self.session.request("DELETE", f"/v1/datasets/{_segment(id)}")

    def close(self) -> None:
        self.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _portable(self, spec: AnySpec) -> dict[str, Any]:
        from covstab.plugins.base import refuse_code
        from covstab.spec.spec import load_spec

        study = load_spec(spec)
        refuse_code(study)
        return study.with_sources(self._uploaded).model_dump(mode="json")

    def _uploaded(self, source: DataSource) -> DataSource:
        if source.id is not None:
            return source
        dataset = self.upload(source.origin, name=source.title, **source.options())
        return source.model_copy(update={"path": None, "frame": None, "id": dataset.id, "name": source.title})

    def _pages(self, path: str, query: dict[str, Any]) -> Iterator[Any]:
        while True:
            page = self.session.request("GET", path, params=query).json()
            yield from page["items"]
            if page["next_cursor"] is None:
                return
            query = {**query, "cursor": page["next_cursor"]}


class Job:
    """A job on the server. `status` is what was last heard of it."""

    def __init__(self, session: Session, status: JobStatus) -> None:
        self.id = status.id
        self.status = status
        self._session = session
        self._path = f"/v1/jobs/{_segment(status.id)}"

    def __repr__(self) -> str:
        return f"Job({self.id!r}, {self.state})"

    @property
    def state(self) -> JobState:
        return self.status.state

    def refresh(self, wait: float = 0) -> JobStatus:
        """Ask again. With `wait`, the server answers when the job ends, or after that many seconds."""
        reply = self._session.request("GET", self._path, params={"wait": wait})
        self.status = JobStatus.model_validate_json(reply.content)
        return self.status

    def wait(self, timeout: float | None = None, *, progress: bool = True) -> Result:
        """Return the result once there is one. Giving up, by a timeout or Ctrl-C, leaves the job running."""
        from covstab_client.progress import ProgressBar

        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        with ProgressBar(enabled=progress) as bar:
            while self.status.active:
                status = self.refresh(min(max(deadline - time.monotonic(), 0), 0.5 if progress else 30))
                bar.show(status.progress.fraction, status.progress.seconds_left, status.notice)
                if status.active and time.monotonic() >= deadline:
                    raise TimeoutError(f"job {self.id} is still {self.state} after {timeout:g} s")
        if self.state == "succeeded":
            return self.result()
        end = f"failed: {self.status.error}" if self.state == "failed" else "was cancelled"
        error = StudyError(f"job {self.id} {end}")
        if self.status.progress.done:
            error.add_note("`fetch --partial`, or `job.result(partial=True)`, gives the cells that finished.")
        raise error

    def result(self, *, partial: bool = False) -> Result:
        """The result of a job that has succeeded or, with `partial`, of any job's finished cells."""
        from covstab.result import Result

        return Result.from_bytes(self.download(RESULT_ARCHIVE, partial=partial))

    def files(self, *, partial: bool = False) -> list[str]:
        reply = self._session.request("GET", f"{self._path}/results", params={"partial": partial})
        return ResultFiles.model_validate_json(reply.content).files

    def download(self, name: str, *, partial: bool = False) -> bytes:
        path = f"{self._path}/results/{_segment(name)}"
        return self._session.request("GET", path, params={"partial": partial}).content

    def spec(self) -> dict[str, Any]:
        """With every default filled in, and its data named by id."""
        return self._session.request("GET", f"{self._path}/spec").json()

    def cancel(self) -> JobStatus:
        reply = self._session.request("POST", f"{self._path}/cancel")
        self.status = JobStatus.model_validate_json(reply.content)
        return self.status

    def delete(self) -> None:
        """Remove a job that has ended, with its results."""
        self._session.request("DELETE", self._path)


def _segment(text: str) -> str:
    if not text.strip("."):
        raise InputError(f"{text!r} is not an id or a file's name")
    return quote(text, safe="")
