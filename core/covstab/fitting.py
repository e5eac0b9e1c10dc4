"""One estimator fitted to one file, as labelled tables."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from covstab.arguments import as_covariance
from covstab.arrays import Array
from covstab.data import Dataset, ReadOptions, Summary, load_dataset, load_matrix
from covstab.errors import InputError, NoSolutionError
from covstab.estimators.base import Estimator
from covstab.estimators.estimate import Estimate
from covstab.estimators.graphical import Attractive
from covstab.estimators.observed import Observed
from covstab.measures.evidence import clearly_negative_edges
from covstab.measures.losses.new_rows import PortfolioRisk
from covstab.models.sample import Moments
from covstab.results.exports import to_csv
from covstab.results.files import Writers
from covstab.results.recommendation import built_in_estimator, named_files
from covstab.spec.validation import parse
from covstab.study.tasks.recommended import fit_rows
from covstab.text import listed, plain, quoted

SHOWN = 10


@dataclass
class FileFit:
    """What does not exist is None: a singular covariance has no precision, and observations no weights."""

    estimator: str
    covariance: pd.DataFrame
    precision: pd.DataFrame | None
    edges: pd.DataFrame | None
    """The strongest first."""
    weights: pd.Series | None
    summary: Summary | None = None
    notes: list[str] = field(default_factory=list)
    """What the user should know of this fit."""

    def files(self) -> Writers:
        named = {"covariance": self.covariance, "precision": self.precision, "weights": self.weights}
        files = named_files({name: table for name, table in named.items() if table is not None})
        if (edges := self.edges) is not None:
            files["edges.csv"] = lambda file: file.write(to_csv(edges))
        return files

    def __str__(self) -> str:
        paragraphs = [] if self.summary is None else [str(self.summary)]
        if self.weights is not None:
            largest = self.weights.sort_values(key=abs, ascending=False)[:SHOWN]
            lines = [f"  {weight:7.1%}  {name!r}" for name, weight in largest.items() if weight]
            held = np.count_nonzero(self.weights)
            paragraphs.append("\n".join([f"{self.estimator} holds {held:,} assets. The largest:", *lines]))
        elif self.edges is not None:
            strongest = self.edges[:SHOWN].itertuples(index=False)
            lines = [f"  {strength:+.3f}  {source!r} - {target!r}" for source, target, strength in strongest]
            heading = (
                f"{self.estimator} has {len(self.edges):,} edges. The strongest, by partial correlation:"
            )
            paragraphs.append("\n".join([heading, *lines]))
        return "\n\n".join(paragraphs + [textwrap.fill(note, 100) for note in self.notes])


def fit_file(
    path: Path,
    options: ReadOptions,
    estimator: Mapping[str, Any],
    terms: Mapping[str, Any],
    window: int | None = None,
    center: bool = True,
) -> FileFit:
    """Fit the last `window` rows, or all. Returns get weights, on the portfolio's `terms`."""
    chosen, dataset = built_in_estimator(estimator), load_dataset(path, options)
    rows = _latest(dataset, window)
    estimate = fit_rows(chosen, rows, dataset.names, center, dataset.ordered)
    fit = _labelled(chosen, estimate, terms if terms or dataset.values != "observations" else None)
    fit.summary = dataset.summary
    if len(rows) < len(dataset.rows):
        first, last = plain(dataset.label(-len(rows))), plain(dataset.label(-1))
        fit.notes.insert(0, f"The fit is to the last {len(rows):,} rows, {first} to {last}.")
    if isinstance(chosen, Attractive):
        fit.notes += _cut_edges(rows, dataset.names)
    return fit


def fit_matrix(
    path: Path, options: ReadOptions, estimator: Mapping[str, Any], terms: Mapping[str, Any]
) -> FileFit:
    """The same for a file that holds a covariance matrix. It gets weights if there are `terms`."""
    chosen = built_in_estimator(estimator)
    if (
        chosen.needs_rows
        or chosen.tuning
        or chosen.kind not in ("glasso", "mtp2", "thresholded_mtp2", "sample")
    ):
        raise InputError(f"{chosen.label} needs rows, which a covariance matrix does not have")
    if "target" in terms:
        raise InputError("a target return needs the means, which a covariance matrix does not have")
    matrix, names = load_matrix(path, options)
    moments = Moments(np.zeros((1, len(names))), as_covariance(matrix, names)[None])
    return _labelled(chosen, chosen.fit(Observed(moments, None, np.inf, True, names)), terms or None)


def _latest(dataset: Dataset, window: int | None) -> Array:
    if window is None:
        return dataset.rows
    if window > len(dataset.rows):
        raise InputError(
            f"a window of {window:,} is more than the file's {len(dataset.rows):,} complete rows"
        )
    return dataset.rows[-window:]


def _labelled(estimator: Estimator, estimate: Estimate, terms: Mapping[str, Any] | None) -> FileFit:
    # A portfolio is worth having even from a covariance that has no inverse.
    if failures := (estimate.precision_failures if terms is None else estimate.failures):
        raise NoSolutionError(failures[0])
    names = pd.Index(estimate.names)
    fit = FileFit(estimator.label, pd.DataFrame(estimate.covariance[0], names, names), None, None, None)
    if "lam" in estimate.details:
        fit.notes.append(f"It chose lam = {estimate.details['lam'][0]:.6g}.")
    if estimate.precision_failures:
        fit.notes.append(f"There is no precision matrix: {plain(estimate.precision_failures[0])}.")
    else:
        fit.precision, fit.edges = pd.DataFrame(estimate.precision[0], names, names), _edges(estimate, names)
    if terms is not None:
        weights, _, failures = parse(PortfolioRisk, {"kind": "portfolio_variance", **terms}).holdings(
            estimate
        )
        if failures:
            raise NoSolutionError(failures[0])
        fit.weights = pd.Series(weights[0], names, name="weight")
    return fit


def _edges(estimate: Estimate, names: pd.Index) -> pd.DataFrame:
    first, second = (ends[estimate.edges[0]] for ends in np.triu_indices(len(names), 1))
    strengths = estimate.partial_correlations[0, estimate.edges[0]]
    edges = pd.DataFrame({"source": names[first], "target": names[second], "partial_correlation": strengths})
    return edges.sort_values("partial_correlation", key=abs, ascending=False)


def _cut_edges(rows: Array, names: Sequence[str]) -> list[str]:
    negative = clearly_negative_edges(rows, names)
    if not negative:
        return []
    pairs = listed(
        f"{quoted(source)} - {quoted(target)} ({value:+.2f})" for source, target, value in negative
    )
    return [
        f"MTP2 allows no negative partial correlation, so it cuts off {len(negative):,} that these rows "
        f"clearly have: {pairs}. `--estimator glasso --lam ebic` allows them."
    ]
