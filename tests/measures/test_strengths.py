import numpy as np
import pytest
from scipy.stats import spearmanr

from benchmarks.networks.sources import files
from covstab.measures.evidence import EdgeTest, Evidence
from covstab.measures.strengths import least_agreement, order_agreement, strength_interval, strengths


def test_a_strength_sums_the_sizes_of_the_discovered_edges():
    evidence = Evidence(3, 1000, np.array([0.5, -0.3, 0.01]), np.ones(3, dtype=int), np.ones(3))
    assert strengths(evidence) == pytest.approx([0.8, 0.5, 0.3])


@pytest.mark.parametrize("partials", [(0.3, 0.3, 0.3), (-0.45, -0.45, -0.45), (0.5, 0.08, 0.08)])
def test_intervals_cover_where_every_pair_is_an_edge(partials):
    a, b, c = partials
    generator, precision = np.random.default_rng(0), -np.array([[-1, a, b], [a, -1, c], [b, c, -1]])
    truth, covered = np.abs(precision).sum(axis=1) - 1, []
    for _ in range(300):
        rows = generator.multivariate_normal(np.zeros(3), np.linalg.inv(precision), 500)
        low, high = strength_interval(EdgeTest(rows).evidence)
        covered.append((low <= truth) & (truth <= high))
    assert np.mean(covered, axis=0).min() >= 0.9
    assert (high - low).max() < 0.45


def test_agreement_is_spearmans_with_the_test_of_the_kept_rows():
    rows, _ = next(files("Gaussian", "random", 20, 4000, 1, seed=0))
    test = EdgeTest(rows)
    kept = rows[np.random.default_rng(5).choice(4000, 2000, replace=False)]
    expected = spearmanr(strengths(test.evidence), strengths(EdgeTest(kept).evidence)).statistic
    assert order_agreement(test, 2000, [np.random.default_rng(5)]) == pytest.approx([expected], abs=0.01)
    assert order_agreement(test, 3, [np.random.default_rng(5)]) == [0]


def test_the_bound_from_one_draw_holds_for_the_others():
    test = EdgeTest(next(files("Gaussian", "random", 100, 800, 1, seed=0))[0])
    correlations = order_agreement(test, 600, map(np.random.default_rng, range(60)))
    bounds = np.array([least_agreement(correlations[[draw]], 100) for draw in range(60)])
    assert np.mean(correlations[:, None] >= bounds) >= 0.95
    assert least_agreement(correlations, 100) == np.sort(correlations)[2]
