"""What may not change a number: workers, blocks, other rows, where a file lies, and interruptions."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import covstab
from covstab.engine.store import MemoryStore
from covstab.spec.spec import load_spec
from covstab.study import design, sizing
from covstab.study.plan import Plan
from tests.examples import spec
from tests.service.harness import assert_same_tables
from tests.study.stores import Counting, finish

STUDY = spec(
    replications=150,
    sample_sizes=[4, 30],
    contaminations=[
        {"kind": "outlier_cells", "levels": [0.01, 0.1]},
        {"kind": "shift", "levels": 1, "mean": 1},
    ],
    estimators=["sample", {"kind": "glasso", "lam": [0.05, 0.2]}, "mtp2", "ledoit_wolf"],
    losses=["symmetrized_stein", "portfolio_variance", "log_likelihood"],
    edges=True,
)


@pytest.fixture(scope="module")
def expected():
    return covstab.run(STUDY, workers=1)


@pytest.mark.parametrize("block_size", [1, 7, 1000])
def test_blocks_and_workers_change_nothing(expected, block_size):
    assert_same_tables(covstab.run(STUDY | {"block_size": block_size}, workers=3), expected)


def test_splitting_the_scenarios_changes_nothing(expected, monkeypatch):
    monkeypatch.setattr(sizing, "REPLICATE_SECONDS", 0)
    monkeypatch.setattr(sizing, "STRIP_BYTES", 1)
    assert_same_tables(covstab.run(STUDY), expected)


def test_a_row_does_not_depend_on_the_other_rows(expected):
    fewer = {
        "sample_sizes": 30,
        "contaminations": [{"kind": "outlier_cells", "levels": 0.1}],
        "estimators": [{"kind": "glasso", "lam": 0.05}],
    }
    result = covstab.run(STUDY | fewer)
    for name, measure in ("risk", "loss"), ("stability", "statistic"):
        keys = ["n", "contamination", "level", "estimator", measure]
        own = result.table(name).set_index(keys)
        assert_frame_equal(own, expected.table(name).set_index(keys).loc[own.index], rtol=1e-4, atol=1e-7)


def test_the_resolved_spec_gives_the_same_result_and_another_seed_does_not(expected):
    assert_same_tables(covstab.run(expected.spec), expected)
    assert not np.isin(covstab.run(STUDY, seed=2).risk["mean"].dropna(), expected.risk["mean"]).any()


def test_a_study_resumes_from_any_saved_tasks(expected):
    plan, whole = Plan(load_spec(STUDY | {"block_size": 25})), MemoryStore()
    finish(plan, whole)
    for count in 1, len(whole) // 3, len(whole) - 1, len(whole):
        store = Counting(list(whole.items())[:count])
        assert_same_tables(finish(plan, store), expected)
        # Pieces run again only for a comparison that is missing.
        assert len(store.written) <= len(whole) - count + 6


def test_tasks_of_another_numerics_version_are_not_used(monkeypatch):
    old = MemoryStore()
    finish(Plan(load_spec(spec())), old)
    store = Counting((key, b"not readable") for key in old)
    monkeypatch.setattr(design, "NUMERICS_VERSION", design.NUMERICS_VERSION + 1)
    finish(Plan(load_spec(spec())), store)
    assert len(store.written) == len(old)


def test_the_data_decide_the_draws_and_not_their_path(tmp_path):
    rows = np.random.default_rng(0).standard_normal((50, 3))
    risks = []
    for name, separator in ("one.csv", ","), ("two.tsv", "\t"):
        np.savetxt(tmp_path / name, rows, delimiter=separator, header=separator.join("abc"), comments="")
        risks.append(
            covstab.run(spec(models=[{"kind": "bootstrap", "data": {"path": str(tmp_path / name)}}])).risk
        )
    assert risks[0]["mean"].equals(risks[1]["mean"])
