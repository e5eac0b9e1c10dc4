"""Peak memory under a cap, at one size and at ten times that: the runner's conclusion, and `--local`.

python -m benchmarks.service.memory
"""

import json
import resource
import tempfile
from pathlib import Path

import covstab
from covstab.engine.driving import drive
from covstab.engine.threads import ThreadEngine
from covstab.running import result_of
from covstab_service import errands
from covstab_service.settings import Settings
from covstab_service.state.folder import StateFolder
from covstab_service.state.tasks import SqliteTaskStore
from covstab_workers.child import Child
from tests.service.specs import HEAVY, NORMAL, TINY

CAP = 2 * 2**30


def peak():
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def conclude(parent, settings, id):
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    state = StateFolder(settings.state)
    result = result_of(state.plan(id, settings.limits), SqliteTaskStore(state.jobs.tasks_file(id)))
    state.jobs.succeed(id, result.write_archive)
    parent.send(peak())


def concluding(cells):
    spec = TINY | {"replications": 100_000, "sample_sizes": list(range(5, 5 + cells))}
    spec |= {"models": [NORMAL | {"dim": 2}], "losses": ["frobenius_covariance", "stein"]}
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(state=folder)
        state = StateFolder(settings.state)
        with state.owned(), ThreadEngine() as engine:
            id = state.jobs.add(errands.check_spec(json.dumps(spec).encode(), False, settings), None, 1).id
            state.jobs.tasks_file(id).parent.mkdir()
            drive(state.plan(id, settings.limits), engine, SqliteTaskStore(state.jobs.tasks_file(id)))
            with Child(memory.conclude, settings, id) as child:
                return child.receive()


def in_threads(parent, threads):
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    large = {"replications": 24, "block_size": 1, "sample_sizes": [1_500_000]}
    covstab.run(TINY | large | {"models": [HEAVY]}, workers=threads)
    parent.send(peak())


if __name__ == "__main__":
    from benchmarks.service import memory  # The child cannot import from __main__.

    print(f"Under a cap of {CAP / 2**30:.0f} GiB")
    for cells in 10, 100:
        print(
            f"concluding {cells} cells of 100,000 replications: {concluding(cells) / 1e6:.0f} MB", flush=True
        )
    for threads in 4, 40:
        with Child(memory.in_threads, threads) as child:
            print(f"1.5 million rows, {threads} threads allowed: {child.receive() / 1e6:.0f} MB")
