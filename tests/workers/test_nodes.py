import asyncio
import socket
import threading

from covstab_workers import nodes


def test_a_node_answers_only_if_its_process_does(monkeypatch):
    monkeypatch.setattr(nodes, "_PROBE_SECONDS", 0.5)
    with socket.socket() as raylet:
        raylet.bind(("127.0.0.1", 0))

        def answers():
            return asyncio.run(nodes.answers(*raylet.getsockname()))

        assert not answers(), "dead"
        raylet.listen()
        monkeypatch.setattr(nodes, "_PROBE_SECONDS", 30)
        threading.Thread(target=lambda: raylet.accept()[0].close()).start()
        assert answers()
        monkeypatch.setattr(nodes, "_PROBE_SECONDS", 0.1)
        assert not answers(), "frozen"
