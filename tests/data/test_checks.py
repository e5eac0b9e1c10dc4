import numpy as np
import pandas as pd
import pytest

from covstab import DataError, read_table
from covstab.data import ReadOptions, Summary, describe, load_dataset, load_matrix
from tests.examples import HARD_INPUTS

PRICES = ReadOptions(values="prices")


def normal(n=300, dim=4, seed=0):
    return np.random.default_rng(seed).standard_normal((n, dim))


def prices(n=300, seed=0):
    values = 50 * np.exp(np.cumsum(0.01 * normal(n, seed=seed), axis=0))
    return pd.DataFrame(values, pd.bdate_range("2020-01-01", periods=n), list("abcd"))


def as_text(values):
    return pd.DataFrame(values).add_prefix("x").to_csv(index=False)


def found(summary):
    return {finding.kind: finding.columns for finding in summary.findings}


@pytest.mark.parametrize(
    ("name", "findings"),
    [
        ("constant_column", {"constant": ("v3",)}),
        ("duplicate_column", {"duplicate": ("v1", "v6")}),
        ("stale_prices", {"mostly_zeros": ("v4",)}),
        ("fewer_rows_than_columns", {}),
        ("daily_return_units", {}),
        ("raw_counts_wide", {}),
        ("bootstrap_goes_singular", {}),
        ("returns_given_as_prices", {}),
        ("stars_picks_empty_graph", {}),
        ("target_return", {}),
    ],
)
def test_hard_inputs_that_load(name, findings):
    dataset = load_dataset(HARD_INPUTS / f"{name}.csv")
    np.testing.assert_array_equal(
        dataset.rows, np.loadtxt(HARD_INPUTS / f"{name}.csv", delimiter=",", skiprows=1)
    )
    assert found(dataset.summary) == findings


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("covariance_given_as_rows", {}, "square and symmetric"),
        ("late_listing", {}, r"235 of 250 rows were dropped.*`exclude`: v4\."),
        ("pairwise_not_psd", {}, "90 of 90 rows were dropped"),
        ("pairwise_not_psd", {"accept": ["lost_rows"]}, "two complete rows"),
        ("returns_given_as_prices", {"values": "prices"}, "values <= 0 in v1, v2, v3, v4.*observations"),
    ],
)
def test_hard_inputs_that_are_refused(name, options, message):
    with pytest.raises(DataError, match=message):
        load_dataset(HARD_INPUTS / f"{name}.csv", ReadOptions(**options))
    assert describe(HARD_INPUTS / f"{name}.csv", ReadOptions(**options)).errors


