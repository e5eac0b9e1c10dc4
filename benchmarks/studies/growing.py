"""What a larger study costs: adding replications, and the estimate beforehand."""

import covstab
from benchmarks.studies.interfaces import seconds
from covstab import presets
from covstab.engine.driving import drive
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


def estimates(cases):
    """`size.core_seconds` over the time taken, on one core. Each case is a name and a spec."""
    for name, spec in [*((name, name) for name in presets.names()), *cases]:
        if load_spec(spec).target_error is not None:  # The estimate is then only the most.
            continue
        expected = Plan(load_spec(spec)).size.core_seconds
        took = seconds(covstab.run, spec, workers=1)
        print(
            f"{name:44} {expected:8.2f} s expected {took:8.2f} s taken, ratio {expected / took:.2f}",
            flush=True,
        )
