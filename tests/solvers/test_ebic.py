import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from covstab import glasso, glasso_path, mtp2
from covstab.solvers import ebic, ebic_stack, solve_stack
from tests.solvers.oracles import relative_error

GRID = np.logspace(0, -2, 100)


def correlations(kind, dim, n, count=4):
    rng = np.random.default_rng([dim, n])
    loadings = rng.normal(size=(dim, 2))
    truth = {
        "independent": np.eye(dim),
        "chain": 0.6 ** np.abs(np.subtract.outer(range(dim), range(dim))),
        "factors": loadings @ loadings.T + np.eye(dim),
        "nearly equal": 0.95 + 0.05 * np.eye(dim),
    }[kind]
    return np.array([np.corrcoef(rng.multivariate_normal(np.zeros(dim), truth, n).T) for _ in range(count)])


def score(fit, S, n):
    edges = np.count_nonzero(np.triu(fit.precision, 1))
    likelihood = n / 2 * (np.linalg.slogdet(fit.precision)[1] - np.trace(S @ fit.precision))
    return -2 * likelihood + edges * np.log(n) + 2 * edges * np.log(len(S))


@pytest.mark.parametrize("kind", ["independent", "chain", "factors", "nearly equal"])
@pytest.mark.parametrize(("dim", "n"), [(6, 40), (20, 15), (20, 400)])
@pytest.mark.parametrize("attractive", [False, True])
def test_chooses_what_the_whole_grid_would(kind, dim, n, attractive):
    stack = correlations(kind, dim, n)
    fits, lams = ebic_stack(stack, n, attractive=attractive)
    for S, precision, lam in zip(stack, fits.precision, lams, strict=True):
        pairs = S[np.triu_indices(dim, 1)]
        grid = GRID * (pairs if attractive else np.abs(pairs)).max()
        path = [mtp2(S, each) for each in grid] if attractive else glasso_path(S, grid, False)
        best = np.argmin([score(fit, S, n) for fit in path])
        if best < 99 or n <= dim:
            assert lam == pytest.approx(grid[best], rel=1e-12)
        else:
            assert lam <= grid[-1] * (1 + 1e-12)
        alone = mtp2(S, lam) if attractive else glasso(S, lam, False)
        assert relative_error(precision, alone.precision) < 2e-6


def test_most_of_the_grid_is_never_fitted(monkeypatch):
    fitted = []

    def counted(scatters, *arguments, **options):
        fitted.append(len(scatters))
        return solve_stack(scatters, *arguments, **options)

    monkeypatch.setattr(ebic, "solve_stack", counted)
    ebic_stack(correlations("chain", 25, 500, count=10), 500)
    assert sum(fitted) < 10 * 30


def test_the_grid_goes_on_while_its_end_is_best():
    """With one pair, a smaller lam always fits better at the same price."""
    _, lams = ebic_stack(np.array([[[1, 0.5], [0.5, 1]]]), 1000)
    assert lams[0] < 1e-4


def test_members_do_not_affect_each_other():
    stack = np.concatenate([correlations(kind, 10, 200, 2) for kind in ("chain", "factors", "nearly equal")])
    stack[1], stack[2, 0, 0], stack[3, 0, 1] = np.eye(10), np.nan, np.inf
    stack[3, 1, 0] = np.inf
    fits, lams = ebic_stack(stack, 200)
    assert list(fits.failures) == [2, 3]
    assert_allclose(lams[1:4], [0, np.nan, np.nan])
    for member in range(len(stack)):
        alone, lam = ebic_stack(stack[member, None], 200)
        assert_array_equal(alone.precision[0], fits.precision[member])
        assert_array_equal(lam[0], lams[member])


def test_one_variable_has_no_edge_to_choose():
    fits, lams = ebic_stack(np.array([[[4.0]]]), 10)
    assert (fits.precision.item(), lams.item()) == (0.25, 0)
