"""A study for each kind that has no plain loop to compare with, small and large."""

import numpy as np
import pandas as pd

import covstab
from benchmarks.studies.interfaces import Case

SHAPES = {"small": (12, 600, 100), "large": (150, 1500, 10)}
"""Variables, rows in a file, and replications of a simulation."""


def addition_cases(folder, wanted, seed):
    for size, (dim, rows, replications) in SHAPES.items():
        returns, items = _write_files(folder, dim, rows, seed)
        simulated = {
            "replications": replications,
            "sample_sizes": [2 * dim],
            "models": [{"kind": "normal", "dim": dim, "covariance": {"kind": "random", "seed": seed}}],
            "estimators": ["sample"],
            "statistics": [],
        }
        for name, changes in _studies(dim, rows, returns, items).items():
            if wanted(f"{name}, {size}"):
                yield Case(f"{name}, {size}", simulated | changes)
        for name, source in ("assess returns", returns), ("assess items", items):
            if wanted(f"{name}, {size}"):
                yield Case(f"{name}, {size}", covstab.assessment_spec(**source).model_dump(mode="json"))


def _write_files(folder, dim, rows, seed):
    generator = np.random.default_rng(seed)
    latent = generator.standard_t(6, (rows, dim)) + generator.standard_normal((rows, 1))
    latent[:, 1:] += 0.5 * latent[:, :-1]
    names = [f"x{column}" for column in range(dim)]
    returns, items = folder / f"returns{dim}.csv", folder / f"items{dim}.csv"
    pd.DataFrame(0.01 * latent, pd.bdate_range("2015-01-01", periods=rows, name="date"), names).to_csv(
        returns
    )
    pd.DataFrame(1 + np.digitize(latent, [-2, -0.7, 0.7, 2]), columns=names).to_csv(items, index=False)
    return {"path": str(returns), "values": "returns"}, {"path": str(items)}


def _studies(dim, rows, returns, items):
    def portfolio(kind, **terms):
        walk = {"kind": "walk_forward", "data": returns}
        return {"models": [walk], "sample_sizes": [250], "losses": [{"kind": kind, **terms}]}

    def spoiled(kind, level):
        return {"contaminations": [{"kind": kind, "levels": [level]}]}

    glasso = {"kind": "glasso", "lam": 0.15}
    folds = {"models": [{"kind": "folds", "data": items}], "sample_sizes": [rows * 4 // 5]}
    folds["losses"] = ["log_likelihood"]
    fitted = {"kind": "fitted", "data": items, "estimator": glasso | {"standardize": True}}
    return {
        "lam ebic": {"estimators": [{"kind": "glasso", "lam": "ebic"}]},
        "lam cv": {"estimators": [{"kind": "glasso", "lam": "cv"}]},
        "nonlinear_shrinkage": {"estimators": ["nonlinear_shrinkage"]},
        "factor": {"estimators": ["factor"]},
        "half_life": {"estimators": [{"kind": "sample", "half_life": 4 * dim}]},
        "target_error": {"replications": 100_000, "target_error": 0.01},
        "sensitivity": {"estimators": [glasso, "mtp2"], "statistics": None} | spoiled("noise", 0.1),
        "worst_rows": {"estimators": [glasso]} | spoiled("worst_rows", 0.02),
        "short sales": portfolio("portfolio_variance", short=True),
        "capped weights": portfolio("portfolio_variance", max_weight=3 / dim),
        "turnover": portfolio("turnover"),
        "bad_prices": portfolio("portfolio_variance") | spoiled("bad_prices", 0.001),
        "careless_rows": folds | spoiled("careless_rows", 0.05),
        "polychoric": folds | {"estimators": [glasso | {"scatter": "polychoric"}]},
        "network": folds | {"edges": True},
        "fitted": {"models": [fitted], "estimators": [glasso], "losses": ["edge_recall"]},
    }
