"""Twenty faults on a cluster of separate hosts: a head, two workers and the server. One job meets each.

python -m benchmarks.service.faults [FAULT ...]

A job's delay is the time that it takes beyond what the remaining cores allow, from the fault on.
Needs Linux, `ip`, and the right to unshare namespaces.
"""

import os
import secrets
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx

import covstab
from benchmarks.service import paced
from benchmarks.service.hosts import Host, address_of, isolate
from covstab_client import Client
from tests.service.harness import COVSTAB, ROOT, assert_same_tables, environment, eventually
from tests.service.specs import NORMAL

MOST_DELAY = 60
MOST_UNEXPLAINED_PAUSE = 15
CORES = 2
HEAD, SERVER = 2, 3
SMALL_NODE, LARGE_NODE = 2**28, 2**32

JOB = {
    "replications": 96,
    "block_size": 1,
    "sample_sizes": [100],
    "models": [NORMAL],
    "contaminations": [{"kind": "outlier_cells", "levels": [0.05]}],
    "estimators": [{"kind": "plugin", "entry": "paced"}],
}
LONG_JOB = JOB | {"replications": 320}  # It outlasts the runner's patience with a head.
# By the plan's estimate, only the large node has the memory for one of these tasks.
LARGE_JOB = JOB | {"replications": 40, "sample_sizes": [1_100_000], "statistics": []}


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.env = environment(token=secrets.token_hex(16)) | {
            "PYTHONPATH": os.pathsep.join([str(folder), str(ROOT), *sys.path]),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",
            "RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": str(2**28),
        }
        self._numbers = count(SERVER + 1)
        self.start_ray()
        self.start_server()
        url = f"http://{address_of(SERVER)}:8000"
        self.http = httpx.Client(base_url=url, timeout=1, trust_env=False)
        self.client = Client(url, self.env["COVSTAB_TOKEN"], patience=300)

    def start_ray(self):
        self.head = self._node(HEAD, "--head", "--port=6379", "--num-cpus=0", "--include-dashboard=false")
        self.workers = {memory: self.start_worker(memory) for memory in (SMALL_NODE, LARGE_NODE)}

    def start_worker(self, memory):
        options = f"--address={address_of(HEAD)}:6379", f"--num-cpus={CORES}", f"--memory={memory}"
        return self._node(next(self._numbers), *options)

    def start_server(self):
        command = [*COVSTAB, "serve", "--host", address_of(SERVER), "--ray", f"{address_of(HEAD)}:6379"]
        self.server = Host(SERVER, self.folder / "server", command, self.env)

    def replace_worker(self, memory):
        self.workers[memory].kill()
        self.workers[memory] = self.start_worker(memory)

    def _node(self, number, *options):
        home = self.folder / str(number)
        place = f"--node-ip-address={address_of(number)}", f"--temp-dir={home}/ray"
        command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", *place, *options]
        return Host(number, home, command, self.env)

    def ask(self, path):
        """The server's answer, or None while it is away."""
        with suppress(httpx.TransportError):
            return self.http.get(
                path, headers={"Authorization": f"Bearer {self.env['COVSTAB_TOKEN']}"}
            ).json()

    def wait_for_cores(self, cores):
        eventually(lambda: (self.ask("/readyz") or {}).get("cores") == cores)


# A fault is a generator. It strikes, yields the cores that remain, and repairs the cluster after the job.
# The time that it takes to strike is an outage, in which no work is expected.


def lose_worker(how, memory):
    def fault(cluster):
        how(cluster.workers[memory])
        yield CORES if memory == SMALL_NODE else 1  # A large task gets the small node to itself.
        cluster.replace_worker(memory)

    return fault


def interrupt(host, seconds):
    def fault(cluster):
        host(cluster).cut()
        time.sleep(seconds)
        host(cluster).reconnect()
        yield 2 * CORES

    return fault


def add_worker(cluster):
    extra = cluster.start_worker(SMALL_NODE)
    yield 3 * CORES
    cluster.wait_for_cores(3 * CORES)
    extra.kill()


def kill_server(cluster):
    cluster.server.kill()
    cluster.start_server()
    yield 2 * CORES


