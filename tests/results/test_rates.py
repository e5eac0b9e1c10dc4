import numpy as np
import pytest

from covstab.results.rates import rates_of
from tests.report.studies import CHAIN, edited, study, sweep

STEIN = ["symmetrized_stein"]


def test_rates_agree_with_a_polynomial_fit():
    risk, rates = sweep().risk.query("level == 0"), rates_of(sweep())
    assert len(rates) == 4
    for rate in rates.itertuples():
        own = risk[(risk["loss"] == rate.loss) & (risk["estimator"] == rate.estimator)]
        x, y = np.log(own["n"]), np.log(own["mean"])
        assert rate.exponent == pytest.approx(np.polyfit(x, y, 1)[0])
        assert rate.last_exponent == pytest.approx(np.polyfit(x[1:], y[1:], 1)[0])


def test_rates_in_n_and_dim_recover_a_known_power_law():
    result = study(
        models=[CHAIN | {"dim": [3, 6, 12]}], sample_sizes=[100, 400], replications=2, losses=STEIN
    )
    risk = result.risk.assign(mean=lambda rows: rows["dim"] ** 2 / rows["n"] ** 0.5, se=1e-6)
    exponents = rates_of(edited(result, risk=risk)).groupby("against")["exponent"]
    np.testing.assert_allclose(exponents.get_group("n"), [-0.5] * 6)
    np.testing.assert_allclose(exponents.get_group("dim"), [2] * 4)


def test_a_dim_ratio_makes_one_curve():
    models = [{"kind": "normal", "dim_ratio": [0.1, 0.2]}]
    rates = rates_of(study(models=models, sample_sizes=[20, 40, 80], losses=STEIN))
    assert rates["points"].tolist() == [3] * 4
    assert rates[["dim", "n"]].isna().all(axis=None)


def test_a_loss_that_changes_sign_has_no_rate():
    result = study(
        sample_sizes=[10, 1000], estimators=["diagonal", "sample"], losses=["top_eigenvalue_error"]
    )
    assert (result.risk["mean"] < 0).any()
    assert "diagonal" not in set(rates_of(result)["estimator"])
    assert result.plot()["risk-n"].axes[0].get_yscale() == "linear"
