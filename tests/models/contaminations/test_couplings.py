"""Two specs for one law give one answer, and a closer coupling leaves the law as it is."""

import numpy as np
import pytest
from scipy import stats

import covstab
from covstab.models.streams import Streams
from tests.examples import spec
from tests.models.helpers import coupling_of, population_of

AR1 = 0.7 ** abs(np.subtract.outer(range(4), range(4)))
COLUMNS = {"distance": "se", "lower": "lower_se", "input_distance": "input_se"}


def matrix(values):
    return {"kind": "matrix", "values": values.tolist()}


def spoiled_rows(covariance, contaminations, n=30, kind="normal"):
    model = {"kind": kind, "covariance": matrix(covariance)}
    study = spec(models=[model], contaminations=contaminations, sample_sizes=n, statistics=["covariance"])
    return covstab.run(study, replications=256, workers=1).stability.query("level > 0")


@pytest.mark.parametrize("covariance", [np.eye(4), AR1, np.ones((4, 4))], ids=["identity", "ar1", "singular"])
@pytest.mark.parametrize("n", [10, 200])
def test_noise_a_shift_and_a_whole_mixture_agree(covariance, n):
    other = {"kind": "normal", "covariance": matrix(covariance + 0.0009 * np.eye(4))}
    contaminations = [
        {"kind": "noise", "levels": 0.03},
        {"kind": "shift", "levels": 0.0009, "covariance": "identity"},
        {"kind": "mixture", "levels": 1, "model": other},
    ]
    rows = spoiled_rows(covariance, contaminations, n)
    for value, error in COLUMNS.items():
        assert np.ptp(rows[value]) < 4 * rows[error].max()
    assert rows.input_lower.min() > 0.9 * rows.input_lower.max()


def test_noise_on_an_identity_moves_the_covariance_by_its_variance():
    rows = np.random.default_rng(0).standard_normal((20_000, 30, 4))
    rows -= rows.mean(axis=1, keepdims=True)
    true = 0.03**2 * np.linalg.norm(rows.mT @ rows / 30, axis=(1, 2)).mean()
    (row,) = spoiled_rows(np.eye(4), [{"kind": "noise", "levels": 0.03}]).itertuples()
    assert abs(row.distance - true) < 4 * row.se < 0.05 * true


def test_heavy_tails_agree_with_a_mixture_of_t_rows():
    other = {"kind": "student_t", "df": 10, "covariance": matrix(1.25 * AR1)}
    rows = spoiled_rows(
        AR1,
        [
            {"kind": "heavy_tails", "levels": 0.1, "df": 10},
            {"kind": "mixture", "levels": 0.1, "model": other},
        ],
    )
    for value, error in COLUMNS.items():
        assert np.ptp(rows[value]) < 5 * rows[error].max()


@pytest.mark.parametrize("kind", ["normal", "student_t"])
def test_small_noise_has_a_narrow_bracket(kind):
    (row,) = spoiled_rows(AR1, [{"kind": "noise", "levels": 0.01}], kind=kind).itertuples()
    assert row.distance < 1.5 * row.lower < 1e-3
    assert row.input_distance < 1.5 * row.input_lower


@pytest.mark.parametrize("covariance", [np.diag([1.0, 2, 0, 4]), AR1, np.ones((4, 4))])
def test_noise_on_t_rows_has_the_law_of_added_noise(covariance):
    population = population_of({"kind": "student_t", "df": 3, "covariance": matrix(covariance)})
    clean = population.draw(Streams("clean"), 30_000)
    coupled = coupling_of({"kind": "noise"}, population).spoil(clean, Streams("spoil"))(0.8).rows[0]
    added = population.draw(Streams("other"), 30_000).rows[0]
    added += 0.8 * population.sd * np.random.default_rng(0).standard_normal(added.shape)
    for view in lambda x: x[:, 0], lambda x: x[:, 0] - x[:, 1], lambda x: np.abs(x).max(axis=1):
        assert stats.ks_2samp(view(coupled), view(added)).pvalue > 0.001
