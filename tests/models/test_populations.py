import numpy as np
import pytest

from covstab.models.contaminations import AnyContamination
from covstab.models.held_out import Split
from covstab.models.kinds import AnyModel
from covstab.models.streams import Streams
from tests.examples import DIM, TABLES, build, examples, kind_of

PARAMETERS = {
    "mean": [0.1, 0.2, -0.3, 0],
    "covariance": {"kind": "matrix", "values": (0.1 + 0.2 * np.eye(4)).tolist()},
}
MODELS = [entry if "data" in entry else entry | PARAMETERS for entry in examples(AnyModel)]
CONTAMINATIONS = [
    entry | {"returns": "simple", "factor": 2} if entry["kind"] == "bad_prices" else entry
    for entry in examples(AnyContamination, levels=[0.1])
]


def population_of(model):
    return build(AnyModel, model).build(DIM, TABLES)


def assert_moments(rows, mean, covariance):
    """Every first and second moment is within five of its standard errors."""
    products = (rows - mean)[:, :, None] * (rows - mean)[:, None, :]
    for values, expected in (rows, mean), (products, covariance):
        assert (np.abs(values.mean(axis=0) - expected) <= 5 * values.std(axis=0) / len(rows) ** 0.5).all()


@pytest.mark.parametrize("model", MODELS, ids=kind_of)
def test_the_truth_is_the_covariance_of_the_draws(model):
    population = population_of(model)
    rows = population.draw_independent(Streams("test"), 100_000).rows[0]
    assert_moments(rows, population.mean, population.covariance)


@pytest.mark.parametrize("model", MODELS, ids=kind_of)
@pytest.mark.parametrize("n", [3, 30, 75])
def test_moments_agree_with_numpy_and_do_not_depend_on_the_stack(model, n):
    population = population_of(model)
    sample = population.draw(Streams("test", range(5)), n)
    mean, covariance = sample.mean, sample.covariance
    assert np.allclose(mean, sample.rows.mean(axis=1))
    assert np.allclose(covariance[3], np.cov(sample.rows[3].T, bias=True))
    assert np.array_equal(population.draw(Streams("test", range(3, 4)), n).covariance[0], covariance[3])
    assert np.allclose(sample.variances, sample.rows.var(axis=1))


@pytest.mark.parametrize("model", MODELS, ids=kind_of)
@pytest.mark.parametrize("contamination", CONTAMINATIONS, ids=kind_of)
def test_a_contamination_has_its_stated_moments_and_starts_from_the_clean_rows(model, contamination):
    population = population_of(model)
    coupling = build(AnyContamination, contamination).couple(population, TABLES)
    clean = population.draw_independent(Streams("clean"), 50_000)
    at_level = coupling.spoil(clean, Streams("spoil"))
    assert_moments(at_level(0.2).rows[0], *coupling.moments(0.2))
    assert np.allclose(at_level(0.0).rows, clean.rows)


@pytest.mark.parametrize("contamination", CONTAMINATIONS, ids=kind_of)
def test_levels_are_nested(contamination):
    population = population_of(MODELS[0])
    clean = population.draw(Streams("clean"), 2000)
    at_level = (
        build(AnyContamination, contamination).couple(population, TABLES).spoil(clean, Streams("spoil"))
    )
    low, high = at_level(0.05).rows - clean.rows, at_level(0.2).rows - clean.rows
    if contamination["kind"] in ("shift", "noise"):
        assert np.corrcoef(low.ravel(), high.ravel())[0, 1] > 0.98
    elif contamination["kind"] != "bad_prices":
        assert np.array_equal(low[low != 0], high[low != 0])
        assert np.mean(high != 0) == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("kind", ["outlier_cells", "outlier_rows"])
def test_drawing_only_changed_rows_gives_the_law_of_the_changed_rows(kind):
    population = population_of(MODELS[0])
    coupling = build(AnyContamination, {"kind": kind, "levels": 0.3}).couple(population, TABLES)
    clean = population.draw(Streams("clean"), 100_000)
    moved = (coupling.spoil(clean, Streams("one"))(0.3).rows != clean.rows)[0]
    share, surely = coupling.spoil_surely(clean, Streams("two"), 0.3)
    surely_moved = (surely.rows != clean.rows)[0]
    assert surely_moved.any(axis=1).all()
    assert share == pytest.approx(moved.any(axis=1).mean(), abs=0.01)
    assert np.allclose(np.cov(surely_moved.T), np.cov(moved[moved.any(axis=1)].T), atol=0.01)
    assert np.allclose(share * surely_moved.mean(axis=0), 0.3, atol=0.01)


@pytest.mark.parametrize("blocks", [True, False])
def test_held_out_rows_are_never_fitted(blocks):
    sample = Split(np.arange(50.0)[:, None], ["t"], 10, blocks).draw(Streams("test", range(40)), 20)
    for fitted, held_out in zip(sample.rows[..., 0], sample.held_out().rows[..., 0], strict=True):
        assert len({*fitted, *held_out}) == 30
        assert (np.diff([*fitted, *held_out]) == 1).all() == blocks
