"""What follows the answer, for returns, for a network and for a simulation."""

from itertools import pairwise

import numpy as np

from covstab.report.contents import Contents
from tests.report.studies import GENES, edited, genes, page_text, returns, said, study, sweep, table_after

UNFOLDED = r'<body>.*?<section id="more">'


def titles(result):
    return [section.title for section in Contents(result).subject]


def test_returns_get_risk_weights_and_days_but_no_network():
    assert titles(returns()) == ["Risk over time", "The weights", "The days that matter most"]
    text = page_text(returns(), UNFOLDED)
    assert "no short sales and no weight larger than 50%" in text
    assert "edge" not in text
    weights = returns().recommendation.weights.nlargest(2)
    assert table_after(returns(), "The weights")[:2] == [
        [name, f"{share:.1%}"] for name, share in weights.items()
    ]
    assert table_after(returns(), "The days")[0][0] == returns().influence["row"].iloc[0]


def test_risk_over_time_is_that_of_the_recommended_estimator():
    periods = returns().table("periods")
    own = periods[periods["estimator"] == returns().recommendation.estimator]
    realised, predicted, _ = Contents(returns()).figure("risk-time")[1].axes[0].lines
    np.testing.assert_allclose(realised.get_ydata(), 100 * own["volatility"])
    np.testing.assert_allclose(predicted.get_ydata(), 100 * own["predicted_volatility"])


def test_the_trusted_edges_are_those_of_the_true_chain():
    assert titles(genes()) == ["The network", "The trusted edges", "The strength of each variable"]
    listed = {tuple(row[0].split(" \N{EN DASH} ")) for row in table_after(genes(), "The trusted edges")}
    assert listed == set(pairwise(GENES))
    assert "Of the 28 pairs of variables, 7 can be trusted" in said(genes())
    assert {text.get_text() for text in Contents(genes()).figure("network")[1].axes[0].texts} == set(GENES)


def test_says_so_when_no_edge_is_trusted():
    result = edited(genes(), network=genes().network.assign(trusted=False))
    assert "None of the 28 pairs of variables is an edge that can be trusted" in said(result)
    assert table_after(result, "The likeliest edges")


def test_a_simulation_counts_its_trusted_edges_against_the_truth():
    result = study(sample_sizes=[400], replications=4, edges=True)
    assert "finds 5 of the 5 true edges, and 0 false ones" in said(result)
    assert "finds 5 of the 5 true edges, and 10 false ones" in said(
        edited(result, network=result.network.assign(trusted=True))
    )


def test_a_simulation_shows_its_longest_sweep_with_the_fitted_rates():
    assert titles(sweep()) == ["Risk on clean data against n"]
    risk = sweep().risk.query("level == 0 and estimator == 'mtp2' and loss == 'symmetrized_stein'")
    exponent = np.polyfit(np.log(risk["n"]), np.log(risk["mean"]), 1)[0]
    assert f"n^{exponent:.2f}" in page_text(sweep(), UNFOLDED)


def test_the_worst_case_puts_slopes_sensitivity_and_bound_on_one_axis():
    result = study(
        replications=8,
        center=False,
        losses=[],
        statistics=["precision"],
        estimators=[{"kind": "glasso", "lam": 0.1}],
        contaminations=[{"kind": "noise", "levels": [0.1]}, {"kind": "worst_rows", "levels": [0.05]}],
    )
    assert Contents(result).subject[0].figure == "slopes"
    (axes,), rows = result.plot()["slopes"].axes, result.stability.query("level > 0")
    expected = [*rows["slope_upper"], rows["sensitivity"].max(), (6 / 0.1) ** 2 * 2]
    np.testing.assert_allclose(axes.lines[0].get_xdata(), expected)
    brackets = [segment[:, 0] for segment in axes.collections[1].get_segments()[:2]]
    np.testing.assert_allclose(brackets, rows[["slope_lower", "slope_upper"]])
