"""The bracket against distances that are known, and its standard errors against the spread over seeds."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import covstab
from covstab.measures.brackets import bracket
from covstab.measures.statistics import AnyStatistic
from covstab.models.contaminations import AnyContamination
from tests.examples import examples, spec

WHOLE = [slice(None)]


def test_every_statistic_is_bracketed_under_every_contamination_and_is_zero_at_level_zero():
    study = spec(
        estimators=["sample", "mtp2"],
        contaminations=examples(AnyContamination, levels=[0.2]),
        statistics=examples(AnyStatistic),
    )
    table = covstab.run(study).stability
    clean, spoiled = table[table.level == 0], table[table.level > 0]
    assert (clean[["distance", "se", "lower", "input_distance"]] == 0).all(axis=None)
    assert (spoiled.distance > 0).all()
    assert spoiled.lower.between(0, spoiled.distance).all()
    assert spoiled.input_lower.between(1e-9, spoiled.input_distance).all()
    assert np.allclose(spoiled.slope, spoiled.distance / spoiled.input_distance)


@pytest.mark.parametrize("size", [1, 3, 200])
def test_one_batch_agrees_with_the_general_distance(size):
    generator = np.random.default_rng(size)
    x = generator.standard_normal((60, size))
    y = x + generator.standard_normal((60, size))
    assert bracket(x, y, WHOLE)[0].value == pytest.approx(covstab.wasserstein(x, y), rel=1e-9)


def test_the_lower_bound_does_not_mistake_noise_for_distance():
    generator = np.random.default_rng(0)
    upper, lower = bracket(*generator.standard_normal((2, 100, 500)), WHOLE)
    assert upper.value > 25
    assert abs(lower.value) < 3 * lower.se


@pytest.mark.parametrize("dim", [1, 6])
def test_the_bracket_holds_the_distance_between_a_law_and_its_multiple(dim):
    n, level = 20, 0.5
    rows = np.random.default_rng(0).standard_normal((40_000, n, dim))
    true = level * np.linalg.norm(rows.mT @ rows / n, axis=(1, 2)).mean()
    study = spec(
        replications=1000,
        sample_sizes=n,
        center=False,
        models=[{"kind": "normal", "dim": dim}],
        contaminations=[{"kind": "shift", "levels": level, "covariance": "identity"}],
        statistics=["covariance"],
    )
    row = covstab.run(study).stability.iloc[1]
    assert row.lower - 3 * row.lower_se <= true <= row.distance + 3 * row.se
    assert row.distance == pytest.approx(true, rel=0.04)
    assert row.lower > 0.8 * true


def test_the_input_bracket_holds_a_known_distance():
    # For a scaling, the radial test function is optimal.
    def radial(r):
        return r if r <= 1 else (r * r + 1) / 2

    true = stats.chi(3).expect(lambda r: radial(np.sqrt(1.5) * r) - radial(r))
    study = spec(
        models=[{"kind": "normal", "dim": 3}],
        contaminations=[{"kind": "shift", "levels": 0.5, "covariance": "identity"}],
    )
    row = covstab.run(study).stability.iloc[-1]
    assert 0.95 * true < row.input_lower <= true
    assert abs(row.input_distance - true) < 3 * row.input_se


def test_a_rare_contamination_has_as_precise_an_input_distance_as_a_common_one():
    table = covstab.run(spec(contaminations=[{"kind": "outlier_cells", "levels": [1e-7, 1e-3]}])).stability
    rare, common = table[table.level > 0].drop_duplicates("level").itertuples()
    assert rare.input_distance / 1e-7 == pytest.approx(common.input_distance / 1e-3, rel=0.05)


def test_standard_errors_match_the_spread_over_seeds():
    study = spec(
        replications=100,
        contaminations=[{"kind": "outlier_cells", "levels": 0.02}],
        statistics=["precision", "mean_covariance", "eigenvalues", "top_eigenvalue"],
        estimators=[{"kind": "glasso", "lam": 0.1}],
    )
    results = [covstab.run(study, seed=seed) for seed in range(150)]
    stability = pd.concat(result.stability for result in results).query("level > 0").groupby("statistic")
    risk = pd.concat(result.risk for result in results).groupby(["level", "loss"])
    pairs = [
        ("distance", "se"),
        ("lower", "lower_se"),
        ("input_distance", "input_se"),
        ("limit_distance", "limit_se"),
    ]
    for groups, value, error in [(risk, "mean", "se"), *((stability, *pair) for pair in pairs)]:
        ratios = groups[error].mean() / groups[value].std()
        assert ratios.between(0.75, 1.25).all(), ratios
