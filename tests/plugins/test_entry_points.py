import json

import numpy as np
import pytest

import covstab
from covstab.plugins.base import refuse_code
from covstab.spec.spec import load_spec
from tests.examples import spec

MODULE = """
from typing import Literal

import numpy as np
from sklearn.covariance import LedoitWolf, ShrunkCovariance

from covstab.estimators.base import Estimator
from covstab.estimators.estimate import Estimate


def ridge(rows, center, amount=0.0):
    if amount < 0 and rows[0, 0] > 0:
        raise ValueError("no estimate here")
    return np.cov(rows.T, bias=True) + max(amount, 0) * np.eye(rows.shape[1])


def loose(rows, **options):
    return ridge(rows, options["center"])


class Scaled(Estimator):
    kind: Literal["scaled"]
    factor: float = 2.0

    def fit(self, observed):
        return Estimate(observed.mean, self.factor * observed.scatter, observed.names)


wolf = LedoitWolf()
white = lambda n, rng, dim: rng.standard_normal((n, dim))
stretch = lambda rows, level: rows * (1 + level)
trace = lambda estimate, truth: np.trace(estimate)
"""

ENTRY_POINTS = """
[covstab.estimators]
ridge = own_plugins:ridge
loose = own_plugins:loose
wolf = own_plugins:wolf
shrunk = own_plugins:ShrunkCovariance
scaled = own_plugins:Scaled
broken = own_plugins:nothing
[covstab.models]
white = own_plugins:white
[covstab.contaminations]
stretch = own_plugins:stretch
[covstab.losses]
trace = own_plugins:trace
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    info = tmp_path / "own_plugins-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: own-plugins\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    (tmp_path / "own_plugins.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)


def plugin(entry, **params):
    return {"kind": "plugin", "entry": entry, "params": params}


def test_estimators_of_every_form_see_the_same_rows_as_the_built_in_ones():
    like_sample = [
        plugin("ridge"),
        plugin("loose"),
        plugin("shrunk", shrinkage=0),
        plugin("scaled", factor=1),
    ]
    risk = covstab.run(spec(estimators=["sample", "ledoit_wolf", plugin("wolf"), *like_sample])).risk
    means = risk.pivot(index="loss", columns="estimator", values="mean")
    assert np.allclose(means["wolf"], means["ledoit_wolf"])
    for label in "ridge", "loose", "shrunk(shrinkage=0)", "scaled(factor=1)":
        assert np.allclose(means[label], means["sample"])


def test_a_model_a_contamination_and_a_loss_come_from_json_and_run_again_from_the_stored_spec():
    document = spec(
        models=[plugin("white") | {"dim": 3, "covariance": "identity", "mean": 0}],
        contaminations=[plugin("stretch") | {"levels": [1]}],
        losses=[plugin("trace")],
        statistics=[],
    )
    result = covstab.run(json.loads(json.dumps(document)))
    clean, stretched = result.risk["mean"]
    assert clean == pytest.approx(3 * 29 / 30, abs=4 * result.risk.se[0])
    assert stretched == pytest.approx(4 * clean)
    assert covstab.run(result.spec).risk.equals(result.risk)


def test_its_failures_are_counted_with_their_reason():
    result = covstab.run(spec(estimators=[plugin("ridge", amount=-1)]))
    assert result.risk.failed.between(1, 19).all()
    assert set(result.failures.reason) == {"ValueError: no estimate here"}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (plugin("os:getcwd"), r"\[0\].entry: no such entry point.*installed: broken, loose"),
        (plugin("white"), "no such entry point in the group covstab.estimators"),
        (plugin("broken"), "installed, but cannot be loaded"),
        (plugin("ridge", amont=1), "has no parameter 'amont'"),
        (plugin("ridge", amount=[1]), "must be a finite number"),
        ({"kind": "plugin"}, "give either entry"),
        (
            {"kind": "plugin", "function": "os:getcwd"},
            r"\[0\].function: .*entry point group covstab.estimators",
        ),
        ({"function": {"fit": "os.getcwd"}}, r"\[0\].function: .*entry point group covstab.estimators"),
    ],
)
def test_text_names_nothing_but_an_installed_entry_point(entry, message):
    with pytest.raises(covstab.SpecError, match=message):
        load_spec(spec(estimators=[entry]))


def test_a_spec_with_python_objects_cannot_be_sent():
    refuse_code(load_spec(spec(estimators=[plugin("ridge")])))
    with pytest.raises(covstab.SpecError, match=r"losses\[1\]: .*entry point group covstab.losses"):
        refuse_code(load_spec(spec(losses=["stein", lambda estimate, truth: 0])))
