"""The bytes that a study with a matrix statistic at dim 60 moves between processes, for each fit.

python -m benchmarks.service.traffic
"""

import pickle
from collections import Counter
from dataclasses import replace

from covstab.engine.driving import drive
from covstab.engine.store import MemoryStore
from covstab.engine.threads import ThreadEngine
from covstab.spec.spec import load_spec
from covstab.study.plan import Plan
from tests.service.specs import NORMAL

SPEC = {
    "replications": 400,
    "sample_sizes": [120],
    "models": [NORMAL | {"dim": 60}],
    "contaminations": [{"kind": "outlier_cells", "levels": [0.02, 0.05]}],
    "estimators": ["sample", {"kind": "glasso", "lam": 0.1}],
    "statistics": ["covariance"],
}


class Counting(ThreadEngine):
    """Counts what Ray would have to send."""

    def __init__(self):
        super().__init__(2)
        self.moved = Counter()

    def submit(self, task, shared, saved, bulk):
        self.moved["between workers"] += sum(len(pickle.dumps(each)) for each in bulk)
        self.moved["from the driver"] += len(pickle.dumps(replace(task, reads=()))) + sum(map(len, saved))
        return super().submit(task, shared, saved, bulk)

    def wait(self, timeout):
        outcomes = super().wait(timeout)
        self.moved["to the driver"] += sum(len(outcome.saved) for outcome in outcomes)
        return outcomes


if __name__ == "__main__":
    for name, change in ("whole batches", {}), ("split batches", {"block_size": 25}):
        plan = Plan(load_spec(SPEC | change))
        with Counting() as engine:
            drive(plan, engine, MemoryStore())
        print(f"{name}:", ", ".join(f"{size / plan.total:,.0f} {way}" for way, size in engine.moved.items()))
