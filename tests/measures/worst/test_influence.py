import numpy as np
import pandas as pd
import pytest
from scipy.linalg import eigvalsh

import covstab
from covstab.estimators.observed import Observed
from covstab.measures.worst.influence import influential_rows
from covstab.models.sample import Sample
from tests.examples import spec
from tests.measures.worst.cases import GLASSO, ar1, estimator_of


def chain_rows(count, dim, seed=0):
    return np.random.default_rng(seed).multivariate_normal(np.zeros(dim), ar1(dim).covariance, count)


def plant(rows, places):
    """Neighbours of opposite sign, and no cell beyond 2 standard deviations."""
    rows[places] = (0.2 * rows[places]).clip(-0.5, 0.5) + 1.3 * (-1.0) ** np.arange(rows.shape[1])
    return rows


def observe(rows):
    return Observed.of_sample(Sample(rows[None]), True, [f"v{column}" for column in range(rows.shape[1])])


def influence(entry, rows):
    estimator = estimator_of(entry)
    return influential_rows(estimator, observe(rows), estimator.fit(observe(rows)))


def distance(first, second):
    ratios = eigvalsh(first, second)
    return np.sqrt(np.sum(ratios + 1 / ratios - 2))


def study_of(frame, estimator, **fields):
    models = [{"kind": "folds", "data": frame}]
    study = spec(
        models=models, sample_sizes=[240], estimators=[estimator], losses=["log_likelihood"], **fields
    )
    return covstab.run(study, workers=1)


ESTIMATORS = ["sample", "ledoit_wolf", "nonlinear_shrinkage", GLASSO, {"kind": "mtp2", "scatter": "rank"}]


@pytest.mark.parametrize("entry", ESTIMATORS, ids=str)
@pytest.mark.parametrize(
    ("count", "dim", "planted"), [(400, 10, 1), (400, 10, 4), (400, 10, 25), (120, 30, 8)]
)
def test_planted_rows_lead_though_no_cell_is_extreme(entry, count, dim, planted):
    places = np.random.default_rng(1).choice(count, planted, replace=False)
    found = influence(entry, plant(chain_rows(count, dim), places))
    assert {each.row for each in found[:planted]} == set(places)


def test_a_masked_row_is_measured_without_those_that_hide_it():
    rows = plant(chain_rows(400, 10), np.arange(25))
    whole = np.cov(rows.T, bias=True)
    alone = [distance(np.cov(np.delete(rows, row, axis=0).T, bias=True), whole) for row in range(400)]
    assert np.argsort(alone)[-10:].min() >= 25  # Leaving out one row at a time finds none of them.
    first = influence("sample", rows)[0]
    with_it = np.cov(rows[[first.row, *range(25, 400)]].T, bias=True)
    assert first.masked_by == 24
    assert first.move == pytest.approx(distance(with_it, np.cov(rows[25:].T, bias=True)))


@pytest.mark.parametrize("entry", [*ESTIMATORS, "diagonal", {"kind": "sample", "half_life": 40}], ids=str)
def test_the_leaders_are_those_of_leaving_out_every_row(entry, monkeypatch):
    monkeypatch.setattr("covstab.measures.worst.influence._affordable_fits", lambda *_: 30)
    rows, estimator = chain_rows(300, 8, seed=2), estimator_of(entry)
    whole = estimator.fit(observe(rows)).covariance[0]
    fits = (estimator.fit(observe(np.delete(rows, row, axis=0))).covariance[0] for row in range(300))
    moves = np.array([distance(fit, whole) for fit in fits])
    found = influence(entry, rows)[:3]
    assert [each.row for each in found] == np.argsort(-moves)[:3].tolist()
    assert [each.move for each in found] == pytest.approx(np.sort(moves)[::-1][:3], rel=1e-3)


def test_a_singular_fit_and_a_rare_indicator_are_no_obstacle():
    wide = chain_rows(20, 30)
    wide[7, 11] = 9
    assert influence("sample", wide)[0].row == 7
    indicator = np.column_stack([chain_rows(300, 4), np.arange(300) < 9])
    found = influence("sample", indicator)
    assert all(each.masked_by == 0 and each.move < 1 for each in found)


def test_the_table_has_the_files_label_and_the_column_to_blame():
    rows = chain_rows(300, 6)
    rows[17] = [1.5, 1.5, 1.5, -1.9, 1.5, 1.5]
    frame = pd.DataFrame(rows, [f"case {row}" for row in range(300)], list("abcdef"))
    result = study_of(frame, GLASSO | {"lam": "ebic"}, contaminations=[{"kind": "noise", "levels": 0.1}])
    assert tuple(result.table("influence").loc[0, ["row", "column"]]) == ("case 17", "d")
    assert result.table("influence").move.is_monotonic_decreasing
    (worst,) = result.table("worst_case").itertuples()
    assert worst.replaced == 6
    assert worst.move - 2 * worst.se > worst.random_move + 2 * worst.random_se
    assert sorted(result.table("worst_points").variable) == list("abcdef")


def test_rows_that_a_users_function_ignores_are_not_listed_first():
    def recent(rows):
        return np.cov(rows[-60:].T)

    rows = plant(chain_rows(300, 6), [290])
    rows[:40] *= 3
    listed = study_of(pd.DataFrame(rows, columns=list("abcdef")), recent).table("influence").row.astype(int)
    assert listed[0] == 290
    assert (listed[:10] >= 240).all()
