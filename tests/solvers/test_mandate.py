import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog

from covstab import ConvergenceError, NoSolutionError, markowitz
from covstab.solvers.portfolio import mandated, markowitz_stack
from tests.solvers.test_portfolio import KINDS, problem

MANDATES = [("regular", True, False), ("regular", True, True), *((kind, False, True) for kind in KINDS)]


def least_by_linprog(costs, short, cap, mean=None, target=None):
    rows = [np.ones(len(costs))] + ([] if target is None else [mean])
    sides = [1, target][: len(rows)]
    return linprog(costs, A_eq=rows, b_eq=sides, bounds=(-cap if short else 0, cap)).fun


def target_at(place, mean, short, cap):
    if place is None:
        return None
    least, most = least_by_linprog(mean, short, cap), -least_by_linprog(-mean, short, cap)
    return least + place * (most - least)


@pytest.mark.parametrize(("kind", "short", "capped"), MANDATES)
@pytest.mark.parametrize("dim", [4, 30, 120])
@pytest.mark.parametrize("place", [None, 0.9])
def test_matches_cvxpy(kind, short, capped, dim, place):
    mean, covariance = problem(np.random.default_rng(dim), dim, kind)
    cap = 1.6 / dim
    target = target_at(place, mean, short, cap)
    result = markowitz(mean, covariance, target, short=short, max_weight=cap if capped else None)

    weights = cp.Variable(dim, nonneg=not short)
    constraints = [cp.sum(weights) == 1]
    if capped:
        constraints.append(cp.abs(weights) <= cap)
    if target is not None:
        constraints.append(mean @ weights == target)
    objective = cp.Minimize(cp.quad_form(weights, cp.psd_wrap(covariance)) / 2)
    assert result.value == pytest.approx(cp.Problem(objective, constraints).solve(cp.CLARABEL), 1e-6, 1e-7)
    weights.value = result.weights
    assert max(np.max(constraint.violation()) for constraint in constraints) < 1e-11


@pytest.mark.parametrize(("kind", "short"), [(kind, short) for kind, short, capped in MANDATES if capped])
@given(
    seed=st.integers(0, 2**32),
    dim=st.sampled_from([4, 8, 40, 100]),
    room=st.sampled_from([1, 1.001, 2, 3.5]),
    decades=st.sampled_from([0, 1.5]),
    place=st.sampled_from([None, 0.001, 0.3, 0.8]),
)
def test_no_feasible_trade_lowers_the_variance(kind, short, seed, dim, room, decades, place):
    rng = np.random.default_rng(seed)
    mean, covariance = problem(rng, dim, kind)
    units = 10 ** rng.uniform(-decades, decades, dim)
    covariance, cap = covariance * np.outer(units, units), room / dim
    target = target_at(place, mean, short, cap)
    weights = markowitz(mean, covariance, target, short=short, max_weight=cap).weights
    assert (-cap if short else 0) <= weights.min() <= weights.max() <= cap
    assert weights.sum() == pytest.approx(1, abs=1e-9)
    marginal = covariance @ weights / (np.abs(weights) @ np.sqrt(covariance.diagonal())) ** 2
    assert marginal @ weights <= least_by_linprog(marginal, short, cap, mean, target) + 1e-6


@pytest.mark.parametrize("unit", [1e-100, 1e-4, 1e100])
@pytest.mark.parametrize(("short", "cap"), [(True, None), (True, 0.2), (False, 0.2)])
def test_units_do_not_matter(unit, short, cap):
    mean, covariance = problem(np.random.default_rng(0), 12)
    plain = markowitz(mean, covariance, 0.2, short=short, max_weight=cap)
    scaled = markowitz(mean * unit, covariance * unit**2, 0.2 * unit, short=short, max_weight=cap)
    assert_allclose(scaled.weights, plain.weights, atol=1e-11)


def test_closed_forms():
    assert_allclose(markowitz(None, [[1, 1.5], [1.5, 4]], short=True).weights, [1.25, -0.25])
    assert_allclose(markowitz([0, 1], np.eye(2), 3, short=True).weights, [-2, 3])
    assert_allclose(markowitz(None, np.diag([1, 10, 30]), max_weight=0.6).weights, [0.6, 0.3, 0.1])
    assert_allclose(markowitz([1, 2, 4], np.eye(3), 3, max_weight=0.5).weights, [0, 0.5, 0.5], atol=1e-12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"covariance": np.ones((3, 3)), "short": True}, "singular"),
        ({"covariance": np.diag([1, 0, 1]), "short": True, "max_weight": 0.5}, "singular"),
        ({"max_weight": 0.3}, "3 assets need at least 1/3"),
        ({"max_weight": 0.5, "target": 3.5}, r"range is 1\.5 to 3\.0"),
        ({"max_weight": 1, "short": True, "target": 6}, r"range is -1\.0 to 5\.0"),
        ({"mean": [2, 2, 2], "short": True, "target": 1}, r"range is 2\.0 to 2\.0"),
    ],
)
def test_a_problem_with_no_answer_names_its_cause(arguments, message):
    with pytest.raises(NoSolutionError, match=message):
        markowitz(**{"mean": [1, 2, 4], "covariance": np.eye(3), **arguments})


def test_a_singular_member_fails_alone():
    rng = np.random.default_rng(0)
    covariances = np.array([np.cov(rng.normal(size=(20, n))) for n in (40, 20, 21)])
    stack = markowitz_stack(None, covariances, short=True)
    assert stack.failures == {1: mandated.SINGULAR}
    assert np.isnan(stack.values).tolist() == [False, True, False]
    assert_array_equal(stack.weights[2], markowitz_stack(None, covariances[2:], short=True).weights[0])


def test_a_wrong_answer_from_the_solver_is_never_returned(monkeypatch):
    mean, covariance = problem(np.random.default_rng(0), 8)
    expected = markowitz(mean, covariance, max_weight=0.3)
    solve = mandated.daqp.solve
    monkeypatch.setattr(mandated.daqp, "solve", lambda H, *rest, **options: solve(H * H, *rest, **options))
    assert_allclose(markowitz(mean, covariance, max_weight=0.3).weights, expected.weights, atol=1e-12)
    monkeypatch.setattr(mandated, "factorise", lambda _: (np.eye(8), 1))
    with pytest.raises(ConvergenceError):
        markowitz(mean, covariance, max_weight=0.3)
