"""A study grows: by reusing earlier work, and until it is precise."""

import numpy as np
import pytest

import covstab
from covstab.engine.store import MemoryStore
from covstab.spec.spec import load_spec
from covstab.study.plan import Plan
from tests.examples import spec
from tests.service.harness import assert_same_tables
from tests.study.stores import Watched, finish

CONTAMINATED = spec(
    replications=200,
    contaminations=[{"kind": "outlier_cells", "levels": 0.1}],
    estimators=["sample", {"kind": "glasso", "lam": 0.1}],
    edges=True,
)
FITS = 4
"""In one of its replicates."""


def fits_to_go_on(first, second):
    store, engine = MemoryStore(), Watched()
    finish(Plan(load_spec(first)), store)
    assert_same_tables(finish(Plan(load_spec(second)), store, engine), covstab.run(second))
    return sum(task.work for task in engine.tasks)


@pytest.mark.parametrize("earlier", [{}, {"block_size": 25}], ids=["whole", "split"])
def test_more_replications_fit_only_the_new_ones(earlier):
    assert fits_to_go_on(CONTAMINATED | earlier, CONTAMINATED | earlier | {"replications": 220}) == 20 * FITS


def test_only_an_incomplete_batch_is_fitted_again():
    assert fits_to_go_on(CONTAMINATED | {"replications": 130}, CONTAMINATED) == 100 * FITS


def test_with_no_matrix_to_compare_any_number_of_replications_is_reused():
    scalar = CONTAMINATED | {"statistics": ["top_eigenvalue"]}
    assert fits_to_go_on(scalar | {"replications": 37}, scalar | {"replications": 41}) == 4 * FITS


def test_fewer_replications_give_the_tables_of_a_fresh_run():
    assert fits_to_go_on(CONTAMINATED, CONTAMINATED | {"replications": 150}) <= 150 * FITS


def test_a_further_model_and_sample_size_fit_only_the_new_cells():
    wider = {"sample_sizes": [20, 30], "models": [{"kind": "uniform", "dim": 3}, *CONTAMINATED["models"]]}
    assert fits_to_go_on(CONTAMINATED, CONTAMINATED | wider) == 3 * 200 * FITS


def test_matrices_are_compared_in_the_task_that_made_them():
    engine = Watched()
    finish(Plan(load_spec(CONTAMINATED)), MemoryStore(), engine)
    assert not any(task.takes for task in engine.tasks)


def test_each_cell_stops_once_it_is_precise():
    study = CONTAMINATED | {"replications": 50_000, "target_error": 0.02, "sample_sizes": [15, 200]}
    result = covstab.run(study, workers=1)
    assert (result.risk.se <= 0.02 * result.risk["mean"]).all()
    assert (result.stability.se <= 0.02 * result.stability.distance).all()
    counts = result.risk.groupby("n").replications.first()
    assert 100 < counts[200] < counts[15] < 50_000
    assert_same_tables(covstab.run(study | {"block_size": 700}, workers=3), result)
    plain = covstab.run(CONTAMINATED | {"replications": counts[200].item(), "sample_sizes": 200})
    assert plain.risk["mean"].tolist() == result.risk.query("n == 200")["mean"].tolist()


def test_replications_is_the_most():
    assert set(covstab.run(spec(replications=250, target_error=1e-4)).risk.replications) == {250}


def test_intervals_cover_after_stopping():
    """The symmetrized Stein risk of the sample covariance is (dim + 1) / (2 (n - dim - 1))."""
    sizes = np.arange(14, 214)
    study = spec(
        replications=20_000, target_error=0.03, sample_sizes=sizes, center=False, losses=["symmetrized_stein"]
    )
    risk = covstab.run(study).risk
    covered = np.abs(risk["mean"] - 5 / (2 * (sizes - 5))) <= 1.96 * risk.se
    assert 0.91 <= covered.mean() <= 0.985
