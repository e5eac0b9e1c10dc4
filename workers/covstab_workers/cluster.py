"""Start Ray on this machine, or join a cluster.

Ray reads its settings when it is imported, so this module sets them first. Ray also ends its driver when the
head is lost, and leaves processes behind when the driver is killed. So call `connect` in a process that does
nothing else, and end that process's whole group afterwards.
"""

import logging
import os
import re
import secrets
import site
import socket
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

from covstab.errors import InputError, StudyError
from covstab_workers.worker import ONE_THREAD

if TYPE_CHECKING:
    from covstab_workers.engine import RayEngine

RETRIES = 3
"""How often a task is run again after it lost its worker, its node or its memory."""

EMBEDDED = "embedded"
_MOST_QUEUED_TASKS = 256

_DRIVER = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",  # Otherwise Ray reports that reporting is off.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Otherwise `uv run` uploads the working folder.
    "RAY_task_oom_retries": str(RETRIES),
    "RAY_ROTATION_MAX_BYTES": str(8 * 2**20),
    "RAY_ROTATION_BACKUP_COUNT": "1",
}


class ClusterError(StudyError):
    """Ray could not be reached, or a part of it that the driver depends on has died."""


def window_for(cores: int) -> int:
    """Queued tasks hide the round trip, and show an autoscaler that there is more to do.

    But a new job's tasks wait behind them, so there are no more than the driver sends in half a second.
    """
    return max(cores + min(cores, _MOST_QUEUED_TASKS), 2)


def check_address(address: str) -> None:
    if address not in ("auto", EMBEDDED) and not re.fullmatch(r"[^/\s]+:[0-9]{1,5}", address):
        raise InputError(f"give HOST:PORT of Ray's head, such as head:6379, or auto, or {EMBEDDED}")


def connect(address: str | None, scratch: Path, cores: int | None = None) -> "RayEngine":
    """Join the cluster at `address`, or without one start Ray on loopback with `cores` workers.

    `scratch` is a private folder for Ray's sockets and logs. Its path must be short enough for a socket.
    """
    if "ray" in sys.modules:
        raise RuntimeError("Ray is already imported, so it would ignore the settings that keep it private")
    os.environ.update(_DRIVER)
    # Ray has every worker import from the driver's working folder. On another machine, any user could create
    # a folder at the path of `scratch`.
    with chdir("/"):
        if address is None or address == EMBEDDED:
            _start(scratch, cores)
        else:
            _join(address, scratch)
    from covstab_workers.engine import RayEngine

    return RayEngine()


def private_environment(scratch: Path) -> dict[str, str]:
    """The settings under which Ray listens on loopback alone, behind a token, and calls nothing outside."""
    # A head asks the clouds' metadata services where it runs, unless it finds this file in its home.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        **_DRIVER,
        **ONE_THREAD,
        "HOME": str(scratch),
        # What the workers would have found through the real home: packages, and numba's cache.
        "PYTHONUSERBASE": site.getuserbase(),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_process_group_cleanup_enabled": "0",  # Keeps the workers in the driver's process group.
        "RAY_gcs_rpc_server_reconnect_timeout_s": "10",  # An embedded head never comes back.
        "RAY_enable_metrics_collection": "0",
        "RAY_event_stats": "0",
    }


def _start(scratch: Path, cores: int | None) -> None:
    os.environ.update(private_environment(scratch))
    import ray

    if cores is None and hasattr(os, "sched_getaffinity"):
        # Ray heeds a container's quota, but not `taskset` or a batch scheduler's allotment.
        allowed = len(os.sched_getaffinity(0))
        cores = allowed if allowed != os.cpu_count() else None
    ray.init(
        address="local",
        num_cpus=cores,
        num_gpus=0,
        include_dashboard=False,
        log_to_driver=False,
        logging_level=logging.ERROR,
        _temp_dir=_ray_folder(scratch),
    )


def _ray_folder(scratch: Path) -> str:
    """Ray lets everyone write to the folder that it is given, so that must lie within a private one."""
    return str(scratch / "ray")


def _join(address: str, scratch: Path) -> None:
    os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "1")  # Or macOS refuses to add a node.
    import ray
    from ray.exceptions import AuthenticationError

    try:
        if address != "auto":
            _check_listening(address)
            if not _has_local_node(address):
                _add_local_node(address, scratch)
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except AuthenticationError as error:
        fix = "set RAY_AUTH_MODE=token, and RAY_AUTH_TOKEN to the cluster's token"
        raise ClusterError(f"the Ray cluster at {address} did not get its token; {fix}") from error
    except ClusterError:
        raise
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        raise _cannot_join(address, str(error)) from error


def _check_listening(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except OSError as error:
        raise ClusterError(f"no Ray head answers at {address}: {error}") from error


def _has_local_node(address: str) -> bool:
    """As Ray looks for one: a raylet on this machine that the head knows, and holds to be alive."""
    from ray._private.services import find_node_ids
    from ray._raylet import GcsClient  # type: ignore[attr-defined]
    from ray.core.generated.gcs_pb2 import GcsNodeInfo  # type: ignore[attr-defined]

    alive = GcsClient(address=address).get_all_node_info(timeout=10, state_filter=GcsNodeInfo.ALIVE)
    here = find_node_ids()  # type: ignore[no-untyped-call]
    return any(id.hex() in here for id in alive)


def _add_local_node(address: str, scratch: Path) -> None:
    """A driver needs a node on its own host. This one takes no tasks, and stays in our process group."""
    options = [f"--address={address}", "--num-cpus=0", f"--temp-dir={_ray_folder(scratch)}"]
    command = [sys.executable, "-P", "-m", "ray.scripts.scripts", "start", *options]
    started = subprocess.run(command, capture_output=True, text=True)
    if started.returncode:
        raise _cannot_join(address, started.stderr or started.stdout)


def _cannot_join(address: str, complaint: str) -> ClusterError:
    """Of a traceback, only the last exception's message."""
    message = re.split(r"^[\w.]*(?:Error|Exception): ", complaint, flags=re.MULTILINE)[-1]
    return ClusterError(f"cannot join the Ray cluster at {address}: {' '.join(message.split())}")