def kill_ray(cluster):
    for host in (cluster.head, *cluster.workers.values()):
        host.kill()
    cluster.start_ray()
    yield 2 * CORES


FAULTS = {
    "cut-worker": (5, JOB, lose_worker(Host.cut, SMALL_NODE)),
    "kill-worker": (3, JOB, lose_worker(Host.kill, SMALL_NODE)),
    "freeze-worker": (1, JOB, lose_worker(Host.freeze, SMALL_NODE)),
    "cut-large-worker": (1, LARGE_JOB, lose_worker(Host.cut, LARGE_NODE)),
    "kill-large-worker": (2, LARGE_JOB, lose_worker(Host.kill, LARGE_NODE)),
    "interrupt-worker": (2, JOB, interrupt(lambda cluster: cluster.workers[SMALL_NODE], 10)),
    "interrupt-server": (1, JOB, interrupt(lambda cluster: cluster.server, 10)),
    "interrupt-head": (1, LONG_JOB, interrupt(lambda cluster: cluster.head, 25)),
    "add-worker": (2, JOB, add_worker),
    "kill-server": (1, JOB, kill_server),
    "kill-ray": (1, JOB, kill_ray),
}


def follow(cluster, job):
    """The longest pause in the job's progress, the longest without a notice, and the last notice."""
    done, notice, pause, unexplained = None, None, 0, 0
    moved = explained = time.monotonic()
    deadline = moved + 10 * MOST_DELAY
    while (status := cluster.ask(f"/v1/jobs/{job.id}")) is None or not status["finished_at"]:
        now = time.monotonic()
        assert now < deadline, status
        if status and status["progress"]["done"] != done:
            done, moved = status["progress"]["done"], now
        if status is None or status["notice"] or moved == now:
            explained = now
        notice = (status and status["notice"]) or notice
        pause, unexplained = max(pause, now - moved), max(unexplained, now - explained)
        time.sleep(0.2)
    return pause, unexplained, notice


def meet(cluster, name, uninterrupted):
    """Run a job through one fault, and return whether it ended in time."""
    _, spec, fault = FAULTS[name]
    cluster.wait_for_cores(2 * CORES)
    job = cluster.client.submit(spec)
    eventually(lambda: job.refresh(0.2).progress.done > job.status.progress.total / 4)
    work_left = (job.status.progress.total - job.status.progress.done) * paced.SECONDS
    with ThreadPoolExecutor(1) as pool:
        following, steps = pool.submit(follow, cluster, job), fault(cluster)
        cores = next(steps)
        struck = time.monotonic()
        pause, unexplained, notice = following.result()
    delay = time.monotonic() - struck - work_left / cores
    assert_same_tables(job.wait(progress=False), uninterrupted)
    job.delete()  # Or the next job would reuse its tasks.
    next(steps, None)
    print(f"{name:17} {delay:5.0f} s {pause:5.0f} s {unexplained:9.0f} s  {notice or ''}", flush=True)
    return delay <= MOST_DELAY and unexplained <= MOST_UNEXPLAINED_PAUSE


def main():
    isolate()
    os.environ["NO_PROXY"] = "*"
    names = sys.argv[1:] or [name for name, (times, _, _) in FAULTS.items() for _ in range(times)]
    with tempfile.TemporaryDirectory(prefix="f") as folder:  # Short, for the sake of Ray's sockets.
        paced.install(Path(folder))
        sys.path.append(folder)
        specs = {spec["replications"]: spec for _, spec, _ in map(FAULTS.get, names)}
        uninterrupted = {size: covstab.run(spec, workers=8) for size, spec in specs.items()}
        cluster = Cluster(Path(folder))
        print(f"{'fault':17} {'delay':>7} {'pause':>7} {'unexplained':>11}  last notice")
        try:
            in_time = [meet(cluster, name, uninterrupted[FAULTS[name][1]["replications"]]) for name in names]
        finally:
            for host in (cluster.server, cluster.head, *cluster.workers.values()):
                host.kill()
    print(f"All {len(names)} jobs have the uninterrupted tables, and {sum(in_time)} ended in time.")
    raise SystemExit(not all(in_time))


if __name__ == "__main__":
    main()
