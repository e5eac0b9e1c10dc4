import numpy as np
import pytest
from scipy import stats

import covstab
from covstab.models.scatter_first import ScatterFirst
from covstab.models.streams import Streams
from tests.examples import spec
from tests.models.helpers import MODELS, population_of

COUNT = 20_000


def test_the_moments_have_the_laws_of_a_normal_sample():
    n, dim = 6, 3
    sample = ScatterFirst(Streams("test", range(COUNT)), n, dim)
    direction = np.array([1, -2, 2]) / 3
    forms = [
        (np.sqrt(n) * sample.mean @ direction, stats.norm()),
        (n * sample.variance_along(direction), stats.chi2(n - 1)),
        (n * sample.variances[:, 2], stats.chi2(n - 1)),
        (n / (np.linalg.inv(sample.covariance) @ direction @ direction), stats.chi2(n - dim)),
    ]
    for values, law in forms:
        assert stats.kstest(values, law.cdf).pvalue > 0.001


def test_the_rows_are_independent_and_normal():
    # With so few rows, a wrong law given the moments would be far from normal.
    cells = ScatterFirst(Streams("test", range(COUNT)), 5, 3).rows.reshape(COUNT, -1)
    for values in *cells.T, cells @ np.linalg.qr(np.arange(15.0)[:, None])[0][:, 0]:
        assert stats.kstest(values, "norm").pvalue > 1e-4
    assert stats.kstest(np.square(cells).sum(axis=1), stats.chi2(15).cdf).pvalue > 0.001
    for power in cells, cells**2:
        assert np.allclose(np.corrcoef(power.T), np.eye(15), atol=4.5 / COUNT**0.5)


@pytest.mark.parametrize("dim", [1, 4, 70])
@pytest.mark.parametrize("covariance", ["diagonal", "wishart"])
def test_the_rows_have_the_moments_that_were_drawn(dim, covariance):
    population = population_of({"kind": "normal", "mean": 3, "covariance": covariance}, dim)
    sample = population.draw(Streams("test", range(2)), 700)
    assert isinstance(sample.base, ScatterFirst)
    assert np.array_equal(population.draw(Streams("test", range(1, 2)), 700).rows[0], sample.rows[1])
    for each in sample, sample.base:
        assert np.allclose(each.rows.mean(axis=1), each.mean, rtol=0, atol=1e-12)
        assert np.allclose(np.cov(each.rows[1].T, bias=True), each.covariance[1], rtol=0, atol=1e-12)


def test_moments_need_no_rows():
    population = population_of(MODELS[0])
    sample = population.draw(Streams("test"), 10**14)
    assert np.allclose(sample.covariance, population.covariance, atol=1e-6)


def test_asking_for_rows_changes_no_other_number():
    study = spec(
        sample_sizes=200, contaminations=[{"kind": "noise", "levels": 0.1}], statistics=["precision"]
    )
    alone = covstab.run(study, workers=1)
    study["estimators"].insert(0, "ledoit_wolf")
    study["contaminations"].insert(0, {"kind": "outlier_rows", "levels": 0.1})
    together = covstab.run(study, workers=1)
    for table, value in ("risk", "mean"), ("stability", "distance"):
        same = together.table(table).query("estimator == 'sample' and contamination == 'noise'")
        assert same[value].tolist() == alone.table(table)[value].tolist()
