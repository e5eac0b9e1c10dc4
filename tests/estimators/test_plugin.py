import numpy as np
import pytest

import covstab
from tests.examples import spec

MODULE = """
import numpy as np

def ridge(rows, center, amount=0.0):
    if amount < 0 and rows[0, 0] > 0:
        raise ValueError("no estimate here")
    return np.cov(rows.T, bias=True) + max(amount, 0) * np.eye(rows.shape[1])
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    info = tmp_path / "own_estimators-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: own-estimators\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[covstab.estimators]\nridge = own_estimators:ridge\n")
    (tmp_path / "own_estimators.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)


def test_a_plugin_sees_the_same_rows_as_a_built_in_estimator():
    risk = covstab.run(spec(estimators=["sample", {"kind": "plugin", "entry": "ridge"}])).risk
    means = risk.pivot(index="loss", columns="estimator", values="mean")
    assert np.allclose(means["ridge"], means["sample"])


def test_its_failures_are_counted_with_their_reason():
    result = covstab.run(spec(estimators=[{"kind": "plugin", "entry": "ridge", "params": {"amount": -1}}]))
    assert result.risk.failed.between(1, 19).all()
    assert set(result.failures.reason) == {"ValueError: no estimate here"}


def test_a_spec_cannot_name_code():
    with pytest.raises(
        covstab.SpecError, match=r"estimators\[0\].entry: no such entry point.*installed: ridge"
    ):
        covstab.run(spec(estimators=[{"kind": "plugin", "entry": "os:getcwd"}]))
