"""The estimates of a study's cost against its CPU time on one core: beforehand, and from a tenth of the way.

python -m benchmarks.service.time_left [--seconds 20] [PRESET ...]

Each preset gets as many replications as are estimated to take `--seconds`.
"""

import argparse
import time

from covstab import presets
from covstab.engine.driving import drive
from covstab.engine.run import Run
from covstab.engine.scheduler import Scheduler
from covstab.engine.store import MemoryStore
from covstab.engine.threads import ThreadEngine
from covstab.spec.spec import load_spec
from covstab.study.plan import Plan
from covstab.study.warmup import warm_up


def measure(name, seconds):
    usual = Plan(load_spec(name))
    plan = Plan(
        load_spec(name, replications=max(round(usual.spec.replications * seconds / usual.seconds), 2))
    )
    with ThreadEngine(1) as engine:
        drive(Plan(load_spec(name, replications=2)), engine, MemoryStore())
        run, scheduler = Run(plan, MemoryStore()), Scheduler(engine, time.process_time)
        began, forecasts, done = time.process_time(), [], 0
        scheduler.add(run)
        while not scheduler.step(10):
            if run.done > done:
                forecasts.append((time.process_time() - began, scheduler.status(run).seconds_left))
            done = run.done
        total = time.process_time() - began
    # In the last tenth, one task is a large part of what is left.
    ratios = [left / (total - gone) for gone, left in forecasts if left and 0.1 <= gone / total <= 0.9]
    span = f"{min(ratios):.2f} to {max(ratios):.2f}" if ratios else "too few tasks"
    print(f"{name:20} {total:6.1f} s {plan.seconds / total:12.2f}  {span}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("names", nargs="*", default=presets.names())
    options = parser.parse_args()
    warm_up()
    print(f"{'preset':20} {'CPU':>8} core_seconds  time left, as a share of the truth")
    for name in options.names:
        measure(name, options.seconds)
