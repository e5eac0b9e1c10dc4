import numpy as np
import pandas as pd
import pytest

import covstab
from covstab.estimators import AnyEstimator
from covstab.estimators.robust import rank_scatter
from tests.estimators.fitting import ar1, draw, fit, observe
from tests.examples import build, examples, kind_of

ROWS = draw(ar1(5), 60) + 2


def test_the_weighted_moments_are_those_of_pandas():
    estimate, fading = fit({"kind": "sample", "half_life": 12}, ROWS), pd.DataFrame(ROWS).ewm(halflife=12)
    assert np.allclose(estimate.covariance[0], fading.cov(bias=True).loc[59])
    assert np.allclose(estimate.mean[0], fading.mean().loc[59])


def test_a_long_series_has_the_effective_rows_of_a_geometric_one():
    decay = 0.5 ** (1 / 3)
    assert observe(ROWS).fading(3).n == pytest.approx((1 + decay) / (1 - decay), rel=1e-5)


@pytest.mark.parametrize("scatter", ["sample", "rank"])
@pytest.mark.parametrize("entry", examples(AnyEstimator), ids=kind_of)
def test_an_endless_half_life_changes_nothing_and_a_short_one_forgets(entry, scatter):
    entry, rows = entry | {"scatter": scatter}, ROWS[1:]
    assert np.allclose(fit(entry | {"half_life": 1e12}, rows).covariance, fit(entry, rows).covariance)
    with_past = np.vstack([9 * ROWS, ROWS, ROWS])
    short = entry | {"half_life": 3}
    assert np.allclose(fit(short, with_past).covariance, fit(short, with_past[60:]).covariance)


def test_weights_in_a_rank_scatter_count_as_repeats():
    generator = np.random.default_rng(1)
    rows = generator.standard_t(2, (41, 3)).cumsum(axis=1).round(1)
    repeats = generator.integers(1, 4, size=41)
    repeats[0] += 1 - repeats.sum() % 2  # An odd total has one median.
    weighted = rank_scatter(rows[None], repeats / repeats.sum())
    assert np.allclose(weighted, rank_scatter(rows.repeat(repeats, axis=0)[None]))


def test_ledoit_wolf_shrinks_by_the_noise_of_the_weighted_mean():
    weights = 0.5 ** (np.arange(60)[::-1] / 12)
    weights /= weights.sum()
    scatter = np.cov(ROWS.T, aweights=weights, bias=True)
    target = np.trace(scatter) / 5 * np.eye(5)
    pairs = zip(weights, ROWS - weights @ ROWS, strict=True)
    noise = sum(w**2 * np.square(np.outer(x, x) - scatter).sum() for w, x in pairs)
    expected = scatter + noise / np.square(target - scatter).sum() * (target - scatter)
    assert np.allclose(fit({"kind": "ledoit_wolf", "half_life": 12}, ROWS).covariance[0], expected)


def test_weighted_folds_are_runs_of_equal_weight():
    observed = observe(np.arange(200.0)[:, None]).fading(40)
    runs = [held_out.rows[0, :, 0].astype(int) for _, held_out in observed.folds(5)]
    assert np.array_equal(np.concatenate(runs), np.arange(200))
    assert np.allclose([observed.weights[run].sum() for run in runs], 0.2, atol=0.02)


def test_a_half_life_has_no_limit_and_no_proved_bound():
    estimator, population = build(AnyEstimator, {"kind": "sample", "half_life": 5}), observe(ROWS)
    population.n = np.inf
    assert estimator.lipschitz("covariance", 5) is None
    with pytest.raises(covstab.NoSolutionError, match="no limit"):
        estimator.limit(population)
