import numpy as np
import pandas as pd
import pytest
import sklearn.covariance
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from covstab.errors import InputError, NoSolutionError
from covstab.sklearn import MTP2, GraphicalLasso
from covstab.solvers import mtp2

RNG = np.random.default_rng(0)
ROWS = RNG.standard_normal((80, 6)) + RNG.standard_normal((80, 1)) + 0.5
S = np.cov(ROWS, rowvar=False, bias=True)


@parametrize_with_checks([GraphicalLasso(), MTP2()])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", [{}, {"assume_centered": True}, {"covariance": "precomputed"}])
def test_stands_in_for_scikit_learns_class(options):
    X = S if "covariance" in options else ROWS
    theirs = sklearn.covariance.GraphicalLasso(0.2, tol=1e-9, enet_tol=1e-12, **options).fit(X)
    ours = GraphicalLasso(**theirs.get_params()).fit(X)
    assert ours.get_params() == theirs.get_params()
    assert set(vars(theirs)) <= set(vars(ours))
    for name in ("location_", "covariance_", "precision_"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-7)
    assert ours.costs_[-1] == pytest.approx(theirs.costs_[-1], abs=1e-7)
    assert ours.score(ROWS) == pytest.approx(theirs.score(ROWS))
    assert ours.mahalanobis(ROWS) == pytest.approx(theirs.mahalanobis(ROWS))
    assert ours.error_norm(np.eye(6)) == pytest.approx(theirs.error_norm(np.eye(6)))


def test_mtp2_is_the_function():
    assert MTP2(0.05).fit(ROWS).precision_ == pytest.approx(mtp2(S, 0.05).precision, abs=1e-6)


def test_grid_search_rejects_a_penalty_that_removes_real_edges():
    assert GridSearchCV(GraphicalLasso(), {"alpha": [0.05, 5]}).fit(ROWS).best_params_ == {"alpha": 0.05}


@pytest.mark.parametrize("estimator", [GraphicalLasso(), MTP2()])
def test_a_constant_column_is_named(estimator):
    with pytest.raises(NoSolutionError, match="constant column flat"):
        estimator.fit(pd.DataFrame(ROWS, columns=list("abcdef")).assign(flat=0.1))


def test_an_unknown_kind_of_input_is_refused():
    with pytest.raises(InputError, match="precomputed"):
        MTP2(covariance="given").fit(S)


@pytest.mark.parametrize("tol", [0.1, 1.0])
def test_a_loose_tolerance_is_met(tol):
    loose, exact = GraphicalLasso(tol=tol).fit(ROWS), GraphicalLasso().fit(ROWS)
    assert np.linalg.norm(loose.precision_ - exact.precision_) <= tol * np.linalg.norm(exact.precision_)


def test_named_matrices_are_matched_by_name():
    names, other = list("abcdef"), list("fbadce")
    alpha = 0.03 * np.add.outer(range(6), range(6))
    expected = GraphicalLasso(alpha).fit(ROWS)
    named_alpha, named = (pd.DataFrame(matrix, names, names) for matrix in (alpha, S))
    model = GraphicalLasso(named_alpha.loc[other, other], covariance="precomputed").fit(named.loc[other])
    assert model.precision_ == pytest.approx(expected.precision_, abs=1e-6)
    assert model.error_norm(named.loc[other, other]) == pytest.approx(expected.error_norm(S), rel=1e-4)
    with pytest.raises(ValueError, match="feature names"):
        model.score(pd.DataFrame(ROWS, columns=other))
