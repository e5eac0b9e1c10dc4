import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covstab.models.sample import AffineSample, PickedSample, Resample, Sample
from covstab.roots import Root

FACTORS = {"diagonal": np.diag, "triangular": np.tril, "full": np.asarray}


def assert_moments_of(sample, rows):
    assert np.allclose(sample.mean, rows.mean(axis=1))
    assert np.allclose(sample.variances, rows.var(axis=1))
    assert np.allclose(sample.covariance, [np.atleast_2d(np.cov(each.T, bias=True)) for each in rows])
    direction = np.linspace(1, 2, rows.shape[2])
    assert np.allclose(sample.variance_along(direction), (rows @ direction).var(axis=1))
    assert np.array_equal(sample.covariance, sample.covariance.mT)


@given(st.integers(2, 260), st.sampled_from([1, 2, 7, 70, 130]), st.sampled_from(list(FACTORS)))
def test_mapped_moments_are_those_of_the_mapped_rows(n, dim, kind):
    generator = np.random.default_rng(n)
    base, location = generator.standard_normal((2, dim, n)).mT, generator.standard_normal(dim)
    factor = FACTORS[kind](generator.standard_normal((dim, dim)))
    rows = location + base @ (np.diag(factor) if kind == "diagonal" else factor).T
    sample = AffineSample(Sample(base), location, Root(factor, lower=kind == "triangular"))
    assert_moments_of(sample, rows)
    assert np.allclose(sample.rows, rows)


@pytest.mark.parametrize("kind", [PickedSample, Resample])
@pytest.mark.parametrize("dim", [1, 6, 310])
def test_the_moments_of_picked_rows_are_those_of_a_copy(kind, dim):
    generator = np.random.default_rng(0)
    table, picks = generator.standard_normal((20, dim)), generator.integers(20, size=(3, 30))
    assert_moments_of(kind(table, picks), table[picks])


@pytest.mark.parametrize("layout", [np.ascontiguousarray, lambda rows: rows.mT.copy().mT, np.asfortranarray])
@given(st.integers(2, 300), st.floats(-1e12, 1e12))
def test_an_offset_costs_no_digits_and_a_constant_column_has_no_variance(layout, n, constant):
    rows = np.random.default_rng(n).integers(-9, 9, (2, n, 3)).astype(float)
    sample = Sample(layout(rows * [1, 1, 0] + [0, 1e9, constant]))
    assert np.allclose(sample.covariance[1, :2, :2], np.cov(rows[1, :, :2].T, bias=True), rtol=1e-12)
    assert not sample.covariance[:, 2].any()
    assert not sample.variances[:, 2].any()
