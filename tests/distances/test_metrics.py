import json
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from covstab import ConvergenceError, InputError, fortet_mourier, wasserstein
from covstab.distances import fortet_mourier_costs, transport
from tests.distances.references import shares, support_by_highs, transport_by_highs
from tests.examples import HARD_INPUTS

CASES = json.loads((HARD_INPUTS / "expected.json").read_text())["cases"]
DISTANCES = [
    wasserstein,
    lambda x, y, **weights: wasserstein(x, y, order=2.5, **weights),
    fortet_mourier,
    lambda x, y, **weights: fortet_mourier(x, y, method="support", **weights),
]
orders = st.sampled_from([1, 1.5, 2, 3])


@st.composite
def samples(draw, count=2):
    """Points and weights. On a grid, points repeat within a sample and between samples."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    dim, on_grid = draw(st.sampled_from([1, 2, 3, 12])), draw(st.booleans())
    result = []
    for _ in range(count):
        n = draw(st.sampled_from([1, 7, 12]))
        points = rng.normal(size=(n, dim)) * rng.choice([0.3, 1, 2])
        weights = rng.random(n) * np.append(1, rng.random(n - 1) < 0.8) if draw(st.booleans()) else None
        result.append((points.round() if on_grid else points, weights))
    return result


@pytest.mark.parametrize(
    ("x", "y", "exact", "support"),
    [
        ((0, 0), (10, 0), 50.5, 100),
        ((3, 0), (-3, 0), 10, 18),
        ((3, 0), (0, 3), 9.055385138137, 12.727922061358),
        ((0.5, 0), (0, 2), 2.576941016011, 4.123105625618),
    ],
)
def test_known_values(x, y, exact, support):
    assert fortet_mourier([x], [y]) == pytest.approx(exact, rel=1e-12)
    assert fortet_mourier([x], [y], method="support") == pytest.approx(support, rel=1e-12)


@pytest.mark.parametrize("case", [c for c in CASES if "w1" in c["reference"]], ids=lambda c: c["file"])
def test_hard_inputs(case):
    table = np.loadtxt(HARD_INPUTS / case["file"], delimiter=",", skiprows=1)
    x, y = (table[table[:, 0] == label, 1:] for label in (0, 1))
    assert wasserstein(x, y) == pytest.approx(case["reference"]["w1"], rel=1e-12)


@given(samples(), orders)
def test_each_distance_solves_its_linear_program(pair, order):
    (x, u), (y, v) = pair
    exact, support = (fortet_mourier(x, y, order, method, u, v) for method in ("exact", "support"))
    assert wasserstein(x, y, u, v, order) ** order == pytest.approx(
        transport_by_highs(cdist(x, y) ** order, u, v)
    )
    assert exact == pytest.approx(transport_by_highs(fortet_mourier_costs(x, y, order), u, v))
    assert support == pytest.approx(support_by_highs(x, y, order, u, v))
    assert wasserstein(x, y, u, v) * (1 - 1e-10) <= exact <= support * (1 + 1e-10)


@given(samples(3), orders)
def test_exact_satisfies_the_metric_axioms(triple, order):
    table = np.array([[fortet_mourier(x, y, order, "exact", u, v) for y, v in triple] for x, u in triple])
    assert not table.diagonal().any()
    assert table == pytest.approx(table.T, rel=1e-10)
    assert (table <= (table[:, :, None] + table).min(axis=1) * (1 + 1e-10)).all()


@given(samples())
def test_moments_bound_order_two_from_below(pair):
    (x, u), (y, v) = pair
    difference = x.T * shares(u, len(x)) @ x - y.T * shares(v, len(y)) @ y
    assert fortet_mourier(x, y, x_weights=u, y_weights=v) >= np.linalg.norm(difference, "nuc") / 2 - 1e-10


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("shape", [(), (3,), (4, 4)])
def test_the_same_law_is_at_distance_zero(distance, shape):
    rng = np.random.default_rng(0)
    x, weights, order = 1e6 + rng.normal(size=(50, *shape)).round(1), rng.random(50), rng.permutation(50)
    assert distance(x, x[order], x_weights=weights, y_weights=weights[order]) == 0
    assert distance(x, np.concatenate([x, x, x])) == 0
    assert distance(x, x, x_weights=weights, y_weights=weights / weights.sum()) == 0


@pytest.mark.parametrize("order", [1, 2])
def test_weights_that_almost_cancel(order):
    x, moved = [[0, 0], [3, 4], [90, 90]], 2.0**-40
    distance = wasserstein(x, x, None, [1 + moved, 1 - moved, 1], order)
    assert distance == pytest.approx(5 * (moved / 3) ** (1 / order), rel=1e-12, abs=0)


def test_a_far_point_with_almost_no_weight_is_not_dropped():
    x, y = [[0, 0], [1e20, 0]], [[0, 1], [0, 2]]
    assert wasserstein(x, y, [1, 1e-40]) == pytest.approx(1.5)
    with pytest.raises(ConvergenceError, match="almost no weight"):
        wasserstein(x, y, [1, 1e-20])


@pytest.mark.parametrize("size", [1e-5, 1e-11])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_tiny_perturbation_costs_its_own_size(size, weighted):
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(250, 3)), rng.random(250) if weighted else None
    y, order = x + size * rng.normal(size=x.shape), rng.permutation(250)
    moves, density = np.linalg.norm(x - y, axis=1), np.linalg.norm([x, y], axis=2).max(axis=0, initial=1)
    arguments = {"x": x, "y": y[order], "x_weights": w, "y_weights": w[order] if weighted else None}
    assert wasserstein(**arguments, order=2) ** 2 / (shares(w, 250) @ moves**2) == pytest.approx(1, rel=1e-9)
    support = fortet_mourier(**arguments, method="support")
    assert support / (shares(w, 250) @ (density * moves)) == pytest.approx(1, rel=1e-9)


@pytest.mark.parametrize("order", [1, 2, 20])
@pytest.mark.parametrize("dim", [1, 2])
def test_shared_weights_leave_no_rounding_to_transport(order, dim):
    rng = np.random.default_rng(0)
    x, w = rng.integers(1, 4, (60, dim)), rng.random(60)
    y = x + 1e-12 * rng.normal(size=x.shape)
    expected = (shares(w, 60) @ np.linalg.norm(x - y, axis=1) ** order) ** (1 / order)
    assert wasserstein(x, y, w, w, order) / expected == pytest.approx(1, rel=1e-10)


@given(st.integers(0, 2**32), st.sampled_from([2, 3]), st.sampled_from([1, 2]), st.booleans())
def test_shared_weights_of_many_orders_leave_none_either(seed, order, dim, normalised):
    rng = np.random.default_rng(seed)
    x, w = rng.integers(1, 4, (20, dim)), 10 ** rng.uniform(-10, 0, 20)
    y = x + 1e-9 * rng.normal(size=x.shape)
    expected = (shares(w, 20) @ np.linalg.norm(x - y, axis=1) ** order) ** (1 / order)
    distance = wasserstein(x, y, w, w / w.sum() if normalised else w, order)
    assert distance / expected == pytest.approx(1, rel=1e-7)


def test_matrices_carry_the_frobenius_norm():
    x = np.random.default_rng(0).normal(size=(20, 3, 3))
    assert wasserstein(x, x + np.eye(3)) == pytest.approx(np.sqrt(3))


@pytest.mark.parametrize("scale", [1e-250, 1e-20, 1e20, 1e250])
@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize(("n", "dim"), [(20, 1), (20, 3), (13, 20)])
def test_any_scale(scale, order, n, dim):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(n, dim)), rng.normal(size=(20, dim))
    assert wasserstein(x * scale, y * scale, order=order) / scale == pytest.approx(
        wasserstein(x, y, order=order), rel=1e-12
    )


@pytest.mark.parametrize("order", [1, 2, 4, 60])
@pytest.mark.parametrize("sizes", [(30, 30), (30, 21)])
def test_far_clusters_do_not_drown_the_costs_within_them(order, sizes):
    rng = np.random.default_rng(0)
    x, y = (rng.normal(size=(n, 2)) for n in sizes)

    def twice(points):
        return np.vstack([np.insert(points, 0, place, axis=1) for place in (0, 1e15)])

    assert wasserstein(twice(x), twice(y), order=order) == pytest.approx(
        wasserstein(x, y, order=order), rel=1e-9
    )


@pytest.mark.parametrize("order", [1, 2, 8, 500])
@pytest.mark.parametrize("sizes", [(40, 40), (40, 27)])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_general_solver_agrees_with_the_sort(order, sizes, weighted):
    rng = np.random.default_rng(0)
    x, y = (rng.standard_cauchy(n) for n in sizes)
    u, v = (rng.random(n) if weighted else None for n in sizes)
    assert wasserstein(np.outer(x, [1, 0]), np.outer(y, [1, 0]), u, v, order) == pytest.approx(
        wasserstein(x, y, u, v, order), rel=1e-9
    )


def test_scalars_have_no_size_limit():
    x = np.random.default_rng(0).uniform(2, 3, 200_000)
    assert wasserstein(x, x + 1, order=2) == pytest.approx(1)
    assert fortet_mourier(x, x + 1) == pytest.approx(x.mean() + 0.5)


def test_a_capped_solve_is_an_error(monkeypatch):
    monkeypatch.setattr(transport, "_MAX_PIVOTS", 5)
    x = np.random.default_rng(0).normal(size=(51, 2))
    with pytest.raises(ConvergenceError, match="no optimal plan"), pytest.warns(UserWarning):
        wasserstein(x[:20], x[20:])


def test_overlapping_threads_leave_the_warning_filters_alone(monkeypatch):
    import ot

    x = np.random.default_rng(0).normal(size=(51, 2))
    solve, together, seen = ot.emd, threading.Barrier(4), []

    def in_step(*arguments, **options):
        together.wait(timeout=30)
        seen.append(list(warnings.filters))
        return solve(*arguments, **options)

    wasserstein(x[:20], x[20:])
    before = list(warnings.filters)
    monkeypatch.setattr(ot, "emd", in_step)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: wasserstein(x[:20], x[20:]), range(4)))
    assert [*seen, warnings.filters] == [before] * 5


@pytest.mark.parametrize("distance", [wasserstein, fortet_mourier])
def test_columns_and_weights_are_matched_by_name(distance):
    rng = np.random.default_rng(0)
    x, y = (pd.DataFrame(rng.normal(size=(4, 3)), list("pqrs"), list("abc")) for _ in range(2))
    weights = pd.Series([1, 2, 3, 9], list("pqrs"))
    expected = distance(x.to_numpy(), y.to_numpy(), x_weights=weights.to_numpy())
    assert distance(x, y[list("cab")], x_weights=weights[list("spqr")]) == expected


@pytest.mark.parametrize("distance", [wasserstein, fortet_mourier])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": []}, "at least one point"),
        ({"x": 3}, "at least one point"),
        ({"x": [[1, 2], [3]]}, "rectangular"),
        ({"x": [["a", "b"]]}, "real numbers"),
        ({"x": [[1j, 0]]}, "complex"),
        ({"y": [[0, 0], [np.nan, 1]]}, "y has NaN or infinity, first in row 1"),
        ({"x": [[1, 2, 3]]}, "same columns"),
        (
            {"x": pd.DataFrame({"a": [1], "b": [2]}), "y": pd.DataFrame({"z": [2], "a": [1]})},
            "only y has z; only x has b",
        ),
        (
            {"x": pd.DataFrame(np.eye(2), ["p", "q"]), "x_weights": pd.Series({"p": 1, "r": 2})},
            "only x_weights has r",
        ),
        ({"x_weights": [1]}, "x has 2 points"),
        ({"x_weights": [1, -1]}, "negative"),
        ({"y_weights": [0]}, "all zero"),
        ({"order": 0.5}, "at least 1"),
        ({"order": np.inf}, "finite"),
        ({"order": "2"}, "number"),
        ({"x": [[1e308, 0]], "y": [[-1e308, 0]]}, "overflow"),
        ({"x": np.arange(12000).reshape(-1, 2), "y": -np.arange(12000).reshape(-1, 2)}, "limit"),
    ],
)
def test_bad_input_names_its_cause(distance, arguments, message):
    with pytest.raises(InputError, match=message):
        distance(**{"x": [[0, 1], [2, 3]], "y": [[4, 5]], **arguments})


def test_unknown_method():
    with pytest.raises(InputError, match="'exact' or 'support'"):
        fortet_mourier([0], [1], method="lp")
