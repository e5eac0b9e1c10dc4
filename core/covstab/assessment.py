"""From a user's file to a decision. It only writes an ordinary spec, which any engine can run."""

from collections.abc import Mapping, Sequence
from math import log, sqrt
from typing import TYPE_CHECKING, Any, NamedTuple

from covstab.data import Dataset, load_dataset
from covstab.data.source import DataSource, Origin, located
from covstab.engine.threads import ThreadEngine
from covstab.errors import DataError, InputError
from covstab.estimators.polychoric import ordinal_columns
from covstab.models.held_out import count_folds, count_passes, count_windows
from covstab.running import run_plan
from covstab.spec.spec import Spec, parse_spec
from covstab.spec.validation import parse
from covstab.study.limits import Limits
from covstab.study.plan import Plan

if TYPE_CHECKING:
    from covstab.result import Result

Entry = dict[str, Any]
"""A model, contamination, estimator or loss, as a spec writes it."""

FEWEST_ROWS = 12
FITTED_SHARE = 0.8
MOST_TUNED_DIM = 200
"""Cross-validating `lam` within every fit costs some thirty fits."""
MOST_MTP2_DIM = 1000
MOST_GLASSO_DIM = 2500
BUDGET_SECONDS = 10.0
"""Of one core, by the estimators' own rough costs. Past it there are fewer replicates."""
FEWEST_WINDOWS = 8
SERIES_WINDOWS = 20
"""Where the rows are not returns, and so have no usual holding period."""

# From this many rows a year: the rows that a fit gets, and the rows that it is held for.
_WINDOWS = ((200, 250, 63), (40, 156, 13), (10, 120, 12), (0, 40, 4))


class Assessment(NamedTuple):
    spec: Spec
    read: dict[DataSource, Dataset]
    """For `Plan`, which then need not read the file again."""


def assess(path: Origin, *, workers: int | None = None, **options: Any) -> "Result":
    """Run `assessment_spec(path, **options)` in this process. `workers` defaults to all cores."""
    spec, read = prepare_assessment(path, **options)
    with ThreadEngine(workers) as engine:
        return run_plan(Plan(spec, read=read), engine)


def assessment_spec(path: Origin, **options: Any) -> Spec:
    """A spec that ranks estimators on held-out rows of a file, DataFrame or array, and recommends one.

    - `estimators`: further candidates, written as in a spec, or one's own functions and objects.
    - `short`, `max_weight`: for prices and returns, whether to sell short, and a cap on each weight.
    - `n`: the rows that each fit gets.
    - `replications`: the most folds to fit. A series has one replicate for each window instead.
    - `seed`: decides the folds and the contaminations.
    - `crisis`: the first and last date of a period whose rows are mixed in as a further contamination.

    Other options say how to read the file, as in `read_table`.
    """
    return prepare_assessment(path, **options).spec


def prepare_assessment(
    path: Origin,
    *,
    estimators: Sequence[object] = (),
    short: bool = False,
    max_weight: float | None = None,
    n: int | None = None,
    replications: int | None = None,
    seed: int = 0,
    crisis: tuple[str, str] | None = None,
    **options: Any,
) -> Assessment:
    if not isinstance(estimators, list | tuple):
        raise InputError("estimators must be a list, such as [my_function]")
    source = parse(DataSource, located(path) | options)
    dataset, data = _usable(source), source.model_dump(exclude_defaults=True)
    count, dim = dataset.rows.shape
    n = n or _default_n(dataset)
    if n > count - 2:
        raise InputError(f"{source.title} has {count:,} complete rows, so n can be at most {count - 2:,}")
    ordinal = float(ordinal_columns(dataset.rows).mean())
    terms = _portfolio_terms(dataset, short, max_weight)
    document = {
        "title": f"Assessment of {source.title}"[:200],
        "description": f"Each fit gets {n:,} of the {count:,} rows, and is scored on "
        + ("the next ones." if dataset.ordered else "the others."),
        "seed": seed,
        "sample_sizes": [n],
        "models": [{"kind": "folds", "data": data}],
        "contaminations": _contaminations(dataset, ordinal) + ([_crisis(data, *crisis)] if crisis else []),
        "estimators": [*_candidates(dataset, n, ordinal), *estimators],
        **_measures(terms),
        "edges": True,
    }
    affordable = int(BUDGET_SECONDS / _replicate_seconds(parse_spec(document), n, dim))
    if dataset.ordered:
        hold = _hold(dataset, n, max(affordable, FEWEST_WINDOWS))
        document["models"] = [{"kind": "walk_forward", "data": data, "hold": hold}]
        document["replications"] = count_windows(count, n, hold)
    else:
        document["replications"] = replications or _count_replicates(count, n, affordable)
    spec = parse_spec(document)
    return Assessment(spec, {spec.sources()[0]: dataset})


def _usable(source: DataSource) -> Dataset:
    dataset = load_dataset(source.origin, source)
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


def _has_returns(dataset: Dataset) -> bool:
    return dataset.values != "observations"


