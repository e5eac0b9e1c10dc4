"""`python -m benchmarks.solvers.bootstrap`: a bootstrap of glasso with `lam: ebic`, against R's qgraph.

covstab runs a whole study on one worker: it draws, fits, scores and counts edges. The second ratio also
counts what a study does once. The graphs are compared on the resamples that qgraph is timed on.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from timeit import timeit

import numpy as np
from threadpoolctl import threadpool_limits

import covstab
from benchmarks.solvers.cases import random_graph
from covstab.arrays import Array, Indices, Mask
from covstab.estimators.polychoric import polychoric_scatter
from covstab.matrices import above_diagonal, unit_diagonal
from covstab.solvers import ebic_stack

FEW = 10
SIZES = [(10, 250), (25, 500), (25, 2500), (60, 1000)]
# For each of covstab's scatters: qgraph's function for it, and the number of resamples that it is timed on.
PEERS = {"sample": ("cor", 50), "polychoric": ("cor_auto", 5)}


def generated(seed: int) -> Iterator[tuple[str, Array]]:
    """Five-point items, from a sparse network with a common factor."""
    for dim, n in SIZES:
        rng = np.random.default_rng([seed, dim, n])
        scores = rng.multivariate_normal(np.zeros(dim), 0.85 * random_graph(dim, rng) + 0.15, n)
        yield "items", np.digitize(scores, [-1.3, -0.5, 0.3, 1.1]).astype(float)


def time_study(rows: Array, scatter: str, replications: int) -> tuple[float, float]:
    """The seconds that one more replicate adds, and the whole study's over its replications."""
    glasso = {"kind": "glasso", "lam": "ebic", "standardize": True, "penalize_diagonal": False}
    spec = {
        "models": [{"kind": "bootstrap", "data": rows}],
        "sample_sizes": [len(rows)],
        "estimators": [glasso | {"scatter": scatter}],
        "losses": ["frobenius_covariance"],
        "statistics": [],
        "edges": True,
    }

    def seconds(count: int) -> float:
        return timeit(lambda: covstab.run(spec | {"replications": count}, workers=1), number=1)

    seconds(FEW)
    few, many = seconds(FEW), seconds(replications)
    return (many - few) / (replications - FEW), many / replications


def our_graphs(resamples: Array, scatter: str) -> Mask:
    if scatter == "polychoric":
        matrices = polychoric_scatter(resamples)
    else:
        matrices = np.array([np.cov(rows.T) for rows in resamples])
    return above_diagonal(ebic_stack(unit_diagonal(matrices), resamples.shape[1])[0].precision) != 0


def run_qgraph(rows: Array, picks: Indices, correlation: str, rscript: str) -> tuple[float, Mask]:
    """The seconds for one resample, and the graphs."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows"
        np.concatenate([rows.ravel(), picks.ravel() + 1]).tofile(path)
        arguments = [Path(__file__).with_name("qgraph.R"), path, *rows.shape, len(picks), correlation]
        seconds, *graphs = subprocess.check_output([rscript, *map(str, arguments)], text=True).splitlines()
    return float(seconds), np.loadtxt(graphs, ndmin=2) != 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.solvers.bootstrap", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="your own files of items (default: generated)")
    parser.add_argument("--rscript", required=True, help="an Rscript that has qgraph")
    parser.add_argument("--scatter", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--replications", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    tables = [(path.stem, covstab.read_table(path).dropna().to_numpy(float)) for path in options.files]

    print("| Rows | Scatter | covstab, ms | qgraph, ms | ratio | whole study | same graph |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for name, rows in tables or generated(options.seed):
        for scatter in options.scatter:
            correlation, count = PEERS[scatter]
            picks = np.random.default_rng(options.seed).integers(len(rows), size=(count, len(rows)))
            ours, whole = time_study(rows, scatter, options.replications)
            theirs, graphs = run_qgraph(rows, picks, correlation, options.rscript)
            same = (graphs == our_graphs(rows[picks], scatter)).all(axis=1).sum()
            print(
                f"| {name}, n {len(rows)}, dim {rows.shape[1]} | {scatter} | {1e3 * ours:.3g} "
                f"| {1e3 * theirs:.4g} | {theirs / ours:.3g} | {theirs / whole:.3g} | {same} of {count} |",
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
