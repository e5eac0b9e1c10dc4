import os
import signal
import threading

import cvxpy
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covstab.errors import ConvergenceError, InputError, NoSolutionError
from covstab.solvers import glasso, glasso_path, mtp2, newton
from tests.solvers.oracles import assert_optimal, objective, penalties, relative_error, scatter

KINDS = {"glasso": (True, False), "glasso off the diagonal": (False, False), "mtp2": (False, True)}
kinds = st.sampled_from(list(KINDS))
seeds = st.integers(0, 2**32)
lams = st.sampled_from([0.003, 0.03, 0.1, 0.4])


def solve(kind, S, lam, **options):
    diagonal, attractive = KINDS[kind]
    return mtp2(S, lam, **options) if attractive else glasso(S, lam, diagonal, **options)


@given(kinds, st.integers(2, 80), st.integers(1, 45), lams, st.sampled_from([0, 0.5, 2]), seeds)
def test_is_optimal_with_any_number_of_rows(kind, n, dim, lam, common, seed):
    S = scatter(n, dim, seed, common)
    assert_optimal(solve(kind, S, lam), S, lam, *KINDS[kind])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "dim", "lam"), [(1000, 100, 0.01), (100, 300, 0.1), (300, 300, 0.17)])
def test_dense_sparse_and_disconnected_solutions(kind, n, dim, lam):
    S = scatter(n, dim)
    assert_optimal(solve(kind, S, lam), S, lam, *KINDS[kind])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [5, 40])
def test_agrees_with_cvxpy(kind, n):
    diagonal, attractive = KINDS[kind]
    S = scatter(n, 8, common=0.7)
    lam = np.random.default_rng(1).uniform(0.01, 0.1, (8, 8))
    penalty = penalties(lam + lam.T, 8, diagonal)
    K = cvxpy.Variable((8, 8), symmetric=True)
    cost = cvxpy.trace(S @ K) - cvxpy.log_det(K) + cvxpy.sum(cvxpy.multiply(penalty, cvxpy.abs(K)))
    problem = cvxpy.Problem(cvxpy.Minimize(cost), [cvxpy.upper_tri(K) <= 0] if attractive else [])
    problem.solve(solver="CLARABEL")
    fit = solve(kind, S, lam + lam.T)
    assert objective(fit.precision, S, penalty) == pytest.approx(problem.value, abs=1e-6)
    assert relative_error(fit.precision, K.value) < 1e-3


@given(kinds, st.integers(4, 40), lams, st.sampled_from([1e-2, 1e-4, 1e-6]), seeds)
def test_the_residual_bounds_the_error(kind, n, lam, tol, seed):
    S = scatter(n, 20, seed, common=1)
    fit, optimum = solve(kind, S, lam, tol=tol), solve(kind, S, lam, tol=1e-10)
    assert fit.residual <= tol
    assert relative_error(fit.precision, optimum.precision) <= fit.residual + 1e-10
    assert relative_error(fit.covariance, optimum.covariance) <= fit.residual + 1e-10


@given(kinds, st.integers(3, 30), lams, seeds)
def test_commutes_with_scaling_and_permutation(kind, n, lam, seed):
    rng, S = np.random.default_rng(seed), scatter(n, 15, seed, common=0.5)
    scales, order = 10 ** rng.uniform(-40, 40, 15), np.ix_(*[rng.permutation(15)] * 2)
    units = np.outer(scales, scales)
    fit, other = solve(kind, S, lam), solve(kind, (S * units)[order], (lam * units)[order])
    assert relative_error(other.precision * units[order], fit.precision[order]) < 2e-6
    assert relative_error(other.covariance / units[order], fit.covariance[order]) < 2e-6


@given(st.integers(4, 40), st.floats(-5, -1), seeds)
def test_solves_nearly_duplicated_columns(n, noise, seed):
    rows = np.random.default_rng(seed).standard_normal((n, 12))
    rows[:, 7] = rows[:, 2] + 10**noise * rows[:, 7]
    S = rows.T @ rows / n
    assert_optimal(mtp2(S), S, 0, attractive=True)
    assert_optimal(glasso(S, 0.01, False), S, 0.01)


@pytest.mark.parametrize(("n", "dim", "seed"), [(2, 100, 0), (2, 100, 1), (2, 100, 2), (3, 300, 0)])
def test_mtp2_from_two_or_three_rows(n, dim, seed):
    S = scatter(n, dim, seed)
    fit = mtp2(S)
    assert_optimal(fit, S, 0, attractive=True)
    assert np.abs(fit.covariance.diagonal() / S.diagonal() - 1).max() < 1e-5


