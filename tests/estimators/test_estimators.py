from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.covariance import OAS, LedoitWolf, graphical_lasso

import covstab
from covstab.estimators import AnyEstimator
from covstab.estimators.observed import Observed
from covstab.estimators.robust import rank_scatter
from covstab.matrices import unit_diagonal
from covstab.models.sample import Moments, Sample
from tests.estimators.fitting import fit as fit_rows
from tests.examples import NAMES, build, examples, kind_of

MIXING = np.triu(np.ones((4, 4))) * [1, 2, 0.5, 1]
ROWS = np.random.default_rng(0).standard_normal((3, 25, 4)) @ MIXING + 1
WITH_LIMITS = [
    *examples(AnyEstimator),
    {"kind": "mtp2", "scatter": "rank", "standardize": True, "lam": 0.05},
    {"kind": "glasso", "lam": "ebic"},
    {"kind": "thresholded_mtp2", "lam": "cv", "threshold": 0.1},
]
ALL = [
    *WITH_LIMITS,
    *examples(AnyEstimator, half_life=10),
    *examples(AnyEstimator, scatter="rank", half_life=10),
    *examples(AnyEstimator, scatter="polychoric"),
    {"kind": "glasso", "lam": "cv", "scatter": "rank", "half_life": 10},
]


def fit(entry, rows=ROWS, center=True):
    return fit_rows(entry, rows, center)


@pytest.mark.parametrize("entry", ALL, ids=kind_of)
def test_every_estimator_returns_a_matrix_with_its_inverse_whatever_the_stack(entry):
    estimate = fit(entry)
    assert not estimate.precision_failures
    assert np.allclose(estimate.covariance @ estimate.precision, np.eye(4))
    assert np.allclose(estimate.log_det, np.linalg.slogdet(estimate.precision)[1])
    assert np.array_equal(fit(entry, ROWS[1:2]).precision[0], estimate.precision[1])


@pytest.mark.parametrize("entry", WITH_LIMITS, ids=kind_of)
def test_every_estimator_tends_to_its_limit(entry):
    rows = np.random.default_rng(1).standard_normal((1, 200_000, 4)) @ MIXING
    population = Observed(
        Moments(np.zeros((1, 4)), (MIXING.T @ MIXING)[None]), Sample(rows), np.inf, True, NAMES
    )
    limit = build(AnyEstimator, entry).limit(population)
    assert np.allclose(fit(entry, rows).covariance, limit.covariance, rtol=0.02, atol=0.02)


@pytest.mark.parametrize("entry", ALL, ids=kind_of)
def test_a_replicate_with_no_estimate_fails_alone(entry):
    rows = ROWS.copy()
    rows[1] = 3.0
    estimate = fit(entry, rows)
    assert set(estimate.precision_failures) <= {1}
    assert np.isfinite(estimate.precision).all()
    assert np.array_equal(estimate.precision[2], fit(entry).precision[2])


@pytest.mark.parametrize(("kind", "peer"), [("ledoit_wolf", LedoitWolf), ("oas", OAS)])
@pytest.mark.parametrize("center", [True, False])
def test_shrinkage_matches_scikit_learn(kind, peer, center):
    expected = [peer(assume_centered=not center).fit(rows).covariance_ for rows in ROWS]
    assert np.allclose(fit(kind, center=center).covariance, expected, rtol=1e-10)


def test_standardised_glasso_matches_scikit_learn_on_the_correlations():
    _, expected = graphical_lasso(np.corrcoef(ROWS[0].T), 0.2, tol=1e-10, enet_tol=1e-12)
    estimate = fit({"kind": "glasso", "lam": 0.2, "standardize": True, "penalize_diagonal": False})
    sd = ROWS[0].std(axis=0)
    assert np.allclose(estimate.precision[0], expected / np.outer(sd, sd), atol=1e-5)


def test_the_bayes_rule_is_the_formula_of_the_proof():
    n, dim, df = 25, 4, 5
    expected = np.sqrt((df + n) * (df + n - dim - 1)) * np.linalg.inv(df * np.eye(dim) + ROWS[0].T @ ROWS[0])
    assert np.allclose(fit("bayes", center=False).precision[0], expected)


