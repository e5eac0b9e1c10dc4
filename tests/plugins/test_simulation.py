"""Users' own models, contaminations and losses."""

import numpy as np
import pytest

import covstab
from tests.examples import spec

MIXING = np.array([[1.0, 0.5], [0.0, 2.0]])
COVARIANCE = MIXING.T @ MIXING


def shifted(n, rng):
    return rng.standard_normal((n, 2)) @ MIXING + 3


def squared_error(estimate, truth):
    return np.square(estimate - truth).sum()


def run(**fields):
    return covstab.run(spec(statistics=[]) | fields, workers=1)


@pytest.mark.parametrize("model", [shifted, {"function": shifted, "covariance": COVARIANCE}])
def test_the_risk_under_a_generator_is_the_known_one(model):
    """For Gaussian rows, E||S - C||^2 = ((n - 1) (tr(C)^2 + ||C||^2) + ||C||^2) / n^2."""
    n, size = 30, np.square(COVARIANCE).sum()
    (row,) = run(models=[model], losses=[squared_error], replications=2000).risk.itertuples()
    assert (row.model, row.dim, row.loss) == ("shifted", 2, "squared_error")
    assert row.mean == pytest.approx(
        ((n - 1) * (np.trace(COVARIANCE) ** 2 + size) + size) / n**2, abs=4 * row.se
    )


def test_the_mean_of_a_generator_is_found():
    fields = {"losses": ["log_likelihood"], "center": False}
    found, given = (
        run(models=[{"function": shifted, "covariance": COVARIANCE, **mean}], **fields).risk.iloc[0]
        for mean in ({}, {"mean": 3})
    )
    assert found["mean"] == pytest.approx(given["mean"], abs=4 * given.se)


def test_a_generator_takes_the_swept_truth():
    def draw(rng, size, covariance):
        return rng.multivariate_normal(np.zeros(len(covariance)), covariance, size)

    model = {"function": draw, "dim": [2, 3], "mean": 0, "covariance": {"kind": "ar1", "rho": [0.1, 0.9]}}
    risk = run(models=[model], sample_sizes=5000, replications=2, losses=["stein"]).risk
    assert len(risk[["model", "dim"]].drop_duplicates()) == 4
    assert set(risk.model) == {"draw: ar1(rho=0.1)", "draw: ar1(rho=0.9)"}
    assert (risk["mean"] < 0.01).all()


def test_draws_depend_on_neither_the_tasks_nor_the_state_of_the_function():
    calls = []

    def counted(n, rng):
        calls.append(n)
        return shifted(n, rng)

    model = {"function": counted, "covariance": COVARIANCE, "mean": 3}
    assert run(models=[model]).risk.equals(run(models=[model], block_size=3).risk)


def test_all_levels_of_a_contamination_share_their_draws_and_the_clean_rows_stay_clean():
    def stretch(rows, level, rng):
        rows *= (level * rng.uniform(1, 2)) ** 0.5
        return rows

    contaminations = [{"function": stretch, "levels": [1, 3]}, lambda rows: -rows]
    risk = run(contaminations=contaminations, losses=[lambda estimate: np.trace(estimate)]).risk
    assert list(risk.level) == [0, 1, 3, 0, 1]
    clean, once, thrice, _, mirrored = risk["mean"]
    assert thrice == pytest.approx(3 * once)
    assert clean < once < 2 * clean
    assert mirrored == pytest.approx(clean)


def test_a_contamination_moves_the_statistics_and_claims_no_bound():
    stability = covstab.run(spec(contaminations=[lambda rows, level: rows + level], center=False)).stability
    moved = stability.query("level > 0 and statistic == 'covariance'").iloc[0]
    assert moved.distance > 0
    assert moved.input_distance >= 0.05 * 2
    assert np.isnan(moved.bound)


def test_a_loss_gets_what_it_names_and_says_which_way_is_better():
    def likelihood(precision, true_precision, rng):
        assert 0 <= rng.random() < 1
        return -np.linalg.norm(precision - true_precision)

    losses = ["frobenius_precision", {"function": likelihood, "higher_is_better": True}]
    result = run(estimators=["sample", "ledoit_wolf"], sample_sizes=8, losses=losses)
    means = result.risk.pivot(index="estimator", columns="loss", values="mean")
    assert np.allclose(means.likelihood, -means.frobenius_precision)
    assert set(result.ranking.query("estimator == 'ledoit_wolf'")["rank"]) == {1}


def test_a_loss_on_held_out_rows():
    def spread(estimate, held_out):
        return len(held_out)

    model = {"kind": "holdout", "data": shifted(50, np.random.default_rng(0))}
    assert run(models=[model], losses=[spread]).risk["mean"].item() == 20
    assert "holds no rows out" in run(losses=[spread]).failures.reason.item()
    assert "shape (), not (4, 4)" in run(losses=[lambda a, b: a - b]).failures.reason.item()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"models": [lambda n: None]}, "must have a parameter for rng"),
        ({"models": [lambda n, rng: rng.random(n)]}, r"array of n rows, but its shape is \(20,\)"),
        ({"models": [lambda n, rng: rng.random((7, 2))]}, r"sample of <lambda> must have the shape"),
        ({"models": [lambda n, rng, dim: None]}, r"models\[0\].dim: is required"),
        ({"models": [lambda n, rng, covariance: None]}, "takes covariance, so give it"),
        ({"models": [shifted], "sample_sizes": 20_000}, r"models\[0\].covariance: is required above"),
        (
            {"models": [shifted], "losses": ["edge_recall"]},
            r"models\[0\].covariance: is required for edge_recall",
        ),
        ({"contaminations": [lambda rows, level: rows[1:]]}, r"shape \(30, 4\), not \(29, 4\)"),
        ({"contaminations": [lambda rows, level: rows.fill(0)]}, "returned None"),
        ({"contaminations": [lambda rows, level: rows * np.inf]}, "must be finite"),
        ({"contaminations": [{"function": lambda rows: rows, "levels": [1, 2]}]}, "takes no level"),
    ],
)
def test_a_mistake_is_named(fields, message):
    with pytest.raises(covstab.InputError, match=message):
        run(**fields)
