"""The inputs on which other tools fail."""

import json

import numpy as np
import pandas as pd
import pytest

from covstab.errors import NoSolutionError
from covstab.solvers import glasso, mtp2, solve_stack
from tests.examples import HARD_INPUTS
from tests.solvers.oracles import assert_optimal, objective, penalties, relative_error

CASES = {case["file"][:-4]: case for case in json.loads((HARD_INPUTS / "expected.json").read_text())["cases"]}
OPTIMA = [
    (name, problem)
    for name, case in CASES.items()
    for problem in ("glasso_offdiag", "glasso_all_entries", "mtp2")
    if case["reference"].get(problem)
]


def read(name):
    table = pd.read_csv(HARD_INPUTS / f"{name}.csv")
    return table if CASES[name]["holds"] == "covariance" else table.cov(ddof=0)


@pytest.mark.parametrize(("name", "problem"), OPTIMA)
def test_reaches_the_known_optimum(name, problem):
    S, reference = read(name).to_numpy(), CASES[name]["reference"][problem]
    attractive, diagonal = problem == "mtp2", problem == "glasso_all_entries"
    lam = 0 if attractive else CASES[name]["lam"]
    fit = mtp2(S) if attractive else glasso(S, lam, diagonal)
    assert_optimal(fit, S, lam, diagonal, attractive)
    value = objective(fit.precision, S, penalties(lam, len(S), diagonal))
    assert value == pytest.approx(reference["objective"], abs=1e-9)
    if (name, problem) == ("covariance_given_as_rows", "mtp2"):
        # This S is a Markov chain's, so the optimum is its inverse. The file counts rounding errors as edges.
        assert relative_error(fit.precision, np.linalg.inv(S)) < 1e-6
    else:
        assert np.count_nonzero(np.triu(fit.precision, 1)) == reference["edges"]


def test_daily_returns_give_the_graph_of_percentages():
    S = read("daily_return_units")
    assert np.array_equal(glasso(S, 1e-5).precision != 0, glasso(1e4 * S, 0.1).precision != 0)


@pytest.mark.parametrize("diagonal", [True, False])
def test_an_unbounded_problem_names_the_eigenvalue(diagonal):
    with pytest.raises(NoSolutionError, match=r"eigenvalue is -0\.3841"):
        glasso(read("indefinite_unbounded"), 0.02, diagonal)


def test_a_constant_column_is_named_unless_its_diagonal_is_penalised():
    S = read("constant_column")
    for solve in (mtp2, lambda S: glasso(S, 0.1, False), lambda S: glasso(S, 0)):
        with pytest.raises(NoSolutionError, match="constant column v3"):
            solve(S)
    assert glasso(S, 0.1).precision.iloc[2, 2] == pytest.approx(10)


def test_a_duplicated_column_is_named():
    for solve in (mtp2, lambda S: glasso(S, 0)):
        with pytest.raises(NoSolutionError, match="columns v1 and v6"):
            solve(read("duplicate_column"))


def test_resamples_are_all_solved_but_not_all_inverted():
    rows = pd.read_csv(HARD_INPUTS / "bootstrap_goes_singular.csv").to_numpy()
    n, dim = rows.shape
    draws = np.random.default_rng(0).integers(n, size=(200, n))
    scatters = np.array([np.cov(rows[draw], rowvar=False, bias=True) for draw in draws])
    assert solve_stack(scatters, 0.01).failures == {}
    assert solve_stack(scatters, 0, attractive=True).failures == {}
    singular = [member for member, draw in enumerate(draws) if len(set(draw)) <= dim]
    assert singular
    assert solve_stack(scatters, 0).failures == dict.fromkeys(singular, "the covariance is singular")
