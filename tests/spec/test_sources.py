"""A DataFrame or an array goes wherever a path does."""

import numpy as np
import pandas as pd
import pytest

import covstab
from tests.examples import spec

ROWS = pd.DataFrame(np.random.default_rng(0).standard_normal((60, 3)), columns=list("abc"))


def risk_on(data):
    return covstab.run(spec(models=[{"kind": "bootstrap", "data": data}])).risk["mean"].tolist()


def test_a_frame_an_array_and_their_file_give_the_same_numbers(tmp_path):
    ROWS.to_parquet(tmp_path / "rows.parquet")
    assert risk_on(ROWS) == risk_on(ROWS.to_numpy()) == risk_on({"path": str(tmp_path / "rows.parquet")})
    assert risk_on({"frame": ROWS, "columns": ["a", "c"]}) == risk_on(ROWS[["a", "c"]])


def test_a_frame_gets_the_checks_of_a_file():
    with pytest.raises(covstab.SpecError, match=r"models\[0\]\.data.*prices"):
        risk_on({"frame": ROWS, "values": "prices"})


def test_a_matrix_may_be_a_frame_and_the_result_saves_without_it(tmp_path):
    def run(**matrix):
        return covstab.run(spec(models=[{"kind": "normal", "covariance": {"kind": "matrix", **matrix}}]))

    framed, listed = run(data=ROWS.cov()), run(values=ROWS.cov().to_numpy().tolist())
    assert np.allclose(framed.risk["mean"], listed.risk["mean"], atol=4 * listed.risk.se.max())
    framed.save(tmp_path)
    assert covstab.Result.load(tmp_path).risk.equals(framed.risk)
