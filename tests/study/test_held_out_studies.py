import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal, t
from sklearn.covariance import ledoit_wolf

import covstab
from benchmarks.assessment.coverage import rates
from benchmarks.assessment.sources import Source

DAILY = Source("garch", "returns", 420, 6)


def run(frame, model, n, estimators, losses=("log_likelihood",), values="observations", **fields):
    study = {
        "sample_sizes": n,
        "models": [model | {"data": {"frame": frame, "values": values}}],
        "estimators": estimators,
        "losses": list(losses),
        "statistics": [],
    }
    return covstab.run(study | fields, workers=1)


def values_of(result, loss, estimator):
    return result.replicates.query("loss == @loss and estimator == @estimator")["value"].to_numpy()


def test_a_walk_forward_is_the_plain_loop():
    frame, n, hold = DAILY.draw(0), 100, 21
    kinds = "portfolio_variance", "risk_ratio", "turnover"
    losses = [*({"kind": kind, "short": True} for kind in kinds), "log_likelihood"]
    model = {"kind": "walk_forward", "hold": hold}
    result = run(frame, model, n, ["ledoit_wolf"], losses, "returns", block_size=4)

    rows, weights, variances, predicted, likelihoods = frame.to_numpy(), [], [], [], []
    for start in range(n, len(rows) - hold + 1, hold):
        past, future = rows[start - n : start], rows[start : start + hold]
        covariance = ledoit_wolf(past)[0]
        unscaled = np.linalg.solve(covariance, np.ones(6))
        weights.append(unscaled / unscaled.sum())
        variances.append(np.var(future @ weights[-1]))
        predicted.append(1 / unscaled.sum())
        likelihoods.append(multivariate_normal(past.mean(axis=0), covariance).logpdf(future).mean())
    traded = np.abs(np.diff(weights, axis=0)).sum(axis=1)
    expected = [variances, np.sqrt(np.divide(variances, predicted)), [np.nan, *traded], likelihoods]
    for loss, values in zip(result.risk["loss"], expected, strict=True):
        np.testing.assert_allclose(values_of(result, loss, "ledoit_wolf"), values, rtol=1e-9)
    assert not result.risk["failed"].any()

    (portfolio,), periods = result.table("portfolios").itertuples(), result.table("periods")
    yearly = portfolio.periods_per_year * hold / (hold - 1)
    assert portfolio.volatility == pytest.approx(np.sqrt(yearly * np.mean(variances)))
    assert portfolio.low < portfolio.volatility < portfolio.high
    assert portfolio.turnover == pytest.approx(traded.mean())
    assert np.allclose(periods["volatility"], np.sqrt(yearly * np.array(variances)))
    assert periods["first_row"].tolist() == [str(day.date()) for day in frame.index[n : -hold + 1 : hold]]


def test_later_rows_change_no_earlier_fit():
    """The last window's weights show in its turnover, and its own rows are the ones that change."""
    frame = DAILY.draw(1, 300)
    changed = frame.copy()
    changed.iloc[250:] *= 4
    contaminations = [
        {"kind": kind, "levels": [0.02]} for kind in ("outlier_cells", "outlier_rows", "bad_prices")
    ]
    first, second = (
        run(
            each,
            {"kind": "walk_forward", "hold": 50},
            100,
            [{"kind": "glasso", "lam": ["cv", "ebic"]}, "factor"],
            ["turnover", "portfolio_variance"],
            "returns",
            contaminations=contaminations,
        ).replicates
        for each in (frame, changed)
    )
    rescored = (first["loss"] == "portfolio_variance") & (first["replicate"] == 3)
    pd.testing.assert_frame_equal(first[~rescored], second[~rescored])
    assert np.allclose(second["value"][rescored], 16 * first["value"][rescored])