@pytest.mark.parametrize(
    "name", ["covariance_given_as_rows", "indefinite_unbounded", "indefinite_but_solvable"]
)
def test_hard_matrices(name):
    expected = np.loadtxt(HARD_INPUTS / f"{name}.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(load_matrix(HARD_INPUTS / f"{name}.csv")[0], expected)


def test_gaps_are_never_filled():
    dataset = load_dataset(HARD_INPUTS / "late_listing.csv", ReadOptions(accept=["lost_rows"]))
    assert (dataset.summary.rows, dataset.summary.dropped_rows) == (15, 235)
    np.testing.assert_array_equal(dataset.rows, pd.read_csv(HARD_INPUTS / "late_listing.csv").dropna())
    np.testing.assert_allclose(
        read_table(HARD_INPUTS / "late_listing.csv").std(), [0.0114, 0.0144, 0.0119, 0.0194], atol=5e-5
    )


def test_both_remedies_for_ragged_histories_work(save):
    frame = prices()
    frame.iloc[:200, 1] = frame.iloc[:10, 2] = frame.iloc[290:, 3] = np.nan
    path, start, end = save(frame.to_csv()), frame.index[200].date(), frame.index[289].date()
    (error,) = describe(path, PRICES).errors
    assert f"4 columns over 89 rows, set `start` to {start} and `end` to {end}." in error.message
    assert "3 columns over 279 rows, add to `exclude`: b." in error.message
    assert load_dataset(path, ReadOptions(values="prices", start=start, end=end)).rows.shape == (89, 4)
    assert load_dataset(path, ReadOptions(values="prices", exclude=["b"])).rows.shape == (279, 3)


@pytest.mark.parametrize("n", [40, 300, 2000])
def test_prices_left_as_observations(save, n):
    path = save(prices(n).to_csv())
    with pytest.raises(DataError, match=r"Set `values` to prices.*add price_like to `accept`"):
        load_dataset(path)
    assert load_dataset(path, ReadOptions(accept=["price_like"])).summary.warnings[0].kind == "price_like"
    assert not load_dataset(path, PRICES).summary.findings


def test_gross_returns_and_volumes_are_not_prices(save):
    with pytest.raises(DataError, match="x0, x1, x2, x3 do not follow on"):
        load_dataset(save(as_text(1 + 0.01 * normal())), PRICES)
    with pytest.raises(DataError, match="Volumes are not prices"):
        load_dataset(save(prices().rename(columns={"d": "Volume"}).to_csv()), PRICES)


def test_a_split_is_dated(save):
    frame = prices()
    frame.iloc[100:, 2] /= 2
    (warning,) = load_dataset(save(frame.to_csv()), PRICES).summary.findings
    assert (warning.kind, warning.columns) == ("splits", ("c",))
    assert str(frame.index[100].date()) in warning.message


@pytest.mark.parametrize(("scale", "code"), [(30, -99.99), (1, -999), (1, 999)])
def test_codes(save, scale, code):
    values = scale * normal()
    values[:5, 1] = code
    with pytest.raises(DataError, match=f"{code} in x1 .* Add {code} to `missing`"):
        load_dataset(save(as_text(values)))
    assert len(load_dataset(save(as_text(values)), ReadOptions(missing=[code])).rows) == 295


def test_an_unlabelled_total(save):
    values = 5 + normal(30)
    with pytest.raises(DataError, match="sum of the others"):
        load_dataset(save(as_text(np.vstack([values, values.sum(axis=0)]))))


def test_infinity(save):
    path = save("a,b\n1,2\n-Inf,3\n4,7\n5,1\n")
    with pytest.raises(DataError, match="infinite values in a"):
        load_dataset(path)
    assert len(load_dataset(path, ReadOptions(missing=["-inf"])).rows) == 3


def test_copies_in_other_units_and_skew(save):
    values = normal(dim=6)
    values[:, 3], values[:, 4], values[:, 5] = 32 - 1.8 * values[:, 0], values[:, 1], np.exp(2 * values[:, 5])
    values[7, 4] += 0.01
    assert found(describe(save(as_text(values)))) == {"duplicate": ("x0", "x3"), "skew": ("x5",)}


def test_one_row_in_many_keeps_a_column_from_being_constant_or_a_copy(tmp_path):
    values = normal(400_000)
    values[:, 1], values[:, 2] = values[:, 0], 3
    values[1, 1:3] = 9
    np.save(tmp_path / "rows.npy", values)
    assert not found(describe(tmp_path / "rows.npy"))


ORDINARY = {
    "likert": lambda random: random.integers(1, 6, (200, 6)),
    "counts": lambda random: random.poisson(random.lognormal(3, 2, 300), (40, 300)),
    "expression": lambda random: random.normal(8, 1, (25, 200)),
    "sorted": lambda random: np.sort(random.lognormal(size=(200, 3)), axis=0),
    "sorted by a common factor": lambda random: (
        np.sort(random.normal(50, 9, (200, 1)), 0) + random.normal(size=(200, 4))
    ),
    "batches": lambda random: (
        np.repeat(random.uniform(20, 90, (4, 5)), 100, 0) + random.normal(size=(400, 5))
    ),
    "intensities": lambda random: random.lognormal(3, 1.5, (500, 5)).round(),
    "indicators": lambda random: (random.random((60, 8)) < 0.3).astype(int),
    "percentages": lambda random: random.integers(0, 100, (300, 4)),
    "nine points": lambda random: random.binomial(8, 0.3, (200, 10)) + 1,
    "rare events": lambda random: random.negative_binomial(1, 0.45, (100, 12)),
    "no middle answer": lambda random: random.choice([-2, -1, 1, 2], (200, 5), p=[0.1, 0.1, 0.4, 0.4]),
    "doses": lambda random: random.choice([0, 1, 2, 4, 8], (200, 3)),
    "shares of a whole": lambda random: random.dirichlet(np.ones(5), 100),
    "nearly alike": lambda random: random.normal(size=(100, 1)) + 0.01 * random.normal(size=(100, 3)),
    "smooth spectra": lambda random: random.normal(size=(100, 20)).cumsum(1).cumsum(1),
}


@pytest.mark.parametrize("draw", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_data_are_not_refused(save, draw):
    for seed in range(3):
        values = draw(np.random.default_rng(seed))
        np.testing.assert_array_equal(load_dataset(save(as_text(values))).rows, values)


def test_the_summary_is_json_and_safe_for_a_terminal(save):
    summary = describe(save("a\x1b[2J,b\n1,2\n1,3\n1,NA\n"))
    assert Summary.model_validate_json(summary.model_dump_json()) == summary
    assert "\x1b" not in str(summary)
    assert "2 observations (1 dropped for gaps)" in str(summary)
