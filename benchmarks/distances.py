"""Transport distances and portfolios against POT, HiGHS and CVXPY on one core, and the standard errors.

python -m benchmarks.distances [speed] [support] [portfolio] [errors]
"""

import sys
from functools import partial
from timeit import repeat

import numpy as np
import ot
from threadpoolctl import threadpool_limits

from covstab.distances import assign, euclidean_costs, fortet_mourier, fortet_mourier_costs, wasserstein
from covstab.solvers.portfolio import markowitz_stack
from tests.distances.references import support_by_highs
from tests.distances.test_assignment import PERTURBATIONS, standard_error_ratio
from tests.solvers.test_portfolio import value_by_cvxpy


def seconds(function, *arguments, runs=3):
    return min(repeat(partial(function, *arguments), number=1, repeat=runs))


def report(case, ours, peer, theirs):
    print(f"{case:<54} {1e3 * ours:9.3f} ms   {peer:<8} {1e3 * theirs:9.3f} ms   ratio {ours / theirs:.3g}")


def clouds(n, dim, scale=1.3, shift=0.2):
    x, y = np.random.default_rng(0).normal(size=(2, n, dim))
    return x, scale * y + shift


def pot_w1(x, y):
    return ot.emd2([], [], ot.dist(x, y, "euclidean"), numItermax=10**9)


def speed():
    for dim, scale, shift in [(10, 1, 0), (10, 1.3, 0.2), (10, 1, 1), (2, 1.3, 0.2), (200, 1.3, 0.2)]:
        x, y = clouds(1000, dim, scale, shift)
        peer, case = seconds(pot_w1, x, y), f"1000 x {dim}, scale {scale}, shift {shift}"
        report(f"wasserstein, {case}", seconds(wasserstein, x, y), "POT W1", peer)
        report(f"exact order 2, {case}", seconds(fortet_mourier, x, y), "POT W1", peer)
        if dim == 10:
            report(f"exact order 3, {case}", seconds(fortet_mourier, x, y, 3), "POT W1", peer)
    for dim in (10, 1000, 100_000):
        x, noise = clouds(128, dim)
        y = x + 1e-3 * noise
        product = seconds(np.matmul, x, y.T)
        report(f"euclidean_costs, 128 x {dim}", seconds(euclidean_costs, x, y), "x @ y.T", product)
        report(
            f"fortet_mourier_costs, 128 x {dim}", seconds(fortet_mourier_costs, x, y, 2), "x @ y.T", product
        )
    for dim, size in [(10, 0.05), (2, 0.05), (2, 1)]:
        x, noise = clouds(128, dim)
        costs = euclidean_costs(x, x + size * noise)
        report(
            f"assign, 128 x {dim}, noise {size}",
            seconds(assign, costs),
            "POT",
            seconds(ot.emd2, [], [], costs),
        )


def support():
    x, y = clouds(300, 10)
    ours, theirs = seconds(fortet_mourier, x, y, 2, "support"), seconds(support_by_highs, x, y, 2, runs=1)
    report("support, 300 x 10", ours, "HiGHS", theirs)


def portfolio():
    rng = np.random.default_rng(0)
    for dim, n, count, market in [(5, 100, 2000, 1), (50, 200, 100, 1), (450, 250, 4, 1), (450, 1000, 2, 0)]:
        returns = rng.normal(size=(count, n, dim))
        returns += market * rng.normal(size=(count, n, 1)) * rng.uniform(0.3, 1.5, dim)
        means = rng.normal(size=(count, dim))
        means -= means.mean(axis=1, keepdims=True)
        covariances = returns.mT @ returns / n
        report(
            f"markowitz_stack, {dim} assets, {n} rows, market {market}",
            seconds(markowitz_stack, means, covariances, 0.0) / count,
            "CVXPY",
            seconds(value_by_cvxpy, means[0], covariances[0], 0.0),
        )


def errors(sizes=((50, 2), (256, 2), (128, 5), (50, 100), (128, 1000)), seeds=300):
    print("standard error / spread:", ", ".join(PERTURBATIONS))
    for n, dim in sizes:
        for order in (1, 2):
            ratios = [
                # At order 1 a shift has the same distance in every sample.
                np.nan
                if (name, order) == ("shift", 1)
                else standard_error_ratio(perturb, n, dim, order, seeds)
                for name, perturb in PERTURBATIONS.items()
            ]
            print(f"n {n:3}, dim {dim:4}, order {order}:", *(f"{ratio:5.2f}" for ratio in ratios))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, support, portfolio, errors)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
