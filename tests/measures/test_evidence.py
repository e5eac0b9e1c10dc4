import numpy as np
import pytest
from scipy import stats

from benchmarks.networks.rates import rates
from benchmarks.networks.sources import files
from covstab.measures.evidence import EdgeTest, Evidence, clearly_negative_edges


def one_file(kind="Gaussian", graph="chain", dim=6, n=400):
    return next(files(kind, graph, dim, n, 1, seed=1))[0]


def test_with_no_inflation_it_is_the_textbook_test():
    rows = one_file(dim=2, n=30)
    known = stats.pearsonr(*rows.T)
    evidence = Evidence(2, 30, np.array([known.statistic]), np.array([0]), np.ones(1))
    assert evidence.p_values[0] == pytest.approx(known.pvalue)
    assert np.ravel(evidence.interval) == pytest.approx(known.confidence_interval())


def test_partial_correlations_are_those_of_the_residuals_of_normal_scores():
    rows = one_file()
    scores = stats.norm.ppf(stats.rankdata(rows, axis=0) / 401)
    residuals = scores[:, :2] - scores[:, 2:] @ np.linalg.lstsq(scores[:, 2:], scores[:, :2])[0]
    assert EdgeTest(rows).evidence.partial_correlations[0] == pytest.approx(np.corrcoef(residuals.T)[0, 1])


def test_q_values_are_benjamini_and_hochbergs_and_trust_is_bonferronis():
    evidence = EdgeTest(one_file(graph="random", dim=15, n=200)).evidence
    assert evidence.q_values == pytest.approx(stats.false_discovery_control(evidence.p_values))
    assert np.array_equal(evidence.trusted, evidence.p_values <= 0.05 / 105)
    assert np.array_equal(evidence.discovered, evidence.q_values <= 0.05)
    assert 0 < evidence.trusted.sum() < evidence.discovered.sum()


@pytest.mark.parametrize("n", [25, 200])
@pytest.mark.parametrize("kind", ["Gaussian", "5-point", "Mixed"])
def test_no_increasing_map_or_order_of_the_columns_changes_it(kind, n):
    rows, order = one_file(kind, dim=15, n=n), np.random.default_rng(0).permutation(15)
    before, after = np.zeros((2, 15, 15))
    before[np.triu_indices(15, 1)] = EdgeTest(rows).evidence.p_values
    after[np.triu_indices(15, 1)] = EdgeTest(rows[:, order] ** 3).evidence.p_values
    assert after + after.T == pytest.approx((before + before.T)[np.ix_(order, order)], abs=1e-4)


@pytest.mark.parametrize(
    "case",
    [
        ("Gaussian", "random", 20, 300),
        ("t, 4 df", "random", 20, 300),
        ("Lognormal", "random", 20, 300),
        ("AR(0.7)", "empty", 20, 300),
        ("5-point", "strong chain", 10, 1000),
        ("Mixed", "strong chain", 10, 1000),
        ("Counts", "strong chain", 8, 1500),
        ("Gaussian", "empty", 70, 60),
        ("Gaussian", "strong chain", 70, 60),
    ],
)
def test_false_edges_are_rare_and_intervals_cover(case):
    found = rates(*case, count=100)
    assert found["false edge"] <= 0.1
    assert min(found["covered"], found.get("edges covered", 1), found["strengths covered"]) >= 0.9
    assert found.get("found", 1) > 0.1


def test_on_gaussian_rows_it_finds_as_much_as_plain_bonferroni():
    found = rates("Gaussian", "random", 20, 300, count=100)
    assert found["found"] >= found["plain: found"] - 0.03


@pytest.mark.parametrize("kind", ["t, 4 df", "AR(0.7)", "5-point", "Mixed"])
def test_effective_rows_give_the_real_spread_of_each_partial_correlation(kind):
    tests = [EdgeTest(rows).evidence for rows, _ in files(kind, "strong chain", 4, 1500, 300, seed=2)]
    errors = np.array([np.arctanh(each.partial_correlations) for each in tests])
    errors -= errors.mean(axis=0)
    standard = errors * np.sqrt([each.effective_rows - 3 for each in tests])
    assert standard.std(axis=0) == pytest.approx(1, abs=0.15)


def test_tables_with_no_discordant_rows_make_no_false_edge():
    assert rates("Lopsided", "strong chain", 12, 400, count=60)["false edge"] <= 0.05


def test_sorting_the_rows_by_their_total_loses_no_edge():
    rows = one_file(graph="strong chain", dim=10, n=300)
    evidence = EdgeTest(rows[rows.sum(axis=1).argsort()]).evidence
    assert evidence.trusted.sum() == 9 and not evidence.dependent_rows


def test_two_columns_that_share_their_volatility_are_not_joined():
    generator, z_scores = np.random.default_rng(0), []
    for _ in range(200):
        rows = generator.standard_normal((1000, 10))
        rows[:, :2] *= np.exp(generator.standard_normal((1000, 1)))
        z_scores.append(stats.norm.isf(EdgeTest(rows).evidence.p_values[0] / 2))
    assert np.mean(np.square(z_scores)) < 1.3  # The typical pair's inflation would give 1.9.


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n", [1, 2, 3, 4, 5, 7, 12, 40])
@pytest.mark.parametrize("whole", [False, True])
def test_tiny_constant_and_repeated_columns_give_valid_answers(n, whole):
    for seed in range(10):
        generator = np.random.default_rng(seed)
        rows = generator.standard_normal((n, generator.integers(2, 8)))
        rows = rows.round() if whole else rows
        extras = [[], [np.ones(n)], [rows[:, 0]]][seed % 3]
        evidence = EdgeTest(np.column_stack([rows, *extras])).evidence
        low, high = evidence.interval
        assert ((evidence.p_values >= 0) & (evidence.p_values <= evidence.q_values + 1e-15)).all()
        assert ((low >= -1) & (low <= high) & (high <= 1) & (evidence.q_values <= 1)).all()
        assert not (evidence.trusted & (low < 0) & (high > 0)).any()


def test_clearly_negative_edges_are_named():
    rows = one_file(dim=4) * [1, 1, -1, -1]
    assert [edge[:2] for edge in clearly_negative_edges(rows, "abcd")] == [("b", "c")]
    assert clearly_negative_edges(rows[:, :1], "a") == []
