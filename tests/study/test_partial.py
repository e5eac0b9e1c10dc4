"""A cell that fails leaves the others to finish."""

from typing import Literal

import pytest

import covstab
from covstab.estimators.closed_form import SampleCovariance
from covstab.spec.spec import load_spec
from tests.examples import spec


class Brittle(SampleCovariance):
    kind: Literal["sample"] = "sample"

    def fit(self, observed):
        if observed.n == 20:
            raise RuntimeError("it broke")
        return super().fit(observed)


def test_the_error_names_the_cell_and_carries_the_others(tmp_path):
    sound = load_spec(spec(sample_sizes=[10, 20, 30]))
    with pytest.raises(covstab.StudyError, match=r"normal\(ar1.*dim 4, n 20 failed: it broke") as raised:
        covstab.run(sound.model_copy(update={"estimators": [Brittle()]}))
    raised.value.partial.save(tmp_path)
    partial, whole = covstab.Result.load(tmp_path), covstab.run(sound)
    assert partial.partial and not whole.partial
    assert partial.missing_cells == ["normal(ar1(rho=0.5)), dim 4, n 20"]
    assert partial.risk["mean"].tolist() == whole.risk.query("n != 20")["mean"].tolist()
