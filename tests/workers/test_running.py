"""`covstab_workers.run`, from a user's script."""

import subprocess
import sys

import pytest

import covstab
import covstab_workers
from covstab_workers.pickling import pickled
from tests.service.harness import environment
from tests.service.specs import TINY

SCRIPT = """
import os, sys, tempfile
from pathlib import Path
from typing import Literal

import numpy as np
from pandas.testing import assert_frame_equal

import covstab, covstab_workers.running
from beside import shrunk
from covstab.estimators.base import Estimator
from covstab.estimators.estimate import Estimate

class Doubled(Estimator):
    kind: Literal["doubled"] = "doubled"

    def fit(self, observed):
        return Estimate(observed.mean, 2 * observed.scatter, observed.names, {})

def rows(n, rng):
    return rng.standard_t(9, (n, 3))

spec = {
    "replications": 12,
    "block_size": 5,
    "sample_sizes": [30],
    "models": [{"kind": "bootstrap", "data": rows(60, np.random.default_rng(0))}],
    "contaminations": [{"kind": "outlier_cells", "levels": [0.05]}],
    "estimators": ["sample", shrunk, Doubled(), lambda rows: np.diag(rows.var(axis=0))],
}
expected = covstab.run(spec)
assert expected.failures.empty

def check(**options):
    result = covstab_workers.run(spec, workers=1, **options)
    for name in expected.tables:
        assert_frame_equal(result.table(name), expected.table(name), check_exact=True)

os.remove("beside.py")  # As on another machine.
"""
EMBEDDED = """
before = dict(os.environ)
check()
assert "ray" not in sys.modules and dict(os.environ) == before
"""
ALREADY_STARTED = """
from covstab_workers.cluster import private_environment

with tempfile.TemporaryDirectory(dir="/tmp") as home:
    os.environ.update(private_environment(Path(home)))
    import ray

    ray.init(address="local", num_cpus=1, include_dashboard=False, _temp_dir=f"{home}/ray")
    covstab_workers.running.DetachedEngine = None
    check()
    assert ray.get(ray.remote(lambda: 1).remote()) == 1
    ray.shutdown()
"""


@pytest.mark.parametrize("ending", [EMBEDDED, ALREADY_STARTED], ids=["embedded", "already started"])
def test_a_users_own_code_and_data_give_the_numbers_of_a_run_in_process(tmp_path, ending):
    (tmp_path / "beside.py").write_text("def shrunk(rows):\n    return rows.T @ rows / (len(rows) + 5)\n")
    (tmp_path / "script.py").write_text(SCRIPT + ending)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=environment(), check=True, timeout=300)


def test_what_cannot_be_sent_is_named():
    with pytest.raises(covstab.InputError, match=r"cannot be sent.*generator"):
        pickled(each for each in ())


def test_a_bad_address_is_refused_before_anything_starts():
    with pytest.raises(covstab.InputError, match="HOST:PORT"):
        covstab_workers.run(TINY, address="ray://head")