@pytest.mark.parametrize("gap", [1e-4, 1e-8, 1e-11])
def test_a_close_pair_has_the_closed_form(gap):
    r = 1 - gap
    fit = mtp2([[1, r], [r, 1]])
    assert relative_error(fit.precision, np.array([[1, -r], [-r, 1]]) / ((1 - r) * (1 + r))) <= fit.residual


def test_names_the_pair_that_is_too_close_for_float64():
    rows = np.random.default_rng(0).standard_normal((30, 5))
    rows[:, 3] = rows[:, 1] + 2e-7 * rows[:, 3]
    with pytest.raises(ConvergenceError, match="columns b and d are too close"):
        mtp2(rows.T @ rows, names="abcde")


@pytest.mark.parametrize("lam", [1e-3, 1e-5, 1e-8])
def test_a_tiny_penalty_on_a_singular_matrix(lam):
    S = scatter(3, 20)
    assert_optimal(glasso(S, lam, False), S, lam)


def test_a_large_penalty_leaves_the_diagonal():
    S = scatter(20, 6)
    assert np.array_equal(glasso(S, 5).precision, np.diag(1 / (S.diagonal() + 5)))


def test_zero_and_infinite_penalties_fit_a_given_graph():
    S = scatter(3, 8)  # Singular, but a chain needs only its 2 x 2 blocks.
    chain = np.abs(np.subtract.outer(range(8), range(8))) <= 1
    expected = -np.diag(np.pad(1 / S.diagonal()[1:-1], 1))
    for i in range(7):
        expected[i : i + 2, i : i + 2] += np.linalg.inv(S[i : i + 2, i : i + 2])
    fit = glasso(S, np.where(chain, 0, np.inf))
    assert relative_error(fit.precision, expected) < 1e-6
    assert not fit.precision[~chain].any()


@pytest.mark.parametrize("dim", [1, 3, 12, 60])
def test_no_penalty_is_the_inverse(dim):
    S = scatter(100, dim)
    assert relative_error(glasso(S, 0).precision, np.linalg.inv(S)) < 1e-12
    assert relative_error(glasso(S, np.eye(dim)).precision, np.linalg.inv(S + np.eye(dim))) < 1e-12


def test_a_singular_matrix_names_its_collinear_columns_or_its_rank():
    rows = np.random.default_rng(0).standard_normal((50, 12))
    rows[:, 4] = 1e6 * rows[:, 0] - 1e5 * rows[:, 9]
    with pytest.raises(NoSolutionError, match="columns 0, 4 and 9 are collinear"):
        glasso(rows.T @ rows, 0)
    with pytest.raises(NoSolutionError, match="rank is 5 of 20"):
        glasso(scatter(5, 20), 0)


def test_a_path_is_in_the_order_given():
    S, path = scatter(15, 30, common=1), [0.05, 0.5, 0.01, 0.2, 0.2]
    for lam, fit in zip(path, glasso_path(S, path), strict=True):
        assert_optimal(fit, S, lam, penalize_diagonal=True)


@given(kinds, kinds, lams, lams, seeds)
def test_any_start_gives_the_same_answer(kind, other_kind, lam, other_lam, seed):
    S = scatter(10, 14, seed)
    start = solve(other_kind, scatter(10, 14, seed + seed % 2), other_lam)
    assert relative_error(solve(kind, S, lam, start=start).precision, solve(kind, S, lam).precision) < 2e-6


def test_starting_at_the_answer_saves_sweeps():
    S = scatter(30, 40, common=1)
    cold = mtp2(S)
    assert mtp2(S, start=cold).iterations < cold.iterations / 2


def test_every_kind_of_array_gives_the_same_bits():
    S = np.round(scatter(20, 6) * 100)
    frozen = S.copy()
    frozen.flags.writeable = False
    strided = np.kron(S, np.ones((2, 2)))[::2, ::2]
    forms = [S.astype(np.float32), S.astype(int), S.astype(">f8"), np.asfortranarray(S), frozen, strided]
    for form in [*forms, pd.DataFrame(S), S.tolist()]:
        assert np.array_equal(glasso(form, 5).precision, glasso(S, 5.0).precision)
    assert np.array_equal(S, frozen)


def test_rounding_in_float32_is_not_asymmetry():
    S = np.corrcoef(np.random.default_rng(0).standard_normal((20, 50)), dtype=np.float32)
    assert not np.array_equal(S, S.T)
    assert_optimal(glasso(S, 0.1, False), (S.astype(float) + S.T) / 2, 0.1)


