"""A simulation: the real scheduler, plan and task store, on a simulated Ray of 10 to 5,000 cores.

python -m benchmarks.service.simulation [CORES ...]     the share of the cores that a sweep keeps busy
python -m benchmarks.service.simulation --check         the simulator against real Ray, with tasks that sleep

The driver's own work counts as the CPU time that it takes here. Ray's work is charged at the costs below.
Neither the network nor Ray's head is modelled.
"""

import heapq
import random
import sys
import tempfile
import time
from collections import deque
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

from covstab.engine.run import Run
from covstab.engine.scheduler import Scheduler
from covstab.engine.store import MemoryStore
from covstab.engine.task import Outcome
from covstab.spec.spec import load_spec
from covstab.study.plan import Plan
from covstab_service.state.tasks import SqliteTaskStore
from covstab_workers import connect
from covstab_workers.child import Child
from covstab_workers.cluster import window_for
from tests.service.specs import NORMAL

DRIVER_SECONDS = 2e-3
"""For a task: the inverse of the rate that `scheduling` measures, which includes the workers' part."""
WAIT_SECONDS = 2e-6
"""For each task in flight, in each call of `wait`."""
BYTE_SECONDS = 2e-9
WORKER_SECONDS = 2e-3
OTHER_TASK_SECONDS = 0.05
"""Summaries and comparisons, of which the plan has no estimate, take this and a time for each byte read."""
READ_SECONDS = 2e-8
SWEEP_SECONDS = 600


def sweep(core_seconds, dim=600):
    """Twenty cells of glasso and the sample covariance, with as many replications as take that long."""
    spec = {
        "sample_sizes": list(range(2 * dim, 2 * dim + 20)),
        "models": [NORMAL | {"dim": dim}],
        "contaminations": [{"kind": "outlier_cells", "levels": [0.02]}],
        "estimators": ["sample", {"kind": "glasso", "lam": 0.1}],
        "losses": ["frobenius_covariance"],
        "statistics": ["covariance"],
    }
    fewer, more = (Plan(load_spec(spec, replications=each)).seconds for each in (100, 200))
    per_replication = (more - fewer) / 100
    return Plan(load_spec(spec, replications=max(round(core_seconds / per_replication), 1)))


class Costs:
    """What tasks really take: `bias` times the plan's estimate, give or take a tenth."""

    def __init__(self, plans, bias):
        self._plans = {id(plan.shared): plan for plan in plans}
        self._bias = bias
        self._random = random.Random(0)

    def of(self, task, design, saved):
        """The task's seconds, and the bytes that it saves."""
        if not task.work:
            return OTHER_TASK_SECONDS + READ_SECONDS * sum(map(len, saved)), 2000
        cell = self._plans[id(design)].cells[task.args[0].cell]
        replicates = task.work * cell.cell.replications / cell.fits
        seconds = task.seconds * self._bias * self._random.uniform(0.9, 1.1)
        return seconds, int(replicates * cell.sizing.replicate_bytes)


class SimulatedEngine:
    """Tasks start in the order in which they came, each on the core that is free first."""

    silent = ()

    def __init__(self, cores, costs):
        self.cores, self.window = cores, window_for(cores)
        self.busy_seconds, self.tasks = 0.0, 0
        self._costs = costs
        self._free_at = [0.0] * cores
        self._ends = []
        self._charged = -time.thread_time()
        self._tickets = count()

    def clock(self):
        return time.thread_time() + self._charged

    def share(self, value):
        return value

    def submit(self, task, shared, saved, bulk):
        seconds, size = self._costs.of(task, shared, saved)
        self._charged += DRIVER_SECONDS / 2 + BYTE_SECONDS * sum(map(len, saved))
        end = max(self.clock(), self._free_at[0]) + WORKER_SECONDS + seconds
        heapq.heapreplace(self._free_at, end)
        heapq.heappush(self._ends, (end, ticket := next(self._tickets), size))
        self.busy_seconds += seconds
        self.tasks += 1
        return ticket

    def wait(self, timeout):
        self._charged += WAIT_SECONDS * len(self._ends)
        self._charged += min(max(self._ends[0][0] - self.clock(), 0), timeout)
        now, outcomes = self.clock(), []
        while self._ends and self._ends[0][0] <= now:
            _, ticket, size = heapq.heappop(self._ends)
            self._charged += DRIVER_SECONDS / 2 + BYTE_SECONDS * size
            outcomes.append(Outcome(ticket, bytes(size)))
        return outcomes


