"""From a user's file to a decision. It only writes an ordinary spec, which any engine can run."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from covstab.arrays import Array
from covstab.data import Dataset, load_dataset
from covstab.data.source import DataSource
from covstab.errors import DataError
from covstab.matrices import above_diagonal, unit_diagonal
from covstab.models.sample import Sample
from covstab.running import run
from covstab.spec.spec import Spec, parse_spec
from covstab.spec.validation import parse
from covstab.study.limits import Limits

if TYPE_CHECKING:
    from covstab.result import Result

FEWEST_ROWS = 12
TRADING_YEAR, TRADING_QUARTER = 250, 63


def assess(path: str | PathLike[str], **options: Any) -> "Result":
    """Run `assessment_spec(path, **options)` in this process."""
    return run(assessment_spec(path, **options))


def assessment_spec(
    path: str | PathLike[str],
    *,
    n: int | None = None,
    replications: int | None = None,
    seed: int = 0,
    crisis: tuple[str, str] | None = None,
    **options: Any,
) -> Spec:
    """A spec that ranks estimators on held-out rows of a file, chooses `lam`, and tests each edge.

    `options` say how to read the file, as in `read_table`. `n` is the number of rows that each fit gets.
    `crisis` is the first and last date of a period whose rows are mixed in as a further contamination.
    """
    source = parse(DataSource, {"path": str(Path(path).expanduser().absolute()), **options})
    dataset = _usable(source)
    count, dim = dataset.rows.shape
    prices = source.values == "prices"
    n = n or (min(max(TRADING_YEAR, dim), count // 2) if prices else count // 2)
    data = source.model_dump(exclude_defaults=True)
    grid = lam_grid(dataset.rows, n)
    graphical: list[dict[str, Any]] = [
        {"kind": "glasso", "lam": grid, "standardize": True, "penalize_diagonal": False},
        {"kind": "mtp2"},
    ]
    spec = {
        "title": f"Assessment of {Path(path).name}"[:200],
        "description": f"Each replicate fits {n:,} of the file's {count:,} rows and is scored on others. "
        "Standard errors and ties are conditional on this file: they say nothing of other data like it.",
        "seed": seed,
        "replications": replications or _affordable_replications(dim),
        "sample_sizes": [n],
        "models": [
            {
                "kind": "holdout",
                "data": data,
                "test_rows": TRADING_QUARTER if prices else min(count - n, 2000),
            }
        ],
        "contaminations": [
            {"kind": "outlier_cells", "levels": [0.02]},
            {"kind": "outlier_rows", "levels": [0.02]},
            *([_crisis(data, *crisis)] if crisis else []),
        ],
        "estimators": [
            *(["equal_weight"] if prices else []),
            "diagonal",
            "sample",
            "ledoit_wolf",
            *graphical,
            *({**each, "scatter": "rank"} for each in graphical),
        ],
        "losses": ["portfolio_variance", "risk_ratio", "log_likelihood"] if prices else ["log_likelihood"],
        "statistics": ["portfolio_weights"] if prices else [],
        "edges": True,
    }
    return parse_spec(spec)


def lam_grid(rows: Array, n: int, points: int = 7) -> list[float]:
    """From just under the largest correlation, where the graph is nearly empty, to well inside the noise."""
    dim = rows.shape[1]
    largest = np.abs(above_diagonal(unit_diagonal(Sample(rows[None]).covariance))).max()
    noise = np.sqrt(np.log(dim) / n)
    top = max(0.8 * largest, noise)
    # With few rows for each variable a small penalty is both slow and never chosen.
    bottom = min(noise * min(0.5, 0.5 * np.sqrt(dim / n)), top / 4)
    return sorted({float(f"{lam:.2g}") for lam in np.geomspace(bottom, top, points)}, reverse=True)


def _usable(source: DataSource) -> Dataset:
    dataset = load_dataset(Path(source.path or ""), source)
    count, dim = dataset.rows.shape
    if dim < 2 or count < FEWEST_ROWS:
        raise DataError(
            f"an assessment needs at least 2 columns and {FEWEST_ROWS} complete rows, not {dim} and {count}"
        )
    if dim > (most := Limits().max_dim):
        raise DataError(f"{dim:,} columns is over the limit of {most:,}; choose some with `columns`")
    for finding in dataset.summary.findings:
        if finding.kind in ("constant", "duplicate"):
            raise DataError(finding.message)
    return dataset


def _affordable_replications(dim: int) -> int:
    return int(np.clip(30_000 / dim, 10, 200))


def _crisis(data: Mapping[str, Any], start: str, end: str) -> dict[str, Any]:
    period = {"kind": "bootstrap", "data": {**data, "start": start, "end": end}}
    return {"kind": "mixture", "name": f"crisis {start} to {end}", "levels": [0.1], "model": period}
