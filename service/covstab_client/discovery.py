"""How a client finds a server on its own machine: the server leaves its URL and token in its state folder."""

import os
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from covstab.errors import InputError
from covstab_client.ownership import others_can_write

DEFAULT_PORT = 8000
TOKEN_FILE = "token"
URL_FILE = "url"


def default_state() -> Path:
    if folder := os.environ.get("COVSTAB_STATE"):
        return Path(folder).expanduser()
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "covstab"


def find_url(state: Path) -> str:
    return os.environ.get("COVSTAB_URL") or _read(state / URL_FILE) or f"http://127.0.0.1:{DEFAULT_PORT}"


def find_token(state: Path, host: str = "localhost") -> str | None:
    """`COVSTAB_TOKEN`, or else the state folder's token, which is never sent to another machine."""
    return os.environ.get("COVSTAB_TOKEN") or (_read(state / TOKEN_FILE) if is_loopback(host) else None)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _read(path: Path) -> str | None:
    with suppress(FileNotFoundError):
        if others_can_write(path) or others_can_write(path.parent):
            raise InputError(f"other users can change {path}; run `chmod -R go-w {path.parent}`")
        return path.read_text().strip()
    return None
