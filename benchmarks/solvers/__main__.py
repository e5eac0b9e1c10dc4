"""Run with `python -m benchmarks.solvers`. Prints a Markdown table."""

import argparse
import math
import shutil
from pathlib import Path
from statistics import geometric_mean

from threadpoolctl import threadpool_limits

from benchmarks.solvers import cases, timing


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.solvers", description=__doc__)
    add = parser.add_argument
    add("matrices", nargs="*", type=Path, help="your own covariance matrices (.npy, or CSV with no header)")
    add("--lam", nargs="+", type=float, default=[0.1], help="the penalties for your own matrices")
    add(
        "--suite",
        nargs="+",
        choices=cases.SUITES,
        help="generated cases (default: all, or none with matrices)",
    )
    add("--seed", type=int, default=0)
    add("--only", default="", help="run the cases whose label contains this text")
    add(
        "--rscript", default=shutil.which("Rscript"), help="an Rscript that has glassoFast (default: on PATH)"
    )
    add("--no-sklearn", action="store_true", help="leave out scikit-learn, which takes most of the time")
    add("--patience", type=float, default=120, help="seconds after which to give up on a peer, for each case")
    return parser.parse_args()


def cell(value: float) -> str:
    return "-" if math.isnan(value) else f"{float(f'{value:.3g}'):g}"


def main() -> None:
    options = parse_arguments()
    suites = options.suite or ([] if options.matrices else cases.SUITES)
    chosen = [case for suite in suites for case in cases.generated(suite, options.seed)]
    chosen += [case for path in options.matrices for case in cases.from_file(path, options.lam)]
    if options.rscript is None:
        print("Rscript was not found, so glassoFast is left out. Name it with --rscript.\n")

    print("| Problem | covstab, ms | glassoFast, ms | ratio | scikit-learn, ms | ratio |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    ratios: dict[str, list[float]] = {"glassoFast": [], "scikit-learn": []}
    for case in (case for case in chosen if options.only in case.label):
        optimum = timing.fit(case, tol=1e-9).precision
        ours = timing.time_covstab(case, optimum)
        theirs = dict.fromkeys(ratios, math.nan)
        if options.rscript:
            theirs["glassoFast"] = timing.time_glassofast(case, optimum, options.rscript, options.patience)
        if not options.no_sklearn:
            theirs["scikit-learn"] = timing.time_sklearn(case, optimum, options.patience)
        cells = [case.label, cell(1e3 * ours)]
        for peer, seconds in theirs.items():
            cells += [cell(1e3 * seconds), cell(seconds / ours)]
            if not math.isnan(seconds):
                ratios[peer].append(seconds / ours)
        print(f"| {' | '.join(cells)} |", flush=True)

    print(f"\nA dash: not run, or no relative error of {timing.ACCURACY:g} in the time allowed.")
    for peer, values in ratios.items():
        if values:
            print(f"{peer}: geometric mean {cell(geometric_mean(values))}, least {cell(min(values))}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
