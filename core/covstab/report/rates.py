"""Power laws fitted to the clean risk."""

import numpy as np
import pandas as pd

from covstab.measures.ranking import FAILURE_MARGIN
from covstab.report.view import CLEAN, View

HELD_FIXED = {"n": ["model", "series"], "dim": ["model", "n"]}


def errors_of(view: View) -> list[str]:
    """The losses that are 0 for a perfect estimate, and so have a rate."""
    kinds = ("stein", "entropy", "symmetrized", "frobenius", "spectral", "max_", "top_eigenvalue_error")
    return [label for label, loss in view.losses.items() if loss.kind.startswith(kinds)]


def is_swept(view: View, size: str) -> bool:
    return bool(view.cells.duplicated(HELD_FIXED[size]).any())


def fit_rates(view: View, size: str) -> pd.DataFrame:
    """The least-squares `exponent` of `risk = c * size ** exponent`, and the `last` one, of the final step.

    `se` is the larger of the Monte Carlo error and the one from the scatter about the line. A curve that is
    not clearly positive throughout has no rate, and a size at which many replicates failed is left out.
    """
    keys = ["loss", *HELD_FIXED[size], "estimator"]
    rows = view.table("risk")
    rows = rows[(rows["scenario"] == CLEAN) & rows["loss"].isin(errors_of(view))]
    rows = rows[rows["failed"] <= FAILURE_MARGIN * rows["replications"]]
    positive = (rows["mean"] > 2 * rows["se"].fillna(0)) & np.isfinite(rows["mean"])
    curves = positive.groupby([rows[key] for key in keys])
    rows = rows[curves.transform("all") & curves.transform("size").gt(1)]
    curve = rows.groupby(keys, sort=False).ngroup().to_numpy()
    order = np.lexsort((rows[size], curve))
    rows, curve = rows.iloc[order], curve[order]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(curve, values)

    points = np.bincount(curve)
    x, y = np.log(rows[[size, "mean"]].to_numpy(float)).T
    x, y = x - (total(x) / points)[curve], y - (total(y) / points)[curve]
    exponent = total(x * y) / total(x * x)
    noise = total((x * (rows["se"] / rows["mean"]).to_numpy()) ** 2) / total(x * x) ** 2
    scatter = total((y - exponent[curve] * x) ** 2) / np.maximum(points - 2, 1) / total(x * x)
    ends = np.cumsum(points) - 1
    return rows.iloc[ends][keys].assign(
        exponent=exponent,
        se=np.sqrt(np.maximum(noise, scatter)),
        last=(y[ends] - y[ends - 1]) / (x[ends] - x[ends - 1]),
        points=points,
    )