def test_thresholding_removes_exactly_the_weak_edges():
    full, cut = fit("mtp2"), fit({"kind": "thresholded_mtp2", "threshold": 0.3})
    assert np.array_equal(cut.edges, full.partial_correlations >= 0.3)
    assert 0 < cut.edges.sum() < full.edges.sum()


def test_equal_weight_predicts_the_risk_of_equal_weights():
    portfolio = covstab.markowitz(None, fit("equal_weight").covariance[0])
    assert np.allclose(portfolio.weights, 0.25)
    assert 2 * portfolio.value == pytest.approx(ROWS[0].mean(axis=1).var())


def test_the_rank_scatter_uses_spearman_with_ties():
    rows = np.random.default_rng(2).integers(5, size=(1, 200, 4)).cumsum(axis=2).astype(float)
    scatter = rank_scatter(rows)[0]
    sd = np.sqrt(np.diag(scatter))
    assert np.allclose(scatter / np.outer(sd, sd), 2 * np.sin(np.pi / 6 * spearmanr(rows[0]).statistic))


def test_the_rank_scatter_resists_bad_cells_and_stays_semidefinite():
    generator = np.random.default_rng(3)
    rows = generator.standard_normal((1, 5000, 4)) @ MIXING
    spoiled = np.where(generator.random(rows.shape) < 0.01, 1e6, rows)
    assert np.allclose(rank_scatter(spoiled)[0], MIXING.T @ MIXING, rtol=0.15)
    assert np.linalg.eigvalsh(rank_scatter(generator.standard_normal((1, 5, 30))))[0, 0] > -1e-12


def test_the_rank_scatter_keeps_the_variance_of_a_stale_price():
    stale = covstab.read_table(Path(__file__).parents[1] / "hard_inputs/stale_prices.csv").to_numpy()
    # A few tiny moves among the zeros must not set the scale either.
    sparse = np.r_[np.zeros(79), 1e-6, -1e-6, -1e-6, 1e-6, np.linspace(-1, 1, 17)][:, None]
    for rows in stale, sparse:
        assert np.allclose(np.diag(rank_scatter(rows[None])[0]), rows.var(axis=0), rtol=0.15)


@pytest.mark.parametrize("center", [True, False])
def test_the_estimators_that_skip_the_scatter_agree_with_it(center):
    scatter, off = fit("sample", center=center).covariance, ~np.eye(4, dtype=bool)
    assert np.allclose(fit("diagonal", center=center).covariance, scatter * ~off)
    equal = fit("equal_weight", center=center).covariance
    assert np.allclose(equal[:, off].T, scatter[:, off].mean(axis=1))
    assert np.allclose(equal[:, ~off].T, scatter[:, ~off].mean(axis=1))


def test_a_wide_rank_scatter_is_the_positive_part_that_all_eigenvalues_give():
    generator = np.random.default_rng(4)
    rows = generator.standard_normal((30, 3)) @ generator.standard_normal((3, 240))
    rows += generator.standard_normal(rows.shape)
    values, vectors = np.linalg.eigh(2 * np.sin(np.pi / 6 * spearmanr(rows).statistic))
    expected = unit_diagonal(vectors * values.clip(0) @ vectors.T)
    assert np.abs(unit_diagonal(rank_scatter(rows[None])[0]) - expected).max() < 1e-3  # As the manual says.


@pytest.mark.parametrize("entry", ALL, ids=kind_of)
def test_an_estimator_that_needs_no_rows_fits_a_scatter_alone(entry):
    estimator, sample = build(AnyEstimator, entry), Sample(ROWS)
    moments_alone = Observed(Moments(sample.mean, sample.covariance), None, 25, True, NAMES)
    if estimator.needs_rows:
        with pytest.raises(covstab.NoSolutionError, match="needs rows"):
            estimator.fit(moments_alone)
    else:
        assert np.allclose(estimator.fit(moments_alone).covariance, fit(entry).covariance)
