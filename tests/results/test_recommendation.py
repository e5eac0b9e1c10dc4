import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import covstab
from benchmarks.assessment.sources import Source
from covstab_service.cli import main
from tests.examples import spec

ROBUST = 'mtp2(scatter="rank")'


def walk(file, estimators, terms=None, reading=None, **fields):
    data = {"path": str(file), "values": "returns"} | (reading or {})
    study = {
        "sample_sizes": 100,
        "models": [{"kind": "walk_forward", "data": data, "hold": 50}],
        "estimators": estimators,
        "losses": [{"kind": kind} | (terms or {}) for kind in ("portfolio_variance", "risk_ratio")],
        "statistics": [],
    }
    return covstab.run(study | fields, workers=1)


@pytest.fixture
def returns():
    frame = Source("gaussian", "returns", 1000, 6).draw(0)
    return frame.set_axis(["=A", "it's, b", "$(c)", "d", "e", "f"], axis=1).rename_axis("date")


@pytest.fixture
def file(returns, tmp_path):
    returns.to_csv(tmp_path / "my returns; 1.csv")
    return tmp_path / "my returns; 1.csv"


def test_of_those_tied_it_is_the_one_whose_worst_loss_is_least(file):
    estimators = ["equal_weight", "mtp2", {"kind": "mtp2", "scatter": "rank"}]
    result = walk(file, estimators, contaminations=[{"kind": "bad_prices", "levels": [0.005]}])
    facts, candidates = result.recommendation.facts, result.table("candidates").set_index("estimator")
    assert facts[["estimator", "sureness", "tied", "runner_up"]].tolist() == [ROBUST, "safest", 2, "mtp2"]
    worst = result.risk.query("loss == 'portfolio_variance'").groupby("estimator")["mean"].max()
    assert np.allclose(candidates["worst_mean"], worst[candidates.index])
    assert facts["margin"] == pytest.approx(worst["mtp2"] - worst[ROBUST])


def test_it_is_fitted_to_the_latest_window_and_survives_saving(file, returns, tmp_path):
    walk(file, ["equal_weight", "sample"], {"short": True}).save(tmp_path / "out")
    result = covstab.Result.load(tmp_path / "out")
    found, covariance = result.recommendation, returns[-100:].cov(ddof=0)
    pd.testing.assert_frame_equal(found.covariance, covariance)
    assert np.allclose(found.precision @ covariance, np.eye(6))
    unscaled = found.precision.sum()
    pd.testing.assert_series_equal(found.weights, unscaled / unscaled.sum(), check_names=False)

    facts, ratio = found.facts, result.risk.query("estimator == 'sample'")["mean"].iloc[1]
    assert (facts["sureness"], facts["last_row"]) == ("clear", str(returns.index[-1].date()))
    assert facts["predicted_volatility"] == pytest.approx(np.sqrt(facts["periods_per_year"] / unscaled.sum()))
    assert facts["corrected_volatility"] == pytest.approx(
        facts["predicted_volatility"] * ratio * (50 / 49) ** 0.5
    )
    saved = pd.read_csv(tmp_path / "out" / "weights.csv", index_col=0)["weight"]
    assert saved.index[0] == "'=A"
    assert np.allclose(saved, found.weights)


@pytest.mark.parametrize(
    ("estimator", "terms", "fields"),
    [
        ({"kind": "glasso", "lam": "cv", "scatter": "rank"}, {"short": True, "max_weight": 0.4}, {}),
        ({"kind": "glasso", "lam": "ebic", "standardize": False, "name": "mine"}, {}, {"center": False}),
        ({"kind": "factor", "factors": 1, "threshold": 0.3, "half_life": 40}, {"max_weight": 0.3}, {}),
        ({"kind": "bayes", "df": 9, "scale": 1e-4}, {"target": 0.0, "short": True}, {}),
        ({"kind": "diagonal", "scaled": True}, {}, {}),
    ],
)
def test_its_command_makes_the_same_files(file, tmp_path, estimator, terms, fields):
    reading = {"columns": ["it's, b", "=A", "$(c)", "d"], "missing": ["-99.99"], "start": "1900-02"}
    result = walk(file, [estimator], terms, reading, **fields)
    program, *arguments = shlex.split(result.recommendation.command)
    outcome = CliRunner().invoke(main, [*arguments, "--out", str(tmp_path / "fit")], catch_exceptions=False)
    assert (program, outcome.exit_code) == ("covstab", 0)
    for name in "covariance.csv", "precision.csv", "weights.csv":
        assert (tmp_path / "fit" / name).read_bytes() == result.render(name)


def test_a_singular_covariance_has_weights_and_no_precision(file):
    found = walk(file, ["sample"], sample_sizes=5).recommendation
    assert found.precision is None
    assert "singular" in found.facts["failure"]
    assert found.weights.sum() == pytest.approx(1)


def test_a_simulated_study_has_a_choice_and_no_fit():
    found = covstab.run(spec(sample_sizes=[30, 300], estimators=["diagonal", "mtp2"])).recommendation
    assert (found.estimator, found.facts["n"], found.covariance, found.command) == ("mtp2", 300, None, None)


def test_a_result_with_no_choice_says_why():
    with pytest.raises(covstab.InputError, match="run again"):
        _ = covstab.Result.load(Path(__file__).with_name("result_format_1.zip")).recommendation
