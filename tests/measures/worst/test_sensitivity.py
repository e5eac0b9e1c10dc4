import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import covstab
from covstab.estimators.observed import Observed
from covstab.matrices import outer
from covstab.measures.worst.limits import limit_at
from covstab.measures.worst.sensitivity import sensitivities
from covstab.models.populations import LocationScale
from tests.examples import spec
from tests.measures.worst.cases import (
    GLASSO,
    STANDARDISED,
    ar1,
    directions,
    estimator_of,
    generic,
    statistic_of,
)


def sensitivity(population, estimator, statistic, center=False):
    observed = Observed.of_population(population, center)
    return sensitivities(population, observed, estimator_of(estimator), [statistic_of(statistic)])[0, 0]


@given(seed=st.integers(0, 1000), dim=st.integers(1, 8), scale=st.sampled_from([1e-12, 1, 1e12]))
def test_the_sample_covariance_has_closed_forms(seed, dim, scale):
    drawn = generic(dim, seed, mean=2)
    population = LocationScale(drawn.mean, scale * drawn.covariance)
    about_zero = LocationScale(0 * drawn.mean, scale * drawn.covariance)
    top = np.linalg.eigvalsh(np.linalg.inv(population.covariance))[-1]
    assert sensitivity(about_zero, "sample", "precision") == pytest.approx(2 * top**2)
    assert sensitivity(about_zero, "sample", "mean_covariance") == pytest.approx(3)
    assert sensitivity(about_zero, "sample", "eigenvalues") == pytest.approx(2)
    assert sensitivity(population, "sample", "covariance") == pytest.approx(2)
    centred = sensitivity(population, "sample", "covariance", center=True)
    assert centred == pytest.approx(2 + 2 * np.linalg.norm(population.mean), rel=1e-4)


def test_glasso_on_a_chain_has_one_constant_at_any_length():
    assert [sensitivity(ar1(dim), GLASSO, "precision") for dim in (10, 30)] == pytest.approx(
        [11.93] * 2, abs=0.01
    )


def test_at_a_kink_it_is_the_steepest_one_sided_difference():
    population, step = ar1(4), 1e-4
    changes = 2 * outer(directions(3000, 4))
    scatters = population.covariance + step * np.vstack([0 * changes[:1], changes, -changes])
    precisions = covstab.solvers.solve_stack(scatters, 0.0, attractive=True, tol=1e-9).precision
    steepest = np.linalg.norm(precisions[1:] - precisions[0], axis=(1, 2)).max() / step
    assert 0.999 * steepest <= sensitivity(population, "mtp2", "precision") <= 1.02 * steepest
    assert 44.3 <= sensitivity(ar1(30), "mtp2", "precision") <= sensitivity(ar1(30), "sample", "precision")


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("entry", ["sample", GLASSO, STANDARDISED, "mtp2"], ids=str)
def test_it_is_the_steepest_slope_of_moving_one_atom(entry, center):
    """The atoms lie on circles inside, on and outside the unit circle, and move in every direction."""
    population, estimator, step = generic(2, 4, mean=0.7), estimator_of(entry), 1e-3
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    atoms = np.repeat(np.vstack([circle / 2, circle, 3 * circle]), 48, axis=0)
    moves = np.tile(circle, (144, 1)) / np.maximum(np.linalg.norm(atoms, axis=1, keepdims=True), 1)
    # Each move is one unit of distance.
    assert covstab.fortet_mourier(atoms[-1:], atoms[-1:] + 1e-6 * moves[-1:]) == pytest.approx(1e-6, rel=1e-4)

    def fit(size):
        means = population.mean + size * moves
        second = outer(population.mean) + population.covariance
        second = second + (outer(atoms + size * moves) - outer(atoms))
        return limit_at(estimator, means, second - outer(means) if center else second, population.names)

    above, below = fit(step), fit(-step)
    middle = float(population.mean.mean())
    with_target = {"kind": "portfolio_value", "target": middle}
    for name in (
        "precision",
        "correlation",
        "eigenvalues",
        "mean_covariance",
        "portfolio_weights",
        with_target,
    ):
        statistic = statistic_of(name)
        slopes = statistic.norm(statistic.evaluate(above)[0] - statistic.evaluate(below)[0], 2) / (2 * step)
        assert sensitivity(population, entry, name, center) == pytest.approx(slopes.max(), rel=0.02, abs=1e-6)


@pytest.mark.parametrize("statistic", ["eigenvalues", "spectral_gap", {"kind": "eigenvalue", "index": 3}])
def test_tied_eigenvalues_move_as_fast_as_others(statistic):
    assert sensitivity(ar1(5, rho=0.0), "sample", statistic) == pytest.approx(2, rel=1e-3)


def test_a_fit_that_cannot_move_has_the_constant_zero():
    assert sensitivity(ar1(3, rho=0.0), GLASSO, "correlation") == pytest.approx(0, abs=1e-9)
    assert sensitivity(ar1(3), "equal_weight", "portfolio_weights") == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("population", "estimator", "statistic"),
    [
        (ar1(3), {"kind": "mtp2", "scatter": "rank"}, "precision"),
        (ar1(3), {"kind": "sample", "half_life": 10}, "covariance"),
        (ar1(3), {"kind": "thresholded_mtp2", "threshold": 0.1}, "precision"),
        (ar1(3), "factor", "covariance"),
        (ar1(3, rho=1.0), "sample", "precision"),
        (ar1(3, rho=1.0), "mtp2", "covariance"),
        (ar1(3), "sample", {"kind": "portfolio_value", "target": 0}),  # Every mean is the target.
        (ar1(3), "sample", {"kind": "portfolio_value", "target": 1}),
    ],
)
def test_it_is_empty_where_it_is_unknown_or_infinite(population, estimator, statistic):
    assert np.isnan(sensitivity(population, estimator, statistic))


@pytest.mark.parametrize("entry", ["sample", GLASSO, "mtp2"], ids=str)
def test_a_real_contamination_comes_close_and_none_goes_beyond(entry):
    population, tried = ar1(4), directions(2000, 4)
    scatters = population.covariance + 1e-3 * outer(np.vstack([np.zeros(4), tried]))
    precisions = limit_at(estimator_of(entry), population.mean, scatters, population.names).precision
    steepest = tried[np.linalg.norm(precisions[1:] - precisions[0], axis=(1, 2)).argmax()]
    far_row = {
        "kind": "normal",
        "mean": (50 * steepest).tolist(),
        "covariance": {"kind": "identity", "variance": 1e-6},
    }
    study = spec(
        replications=6,
        sample_sizes=[1_000_000],  # A kink shows only where the move is far above the sample's noise.
        center=False,
        models=[{"kind": "normal", "dim": 4, "covariance": {"kind": "ar1", "rho": 0.7}}],
        contaminations=[
            {"kind": "mixture", "levels": 1e-9, "model": far_row},
            {"kind": "shift", "levels": 0.01, "covariance": "wishart"},
            {"kind": "outlier_cells", "levels": 0.001},
        ],
        estimators=[entry],
        statistics=["precision"],
    )
    table = covstab.run(study, workers=1).stability.query("level > 0")
    assert (table.slope_lower <= table.slope).all() and (table.slope <= table.slope_upper).all()
    assert (table.slope - 3 * table.slope_upper_se <= table.sensitivity).all()
    assert (table.slope_lower / table.sensitivity).max() > 0.9
    assert (table.kink == (entry == "mtp2")).all()
