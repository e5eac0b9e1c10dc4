"""Keeps watch on a cluster's nodes.

Ray takes a minute to give up on a node whose link is cut, and five more on the tasks that it had sent there.
So while tasks are overdue, the watch asks each node itself. It has a thread, since a question to a head that
is cut off does not return.
"""

import asyncio
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.core.generated.common_pb2 import NodeDeathInfo  # type: ignore[attr-defined]
from ray.exceptions import RayError

from covstab_workers.cluster import ClusterError

_SURVEY_SECONDS = 0.5
_PROBE_SECONDS = 2
_HEAD_SECONDS = 20
_PROBES_AT_ONCE = 200
_HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

Node = dict[str, Any]
"""An entry of `ray.nodes()`."""


@dataclass(frozen=True)
class Survey:
    """The cluster at one moment. Cores and memory are those of the nodes that answer."""

    cores: int
    largest_memory: int
    silent: tuple[str, ...]
    """The addresses of nodes that do not answer, though Ray still counts on them."""
    avoided: frozenset[str]
    """The ids of those, and of the nodes that died without warning, on which Ray may still be waiting."""
    has_driver: bool
    time: float = field(default_factory=time.monotonic)


class Watch:
    def __init__(self) -> None:
        self.suspicious = False
        """Whether to ask the nodes themselves."""
        self._own = ray.get_runtime_context().get_node_id()
        self._seen: set[str] = set()
        self._silent: set[str] = set()
        self._next_probe = 0.0
        self._latest = self._survey()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_watch, daemon=True).start()

    def latest(self) -> Survey:
        # Ray tells a driver late, or never, that its head or its own node is gone.
        if not self._latest.has_driver:
            raise ClusterError("the driver's own Ray node has died")
        if time.monotonic() - self._latest.time > _HEAD_SECONDS:
            raise ClusterError(f"Ray's head has not answered for {_HEAD_SECONDS} s")
        return self._latest

    def close(self) -> None:
        self._closed.set()

    def _keep_watch(self) -> None:
        while not self._closed.wait(_SURVEY_SECONDS):
            with suppress(RayError):  # If that lasts, `latest` says so.
                self._latest = self._survey()

    def _survey(self) -> Survey:
        nodes: list[Node] = ray.nodes()  # type: ignore[no-untyped-call]
        alive = {node["NodeID"]: node for node in nodes if node["Alive"]}
        working = {id: node for id, node in alive.items() if node["Resources"].get("CPU")}
        self._seen.update(working)
        if (self.suspicious or self._silent) and time.monotonic() >= self._next_probe:
            self._silent = asyncio.run(
                _find_silent([node for id, node in working.items() if id != self._own])
            )
            self._next_probe = time.monotonic() + max(1, len(working) / 100)
        self._silent.intersection_update(working)
        lost = {
            node["NodeID"] for node in nodes if node["DeathReason"] == NodeDeathInfo.UNEXPECTED_TERMINATION
        }
        resources = [node["Resources"] for id, node in working.items() if id not in self._silent]
        return Survey(
            cores=sum(int(each["CPU"]) for each in resources),
            largest_memory=int(max((each.get("memory", 0) for each in resources), default=0)),
            silent=tuple(sorted(working[id]["NodeManagerAddress"] for id in self._silent)),
            avoided=frozenset(self._silent | (lost & self._seen)),
            has_driver=self._own in alive,
        )


async def _find_silent(nodes: list[Node]) -> set[str]:
    places = asyncio.Semaphore(_PROBES_AT_ONCE)

    async def ask(node: Node) -> bool:
        async with places:
            return await answers(node["NodeManagerAddress"], node["NodeManagerPort"])

    replies = await asyncio.gather(*map(ask, nodes))
    return {node["NodeID"] for node, answered in zip(nodes, replies, strict=True) if not answered}


async def answers(host: str, port: int) -> bool:
    """Whether a raylet reacts to the start of a gRPC connection. Even a frozen one would accept it."""
    try:
        async with asyncio.timeout(_PROBE_SECONDS):
            reader, writer = await asyncio.open_connection(host, port)
            with closing(writer):
                writer.write(_HTTP2_PREFACE)
                await reader.read(1)
    except ConnectionResetError:
        return True  # It expects TLS.
    except OSError:
        return False
    return True
