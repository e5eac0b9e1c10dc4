import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.covariance import GraphicalLasso

from covstab.plugins.estimators import PluginEstimator
from covstab.plugins.revision import revision_of

SOURCE = """
import functools, threading
import numpy as np
import pandas as pd
from scipy.stats import t
from sklearn.base import BaseEstimator

AMOUNT = 0.1
TABLE = np.arange(5000.0)
FRAME = pd.DataFrame({"a": [1.5, 2.0]}, index=["x", "y"])
WORDS = {"red", "green", "blue"}
LOCK = threading.Lock()
UNUSED = 1
LAW = t(17)

@functools.lru_cache
def cached():
    return 11

def helper(rows, depth=2):
    return helper(rows, depth - 1) if depth else rows * AMOUNT

class Own(BaseEstimator):
    power = 13
    @property
    def size(self):
        return 14
    @staticmethod
    def step():
        return 15

def make(scale):
    def estimator(rows, *, floor=0.5):
        with LOCK:
            parts = [helper(row) + cached() for row in rows if row in {"p", "q", "r"}]
        return np.cov(parts) * scale, TABLE, FRAME, WORDS, LAW, Own(), vectorised
    return estimator

vectorised = np.vectorize(lambda x: x + 16)
function = functools.partial(make(3), floor=0.75)
"""


def revision(source):
    namespace = {"__name__": "script"}
    exec(source, namespace)
    return revision_of(namespace["function"])


@pytest.mark.parametrize(
    "edit",
    [
        ("np.cov", "np.corrcoef"),
        ("* scale", "/ scale"),
        ("make(3)", "make(4)"),
        ("0.75", "0.8"),
        ("depth=2", "depth=3"),
        ("AMOUNT = 0.1", "AMOUNT = 0.2"),
        ("UNUSED = 1", "TABLE[2500] = 0"),
        ("1.5", "1.6"),
        ("green", "grey"),
        *((str(number), "99") for number in (11, 13, 14, 15, 16, 17)),
    ],
    ids=str,
)
def test_an_edit_of_anything_that_it_uses_changes_it(edit):
    assert revision(SOURCE.replace(*edit)) != revision(SOURCE)


def test_comments_caches_and_other_globals_do_not():
    assert revision("# A comment\n\n" + SOURCE.replace("UNUSED = 1", "UNUSED = 2") + "cached()") == revision(
        SOURCE
    )


def test_it_is_the_same_in_every_process(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        SOURCE + "from covstab.plugins.revision import revision_of; print(revision_of(function))"
    )
    first, second = (
        subprocess.check_output([sys.executable, script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second


@pytest.mark.parametrize(
    "source",
    [
        "import own_helpers\ndef function(rows): return own_helpers.amount()",
        "def function(rows):\n    from own_helpers import amount\n    return amount()",
    ],
)
def test_it_follows_the_users_own_modules(source, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    found = set()
    for amount in "1", "22":
        (tmp_path / "own_helpers.py").write_text(f"def amount(): return {amount}")
        found.add(revision(source))
        del sys.modules["own_helpers"]
    assert len(found) == 2


def test_an_object_is_known_by_its_parameters_and_not_by_its_last_fit():
    fitted = GraphicalLasso(alpha=0.1).fit(np.random.default_rng(0).random((20, 3)))
    same, used, other = (
        PluginEstimator(kind="plugin", function=each).fingerprint()
        for each in (GraphicalLasso(alpha=0.1), fitted, GraphicalLasso(alpha=0.2))
    )
    assert same == used != other


def test_a_long_chain_of_helpers_is_followed_to_its_end():
    chain = "".join(f"def step{at}(): return step{at + 1}()\n" for at in range(2000))
    first, second = (revision(f"{chain}function = step0\nstep2000 = lambda: {end}") for end in (1, 2))
    assert first != second
