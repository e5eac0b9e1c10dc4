"""What a larger study costs: adding replications, collecting many cells, and the estimate beforehand."""

import json
import subprocess
import sys

import covstab
from benchmarks.studies.interfaces import seconds
from covstab import presets
from covstab.engine.scheduler import drive
from covstab.engine.store import MemoryStore
from covstab.engine.threads import ThreadEngine
from covstab.running import result_of
from covstab.spec.spec import load_spec
from covstab.study.plan import Plan


def a_tenth_more():
    for name, replications in ("quickstart", 2000), ("mtp2-stability", 200), ("gene-network", 100):
        store = MemoryStore()
        first = seconds(_finish, load_spec(name, replications=replications), store)
        more = seconds(_finish, load_spec(name, replications=replications * 11 // 10), store)
        print(
            f"{name}, {replications} replications {first:.2f} s; a tenth more takes {more / first:.2f} of it"
        )


def _finish(spec, store):
    plan = Plan(spec)
    with ThreadEngine(1) as engine:
        drive(plan, engine, store)
    return result_of(plan, store)


_COLLECTING = """
import json, resource, sys, tempfile
from pathlib import Path
from covstab.engine.scheduler import drive
from covstab.engine.threads import ThreadEngine
from covstab.running import result_of
from covstab.spec.spec import load_spec
from covstab.study.plan import Plan
from covstab_service.state.tasks import SqliteTaskStore

resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
plan = Plan(load_spec({
    "replications": 100_000,
    "sample_sizes": range(20, 20 + int(sys.argv[1])), "estimators": ["sample", "oas"],
    "models": [{"kind": "normal", "dim": 2}],
}))
with tempfile.TemporaryDirectory() as folder, ThreadEngine(1) as engine:
    drive(plan, engine, store := SqliteTaskStore(Path(folder, "tasks")))
    with Path(folder, "result.zip").open("wb") as file:
        result_of(plan, store).write_archive(file)
        print(json.dumps([resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10, file.tell()]))
"""


def collecting():
    """Under a cap of 1 GiB on the process's data."""
    for cells in 10, 100:
        peak, size = json.loads(subprocess.check_output([sys.executable, "-c", _COLLECTING, str(cells)]))
        print(
            f"{cells} cells of 100,000 replications: a peak of {peak / 1e6:.0f} MB, {size / 1e6:.0f} MB saved"
        )


def estimates(cases):
    """`size.core_seconds` over the time taken, on one core. Each case is a name and a spec."""
    for name, spec in [*((name, name) for name in presets.names()), *cases]:
        expected = Plan(load_spec(spec)).size.core_seconds
        took = seconds(covstab.run, spec, workers=1)
        print(
            f"{name:44} {expected:8.2f} s expected {took:8.2f} s taken, ratio {expected / took:.2f}",
            flush=True,
        )
