"""The papers' claims, each on a smaller version of its preset."""

import numpy as np
import pytest

import covstab
from covstab.spec.spec import load_spec


def run(preset, **changes):
    return covstab.run(load_spec(preset, **changes))


def curve(table, **wanted):
    rows = table[np.logical_and.reduce([table[column] == value for column, value in wanted.items()])]
    assert len(rows)
    return rows


def exponent(rows, size="n"):
    return np.polyfit(np.log(rows[size]), np.log(rows["mean"]), 1)[0]


def assert_exact(rows, expected):
    assert (rows["se"] < 0.02 * expected).all()
    assert (abs(rows["mean"] - expected) < 4 * rows["se"]).all()


def test_exact_risks():
    dim, model = 8, {"kind": "normal", "dim": 8, "covariance": "diagonal"}
    risk = run("minimax", models=[model], sample_sizes=[20, 60], replications=3000).risk
    n = np.array([20, 60])
    assert_exact(curve(risk, estimator="diagonal"), 1 / (n - 2))
    assert_exact(curve(risk, estimator="diagonal(scaled=true)"), np.sqrt(n / (n - 2)) - 1)
    assert_exact(curve(risk, estimator="sample"), (dim + 1) / (2 * (n - dim - 1)))


def test_the_bayes_rule_has_the_bayes_risk_under_its_prior():
    prior = {"kind": "wishart", "df": 11, "inverse": True, "seed": list(range(40))}
    model = {"kind": "normal", "dim": 10, "covariance": prior}
    risks = run("minimax", models=[model], estimators=["bayes"], sample_sizes=[20], replications=20).risk[
        "mean"
    ]
    assert risks.sem() < 0.02 * risks.mean()
    assert risks.mean() == pytest.approx(np.sqrt(1 + 11 / 20) - 1, abs=4 * risks.sem())


def test_mtp2_converges_like_root_n_where_the_variances_reach_one_over_n():
    model = {"kind": "normal", "dim_ratio": 1, "covariance": "diagonal"}
    risk = run("mtp2-rate", models=[model], sample_sizes=[25, 50, 100], replications=40).risk
    assert exponent(curve(risk, estimator="mtp2")) == pytest.approx(-0.5, abs=0.08)
    assert exponent(curve(risk, estimator="diagonal")) == pytest.approx(-1, abs=0.15)


def test_the_top_eigenvalue_grows_like_dim_over_root_n():
    model = {"kind": "normal", "dim_ratio": 1}
    risk = run("mtp2-top-eigenvalue", models=[model], sample_sizes=[25, 50, 100, 200], replications=5).risk
    mtp2 = curve(risk, estimator="mtp2", loss="top_eigenvalue_error")
    # The fit is at least max(S, 0), whose entries off the diagonal have the mean 1 / sqrt(2 pi n).
    constant = mtp2["mean"] / (mtp2["dim"] / np.sqrt(mtp2["n"]))
    assert constant.between(1 / np.sqrt(2 * np.pi), 2).all()
    assert 0.5 < exponent(mtp2) < 0.8
    assert curve(risk, estimator="sample", loss="top_eigenvalue_error")["mean"].max() < 3.2  # (1 + 1)^2 - 1
    assert (
        curve(risk, estimator="mtp2", loss="spectral_precision")["mean"] > 1 - 1 / (1 + mtp2["mean"].min())
    ).all()


def test_a_misspecified_mtp2_converges_to_the_attractive_part():
    model = {"kind": "normal", "dim": 12, "covariance": {"kind": "chain", "signs": "mixed"}}
    risk = run("mtp2-misspecified", models=[model], sample_sizes=[400, 4000, 40000], replications=10).risk
    attractive = curve(risk, estimator="mtp2", loss='symmetrized_stein(target="attractive")')
    assert exponent(attractive) < -0.5
    assert attractive["mean"].iloc[-1] < attractive["bound"].iloc[-1]
    assert (
        curve(risk, estimator="mtp2", loss="symmetrized_stein")["mean"].iloc[-1]
        > 100 * attractive["mean"].iloc[-1]
    )


def test_a_larger_lam_is_more_stable():
    rows = run("inverse-vs-sparse", sample_sizes=[100], replications=50).stability.query("level > 0")
    for _, level in rows.groupby("level"):  # From the sample precision to the largest lam.
        assert (level["distance"].to_numpy()[1:] < level["lower"].to_numpy()[:-1]).all()
    assert rows["bound"].isna().equals(rows["estimator"] == "sample")
    assert not (rows["distance"] > rows["bound"]).any()


def test_the_eigenvalues_move_in_proportion_to_the_input_distance_at_any_n():
    rows = run("eigenvalues", sample_sizes=[100, 500], replications=50).stability.query("level > 0")
    assert (rows["distance"] < rows["bound"]).all()
    slopes = curve(rows, statistic="eigenvalues")["slope"]
    assert slopes.max() < 1.5 * slopes.min()
