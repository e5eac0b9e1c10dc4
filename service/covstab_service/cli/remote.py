"""The commands that talk to a server: `submit`, `jobs`, `fetch` and `cancel`."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from covstab.errors import SpecError
from covstab_service.cli.running import FOLDER, read_spec, show, spec_options, validate_option
from covstab_service.cli.serving import state_option

if TYPE_CHECKING:
    from covstab_client import Client, Job

_FIRST_PATIENCE_SECONDS = 10
_WAITING_PATIENCE_SECONDS = 600

_out_option = click.option(
    "--out", type=FOLDER, metavar="DIR", help="Where the results go.  [default: results/ID]"
)


def _with_client(command: Callable[..., None]) -> Callable[..., None]:
    """The token has no option, since other users can see a command line."""

    @click.option("--url", help="The server.  [default: COVSTAB_URL, or the one on this machine]")
    @state_option
    @wraps(command)
    def connected(url: str | None, state: Path | None, **arguments: Any) -> None:
        from covstab_client import Client

        logging.getLogger("covstab_client").setLevel(logging.ERROR)
        with Client(url, state=state, patience=_FIRST_PATIENCE_SECONDS) as client:
            command(client, **arguments)

    return connected


@click.command()
@spec_options
@click.option("--wait", is_flag=True, help="Wait for the job and fetch its results. --out implies this.")
@_out_option
@validate_option
@click.option("--key", help="An idempotency key: the same key and spec give the same job.")
@_with_client
def submit(
    client: Client,
    spec: str,
    wait: bool,
    out: Path | None,
    validate_only: bool,
    key: str | None,
    **overrides: Any,
) -> None:
    """Send a study and its data to a server, and print the job's id."""
    study = read_spec(spec, **overrides)
    if validate_only:
        click.echo(client.validate(study).model_dump_json())
        return
    if out is not None:
        from covstab.result import claim_result

        claim_result(out, study)
    job = client.submit(study, idempotency_key=key)
    click.echo(job.id)
    if wait or out:
        _fetch(client, job, out)


@click.command()
@click.argument("id", required=False)
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many to list.")
@click.option("--json", "as_json", is_flag=True, help="Print each job as a line of JSON.")
@_with_client
def jobs(client: Client, id: str | None, limit: int, as_json: bool) -> None:
    """List a server's newest jobs, or show one."""
    found = [client.job(id)] if id else list(islice(client.jobs(), limit))
    if not as_json:
        click.echo(f"{'ID':16}  {'STATE':9}  DONE  {'SUBMITTED':16}  NOTE")
    for job in found:
        click.echo(job.status.model_dump_json() if as_json else _line(job))


@click.command()
@click.argument("id")
@_out_option
@click.option("--partial", is_flag=True, help="Do not wait: save the cells that have finished.")
@_with_client
def fetch(client: Client, id: str, out: Path | None, partial: bool) -> None:
    """Wait for a job, and save its results."""
    _fetch(client, client.job(id), out, partial)


@click.command()
@click.argument("id")
@_with_client
def cancel(client: Client, id: str) -> None:
    """Stop a job, and print its state."""
    click.echo(client.job(id).cancel().state)


def _fetch(client: Client, job: Job, out: Path | None, partial: bool = False) -> None:
    from covstab.result import claim_result
    from covstab.spec.spec import parse_spec

    folder = out or Path("results") / job.id  # No other input has this default.
    with suppress(SpecError):  # It names entry points that only the server has. Saving checks again.
        claim_result(folder, parse_spec(job.spec()))
    client.session.patience = _WAITING_PATIENCE_SECONDS
    try:
        result = job.result(partial=True) if partial else job.wait()
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"The job goes on: `covstab fetch {job.id}` or `covstab cancel {job.id}`.")
        raise
    result.save(folder)
    show(result, folder)


def _line(job: Job) -> str:
    status, progress = job.status, job.status.progress
    finish = progress.estimated_finish and f"ends about {progress.estimated_finish.astimezone():%a %H:%M:%S}"
    note = " ".join((status.error or status.notice or finish or "").split())
    percent = int(100 * progress.fraction)
    submitted = f"{status.created_at.astimezone():%Y-%m-%d %H:%M}"
    return f"{job.id}  {job.state:9}  {percent:3}%  {submitted}  {note}".rstrip()
