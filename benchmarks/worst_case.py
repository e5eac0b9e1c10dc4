"""The time that `sensitivity` and `worst_rows` take on one core, and the error rates of `influence`.

python -m benchmarks.worst_case [speed] [influence] [sharpness]
"""

import sys
from time import perf_counter

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from covstab.measures.bounds import lipschitz, moment_constant
from covstab.models.populations import LocationScale
from tests.measures.worst.cases import GLASSO, ar1, estimator_of, statistic_of
from tests.measures.worst.test_influence import chain_rows, influence, plant
from tests.measures.worst.test_rows import aim
from tests.measures.worst.test_sensitivity import sensitivity

RANK = {"kind": "mtp2", "scatter": "rank"}


def seconds(function, *arguments):
    start = perf_counter()
    function(*arguments)
    return perf_counter() - start


def speed():
    """For the precision of AR(1) rows with 0.7, at which MTP2 has a kink. The rank scatter has n = 1000."""
    aim(ar1(3), RANK, n=50)  # Loads the kernels.
    print(f"{'dim':>4} {'estimator':<24} {'sensitivity':>12} {'worst_rows':>12}")
    for dim in (100, 500):
        for entry in ("sample", GLASSO, "mtp2", RANK):
            times = seconds(sensitivity, ar1(dim), entry, "precision"), seconds(aim, ar1(dim), entry)
            print(
                f"{dim:>4} {estimator_of(entry).label:<24} {times[0]:10.2f} s {times[1]:10.2f} s", flush=True
            )


def influence_rates(files=100):
    """Shares of files: where planted rows are exactly the first, and are all said to mask each other, and
    where some rows are said to do so though none was planted."""
    for count, dim in (60, 5), (400, 10), (120, 30):
        for df in None, 4:
            outcomes = []
            for seed in range(files):
                generator, rows = np.random.default_rng([seed, 1]), chain_rows(count, dim, seed)
                if df:
                    rows /= np.sqrt(generator.chisquare(df, (count, 1)) / (df - 2))
                by_chance = any(each.masked_by for each in influence("sample", rows))
                planted = set(generator.choice(count, count // 20, replace=False))
                listed = influence("sample", plant(rows, list(planted)))
                leads = {each.row for each in listed[: len(planted)]} == planted
                outcomes.append(
                    (leads, planted <= {each.row for each in listed if each.masked_by}, by_chance)
                )
            shares = "lead {:.0%}, unmasked {:.0%}, by chance {:.0%}".format(*np.mean(outcomes, axis=0))
            print(f"{count} x {dim}, {f't with {df} df' if df else 'normal'}: {shares}", flush=True)


def sharpness(dim=30):
    """The proved constant beside the sensitivity."""
    chain = ar1(dim)
    far = LocationScale(np.full(dim, 10.0), chain.covariance)
    statistics = "covariance", "mean_covariance", "eigenvalues", "spectral_gap", "portfolio_value"
    cases = [(chain, False, "sample", name) for name in statistics]
    cases += [(chain, True, "sample", "covariance"), (far, True, "sample", "covariance")]
    cases += [(chain, False, GLASSO | {"lam": lam}, "precision") for lam in (0.01, 0.1, 1)]
    for population, center, entry, name in cases:
        rows = stats.multivariate_normal(population.mean, population.covariance, seed=0).rvs(100_000)
        estimator, statistic = estimator_of(entry), statistic_of(name)
        mean_norm = np.linalg.norm(rows, axis=1).mean()
        proved = lipschitz(estimator, statistic, dim) * moment_constant(statistic, center, mean_norm)
        found = sensitivity(population, entry, name, center)
        print(f"{estimator.label} {name}, {center=}, mean {population.mean[0]}: {proved:.4g} and {found:.4g}")


if __name__ == "__main__":
    parts = {"speed": speed, "influence": influence_rates, "sharpness": sharpness}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
