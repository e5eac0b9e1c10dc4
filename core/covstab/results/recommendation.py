"""The recommended estimator of a result, with its fit, its files and the command that repeats it."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np
import pandas as pd

from covstab.component import Strict
from covstab.data.source import DataSource
from covstab.errors import InputError, SpecError
from covstab.estimators import AnyEstimator
from covstab.estimators.base import Estimator
from covstab.results.archive import Archive
from covstab.results.exports import to_csv
from covstab.results.files import Writers
from covstab.results.schemas.columns import CELL_COLUMNS
from covstab.spec.validation import parse

FIT_FILES = ("covariance.csv", "precision.csv", "weights.csv")

_HELD_OUT = ("holdout", "folds", "walk_forward")


@dataclass(frozen=True, eq=False)
class Recommendation:
    """What does not exist is None: a simulated study has no fit, and a singular covariance no precision."""

    estimator: str
    """Its label in the tables."""
    facts: pd.Series
    """Its row of the table `recommendation`: how sure the choice is, the rows fitted, the predicted risk."""
    covariance: pd.DataFrame | None = None
    precision: pd.DataFrame | None = None
    weights: pd.Series | None = None
    command: str | None = None
    """The `covstab fit` that repeats the fit. None for a table in memory, or for one's own estimator."""

    def __repr__(self) -> str:
        return f"<covstab recommends {self.estimator}>"


def recommendation_of(archive: Archive) -> Recommendation:
    """Of the first model on held-out rows, or else of the first model, at its largest n."""
    facts = _leading_row(archive)
    if facts is None:
        raise InputError(
            "this result recommends no estimator: that takes a loss that ranks and an estimator with a value "
            "of it, and a result from an earlier covstab must be run again"
        )
    if pd.isna(facts["rows"]):
        return Recommendation(facts["estimator"], facts)
    return Recommendation(facts["estimator"], facts, **_fit(archive, facts), command=_command(archive, facts))


def recommendation_files(archive: Archive) -> Writers:
    facts = _leading_row(archive)
    return {} if facts is None else named_files(_fit(archive, facts))


def named_files(tables: Mapping[str, pd.DataFrame | pd.Series]) -> Writers:
    """A CSV file for each matrix or vector, with the variables' names in its first column."""
    return {f"{name}.csv": partial(_write_named, table) for name, table in tables.items()}


def _write_named(table: pd.DataFrame | pd.Series, file: IO[bytes]) -> None:
    heading = "variable" if isinstance(table, pd.Series) else ""
    file.write(to_csv(pd.DataFrame(table).reset_index(names=heading, allow_duplicates=True)))


class _BuiltIn(Strict):
    estimator: AnyEstimator


def built_in_estimator(entry: Mapping[str, Any]) -> Estimator:
    """One that `covstab fit` can be asked for."""
    return next(parse(_BuiltIn, {"estimator": entry}).estimator.variants())


def _leading_row(archive: Archive) -> pd.Series | None:
    if "recommendation" not in archive.tables:
        return None
    rows = archive.table("recommendation")
    if rows["rows"].notna().any():
        rows = rows.dropna(subset="rows")
    first_model = rows[rows["model"] == rows["model"].iloc[0]]
    return first_model.loc[first_model["n"].idxmax()]


def _fit(archive: Archive, facts: pd.Series) -> dict[str, Any]:
    """Those of `covariance`, `precision` and `weights` that exist."""
    if "recommended_fit" not in archive.tables:
        return {}
    rows = archive.table("recommended_fit")
    rows = rows[(rows[CELL_COLUMNS] == facts[CELL_COLUMNS]).all(axis=1)]
    if rows.empty:
        return {}
    names = pd.Index(rows["variable"].tolist())
    parts = {
        "covariance": pd.DataFrame(np.stack(rows["covariance"].tolist()), names, names),
        "precision": pd.DataFrame(np.stack(rows["precision"].tolist()), names, names),
        "weights": pd.Series(rows["weight"].to_numpy(), names, name="weight"),
    }
    return {name: part for name, part in parts.items() if part.notna().all(axis=None)}


def _command(archive: Archive, facts: pd.Series) -> str | None:
    source = _source(archive, facts["model"])
    if source is None or source.id == "in-memory":
        return None
    try:
        estimator = built_in_estimator(archive.components["estimators"][facts["estimator"]])
    except SpecError:  # It is the user's own.
        return None
    file = source.path or source.title
    options = source.options() | _estimator_options(estimator)
    if facts["rows"] == facts["n"]:
        options["window"] = facts["n"]
    options |= facts[["target", "max_weight"]].dropna().to_dict()
    if pd.notna(facts["short"]) and facts["short"]:
        options["short"] = True
    if not archive.spec["center"]:
        options["center"] = False
    return shlex.join(["covstab", "fit", f"./{file}" if file.startswith("-") else file, *_flags(options)])


def _source(archive: Archive, label: str) -> DataSource | None:
    """These models have no sweeps, so their labels are in the order of the spec, less its repeats."""
    labels = [name for name, model in archive.components["models"].items() if model["kind"] in _HELD_OUT]
    entries = []
    for entry in archive.spec["models"]:
        if entry["kind"] in _HELD_OUT and entry not in entries:
            entries.append(entry)
    if len(entries) != len(labels):
        return None
    return DataSource.model_validate(entries[labels.index(label)]["data"])


def _estimator_options(estimator: Estimator) -> dict[str, Any]:
    settings = {name: value[0] if isinstance(value, list) else value for name, value in estimator.settings()}
    settings.pop("name", None)
    return {"estimator": estimator.kind} | settings


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        elif isinstance(value, list):
            yield from (f"--{flag}", ",".join(map(_list_item, value)))
        else:
            yield from (f"--{flag}", str(value))


def _list_item(text: str) -> str:
    """The command splits a list at commas, except within double quotes."""
    if text and text == text.strip() and not any(mark in text for mark in ',"\r\n'):
        return text
    return '"' + text.replace('"', '""') + '"'