def test_the_error_of_folds_is_the_jackknife_of_the_whole_cross_validation():
    frame = Source("gaussian", "observations", 60, 4).draw(0)
    result = run(frame, {"kind": "folds"}, 48, ["sample", "diagonal"])
    seen = []

    def spy(rows):
        seen.append(frozenset(np.flatnonzero(~frame["x0"].isin(rows[:, 0]))))
        return np.eye(4)

    run(frame, {"kind": "folds"}, 48, [spy])
    folds = [fold for fold in seen if len(fold) == 12]
    groups = {one & other for one in folds for other in folds if len(one & other) == 6}

    def gap(scored, absent):
        past, future = frame.drop([*scored, *absent]), frame.loc[list(scored)]
        full, diagonal = (
            multivariate_normal(past.mean(), each) for each in (past.cov(ddof=0), past.var(ddof=0))
        )
        return np.mean(full.logpdf(future) - diagonal.logpdf(future))

    without = np.array([np.mean([gap(scored, absent) for scored in groups - {absent}]) for absent in groups])
    jackknife = np.sqrt(9 * without.var())
    row = result.ranking.iloc[1]
    assert row["gap"] == pytest.approx(abs(without.mean()))
    # Least squares weighs a group's two effects a little differently from the plain jackknife.
    assert row["gap_se"] == pytest.approx(jackknife * t.ppf(0.975, 9) / 2, rel=0.15)


FEW = ["diagonal", "sample", "ledoit_wolf", "mtp2"]


@pytest.mark.parametrize(
    ("source", "estimators"),
    [
        (Source("gaussian", "observations", 100, 10), FEW),
        (Source("student_t", "observations", 100, 10), FEW),
        (Source("garch", "returns", 500, 10), None),  # Four windows afford all of the default candidates.
    ],
    ids=["gaussian", "student_t", "garch"],
)
def test_a_verdict_holds_for_the_source(source, estimators):
    study = source.spec(source.draw(0)).model_dump()
    study["estimators"] = estimators or study["estimators"]
    rankings = []
    for seed in range(30):
        study["models"][0]["data"]["frame"] = source.draw(seed)
        rankings.append(covstab.run(study, workers=1).ranking)
    found = rates(rankings, source.true_losses(600, estimators)["log_likelihood"])
    assert found["covered"] >= 0.9
    assert found["widest"] <= 3
    assert found["best_kept"] >= 0.9
    assert found["diagonal_dropped"] >= 0.9


@pytest.mark.parametrize("model", [{"kind": "holdout"}, {"kind": "holdout", "test_rows": 40, "blocks": True}])
def test_ten_times_the_replications_leave_the_errors_and_the_ties(model):
    frame = Source("gaussian", "observations", 300, 8).draw(0)
    few, many = (
        run(frame, model, 150, ["diagonal", "sample", "ledoit_wolf", "mtp2"], replications=count)
        for count in (60, 600)
    )
    assert np.allclose(many.risk["se"], few.risk["se"], rtol=0.3)
    tied_few, tied_many = (set(each.ranking.query("rank == 1")["estimator"]) for each in (few, many))
    assert tied_few == tied_many
    assert len(tied_many) > 1


def test_one_split_repeated_has_the_error_of_one_split():
    frame = DAILY.draw(2)
    once, repeated = (
        run(frame, {"kind": "holdout"}, 210, ["sample", "ledoit_wolf"], replications=count)
        for count in (1, 50)
    )
    assert np.allclose(repeated.risk["se"], once.risk["se"])
    assert repeated.risk["se"].min() > 0.05
    assert (repeated.ranking["rank"] == 1).all()


@pytest.mark.parametrize("kind", ["holdout", "folds"])
def test_the_sample_covariance_of_too_few_rows_is_never_tied(kind):
    for seed in range(6):
        frame = Source("gaussian", "observations", 40, 10).draw(seed)
        result = run(
            frame, {"kind": kind}, 12, ["sample", "ledoit_wolf"], ["log_likelihood", "stein"], seed=seed
        )
        assert (result.ranking.query("estimator == 'sample'")["rank"] == 2).all()
