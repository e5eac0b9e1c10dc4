import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import covstab
from covstab.results.exports import to_csv
from tests.examples import HARD_INPUTS, spec


@pytest.fixture(scope="module")
def result():
    return covstab.run(spec(sample_sizes=[3, 30], contaminations=[{"kind": "noise", "levels": 0.5}]))


def test_the_risk_is_the_mean_of_the_replicates(result):
    groups = result.replicates.groupby(["n", "level", "loss"], sort=False).value
    assert np.allclose(groups.mean(), result.risk["mean"], equal_nan=True)
    assert np.allclose(groups.sem(), result.risk.se, equal_nan=True)
    assert (groups.count().to_numpy() == result.risk.replications - result.risk.failed).all()


def test_every_format_holds_the_same_numbers(result, tmp_path):
    result.save(tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {*result.files(), ".covstab.json"}
    for copy in (
        pd.read_csv(tmp_path / "risk.csv"),
        pd.DataFrame(json.loads((tmp_path / "risk.json").read_text())),
        pd.read_parquet(tmp_path / "risk.parquet"),
        covstab.Result.load(tmp_path).risk,
    ):
        assert np.array_equal(copy["mean"].astype(float), result.risk["mean"], equal_nan=True)
        assert list(copy) == list(result.risk)


def test_saving_over_another_result_leaves_none_of_its_files_and_all_of_the_users(tmp_path):
    covstab.run(spec(estimators=["mtp2"], edges=True)).save(tmp_path)
    assert (tmp_path / "edges.csv").exists()
    (tmp_path / "notes.csv").write_text("mine")
    plain = covstab.run(spec())
    plain.save(tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {*plain.files(), "notes.csv", ".covstab.json"}


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_result_opens_whole_and_its_spec_still_runs(version):
    stored = covstab.Result.load(Path(__file__).with_name(f"result_format_{version}.zip"))
    assert all(stored.render(name) for name in stored.files())
    assert len(stored.replicates) == stored.risk.replications.sum()
    keys = ["model", "dim", "n", "contamination", "level", "estimator", "loss"]
    assert_frame_equal(covstab.run(stored.spec).risk[keys], stored.risk[keys])


def test_a_file_that_is_no_result_is_refused():
    with pytest.raises(covstab.InputError, match="not a covstab result"):
        covstab.Result.from_bytes(b"model,dim")


def test_a_formula_stays_text_in_a_spreadsheet(tmp_path):
    rows = np.random.default_rng(0).standard_normal((60, 2)).cumsum(axis=1)
    pd.DataFrame(rows, columns=["=1+1", "@x"]).to_csv(tmp_path / "rows.csv", index=False)
    model = {"kind": "bootstrap", "name": "-2+3", "data": {"path": str(tmp_path / "rows.csv")}}
    result = covstab.run(spec(models=[model], estimators=["mtp2"], edges=True))
    row = pd.read_csv(io.BytesIO(result.render("edges.csv"))).iloc[0]
    assert (row.model, row.source, row.target) == ("'-2+3", "'=1+1", "'@x")
    assert result.edges.source[0] == "=1+1"


def test_a_column_of_booleans_with_gaps_is_exported():
    table = pd.DataFrame({"short": [True, None], "name": ["=a", None]})
    assert to_csv(table) == b"short,name\r\nTrue,'=a\r\n,\r\n"


def test_singular_resamples_are_counted_and_never_redrawn():
    path = HARD_INPUTS / "bootstrap_goes_singular.csv"
    count, dim = covstab.read_table(path).shape
    study = spec(
        replications=400,
        sample_sizes=count,
        models=[{"kind": "bootstrap", "data": {"path": str(path)}}],
        estimators=["sample", {"kind": "glasso", "lam": 0.01}, "mtp2"],
        losses=["frobenius_precision", "frobenius_covariance"],
    )
    result = covstab.run(study)
    draws = np.random.default_rng(0).integers(count, size=(20_000, count))
    chance = np.mean([len(set(draw)) <= dim for draw in draws])
    assert result.risk.failed[0] / 400 == pytest.approx(chance, abs=0.07)
    assert result.risk.failed[1:].sum() == 0
    assert result.failures.failed.sum() == result.risk.failed[0] > 0


def test_an_unreachable_target_return_is_counted():
    path = str(HARD_INPUTS / "target_return.csv")
    table = covstab.read_table(path)
    covariance = {"kind": "matrix", "values": table.cov(ddof=0).to_numpy().tolist()}
    study = spec(
        replications=1000,
        sample_sizes=120,
        models=[{"kind": "normal", "mean": table.mean().tolist(), "covariance": covariance}],
        losses=[{"kind": "portfolio_variance", "target": 0.000965}],
    )
    assert covstab.run(study).risk.failed[0] / 1000 == pytest.approx(0.22, abs=0.05)


def test_a_singular_truth_has_no_precision_to_score_against():
    model = {"kind": "normal", "covariance": {"kind": "matrix", "values": [[1, 1], [1, 1]]}}
    result = covstab.run(spec(models=[model], estimators=["oas"], losses=["stein", "max_covariance"]))
    assert result.risk.failed.tolist() == [20, 0]
    assert "the model itself" in result.failures.reason[0]
