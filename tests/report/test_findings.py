import re

import numpy as np
import pytest

from covstab.report.rates import fit_rates
from covstab.report.view import View
from tests.report.studies import BAD_CELLS, CHAIN, edited, findings, study, sweep

STEIN = ["symmetrized_stein"]


def test_names_the_best_estimator_and_the_next():
    text = findings(study(estimators=["sample", "diagonal", "mtp2"], losses=STEIN))
    assert re.search(r"mtp2 is best, at [\d.]+\. Next is sample, behind by \d+(\.\d)?% ±", text)


def test_says_when_estimators_are_tied():
    text = findings(study(estimators=["sample", {"kind": "glasso", "lam": 0}, "diagonal"], losses=STEIN))
    assert re.search(r"is first, at [\d.]+, but tied with (sample|glasso\(lam=0\))\.", text)


def test_one_replicate_crowns_nobody():
    result = study(replications=1, contaminations=[BAD_CELLS])
    assert "one replicate cannot tell the estimators apart" in findings(result)
    assert "safest" not in findings(result)
    assert 'class="best"' not in result.render("report.html").decode()


def test_says_where_each_estimator_wins():
    result = study(sample_sizes=[4, 2000], estimators=["sample", "diagonal"], losses=STEIN)
    assert "diagonal is best at n = 4; sample at n = 2000" in findings(result)


def test_names_the_estimator_that_moves_least():
    estimators = ["sample", {"kind": "glasso", "lam": [0.05, 0.5]}]
    result = study(estimators=estimators, contaminations=[BAD_CELLS], statistics=["precision"])
    assert re.search(r"moves least with glasso\(lam=0.5\), by [\d.]+, and most with sample", findings(result))


def test_admits_that_brackets_overlap():
    estimators = ["sample", {"kind": "glasso", "lam": 0}]
    result = study(estimators=estimators, contaminations=[BAD_CELLS], statistics=["covariance"])
    assert "may move as little" in findings(result)


def test_gives_failures_with_their_reason():
    result = study(sample_sizes=[4, 60], losses=STEIN)
    expected = "sample has no symmetrized_stein in 40 of 40 replicates at n = 4: the covariance is singular"
    assert expected in findings(result)
    assert "the covariance is singular</td>" in result.render("report.html").decode()


def test_rates_agree_with_a_polynomial_fit():
    risk = sweep().risk.query("level == 0")
    fits = fit_rates(View(sweep()), "n")
    assert len(fits) == 4
    for fit in fits.itertuples():
        own = risk[(risk["loss"] == fit.loss) & (risk["estimator"] == fit.estimator)]
        x, y = np.log(own["n"]), np.log(own["mean"])
        assert fit.exponent == pytest.approx(np.polyfit(x, y, 1)[0])
        assert fit.last == pytest.approx(np.polyfit(x[1:], y[1:], 1)[0])
        assert f"n^{fit.exponent:.2f}" in findings(sweep())


def test_rates_in_n_and_dim_recover_a_known_power_law():
    result = study(
        models=[CHAIN | {"dim": [3, 6, 12]}], sample_sizes=[100, 400], replications=2, losses=STEIN
    )
    risk = result.risk.assign(mean=lambda rows: rows["dim"] ** 2 / rows["n"] ** 0.5, se=1e-6)
    text = findings(edited(result, risk=risk))
    assert "n^-0.50 for sample" in text
    assert "dim^2.00 for sample" in text
    assert "two values of n, which cannot show" in text


def test_a_dim_ratio_makes_one_curve():
    result = study(
        models=[{"kind": "normal", "dim_ratio": [0.1, 0.2]}], sample_sizes=[20, 40, 80], losses=STEIN
    )
    assert fit_rates(View(result), "n")["points"].tolist() == [3] * 4
    assert list(result.plot()) == ["risk-n"]


def test_a_loss_that_changes_sign_has_no_rate():
    result = study(
        sample_sizes=[10, 1000], estimators=["diagonal", "sample"], losses=["top_eigenvalue_error"]
    )
    assert (result.risk["mean"] < 0).any()
    assert "diagonal" not in set(fit_rates(View(result), "n")["estimator"])
    assert result.plot()["risk-n"].axes[0].get_yscale() == "linear"
