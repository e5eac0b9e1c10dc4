import json
from functools import partial
from typing import Literal

import numpy as np
import pytest
from sklearn.covariance import EmpiricalCovariance, GraphicalLasso, LedoitWolf, graphical_lasso, ledoit_wolf
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV

import covstab
from covstab.component import Positive, Sweep
from covstab.estimators.base import Estimator
from covstab.estimators.estimate import Estimate
from tests.examples import spec

EXACT = {"tol": 1e-9, "enet_tol": 1e-11}
FREE_DIAGONAL = {"kind": "glasso", "lam": 0.2, "penalize_diagonal": False, "name": "ours"}


def plain(rows):
    return np.cov(rows.T, bias=True)


class Ridge(Estimator):
    kind: Literal["ridge"]
    amount: Sweep[Positive] = [0.1]  # noqa: RUF012

    def fit(self, observed):
        observed.scatter[:] += self.amount[0] * np.eye(observed.dim)
        observed.rows[:] = 0
        return Estimate(observed.mean, observed.scatter, observed.names)


class Halved:
    """It has `fit` and nothing else of scikit-learn's."""

    random_state = None

    def fit(self, rows):
        assert not hasattr(self, "covariance_")
        self.covariance_ = plain(np.random.default_rng(self.random_state).permutation(rows)[:15])


def means(*estimators, **fields):
    risk = covstab.run(spec(estimators=estimators, **fields), workers=1).risk
    return risk.pivot(index="loss", columns="estimator", values="mean")


def test_functions_and_objects_score_as_the_built_in_estimators_that_they_equal():
    search = GridSearchCV(LedoitWolf(), {"block_size": [9]}, cv=2)
    like_wolf = LedoitWolf(), ledoit_wolf, {"function": search, "name": "search"}
    found = means("sample", "ledoit_wolf", plain, *like_wolf, replications=4)
    assert np.allclose(found["plain"], found["sample"])
    for label in "LedoitWolf", "ledoit_wolf #2", "search":
        assert np.allclose(found[label], found["ledoit_wolf"])


@pytest.mark.parametrize(
    "own",
    [
        GraphicalLasso(alpha=0.2, **EXACT),
        lambda rows: graphical_lasso(plain(rows), 0.2, **EXACT),
        lambda rows: covstab.glasso(plain(rows), 0.2, penalize_diagonal=False),
        lambda rows: {"precision": graphical_lasso(plain(rows), 0.2, **EXACT)[1]},
    ],
)
def test_a_precision_keeps_its_exact_zeros(own):
    losses = ["edge_precision", "edge_recall", "stein", {"kind": "stein", "target": "correlation"}]
    found = means(FREE_DIAGONAL, {"function": own, "name": "theirs"}, losses=losses)
    assert np.allclose(found["theirs"], found["ours"], rtol=1e-4)
    assert found["theirs"]["edge_precision"] > 0.6  # A full graph has 0.5.


def test_sparse_estimators_are_in_the_tables_of_edges():
    diagonal = {
        "function": lambda rows: np.diag(1 / rows.var(axis=0)),
        "returns": "precision",
        "name": "free",
    }
    result = covstab.run(
        spec(estimators=[plain, GraphicalLasso(enet_tol=1e-09), diagonal, "diagonal"], edges=True)
    )
    assert list(result.graphs.estimator) == ["GraphicalLasso(enet_tol=1e-09)", "free"]
    assert np.allclose(*(result.risk.query("estimator == @each")["mean"] for each in ("free", "diagonal")))


def test_a_pseudo_inverse_is_no_precision():
    found = means("sample", EmpiricalCovariance(), sample_sizes=3, losses=["frobenius_covariance", "stein"])
    assert np.allclose(found["EmpiricalCovariance"], found["sample"], equal_nan=True)
    assert np.isnan(found["EmpiricalCovariance"]["stein"])


def test_chance_is_seeded_by_the_replicate_and_the_given_object_is_left_alone():
    def halved(rows, rng):
        return plain(rng.spawn(1)[0].permutation(rows)[:15])

    given = Halved()
    sketch = PCA(1, svd_solver="randomized", n_oversamples=1, iterated_power=0)
    first, again = means(given, halved, sketch), means("sample", sketch, halved, given, block_size=3)
    assert first.equals(again[first.columns])
    assert vars(given) == {}


def test_an_estimator_of_ones_own_class_has_its_sweeps_and_harms_no_other():
    def vandal(rows):
        rows *= 2
        return plain(rows)

    def ridge(rows, amount):
        return plain(rows) + amount * np.eye(4)

    found = means(
        Ridge(kind="ridge", amount=[1, 2]),
        vandal,
        {"function": partial(ridge, amount=2), "name": "f"},
        "ledoit_wolf",
    )
    assert set(found) == {"ridge(amount=1)", "ridge(amount=2)", "vandal", "f", "ledoit_wolf"}
    assert np.allclose(found["ridge(amount=2)"], found["f"])
    assert found["ledoit_wolf"].equals(means("ledoit_wolf")["ledoit_wolf"])


def test_different_functions_of_one_name_are_both_kept():
    found = means(*[lambda rows, by=by: by * plain(rows) for by in (1, 2)], "sample")
    assert np.allclose(found["<lambda>"], found["sample"])
    assert not np.allclose(found["<lambda> #2"], found["sample"])


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (np.cov, r"shape \(4, 4\), not \(30, 30\)"),
        (lambda rows: None, "returned None"),
        (lambda rows: plain(rows) * np.nan, "must be finite"),
        (lambda rows: np.triu(plain(rows)), "not symmetric"),
        (lambda rows: 2 - np.eye(4), "not positive semidefinite"),
        (lambda rows: {"precision": 2 - np.eye(4)}, "precision is not positive definite"),
        (lambda rows: np.linalg.inv(0 * plain(rows)), "LinAlgError: Singular"),
    ],
)
def test_a_bad_answer_fails_its_replicate_with_a_reason(function, reason):
    result = covstab.run(spec(estimators=[function], replications=2))
    assert (result.risk.failed == 2).all()
    assert result.failures.reason.str.contains(reason).all()


def test_a_fault_in_the_code_stops_the_study_and_names_the_function():
    def faulty(rows):
        return rows.cov()

    with pytest.raises(covstab.StudyError, match="faulty raised AttributeError"):
        means(faulty)
    with pytest.raises(covstab.SpecError, match=r"estimators\[0\]: <lambda> needs a value for lam"):
        means(lambda rows, lam: None)


def test_the_result_opens_and_reports_without_the_code(tmp_path):
    weighted = {
        "function": lambda rows, weights: np.cov(rows.T, aweights=weights),
        "params": {"weights": np.ones(30)},
    }
    losses = ["stein", lambda estimate, truth: np.trace(estimate)]
    result = covstab.run(spec(estimators=[weighted, LedoitWolf(), Ridge(kind="ridge")], losses=losses))
    result.save(tmp_path / "out")
    opened = covstab.Result.load(tmp_path / "out/result.zip")
    stored = json.loads(json.dumps(opened.spec))
    assert [each["function"] for each in stored["estimators"]] == ["<lambda>", "LedoitWolf", "ridge"]
    assert "LedoitWolf" in (tmp_path / "out/report.html").read_text()
    with pytest.raises(covstab.SpecError, match="entry point"):
        covstab.run(stored)
