"""The first screen says what the tables say."""

import re

import pytest

from covstab.report.contents import Contents
from covstab.report.formats import with_error
from covstab.report.page import make_notebook_view
from tests.report.studies import BAD_CELLS, edited, genes, page_text, returns, said, study, sweep

STEIN = ["symmetrized_stein"]
FIRST_SCREEN = r'<section id="answer">.*?</section>'


def test_a_clear_choice_comes_with_its_score_and_its_worst_case():
    result = study(estimators=["sample", "diagonal", "mtp2"], losses=STEIN, contaminations=[BAD_CELLS])
    row = result.table("candidates").iloc[0]
    assert result.recommendation.estimator == row["estimator"] == "mtp2"
    for text in said(result), page_text(result, FIRST_SCREEN):
        assert "Use MTP2" in text
        assert f"loss is {with_error(row['mean'], row['se'])}" in text
        assert "best of the 3 on clean data, and next comes the sample covariance" in text
        assert f"With 5% of cells wrong, it scores {with_error(row['worst_mean'], row['worst_se'])}" in text


def test_a_tie_is_called_close():
    text = said(study(estimators=["sample", {"kind": "glasso", "lam": 0}, "diagonal"], losses=STEIN))
    assert re.search(r"A close call: the (sample covariance|graphical lasso \(lam 0\)) may be just as", text)
    assert "No contamination was tried" in text


def test_says_when_another_loss_disagrees():
    model = {"kind": "normal", "dim": 6, "covariance": {"kind": "ar1", "rho": -0.6}}
    result = study(
        models=[model], sample_sizes=[500], losses=[{"kind": "stein", "target": "attractive"}, "stein"]
    )
    assert "Use MTP2" in said(result)
    assert "by the Stein loss, the sample covariance does better" in said(result)


def test_one_replicate_crowns_nobody():
    text = said(study(replications=1, contaminations=[BAD_CELLS]))
    assert "One replicate cannot tell the estimators apart" in text
    assert "Use " not in text
    assert "recommended" not in text


def test_says_where_each_estimator_is_the_choice():
    result = study(sample_sizes=[4, 2000], estimators=["sample", "diagonal"], losses=STEIN)
    assert "variances alone at n = 4; the sample covariance at n = 2000" in said(result)
    assert "For the sample covariance, 40 replicates at n = 4 failed: the covariance is singular" in said(
        result
    )


def test_naming_an_estimator_changes_no_advice():
    def advice(usual, robust):
        estimators = [{"kind": "mtp2", "name": usual}, {"kind": "mtp2", "scatter": "rank", "name": robust}]
        result = study(estimators=estimators, contaminations=[BAD_CELLS], losses=STEIN, statistics=[])
        text = page_text(result, r"<body>.*?All risks")
        return text.replace(robust, "ROBUST").replace(usual, "USUAL")

    plain = advice("first one", "second one")
    assert "The rank scatter is a remedy" in plain
    assert "there ROBUST does better" in plain
    assert advice('glasso(lam=0.5, scatter="rank")', "equal_weight") == plain


def test_a_heavy_tail_is_said_with_the_median():
    result = study(sample_sizes=[8], replications=200, estimators=["sample"], losses=["stein"])
    assert result.risk["heavy_tail"].all()
    median = re.search(
        r"a few extreme replicates weigh on its mean, and its median is ([\d.]+\d)", said(result)
    )
    assert float(median[1]) == pytest.approx(result.risk["median"].iloc[0], rel=0.01)


def test_no_comparison_of_moves_rests_on_the_upper_end_alone():
    result = study(losses=[], contaminations=[BAD_CELLS], statistics=["precision"])
    is_mtp2 = result.stability["estimator"] == "mtp2"
    rows = result.stability.assign(distance=is_mtp2.map({True: 1.0, False: 2.0}), se=0.01, lower_se=0.01)
    apart = said(edited(result, stability=rows.assign(lower=0.9 * rows["distance"])))
    assert "The precision moves least with MTP2" in apart
    assert "by 0.900 to 1.00 for MTP2, and by 1.80 to 2.00 for the sample covariance" in apart
    overlapping = said(edited(result, stability=rows.assign(lower=0.1)))
    assert "moves least with" not in overlapping
    assert "overlaps that of the sample covariance" in overlapping


def test_a_portfolio_is_given_in_percent_a_year():
    chosen, clean = returns().recommendation, returns().table("portfolios").query("level == 0")
    rows = clean.drop_duplicates("estimator").set_index("estimator")
    own, text = rows.loc[chosen.estimator], page_text(returns(), FIRST_SCREEN)
    assert f"{own['volatility']:.1%} a year ({own['low']:.1%} to {own['high']:.1%})" in text
    assert f"against {rows.loc['equal_weight', 'volatility']:.1%} for equal weights" in text
    assert f"expect {chosen.facts['corrected_volatility']:.1%}" in text
    assert not any("_" in remark.text for remark in Contents(returns()).answer.remarks)


def test_warnings_about_the_data_stay_on_the_first_screen():
    for text in said(genes()), page_text(genes(), FIRST_SCREEN), make_notebook_view(Contents(genes())):
        assert text.count("dropped for gaps") == 1


def test_a_partial_result_says_so_first():
    result = edited(sweep(), {"missing_cells": ["lognormal, dim 6, n 30"]})
    for text in said(result), page_text(result):
        assert text.startswith("This result is partial")
        assert "It lacks lognormal, dim 6, n 30." in text
