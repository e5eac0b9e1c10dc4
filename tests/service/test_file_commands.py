import json
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

import covstab
from covstab.estimators import AnyEstimator
from covstab_service.cli import main
from covstab_service.cli.files import ESTIMATORS, fit
from tests.examples import HARD_INPUTS, classes


def covstab_command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def rows(tmp_path):
    table = pd.DataFrame(
        np.random.default_rng(0).standard_normal((80, 3)).cumsum(axis=1), columns=["=1+1", "b, c", "d"]
    )
    table.to_csv(tmp_path / "rows.csv", index=False, sep=";")
    return table


def test_inspect_says_what_was_understood(rows, tmp_path):
    outcome = covstab_command("inspect", tmp_path / "rows.csv", "--columns", '"b, c",d')
    assert "80 observations" in outcome.output
    assert "2: b, c, d" in outcome.output
    refused = covstab_command("inspect", HARD_INPUTS / "returns_given_as_prices.csv", "--prices")
    assert refused.exit_code == 1


def test_fit_saves_the_solution_with_names_as_text(rows, tmp_path):
    assert covstab_command("fit", tmp_path / "rows.csv", "--lam", 0.1, "--out", tmp_path).exit_code == 0
    saved = pd.read_csv(tmp_path / "precision.csv", index_col=0)
    assert list(saved) == list(saved.index) == ["'=1+1", "b, c", "d"]
    assert np.allclose(saved, covstab.glasso(rows.cov(ddof=0), 0.1).precision)


def test_fit_takes_a_covariance_matrix_only_when_told(tmp_path):
    file = HARD_INPUTS / "covariance_given_as_rows.csv"
    assert covstab_command("fit", file, "--out", tmp_path).exit_code == 1
    assert covstab_command("fit", file, "--matrix", "--out", tmp_path).exit_code == 0
    # Its inverse is an M-matrix already, so that is the MTP2 fit.
    precision = pd.read_csv(tmp_path / "precision.csv", index_col=0)
    assert np.allclose(precision, np.linalg.inv(pd.read_csv(file)), atol=1e-5)


def test_a_fit_that_does_not_exist_is_one_line_that_names_the_columns(tmp_path):
    outcome = covstab_command("fit", HARD_INPUTS / "duplicate_column.csv", "--out", tmp_path)
    (line,) = outcome.output.splitlines()
    assert outcome.exit_code == 1
    assert "v1" in line
    assert "v6" in line


def test_assess_runs_the_spec_that_it_prints(rows, tmp_path):
    arguments = "assess", tmp_path / "rows.csv", "--replications", 10
    spec = yaml.safe_load(covstab_command(*arguments, "--print-spec").output)
    assert covstab_command(*arguments, "--local", "--out", tmp_path / "out").exit_code == 0
    assert covstab.Result.load(tmp_path / "out").ranking.equals(covstab.run(spec).ranking)


def test_assess_can_say_its_cost_and_run_nothing(rows, tmp_path):
    outcome = covstab_command("assess", tmp_path / "rows.csv", "--validate-only", "--out", tmp_path / "out")
    assert json.loads(outcome.output)["core_seconds"] > 0
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("command", "name"),
    [(["assess", "--local"], "risk.csv"), (["assess", "--local"], "covariance.csv"), (["fit"], "edges.csv")],
)
def test_a_file_of_the_users_is_never_replaced(rows, tmp_path, command, name):
    file = (tmp_path / "rows.csv").rename(tmp_path / name)
    before = file.read_bytes()
    outcome = covstab_command(*command, file, "--out", tmp_path)
    assert outcome.exit_code == 1
    assert name in outcome.output
    assert file.read_bytes() == before
    assert list(tmp_path.iterdir()) == [file]


def test_two_files_of_one_name_do_not_share_a_default_folder(rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other").mkdir()
    rows[:50].to_csv("other/rows.csv", index=False)
    assert [
        covstab_command("fit", file).exit_code for file in ("rows.csv", "other/rows.csv", "rows.csv")
    ] == [0, 1, 0]


def test_fit_names_the_negative_edges_that_mtp2_cuts_off(rows, tmp_path):
    assert "cuts off" not in covstab_command("fit", tmp_path / "rows.csv", "--out", tmp_path / "out").output
    rows.assign(d=-rows["d"]).to_csv(tmp_path / "rows.csv", index=False)
    words = " ".join(covstab_command("fit", tmp_path / "rows.csv", "--out", tmp_path / "out").output.split())
    assert "cuts off 1 that these rows clearly have: 'b, c' - 'd' (-0." in words


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--window", 81], "more than the file's 80"),
        (["--lam", "bic"], "ebic"),
        (["--prices", "--returns"], "only one of"),
        (["--max-weight", 0.2], "sum to 1"),
        (["--matrix", "--lam", "ebic"], "needs rows"),
    ],
)
def test_fit_refuses_what_cannot_work(rows, tmp_path, arguments, message):
    outcome = covstab_command("fit", tmp_path / "rows.csv", *arguments, "--out", tmp_path / "out")
    assert outcome.exit_code != 0
    assert message in outcome.output


def test_fit_offers_every_built_in_estimator_and_parameter():
    kinds = [member.model_fields for member in classes(AnyEstimator)]
    assert set(ESTIMATORS) == {kind for fields in kinds for kind in get_args(fields["kind"].annotation)}
    assert set().union(*kinds) - {"kind", "name"} <= {option.name for option in fit.params}
