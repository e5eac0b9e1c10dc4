import json
from unittest.mock import patch

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from covstab import ConvergenceError, InputError, NoSolutionError, markowitz
from covstab.solvers.portfolio import active_set, corners
from covstab.solvers.portfolio.stack import UNREACHABLE, markowitz_stack
from tests.examples import HARD_INPUTS

CASES = json.loads((HARD_INPUTS / "expected.json").read_text())["cases"]
KINDS = ["regular", "few rows", "duplicate", "near duplicate", "hedge", "riskless"]


def problem(rng, dim, kind="regular"):
    n = max(2, dim // 2) if kind == "few rows" else 3 * dim
    returns = rng.normal(size=(n, dim)) + rng.choice([0, 1, 3]) * rng.normal(size=(n, 1))
    copies = {"duplicate": 1, "near duplicate": 1 + 1e-7 * rng.normal(size=n), "hedge": -1, "riskless": 0}
    if kind in copies:
        returns[:, 1] = copies[kind] * returns[:, 0]
    return rng.normal(size=dim), np.cov(returns, rowvar=False)


def value_by_cvxpy(mean, covariance, target):
    weights = cp.Variable(len(mean), nonneg=True)
    constraints = [cp.sum(weights) == 1] + ([] if target is None else [mean @ weights == target])
    objective = cp.Minimize(cp.quad_form(weights, cp.psd_wrap(covariance)) / 2)
    return cp.Problem(objective, constraints).solve(cp.CLARABEL)


def assert_feasible(result, mean, covariance, target):
    weights = result.weights
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1, abs=1e-14)
    unhedged = (weights @ np.sqrt(covariance.diagonal())) ** 2
    assert result.value == pytest.approx(weights @ covariance @ weights / 2, abs=1e-14 * unhedged)
    if target is not None:
        assert abs(weights @ mean - target) <= 1e-14 * (weights @ np.abs(mean))


