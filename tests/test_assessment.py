import numpy as np
import pandas as pd
import pytest

import covstab
from tests.examples import HARD_INPUTS

DIM = 12


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """An AR(1) process: an M-matrix whose graph is a chain."""
    order = np.arange(DIM)
    rows = np.random.default_rng(0).multivariate_normal(
        np.zeros(DIM), 0.6 ** np.abs(order - order[:, None]), 400
    )
    path = tmp_path_factory.mktemp("chain") / "chain.csv"
    pd.DataFrame(rows, columns=[f"g{number}" for number in order]).to_csv(path, index=False)
    return covstab.assess(path, replications=100)


def trusted(result, estimator):
    edges = result.edges[(result.edges.estimator == estimator) & result.edges.trusted]
    return set(zip(edges.source, edges.target, strict=True))


def test_the_known_best_estimator_wins_and_its_robust_form_wins_under_bad_cells(chain):
    best = chain.ranking[chain.ranking.contamination == "outlier_cells"].query("rank == 1")
    assert best[best.level == 0].estimator.tolist() == ["mtp2"]
    assert best[best.level > 0].estimator.iloc[0] == 'mtp2(scatter="rank")'


def test_the_trusted_edges_are_the_true_ones(chain):
    true = {(f"g{number}", f"g{number + 1}") for number in range(DIM - 1)}
    assert trusted(chain, 'mtp2(scatter="rank")') == true
    assert all(trusted(chain, estimator) <= true for estimator in chain.edges.estimator.unique())
    # Frequencies alone would not do.
    assert not chain.edges.query("frequency >= 0.9 and contaminated_frequency >= 0.9").trusted.all()


def test_three_selectors_choose_on_each_path(chain):
    assert chain.selection.method.tolist() == ["likelihood", "ebic", "stars"] * 2
    clean = chain.graphs[(chain.graphs.level == 0) & chain.graphs.estimator.str.contains("glasso(?!.*rank)")]
    chosen = chain.selection[:3].set_index("method").lam
    assert chosen["likelihood"] == clean.lam[clean.log_likelihood.idxmax()]
    assert chosen["ebic"] == clean.lam[clean.ebic.idxmin()]


def test_stars_finds_the_three_edges_and_flags_an_end_of_the_grid():
    result = covstab.assess(HARD_INPUTS / "stars_picks_empty_graph.csv", replications=40)
    choice = result.selection.query("method == 'stars'").iloc[0]
    assert trusted(result, choice.estimator) == {("v1", "v2"), ("v3", "v4"), ("v5", "v6")}
    ends = {result.graphs.lam.max(): "largest", result.graphs.query("lam > 0").lam.min(): "smallest"}
    assert result.selection.grid_end.fillna("").tolist() == [
        ends.get(lam, "") for lam in result.selection.lam
    ]


def test_prices_are_scored_as_portfolios_and_a_crisis_is_mixed_in(tmp_path):
    generator = np.random.default_rng(1)
    returns = 0.01 * generator.standard_normal((900, 5)) * [0.5, 1, 1, 2, 3]
    dates = pd.bdate_range("2010-01-01", periods=900, name="date")
    pd.DataFrame(100 * np.cumprod(1 + returns, axis=0), dates, list("ABCDE")).to_csv(tmp_path / "prices.csv")
    result = covstab.assess(
        tmp_path / "prices.csv", values="prices", replications=40, crisis=("2011", "2011-06")
    )
    clean = result.risk.query("level == 0").pivot_table("mean", "estimator", "loss")
    assert clean.portfolio_variance.idxmax() == "equal_weight"
    assert clean.portfolio_variance["diagonal"] == pytest.approx(1e-4 / (4 + 2 + 1 / 4 + 1 / 9), rel=0.15)
    assert clean.risk_ratio["equal_weight"] == pytest.approx(1, abs=0.1)
    moved = result.stability.query("contamination == 'crisis 2011 to 2011-06' and level > 0").set_index(
        "estimator"
    )
    assert moved.distance["equal_weight"] < 1e-9 < moved.distance["sample"]
    assert result.stability.bound.isna().all()


def test_more_columns_than_rows(tmp_path):
    np.save(tmp_path / "wide.npy", np.random.default_rng(2).standard_normal((20, 40)))
    ranking = covstab.assess(tmp_path / "wide.npy", replications=10).ranking.query("level == 0")
    assert set(ranking[ranking.failed > 0].estimator) == {"sample"}
    assert ranking.estimator.iloc[-1] == "sample"


@pytest.mark.parametrize(("file", "column"), [("constant_column.csv", "v3"), ("duplicate_column.csv", "v6")])
def test_a_useless_column_is_named(file, column):
    with pytest.raises(covstab.DataError, match=column):
        covstab.assessment_spec(HARD_INPUTS / file)