def _usual_window(dataset: Dataset) -> tuple[int, int]:
    """Returns with no dates are taken to be daily."""
    periods = dataset.periods_per_year or 252
    return next((fitted, held) for least, fitted, held in _WINDOWS if periods >= least)


def _default_n(dataset: Dataset) -> int:
    count = len(dataset.rows)
    if _has_returns(dataset):
        return min(_usual_window(dataset)[0], count // 2)
    return count // 2 if dataset.ordered else int(FITTED_SHARE * count)


def _hold(dataset: Dataset, n: int, most_windows: int) -> int:
    """The usual one, or more if there would be too many windows, or less in a short file."""
    scored = len(dataset.rows) - n
    if not _has_returns(dataset):
        return max(scored // min(most_windows, SERIES_WINDOWS), 2)
    hold = max(min(_usual_window(dataset)[1], scored // 3), 2)
    return hold if scored // hold <= most_windows else scored // most_windows


def _count_replicates(count: int, n: int, affordable: int) -> int:
    """Every pass of folds, or else one, which tells nearly as much as several."""
    folds = count_folds(count, n)
    every_pass = folds * count_passes(count, n)
    return every_pass if every_pass <= affordable else folds


def _candidates(dataset: Dataset, n: int, ordinal: float) -> list[Entry]:
    """`ordinal` is the share of the columns that are ordinal items."""
    dim = dataset.rows.shape[1]
    kinds = ["diagonal", "sample", "ledoit_wolf", "nonlinear_shrinkage", "factor"]
    if _has_returns(dataset):
        kinds.insert(0, "equal_weight")
    graphical = _graphical(n, dim, "cv")
    candidates: list[Entry] = [{"kind": kind} for kind in kinds] + graphical
    if _has_returns(dataset) and dim > MOST_TUNED_DIM:
        # Two bad prices on one day make two columns nearly equal, and plain MTP2 a hundred times slower.
        candidates = [each for each in candidates if each["kind"] != "mtp2"]
    if dataset.ordered:
        candidates.append({"kind": "nonlinear_shrinkage", "half_life": max(n // 2, 1)})
    if ordinal < 0.5:
        robust = [{"kind": "nonlinear_shrinkage"}, *graphical]
        candidates += [each | {"scatter": "rank"} for each in robust]
    if ordinal > 0:
        candidates += [each | {"scatter": "polychoric"} for each in _graphical(n, dim, "ebic")]
    return candidates


def _graphical(n: int, dim: int, rule: str) -> list[Entry]:
    """Glasso and MTP2, as far as the dimension affords them."""
    if dim > MOST_GLASSO_DIM:
        return []
    glasso: Entry = {"kind": "glasso", "lam": rule}
    if dim > MOST_TUNED_DIM:
        # A share of the noise in a correlation. The fewer the rows, the slower and worse is a dense graph.
        share = min(max(0.3 * sqrt(dim / n), 0.5), 1)
        lam = float(f"{share * sqrt(log(dim) / n):.2g}")
        glasso |= {"lam": lam, "standardize": True, "penalize_diagonal": False}
    return [glasso] if dim > MOST_MTP2_DIM else [glasso, {"kind": "mtp2"}]


def _contaminations(dataset: Dataset, ordinal: float) -> list[Entry]:
    levels: dict[str, float] = {}
    if ordinal < 0.5:
        levels |= {"outlier_cells": 0.02, "outlier_rows": 0.02}
    if ordinal > 0:
        levels["careless_rows"] = 0.05
    if _has_returns(dataset):
        levels["bad_prices"] = 0.001
    return [{"kind": kind, "levels": [level]} for kind, level in levels.items()]


def _crisis(data: Mapping[str, Any], start: str, end: str) -> Entry:
    period = {"kind": "bootstrap", "data": {**data, "start": start, "end": end}}
    return {"kind": "mixture", "name": f"crisis {start} to {end}", "levels": [0.1], "model": period}


def _portfolio_terms(dataset: Dataset, short: bool, max_weight: float | None) -> Entry | None:
    """None where the rows are not returns."""
    if not _has_returns(dataset):
        if short or max_weight is not None:
            raise InputError(
                "short and max_weight are for portfolios, so say that the values are prices or returns"
            )
        return None
    dim = dataset.rows.shape[1]
    if max_weight is not None and max_weight * dim < 1:
        raise InputError(f"{dim} weights of at most {max_weight:g} cannot sum to 1; raise max_weight")
    return {"short": short, "max_weight": max_weight}


def _measures(terms: Entry | None) -> dict[str, list[Any]]:
    """The first loss decides the recommendation."""
    if terms is None:
        return {"losses": ["log_likelihood"], "statistics": []}
    held = [{"kind": kind, **terms} for kind in ("portfolio_variance", "risk_ratio", "turnover")]
    return {"losses": [*held, "log_likelihood"], "statistics": [{"kind": "portfolio_weights", **terms}]}


def _replicate_seconds(spec: Spec, n: int, dim: int) -> float:
    fits = sum(each.seconds(n, dim) for swept in spec.estimators for each in swept.variants())
    return (1 + len(spec.contaminations)) * fits
