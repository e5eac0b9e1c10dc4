"""The corrected bounds, and the counterexamples to the published ones."""

from math import ceil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import covstab
from covstab.measures.bounds import moment_constant
from covstab.measures.statistics import AnyStatistic
from covstab.measures.truth import Truth
from covstab.models.contaminations import AnyContamination
from covstab.models.populations import LocationScale
from tests.examples import build, examples, spec

COVERED = [
    "covariance",
    "mean_covariance",
    "eigenvalues",
    "top_eigenvalue",
    "spectral_gap",
    "portfolio_value",
]


def test_the_published_constant_fails_and_the_corrected_one_holds():
    weights, n = np.array([0.99, 0.01]), 100
    p, q = np.array([10.0, -1.0]), np.array([10.0, -0.9])
    share = np.arange(n + 1) / n
    chance = stats.binom.pmf(np.arange(n + 1), n, 0.01)
    variances = [share * (1 - share) * np.ptp(support) ** 2 for support in (p, q)]
    distance = stats.wasserstein_distance(*variances, chance, chance)
    given_distance = covstab.fortet_mourier(p, q, x_weights=weights, y_weights=weights)
    mean_norm = max(weights @ np.abs(p), weights @ np.abs(q))
    published = max(3, 2 * mean_norm) * given_distance
    corrected = moment_constant(build(AnyStatistic, "covariance"), True, mean_norm) * given_distance
    assert (published, distance, corrected) == pytest.approx((0.019820, 0.021464, 0.021820), abs=1e-6)


def test_glasso_tends_to_the_penalised_solution_and_not_to_the_truth():
    study = spec(
        sample_sizes=100_000,
        models=[{"kind": "normal", "dim": 1}],
        estimators=[{"kind": "glasso", "lam": 1}],
        statistics=["precision"],
    )
    result = covstab.run(study)
    row = result.stability.iloc[0]
    assert row.limit_distance < row.limit_bound < 0.01
    assert row.limit_bias == pytest.approx(0.5)
    # The published bound on the distance to the true precision is this same `limit_bound`.
    assert result.risk.set_index("loss")["mean"]["frobenius_precision"] > 0.49


@pytest.mark.parametrize("gamma", [1, 2, 10])
def test_theorem_1_is_quoted_only_from_the_sample_size_that_its_proof_needs(gamma):
    dim = 5
    covariance = np.eye(dim) / gamma + (1 - 1 / gamma)
    truth = Truth(LocationScale(np.zeros(dim), covariance))

    def proof_holds(n):
        rate = 8 * np.log(dim) / n
        return 2 * np.sqrt(rate) + rate <= 1 / (4 * gamma)

    published, corrected = (ceil(constant * gamma**2 * np.log(dim)) for constant in (72, 576))
    assert not proof_holds(published) and truth.mtp2_bound("truth", published) is None
    assert proof_holds(corrected) and truth.mtp2_bound("truth", corrected - 1) is None
    assert truth.mtp2_bound("truth", corrected) == pytest.approx(
        28 * gamma * np.sqrt(2 * np.log(dim) / corrected)
    )


@pytest.mark.parametrize("center", [True, False])
def test_bounds_appear_where_they_are_proved_with_their_constants(center):
    glasso = {"kind": "glasso", "lam": 0.5}
    study = spec(
        center=center,
        models=[{"kind": "normal", "dim": 2}],
        contaminations=[{"kind": "shift", "levels": 1, "covariance": "identity"}],
        estimators=[
            "sample",
            "mtp2",
            glasso,
            glasso | {"standardize": True},
            glasso | {"penalize_diagonal": False},
        ],
        statistics=[
            *examples(AnyStatistic),
            {"kind": "portfolio_value", "target": 0},
            {"kind": "portfolio_value", "short": True},
        ],
    )
    table = covstab.run(study).stability.query("level > 0").dropna(subset="bound")
    moments = 2 + center * 2 * np.sqrt(2) * stats.chi(2).mean()
    factors = {"spectral_gap": np.sqrt(2), "portfolio_value": 0.5}
    names = [*COVERED, "eigenvalue(index=1)", "eigenvalue(index=2)"]
    expected = {
        ("sample", name): factors.get(name, 1) * moments + (name == "mean_covariance") for name in names
    }
    expected["glasso(lam=0.5)", "precision"] = (2 / 0.5) ** 2 * moments
    found = {(row.estimator, row.statistic): row.bound / row.input_distance for row in table.itertuples()}
    assert found == pytest.approx(expected, rel=0.03 if center else 1e-12)


@given(
    seed=st.integers(0, 1000),
    dim=st.integers(2, 5),
    n=st.sampled_from([2, 10, 200]),
    center=st.booleans(),
    kind=st.sampled_from(["normal", "uniform", "student_t"]),
    mean=st.sampled_from([0, 1, 10]),
    variance=st.sampled_from([1e-4, 1, 100]),
    contamination=st.sampled_from(examples(AnyContamination)),
    level=st.sampled_from([1e-3, 0.1, 1]),
)
def test_no_lower_estimate_is_above_a_bound(seed, dim, n, center, kind, mean, variance, contamination, level):
    study = spec(
        seed=seed,
        replications=200,
        sample_sizes=n,
        center=center,
        models=[
            {"kind": kind, "dim": dim, "mean": mean, "covariance": {"kind": "identity", "variance": variance}}
        ],
        contaminations=[contamination | {"levels": level}],
        estimators=["sample", {"kind": "glasso", "lam": variance}],
        statistics=[*COVERED, "precision"],
    )
    table = covstab.run(study).stability.dropna(subset="bound")
    # Bad prices tie each row to the next, and the theorems need independent rows.
    assert len(table) == (7 if contamination["kind"] == "bad_prices" else 14)
    # With a large mean and no centring the bound is nearly attained, so chance alone can cross it.
    assert (table.lower - 4 * table.lower_se <= table.bound).all()
    assert (table.limit_distance - 4 * table.limit_se <= table.limit_bound * (1 + 1e-9)).all()
