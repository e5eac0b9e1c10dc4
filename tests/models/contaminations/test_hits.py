"""Drawing given a hit: its law, and studies of rare contaminations against closed forms."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import covstab
from covstab.models.contaminations.hits import Hits, chance_of_any
from covstab.models.streams import Streams
from tests.examples import spec

LEVELS = st.floats(1e-300, 1)


@pytest.mark.parametrize("level", [1e-9, 0.05, 0.6])
@pytest.mark.parametrize("in_each_row", [False, True])
def test_hits_are_binomial_given_that_there_is_one(level, in_each_row):
    hits = Hits(Streams("test", range(20_000)), 2, 3, in_each_row=in_each_row).at(level)
    groups = hits.reshape(-1, 3 if in_each_row else 6)
    count = groups.shape[1]
    law = stats.binom(count, level)
    assert chance_of_any(level, count) == pytest.approx(law.sf(0), rel=1e-9, abs=0)
    shares = np.bincount(groups.sum(axis=1), minlength=count + 1) / len(groups)
    assert shares[0] == 0
    assert np.allclose(shares[1:], law.pmf(np.arange(1, count + 1)) / law.sf(0), atol=0.012)
    assert np.allclose(groups.mean(axis=0), level / law.sf(0), atol=0.012)


@given(LEVELS, LEVELS, st.integers(1, 40), st.integers(1, 5))
def test_a_higher_level_keeps_every_hit(first, second, n, width):
    hits = Hits(Streams("test", range(30)), n, width)
    low, high = hits.at(min(first, second)), hits.at(max(first, second))
    assert low.any(axis=(1, 2)).all()
    assert (low <= high).all()


N, SIZE = 20, 100


def run(contamination, dim=1, variance=1, **fields):
    model = {"kind": "normal", "dim": dim, "covariance": {"kind": "identity", "variance": variance}}
    study = spec(sample_sizes=N, center=False, models=[model], contaminations=[contamination], **fields)
    return covstab.run(study, workers=1)


def added_by_prices(level):
    return ((N - 2) * 2 * level * (1 - level) + 2 * level) * np.log(10) ** 2 / N


@pytest.mark.parametrize(
    ("contamination", "added"),
    [
        ({"kind": "outlier_rows", "size": SIZE}, lambda level: level * SIZE**2 * 1e-4),
        ({"kind": "outlier_cells", "size": SIZE}, lambda level: level * SIZE**2 * 1e-4),
        ({"kind": "mixture", "model": "normal"}, lambda level: level * (1 - 1e-4)),
        ({"kind": "bad_prices"}, added_by_prices),
    ],
    ids=["rows", "cells", "mixture", "prices"],
)
def test_a_rare_level_moves_a_variance_by_what_it_adds_and_is_as_precise(contamination, added):
    levels = {"levels": [1e-12, 1e-5, 0.02, 0.3]}
    result = run(contamination | levels, variance=1e-4, replications=2000, statistics=["covariance"])
    rows = result.stability.query("level > 0")
    assert (abs(rows.distance - added(rows.level)) < 4 * rows.se).all()
    assert (rows.se < 0.04 * rows.distance).all()


@pytest.mark.parametrize("kind", ["outlier_rows", "outlier_cells"])
def test_the_risk_at_a_rare_level_is_exact(kind):
    def exact(level):
        """With k outliers in a column, n times its variance is a noncentral chi-square."""
        hits = np.arange(1, 6)
        draws = stats.ncx2(N, hits * SIZE**2).rvs((20_000, len(hits)), random_state=0)
        inverse = np.r_[N / (N - 2), np.mean(N / draws, axis=0)] @ stats.binom.pmf(np.arange(6), N, level)
        return (1 + level * SIZE**2 + inverse) / 2 - 1

    contamination = {"kind": kind, "size": SIZE, "levels": [1e-5, 1e-3]}
    measures = {"estimators": ["diagonal"], "losses": ["symmetrized_stein"], "statistics": []}
    for row in run(contamination, dim=3, replications=2000, **measures).risk.query("level > 0").itertuples():
        assert abs(row.mean - exact(row.level)) < 4 * row.se < 0.05 * row.mean


def test_the_errors_of_rare_levels_match_the_spread_over_seeds():
    contamination = {"kind": "outlier_rows", "size": 30, "levels": [1e-5, 0.01]}
    measures = {"losses": ["symmetrized_stein"], "statistics": ["covariance", "top_eigenvalue"]}
    results = [run(contamination, dim=3, replications=100, seed=seed, **measures) for seed in range(80)]
    for table, keys, value in ("risk", "level", "mean"), ("stability", ["level", "statistic"], "distance"):
        groups = pd.concat(result.table(table) for result in results).query("level > 0").groupby(keys)
        ratios = groups["se"].mean() / groups[value].std()
        assert ratios.between(0.75, 1.25).all(), ratios
