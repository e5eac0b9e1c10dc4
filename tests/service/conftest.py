import socket

import pytest

from tests.service.harness import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server with embedded Ray, for the tests that leave it as they found it."""
    with Server(tmp_path_factory.mktemp("server"), log_level="debug") as server:
        server.wait_until_ready()
        yield server


@pytest.fixture(scope="session")
def no_ray():
    """An address of ours at which nothing listens. A server that is given it keeps its jobs queued."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"
