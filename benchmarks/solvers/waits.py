"""`python -m benchmarks.solvers.waits [--compile-only]`: first runs, and nearly singular problems.

It uses public names alone, so it also runs against an earlier version.
"""

import os
import subprocess
import sys
import tempfile
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

import covstab

FIRST_CALLS = ["covstab.glasso([[1, 0.5], [0.5, 1]], 0.1)", "covstab.run('quickstart')"]
SINGULAR = [(5, 200, 1e-12), (5, 200, 1e-9), (5, 200, 1e-6), (60, 100, 1e-4), (60, 100, 1e-12)]


def first_and_second_run(call: str) -> list[float]:
    """Seconds for a whole process, with an empty cache and then with a full one."""
    seconds = []
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        for _ in range(2):
            began = perf_counter()
            subprocess.run([sys.executable, "-c", f"import covstab; {call}"], env=environment, check=True)
            seconds.append(perf_counter() - began)
    return seconds


def fit_or_refusal(n: int, dim: int, lam: float) -> str:
    scatter = np.cov(np.random.default_rng(0).standard_normal((dim, n)), bias=True)
    began, outcome = perf_counter(), "fitted"
    try:
        covstab.glasso(scatter, lam, penalize_diagonal=False)
    except covstab.ConvergenceError:
        outcome = "refused"
    return f"{outcome} in {perf_counter() - began:.2f} s"


def main() -> None:
    for call in FIRST_CALLS:
        first, second = first_and_second_run(call)
        print(f"{call}: {first:.1f} s the first time, and then {second:.1f} s", flush=True)
    if "--compile-only" not in sys.argv:
        covstab.glasso(np.eye(2), 0.1)
        for n, dim, lam in SINGULAR:
            print(f"n {n}, dim {dim}, lam {lam:g}, free diagonal: {fit_or_refusal(n, dim, lam)}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
