"""python -m benchmarks.draws [--release PYTHON]

What a hundred times the rows cost a Gaussian study that needs only moments, and what studies of rows cost.
"""

import argparse
import json
import os
import subprocess
import sys

_TIMED_RUN = """
import json, sys, time, covstab
spec, times = json.loads(sys.argv[1]), []
for _ in range(4):
    start = time.perf_counter()
    covstab.run(spec, workers=1)
    times.append(time.perf_counter() - start)
print(min(times[1:]))
"""
SHIFT = {"kind": "shift", "levels": [0.1, 0.5], "covariance": "wishart"}
CELLS = {"kind": "outlier_cells", "levels": [0.01, 0.03]}
GLASSO = {"kind": "glasso", "lam": 0.1}


def study(dim, n, replications, kind="normal", estimator="sample", contaminations=()):
    return {
        "replications": replications,
        "sample_sizes": [n],
        "models": [{"kind": kind, "dim": dim, "covariance": {"kind": "ar1", "rho": 0.5}}],
        "estimators": [estimator],
        "contaminations": list(contaminations),
        "losses": ["frobenius_covariance"],
        "statistics": [],
    }


OF_ROWS = {
    "ledoit_wolf, dim 100, n 1,000": study(100, 1000, 200, estimator="ledoit_wolf"),
    "sample, bad cells, dim 20, n 400": study(20, 400, 2000, contaminations=[CELLS]),
    "glasso, bad cells, dim 100, n 1,000": study(100, 1000, 50, estimator=GLASSO, contaminations=[CELLS]),
    "sample, t rows, dim 20, n 200": study(20, 200, 5000, kind="student_t"),
    "the preset gene-network": "gene-network",
}


def seconds(spec, python=sys.executable):
    """The least of three runs on one core, after one that imports and compiles."""
    environment = dict(os.environ)
    if python != sys.executable:
        environment.pop("PYTHONPATH", None)
    return float(subprocess.check_output([python, "-c", _TIMED_RUN, json.dumps(spec)], env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", help="the Python of another installation, to compare studies of rows")
    options = parser.parse_args()
    for dim, n, replications in (10, 200, 20_000), (30, 100, 3000), (100, 1000, 400), (400, 4000, 20):
        few, many = (seconds(study(dim, rows, replications, contaminations=[SHIFT])) for rows in (n, 100 * n))
        print(
            f"dim {dim}: n {n:,} {few:.2f} s, n {100 * n:,} {many:.2f} s, ratio {many / few:.2f}", flush=True
        )
    for name, spec in OF_ROWS.items() if options.release else ():
        ours, theirs = seconds(spec), seconds(spec, options.release)
        print(f"{name}: {ours:.2f} s against {theirs:.2f} s, ratio {ours / theirs:.2f}", flush=True)


if __name__ == "__main__":
    main()
