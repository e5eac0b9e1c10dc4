"""Real servers and Ray clusters on loopback, for the tests and the benchmarks."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import httpx
import psutil
from pandas.testing import assert_frame_equal

from covstab.engine.threads import ThreadEngine
from covstab_client import Client
from covstab_workers.child import Child
from covstab_workers.cluster import private_environment

ROOT = Path(__file__).parents[2]
COVSTAB = [sys.executable, "-m", "covstab_service"]
PATIENCE = 180


def environment(**settings):
    """This process's environment, with only the given covstab settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("COVSTAB_")}
    return inherited | {f"COVSTAB_{name.upper()}": str(value) for name, value in settings.items()}


def eventually(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def named(processes, *words):
    """Those whose program's name holds one of the words."""
    found = []
    for process in processes:
        with suppress(psutil.Error):
            if any(word in part for word in words for part in process.cmdline()[:1]):
                found.append(process)
    return found


def descendants(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).children(recursive=True)
    return []


def ray_workers(processes):
    return named(processes, "ray::IDLE", "ray::execute", "ray::warm_up")


def saved_tasks(folder):
    """The row number and key of each task in a store. A task that is saved again gets a new number."""
    location = f"file:{folder}/tasks.sqlite?mode=ro"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(location, uri=True)) as database:
        return set(database.execute("SELECT rowid, key FROM tasks"))
    return set()


def wait_for_tasks(folder, count=40):
    """Return once a study has saved that many tasks more."""
    before = len(saved_tasks(folder))
    eventually(lambda: len(saved_tasks(folder)) >= before + count)


def assert_same_tables(result, expected):
    assert result.tables == expected.tables
    for name in expected.tables:
        assert_frame_equal(result.table(name), expected.table(name), check_exact=True)


def fail_cell(monkeypatch, n):
    """In this process's threads, the tasks of the cells with that sample size fail."""
    submit = ThreadEngine.submit

    def failing(engine, task, design, *inputs):
        if task.work and design.cells[task.args[0].cell].n == n:
            task = replace(task, function=lambda *_: 1 / 0)
        return submit(engine, task, design, *inputs)

    monkeypatch.setattr(ThreadEngine, "submit", failing)


class Server:
    """`covstab serve`. It comes back on the same port, and remembers the processes that it has had."""

    def __init__(self, folder, env=(), **settings):
        self.state = Path(folder) / "state"
        self.log = Path(folder) / "server.log"
        self.env = environment(**{"cores": 2, **settings}) | dict(env)
        self.seen = set()
        self.url = None

    def start(self):
        port = httpx.URL(self.url).port if self.url else 0
        with self.log.open("ab") as log:
            command = [*COVSTAB, "serve", "--port", str(port), "--state", str(self.state)]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        eventually(self._answers)

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(FileNotFoundError, httpx.TransportError):
            self.url = (self.state / "url").read_text().strip()
            return httpx.get(f"{self.url}/healthz", trust_env=False).is_success

    def wait_until_ready(self):
        eventually(lambda: self.http.get("/readyz").is_success)

    def processes(self):
        found = descendants(self.process.pid)
        self.seen.update(found)
        return alive(found)

    def runner(self):
        """None while there is none."""
        for line in reversed(self.log.read_text().splitlines()):
            if '"runner started"' in line:
                pid = json.loads(line)["pid"]
                return next((process for process in self.processes() if process.pid == pid), None)

    def kill(self):
        self.processes()
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.processes()
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def __enter__(self):
        self.start()
        self.token = self.env.get("COVSTAB_TOKEN") or (self.state / "token").read_text().strip()
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False)
        self.client = Client(self.url, self.token, patience=PATIENCE)
        return self

    def __exit__(self, *_):
        self.http.close()
        self.client.close()
        self.stop()
        eventually(lambda: not alive(self.seen), 15)


class Cluster:
    """A Ray head with no cores, on loopback, to which nodes of one core can be added."""

    def __enter__(self):
        self._child = Child(_host_cluster)
        self.address, self.env = self._child.receive()
        return self

    def __exit__(self, *_):
        self._child.close()

    def add_node(self):
        """Returns the node's raylet."""
        self._child.send("add")
        return psutil.Process(self._child.receive())

    def processes(self):
        return alive(descendants(self._child.pid))


def _host_cluster(parent):
    private = private_environment(Path.cwd())
    os.environ.update(private)
    os.environ["RAY_TMPDIR"] = str(Path.cwd())
    from ray.cluster_utils import Cluster

    small = {"num_gpus": 0, "object_store_memory": 2**28}
    cluster = Cluster(shutdown_at_exit=False)
    cluster.add_node(num_cpus=0, include_dashboard=False, **small)
    parent.send((cluster.address, {name: private[name] for name in private if name.startswith("RAY_")}))
    while parent.recv():
        node = cluster.add_node(num_cpus=1, wait=False, **small)
        parent.send(node.all_processes["raylet"][0].process.pid)
