import numpy as np
import pytest

import covstab
from benchmarks.networks.sources import files
from covstab.measures.fitted import Copula
from covstab.models.inputs import Table
from covstab.models.streams import Streams

CHAIN = 0.8 ** np.abs(np.subtract.outer(range(4), range(4)))


@pytest.fixture(scope="module")
def rows():
    return next(files("Mixed", "chain", 6, 1500, 1, seed=0))[0]


def study(model, losses, **more):
    spec = {"models": [model], "sample_sizes": [100], "estimators": [{"kind": "glasso", "lam": 0.1}]}
    return covstab.run(spec | {"losses": losses, "replications": 10} | more, workers=1)


def test_new_rows_have_the_files_margins_and_the_stated_moments(rows):
    population = Copula(CHAIN, Table(rows[:50, :4], tuple("abcd")))
    drawn = population.draw(Streams("test"), 400_000).rows[0]
    for new, old in zip(drawn.T, rows[:50].T, strict=False):
        values, counts = np.unique(old, return_counts=True)
        assert np.array_equal(np.unique(new), values)
        assert np.unique(new, return_counts=True)[1] / len(new) == pytest.approx(counts / 50, abs=0.003)
    assert drawn.mean(axis=0) == pytest.approx(population.mean, abs=0.01)
    assert np.cov(drawn.T) == pytest.approx(population.covariance, rel=0.02)


def test_median_splits_have_the_covariance_of_the_arcsine_law():
    population = Copula(CHAIN, Table(np.repeat([[0.0], [1.0]], 4, axis=1), tuple("abcd")))
    assert population.covariance == pytest.approx(np.arcsin(CHAIN) / (2 * np.pi), abs=1e-9)


def test_recall_grows_with_n_and_the_truth_is_the_fit(rows):
    estimator = {"kind": "glasso", "lam": 0.15, "standardize": True, "scatter": "polychoric"}
    result = study(
        {"kind": "fitted", "data": rows, "estimator": estimator},
        [{"kind": "edge_recall", "above": 0.1}],
        sample_sizes=[100, 4000],
        estimators=["trusted_edges"],
        edges=True,
    )
    few, many = result.risk["mean"]
    assert few < 0.5 and many == 1
    network = result.network.query("n == 4000")
    assert network["true_edge"].sum() < 15
    assert network["partial_correlation"].to_numpy() == pytest.approx(
        network["true_partial_correlation"], abs=0.06
    )


def test_by_default_skewed_columns_do_not_shrink_the_truth(rows):
    network = study({"kind": "fitted", "data": rows}, ["edge_recall"], edges=True).network
    assert network["true_partial_correlation"].nlargest(5).mean() == pytest.approx(0.4, abs=0.03)


def test_an_edge_loss_against_a_truth_with_no_zeros_is_refused(rows):
    dense = {"kind": "normal", "covariance": {"kind": "matrix", "values": (0.5 + 0.5 * np.eye(3)).tolist()}}
    for model in (
        {"kind": "bootstrap", "data": rows},
        {"kind": "fitted", "data": rows, "estimator": "sample"},
        dense,
    ):
        with pytest.raises(covstab.SpecError, match=r"losses\[1\].*no zeros.*fitted"):
            study(model, ["symmetrized_stein", "edge_mcc"])
    assert study({"kind": "bootstrap", "data": rows}, [{"kind": "edge_recall", "target": "attractive"}])


def test_a_constant_column_is_refused(rows):
    with pytest.raises(covstab.InputError, match="constant"):
        study({"kind": "fitted", "data": np.c_[rows, np.ones(len(rows))]}, ["edge_recall"])
