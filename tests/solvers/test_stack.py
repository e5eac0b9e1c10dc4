from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covstab.errors import InputError
from covstab.solvers import glasso, mtp2, problem, solve_stack
from covstab.solvers.kernels import workspace
from tests.solvers.oracles import relative_error, scatter


def stack(dim):
    return np.array([scatter(n, dim, seed=n, common=n % 2) for n in (2, 3, 10, 41, 200)])


@pytest.mark.parametrize("dim", [1, 7, 8, 33])
@pytest.mark.parametrize("attractive", [False, True])
def test_a_member_has_the_bits_of_the_single_fit(dim, attractive):
    scatters = stack(dim)
    fits = solve_stack(scatters, 0.0 if attractive else 0.05, attractive=attractive)
    for member, S in enumerate(scatters):
        fit = mtp2(S) if attractive else glasso(S, 0.05)
        assert np.array_equal(fits.precision[member], fit.precision)
        assert np.array_equal(fits.covariance[member], fit.covariance)
        assert fits.log_det[member] == fit.log_det


@pytest.mark.parametrize(("lam", "attractive"), [(0, False), (0.02, False), (0.3, False), (0, True)])
@pytest.mark.parametrize("dim", [2, 5, 16, 43])
def test_the_kernels_read_nothing_stale_and_stay_in_their_workspace(monkeypatch, dim, lam, attractive):
    scatters = np.concatenate([stack(dim), stack(dim)[-2:]])
    scatters[-2:, 0, 1] = scatters[-2:, 1, 0] = np.nan, np.inf
    expected = solve_stack(scatters, lam, attractive=attractive)
    assert {5, 6} <= set(expected.failures)
    fences = []

    def poisoned(shape, dtype):
        arena = np.full((3, *shape), 2**31 if dtype is np.uint32 else np.nan, dtype)
        fences.append((arena[::2], arena[::2].tobytes()))
        return arena[1]

    monkeypatch.setattr(workspace, "_aligned", poisoned)
    monkeypatch.setattr(problem, "_reused_workspace", lambda dim, thread: workspace.allocate(dim))
    fits = solve_stack(scatters, lam, attractive=attractive)
    assert np.array_equal(fits.precision, expected.precision, equal_nan=True)
    assert fences
    assert all(fence.tobytes() == before for fence, before in fences)


@pytest.mark.parametrize("attractive", [False, True])
def test_each_member_may_have_its_own_lam(attractive):
    scatters = np.array([scatter(30, 8, 0), scatter(30, 8, 1), scatter(2, 8, 2), scatter(2, 8, 2)])
    lams = [0.1, 0.0, 0.0, 0.3]
    fits = solve_stack(scatters, lams, attractive=attractive)
    for member, lam in enumerate(lams):
        alone = solve_stack(scatters[member, None], lam, attractive=attractive)
        assert np.array_equal(fits.precision[member], alone.precision[0], equal_nan=True)
        assert fits.failures.get(member) == alone.failures.get(0)
    with pytest.raises(InputError, match="3 values for a stack of 4"):
        solve_stack(scatters, lams[:3])


def test_threads_do_not_disturb_each_other():
    stacks = [np.array([scatter(30, 20, seed)] * 50) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda scatters: solve_stack(scatters, 0.05), stacks))
    for scatters, fits in zip(stacks, results, strict=True):
        assert (fits.precision == glasso(scatters[0], 0.05).precision).all()


def test_failures_are_listed_and_leave_the_others_alone():
    good = scatter(20, 3)
    constant, duplicated = good * np.outer([1, 0, 1], [1, 0, 1]), good[np.ix_([0, 1, 0], [0, 1, 0])]
    fits = solve_stack([constant, good, duplicated, good * np.nan], 0, attractive=True, names=["x", "y", "z"])
    assert list(fits.failures) == [0, 2, 3]
    assert "constant column y" in fits.failures[0]
    assert "columns x and z" in fits.failures[2]
    for values in (fits.precision, fits.covariance, fits.log_det):
        assert np.isnan(values[[0, 2, 3]]).all()
    assert np.array_equal(fits.precision[1], mtp2(good).precision)


def test_a_member_that_failed_starts_cold():
    scatters = stack(12)
    start = solve_stack(scatters, 0)
    assert list(start.failures) == [0, 1, 2]
    warm, cold = solve_stack(scatters, 0.05, start=start), solve_stack(scatters, 0.05)
    assert np.array_equal(warm.precision[:3], cold.precision[:3])
    assert relative_error(warm.precision[3:], cold.precision[3:]) < 2e-6


@given(st.integers(2, 60), st.integers(0, 2**32))
def test_singular_means_singular_in_any_units(dim, seed):
    scales = 10 ** np.random.default_rng(seed).uniform(-30, 30, dim)
    scatters = np.array([scatter(dim - 1, dim, seed), scatter(dim + 3, dim, seed)])
    fits = solve_stack(scatters * np.outer(scales, scales), 0)
    assert list(fits.failures) == [0]
    assert relative_error(fits.precision[1] * np.outer(scales, scales), np.linalg.inv(scatters[1])) < 1e-9
    assert fits.log_det[1] == pytest.approx(-np.linalg.slogdet(scatters[1])[1] - 2 * np.log(scales).sum())


def test_shapes():
    assert solve_stack(np.empty((0, 4, 4)), 0.1).precision.shape == (0, 4, 4)
    with pytest.raises(InputError, match="shape"):
        solve_stack(np.eye(3), 0.1)
    with pytest.raises(InputError, match="start has the shape"):
        solve_stack(stack(3), 0.1, start=solve_stack(stack(3)[:2], 0.1))
