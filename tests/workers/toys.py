"""Small plans, and scenarios that run them in the process that holds the Ray engine."""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_info

from covstab.engine.driving import drive
from covstab.engine.run import Run
from covstab.engine.scheduler import Scheduler
from covstab.engine.store import MemoryStore
from covstab.engine.task import Task
from covstab.engine.workload import Part
from covstab.errors import InputError
from covstab_workers import connect


def hold_engine(parent):
    engine = connect(None, Path.cwd(), cores=2)
    while True:
        scenario, arguments = parent.recv()
        try:
            parent.send(scenario(engine, *arguments))
        except Exception as error:
            parent.send(error)


class Toy:
    def __init__(self, *stages, shared=None):
        self._stages = stages
        self.shared = shared
        self.seconds = 1.0
        self.total = sum(task.work for stage in stages for task in stage)

    def parts(self, store, cores):
        return iter([Part("the toy", iter(self._stages))])


def task(key, function, *args, **options):
    return Task(key, function, args, work=1, **options)


def run(engine, plan):
    store = MemoryStore()
    drive(plan, engine, store)
    return dict(store)


def run_together(engine, *plans):
    runs, scheduler = [Run(plan, MemoryStore()) for plan in plans], Scheduler(engine)
    for each in runs:
        scheduler.add(each)
    while not all(each.finished for each in runs):
        scheduler.step(0.1)
    return [str(each.error) if each.error else dict(each.store) for each in runs]


def cancel_once_started(engine, marker):
    """Returns the pid of a worker whose task would have run for ever."""
    endless, scheduler = Run(Toy([task("a", spin, marker)]), MemoryStore()), Scheduler(engine)
    scheduler.add(endless)
    while not marker.exists() or not marker.read_text():
        scheduler.step(0.05)
    scheduler.remove(endless)
    pid, deadline = int(marker.read_text()), time.monotonic() + 20
    while psutil.pid_exists(pid) and time.monotonic() < deadline:
        engine.tend()
        time.sleep(0.05)
    return pid


def draw(shared, count):
    return b"drawn", {"x": shared * np.arange(count, dtype=float)}


def add_up(shared, saved, bulk):
    return saved + f" {bulk['x'].sum():.0f}".encode(), None


def remember(shared):
    shared.append(None)
    return f"{os.getpid()} {len(shared)}".encode(), None


def count_threads(shared):
    import scipy.linalg  # noqa: F401  It brings a BLAS of its own.

    return bytes(pool["num_threads"] for pool in threadpool_info()), None


def nothing(shared):
    return b"", None


def attempt(log):
    with log.open("a") as file:
        file.write("x")
    return len(log.read_text())


def crash(shared, log, times):
    if attempt(log) <= times:
        os._exit(1)
    return b"survived", None


def refuse(shared, log):
    attempt(log)
    raise InputError("lam is negative")


def exhaust_memory(shared):
    return np.empty(2**60, np.uint8), None


def spin(shared, marker):
    marker.write_text(str(os.getpid()))
    return sum(range(10**15)), None  # One call, which like a compiled kernel heeds no signal.


def declared_memory(shared):
    import ray

    return str(int(ray.get_runtime_context().get_assigned_resources().get("memory", 0))).encode(), None


def trusted(shared):
    return json.dumps([os.environ["HOME"], *map(os.path.abspath, sys.path)]).encode(), None
