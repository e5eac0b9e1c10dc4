"""One estimator fitted to one file, as labelled tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from covstab.arguments import as_covariance
from covstab.component import Strict
from covstab.data import ReadOptions, Summary, load_dataset, load_matrix
from covstab.errors import InputError, NoSolutionError
from covstab.estimators import AnyEstimator
from covstab.estimators.observed import Observed
from covstab.models.sample import Moments, Sample
from covstab.spec.validation import parse


@dataclass(frozen=True)
class FileFit:
    estimator: str
    tables: dict[str, pd.DataFrame]
    """`covariance`, `precision`, and `edges` with the strongest first."""
    summary: Summary | None


class _Choice(Strict):
    estimator: AnyEstimator


def fit_file(path: Path, options: ReadOptions, estimator: Mapping[str, Any], is_matrix: bool) -> FileFit:
    """`is_matrix` says that the file holds a covariance matrix and not rows."""
    chosen = parse(_Choice, {"estimator": estimator}).estimator
    if is_matrix:
        if chosen.kind not in ("glasso", "mtp2", "sample") or estimator.get("scatter") == "rank":
            raise InputError(f"{chosen.label} needs rows, which a covariance matrix does not have")
        matrix, names = load_matrix(path, options)
        moments = Moments(np.zeros((1, len(names))), as_covariance(matrix, names)[None])
        observed, summary = Observed(moments, None, np.inf, True, names), None
    else:
        dataset = load_dataset(path, options)
        observed, summary = (
            Observed.of_sample(Sample(dataset.rows[None]), True, dataset.names),
            dataset.summary,
        )
    estimate = chosen.fit(observed)
    if estimate.precision_failures:
        raise NoSolutionError(estimate.precision_failures[0])
    labels = pd.Index(observed.names)
    first, second = (ends[estimate.edges[0]] for ends in np.triu_indices(len(labels), 1))
    strengths = estimate.partial_correlations[0, estimate.edges[0]]
    edges = pd.DataFrame(
        {"source": labels[first], "target": labels[second], "partial_correlation": strengths}
    )
    tables = {
        name: pd.DataFrame(matrix[0], labels, labels).reset_index(names="", allow_duplicates=True)
        for name, matrix in (("covariance", estimate.covariance), ("precision", estimate.precision))
    }
    edges = edges.sort_values("partial_correlation", key=abs, ascending=False)
    return FileFit(chosen.label, tables | {"edges": edges}, summary)