class SleepingEngine:
    """Real Ray, with tasks that sleep for what they would take."""

    def __init__(self, ray, costs):
        self._ray, self._costs = ray, costs

    def __getattr__(self, name):
        return getattr(self._ray, name)

    def share(self, value):
        return value, self._ray.share(None)

    def submit(self, task, shared, saved, bulk):
        design, handle = shared
        sleeping = replace(task, function=sleep, args=self._costs.of(task, design, saved), memory=0)
        return self._ray.submit(sleeping, handle, saved, bulk)


def sleep(shared, seconds, size, *inputs):
    time.sleep(seconds)
    return bytes(size), None


def duration(plan, engine, clock, small=None):
    """The seconds that a plan takes, and those of a `small` one that arrives when it is half done."""
    with tempfile.TemporaryDirectory() as folder, closing(SqliteTaskStore(Path(folder, "tasks"))) as store:
        scheduler, run = Scheduler(engine, clock), Run(plan, store)
        arrivals = deque([Run(small, MemoryStore())] if small else [])
        began, seconds = {run: clock()}, {}
        scheduler.add(run)
        while len(seconds) < len(began):
            for ended in scheduler.step(0.1):
                assert ended.error is None, ended.error
                seconds[ended] = clock() - began[ended]
            if arrivals and run.fraction > 0.5:
                began[arrivals[0]] = clock()
                scheduler.add(arrivals.pop())
    return [seconds[each] for each in began]


def simulate(cores, bias):
    plan, small = sweep(cores * SWEEP_SECONDS / bias), Plan(load_spec("quickstart"))
    engine = SimulatedEngine(cores, Costs([plan, small], bias))
    seconds, passing = duration(plan, engine, engine.clock, small)
    use = engine.busy_seconds / (cores * seconds)
    print(f"{cores:5} {bias:13.2f} {engine.tasks:8,} {use:6.1%} {passing:8.1f} s", flush=True)


def check(parent, cores):
    """Once with the plan's own tasks, and once with tasks so short that the driver is the limit."""
    ray = connect(None, Path.cwd(), cores)
    warming = sweep(4 * cores, dim=30)
    duration(warming, SleepingEngine(ray, Costs([warming], 1)), time.monotonic)
    for core_seconds, bias in (8 * cores, 1), (1000, 0.01):
        plan = sweep(core_seconds, dim=30)
        (real,) = duration(plan, SleepingEngine(ray, Costs([plan], bias)), time.monotonic)
        engine = SimulatedEngine(cores, Costs([plan], bias))
        (simulated,) = duration(plan, engine, engine.clock)
        parent.send(f"{cores:5} {engine.tasks:6} {real:5.1f} s {simulated:7.1f} s {simulated / real:6.2f}")


def main():
    from benchmarks.service import simulation  # The child cannot import from __main__.

    if "--check" in sys.argv:
        print("cores  tasks    real simulated  ratio")
        for cores in [int(each) for each in sys.argv[2:]] or (2, 8, 24):
            with Child(simulation.check, cores) as child:
                print(child.receive(), child.receive(), sep="\n", flush=True)
        return
    print(f"Simulated: a sweep of {SWEEP_SECONDS} s on all the cores, and the quickstart in its middle.")
    print("cores real/estimate    tasks    use  quickstart")
    sizes = [int(each) for each in sys.argv[1:]] or [10, 100, 1000, 5000]
    for cores in sizes:
        simulate(cores, 1)
    for bias in 3, 1 / 3:
        simulate(sizes[-1], bias)


if __name__ == "__main__":
    main()
