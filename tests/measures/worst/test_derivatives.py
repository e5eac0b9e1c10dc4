"""Each derivative against central differences of the fits, and each adjoint against its derivative."""

import numpy as np
import pytest

from covstab.matrices import symmetrized
from covstab.measures.worst.derivatives import statistic_derivative
from covstab.measures.worst.limits import limit_at, limit_derivative
from covstab.measures.worst.support import conjugate_gradients, factored
from tests.measures.worst.cases import GLASSO, STANDARDISED, ar1, estimator_of, generic, statistic_of

ESTIMATORS = [
    *("sample", "diagonal", "equal_weight", "ledoit_wolf", "bayes", "nonlinear_shrinkage", "mtp2"),
    *(GLASSO, STANDARDISED, GLASSO | {"standardize": True}, GLASSO | {"lam": "ebic"}),
    {"kind": "mtp2", "lam": 0.05, "standardize": True},
]
STATISTICS = [
    *("covariance", "precision", "correlation", "inverse_correlation", "mean_covariance"),
    *("eigenvalues", "top_eigenvalue", "spectral_gap", {"kind": "eigenvalue", "index": 3}),
    *(
        {"kind": kind, **mandate}
        for kind in ("portfolio_value", "portfolio_weights")
        for mandate in ({}, {"target": 0.3}, {"short": True, "target": 1}, {"max_weight": 0.25})
    ),
]


@pytest.mark.parametrize("reused", [True, False])
@pytest.mark.parametrize("entry", ESTIMATORS, ids=str)
def test_derivatives_agree_with_differences_and_with_their_adjoints(entry, reused):
    population, estimator, generator = generic(6, 1, mean=1), estimator_of(entry), np.random.default_rng(0)
    mean, scatter, step = population.mean, population.covariance[None], 1e-3
    in_mean, in_scatter = generator.normal(size=(1, 6)), symmetrized(generator.normal(size=(1, 6, 6))) / 4
    fit, above, below = (
        limit_at(estimator, mean + size * in_mean, scatter + size * in_scatter, population.names)
        for size in (0, step, -step)
    )
    of_limit = limit_derivative(estimator, scatter, fit, 1e-10, reused)
    for statistic in map(statistic_of, STATISTICS):
        derivative = statistic_derivative(statistic, fit).after(of_limit)
        move = derivative.forward(in_mean, in_scatter)
        difference = (statistic.evaluate(above)[0] - statistic.evaluate(below)[0]) / (2 * step)
        assert np.linalg.norm(move - difference) <= 2e-3 * np.linalg.norm(difference) + 1e-6, statistic.label
        slopes = generator.normal(size=move.shape)
        by_mean, by_scatter = derivative.adjoint(slopes)
        pulled = np.vdot(by_mean, in_mean) + np.vdot(by_scatter, in_scatter)
        assert pulled == pytest.approx(np.vdot(slopes, move), abs=1e-8), statistic.label


def test_both_solvers_solve_the_system_on_the_support():
    population, generator = generic(12, 2), np.random.default_rng(0)
    fit = limit_at(estimator_of(GLASSO), population.mean, population.covariance[None], population.names)
    support, targets = fit.precision != 0, symmetrized(generator.normal(size=(3, 12, 12)))
    targets[1] = 0
    assert 12 < support.sum() < 144
    for solution in (
        factored(fit.covariance[0], support[0])(targets),
        conjugate_gradients(fit.covariance, fit.precision, support, targets, 1e-12),
    ):
        assert not (solution * ~support).any()
        assert fit.covariance @ solution @ fit.covariance * support == pytest.approx(targets * support)


def test_a_kink_is_an_idle_constraint_that_is_tight():
    def has_kink(entry, population):
        estimator, scatter = estimator_of(entry), population.covariance[None]
        fit = limit_at(estimator, population.mean, scatter, population.names)
        return limit_derivative(estimator, scatter, fit, 1e-4, reused=True).kink

    assert has_kink("mtp2", ar1(6))
    assert has_kink(GLASSO, ar1(2, rho=0.1))
    assert not has_kink("mtp2", generic(6, 1))
    assert not has_kink(GLASSO, ar1(6))
