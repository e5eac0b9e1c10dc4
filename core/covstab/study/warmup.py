"""Loads, or compiles, what tasks need, so that a server's first job does not wait for it."""

from covstab.engine.driving import drive
from covstab.engine.store import MemoryStore
from covstab.engine.threads import ThreadEngine
from covstab.spec.spec import parse_spec
from covstab.study.plan import Plan


def warm_up() -> None:
    spec = {
        "replications": 16,
        "sample_sizes": 12,
        "models": [{"kind": "normal", "dim": 3, "covariance": {"kind": "ar1", "rho": 0.5}}],
        "contaminations": [{"kind": "noise", "levels": 1}],
        "estimators": ["sample", {"kind": "glasso", "lam": 0.1}, "mtp2"],
    }
    with ThreadEngine(1) as engine:
        drive(Plan(parse_spec(spec)), engine, MemoryStore())
