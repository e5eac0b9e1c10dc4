"""Power laws fitted to the clean risk, against n and against dim."""

from typing import Literal

import numpy as np
import pandas as pd

from covstab.arrays import Array
from covstab.measures.ranking import FAILURE_MARGIN
from covstab.results.archive import Archive
from covstab.results.exports import to_csv
from covstab.results.files import Writers

SweptSize = Literal["n", "dim"]

SIZES: tuple[SweptSize, ...] = ("n", "dim")
RATES = "rates.csv"
CURVE = ["model", "dim", "n", "estimator", "loss"]

_COLUMNS = ["against", *CURVE, "exponent", "se", "last_exponent", "points"]
_VANISHING = ("stein", "entropy", "symmetrized", "frobenius", "spectral", "max_", "top_eigenvalue_error")


def rates_of(archive: Archive) -> pd.DataFrame:
    """For each curve, the least-squares `exponent` of `risk = c * size ** exponent`.

    `against` is the size that varies, whose own column is empty. `last_exponent` is that of the last two
    `points`. `se` is the larger of the Monte Carlo error and the one from the scatter about the line. A curve
    that is not clearly positive throughout has no rate, and a size where many replicates failed is left out.
    """
    risk = archive.risk
    clean = risk[(risk["level"] == 0) & risk["loss"].isin(vanishing_losses(archive))].drop_duplicates(CURVE)
    fitted = [_fit(clean, size) for size in SIZES if is_swept(clean, size)]
    return pd.concat(fitted, ignore_index=True) if fitted else pd.DataFrame(columns=_COLUMNS)


def rate_files(archive: Archive) -> Writers:
    rates = rates_of(archive)
    return {RATES: lambda file: file.write(to_csv(rates))} if len(rates) else {}


def vanishing_losses(archive: Archive) -> list[str]:
    """Those that are 0 for a perfect estimate, and so can have a rate."""
    losses = archive.components["losses"]
    return [label for label, fields in losses.items() if fields["kind"].startswith(_VANISHING)]


def along(rows: pd.DataFrame, size: SweptSize) -> pd.DataFrame:
    """The rows with `size` moved to the column `size`, so that those of one curve share model, dim and n.

    Where a model's dim grows with n, that is emptied too.
    """
    curves = rows.astype({"dim": "Int64", "n": "Int64"}).assign(size=rows[size])
    if size == "n":
        one_dim_for_each_n = rows.groupby(["model", "n"])["dim"].transform("nunique") == 1
        several_dims = rows.groupby("model")["dim"].transform("nunique") > 1
        curves["dim"] = curves["dim"].mask(one_dim_for_each_n & several_dims)
    curves[size] = pd.Series(pd.NA, curves.index, "Int64")
    return curves


def is_swept(rows: pd.DataFrame, size: SweptSize) -> bool:
    cells = rows[["model", "dim", "n"]].drop_duplicates()
    return bool(along(cells, size).duplicated(["model", "dim", "n"]).any())


def _fit(clean: pd.DataFrame, size: SweptSize) -> pd.DataFrame:
    """All curves at once, since a sweep has thousands."""
    rows = _usable(along(clean, size))
    rows = rows.assign(curve=rows.groupby(CURVE, sort=False, dropna=False).ngroup())
    rows = rows.sort_values(["curve", "size"])
    curve = rows["curve"].to_numpy(np.intp)
    points = np.bincount(curve)

    def total(values: Array) -> Array:
        return np.bincount(curve, values).astype(float)

    def centred_logs(column: str) -> Array:
        logs = np.log(rows[column].to_numpy(float))
        return logs - (total(logs) / points)[curve]

    x, y = centred_logs("size"), centred_logs("mean")
    exponents = total(x * y) / total(x * x)
    relative_errors = (rows["se"] / rows["mean"]).to_numpy()
    noise = total((x * relative_errors) ** 2) / total(x * x) ** 2
    scatter = total((y - exponents[curve] * x) ** 2) / np.maximum(points - 2, 1) / total(x * x)
    last = np.cumsum(points) - 1
    return rows.iloc[last].assign(
        against=size,
        exponent=exponents,
        se=np.sqrt(np.maximum(noise, scatter)),
        last_exponent=(y[last] - y[last - 1]) / (x[last] - x[last - 1]),
        points=points,
    )[_COLUMNS]


def _usable(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows["failed"] <= FAILURE_MARGIN * rows["replications"]]
    rows = rows.assign(positive=(rows["mean"] > 2 * rows["se"].fillna(0)) & np.isfinite(rows["mean"]))
    curves = rows.groupby(CURVE, dropna=False)["positive"]
    return rows[curves.transform("all") & (curves.transform("size") > 1)]
