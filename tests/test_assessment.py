import numpy as np
import pandas as pd
import pytest

import covstab
from tests.examples import HARD_INPUTS

DIM = 12


def chain_rows(count, seed=0):
    """An AR(1) process: an M-matrix whose graph is a chain."""
    order = np.arange(DIM)
    covariance = 0.6 ** np.abs(order - order[:, None])
    rows = np.random.default_rng(seed).multivariate_normal(np.zeros(DIM), covariance, count)
    return pd.DataFrame(rows).add_prefix("g")


def returns_of(count, frequency="B"):
    returns = 0.01 * np.random.default_rng(1).standard_normal((count, 5)) * [0.5, 1, 1, 2, 3]
    return pd.DataFrame(returns, pd.date_range("1950-01-01", periods=count, freq=frequency), list("ABCDE"))


@pytest.fixture(scope="module")
def chain():
    return covstab.assess(chain_rows(400), workers=1)


def test_the_known_best_estimator_is_kept_and_its_robust_form_wins_under_bad_cells(chain):
    ranking = chain.ranking.query("contamination == 'outlier_cells'")
    clean = ranking.query("level == 0").set_index("estimator")["rank"]
    assert clean.index[0] == "mtp2"
    assert clean["diagonal"] == len(clean)
    assert ranking.query("level > 0")["estimator"].iloc[0] == 'mtp2(scatter="rank")'
    assert chain.spec["sample_sizes"] == [320]


def test_the_trusted_edges_are_the_true_ones(chain):
    edges = chain.edges.query("trusted")
    true = {(f"g{number}", f"g{number + 1}") for number in range(DIM - 1)}
    assert set(zip(edges["source"], edges["target"], strict=True)) == true


def test_a_tuned_estimator_is_ranked_once_and_says_its_lam(chain):
    tuned = ['glasso(lam="cv")', 'glasso(lam="cv", scatter="rank")']
    assert sorted(label for label in chain.table("candidates")["estimator"] if "glasso" in label) == sorted(
        tuned
    )
    assert chain.selection["estimator"].tolist() == tuned


def test_prices_are_scored_as_portfolios_and_a_crisis_is_mixed_in(tmp_path):
    (100 * (1 + returns_of(900)).cumprod()).rename_axis("date").to_csv(tmp_path / "prices.csv")
    result = covstab.assess(
        tmp_path / "prices.csv", values="prices", replications=40, crisis=("1951", "1951-06"), workers=1
    )
    clean = result.table("portfolios").query("level == 0").groupby("estimator").first(numeric_only=True)
    assert clean["volatility"].idxmax() == "equal_weight"
    least = np.sqrt(252e-4 / (4 + 2 + 1 / 4 + 1 / 9))
    assert clean["low"]["diagonal"] < least < clean["high"]["diagonal"] < 1.3 * least
    assert clean["risk_ratio"]["equal_weight"] == pytest.approx(1, abs=0.1)
    assert "bad_prices" in set(result.risk["contamination"])
    moved = result.stability.query("contamination == 'crisis 1951 to 1951-06' and level > 0")
    distance = moved.set_index("estimator")["distance"]
    assert distance["equal_weight"] < 1e-9 < distance["sample"]


@pytest.mark.parametrize(
    ("frequency", "count", "values", "n", "hold"),
    [
        ("B", 2000, "returns", 250, 63),
        ("W", 600, "returns", 156, 13),
        ("ME", 600, "returns", 120, 12),
        ("B", 120, "returns", 60, 20),
        ("B", 400, "observations", 200, 10),
    ],
)
def test_the_windows_suit_the_dates(frequency, count, values, n, hold):
    spec = covstab.assessment_spec(returns_of(count, frequency), values=values)
    assert (spec.models[0].kind, spec.sample_sizes, spec.models[0].hold) == ("walk_forward", [n], hold)


def test_ordinal_items_get_polychoric_correlations_and_careless_answers():
    items = (chain_rows(200) + 3).round().clip(1, 5)
    spec = covstab.assessment_spec(items)
    assert [each.kind for each in spec.contaminations] == ["careless_rows"]
    assert {each.scatter for each in spec.estimators} == {"sample", "polychoric"}
    mixed = covstab.assessment_spec(chain_rows(200).assign(g0=items["g0"]))
    assert [each.kind for each in mixed.contaminations] == ["outlier_cells", "outlier_rows", "careless_rows"]
    assert {each.scatter for each in mixed.estimators} == {"sample", "rank", "polychoric"}


def test_ones_own_estimator_joins_the_others_and_can_win():
    def oracle(rows):
        return np.diag(np.square([0.5, 1, 1, 2, 3]))

    result = covstab.assess(100 * returns_of(60).to_numpy(), estimators=[oracle], replications=5, workers=1)
    assert result.recommendation.estimator == "oracle"
    assert result.recommendation.command is None
    assert np.allclose(result.recommendation.covariance, oracle(None))
    assert "sample" in set(result.ranking["estimator"])


def test_more_columns_than_rows():
    rows = np.random.default_rng(2).standard_normal((20, 40))
    ranking = covstab.assess(rows, replications=5, workers=1).ranking.query("level == 0")
    assert set(ranking[ranking.failed > 0].estimator) == {"sample"}
    assert ranking.estimator.iloc[-1] == "sample"


@pytest.mark.parametrize(("file", "column"), [("constant_column.csv", "v3"), ("duplicate_column.csv", "v6")])
def test_a_useless_column_is_named(file, column):
    with pytest.raises(covstab.DataError, match=column):
        covstab.assessment_spec(HARD_INPUTS / file)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"short": True}, "prices or returns"),
        ({"values": "returns", "max_weight": 0.1}, "cannot sum to 1"),
        ({"n": 99}, "at most 98"),
        ({"n": -1}, "greater than or equal to 1"),
        ({"estimators": np.cov}, "must be a list"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(covstab.InputError, match=message):
        covstab.assessment_spec(returns_of(100), **options)
