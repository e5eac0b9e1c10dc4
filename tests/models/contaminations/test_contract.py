"""What holds for every kind of contamination."""

import numpy as np
import pytest

from covstab.models.populations import Empirical
from covstab.models.sample import PickedSample
from covstab.models.streams import Streams
from tests.examples import NAMES, TABLES, kind_of
from tests.models.helpers import CONTAMINATIONS, MODELS, assert_moments, coupling_of, population_of

OTHER_FORMS = [
    {"kind": "bad_prices", "returns": "simple", "factor": 2},
    {"kind": "mixture", "model": {"kind": "student_t", "df": 9, "covariance": "diagonal"}},
    {"kind": "mixture", "model": {"kind": "uniform", "covariance": {"kind": "ar1", "rho": 0.5}}},
]


@pytest.mark.parametrize("model", MODELS, ids=kind_of)
@pytest.mark.parametrize("contamination", CONTAMINATIONS + OTHER_FORMS, ids=kind_of)
def test_it_has_its_stated_moments_and_starts_from_the_clean_rows(model, contamination):
    population = population_of(model)
    coupling = coupling_of(contamination, population)
    clean = population.draw_independent(Streams("clean"), 40_000)
    at_level = coupling.spoil(clean, Streams("spoil"))
    assert_moments(at_level(0.2).rows[0], *coupling.moments(0.2))
    assert np.allclose(at_level(0.0).rows, clean.rows)


@pytest.mark.parametrize("contamination", CONTAMINATIONS, ids=kind_of)
def test_levels_are_nested(contamination):
    population = population_of(MODELS[0])
    clean = population.draw(Streams("clean"), 2000)
    at_level = coupling_of(contamination, population).spoil(clean, Streams("spoil"))
    low, high = at_level(0.05).rows - clean.rows, at_level(0.2).rows - clean.rows
    if contamination["kind"] in ("shift", "noise"):
        assert np.corrcoef(low.ravel(), high.ravel())[0, 1] > 0.98
        return
    if contamination["kind"] == "bad_prices":  # From log returns back to log prices.
        low, high = low.cumsum(axis=1).round(6), high.cumsum(axis=1).round(6)
    assert np.array_equal(low[low != 0], high[low != 0])
    assert np.mean(high != 0) == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("kind", ["outlier_cells", "outlier_rows", "bad_prices", "careless_rows"])
def test_drawing_only_changed_rows_gives_the_law_of_the_changed_rows(kind):
    population = population_of(MODELS[0])
    coupling = coupling_of({"kind": kind}, population)
    clean = population.draw(Streams("clean"), 100_000)
    moved = (coupling.spoil(clean, Streams("one"))(0.3).rows != clean.rows)[0]
    share, surely = coupling.spoil_surely(clean, Streams("two"), 0.3)
    surely_moved = (surely.rows != clean.rows)[0]
    assert surely_moved.any(axis=1).all()
    assert share == pytest.approx(moved.any(axis=1).mean(), abs=0.01)
    assert np.allclose(np.cov(surely_moved.T), np.cov(moved[moved.any(axis=1)].T), atol=0.01)
    assert np.allclose(share * surely_moved.mean(axis=0), moved.mean(axis=0), atol=0.01)


@pytest.mark.parametrize("contamination", CONTAMINATIONS, ids=kind_of)
def test_held_out_rows_do_not_reach_the_fitted_ones(contamination):
    def fitted_rows(table):
        picks = np.arange(60).reshape(2, 30)
        clean = PickedSample(table, picks, lambda: PickedSample(table, 60 + picks[:, :10] % 20))
        coupling = coupling_of(contamination, Empirical(table, NAMES))
        return coupling.spoil(clean, Streams("spoil", range(2)))(0.3).rows

    table = TABLES["rows"].values.round()
    changed = np.vstack([table[:60], 100.5 * table[60:] + 7])
    assert np.array_equal(fitted_rows(table), fitted_rows(changed))
