"""Small studies for the report's tests, each run once."""

import io
import zipfile
from functools import cache

import numpy as np
import pandas as pd

import covstab

HOSTILE = ["<script>alert(1)</script>", "$\\frac{x$", "_hidden", "bell\x07\x1b[31m\nred", "{{ 7 * 7 }} 基因"]
CHAIN = {"kind": "normal", "dim": 6, "covariance": {"kind": "ar1", "rho": 0.6}}
BAD_CELLS = {"kind": "outlier_cells", "levels": [0.01, 0.05]}


def study(**fields):
    usual = {"replications": 40, "sample_sizes": [60], "models": [CHAIN], "estimators": ["sample", "mtp2"]}
    return covstab.run(usual | fields)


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


def findings(result):
    """The summary's sentences, on one line."""
    return " ".join(result.summary().split("\n\n")[1].split())


def edited(result, **tables):
    """A result with some tables replaced."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(result.to_bytes())) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            table = tables.get(name.removesuffix(".parquet"))
            new.writestr(name, old.read(name) if table is None else table.to_parquet(index=False))
    return covstab.Result.from_bytes(buffer.getvalue())
