"""`covstab serve`: own the state folder, bind the port, and answer until told to stop."""

import gc
import signal
import socket
from ipaddress import ip_address

import uvicorn

from covstab.errors import InputError
from covstab_client.discovery import URL_FILE
from covstab_service.api.app import create_app
from covstab_service.api.service import Service
from covstab_service.logs import configure_logs, log
from covstab_service.settings import Settings
from covstab_service.state.disk import write_atomically
from covstab_service.state.folder import StateFolder


class _Server(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        self._service = service
        options = {"log_config": None, "access_log": False, "timeout_graceful_shutdown": 5, "ws": "none"}
        super().__init__(uvicorn.Config(create_app(service), **options))  # type: ignore[arg-type]

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.drain()
        await super().shutdown(sockets)


def serve(settings: Settings) -> None:
    configure_logs(settings.log_level)
    state = StateFolder(settings.state)
    with state.owned(), _listen(settings.host, settings.port) as listener:
        server = _Server(Service(settings, state))
        # Uvicorn passes a signal on once it has shut down. Being asked to stop is no failure.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        url = _local_url(listener)
        write_atomically(settings.state / URL_FILE, f"{url}\n".encode())
        log.info("serving", extra={"url": url, "docs": f"{url}/docs", "state": settings.state})
        gc.freeze()  # Otherwise a full collection walks every imported module, and holds up all requests.
        server.run([listener])
        log.info("stopped")


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    # Connections inherit this. Without it a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    address = ip_address(host)
    if address.version == 6:
        return f"http://[{'::1' if address.is_unspecified else host}]:{port}"
    return f"http://{'127.0.0.1' if address.is_unspecified else host}:{port}"
