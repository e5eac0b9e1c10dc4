"""Small studies for the report's tests, each run once."""

import html
import io
import json
import re
import zipfile
from functools import cache

import numpy as np
import pandas as pd

import covstab

HOSTILE = ["<script>alert(1)</script>", "$\\frac{x$", "_hidden", "bell\x07\x1b[31m\nred", "{{ 7 * 7 }} 基因"]
CHAIN = {"kind": "normal", "dim": 6, "covariance": {"kind": "ar1", "rho": 0.6}}
GENES = [f"gene{place}" for place in range(8)]
BAD_CELLS = {"kind": "outlier_cells", "levels": [0.01, 0.05]}


def study(**fields):
    usual = {"replications": 40, "sample_sizes": [60], "models": [CHAIN], "estimators": ["sample", "mtp2"]}
    return covstab.run(usual | fields, workers=1)


@cache
def sweep():
    return study(sample_sizes=[30, 120, 480], contaminations=[BAD_CELLS], statistics=["precision"])


def chain_rows(names, count, seed=0):
    order = np.arange(len(names))
    covariance = 0.6 ** np.abs(order[:, None] - order)
    return pd.DataFrame(
        np.random.default_rng(seed).multivariate_normal(0 * order, covariance, count), columns=names
    )


@cache
def hostile():
    """With `HOSTILE` for the title, the models, the contaminations, the estimators and the variables."""
    import tempfile
    from pathlib import Path

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "<b>$x$.parquet"
        chain_rows(HOSTILE, 400).to_parquet(path)
        return study(
            title=HOSTILE[0] + HOSTILE[3],
            description=" ".join(HOSTILE),
            replications=10,
            sample_sizes=[100, 200],
            models=[{"kind": "bootstrap", "data": {"path": str(path)}, "name": name} for name in HOSTILE[:2]],
            contaminations=[{"kind": "noise", "levels": [0.1], "name": name} for name in HOSTILE[:3]],
            estimators=[{"kind": "mtp2", "name": name} for name in HOSTILE],
            losses=["stein"],
            statistics=[],
            edges=True,
        )


@cache
def genes():
    rows = chain_rows(GENES, 603)
    rows.iloc[:3, 0] = np.nan
    return covstab.assess(rows, replications=5, workers=1)


@cache
def returns():
    rows = chain_rows(list("ABCDE"), 900) * np.geomspace(0.004, 0.03, 5)
    rows.index = pd.bdate_range("2020-01-01", periods=900)
    return covstab.assess(rows, values="returns", max_weight=0.5, workers=1)


def said(result):
    """The summary, on one line."""
    return " ".join(result.summary().split())


def page_text(result, part=r"<body>.*"):
    page = re.search(part, result.render("report.html").decode(), re.DOTALL)[0]
    return " ".join(html.unescape(re.sub(r"<svg.*?</svg>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def table_after(result, heading):
    """The texts of each row."""
    page = result.render("report.html").decode()
    body = re.search(rf"<(?:h2|summary)>{heading}.*?<tbody>(.*?)</tbody>", page, re.DOTALL)[1]
    rows = [re.findall(r"<td(?: class=.long.)?>(.*?)</td>", row) for row in body.split("</tr>")[:-1]]
    return [[html.unescape(entry) for entry in row] for row in rows]


def edited(result, manifest=(), **tables):
    """A result with some tables, or fields of its manifest, replaced."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(result.to_bytes())) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "manifest.json":
                content = json.dumps(json.loads(content) | dict(manifest))
            elif (table := tables.get(name.removesuffix(".parquet"))) is not None:
                content = table.to_parquet(index=False)
            new.writestr(name, content)
    return covstab.Result.from_bytes(buffer.getvalue())
