"""`covstab serve`, `token` and `backup`."""

from pathlib import Path

import click

from covstab_service.cli.running import FOLDER, ray_option

state_option = click.option(
    "--state", type=FOLDER, metavar="DIR", help="The server's folder.  [default: ~/.local/state/covstab]"
)


@click.command()
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="0 picks a free one.  [default: 8000]"
)
@state_option
@ray_option
def serve(host: str | None, port: int | None, state: Path | None, ray_address: str | None) -> None:
    """Serve the HTTP API, and run its jobs."""
    from covstab_service import server
    from covstab_service.settings import load_settings

    server.serve(load_settings(host=host, port=port, state=state, ray=ray_address))


@click.command()
@state_option
def token(state: Path | None) -> None:
    """Print the token of the server on this machine."""
    from covstab_client.discovery import default_state, find_token
    from covstab_service.state.folder import StateFolder

    folder = state or default_state()
    click.echo(find_token(folder) or StateFolder(folder).token())


@click.command()
@click.argument("target", type=click.Path(path_type=Path), metavar="NEW_DIR")
@state_option
def backup(target: Path, state: Path | None) -> None:
    """Copy a server's jobs, datasets and results, even while it runs.

    To restore them, serve with --state NEW_DIR.
    """
    from covstab_client.discovery import default_state
    from covstab_service.state.backup import back_up
    from covstab_service.state.folder import StateFolder

    back_up(StateFolder(state or default_state()), target)
    click.echo(f"The backup is in {target}")
