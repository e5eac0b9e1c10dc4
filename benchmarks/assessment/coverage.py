"""python -m benchmarks.assessment.coverage [--files 100] [--seed 0] [--only WORD]

Assesses many files from each of several known sources, at default settings, and counts how often the verdict
on the clean rows is true of the source.
"""

import argparse

import numpy as np
import pandas as pd

import covstab
from benchmarks.assessment.sources import Source

SOURCES = [
    *(
        Source(law, "observations", *size)
        for law in ("gaussian", "student_t")
        for size in ((100, 10), (1000, 20))
    ),
    *(
        Source(law, "returns", *size)
        for law in ("gaussian", "student_t", "garch")
        for size in ((500, 10), (2500, 20))
    ),
    *(Source("garch", "observations", *size) for size in ((200, 10), (1000, 20))),
]


def rankings_of(source, seeds):
    return [covstab.run(source.spec(source.draw(seed)), workers=1).ranking for seed in seeds]


def rates(rankings, truth):
    """`truth` has each estimator's expectation of one loss. Gaps are from each file's own leader."""
    rankings = [ranking[ranking["loss"] == truth.name].set_index("estimator") for ranking in rankings]
    truth = -truth if truth.name == "log_likelihood" else truth
    means = pd.DataFrame([ranking["mean"] for ranking in rankings])
    covered, widths = [], []
    for ranking in rankings:
        leader, others = ranking.index[0], ranking.iloc[1:]
        true_gaps = truth[others.index] - truth[leader]
        covered.append((others["gap"] - true_gaps).abs() <= 2 * others["gap_se"])
        widths.append(others["gap_se"] / means[others.index].sub(means[leader], axis=0).std())
    covered, widths = pd.concat(covered), pd.concat(widths)
    return {
        "covered": covered.mean(),
        "least_covered": covered.groupby(level=0).mean()[covered.groupby(level=0).size() >= 30].min(),
        "width": widths.mean(),
        "widest": widths.groupby(level=0).mean().max(),
        "best_kept": np.mean([ranking["rank"][truth.idxmin()] == 1 for ranking in rankings]),
        "diagonal_dropped": np.mean([ranking["rank"]["diagonal"] > 1 for ranking in rankings]),
        "tied": np.mean([(ranking["rank"] == 1).sum() for ranking in rankings]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the first file")
    parser.add_argument("--only", default="", help="sources whose description has this word")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.files)
    for source in SOURCES:
        name = f"{source.law} {source.values} {source.rows} x {source.dim}"
        if arguments.only not in name:
            continue
        rankings, truths = rankings_of(source, seeds), source.true_losses(2000)
        for loss, truth in truths.items():
            found = (f"{rate} {value:.2f}" for rate, value in rates(rankings, truth).items())
            print(f"{name:33}{loss:18}", *found, sep="  ", flush=True)


if __name__ == "__main__":
    main()
