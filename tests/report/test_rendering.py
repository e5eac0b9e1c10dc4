import subprocess
import sys
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

from covstab.report import drawing
from covstab.report.charts import MOST_PANELS
from tests.report.studies import BAD_CELLS, CHAIN, HOSTILE, edited, hostile, study, sweep

ALL_FAIL = {"sample_sizes": [2, 3], "estimators": ["sample", {"kind": "glasso", "lam": 0}]}
ODD_STUDIES = {
    "nothing swept": ({}, ["risk"]),
    "one replicate": (
        {
            "replications": 1,
            "sample_sizes": [20, 40],
            "contaminations": [BAD_CELLS],
            "statistics": ["precision"],
        },
        ["risk-n", "risk-level", "distance"],
    ),
    "all failed": (
        ALL_FAIL | {"contaminations": [BAD_CELLS], "statistics": ["precision"]},
        ["risk-n", "risk-level", "distance"],
    ),
    "no losses": ({"losses": [], "contaminations": [BAD_CELLS | {"levels": 0.1}]}, ["distance"]),
    "nothing contaminated": ({"losses": [], "statistics": ["covariance"]}, []),
    "level 0 alone": ({"contaminations": [BAD_CELLS | {"levels": 0}]}, ["risk"]),
    "one variable": ({"models": [{"kind": "normal", "dim": 1}], "edges": True}, ["network", "risk"]),
    "graphs alone": (
        {"losses": [], "edges": True, "estimators": [{"kind": "mtp2", "lam": [0, 0.1, 0.2]}]},
        ["network", "overlap-lam"],
    ),
    "empty graphs": ({"edges": True, "estimators": [{"kind": "glasso", "lam": 9}]}, ["network", "risk"]),
    "failed graphs": (
        {"sample_sizes": 1, "edges": True, "estimators": [{"kind": "mtp2", "lam": [0, 0.1]}, "sample"]},
        ["network", "risk"],
    ),
    "no graphs": ({"edges": True, "estimators": ["sample"]}, ["risk"]),
    "no rows": ({"edges": True, "losses": [], "estimators": ["sample"]}, []),
    "one estimator over dim": (
        {"models": [CHAIN | {"dim": [3, 6]}], "sample_sizes": [20, 40], "estimators": ["sample"]},
        ["risk-n", "risk-dim"],
    ),
}


def texts(svg):
    return ["".join(each.itertext()) for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("fields", "figures"), ODD_STUDIES.values(), ids=ODD_STUDIES)
def test_any_study_has_a_report(fields, figures):
    result = study(**{"replications": 4, "losses": ["stein"]} | fields)
    assert [name for name in result.files() if name.endswith(".svg")] == [f"{name}.svg" for name in figures]
    page = result.render("report.html").decode()
    assert page.count("<svg") == len(figures)
    assert all(texts(result.render(f"{name}.svg")) for name in figures)
    assert "nan" not in (page + result.summary()).lower().replace("<", " ").replace(">", " ").split()


def test_figures_show_the_tables_numbers_on_labelled_axes():
    figures = sweep().plot()
    assert all(axes.get_xlabel() and axes.get_ylabel() for each in figures.values() for axes in each.axes)
    risk = sweep().risk.query("level == 0 and estimator == 'sample' and loss == 'symmetrized_stein'")
    np.testing.assert_allclose(figures["risk-n"].axes[0].lines[0].get_xydata(), risk[["n", "mean"]])
    rows = sweep().stability.query("n == 30 and estimator == 'sample'")
    np.testing.assert_allclose(
        figures["distance"].axes[0].lines[0].get_xydata(), rows[["input_distance", "distance"]]
    )
    assert figures["distance"]._repr_svg_().startswith("<svg")


def test_saving_draws_each_figure_once(tmp_path, monkeypatch):
    drawn, draw = [], drawing.draw
    monkeypatch.setattr(drawing, "draw", lambda chart: drawn.append(chart.title) or draw(chart))
    edited(sweep()).save(tmp_path)
    assert len(drawn) == len(set(drawn)) == len(list(tmp_path.glob("*.svg"))) == 3


def test_the_users_settings_neither_matter_nor_change():
    usual = sweep().render("risk-n.svg")
    with mpl.rc_context({"text.usetex": True, "font.size": 30, "axes.facecolor": "black"}):
        before = dict(mpl.rcParams)
        assert edited(sweep()).render("risk-n.svg") == usual
        assert dict(mpl.rcParams) == before


def test_matplotlib_is_imported_only_to_draw(tmp_path):
    (tmp_path / "result.zip").write_bytes(sweep().to_bytes())
    script = (
        "import sys, covstab; result = covstab.Result.load(sys.argv[1]); result.files(); result.summary();"
        "assert 'matplotlib' not in sys.modules; result.render('risk-n.svg');"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


@pytest.mark.filterwarnings("error")
def test_users_text_stays_text():
    for name in ("risk-n.svg", "risk.svg"):
        assert {*HOSTILE[:3], "bell  [31m red", HOSTILE[4]} <= set(texts(hostile().render(name)))
    assert set(HOSTILE[1:3]) <= set(texts(hostile().render("network.svg")))
    page = hostile().render("report.html").decode()
    assert "<script" not in page
    assert "<b>" not in page
    assert all(line.isprintable() for line in (page + hostile().summary()).split("\n"))


def test_a_huge_sweep_is_capped_and_says_so():
    small = sweep()
    copies = pd.DataFrame({"model": [f"model {number}" for number in range(400)]})
    tables = {
        name: copies.merge(small.table(name).drop(columns="model"), "cross")
        for name in ("risk", "stability", "ranking")
    }
    result = edited(small, **tables)
    page = result.render("report.html").decode()
    assert len(page) < 1_500_000
    assert f"{MOST_PANELS} of 800 panels are drawn" in page
    assert "of 3,600 rows. risk.csv has the rest" in page
    assert len(result.summary().splitlines()) < 100
