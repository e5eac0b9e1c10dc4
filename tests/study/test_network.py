from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.covariance import graphical_lasso

import covstab
from benchmarks.networks.sources import files

NAMES = list("abcdef")
CHAIN = set(pairwise(NAMES))
GLASSO = {"kind": "glasso", "lam": [0.3, 0.1, 0.02, "ebic"], "penalize_diagonal": False}


def pairs(table):
    return set(zip(table["source"], table["target"], strict=True))


@pytest.fixture(scope="module")
def frame():
    return pd.DataFrame(next(files("Gaussian", "chain", 6, 600, 1, seed=3))[0], columns=NAMES)


@pytest.fixture(scope="module")
def of_file(frame):
    spec = {
        "models": [{"kind": "bootstrap", "data": frame}],
        "sample_sizes": [100, 600],
        "contaminations": [{"kind": "careless_rows", "levels": [1e-6, 0.01, 1]}],
        "estimators": [GLASSO],
        "statistics": [],
        "replications": 10,
        "edges": True,
    }
    return covstab.run(spec, workers=1)


def test_a_file_has_one_network_with_a_row_for_each_pair(of_file):
    network = of_file.network
    assert len(network) == len(pairs(network)) == 15
    assert pairs(network[:5]) == pairs(network.query("trusted")) == CHAIN
    assert network["true_edge"].isna().all()


def test_trusted_means_the_same_in_edges(of_file):
    both = of_file.edges.merge(of_file.network, on=["source", "target"])
    assert len(both) == len(of_file.edges) and not both["trusted_x"].all()
    assert both["trusted_x"].equals(both["trusted_y"]) and both["p_value_x"].equals(both["p_value_y"])


def test_edges_survive_a_few_careless_rows_but_not_all(of_file):
    survival = of_file.table("survival").set_index("level")
    assert pairs(survival) == CHAIN
    assert survival.loc[0.01, "survives"].all() and not survival.loc[1, "survives"].any()
    moves = (survival["contaminated_partial_correlation"] - survival["partial_correlation"]).abs()
    assert moves[1e-6].max() < 1e-4 < moves[0.01].max()
    assert survival.loc[1, "contaminated_partial_correlation"].abs().max() < 0.05


def test_strengths_sum_the_discovered_edges_and_their_order_fades_as_rows_go(of_file):
    found = of_file.network.query("q_value <= 0.05")
    ends = found.melt("partial_correlation", ["source", "target"]).groupby("value")["partial_correlation"]
    strengths = of_file.table("strengths").set_index("variable").sort_index()
    assert strengths["strength"].to_numpy() == pytest.approx(ends.sum())
    assert strengths["trusted_edges"].tolist() == [1, 2, 2, 2, 2, 1]
    stability = of_file.table("strength_stability")
    assert stability["rows"].tolist() == [540, 450, 300, 150]
    assert stability["correlation"].is_monotonic_decreasing
    assert stability["stable"].iloc[0] and not stability["stable"].iloc[-1]


def test_ebic_is_that_of_another_solvers_fit_and_scipys_likelihood(of_file, frame):
    covariance, precision = graphical_lasso(frame.cov(ddof=0).to_numpy(), 0.1, tol=1e-10, enet_tol=1e-12)
    edges = np.count_nonzero(np.triu(precision, 1))
    deviance = -2 * multivariate_normal(frame.mean(), covariance).logpdf(frame).sum()
    expected = deviance - 600 * 6 * np.log(2 * np.pi) + edges * (np.log(600) + 2 * np.log(6))
    row = of_file.graphs.query("lam == 0.1 and level == 0").iloc[0]
    assert (row["edges"], row["ebic"]) == (edges, pytest.approx(expected, abs=0.01))


def test_a_tuned_estimator_is_listed_beside_the_choices_on_a_grid(of_file):
    selection = of_file.selection.query("n == 600")
    assert selection["method"].tolist() == ["ebic", "stars", "ebic"]
    assert set(selection["lam"][:2]) <= {0.3, 0.1, 0.02} and 0.02 < selection["lam"].iloc[2] < 0.3
    tuned = of_file.edges.query("n == 600 and level == 1 and partial_correlation != 0")
    assert (tuned["estimator"] == selection["estimator"].iloc[2]).sum() == selection["edges"].iloc[2]


@pytest.mark.parametrize("family", ["normal", "lognormal"])
def test_a_simulated_model_says_which_edges_are_true(family):
    spec = {
        "models": [{"kind": family, "dim": 16, "covariance": {"kind": "ar1", "rho": 0.6}}],
        "sample_sizes": [500],
        "estimators": [GLASSO],
        "replications": 5,
        "edges": True,
    }
    result, true = covstab.run(spec, workers=1), {(f"v{at}", f"v{at + 1}") for at in range(1, 16)}
    for table in result.network, result.edges:
        assert pairs(table.query("true_edge")) == pairs(table.query("trusted")) == true
    inner = result.network.query("source == 'v5' and target == 'v6'")
    assert inner["true_partial_correlation"].item() == pytest.approx(0.6 / (1 + 0.6**2))
    assert result.selection["lam"].notna().all()


@pytest.mark.parametrize(("dim", "n"), [(1, 20), (2, 1), (5, 3)])
def test_the_smallest_studies_trust_nothing(dim, n):
    spec = {"models": [{"kind": "normal", "dim": dim}], "estimators": [GLASSO, "trusted_edges"]}
    result = covstab.run(spec | {"sample_sizes": [n], "replications": 2, "edges": True}, workers=1)
    assert not result.edges["trusted"].any()
