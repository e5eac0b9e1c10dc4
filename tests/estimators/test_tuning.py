import numpy as np
import pytest
from sklearn.covariance import GraphicalLassoCV
from sklearn.model_selection import KFold

import covstab
from covstab.estimators import AnyEstimator
from covstab.models.streams import Streams
from covstab.spec.spec import load_spec
from tests.estimators.fitting import ar1, draw, fit, observe
from tests.examples import build, spec

EBIC, CV = {"kind": "glasso", "lam": "ebic"}, {"kind": "glasso", "lam": "cv"}


def largest(matrix):
    return np.abs(np.triu(matrix, 1)).max()


def least_ebic(rows, solve):
    """Every value of qgraph's grid is fitted from cold."""
    (n, dim), correlation = rows.shape, np.corrcoef(rows.T)
    grid, scores = largest(correlation) * np.logspace(0, -2, 100), []
    for lam in grid:
        precision = solve(correlation, lam).precision
        edges = np.count_nonzero(np.triu(precision, 1))
        misfit = np.trace(correlation @ precision) - np.linalg.slogdet(precision)[1]
        scores.append(n * misfit + edges * (np.log(n) + 2 * np.log(dim)))
    return grid[np.argmin(scores)]


@pytest.mark.parametrize(
    ("covariance", "n"),
    [(ar1(12), 150), (ar1(40, 0.85), 35), (np.eye(10), 50), (0.2 * np.eye(30) + 0.8, 100)],
    ids=["chain", "wide", "empty", "rises before it falls"],
)
def test_ebic_is_least_on_the_whole_grid_whatever_the_units(covariance, n):
    samples = draw(covariance, 3, n) * np.logspace(-3, 3, len(covariance))
    expected = [
        least_ebic(rows, lambda S, lam: covstab.glasso(S, lam, penalize_diagonal=False)) for rows in samples
    ]
    assert np.allclose(fit(EBIC, samples).details["lam"], expected)


def test_ebic_for_mtp2():
    rows = draw(ar1(12), 80)
    expected = least_ebic(rows, lambda S, lam: covstab.mtp2(S, lam=lam))
    assert fit({"kind": "mtp2", "lam": "ebic"}, rows).details["lam"] == pytest.approx([expected])


@pytest.mark.parametrize("n", [43, 200])
def test_cv_agrees_with_scikit_learn_on_one_grid_and_folds(n):
    rows = draw(ar1(6), n, seed=n) * np.linspace(1, 2, 6)
    grid = largest(np.cov(rows.T, bias=True)) * np.logspace(0, -2, 21)
    peer = GraphicalLassoCV(alphas=list(grid), cv=KFold(5), tol=1e-7, enet_tol=1e-9).fit(rows)
    estimate = fit(CV | {"standardize": False}, rows, ordered=True)
    assert grid[-1] < peer.alpha_ < grid[0]
    assert estimate.details["lam"] == pytest.approx([peer.alpha_])
    assert np.allclose(estimate.precision[0], peer.precision_, atol=1e-4)


@pytest.mark.parametrize("entry", [EBIC, CV], ids=str)
def test_the_grid_reaches_the_empty_graph_and_extends_itself(entry):
    assert np.median(fit(entry, draw(np.eye(6), 21, 100)).edges.sum(axis=1)) == 0
    rows = draw(0.001 * np.eye(3) + 1, 3000)
    assert fit(entry, rows).details["lam"] < 0.005 * largest(np.corrcoef(rows.T))


def test_ebic_does_not_follow_an_unbounded_likelihood():
    rows = draw(ar1(4), 500)
    rows = np.hstack([rows, rows[:, :1]])
    assert fit(EBIC, rows).details["lam"] >= 0.0099


@pytest.mark.parametrize("entry", [EBIC, CV, {"kind": "mtp2", "lam": "cv"}], ids=str)
def test_the_fit_is_that_at_the_chosen_value(entry):
    samples = draw(ar1(7), 3, 40) * np.arange(1, 8)
    tuned = fit(entry, samples)
    for rows, lam, precision in zip(samples, tuned.details["lam"], tuned.precision, strict=True):
        free = {"penalize_diagonal": False} if entry["kind"] == "glasso" else {}
        fixed = fit(entry | {"lam": float(lam), "standardize": True} | free, rows)
        assert np.allclose(fixed.precision[0], precision, atol=1e-5)


def test_cv_on_a_robust_scatter_is_not_led_by_bad_cells_in_the_held_out_rows():
    samples = draw(ar1(10), 10, 150)
    spoiled = np.where(np.random.default_rng(1).random(samples.shape) < 0.02, 1e3, samples)
    clean, moved = (fit(CV | {"scatter": "rank"}, rows).details["lam"] for rows in (samples, spoiled))
    assert 0.7 < np.median(moved / clean) < 1.6


def test_cv_survives_columns_that_vary_in_one_row():
    rows = np.hstack([draw(ar1(4), 50), np.eye(50)[:, ::10]])
    assert fit(CV, rows, ordered=True).edges[0, 0]


@pytest.mark.parametrize("entry", [EBIC, CV], ids=str)
def test_tiny_samples(entry):
    assert "at least 4 rows" in fit(entry, draw(ar1(3), 3)).failures[0]
    assert not fit(entry, draw(ar1(3), 4)).failures
    rows = draw(ar1(1), 9)
    assert fit(entry, rows).covariance.item() == pytest.approx(rows.var())


def test_folds_are_runs_for_ordered_rows_and_else_each_replicate_s_own():
    rows = np.tile(np.arange(11.0)[:, None], (2, 1, 1))

    def held_out(**options):
        folds = list(observe(rows, **options).folds(3))
        for fitted, own in folds:
            assert np.array_equal(np.sort(np.hstack([fitted.rows, own.rows]), axis=1), rows)
        return np.hstack([own.rows[..., 0] for _, own in folds])

    assert np.array_equal(held_out(ordered=True), rows[..., 0])
    first, second = held_out(streams=Streams("study", range(2)))
    assert not np.array_equal(first, second)
    assert np.array_equal(held_out(streams=Streams("study", range(1, 3)))[0], second)


def test_defaults_follow_each_value_of_a_mixed_sweep_and_given_ones_are_kept():
    def described(**fields):
        variants = build(AnyEstimator, {"kind": "glasso", "lam": [0.1, "ebic"], **fields}).variants()
        return [(each.label, each.standardized, each.penalizes_diagonal) for each in variants]

    assert described() == [("glasso(lam=0.1)", False, True), ('glasso(lam="ebic")', True, False)]
    assert described(standardize=False, penalize_diagonal=True) == [
        ("glasso(lam=0.1)", False, True),
        ('glasso(lam="ebic", standardize=false, penalize_diagonal=true)', False, True),
    ]
    with pytest.raises(covstab.SpecError, match=r"estimators\[0\].lam: must be 'ebic' or 'cv'"):
        load_spec(spec(estimators=[{"kind": "glasso", "lam": "bic"}]))


def test_a_study_lists_the_chosen_values_whatever_its_tasks():
    study = spec(estimators=[{"kind": "glasso", "lam": [0.1, "ebic", "cv"]}])
    whole, cut = covstab.run(study), covstab.run(study | {"block_size": 3})
    assert list(whole.tuning.estimator) == ['glasso(lam="ebic")', 'glasso(lam="cv")']
    assert whole.tuning.equals(cut.tuning)
    assert whole.risk.equals(cut.risk)
