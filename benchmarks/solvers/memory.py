"""Run with `python -m benchmarks.solvers.memory [DIM]`: the time and peak memory of one large sparse fit."""

import resource
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

from covstab.solvers import glasso


def main(dim: int = 5000, n: int = 500, lam: float = 0.15) -> None:
    rows = np.random.default_rng(0).standard_normal((n, dim))
    for column in range(1, dim):  # AR(1) with correlation 0.6: the graph is one chain.
        rows[:, column] = 0.6 * rows[:, column - 1] + 0.8 * rows[:, column]
    S = np.cov(rows, rowvar=False, bias=True)
    glasso(S[:9, :9], lam)
    began = time.perf_counter()
    fit = glasso(S, lam)
    seconds = time.perf_counter() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    edges = (np.count_nonzero(fit.precision) - dim) // 2
    print(f"dim {dim}, {edges} edges: {seconds:.1f} s, {peak / 1e9:.2f} GB at the peak for the whole process")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:2]))