def read_case(file, key):
    case = next(c for c in CASES if c["file"] == file and key in c["reference"])
    rows = pd.read_csv(HARD_INPUTS / file).dropna()
    return rows.mean(), rows.cov(ddof=0), case.get("target"), case["reference"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dim", [2, 5, 30, 150])
@pytest.mark.parametrize("place", [None, 0.5, 0.97])
def test_matches_cvxpy(kind, dim, place):
    mean, covariance = problem(np.random.default_rng(dim), dim, kind)
    target = None if place is None else mean.min() + place * np.ptp(mean)
    result = markowitz(mean, covariance, target)
    assert_feasible(result, mean, covariance, target)
    assert result.value == pytest.approx(value_by_cvxpy(mean, covariance, target), rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("kind", KINDS)
@given(
    seed=st.integers(0, 2**32),
    dim=st.sampled_from([2, 3, 8, 40, 150]),
    decades=st.sampled_from([0, 2, 6]),
    place=st.sampled_from([0, 1e-15, 1e-12, 1e-6, 0.3, 0.8]),
)
def test_no_corner_improves_on_badly_scaled_problems(kind, seed, dim, decades, place):
    rng = np.random.default_rng(seed)
    mean, covariance = problem(rng, dim, kind)
    units = 10 ** rng.uniform(-decades, decades, dim)
    mean, covariance = mean * units ** (seed % 2), covariance * np.outer(units, units)
    target = mean.min() + place * np.ptp(mean)
    result = markowitz(mean, covariance, target)
    assert_feasible(result, mean, covariance, target)

    above, below = mean > target, mean <= target
    surplus, shortfall = mean[above, None] - target, target - mean[below]
    risks, marginal = np.sqrt(covariance.diagonal()), covariance @ result.weights
    unhedged = risks @ result.weights
    slack = marginal - 2 * result.value + 1e-8 * unhedged * (risks + unhedged)
    if target - mean.min() > 1e-14 * abs(target):
        assert (shortfall * slack[above, None] + surplus * slack[below] >= 0).all()
    else:
        assert result.weights[mean.argmin()] == pytest.approx(1)


@pytest.mark.parametrize("unit", [1e-100, 1e-4, 1e100])
def test_units_do_not_matter(unit):
    mean, covariance = problem(np.random.default_rng(0), 12)
    plain, scaled = markowitz(mean, covariance, 0.2), markowitz(mean * unit, covariance * unit**2, 0.2 * unit)
    assert_allclose(scaled.weights, plain.weights, atol=1e-12)
    assert scaled.value / unit**2 == pytest.approx(plain.value, rel=1e-12)


def test_independent_assets_are_weighted_by_their_precisions():
    variances = np.logspace(-12, 12, 7)
    assert_allclose(markowitz(None, np.diag(variances)).weights[:4], (1 / variances / sum(1 / variances))[:4])


def test_assets_are_matched_by_name_and_keep_their_names():
    mean, covariance = problem(np.random.default_rng(0), 3)
    expected = markowitz(mean, covariance, mean.mean()).weights
    named_mean, named = pd.Series(mean, list("ABC")), pd.DataFrame(covariance, list("ABC"), list("ABC"))
    weights = markowitz(named_mean[list("CAB")], named.loc[list("BCA")], mean.mean()).weights
    assert weights.to_dict() == dict(zip("ABC", expected, strict=True))
    assert markowitz(named_mean, covariance).weights.index.tolist() == list("ABC")


def test_degenerate_means_and_covariances():
    covariance = np.diag([1.0, 3.0, 2.0])
    assert_allclose(markowitz([5, 5, 1], covariance, 5).weights, [0.75, 0.25, 0])
    assert_allclose(markowitz([0.3] * 3, covariance, 0.1 + 0.2).weights, markowitz(None, covariance).weights)
    assert_array_equal(markowitz(None, np.diag([1, 0, 2])).weights, [0, 1, 0])
    assert markowitz([1, 2, 3], np.zeros((3, 3)), 2.5).value == 0
    assert markowitz([1], [[4]], 1).value == 2


def test_a_singular_covariance_stored_in_float32():
    mean, covariance = problem(np.random.default_rng(1), 60, "few rows")
    assert markowitz(mean, covariance.astype(np.float32), 1.0).value == pytest.approx(
        markowitz(mean, covariance, 1.0).value, abs=1e-6
    )


def test_hard_inputs():
    mean, covariance, target, reference = read_case("target_return.csv", "weights")
    late_mean, late_covariance, _, late = read_case("late_listing.csv", "complete_rows_sample_cov")
    for result, expected in [
        (markowitz(mean, covariance, target), reference),
        (markowitz(late_mean, late_covariance), late["complete_rows_sample_cov"]),
    ]:
        assert result.value == pytest.approx(expected["objective"], rel=1e-9, abs=0)
        assert_allclose(result.weights, expected["weights"], atol=1e-8)


def test_an_unreachable_target_gives_the_range():
    mean, covariance, target, _ = read_case("target_return.csv", "attainable")
    with pytest.raises(NoSolutionError, match=r"range is -0\.00194042757\d* to 0\.00131599382"):
        markowitz(mean, covariance, target)


@pytest.mark.parametrize("e", [1e-3, 1e-6, 1e-12])
def test_the_value_is_not_lipschitz_in_the_mean(e):
    """Against Proposition 6.1 of Chen, Xu and Zähle: means e sqrt(2) apart, values 0.25 apart."""
    assert markowitz([1 + e, 1 - e, 0], np.eye(3), 1).value == pytest.approx(0.25, abs=1e-3)
    assert markowitz([1, 1 - 2 * e, 0], np.eye(3), 1).value == 0.5


@pytest.mark.parametrize("dim", [3, 5, 21, 101])
@pytest.mark.parametrize("target", [None, 1.0])
def test_members_of_a_stack_do_not_affect_each_other(dim, target):
    rng = np.random.default_rng(dim)
    means, covariances = map(np.array, zip(*(problem(rng, dim, kind) for kind in KINDS * 3), strict=True))
    means[4] = 0
    stack = markowitz_stack(means, covariances, target)
    assert stack.failures == {
        i: UNREACHABLE for i in range(18) if target and not means[i].min() <= 1 <= means[i].max()
    }
    assert np.isnan(stack.weights[list(stack.failures)]).all()
    assert np.flatnonzero(np.isnan(stack.values)).tolist() == list(stack.failures)
    for part in [slice(i, i + 1) for i in range(18)] + [slice(None, None, -2), slice(0)]:
        alone = markowitz_stack(means[part].copy(), covariances[part].copy(), target)
        assert_array_equal(alone.weights, stack.weights[part])
        assert_array_equal(alone.values, stack.values[part])


@given(st.integers(0, 2**32), st.sampled_from([4, 30, 200]), st.sampled_from([None, 0.0]))
def test_pivoting_solves_a_regular_problem_alone_and_agrees_with_daqp(seed, dim, target):
    rng = np.random.default_rng(seed)
    mean, covariance = np.linspace(-1, 1, dim), np.cov(rng.normal(size=(dim, 5 * dim)))
    with patch.object(active_set.daqp, "solve", side_effect=AssertionError):
        pivoted = markowitz(mean, covariance, target)
    with patch.object(active_set, "pivot", lambda _, __, positions: positions.fill(np.nan)):
        assert_allclose(pivoted.weights, markowitz(mean, covariance, target).weights, atol=1e-10)


@pytest.mark.parametrize("target", [None, 0.5])
def test_more_assets_than_rows_are_solved_on_regular_lists(target):
    rng = np.random.default_rng(0)
    mean, covariance = np.linspace(-1, 1, 240), np.cov(rng.normal(size=(240, 220)))
    with patch.object(active_set.daqp, "solve", side_effect=AssertionError):
        result = markowitz(mean, covariance, target)
    assert_feasible(result, mean, covariance, target)
    assert result.value == pytest.approx(value_by_cvxpy(mean, covariance, target), abs=1e-8)


def test_a_wrong_answer_from_the_solver_is_never_returned(monkeypatch):
    mean, covariance = problem(np.random.default_rng(0), 8)
    expected = markowitz(mean, covariance, 0.1)
    monkeypatch.setattr(active_set, "pivot", lambda _, __, positions: positions.fill(1))
    assert_allclose(markowitz(mean, covariance, 0.1).weights, expected.weights, atol=1e-9)
    monkeypatch.setattr(corners, "_MAX_ROUNDS", 1)
    with pytest.raises(ConvergenceError):
        markowitz(mean, covariance, 0.1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"covariance": np.ones((5, 2))}, "square"),
        ({"covariance": [[1, np.nan], [np.nan, 1]]}, "covariance has NaN"),
        ({"covariance": [[1, 0.5], [0, 1]]}, "covariance is not symmetric"),
        ({"covariance": [[1, 2], [2, 1]]}, "eigenvalue -1"),
        ({"covariance": [[1, 1e-9], [1e-9, 0]]}, "no variance"),
        ({"mean": [1, 2, 3]}, "2 assets"),
        ({"mean": [1, np.inf]}, "asset 1"),
        ({"mean": None}, "needs the assets' mean"),
        ({"target": np.nan}, "finite"),
        ({"target": "1"}, "number"),
        ({"max_weight": 0}, "positive"),
        ({"max_weight": np.nan}, "positive"),
        (
            {"mean": pd.Series({"z": 1, "a": 2}), "covariance": pd.DataFrame(np.eye(2), columns=["a", "b"])},
            "only mean has z; only covariance has b",
        ),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        markowitz(**{"mean": [1, 2], "covariance": np.eye(2), "target": 1.5, **arguments})