@pytest.mark.parametrize(
    ("S", "lam", "message"),
    [
        (np.ones((3, 2)), 0.1, "square"),
        (np.ones((0, 0)), 0.1, "square"),
        ([[1, "a"], ["a", 1]], 0.1, "real numbers"),
        (np.eye(2) * 1j, 0.1, "real numbers"),
        (pd.DataFrame([[1, np.nan], [np.nan, np.nan]], columns=["x", "y"]), 0.1, "NaN .* in column y"),
        ([[1, np.inf], [np.inf, 1]], 0.1, "infinite entries in columns 0 and 1"),
        ([[1, 0.5], [0.4, 1]], 0.1, "not symmetric: for columns 0 and 1"),
        ([[1, 0], [0, -1]], 2, "negative variance in column 1"),
        (np.eye(2) * 1e-310, 0, "change the units"),
        (np.eye(2), -0.1, "at least 0"),
        (np.eye(2), np.nan, "at least 0"),
        (np.eye(2), [0.1, 0.2], "2 x 2 matrix"),
        (np.eye(2), [[0, 1], [2, 0]], "lam must be symmetric"),
    ],
)
def test_bad_input_names_its_cause(S, lam, message):
    with pytest.raises(InputError, match=message):
        glasso(S, lam)


def test_mismatched_names_and_starts_are_refused():
    with pytest.raises(InputError, match="3 names for 2 columns"):
        mtp2(np.eye(2), names=["a", "b", "c"])
    with pytest.raises(InputError, match="start has the shape"):
        mtp2(np.eye(2), start=mtp2(np.eye(3)))


def test_inputs_are_matched_by_name_and_the_fit_keeps_the_names():
    names, other = list("abcd"), list("cadb")
    S = scatter(30, 4)
    lam = 0.02 * np.add.outer(range(4), range(4))
    expected = pd.DataFrame(glasso(S, lam).precision, names, names)
    S, lam = pd.DataFrame(S, names, names), pd.DataFrame(lam, names, names)

    fit = glasso(S, lam.loc[other, other])
    pd.testing.assert_frame_equal(fit.precision, expected)
    pd.testing.assert_frame_equal(glasso(S.loc[other], lam[other]).precision, expected)
    pd.testing.assert_frame_equal(glasso(S.loc[other, other], lam, names=names).precision, expected)
    pd.testing.assert_frame_equal(glasso_path(S.to_numpy(), [lam[other]], names=names)[0].precision, expected)
    assert mtp2(S).covariance.index.tolist() == names
    assert glasso(S.loc[other, other], lam, start=fit).iterations == 1


@pytest.mark.parametrize("argument", ["lam", "start", "names"])
def test_other_names_are_refused(argument):
    S, other = (pd.DataFrame(np.eye(2), names, names) for names in (["a", "b"], ["a", "z"]))
    given = {"lam": other, "start": glasso(other, 0.1), "names": ["a", "z"]}
    with pytest.raises(InputError, match=f"only {argument} has z"):
        glasso(S, **{"lam": 0.1, argument: given[argument]})


@pytest.mark.parametrize("lam", [0, 1e-3])
def test_asymmetry_in_the_last_bit_changes_nothing(lam):
    """A sparse inverse makes entries cancel, in some of these on one side of the diagonal alone."""
    for seed in range(200):
        edges = np.triu(np.random.default_rng(seed).random((7, 7)) < 0.3, 1)
        S = np.linalg.inv(np.eye(7) - 0.1 * (edges + edges.T))
        assert relative_error(glasso(S, lam).precision, glasso((S + S.T) / 2, lam).precision) < 2e-6


def test_a_problem_beyond_float64_is_refused_before_any_newton_step(monkeypatch):
    monkeypatch.setattr(newton, "_newton_step", None)
    with pytest.raises(ConvergenceError, match="raise lam"):
        glasso(np.cov(np.random.default_rng(0).normal(size=(200, 5)), bias=True), 1e-12, False)


def test_a_few_nearly_equal_columns_do_not_hold_up_the_rest():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(100, 150)) + rng.normal(size=(100, 1))
    rows[:, 1] = rows[:, 0] + 0.03 * rows[:, 1]
    assert mtp2(np.corrcoef(rows.T)).iterations < 30


def test_a_correlation_above_one_names_the_eigenvalue():
    with pytest.raises(NoSolutionError, match="eigenvalue is -1"):
        mtp2([[1, 2], [2, 1]])


def test_ctrl_c_stops_a_long_fit():
    S, threads = scatter(300, 700), set(threading.enumerate())
    glasso(S[:9, :9], 0.1)
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            glasso(S, 1e-5)  # This would take minutes.
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)
    for thread in set(threading.enumerate()) - threads:
        thread.join(20)
        assert not thread.is_alive()
